/* Reading back a grid's leaves and tiles as they are stored. */
#include "device/user_memory.h"
#include "grid/grid.h"
#include "kernel/cells.h"

#include <voxspan/read.h>

#include <inttypes.h>

vxs_status vxs_grid_read_leaves(const vxs_grid *grid, uint64_t first, uint64_t count,
                                vxs_coord *origins, vxs_mask *masks)
{
    VXSI_ENTER_ANY_GRID(grid);
    const vxsi_topology *topology = grid->topology;
    VXSI_TRY(vxsi_check_run(topology->origins, first, count, grid, VXS_MEMORY_HOST));
    VXSI_TRY(vxsi_array_get(topology->origins, first, origins ? count : 0,
                            vxsi_place_at(origins, 0, VXS_MEMORY_HOST)));
    return vxsi_array_get(topology->masks, first, masks ? count : 0,
                          vxsi_place_at(masks, 0, VXS_MEMORY_HOST));
}

vxs_status vxs_grid_read_values(const vxs_grid *grid, uint32_t channel, uint64_t first,
                                uint64_t count, void *elements)
{
    VXSI_ENTER_GRID(grid);
    VXSI_TRY(vxsi_check_channel(grid, channel));
    const vxs_array *leaves = grid->channels[channel].leaves;
    VXSI_TRY(vxsi_check_run(leaves, first, count, elements, VXS_MEMORY_HOST));
    return vxsi_array_get(leaves, first, count, vxsi_place_at(elements, 0, VXS_MEMORY_HOST));
}

static uint64_t listed_slots(const vxsi_index_word *word)
{
    return word->stored | word->flag;
}

/* Words of one level, which one thread lists. */
typedef struct tile_run {
    int level;
    uint64_t first_word, end_word;
    uint64_t first_tile;
} tile_run;

typedef struct tile_listing {
    const vxs_grid *grid;
    const vxsi_host_index *host;
    const tile_run *runs;
    const char *elements; /* each channel's tiles in turn */
    vxs_tile *tiles;
    char *values;
} tile_listing;

static vxs_status count_tiles(const vxsi_topology *topology, const vxsi_host_index *host,
                              tile_run **runs, size_t *run_count, uint64_t *count)
{
    enum { RUN_WORDS = 256 };
    size_t capacity = 0;
    *count = 0;
    for (int level = 0; level < VXSI_LEVELS; level++) {
        uint64_t words = vxsi_word_count(topology, level);
        for (uint64_t word = 0; word < words;) {
            tile_run run = {level, word, VXSI_MIN(word + RUN_WORDS, words), *count};
            VXSI_TRY(vxsi_reserve(runs, &capacity, *run_count + 1, sizeof run));
            (*runs)[(*run_count)++] = run;
            for (; word < run.end_word; word++) {
                *count += vxsi_popcount(listed_slots(&host->words[level][word]));
            }
        }
    }
    return VXS_OK;
}

static void list_tile(const tile_listing *listing, int level, uint64_t slot, uint64_t position)
{
    const vxsi_host_index *host = listing->host;
    const vxs_grid_desc *desc = listing->grid->desc;
    size_t size = desc->element_size;
    size_t channel_bytes = vxsi_tile_count(listing->grid->topology) * size;
    vxsi_ref ref = vxsi_index_slot(&host->index, level, slot);
    if (listing->tiles) {
        listing->tiles[position] =
            (vxs_tile){vxsi_slot_origin(&host->index, host->nodes[level], level, slot),
                       1U << vxsi_slot_shift(level), vxsi_is_active_tile(ref)};
    }
    for (size_t c = 0; listing->values && c < desc->channels; c++) {
        memcpy(listing->values + (position * desc->channels + c) * size,
               listing->elements + c * channel_bytes + vxsi_ref_tile(ref) * size, size);
    }
}

static void list_runs(void *context, uint64_t begin, uint64_t end)
{
    const tile_listing *listing = context;
    for (const tile_run *run = listing->runs + begin; run < listing->runs + end; run++) {
        uint64_t position = run->first_tile;
        for (uint64_t word = run->first_word; word < run->end_word; word++) {
            uint64_t bits = listed_slots(&listing->host->words[run->level][word]);
            for (; bits; bits &= bits - 1) {
                list_tile(listing, run->level, word * 64 + vxsi_lowest_bit(bits), position++);
            }
        }
    }
}

vxs_status vxs_grid_read_tiles(const vxs_grid *grid, uint64_t capacity, vxs_tile *tiles,
                               void *values, uint64_t *count)
{
    VXSI_REQUIRE_POINTER(count);
    VXSI_ENTER_ANY_GRID(grid);
    VXSI_OWNED(vxsi_host_index) host = NULL;
    VXSI_TRY(vxsi_host_index_create(grid->topology, &host));
    VXSI_FREED tile_run *runs = NULL;
    size_t run_count = 0;
    VXSI_TRY(count_tiles(grid->topology, host, &runs, &run_count, count));
    if (!tiles && !values) {
        return VXS_OK;
    }
    VXSI_REQUIRE(*count <= capacity,
                 "the grid has %" PRIu64 " tiles, but there is room for %" PRIu64, *count,
                 capacity);
    size_t channel_bytes = (size_t)vxsi_tile_count(grid->topology) * grid->desc->element_size;
    VXSI_FREED char *elements = NULL;
    VXSI_TRY(VXSI_NEW(elements, channel_bytes * grid->desc->channels));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(vxsi_array_download(grid->channels[c].tiles, VXSI_LEADER,
                                     elements + c * channel_bytes));
    }
    enum { GRAIN = 4 };
    vxsi_parallel_for(&grid->topology->devices->threads, run_count, GRAIN, list_runs,
                      &(tile_listing){grid, host, runs, elements, tiles, values});
    return VXS_OK;
}

vxs_status vxs_grid_leaf_segments(const vxs_grid *grid, uint32_t device, vxs_segment *origins,
                                  vxs_segment *masks)
{
    VXSI_REQUIRE_POINTER(grid);
    VXSI_TRY(vxs_array_segment(grid->topology->origins, device, origins));
    return vxs_array_segment(grid->topology->masks, device, masks);
}
