#include "io/tiles.h"

#include "grid/grid.h"

/* Listing copies the index and the stored values to the host. */
static uint64_t copied_bytes(const vxs_grid *grid)
{
    uint64_t bytes = vxsi_tile_count(grid->topology) * vxsi_value_size(grid->desc);
    for (int level = 0; level < VXSI_LEVELS; level++) {
        bytes += vxsi_word_count(grid->topology, level) * sizeof(vxsi_index_word);
    }
    return bytes;
}

vxs_status vxsi_list_tiles(const vxs_grid *grid, vxsi_claim *claim, vxs_tile **tiles,
                           uint8_t **values, uint64_t *count)
{
    size_t value_size = vxsi_value_size(grid->desc);
    VXSI_CLAIM copies = {claim->devices, 0};
    VXSI_TRY(vxsi_claim_resize(&copies, copied_bytes(grid)));
    VXSI_TRY(vxs_grid_read_tiles(grid, 0, NULL, NULL, count));
    VXSI_TRY(vxsi_claim_resize(claim, claim->bytes + *count * (sizeof **tiles + value_size)));
    VXSI_TRY(VXSI_NEW(*tiles, *count));
    VXSI_TRY(VXSI_NEW(*values, *count * value_size));
    return *count ? vxs_grid_read_tiles(grid, *count, *tiles, *values, count) : VXS_OK;
}
