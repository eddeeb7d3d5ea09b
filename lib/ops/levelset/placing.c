#include "ops/levelset/placing.h"

#include "field/band.h"

/* An origin nearer than this many voxels is left in the indices. A farther one goes to the
 * transform, in coarse steps so that neighbouring parts tend to share it. */
static const double NEAR_VOXELS = 65536;
static const double TRANSLATION_STEP = 4096;

static const double FARTHEST_INDEX = 0x1p24 - 8192;

vxs_status vxsi_resolve_band(double *band)
{
    *band = *band == 0 ? 3 : *band;
    return vxsi_check_band_width(*band);
}

vxs_status vxsi_check_voxel_size(double size)
{
    VXSI_REQUIRE(size > 0 && isfinite(size), "the voxel size must be a positive number, not %g",
                 size);
    VXSI_REQUIRE(size >= 1e-30 && size <= 1e30,
                 "a voxel size of %g is outside the range of float distances", size);
    return VXS_OK;
}

static vxs_status choose_voxel_size(const vxs_sdf_options *options, const vxsi_bounds *bounds,
                                    double *voxel_size)
{
    VXSI_REQUIRE((options->voxel_size == 0) != (options->resolution == 0),
                 "give either a voxel size or a resolution");
    *voxel_size = options->voxel_size;
    if (options->resolution != 0) {
        VXSI_REQUIRE(options->resolution >= 1 && isfinite(options->resolution),
                     "the resolution must be at least 1, not %g", options->resolution);
        for (int axis = 0; axis < 3; axis++) {
            *voxel_size = VXSI_MAX(*voxel_size, bounds->max[axis] - bounds->min[axis]);
        }
        VXSI_REQUIRE(*voxel_size > 0,
                     "the input has no extent for a resolution to divide; give a voxel size");
        *voxel_size /= options->resolution;
    }
    return vxsi_check_voxel_size(*voxel_size);
}

vxs_status vxsi_place_voxels(const vxs_sdf_options *options, const double origin[3],
                             const vxsi_bounds *bounds, vxsi_placing *placing)
{
    placing->band = options->band;
    VXSI_TRY(vxsi_resolve_band(&placing->band));
    VXSI_TRY(choose_voxel_size(options, bounds, &placing->voxel_size));
    double size = placing->voxel_size;
    for (int axis = 0; axis < 3; axis++) {
        double middle = (origin[axis] + (bounds->min[axis] + bounds->max[axis]) / 2) / size;
        double steps = fabs(middle) < NEAR_VOXELS ? 0 : round(middle / TRANSLATION_STEP);
        placing->translation[axis] = steps * TRANSLATION_STEP * size;
        placing->offset[axis] = (origin[axis] - placing->translation[axis]) / size;
    }
    return VXS_OK;
}

vxs_status vxsi_placed_box(const vxsi_placing *placing, const vxsi_bounds *bounds, double margin,
                           vxs_box *box)
{
    int32_t low[3];
    int32_t high[3];
    for (int axis = 0; axis < 3; axis++) {
        double least = bounds->min[axis] / placing->voxel_size + placing->offset[axis] - margin;
        double most = bounds->max[axis] / placing->voxel_size + placing->offset[axis] + margin;
        if (!(least >= -FARTHEST_INDEX && most <= FARTHEST_INDEX)) {
            return VXSI_FAIL(VXS_ERROR_RANGE,
                             "at a voxel size of %g the result is %.3g voxels across, more than "
                             "float positions can resolve",
                             placing->voxel_size, most - least);
        }
        low[axis] = (int32_t)floor(least);
        high[axis] = (int32_t)ceil(most);
    }
    *box = (vxs_box){{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
    return VXS_OK;
}

vxs_status vxsi_require_room(vxs_device_mesh *devices, const vxsi_placing *placing, double bytes)
{
    vxs_status status = vxsi_pool_require_about(devices, bytes);
    if (status == VXS_ERROR_MEMORY) {
        return VXSI_FAIL(status, "a voxel size of %g is too fine: %s", placing->voxel_size,
                         vxs_last_error());
    }
    return status;
}

vxs_transform vxsi_placed_transform(const vxsi_placing *placing)
{
    vxs_transform transform = vxs_transform_uniform(placing->voxel_size);
    for (int axis = 0; axis < 3; axis++) {
        transform.matrix[axis][3] = placing->translation[axis];
    }
    return transform;
}

vxs_status vxsi_placed_grid(const vxsi_placing *placing, const char *name, vxsi_topology *topology,
                            vxs_grid **grid)
{
    float background = (float)(placing->band * placing->voxel_size);
    vxs_transform transform = vxsi_placed_transform(placing);
    vxs_grid_desc desc = {.struct_size = sizeof desc,
                          .name = name ? name : "surface",
                          .grid_class = VXS_CLASS_LEVEL_SET,
                          .background = &background,
                          .transform = &transform};
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_TRY(vxsi_desc_create(&desc, &described));
    VXSI_TRY(vxsi_grid_create(topology, described, grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    return vxsi_grid_create_tiles(*grid, NULL);
}
