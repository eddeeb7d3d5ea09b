/* What part of a grid a dense file covers, and whether it can. */
#include "base/boxes.h"
#include "base/c_locale.h"
#include "base/transform.h"
#include "grid/scan_box.h"
#include "io/dense/facts.h"

#include <math.h>
#include <stdio.h>

enum { LONGEST_SIDE = 1 << 20, MOST_VOXELS_LOG2 = 34 };

static vxs_status check_channels(const vxsi_dense_output *output, const vxs_grid_desc *desc)
{
    if (desc->type == VXS_TYPE_BYTES || (desc->channels != 1 && desc->channels != 3)) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "%s holds one or three numbers a voxel, not %u channels of %s",
                         output->format->extension, desc->channels,
                         desc->type == VXS_TYPE_BYTES ? "bytes" : "numbers");
    }
    return VXS_OK;
}

/* Several grids lie along a fourth axis, so they must agree in the other three. */
static vxs_status check_series(const vxsi_dense_output *output)
{
    vxs_box first = {0}, box = {0};
    bool alike = output->volumes == 1 || vxsi_recorded_scan_box(output->grids[0], &first);
    for (size_t i = 1; alike && i < output->volumes; i++) {
        vxs_grid_desc desc = {.struct_size = sizeof desc};
        VXSI_TRY(vxs_grid_describe(output->grids[i], &desc));
        VXSI_TRY(check_channels(output, &desc));
        alike = vxsi_recorded_scan_box(output->grids[i], &box) &&
                memcmp(&box, &first, sizeof box) == 0 && desc.channels == output->desc.channels &&
                vxsi_transform_same(desc.transform, output->desc.transform);
    }
    VXSI_REQUIRE(alike,
                 "%s holds one grid, not %zu, unless they are scans with the same box, transform "
                 "and channels; select one with grid=",
                 output->format->extension, output->volumes);
    return check_channels(output, &output->desc);
}

static vxs_status find_active_box(const vxsi_dense_output *output, vxs_box *active, bool *found)
{
    *found = false;
    for (size_t i = 0; i < output->volumes; i++) {
        vxs_box box;
        bool has_voxels = false;
        VXSI_TRY(vxsi_scan_box(output->grids[i], true, &box, &has_voxels));
        if (has_voxels) {
            *active = *found ? vxsi_box_union(*active, box) : box;
            *found = true;
        }
    }
    return VXS_OK;
}

static vxs_status find_box(vxsi_dense_output *output)
{
    vxs_box *box = &output->box, active = {0};
    bool found = false;
    VXSI_TRY(find_active_box(output, &active, &found));
    if (output->options->active_box || !vxsi_recorded_scan_box(output->grids[0], box)) {
        VXSI_REQUIRE(found, "the grid has no active voxels, so there is no box to write");
        *box = active;
    }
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
    if (found && !vxsi_box_contains(*box, active)) {
        VXSI_DENSE_WARN(output,
                        "output covers the box recorded in %s, and leaves out active voxels beyond "
                        "it; box=active keeps them",
                        vxsi_quote(output->desc.name).text);
    }
    return VXS_OK;
}

#define SWAP(type, a, b)                                                                           \
    do {                                                                                           \
        type kept = a;                                                                             \
        (a) = b;                                                                                   \
        (b) = kept;                                                                                \
    } while (0)

static void place_indices(vxsi_dense_output *output)
{
    bool reversed = output->options->axes == VXS_AXES_ZYX;
    const double first[3] = {output->box.min.x, output->box.min.y, output->box.min.z};
    double origin[3];
    output->transform = *output->desc.transform;
    vxs_transform_to_world(output->desc.transform, first, origin);
    for (int row = 0; row < 3; row++) {
        double *entries = output->transform.matrix[row];
        entries[3] = origin[row];
        if (reversed && !output->format->is_bare) {
            SWAP(double, entries[0], entries[2]);
        }
    }
    if (reversed) {
        SWAP(uint64_t, output->size[0], output->size[2]);
    }
}

vxs_status vxsi_dense_plan(const vxsi_format *format, vxs_grid *const *grids, size_t grid_count,
                           const vxs_write_options *options, vxsi_dense_output *output)
{
    size_t most = format->holds_series ? VXSI_DENSE_MOST_VOLUMES : 1;
    VXSI_REQUIRE(grid_count >= 1 && grid_count <= most,
                 "%s holds one grid%s, not %zu; select one with grid=", format->extension,
                 most > 1 ? " or up to 65,536 scans" : "", grid_count);
    *output = (vxsi_dense_output){.format = format,
                                  .options = options,
                                  .grids = grids,
                                  .volumes = grid_count,
                                  .plane_volumes = 1,
                                  .packing = options->codec == VXS_CODEC_ZIP ? VXSI_GZIP : VXSI_RAW,
                                  .desc.struct_size = sizeof output->desc};
    VXSI_TRY(vxs_grid_describe(grids[0], &output->desc));
    VXSI_TRY(check_series(output));
    VXSI_TRY(find_box(output));
    vxsi_warn_of_metadata(format, grids[0], options->metadata, "the file");
    vxsi_warn_of_metadata(format, grids[0], output->desc.metadata,
                          vxsi_quote(output->desc.name).text);
    place_indices(output);
    output->circumstances = vxsi_find_circumstances(output);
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

vxs_transform vxsi_dense_upright(const vxsi_dense_output *output)
{
    double sides[3];
    vxs_transform_voxel_size(&output->transform, sides);
    vxs_transform upright = vxs_transform_uniform(1);
    for (int axis = 0; axis < 3; axis++) {
        upright.matrix[axis][axis] = sides[axis];
        upright.matrix[axis][3] = output->transform.matrix[axis][3];
    }
    if (!vxsi_dense_keeps_place(output, &upright)) {
        VXSI_DENSE_WARN(output, "holds only an upright box, so the %s of %s is lost",
                        "rotation, mirroring or shear", vxsi_quote(output->desc.name).text);
    }
    return upright;
}

vxs_status vxsi_dense_placing_keys(const vxsi_dense_output *output, vxsi_dense_keys *keys)
{
    const vxs_transform *transform = &output->transform;
    bool aligned = transform->kind == VXS_TRANSFORM_AFFINE, unit = true;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            double entry = transform->matrix[row][column];
            aligned &= column == 3 || (row == column ? entry > 0 : entry == 0);
            unit &= entry == (row == column);
        }
    }
    keys->text[0] = 0;
    if (!aligned) {
        VXSI_DENSE_WARN(output, "holds no transform, so the grid's %s is lost",
                        transform->kind == VXS_TRANSFORM_AFFINE ? "orientation" : "frustum");
    } else if (!unit) {
        VXSI_USE_C_LOCALE;
        const double(*matrix)[4] = transform->matrix;
        snprintf(keys->text, sizeof keys->text, " voxel=%.15g,%.15g,%.15g origin=%.15g,%.15g,%.15g",
                 matrix[0][0], matrix[1][1], matrix[2][2], matrix[0][3], matrix[1][3],
                 matrix[2][3]);
    }
    return VXS_OK;
}
