/* Listing and reading an array that a header has described. */
#include "grid/desc.h"
#include "grid/scan_box.h"
#include "io/dense/input.h"
#include "io/dense/sparsify.h"
#include "kernel/half.h"

#include <math.h>

enum { CHUNK_VOXELS = 1 << 14, DEFLATE_GREATEST_RATIO = 1032 };

typedef struct reader {
    const vxs_file *file;
    const vxsi_dense_array *array;
    vxsi_sparsifier sparse;
    /* Planar channels each have their own input. In the file they alternate, run numbers each. */
    vxsi_dense_input inputs[VXSI_DENSE_MOST_CHANNELS];
    uint32_t input_count;
    uint64_t run;
    uint64_t rounded;
} reader;

vxs_status vxsi_dense_begin(vxs_file *file, vxsi_dense_array **array)
{
    VXSI_TRY(VXSI_NEW(*array, 1));
    **array = (vxsi_dense_array){.size = {1, 1, 1},
                                 .channels = 1,
                                 .transform = vxs_transform_uniform(1),
                                 .detached.descriptor = -1};
    file->details = *array;
    return VXS_OK;
}

void vxsi_dense_close(void *details)
{
    vxsi_source_close(&((vxsi_dense_array *)details)->detached);
}

static const vxsi_source *source_of_values(const vxs_file *file)
{
    const vxsi_dense_array *array = file->details;
    return array->detached.size ? &array->detached : &file->source;
}

static uint64_t voxel_count(const vxsi_dense_array *array)
{
    return vxsi_size_product(vxsi_size_product(array->size[0], array->size[1]), array->size[2]);
}

uint64_t vxsi_dense_byte_count(const vxsi_dense_array *array)
{
    return vxsi_size_product(voxel_count(array), (uint64_t)array->channels * array->number.size);
}

static vxs_status check_size(const vxsi_dense_array *array, const vxsi_source *source)
{
    for (int axis = 0; axis < 3; axis++) {
        if (!array->size[axis] || array->size[axis] > INT32_MAX) {
            return VXSI_FAIL(VXS_ERROR_FORMAT,
                             "the array has an axis of %" PRIu64 " voxels; it must have 1 to %d",
                             array->size[axis], INT32_MAX);
        }
    }
    uint64_t stored = source->size - VXSI_MIN(array->offset, source->size), room = stored;
    if (array->packing == VXSI_GZIP) {
        room = vxsi_size_product(stored, DEFLATE_GREATEST_RATIO);
    } else if (array->packing == VXSI_TEXT) {
        room = vxsi_size_product((stored + 1) / 2, array->number.size);
    }
    room = VXSI_MIN(room, (uint64_t)INT64_MAX);
    if (array->skip > room || vxsi_dense_byte_count(array) > room - array->skip) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "truncated or damaged: the header declares %" PRIu64 " x %" PRIu64
                         " x %" PRIu64 " values of %u bytes, which the %" PRIu64
                         " bytes from byte %" PRIu64 " on cannot hold",
                         array->size[0], array->size[1], array->size[2],
                         array->channels * array->number.size, stored, array->offset);
    }
    return VXS_OK;
}

static vxs_status make_metadata(const vxsi_dense_array *array, bool reversed,
                                vxs_metadata **metadata)
{
    vxs_box box = {.max = {(int32_t)array->size[reversed ? 2 : 0] - 1, (int32_t)array->size[1] - 1,
                           (int32_t)array->size[reversed ? 0 : 2] - 1}};
    VXSI_TRY(vxs_metadata_create(NULL, metadata));
    return vxsi_record_scan_box(*metadata, box);
}

vxs_status vxsi_dense_list(vxs_file *file)
{
    static const char *const type_names[2][2] = {{"float", "vec3s"}, {"double", "vec3d"}};
    const vxsi_dense_array *array = file->details;
    VXSI_TRY(check_size(array, source_of_values(file)));
    VXSI_TRY(VXSI_NEW(file->grids, 1));
    file->grid_count = 1;
    bool is_vector = array->channels > 1;
    const char *name = is_vector ? "vector" : "density";
    const char *type_name = type_names[vxsi_dense_grid_type(array) == VXS_TYPE_DOUBLE][is_vector];
    bool placed = vxs_transform_check(&array->transform) == VXS_OK;
    vxsi_listed_grid *listed = file->grids;
    *listed = (vxsi_listed_grid){.name = vxsi_duplicate(name, strlen(name)),
                                 .type_name = vxsi_duplicate(type_name, strlen(type_name)),
                                 .readable = true,
                                 .transform = placed ? array->transform : vxs_transform_uniform(1)};
    VXSI_TRY(listed->name && listed->type_name ? VXS_OK : VXS_ERROR_MEMORY);
    return make_metadata(array, false, &listed->metadata);
}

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
    bool swapped = options->axes == VXS_AXES_ZYX && placed && file->format != &vxsi_npy_format;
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

static vxs_status open_inputs(reader *self)
{
    const vxsi_dense_array *array = self->array;
    size_t number_size = vxsi_dense_input_type(array).size;
    self->run = 1;
    for (uint32_t axis = 0; axis < array->channel_axis; axis++) {
        self->run *= self->sparse.size[axis];
    }
    while (self->input_count < (self->run > 1 ? array->channels : 1)) {
        uint32_t channel = self->input_count++;
        self->inputs[channel] = vxsi_dense_input_at(source_of_values(self->file), array->offset,
                                                    array->packing, number_size);
        VXSI_TRY(vxsi_dense_input_skip(&self->inputs[channel],
                                       array->skip + channel * self->run * number_size));
    }
    return VXS_OK;
}

