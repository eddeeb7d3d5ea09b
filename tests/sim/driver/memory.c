/* Virtual memory management. A handle's contents do not outlast its mapping. */
#include "simulator.h"

#include <unistd.h>

typedef struct sim_physical {
    sim_object object;
    uint64_t bytes;
    sim_region *mapping;
} sim_physical;

static uint64_t granularity_at(int gpu)
{
    return sim.settings.granularity[gpu == SIM_ON_HOST ? 0 : gpu];
}

static CUresult locate(CUmemLocation location, int *gpu)
{
    SIM_REQUIRE(!(sim.settings.lacks & SIM_LACKS_VMM),
                "the GPUs have no virtual memory management");
    if (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA) {
        int nodes = sim.settings.lacks & SIM_LACKS_NEAR_MEMORY ? 2 : 1;
        *gpu = SIM_ON_HOST;
        return sim.settings.lacks & SIM_LACKS_HOST_PAGES || location.id < 0 || location.id >= nodes
                   ? CUDA_ERROR_INVALID_VALUE
                   : CUDA_SUCCESS;
    }
    SIM_REQUIRE(location.type == CU_MEM_LOCATION_TYPE_DEVICE, "a location has an unknown type");
    *gpu = location.id;
    return sim_check_gpu(location.id);
}

CUresult sim_memory_info(size_t *free_bytes, size_t *total_bytes)
{
    SIM_CALL;
    SIM_TRY(sim_check_context());
    *free_bytes = sim_free_bytes(sim_gpu_of(sim_current));
    *total_bytes = sim.settings.memory[sim_gpu_of(sim_current)];
    return CUDA_SUCCESS;
}

CUresult sim_granularity(size_t *granularity, const CUmemAllocationProp *properties,
                         CUmemAllocationGranularity_flags which)
{
    SIM_CALL;
    (void)which;
    int gpu = 0;
    SIM_TRY(locate(properties->location, &gpu));
    *granularity = granularity_at(gpu);
    return CUDA_SUCCESS;
}

CUresult sim_address_reserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    SIM_CALL;
    (void)hint;
    SIM_REQUIRE(!flags && bytes && bytes % (size_t)sysconf(_SC_PAGESIZE) == 0,
                "a reservation of %zu bytes is not whole host pages", bytes);
    SIM_REQUIRE(!(alignment & (alignment - 1)), "an alignment of %zu is no power of two",
                alignment);
    const sim_range *range = sim_range_create(bytes, alignment, false);
    if (!range) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *address = (uintptr_t)range->span.data;
    return CUDA_SUCCESS;
}

CUresult sim_address_free(CUdeviceptr address, size_t bytes)
{
    SIM_BEGIN;
    sim_range *range = sim_range_at(sim_pointer(address));
    SIM_REQUIRE(range && !range->managed && range->span.data == sim_pointer(address) &&
                    range->span.bytes == bytes,
                "an address range is not freed as it was reserved");
    SIM_REQUIRE(!sim_region_in(range->span.data, bytes), "an address range is freed while mapped");
    sim_range_destroy(range);
    return outcome;
}

