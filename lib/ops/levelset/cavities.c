#include "ops/levelset/cavities.h"

#include "field/redistance.h"
#include "field/regions/regions.h"
#include "grid/remap.h"
#include "ops/levelset/depth.h"
#include "ops/levelset/depth_kernels.h"

static vxs_status mark_inside(const vxsi_stage *stage, const void *cavities)
{
    return vxsi_regions_mark_tiles(stage, cavities, VXSI_MARK_INSIDE);
}

static vxs_status turn(vxs_grid **grid, const vxsi_regions *cavities, vxs_array **turned)
{
    const vxsi_topology *source = (*grid)->topology;
    vxsi_topology_spec spec = {
        .mark = mark_inside, .context = cavities, .sources = {source}, .keep_leaves = true};
    VXSI_OWNED(vxs_grid) solid = NULL;
    VXSI_TRY(vxsi_grid_rebuild(*grid, spec, &solid));

    const vxsi_topology *topology = solid->topology;
    VXSI_TRY(vxsi_regions_voxels(cavities, topology->leaves, turned));
    vxsi_turn_inside_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(turn_inside, &args, topology);
    vxsi_writes(&launch, &args.leaves, solid->channels[0].leaves);
    vxsi_reads(&launch, &args.masks, *turned);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_grid_replace(grid, &solid);
    return VXS_OK;
}

vxs_status vxsi_turn_cavities(vxs_grid **grid, vxs_array *spared, vxs_array **turned)
{
    VXSI_OWNED(vxs_array) outside = NULL;
    VXSI_OWNED(vxsi_regions) cavities = NULL;
    VXSI_TRY(vxsi_band_side(*grid, VXSI_OUTSIDE, &outside));
    VXSI_TRY(vxsi_regions_label((*grid)->topology, outside, VXSI_BACKGROUND_TILES, 1, &cavities));
    VXSI_TRY(spared && cavities->count ? vxsi_regions_keep(cavities, spared, false) : VXS_OK);
    return cavities->count ? turn(grid, cavities, turned) : VXS_OK;
}

vxs_status vxsi_fill_cavities(vxs_grid **grid)
{
    VXSI_OWNED(vxs_array) turned = NULL;
    VXSI_TRY(vxsi_turn_cavities(grid, NULL, &turned));
    if (!turned) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_deepen(*grid, turned, NULL));
    return vxsi_band_prune(grid, false);
}
