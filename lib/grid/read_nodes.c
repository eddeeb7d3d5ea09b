/* Reading back a grid's leaves and tiles as they are stored. */
#include "device/user_memory.h"
#include "grid/grid.h"
#include "kernel/cells.h"

#include <voxspan/read.h>

#include <inttypes.h>

vxs_status vxs_grid_read_leaves(const vxs_grid *grid, uint64_t first, uint64_t count,
                                vxs_coord *origins, vxs_mask *masks)
{
    VXSI_ENTER_GRID(grid);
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

static uint64_t listed_slots(const vxs_index_word *word)
{
    return word->stored | word->flag;
}

static uint64_t count_tiles(const vxsi_topology *topology, const vxsi_host_index *host)
{
    uint64_t count = 0;
    for (int level = 0; level < VXS_LEVELS; level++) {
        for (uint64_t word = 0; word < vxsi_word_count(topology, level); word++) {
            count += vxs_popcount(listed_slots(&host->words[level][word]));
        }
    }
    return count;
}

/* elements holds each channel's tiles in turn. */
static void list_tiles(const vxs_grid *grid, const vxsi_host_index *host, const char *elements,
                       vxs_tile *tiles, char *values)
{
    size_t size = grid->desc->element_size;
    size_t channel_bytes = vxsi_tile_count(grid->topology) * size;
    for (int level = 0; level < VXS_LEVELS; level++) {
        for (uint64_t word = 0; word < vxsi_word_count(grid->topology, level); word++) {
            for (uint64_t bits = listed_slots(&host->words[level][word]); bits; bits &= bits - 1) {
                uint64_t slot = word * 64 + vxsi_lowest_bit(bits);
                vxs_ref ref = vxs_index_slot(&host->index, level, slot);
                if (tiles) {
                    *tiles++ =
                        (vxs_tile){vxsi_slot_origin(&host->index, host->nodes[level], level, slot),
                                   1U << vxs_slot_shift(level), vxsi_is_active_tile(ref)};
                }
                for (size_t c = 0; values && c < grid->desc->channels; c++, values += size) {
                    memcpy(values, elements + c * channel_bytes + vxs_ref_tile(ref) * size, size);
                }
            }
        }
    }
}

vxs_status vxs_grid_read_tiles(const vxs_grid *grid, uint64_t capacity, vxs_tile *tiles,
                               void *values, uint64_t *count)
{
    VXSI_REQUIRE_POINTER(count);
    VXSI_ENTER_GRID(grid);
    VXSI_OWNED(vxsi_host_index) host = NULL;
    VXSI_TRY(vxsi_host_index_create(grid->topology, &host));
    *count = count_tiles(grid->topology, host);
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
    list_tiles(grid, host, elements, tiles, values);
    return VXS_OK;
}
