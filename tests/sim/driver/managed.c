/* Managed memory. The real driver forgives missing advice by migrating pages, and oversubscription
 * by thrashing; here a segment exists only once it has a preferred location, and must fit there. */
#include "simulator.h"

CUresult sim_managed_allocate(CUdeviceptr *address, size_t bytes, unsigned flags)
{
    SIM_BEGIN;
    SIM_TRY(outcome == CUDA_ERROR_UNKNOWN ? CUDA_ERROR_OUT_OF_MEMORY : outcome);
    SIM_TRY(sim_check_context());
    SIM_REQUIRE(!(sim.settings.lacks & SIM_LACKS_MANAGED),
                "managed memory is used without concurrent managed access");
    SIM_REQUIRE(bytes && flags == CU_MEM_ATTACH_GLOBAL, "managed memory must be attached globally");
    uint64_t free_bytes = 0;
    for (int gpu = 0; gpu < sim.settings.gpu_count; gpu++) {
        free_bytes += sim_free_bytes(gpu);
    }
    SIM_REQUIRE(bytes <= free_bytes, "%zu managed bytes are more than the GPUs have free", bytes);
    const sim_range *range = sim_range_create(bytes, 0, true);
    if (!range) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    sim.counters.managed_allocations++;
    *address = (uintptr_t)range->span.data;
    return CUDA_SUCCESS;
}

CUresult sim_managed_free(CUdeviceptr address)
{
    SIM_BEGIN;
    SIM_TRY(sim_context_is_excused() ? CUDA_SUCCESS : sim_check_context());
    sim_range *range = sim_range_at(sim_pointer(address));
    SIM_REQUIRE(range && range->managed && range->span.data == sim_pointer(address),
                "what is freed is no managed allocation");
    sim_region *segment = NULL;
    while ((segment = sim_region_in(range->span.data, range->span.bytes))) {
        sim.gpus[segment->piece.gpu].used_bytes -=
            segment->piece.prefetched ? segment->span.bytes : 0;
        sim_region_destroy(segment);
    }
    sim_range_destroy(range);
    return outcome;
}

static CUresult find_segment(const char *data, size_t bytes, sim_region **segment)
{
    *segment = sim_region_in(data, 1);
    SIM_REQUIRE(*segment && (*segment)->piece.managed && (*segment)->span.data == data &&
                    (*segment)->span.bytes == bytes,
                "advice or a prefetch is not for one whole segment with a preferred location");
    return CUDA_SUCCESS;
}

static CUresult create_segment(char *data, size_t bytes, int gpu)
{
    const sim_range *range = sim_range_at(data);
    uint64_t granularity = sim.settings.granularity[gpu];
    SIM_REQUIRE(sim_range_holds(range, data, bytes) && range->managed &&
                    !sim_region_in(data, bytes),
                "a preferred location is not for fresh managed memory");
    SIM_REQUIRE((uintptr_t)data % granularity == 0 && bytes % granularity == 0,
                "a managed segment is not whole pages of GPU %d", gpu);
    sim_region *segment = sim_region_create(data, bytes, gpu);
    if (!segment) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    segment->piece.managed = true;
    return CUDA_SUCCESS;
}

CUresult sim_advise(CUdeviceptr address, size_t bytes, CUmem_advise advice, CUdevice gpu)
{
    SIM_CALL;
    SIM_TRY(sim_check_context());
    SIM_TRY(sim_check_gpu(gpu));
    if (advice == CU_MEM_ADVISE_SET_PREFERRED_LOCATION) {
        return create_segment(sim_pointer(address), bytes, gpu);
    }
    sim_region *segment = NULL;
    SIM_TRY(find_segment(sim_pointer(address), bytes, &segment));
    SIM_REQUIRE(advice != CU_MEM_ADVISE_SET_READ_MOSTLY,
                "read-mostly advice overrides a segment's preferred location");
    SIM_REQUIRE(advice == CU_MEM_ADVISE_SET_ACCESSED_BY, "advice %d is not simulated", advice);
    SIM_REQUIRE(sim_has_p2p(gpu, segment->piece.gpu),
                "GPU %d is advised to access memory of GPU %d without P2P", gpu,
                segment->piece.gpu);
    if (gpu == segment->piece.gpu || !(sim.settings.drops & SIM_DROPS_GRANTS)) {
        segment->piece.grants |= 1U << gpu;
    }
    return CUDA_SUCCESS;
}

CUresult sim_prefetch(CUdeviceptr address, size_t bytes, CUdevice gpu, CUstream stream)
{
    SIM_CALL;
    sim_region *segment = NULL;
    SIM_TRY(sim_use_stream(&stream));
    SIM_TRY(find_segment(sim_pointer(address), bytes, &segment));
    SIM_REQUIRE(gpu == segment->piece.gpu, "a segment is prefetched away from where it belongs");
    if (!segment->piece.prefetched) {
        SIM_REQUIRE(bytes <= sim_free_bytes(gpu), "managed memory oversubscribes GPU %d", gpu);
        sim_charge(gpu, bytes);
        segment->piece.prefetched = true;
    }
    sim_enqueue(stream, NULL, 0);
    return sim_note_use("a prefetch", stream, (vxsi_access){segment->span.data, bytes, false},
                        segment);
}
