/* Removes buried surfaces from the inside of a level set. The distance to one is a lower bound on
 * the true depth, so eikonal passes here may only deepen a voxel.
 *
 * First-order passes come first, and each reaches at least a voxel over root 3 further. In a convex
 * solid they never overshoot, so exact values keep their bits. Second-order passes then improve the
 * voxels that changed. */
#include "ops/levelset/depth.h"

#include "field/grow.h"
#include "field/redistance.h"
#include "field/regions/regions.h"
#include "grid/stencil_pass.h"
#include "ops/levelset/depth_kernels.h"

typedef struct deepening {
    vxs_grid *grid;
    const vxs_array *bounds;
    bool keep_surface;
    const vxs_progress *progress;
    int passes_done, pass_count;
} deepening;

static vxs_status solve(deepening *work, const vxs_array *masks, bool first_order, int passes)
{
    vxsi_deepen_args args = {.units = vxsi_band_units_of(work->grid),
                             .first_order = first_order,
                             .keep_surface = work->keep_surface};
    for (int pass = 0; pass < passes; pass++) {
        VXSI_TRY(vxsi_progress_report(work->progress,
                                      0.5 + 0.5 * work->passes_done++ / work->pass_count));
        vxsi_launch launch = VXSI_LEAF_LAUNCH(deepen, &args, work->grid->topology);
        vxsi_reads(&launch, &args.bounds, work->bounds);
        VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, work->grid, masks));
    }
    return VXS_OK;
}

static vxs_status select_deepened(const deepening *work, vxsi_select_deepened_args args,
                                  vxs_array *masks)
{
    vxsi_launch launch = VXSI_LEAF_LAUNCH(select_deepened, &args, work->grid->topology);
    vxsi_writes(&launch, &args.leaves, work->grid->channels[0].leaves);
    vxsi_reads(&launch, &args.bounds, work->bounds);
    vxsi_writes(&launch, &args.masks, masks);
    return vxsi_run(&launch);
}

/* Under a concave surface even an exact value deepens a little. So only the voxels that deepened by
 * a whole voxel and connect to the buried ones are kept, with a margin of two voxels. */
static vxs_status find_walls(const deepening *work, vxs_array *buried, vxs_array *masks)
{
    vxsi_topology *topology = work->grid->topology;
    vxsi_band_units units = vxsi_band_units_of(work->grid);
    VXSI_OWNED(vxs_array) deepened = NULL;
    VXSI_OWNED(vxsi_regions) regions = NULL;
    VXSI_OWNED(vxs_array) walls = NULL;
    VXSI_TRY(vxsi_array_clone(buried, &deepened));
    VXSI_TRY(select_deepened(
        work, (vxsi_select_deepened_args){.margin = VXSI_MIN(units.voxel, units.background / 3)},
        deepened));
    VXSI_TRY(vxsi_regions_label(topology, deepened, VXSI_NO_TILES, 1, &regions));
    VXSI_TRY(vxsi_regions_keep(regions, buried, true));
    VXSI_TRY(vxsi_regions_voxels(regions, topology->leaves, &walls));
    return vxsi_dilate_masks(topology, walls, (vxsi_growth){{2, 2, 2}, 3, false}, false, masks);
}

vxs_status vxsi_deepen(vxs_grid *grid, vxs_array *buried, const vxs_progress *progress)
{
    int first_order_passes = (int)ceil(vxsi_band_voxels(grid) * sqrt(3));
    int second_order_passes = (int)ceil(vxsi_band_voxels(grid) + 0.5);
    VXSI_OWNED(vxs_array) bounds = vxsi_array_retain(grid->channels[0].leaves);
    deepening work = {grid, bounds, !buried, progress, 0, first_order_passes + second_order_passes};
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_array_clone(grid->topology->masks, &masks));
    VXSI_TRY(vxsi_band_keep_side(grid, VXSI_INSIDE, masks));
    VXSI_TRY(solve(&work, masks, true, first_order_passes));
    VXSI_TRY(buried ? find_walls(&work, buried, masks) : VXS_OK);
    VXSI_TRY(select_deepened(&work, (vxsi_select_deepened_args){.restore = true}, masks));
    return solve(&work, masks, false, second_order_passes);
}
