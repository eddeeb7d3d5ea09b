/* Reading one volume of an array that a header has described. */
#include "grid/grid.h"
#include "grid/tensor.h"
#include "io/dense/sparsify.h"
#include "io/part.h"
#include "kernel/element.h"

#include <math.h>

typedef struct reader {
    const vxs_read_options *options;
    vxsi_dense_volume volume; /* not yet open */
} reader;

/* The file's transform, as the options change it. */
static vxs_status place(const vxs_file *file, const vxs_read_options *options,
                        vxs_transform *transform)
{
    const vxsi_dense_array *array = file->details;
    bool placed = vxs_transform_check(&array->transform) == VXS_OK;
    if (!placed && !options->voxel_size) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "the header does not place the voxels (%s); give a voxel size",
                         vxs_last_error());
    }
    /* Renumbering the axes must not move a scan, but a bare array has no place to keep. */
    bool swapped = options->axes == VXS_AXES_ZYX && placed && !file->format->is_bare;
    const vxs_transform *listed = &file->grids[0].transform;
    double sides[3];
    vxs_transform_voxel_size(listed, sides);
    *transform = *listed;
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++) {
            int from = swapped ? 2 - axis : axis;
            double step = listed->matrix[row][from];
            transform->matrix[row][axis] =
                options->voxel_size ? step / sides[from] * options->voxel_size[axis] : step;
        }
        transform->matrix[row][3] = options->origin ? options->origin[row] : listed->matrix[row][3];
    }
    return vxs_transform_check(transform);
}

static vxs_status finish(vxsi_dense_volume *volume, const vxs_read_options *options,
                         const vxs_type_info *type, uint64_t rounded)
{
    const vxsi_dense_array *array = volume->file->details;
    const char *path = volume->file->path;
    uint64_t unused = 0;
    if (rounded && type->kind == VXS_KIND_INTEGER) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "%" PRIu64 " values fit neither a float nor an %s, and would be changed",
                         rounded, type->name);
    }
    VXSI_TRY(vxsi_volume_finish(volume, &unused));
    if (unused && !volume->number) {
        vxsi_warn(volume->devices, "%s: %" PRIu64 " bytes after the last value were ignored", path,
                  unused);
    }
    if (rounded) {
        vxsi_warn(volume->devices, "%s: %" PRIu64 " values were rounded to fit in %ss", path,
                  rounded, type->name);
    }
    if (array->lacks_spacing && !options->voxel_size && !volume->number) {
        vxsi_warn(volume->devices,
                  "%s: it gives no distance between its slices, so that of its pixels is used; "
                  "voxel=x,y,z sets all three",
                  path);
    }
    if (array->caveat && !volume->number) {
        vxsi_warn(volume->devices, "%s: %s", path, array->caveat);
    }
    return vxsi_progress_report(volume->progress, 1);
}

static vxs_box box_of(const vxsi_dense_array *array, vxs_axes axes)
{
    bool reversed = axes == VXS_AXES_ZYX;
    return (vxs_box){.max = {(int32_t)(array->size[reversed ? 2 : 0] - 1),
                             (int32_t)(array->size[1] - 1),
                             (int32_t)(array->size[reversed ? 0 : 2] - 1)}};
}

/* Gives no grid if an integer would be rounded, and a better type exists. */
static vxs_status read_as(const reader *job, vxs_grid_desc desc, vxs_type type, vxs_grid **grid)
{
    const vxsi_dense_array *array = job->volume.file->details;
    _Alignas(double) uint8_t background[VXSI_DENSE_MOST_CHANNELS * sizeof(double)];
    VXSI_TRY(
        vxsi_make_background(job->options->background, type, VXSI_DENSE_MOST_CHANNELS, background));
    desc.type = type;
    desc.element_size = vxs_type_info_of(type)->size;
    desc.background = background;
    __attribute__((cleanup(vxsi_volume_close))) vxsi_dense_volume volume = job->volume;
    vxsi_sparsifying sparse = {.volume = &volume,
                               .desc = &desc,
                               .tolerance = job->options->tolerance,
                               .x_fastest =
                                   array->k_fastest == (job->options->axes == VXS_AXES_ZYX),
                               .stops_at_rounding = type != vxsi_dense_exact_type(array)};
    /* A value anywhere may call for another type, so a part that might round is read whole. */
    vxsi_clip_box reach;
    if (vxsi_reads_part(job->options) && !sparse.stops_at_rounding) {
        vxs_box scan = box_of(array, job->options->axes);
        VXSI_TRY(vxsi_part_reach(job->options, desc, &scan, &reach));
        sparse.reach = &reach;
    }
    VXSI_OWNED(vxs_grid) made = NULL;
    uint64_t rounded = 0;
    VXSI_TRY(vxsi_volume_open(&volume));
    VXSI_TRY(vxsi_sparsify(&sparse, &rounded, &made));
    VXSI_TRY(made ? finish(&volume, job->options, vxs_type_info_of(type), rounded) : VXS_OK);
    VXSI_MOVE(*grid, made);
    return VXS_OK;
}

/* Progress must not go back when a read starts again with another type. */
typedef struct ratchet {
    const vxs_progress *progress;
    double reached;
} ratchet;

static bool report_forward(void *user, double fraction)
{
    ratchet *self = user;
    self->reached = fmax(self->reached, fraction);
    return vxsi_progress_report(self->progress, self->reached) == VXS_OK;
}

vxs_status vxsi_dense_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                           const vxs_read_options *options, vxs_grid **grid)
{
    const vxsi_dense_array *array = file->details;
    bool reversed = options->axes == VXS_AXES_ZYX;
    float background = (float)options->background;
    vxs_transform transform;
    VXSI_TRY(place(file, options, &transform));
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(vxsi_dense_metadata(array, position, reversed, &metadata));
    vxs_grid_desc desc = {.struct_size = sizeof desc,
                          .name = file->grids[position].name,
                          .channels = array->channels,
                          .transform = &transform,
                          .metadata = metadata,
                          .half_storage =
                              vxsi_same_number_type(array->number, (vxsi_number_type){'f', 2}) &&
                              vxsi_half_to_float(vxsi_float_to_half(background)) == background};
    ratchet forward = {.progress = &options->progress};
    reader job = {.options = options,
                  .volume = {.file = file,
                             .number = position,
                             .devices = device_mesh,
                             .progress = &(vxs_progress){report_forward, &forward}}};
    VXSI_TRY(read_as(&job, desc, vxsi_dense_grid_type(array), grid));
    return *grid ? VXS_OK : read_as(&job, desc, vxsi_dense_exact_type(array), grid);
}
