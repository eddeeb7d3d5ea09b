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

static vxs_status sift(const deepening *work, vxsi_sift_depths_args args, vxs_array *masks)
{
    vxsi_launch launch = VXSI_LEAF_LAUNCH(sift_depths, &args, work->grid->topology);
    vxsi_writes(&launch, &args.leaves, work->grid->channels[0].leaves);
    vxsi_reads(&launch, &args.bounds, work->bounds);
    vxsi_writes(&launch, &args.masks, masks);
    return vxsi_run(&launch);
}

/* Under a concave surface even an exact value sinks a little. A wall's trace is what sank by a
 * whole voxel and connects to the buried voxels, with a margin in which it fades. */
static vxs_status find_traces(const deepening *work, vxs_array *buried, vxs_array *masks)
{
    vxsi_topology *topology = work->grid->topology;
    vxsi_band_units units = vxsi_band_units_of(work->grid);
    VXSI_OWNED(vxs_array) sunken = NULL;
    VXSI_OWNED(vxsi_regions) regions = NULL;
    VXSI_OWNED(vxs_array) traces = NULL;
    VXSI_TRY(vxsi_array_clone(buried, &sunken));
    VXSI_TRY(sift(work,
                  (vxsi_sift_depths_args){.margin = VXSI_MIN(units.voxel, units.background / 3)},
                  sunken));
    VXSI_TRY(vxsi_regions_label(topology, sunken, VXSI_NO_TILES, 1, &regions));
    VXSI_TRY(vxsi_regions_keep(regions, buried, true));
    VXSI_TRY(vxsi_regions_voxels(regions, topology->leaves, &traces));
    return vxsi_spread_masks(topology, traces, (vxsi_growth){{2, 2, 2}, 3, false}, false, masks);
}

/* In a convex solid, a first-order pass never finds a voxel deeper than it is. Such passes thus
 * leave exact values alone, and sink the others by at least a voxel over root 3 each. Second-order
 * passes then improve those that sank. */
vxs_status vxsi_deepen(vxs_grid *grid, vxs_array *buried, const vxs_progress *progress)
{
    int sinking = (int)ceil(vxsi_band_voxels(grid) * sqrt(3));
    int refining = (int)ceil(vxsi_band_voxels(grid) + 0.5);
    VXSI_OWNED(vxs_array) bounds = vxsi_array_retain(grid->channels[0].leaves);
    deepening work = {grid, bounds, !buried, progress, 0, sinking + refining};
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_array_clone(grid->topology->masks, &masks));
    VXSI_TRY(vxsi_band_keep_side(grid, VXSI_INSIDE, masks));
    VXSI_TRY(solve(&work, masks, true, sinking));
    VXSI_TRY(buried ? find_traces(&work, buried, masks) : VXS_OK);
    VXSI_TRY(sift(&work, (vxsi_sift_depths_args){.restore = true}, masks));
    return solve(&work, masks, false, refining);
}
