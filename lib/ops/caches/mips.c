/* Mips. A new voxel's centre is the corner that eight old voxels share, so a trilinear sample there
 * is their mean, and every old voxel counts once. A staggered grid's new faces are each four old
 * faces, so the same sample keeps the flow through them.
 *
 * Labels are picked from the original at every level, since each pick is off by half a voxel of its
 * source. */
#include "ops/caches/mips.h"

#include "base/options.h"
#include "ops/caches/values.h"
#include "ops/space/resample.h"

#include <stdio.h>
#include <voxspan/caches.h>

/* The new voxel i is the old ones from factor i to factor (i + 1) - 1. */
static vxs_transform coarsened(vxs_transform transform, double factor)
{
    double shift = (factor - 1) / 2;
    for (int axis = 0; axis < 3; axis++) {
        double *row = transform.matrix[axis];
        if (transform.kind == VXS_TRANSFORM_FRUSTUM) {
            transform.frustum.min[axis] = (transform.frustum.min[axis] - shift) / factor;
            transform.frustum.max[axis] = (transform.frustum.max[axis] - shift) / factor;
            continue;
        }
        row[3] += (row[0] + row[1] + row[2]) * shift;
        for (int column = 0; column < 3; column++) {
            row[column] *= factor;
        }
    }
    return transform;
}

static vxs_status place(vxs_grid **grid, vxs_transform transform)
{
    vxs_grid_desc desc = *(*grid)->desc;
    desc.transform = &transform;
    return vxsi_relabel(grid, desc);
}

/* Only a level set's values depend on the world. In index space the weights are exact, and a
 * frustum is like any other grid. */
static vxs_status coarsen(vxs_grid **grid, double factor, vxs_resample_options options)
{
    const vxs_transform own = *(*grid)->desc->transform;
    bool in_world = (*grid)->desc->grid_class == VXS_CLASS_LEVEL_SET;
    VXSI_OWNED(vxs_grid) coarse = NULL;
    VXSI_TRY(in_world ? VXS_OK : place(grid, vxs_transform_uniform(1)));
    const vxs_transform onto = coarsened(*(*grid)->desc->transform, factor);
    VXSI_TRY(vxsi_resample_blocks(*grid, &onto, &options, &coarse));
    vxsi_grid_replace(grid, &coarse);
    return place(grid, coarsened(own, factor));
}

vxs_status vxsi_halve(vxs_grid **grid, vxs_edge edge)
{
    return coarsen(
        grid, 2,
        (vxs_resample_options){.interpolation = VXS_INTERPOLATION_TRILINEAR, .edge = edge});
}

vxs_status vxsi_pick_coarser(const vxs_grid *grid, uint32_t level, vxs_edge edge, vxs_grid **result)
{
    *result = vxs_grid_retain(grid);
    return coarsen(
        result, ldexp(1, (int)level),
        (vxs_resample_options){.interpolation = VXS_INTERPOLATION_NEAREST, .edge = edge});
}

/* The means so far are those of the level before, as floats. */
static vxs_status average(const vxs_grid *grid, vxs_grid **means, vxs_edge edge, vxs_grid **mip)
{
    VXSI_TRY(vxsi_cast_to(means, VXS_TYPE_FLOAT));
    VXSI_TRY(vxsi_halve(means, edge));
    *mip = vxs_grid_retain(*means);
    return vxsi_cast_to(mip, vxsi_blended_type(grid));
}

static vxs_status name_mip(const vxs_grid *mip, uint32_t level, vxs_grid **named)
{
    size_t size = strlen(mip->desc->name) + sizeof "_mip4294967295";
    VXSI_FREED char *name = NULL;
    VXSI_TRY(VXSI_NEW(name, size));
    (void)snprintf(name, size, "%s_mip%u", mip->desc->name, level);
    return vxs_grid_edit_metadata(mip, "name", NULL, name, named);
}

static vxs_status make_mips(const vxs_grid *grid, uint32_t count, const vxs_mips_options *options,
                            vxs_grid **mips)
{
    VXSI_OWNED(vxs_grid) means = vxs_grid_retain(grid);
    for (uint32_t level = 1; level <= count; level++) {
        VXSI_OWNED(vxs_grid) mip = NULL;
        VXSI_TRY(vxsi_can_blend(grid) ? average(grid, &means, options->edge, &mip)
                                      : vxsi_pick_coarser(grid, level, options->edge, &mip));
        VXSI_TRY(name_mip(mip, level, &mips[level - 1]));
        VXSI_TRY(vxsi_progress_report(&options->progress,
                                      level < count ? 1 - ldexp(1, -2 * (int)level) : 1));
    }
    return VXS_OK;
}

vxs_status vxs_grid_mips(const vxs_grid *grid, uint32_t count, const vxs_mips_options *options,
                         vxs_grid **mips)
{
    VXSI_REQUIRE_POINTER(mips);
    VXSI_REQUIRE(count >= 1 && count <= VXS_MAX_MIPS, "the number of mips must be from 1 to %d",
                 VXS_MAX_MIPS);
    memset(mips, 0, count * sizeof(vxs_grid *));
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_mips_options, ours, options);
    VXSI_REQUIRE((unsigned)ours.edge <= VXS_EDGE_BACKGROUND, "unknown edge rule");
    vxs_status status = make_mips(grid, count, &ours, mips);
    for (uint32_t i = 0; status != VXS_OK && i < count; i++) {
        vxsi_grid_replace(&mips[i], &(vxs_grid *){NULL});
    }
    return status;
}
