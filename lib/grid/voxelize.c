/* Replaces active tiles by leaves with the same values. */
#include "base/options.h"
#include "grid/remap.h"
#include "grid/voxels_kernels.h"

#include <voxspan/topology.h>

static vxs_status mark_active_tiles(const vxsi_stage *stage, const void *context)
{
    const vxsi_topology *source = context;
    for (int level = 0; level <= stage->level; level++) {
        vxsi_mark_tile_cells_args args = {
            .first_tile = source->first_tile[level] - VXSI_FIRST_STORED_TILE,
            .bits = vxsi_slot_shift(level) - vxsi_slot_shift(stage->level)};
        uint64_t tiles = source->first_tile[level + 1] - source->first_tile[level];
        VXSI_EVEN_LAUNCH(launch, mark_tile_cells, &args, source->devices, tiles << 3 * args.bits);
        vxsi_writes_marks(&launch, &args.marks, stage);
        vxsi_reads(&launch, &args.tiles, source->tiles);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

vxs_status vxs_grid_voxelize(const vxs_grid *grid, const vxs_voxelize_options *options,
                             vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_voxelize_options, ours, options);
    vxsi_topology *source = grid->topology;
    if (!vxsi_stored_tile_count(source)) {
        return vxsi_grid_deliver(vxsi_grid_unchanged(grid, result), &ours.progress, result);
    }
    vxsi_topology_spec spec = {
        .mark = mark_active_tiles, .context = source, .sources = {source}, .keep_leaves = true};
    return vxsi_grid_deliver(vxsi_grid_rebuild(grid, spec, result), &ours.progress, result);
}
