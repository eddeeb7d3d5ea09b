/* What part of a grid a dense file covers, and whether it can. */
#include "base/boxes.h"
#include "grid/scan_box.h"
#include "io/dense/dense.h"

#include <math.h>

enum { LONGEST_SIDE = 1 << 20, MOST_VOXELS_LOG2 = 34 };

static vxs_status choose_number(vxsi_dense_output *output)
{
    const vxs_grid_desc *desc = &output->desc;
    if (desc->type == VXS_TYPE_BYTES || (desc->channels != 1 && desc->channels != 3)) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "%s holds one or three numbers a voxel, not %u channels of %s",
                         output->format->extension, desc->channels,
                         desc->type == VXS_TYPE_BYTES ? "bytes" : "numbers");
    }
    output->number = vxsi_number_type_of(desc->type);
    if (output->number.kind == 'f') {
        bool halved = output->options->half == VXS_HALF_KEEP
                          ? desc->half_storage || desc->type == VXS_TYPE_HALF
                          : output->options->half == VXS_HALF_YES;
        output->number.size =
            halved && output->format->holds_half ? 2 : VXSI_MAX(output->number.size, 4);
    }
    return VXS_OK;
}

static vxs_status find_box(vxsi_dense_output *output)
{
    vxs_box *box = &output->box;
    bool found = false;
    VXSI_TRY(vxsi_scan_box(output->grid, output->options->active_box, box, &found));
    VXSI_REQUIRE(found, "the grid has no active voxels, so there is no box to write");
    uint64_t *size = output->size;
    size[0] = (uint64_t)((int64_t)box->max.x - box->min.x + 1);
    size[1] = (uint64_t)((int64_t)box->max.y - box->min.y + 1);
    size[2] = (uint64_t)((int64_t)box->max.z - box->min.z + 1);
    if (size[0] > LONGEST_SIDE || size[1] > LONGEST_SIDE || size[2] > LONGEST_SIDE ||
        size[0] * size[1] * size[2] > (uint64_t)1 << MOST_VOXELS_LOG2) {
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "the box of %" PRIu64 " x %" PRIu64 " x %" PRIu64
                         " voxels is too large for a dense file; the limits are %d a side and "
                         "2^%d in all",
                         size[0], size[1], size[2], LONGEST_SIDE, MOST_VOXELS_LOG2);
    }
    vxs_box active;
    VXSI_TRY(vxsi_scan_box(output->grid, true, &active, &found));
    if (found && !vxsi_box_contains(*box, active)) {
        VXSI_DENSE_WARN(output,
                        "output covers the box recorded in %s, and leaves out active voxels beyond "
                        "it; box=active keeps them",
                        vxsi_quote(output->desc.name).text);
    }
    return VXS_OK;
}

vxs_status vxsi_dense_plan(const vxsi_format *format, vxs_grid *const *grids, size_t grid_count,
                           const vxs_write_options *options, vxsi_dense_output *output)
{
    VXSI_REQUIRE(grid_count == 1,
                 "%s holds one grid, not %zu; select one with grid=", format->extension,
                 grid_count);
    *output = (vxsi_dense_output){.format = format,
                                  .options = options,
                                  .grid = grids[0],
                                  .desc.struct_size = sizeof output->desc};
    VXSI_TRY(vxs_grid_describe(grids[0], &output->desc));
    VXSI_TRY(choose_number(output));
    VXSI_TRY(find_box(output));
    vxsi_warn_of_metadata(format, grids[0], options->metadata, "the file");
    vxsi_warn_of_metadata(format, grids[0], output->desc.metadata,
                          vxsi_quote(output->desc.name).text);
    output->transform = *output->desc.transform;
    const double first[3] = {output->box.min.x, output->box.min.y, output->box.min.z};
    double origin[3];
    vxs_transform_to_world(output->desc.transform, first, origin);
    for (int row = 0; row < 3; row++) {
        output->transform.matrix[row][3] = origin[row];
    }
    return VXS_OK;
}

vxs_status vxsi_dense_require_affine(const vxsi_dense_output *output)
{
    if (output->transform.kind != VXS_TRANSFORM_AFFINE) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "%s cannot hold a frustum transform; .vdb can",
                         output->format->extension);
    }
    return vxs_transform_check(&output->transform);
}

bool vxsi_dense_keeps_place(const vxsi_dense_output *output, const vxs_transform *stored)
{
    bool kept = true;
    for (int corner = 0; corner < 8; corner++) {
        double index[3], world[3], back[3];
        for (int axis = 0; axis < 3; axis++) {
            index[axis] = corner >> axis & 1 ? (double)output->size[axis] : 0;
        }
        vxs_transform_to_world(stored, index, world);
        vxs_transform_to_index(&output->transform, world, back);
        for (int axis = 0; axis < 3; axis++) {
            kept &= fabs(back[axis] - index[axis]) <= 1e-3;
        }
    }
    return kept;
}
