/* Reading one volume of an array that a header has described. */
#include "grid/desc.h"
#include "io/dense/input.h"
#include "io/dense/sparsify.h"
#include "kernel/element.h"

#include <math.h>

enum { CHUNK_VOXELS = 1 << 14, LONG_RUN_BYTES = 1 << 16 };

typedef struct reader {
    const vxs_file *file;
    const vxsi_dense_array *array;
    const vxs_read_options *options;
    uint64_t volume;
    vxsi_source cached; /* its size is 0 unless the values come from the array's cache */
    vxsi_sparsifier sparse;
    /* Planar channels each have their own input. In the file they alternate, run numbers each. */
    vxsi_dense_input inputs[VXSI_DENSE_MOST_CHANNELS];
    uint32_t input_count;
    uint64_t run;
    bool stops_at_rounding;
    uint64_t rounded;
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

static uint64_t volume_run_bytes(const vxsi_dense_array *array)
{
    uint64_t whole = vxsi_dense_voxel_count(array) * array->channels;
    return (array->volume_run ? array->volume_run : whole) * vxsi_dense_input_type(array).size;
}

static vxs_status fill_cache(const reader *self, uint64_t size, vxsi_dense_cache *cache)
{
    const vxsi_dense_array *array = self->array;
    VXSI_DENSE_INPUT input = vxsi_dense_input_at(vxsi_dense_source(self->file), array->offset,
                                                 array->packing, vxsi_dense_input_type(array).size);
    VXSI_BYTES values = {0};
    VXSI_TRY(vxsi_dense_input_skip(&input, array->skip));
    while (values.size < size) {
        size_t step = VXSI_MIN(size - values.size, (uint64_t)LONG_RUN_BYTES);
        VXSI_TRY(vxsi_progress_report(&self->options->progress, 0));
        VXSI_TRY(vxsi_bytes_reserve(&values, step));
        VXSI_TRY(vxsi_dense_input_read(&input, values.data + values.size, step));
        values.size += step;
    }
    VXSI_TRY(vxsi_dense_input_finish(&input, &cache->unused));
    cache->values = values;
    values.data = NULL;
    return VXS_OK;
}

static vxs_status require_room(vxs_device_mesh *device_mesh, uint64_t size)
{
    VXSI_ENTER(device_mesh);
    return size <= vxsi_host_available_bytes() / 4 ? vxsi_pool_require(device_mesh, size)
                                                   : VXS_ERROR_MEMORY;
}

/* Without the cache, each volume costs a pass over the whole file. */
static vxs_status use_cache(reader *self)
{
    vxsi_dense_array *array = self->file->details;
    if (array->volumes == 1 || array->decoder ||
        (array->packing == VXSI_RAW &&
         (!array->volume_run || volume_run_bytes(array) >= LONG_RUN_BYTES))) {
        return VXS_OK;
    }
    uint64_t size = vxsi_size_product(vxsi_dense_byte_count(array) / array->number.size,
                                      vxsi_dense_input_type(array).size);
    vxsi_dense_cache *cache = &array->cache;
    bool fits = require_room(self->sparse.device_mesh, size) == VXS_OK;
    pthread_mutex_lock(&cache->lock);
    vxs_status status = fits && !cache->values.size ? fill_cache(self, size, cache) : VXS_OK;
    self->cached = (vxsi_source){-1, cache->values.data, cache->values.size};
    pthread_mutex_unlock(&cache->lock);
    return status;
}

static vxs_status open_input(reader *self, vxsi_dense_input *input)
{
    const vxsi_dense_array *array = self->array;
    size_t number_size = vxsi_dense_input_type(array).size;
    if (array->decoder) {
        *input = (vxsi_dense_input){.decoder = array->decoder};
        return array->decoder->open(self->file, self->volume, &input->decoder_state);
    }
    *input = self->cached.size ? vxsi_dense_input_at(&self->cached, 0, VXSI_RAW, number_size)
                               : vxsi_dense_input_at(vxsi_dense_source(self->file), array->offset,
                                                     array->packing, number_size);
    VXSI_TRY(vxsi_dense_input_skip(input, self->cached.size ? 0 : array->skip));
    return array->volumes > 1 ? vxsi_dense_input_select(input, volume_run_bytes(array),
                                                        self->volume, array->volumes)
                              : VXS_OK;
}

static vxs_status open_inputs(reader *self)
{
    const vxsi_dense_array *array = self->array;
    size_t number_size = vxsi_dense_input_type(array).size;
    self->run = 1;
    for (uint32_t axis = 0; axis < array->channel_axis; axis++) {
        self->run *= self->sparse.size[axis];
    }
    VXSI_TRY(use_cache(self));
    while (self->input_count < (self->run > 1 ? array->channels : 1)) {
        uint32_t channel = self->input_count++;
        VXSI_TRY(open_input(self, &self->inputs[channel]));
        VXSI_TRY(vxsi_dense_input_skip(&self->inputs[channel], channel * self->run * number_size));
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

static void turn_vectors(const vxsi_frame *frame, vxs_type type, uint8_t *values, size_t count)
{
    size_t size = vxs_type_info_of(type)->size;
    for (uint8_t *value = values; value < values + 3 * count * size; value += 3 * size) {
        double vector[3];
        for (size_t c = 0; c < 3; c++) {
            vector[c] = vxsi_element_number(value + c * size, type);
        }
        vxsi_frame_apply(frame, vector);
        for (size_t c = 0; c < 3; c++) {
            vxsi_element_cast(value + c * size, type, &vector[c], VXS_TYPE_DOUBLE);
        }
    }
}

static vxs_status stream_values(reader *self)
{
    const vxsi_dense_array *array = self->array;
    const vxs_grid_desc *desc = self->sparse.desc;
    size_t number_size = vxsi_dense_input_type(array).size;
    uint64_t total = vxsi_dense_voxel_count(array), chunk = VXSI_MIN(total, (uint64_t)CHUNK_VOXELS);
    VXSI_FREED uint8_t *numbers = NULL;
    VXSI_FREED uint8_t *values = NULL;
    VXSI_TRY(VXSI_NEW(numbers, chunk * array->channels * number_size));
    VXSI_TRY(VXSI_NEW(values, chunk * vxsi_value_size(desc)));
    uint64_t run = self->input_count > 1 ? self->run : total;
    for (uint64_t done = 0; done < total && !(self->rounded && self->stops_at_rounding);) {
        VXSI_TRY(vxsi_progress_report(&self->options->progress, (double)done / (double)total));
        size_t voxels = VXSI_MIN(chunk, run - done % run);
        size_t count = self->input_count > 1 ? voxels : voxels * array->channels;
        uint64_t others = done && done % run == 0 ? (self->input_count - 1) * run : 0;
        for (size_t i = 0; i < self->input_count; i++) {
            VXSI_TRY(vxsi_dense_input_skip(&self->inputs[i], others * number_size));
            VXSI_TRY(vxsi_dense_input_read(&self->inputs[i], numbers, count * number_size));
            self->rounded += vxsi_dense_decode(array, numbers, count, desc->type,
                                               values + i * desc->element_size, self->input_count);
        }
        if (array->frame.turns) {
            turn_vectors(&array->frame, desc->type, values, voxels);
        }
        VXSI_TRY(vxsi_sparsifier_add(&self->sparse, values, voxels));
        done += voxels;
    }
    return VXS_OK;
}

static vxs_status finish(reader *self)
{
    const vxs_device_mesh *device_mesh = self->sparse.device_mesh;
    const vxs_type_info *type = vxs_type_info_of(self->sparse.desc->type);
    const char *path = self->file->path;
    uint64_t unused = 0;
    if (self->rounded && type->kind == VXS_KIND_INTEGER) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "%" PRIu64 " values fit neither a float nor an %s, and would be changed",
                         self->rounded, type->name);
    }
    VXSI_TRY(vxsi_dense_input_finish(&self->inputs[self->input_count - 1], &unused));
    unused += self->cached.size ? self->array->cache.unused : 0;
    if (unused && !self->volume) {
        vxsi_warn(device_mesh, "%s: %" PRIu64 " bytes after the last value were ignored", path,
                  unused);
    }
    if (self->rounded) {
        vxsi_warn(device_mesh, "%s: %" PRIu64 " values were rounded to fit in %ss", path,
                  self->rounded, type->name);
    }
    if (self->array->lacks_spacing && !self->options->voxel_size && !self->volume) {
        vxsi_warn(device_mesh,
                  "%s: it gives no distance between its slices, so that of its pixels is used; "
                  "voxel=x,y,z sets all three",
                  path);
    }
    if (self->array->caveat && !self->volume) {
        vxsi_warn(device_mesh, "%s: %s", path, self->array->caveat);
    }
    return VXS_OK;
}

static vxs_status make_background(double number, vxs_type type, uint8_t *value)
{
    const vxs_type_info *info = vxs_type_info_of(type);
    for (size_t c = 0; c < VXSI_DENSE_MOST_CHANNELS; c++) {
        vxsi_element_cast(value + c * info->size, type, &number, VXS_TYPE_DOUBLE);
    }
    double stored = vxsi_element_number(value, type);
    VXSI_REQUIRE(isfinite(stored), "the background is too large for a float");
    VXSI_REQUIRE(info->kind == VXS_KIND_REAL || stored == number,
                 "the values need the type %s, which cannot hold the background", info->name);
    return VXS_OK;
}

/* Gives no grid if an integer would be rounded, and a better type exists. */
static vxs_status read_as(const reader *job, vxs_grid_desc desc, vxs_type type, vxs_grid **grid)
{
    const vxsi_dense_array *array = job->array;
    _Alignas(double) uint8_t background[VXSI_DENSE_MOST_CHANNELS * sizeof(double)];
    VXSI_TRY(make_background(job->options->background, type, background));
    desc.type = type;
    desc.element_size = vxs_type_info_of(type)->size;
    desc.background = background;
    __attribute__((cleanup(close_reader))) reader self = *job;
    self.sparse.desc = &desc;
    self.stops_at_rounding = type != vxsi_dense_exact_type(array);
    for (int axis = 0; axis < 3; axis++) {
        self.sparse.size[axis] = array->size[array->k_fastest ? 2 - axis : axis];
    }
    VXSI_TRY(open_inputs(&self));
    VXSI_TRY(stream_values(&self));
    if (self.rounded && self.stops_at_rounding) {
        return VXS_OK;
    }
    VXSI_TRY(finish(&self));
    VXSI_TRY(vxsi_progress_report(&self.options->progress, 1));
    return vxsi_sparsifier_make_grid(&self.sparse, grid);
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
    vxs_read_options ours = *options;
    ours.progress = (vxs_progress){report_forward, &forward};
    reader job = {.file = file,
                  .array = array,
                  .options = &ours,
                  .volume = position,
                  .sparse = {.device_mesh = device_mesh,
                             .tolerance = options->tolerance,
                             .x_fastest = array->k_fastest == reversed}};
    VXSI_TRY(read_as(&job, desc, vxsi_dense_grid_type(array), grid));
    return *grid ? VXS_OK : read_as(&job, desc, vxsi_dense_exact_type(array), grid);
}