CUresult sim_memory_create(CUmemGenericAllocationHandle *handle, size_t bytes,
                           const CUmemAllocationProp *properties, unsigned long long flags)
{
    SIM_BEGIN;
    SIM_TRY(outcome == CUDA_ERROR_UNKNOWN ? CUDA_ERROR_OUT_OF_MEMORY : outcome);
    int gpu = 0;
    SIM_TRY(locate(properties->location, &gpu));
    SIM_REQUIRE(!flags && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED,
                "physical memory must be pinned, with no flags");
    SIM_REQUIRE(bytes && bytes % granularity_at(gpu) == 0,
                "an allocation of %zu bytes is no multiple of the granularity", bytes);
    if (gpu == SIM_ON_HOST && sim.settings.lacks & SIM_LACKS_PERMISSION) {
        return CUDA_ERROR_NOT_PERMITTED;
    }
    bool is_full_node = sim.settings.lacks & SIM_LACKS_NEAR_MEMORY && properties->location.id == 0;
    if (gpu == SIM_ON_HOST ? is_full_node : bytes > sim_free_bytes(gpu)) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    sim_physical *physical = sim_object_create("memory handle", gpu, sizeof *physical);
    physical->bytes = bytes;
    sim_charge(gpu, bytes);
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

static void refund(int gpu, uint64_t bytes)
{
    if (gpu != SIM_ON_HOST) {
        sim.gpus[gpu].used_bytes -= bytes;
    }
}

CUresult sim_memory_release(CUmemGenericAllocationHandle handle)
{
    SIM_BEGIN;
    sim_physical *physical = (void *)sim_pointer(handle);
    SIM_TRY(sim_object_check(physical, "memory handle"));
    if (physical->mapping) {
        physical->mapping->physical = NULL;
    } else {
        refund(physical->object.gpu, physical->bytes);
    }
    sim_object_destroy(physical);
    return outcome;
}

CUresult sim_map(CUdeviceptr address, size_t bytes, size_t offset,
                 CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    SIM_CALL;
    char *data = sim_pointer(address);
    sim_physical *physical = (void *)sim_pointer(handle);
    const sim_range *range = sim_range_at(data);
    SIM_TRY(sim_object_check(physical, "memory handle"));
    SIM_REQUIRE(!flags && !offset && bytes == physical->bytes && !physical->mapping,
                "a mapping must be the whole of an unmapped handle");
    SIM_REQUIRE(address % granularity_at(physical->object.gpu) == 0,
                "a mapping's address is no multiple of its owner's granularity");
    SIM_REQUIRE(sim_range_holds(range, data, bytes) && !range->managed &&
                    !sim_region_in(data, bytes),
                "a mapping's addresses are not reserved and unmapped");
    physical->mapping = sim_region_create(data, bytes, physical->object.gpu);
    if (!physical->mapping) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    physical->mapping->physical = physical;
    return CUDA_SUCCESS;
}

static CUresult find_mapping(CUdeviceptr address, size_t bytes, sim_region **region)
{
    *region = sim_region_in(sim_pointer(address), 1);
    SIM_REQUIRE(*region && !(*region)->piece.managed &&
                    (*region)->span.data == sim_pointer(address) && (*region)->span.bytes == bytes,
                "a range to unmap or grant is not one whole mapping");
    return CUDA_SUCCESS;
}

CUresult sim_unmap(CUdeviceptr address, size_t bytes)
{
    SIM_BEGIN;
    sim_region *region = NULL;
    SIM_TRY(find_mapping(address, bytes, &region));
    if (region->physical) {
        region->physical->mapping = NULL;
    } else {
        refund(region->piece.gpu, bytes);
    }
    sim_region_destroy(region);
    return outcome;
}

CUresult sim_set_access(CUdeviceptr address, size_t bytes, const CUmemAccessDesc *grants,
                        size_t count)
{
    SIM_CALL;
    sim_region *region = NULL;
    SIM_TRY(find_mapping(address, bytes, &region));
    int owner = region->piece.gpu;
    for (size_t i = 0; i < count; i++) {
        int gpu = 0;
        SIM_TRY(locate(grants[i].location, &gpu));
        SIM_REQUIRE(grants[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                    "only grants to read and write are simulated");
        SIM_REQUIRE(owner == SIM_ON_HOST || (gpu != SIM_ON_HOST && sim_has_p2p(gpu, owner)),
                    "memory of GPU %d is granted to %d, which has no P2P to it", owner, gpu);
        SIM_TRY(sim_link(gpu, owner));
        if (gpu != SIM_ON_HOST && (gpu == owner || !(sim.settings.drops & SIM_DROPS_GRANTS))) {
            region->piece.grants |= 1U << gpu;
        }
    }
    return CUDA_SUCCESS;
}

/* Copies from it are not staged, so reusing it too soon changes what arrives. */
CUresult sim_host_allocate(void **data, size_t bytes, unsigned flags)
{
    SIM_BEGIN;
    SIM_TRY(outcome == CUDA_ERROR_UNKNOWN ? CUDA_ERROR_OUT_OF_MEMORY : outcome);
    SIM_TRY(sim_check_context());
    SIM_REQUIRE(bytes && flags == CU_MEMHOSTALLOC_PORTABLE,
                "pinned memory must be portable to every context");
    const sim_range *range = sim_range_create(bytes, 0, false);
    sim_region *region = range ? sim_region_create(range->span.data, bytes, SIM_ON_HOST) : NULL;
    SIM_REQUIRE(region, "the host has no room for %zu pinned bytes", bytes);
    region->piece.grants = UINT32_MAX;
    *data = range->span.data;
    return CUDA_SUCCESS;
}

CUresult sim_host_free(void *data)
{
    SIM_BEGIN;
    sim_region *region = sim_region_in(data, 1);
    SIM_REQUIRE(region && region->span.data == data && region->piece.gpu == SIM_ON_HOST,
                "what is freed is no pinned allocation");
    sim_region_destroy(region);
    sim_range_destroy(sim_range_at(data));
    return outcome;
}