static void close_reader(reader *self)
{
    for (uint32_t i = 0; i < self->input_count; i++) {
        vxsi_dense_input_close(&self->inputs[i]);
    }
    vxsi_sparsifier_free(&self->sparse);
}

static vxs_status stream_values(reader *self, const vxs_progress *progress)
{
    const vxsi_dense_array *array = self->array;
    size_t number_size = vxsi_dense_input_type(array).size;
    size_t element_size = self->sparse.desc->element_size;
    uint64_t total = voxel_count(array), chunk = VXSI_MIN(total, (uint64_t)CHUNK_VOXELS);
    VXSI_FREED uint8_t *numbers = NULL;
    VXSI_FREED uint8_t *values = NULL;
    VXSI_TRY(VXSI_NEW(numbers, chunk * array->channels * number_size));
    VXSI_TRY(VXSI_NEW(values, chunk * array->channels * element_size));
    uint64_t run = self->input_count > 1 ? self->run : total;
    for (uint64_t done = 0; done < total;) {
        VXSI_TRY(vxsi_progress_report(progress, (double)done / (double)total));
        size_t voxels = VXSI_MIN(chunk, run - done % run);
        size_t count = self->input_count > 1 ? voxels : voxels * array->channels;
        uint64_t others = done && done % run == 0 ? (self->input_count - 1) * run : 0;
        for (uint32_t i = 0; i < self->input_count; i++) {
            VXSI_TRY(vxsi_dense_input_skip(&self->inputs[i], others * number_size));
            VXSI_TRY(vxsi_dense_input_read(&self->inputs[i], numbers, count * number_size));
            self->rounded += vxsi_dense_decode(array, numbers, count, values + i * element_size,
                                               self->input_count);
        }
        VXSI_TRY(vxsi_sparsifier_add(&self->sparse, values, voxels));
        done += voxels;
    }
    return VXS_OK;
}

static vxs_status finish(reader *self, const vxs_device_mesh *device_mesh)
{
    const char *path = self->file->path;
    uint64_t unused = 0;
    VXSI_TRY(vxsi_dense_input_finish(&self->inputs[self->input_count - 1], &unused));
    if (unused) {
        vxsi_warn(device_mesh, "%s: %" PRIu64 " bytes after the last value were ignored", path,
                  unused);
    }
    if (self->rounded) {
        vxsi_warn(device_mesh, "%s: %" PRIu64 " values were rounded to fit in %ss", path,
                  self->rounded, vxs_type_info_of(self->sparse.desc->type)->name);
    }
    if (self->array->caveat) {
        vxsi_warn(device_mesh, "%s: %s", path, self->array->caveat);
    }
    return VXS_OK;
}

static vxs_status read_values(const vxs_file *file, const vxs_grid_desc *desc,
                              vxs_device_mesh *device_mesh, const vxs_read_options *options,
                              vxs_grid **grid)
{
    const vxsi_dense_array *array = file->details;
    __attribute__((cleanup(close_reader)))
    reader self = {.file = file,
                   .array = array,
                   .sparse = {.device_mesh = device_mesh,
                              .desc = desc,
                              .tolerance = options->tolerance,
                              .x_fastest = array->k_fastest == (options->axes == VXS_AXES_ZYX)}};
    for (int axis = 0; axis < 3; axis++) {
        self.sparse.size[axis] = array->size[array->k_fastest ? 2 - axis : axis];
    }
    VXSI_TRY(open_inputs(&self));
    VXSI_TRY(stream_values(&self, &options->progress));
    VXSI_TRY(finish(&self, device_mesh));
    VXSI_TRY(vxsi_progress_report(&options->progress, 1));
    return vxsi_sparsifier_make_grid(&self.sparse, grid);
}

vxs_status vxsi_dense_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                           const vxs_read_options *options, vxs_grid **grid)
{
    const vxsi_dense_array *array = file->details;
    bool is_float = vxsi_dense_grid_type(array) == VXS_TYPE_FLOAT;
    double wide = options->background;
    float narrow = (float)wide;
    VXSI_REQUIRE(!is_float || isfinite(narrow), "the background is too large for a float");
    const double doubles[] = {wide, wide, wide};
    const float floats[] = {narrow, narrow, narrow};
    vxs_transform transform;
    VXSI_TRY(place(file, options, &transform));
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(make_metadata(array, options->axes == VXS_AXES_ZYX, &metadata));
    vxs_grid_desc desc = {.struct_size = sizeof desc,
                          .name = file->grids[position].name,
                          .type = vxsi_dense_grid_type(array),
                          .channels = array->channels,
                          .element_size = is_float ? sizeof(float) : sizeof(double),
                          .background = is_float ? (const void *)floats : doubles,
                          .transform = &transform,
                          .metadata = metadata,
                          .half_storage =
                              vxsi_same_number_type(array->number, (vxsi_number_type){'f', 2}) &&
                              vxsi_half_to_float(vxsi_float_to_half(narrow)) == narrow};
    return read_values(file, &desc, device_mesh, options, grid);
}
