/* Simulated memory: where it is, who may touch it, and whether two uses of it race. */
#include "simulator.h"

#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only the start of a large piece is poisoned, so that the rest costs nothing until it is used. */
enum { POISON = 0xa5, MOST_POISONED_BYTES = 128 << 10 };

/* Search trees of structs that begin with a span. */
static void *ranges, *regions;

static bool overlap(sim_span a, sim_span b)
{
    return (uintptr_t)a.data < (uintptr_t)b.data + b.bytes &&
           (uintptr_t)b.data < (uintptr_t)a.data + a.bytes;
}

static bool holds(sim_span outer, sim_span inner)
{
    return (uintptr_t)inner.data >= (uintptr_t)outer.data &&
           (uintptr_t)inner.data + inner.bytes <= (uintptr_t)outer.data + outer.bytes;
}

static sim_span span_of(const void *data, uint64_t bytes)
{
    return (sim_span){(char *)(uintptr_t)data, bytes};
}

static int compare_spans(const void *left, const void *right)
{
    const sim_span *a = left;
    const sim_span *b = right;
    if (overlap(*a, *b)) {
        return 0;
    }
    return (uintptr_t)a->data < (uintptr_t)b->data ? -1 : 1;
}

static void *find(void *const *tree, sim_span span)
{
    void *const *node = tfind(&span, tree, compare_spans);
    return node ? *node : NULL;
}

static void *map_nothing(void *address, uint64_t bytes, int flags)
{
    return mmap(address, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1,
                0);
}

sim_range *sim_range_create(uint64_t bytes, uint64_t alignment, bool managed)
{
    alignment = VXSI_MAX(alignment, (uint64_t)sysconf(_SC_PAGESIZE));
    uint64_t mapped_bytes = bytes + 2 * alignment;
    char *mapped = mapped_bytes < bytes ? MAP_FAILED : map_nothing(NULL, mapped_bytes, 0);
    if (mapped == MAP_FAILED) {
        return NULL;
    }
    /* An odd multiple: as aligned as was asked for, and no better. */
    uintptr_t start = (vxsi_divide_up((uintptr_t)mapped, alignment) | 1) * alignment;
    sim_range *range = sim_allocate(sizeof *range);
    *range = (sim_range){{sim_pointer(start), bytes}, {mapped, mapped_bytes}, managed};
    tsearch(range, &ranges, compare_spans);
    return range;
}

static void free_range(void *range)
{
    sim_span mapped = ((sim_range *)range)->mapped;
    munmap(mapped.data, mapped.bytes);
    free(range);
}

void sim_range_destroy(sim_range *range)
{
    tdelete(range, &ranges, compare_spans);
    free_range(range);
}

sim_range *sim_range_at(const void *address)
{
    return find(&ranges, span_of(address, 1));
}

bool sim_range_holds(const sim_range *range, const char *data, uint64_t bytes)
{
    return range && bytes && holds(range->span, span_of(data, bytes));
}

bool sim_has_ranges(void)
{
    return ranges != NULL;
}

sim_region *sim_region_create(char *data, uint64_t bytes, int gpu)
{
    if (mprotect(data, bytes, PROT_READ | PROT_WRITE) != 0) {
        return NULL;
    }
    memset(data, POISON, VXSI_MIN(bytes, MOST_POISONED_BYTES));
    sim_region *region = sim_allocate(sizeof *region);
    region->span = (sim_span){data, bytes};
    region->piece = (sim_piece){.data = data, .bytes = bytes, .gpu = gpu};
    tsearch(region, &regions, compare_spans);
    return region;
}

static void free_region(void *region)
{
    free(((sim_region *)region)->uses);
    free(region);
}

void sim_region_destroy(sim_region *region)
{
    for (size_t i = 0; i < region->use_count; i++) {
        if (!sim_host_has_seen(region->uses[i].slot, region->uses[i].tick)) {
            sim_violate("memory is unmapped or freed while %s may use it", region->uses[i].name);
        }
    }
    map_nothing(region->span.data, region->span.bytes, MAP_FIXED);
    tdelete(region, &regions, compare_spans);
    free_region(region);
}

