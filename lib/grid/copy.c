/* Copying a grid goes through the host, and never holds both device meshes' locks. */
#include "base/options.h"
#include "device/host_memory.h"
#include "grid/draft.h"
#include "grid/grid.h"

#include <voxspan/read.h>

static vxs_status copy_topology(const vxs_grid *grid, vxs_device_mesh *devices, vxs_draft **draft)
{
    vxs_layout layout = {.struct_size = sizeof layout, .leaf_count = vxs_grid_leaf_count(grid)};
    VXSI_TRY(vxs_grid_read_tiles(grid, 0, NULL, NULL, &layout.tile_count));
    VXSI_FREED vxs_coord *origins = NULL;
    VXSI_FREED vxs_mask *masks = NULL;
    VXSI_FREED vxs_tile *tiles = NULL;
    VXSI_FREED char *tile_values = NULL;
    VXSI_TRY(VXSI_NEW(origins, layout.leaf_count));
    VXSI_TRY(VXSI_NEW(masks, layout.leaf_count));
    VXSI_TRY(VXSI_NEW(tiles, layout.tile_count));
    VXSI_TRY(VXSI_NEW(tile_values, layout.tile_count * vxsi_value_size(grid->desc)));
    VXSI_TRY(vxs_grid_read_leaves(grid, 0, layout.leaf_count, origins, masks));
    VXSI_TRY(vxs_grid_read_tiles(grid, layout.tile_count, tiles, tile_values, &layout.tile_count));
    layout.origins = origins;
    layout.masks = masks;
    layout.tiles = tiles;
    layout.tile_values = tile_values;
    return vxs_draft_from_layout(devices, grid->desc, &layout, draft);
}

/* The copy of the batch before must end before its half of the staging is filled again. */
static vxs_status upload(vxs_array *leaves, uint64_t first, uint64_t count, const uint8_t *staged)
{
    VXSI_ENTER(leaves->devices);
    VXSI_TRY(vxsi_order_drain(leaves->devices));
    return vxsi_array_put(leaves, first, count, vxsi_place_at(staged, 0, VXS_MEMORY_HOST));
}

/* One batch is read while the one before goes to the devices. */
static vxs_status copy_values(const vxs_grid *grid, vxs_draft *draft, const vxs_progress *progress)
{
    vxs_device_mesh *devices = vxsi_draft_leaves(draft, 0)->devices;
    uint64_t leaves = vxs_grid_leaf_count(grid);
    uint64_t leaf_bytes = (uint64_t)VXS_LEAF_VOXELS * grid->desc->element_size;
    uint64_t run = VXSI_MIN(VXSI_MAX(VXSI_BATCH_BYTES / leaf_bytes, 1), leaves);
    uint64_t batches = 0;
    VXSI_STAGING staging = {0};
    VXSI_TRY(vxsi_staging_create(devices, 2 * run * leaf_bytes, &staging));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        for (uint64_t first = 0; first < leaves; first += run) {
            uint64_t count = VXSI_MIN(run, leaves - first);
            uint8_t *staged = staging.data + batches++ % 2 * run * leaf_bytes;
            VXSI_TRY(vxs_grid_read_values(grid, c, first, count, staged));
            VXSI_TRY(upload(vxsi_draft_leaves(draft, c), first, count, staged));
            double done =
                (double)(c * leaves + first + count) / (double)(grid->desc->channels * leaves);
            VXSI_TRY(vxsi_progress_report(progress, done));
        }
    }
    return VXS_OK;
}

vxs_status vxs_grid_copy(const vxs_grid *grid, vxs_device_mesh *device_mesh,
                         const vxs_copy_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(grid);
    VXSI_START(vxs_copy_options, ours, options);
    if (device_mesh == grid->topology->devices) {
        return vxsi_grid_deliver(vxsi_grid_unchanged(grid, result), &ours.progress, result);
    }
    VXSI_TRY(vxsi_require_unquantized(grid));
    VXSI_OWNED(vxs_draft) draft = NULL;
    VXSI_TRY(copy_topology(grid, device_mesh, &draft));
    VXSI_TRY(copy_values(grid, draft, &ours.progress));
    return vxsi_grid_deliver(vxsi_draft_finish(&draft, result), &ours.progress, result);
}
