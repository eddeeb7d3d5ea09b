#include "ops/levelset/band.h"

#include "base/transform.h"
#include "grid/carry.h"
#include "grid/collapse.h"
#include "ops/stencil_pass.h"
#include "ops/topology/grow.h"

static double shortest_side(const vxs_grid_desc *desc, double sides[3])
{
    vxsi_transform_snapped_size(desc->transform, sides);
    return VXSI_MIN(sides[0], VXSI_MIN(sides[1], sides[2]));
}

vxs_status vxsi_require_level_set(const vxs_grid *grid, const char *operation)
{
    const vxs_grid_desc *desc = grid->desc;
    VXSI_TRY(vxsi_require_float(grid, operation));
    VXSI_REQUIRE(desc->grid_class == VXS_CLASS_LEVEL_SET && desc->channels == 1,
                 "%s needs a level set with one channel", operation);
    VXSI_REQUIRE(vxsi_transform_is_orthogonal(desc->transform),
                 "%s needs voxels whose edges are at right angles", operation);
    double sides[3];
    double band = (double)*(const float *)desc->background / shortest_side(desc, sides);
    VXSI_REQUIRE(band > 0, "%s needs a positive background", operation);
    VXSI_REQUIRE(band <= VXSI_MAX_BAND_VOXELS,
                 "%s needs a band of at most %d voxels, but the background makes it %g", operation,
                 VXSI_MAX_BAND_VOXELS, band);
    return VXS_OK;
}

vxsi_band_units vxsi_band_units_of(const vxs_grid_desc *desc)
{
    double sides[3];
    double voxel = shortest_side(desc, sides);
    vxsi_band_units units = {.voxel = (float)voxel,
                             .per_voxel = (float)(1 / voxel),
                             .background = *(const float *)desc->background};
    for (int axis = 0; axis < 3; axis++) {
        units.sides[axis] = (float)(sides[axis] / voxel);
        units.weights[axis] = (float)(voxel / sides[axis] * (voxel / sides[axis]));
    }
    return units;
}

vxs_status vxsi_band_trim(vxs_grid *grid, bool masks_defined, vxs_array **verdicts)
{
    VXSI_OWNED(vxsi_topology) before = vxsi_topology_retain(grid->topology);
    VXSI_OWNED(vxsi_topology) trimmed = NULL;
    VXSI_TRY(vxsi_topology_with_new_masks(before, &trimmed));
    VXSI_TRY(vxsi_array_create(before->devices, before->leaves, 1, verdicts));
    vxsi_trim_band_args args = {.background = *(const float *)grid->desc->background};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(trim_band, &args, before);
    vxsi_writes(&launch, &args.leaves, grid->channels[0].leaves);
    vxsi_reads(&launch, &args.candidates, masks_defined ? before->masks : NULL);
    vxsi_writes(&launch, &args.masks, trimmed->masks);
    vxsi_writes(&launch, &args.verdicts, *verdicts);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_topology_release(grid->topology);
    VXSI_MOVE(grid->topology, trimmed);
    return VXS_OK;
}

vxs_status vxsi_band_settle(vxs_grid **grid, bool masks_defined)
{
    VXSI_OWNED(vxs_array) verdicts = NULL;
    VXSI_OWNED(vxs_grid) settled = NULL;
    VXSI_TRY(vxsi_band_trim(*grid, masks_defined, &verdicts));
    VXSI_TRY(vxsi_grid_collapse(*grid, verdicts, &settled));
    vxsi_grid_replace(grid, &settled);
    return VXS_OK;
}

/* Trims, then grows the active set by some voxels and gives the new ones their distances. */
static vxs_status extend(vxs_grid **grid, double voxels)
{
    vxsi_extend_distance_args args = {.units = vxsi_band_units_of((*grid)->desc)};
    VXSI_OWNED(vxs_array) verdicts = NULL;
    VXSI_OWNED(vxs_array) added = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) grown = NULL;
    VXSI_TRY(vxsi_band_trim(*grid, true, &verdicts));
    const float *sides = args.units.sides;
    vxs_coord radius = {(int32_t)ceil(voxels / (double)sides[0]),
                        (int32_t)ceil(voxels / (double)sides[1]),
                        (int32_t)ceil(voxels / (double)sides[2])};
    VXSI_TRY(vxsi_grow(*grid, &(vxsi_grow_job){.growth = {radius, 3, false}, .verdicts = verdicts},
                       &topology));
    VXSI_TRY(vxsi_grown_voxels((*grid)->topology, topology, &added));
    VXSI_TRY(vxsi_grid_carry(*grid, topology, &grown));
    vxsi_grid_replace(grid, &grown);
    /* Each pass reaches one step further along an axis, and a diagonal takes three for root 3. */
    for (int pass = (int)ceil(voxels * sqrt(3)) + 1; pass > 0; pass--) {
        vxsi_launch launch = VXSI_LEAF_LAUNCH(extend_distance, &args, topology);
        VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, *grid, added));
    }
    return VXS_OK;
}

vxs_status vxsi_band_rebuild(vxs_grid **grid)
{
    vxsi_seed_distance_args args = {.units = vxsi_band_units_of((*grid)->desc)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(seed_distance, &args, (*grid)->topology);
    VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, *grid, NULL));
    VXSI_TRY(extend(grid, (double)args.units.background * (double)args.units.per_voxel - 1e-4));
    return vxsi_band_settle(grid, true);
}