sim_region *sim_region_in(const void *data, uint64_t bytes)
{
    return find(&regions, span_of(data, bytes));
}

void sim_reset_memory(void)
{
    tdestroy(regions, free_region);
    tdestroy(ranges, free_range);
    ranges = regions = NULL;
}

uint64_t sim_free_bytes(int gpu)
{
    return sim.settings.memory[gpu] - sim.gpus[gpu].used_bytes;
}

void sim_charge(int gpu, uint64_t bytes)
{
    sim.counters.largest_piece = VXSI_MAX(sim.counters.largest_piece, bytes);
    if (gpu != SIM_ON_HOST) {
        sim.gpus[gpu].used_bytes += bytes;
        sim.counters.peak_bytes[gpu] =
            VXSI_MAX(sim.counters.peak_bytes[gpu], sim.gpus[gpu].used_bytes);
    }
}

CUresult sim_reach(const char *name, int gpu, vxsi_access access, sim_region **region)
{
    *region = sim_region_in(access.data, 1);
    SIM_REQUIRE(*region, "%s uses memory that is neither mapped nor advised", name);
    SIM_REQUIRE(holds((*region)->span, span_of(access.data, access.bytes)),
                "%s reaches past the end of a mapping, or across a seam", name);
    const sim_piece *piece = &(*region)->piece;
    bool is_remote = piece->gpu != gpu && piece->gpu != SIM_ON_HOST;
    SIM_REQUIRE(!is_remote || sim_has_p2p(gpu, piece->gpu),
                "%s on GPU %d uses memory of GPU %d without P2P", name, gpu, piece->gpu);
    SIM_REQUIRE(!is_remote || !access.writes, "%s on GPU %d writes memory of GPU %d", name, gpu,
                piece->gpu);
    SIM_REQUIRE(piece->grants >> gpu & 1, "%s on GPU %d uses memory with no %s for it", name, gpu,
                piece->managed ? "accessed-by advice" : "access grant");
    SIM_REQUIRE(!piece->managed || piece->prefetched,
                "%s uses managed memory that was not prefetched", name);
    SIM_REQUIRE(!piece->managed || !is_remote || sim.gpus[gpu].enabled_peers >> piece->gpu & 1,
                "%s on GPU %d would migrate pages of GPU %d: peer access is not enabled", name, gpu,
                piece->gpu);
    return CUDA_SUCCESS;
}

static const char *verb(const sim_use *use)
{
    return use->writes ? "writes" : "reads";
}

CUresult sim_note_use(const char *name, CUstream stream, vxsi_access access, sim_region *region)
{
    sim_use use = {span_of(access.data, access.bytes), name, stream->slot, sim_tick(stream),
                   access.writes};
    for (size_t i = region->use_count; i-- > 0;) {
        sim_use *earlier = &region->uses[i];
        bool finished = sim_host_has_seen(earlier->slot, earlier->tick);
        bool ordered = finished || earlier->tick <= stream->clock.ticks[earlier->slot];
        SIM_REQUIRE(ordered || !(use.writes || earlier->writes) ||
                        !overlap(use.span, earlier->span),
                    "race: %s on stream %u %s what %s on stream %u %s", name, use.slot, verb(&use),
                    earlier->name, earlier->slot, verb(earlier));
        /* Whatever would race with a superseded use races with the new one too. */
        if (finished ||
            (ordered && holds(use.span, earlier->span) && (use.writes || !earlier->writes))) {
            *earlier = region->uses[--region->use_count];
        }
    }
    if (region->use_count == region->use_capacity) {
        region->use_capacity = 2 * region->use_capacity + 8;
        sim_use *grown = sim_allocate(region->use_capacity * sizeof *grown);
        for (size_t i = 0; i < region->use_count; i++) {
            grown[i] = region->uses[i];
        }
        free(region->uses);
        region->uses = grown;
    }
    region->uses[region->use_count++] = use;
    return CUDA_SUCCESS;
}
