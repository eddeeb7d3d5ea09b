#include "base/transform.h"
#include "grid/carry.h"
#include "kernel/operators.h"
#include "ops/stencil_pass.h"
#include "ops/topology/grow.h"

#include <voxspan/operators.h>

/* A stencil computes only in leaves, so active tiles are split where they touch anything else. */
static vxs_status split_tiles(const vxs_grid *grid, vxs_grid **split)
{
    if (!vxsi_stored_tile_count(grid->topology)) {
        return vxsi_grid_unchanged(grid, split);
    }
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(
        vxsi_grow(grid, &(vxsi_grow_job){.growth = {.axes = 3, .split_tiles = true}}, &topology));
    return vxsi_grid_carry(grid, topology, split);
}

vxs_status vxs_grid_laplacian(const vxs_grid *grid, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_TRY(vxsi_require_float(grid, "the Laplacian"));
    VXSI_REQUIRE(vxsi_transform_is_orthogonal(grid->desc->transform),
                 "the Laplacian needs voxels whose edges are at right angles");
    vxsi_laplacian_args args = {.stencil.zero_rest = true};
    double sides[3];
    vxs_transform_voxel_size(grid->desc->transform, sides);
    for (int axis = 0; axis < 3; axis++) {
        args.weights[axis] = (float)(1 / (sides[axis] * sides[axis]));
    }
    vxs_grid_desc desc = *grid->desc;
    desc.background = NULL;
    desc.grid_class = desc.grid_class == VXS_CLASS_STAGGERED ? desc.grid_class : VXS_CLASS_UNKNOWN;

    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_OWNED(vxs_grid) computed = NULL;
    VXSI_TRY(split_tiles(grid, &source));
    VXSI_TRY(vxsi_desc_create_changed(&desc, &described));
    VXSI_TRY(vxsi_grid_create(source->topology, described, &computed));
    for (uint32_t c = 0; c < desc.channels; c++) {
        vxsi_channel *channel = &computed->channels[c];
        VXSI_TRY(vxsi_array_create_zeroed(source->topology->devices,
                                          source->channels[c].tiles->shares, sizeof(float),
                                          &channel->tiles));
        vxsi_launch launch = VXSI_LEAF_LAUNCH(laplacian, &args, source->topology);
        VXSI_TRY(vxsi_stencil_pass(&launch, &args.stencil, source, c, NULL, &channel->leaves));
    }
    VXSI_MOVE(*result, computed);
    return VXS_OK;
}
