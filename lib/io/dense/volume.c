#include "io/dense/volume.h"

#include "io/tasks.h"
#include "kernel/element.h"

enum { LONG_RUN_BYTES = 1 << 16, STEP_BYTES = 1 << 20, SCRATCH_BYTES = 32 << 10 };

static const vxsi_dense_array *array_of(const vxsi_dense_volume *self)
{
    return self->file->details;
}

static size_t number_size(const vxsi_dense_volume *self)
{
    return vxsi_dense_input_type(array_of(self)).size;
}

static uint64_t volume_run_bytes(const vxsi_dense_array *array)
{
    uint64_t whole = vxsi_dense_voxel_count(array) * array->channels;
    return (array->volume_run ? array->volume_run : whole) * vxsi_dense_input_type(array).size;
}

static vxs_status fill_cache(const vxsi_dense_volume *self, uint64_t size, vxsi_dense_cache *cache)
{
    const vxsi_dense_array *array = array_of(self);
    VXSI_DENSE_INPUT input = vxsi_dense_input_at(vxsi_dense_source(self->file), array->offset,
                                                 array->packing, number_size(self));
    VXSI_BYTES values = {0};
    VXSI_TRY(vxsi_dense_input_skip(&input, array->skip));
    while (values.size < size) {
        size_t step = VXSI_MIN(size - values.size, (uint64_t)STEP_BYTES);
        VXSI_TRY(vxsi_progress_report(self->progress, 0));
        VXSI_TRY(vxsi_bytes_reserve(&values, step));
        VXSI_TRY(vxsi_dense_input_read(&input, values.data + values.size, step));
        values.size += step;
    }
    VXSI_TRY(vxsi_dense_input_finish(&input, &cache->unused));
    cache->values = values;
    values.data = NULL;
    return VXS_OK;
}

/* The values outlive the call, so they can claim no room; under a memory limit only few are kept.
 */
static vxs_status use_cache(vxsi_dense_volume *self)
{
    vxsi_dense_array *array = self->file->details;
    if (array->volumes == 1 ||
        (array->packing == VXSI_RAW &&
         (!array->volume_run || volume_run_bytes(array) >= LONG_RUN_BYTES)) ||
        array->cache.process != getpid()) {
        return VXS_OK;
    }
    uint64_t size =
        vxsi_size_product(vxsi_dense_byte_count(array) / array->number.size, number_size(self));
    uint64_t room =
        self->devices->options.max_memory ? VXSI_BATCH_BYTES : vxsi_host_available_bytes() / 4;
    vxsi_dense_cache *cache = &array->cache;
    pthread_mutex_lock(&cache->lock);
    vxs_status status =
        size <= room && !cache->values.size ? fill_cache(self, size, cache) : VXS_OK;
    self->cached = (vxsi_source){-1, cache->values.data, cache->values.size};
    pthread_mutex_unlock(&cache->lock);
    return status;
}

static bool can_pause(const vxsi_dense_volume *self)
{
    const vxsi_dense_array *array = array_of(self);
    return array->volumes > 1 && !array->volume_run && array->packing != VXSI_RAW &&
           !self->cached.size && (self->run == 1 || array->channels == 1) &&
           array->cache.process == getpid();
}

/* Takes over the paused input, unless it is past this volume. Gives the volume that it is at. */
static bool resume(const vxsi_dense_volume *self, vxsi_dense_input *input, uint64_t *volume)
{
    vxsi_dense_cache *cache = &((vxsi_dense_array *)self->file->details)->cache;
    pthread_mutex_lock(&cache->lock);
    bool resumes = cache->paused && cache->next_volume <= self->number;
    if (resumes) {
        *input = *cache->paused;
        *volume = cache->next_volume;
        free(cache->paused);
        cache->paused = NULL;
    }
    pthread_mutex_unlock(&cache->lock);
    return resumes;
}

/* The first volume to be read goes on to the file's end, and the others are spared that. */
static vxs_status pause_or_finish(vxsi_dense_volume *self, uint64_t *unused)
{
    vxsi_dense_cache *cache = &((vxsi_dense_array *)self->file->details)->cache;
    vxsi_dense_input *input = &self->inputs[0];
    vxs_status status = VXS_OK;
    pthread_mutex_lock(&cache->lock);
    if (!cache->is_verified) {
        status = vxsi_dense_input_finish(input, &cache->unused);
        cache->is_verified = status == VXS_OK;
    } else if (!cache->paused && (status = VXSI_NEW(cache->paused, 1)) == VXS_OK) {
        *cache->paused = *input;
        *input = (vxsi_dense_input){0};
        cache->next_volume = self->number + 1;
    }
    *unused = cache->unused;
    pthread_mutex_unlock(&cache->lock);
    return status;
}

static vxs_status open_input(vxsi_dense_volume *self, vxsi_dense_input *input)
{
    const vxsi_dense_array *array = array_of(self);
    uint64_t at = 0;
    if (can_pause(self) && resume(self, input, &at)) {
        return vxsi_dense_input_select(input, volume_run_bytes(array), self->number - at,
                                       array->volumes - at);
    }
    *input = self->cached.size ? vxsi_dense_input_at(&self->cached, 0, VXSI_RAW, number_size(self))
                               : vxsi_dense_input_at(vxsi_dense_source(self->file), array->offset,
                                                     array->packing, number_size(self));
    VXSI_TRY(vxsi_dense_input_skip(input, self->cached.size ? 0 : array->skip));
    return array->volumes > 1 ? vxsi_dense_input_select(input, volume_run_bytes(array),
                                                        self->number, array->volumes)
                              : VXS_OK;
}

vxs_status vxsi_volume_open(vxsi_dense_volume *self)
{
    const vxsi_dense_array *array = array_of(self);
    self->claim.devices = self->devices;
    self->run = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        self->size[axis] = array->size[array->k_fastest ? 2 - axis : axis];
        self->run *= axis < array->channel_axis ? self->size[axis] : 1;
    }
    if (array->decoder) {
        self->input_count = 1;
        return VXS_OK;
    }
    VXSI_TRY(use_cache(self));
    while (self->input_count < (self->run > 1 ? array->channels : 1)) {
        vxsi_dense_input *input = &self->inputs[self->input_count];
        uint64_t earlier_channels = self->input_count++ * self->run * number_size(self);
        VXSI_TRY(open_input(self, input));
        VXSI_TRY(vxsi_dense_input_skip(input, earlier_channels));
    }
    self->is_direct = self->inputs[0].packing == VXSI_RAW && self->input_count == 1 &&
                      (array->volumes == 1 || !array->volume_run);
    return VXS_OK;
}

void vxsi_volume_close(vxsi_dense_volume *self)
{
    for (uint32_t i = 0; i < self->input_count; i++) {
        vxsi_dense_input_close(&self->inputs[i]);
    }
    for (size_t i = 0; i < VXSI_MOST_PLANE_DECODERS; i++) {
        if (self->decoders[i]) {
            array_of(self)->decoder->close(self->decoders[i]);
        }
    }
    free(self->ring);
    vxsi_claim_release(&self->claim);
}

/* Of one voxel in one input. */
static size_t voxel_bytes(const vxsi_dense_volume *self)
{
    return array_of(self)->channels / self->input_count * number_size(self);
}

static uint64_t plane_voxels(const vxsi_dense_volume *self)
{
    return self->size[0] * self->size[1];
}

static uint8_t *in_ring(const vxsi_dense_volume *self, uint32_t input, uint64_t voxel)
{
    uint64_t ring_voxels = self->ring_planes * plane_voxels(self);
    return self->ring + (input * ring_voxels + voxel % ring_voxels) * voxel_bytes(self);
}

vxs_status vxsi_volume_make_ring(vxsi_dense_volume *self, uint64_t planes)
{
    self->ring_planes = VXSI_MIN(planes, self->size[2]);
    uint64_t bytes = vxsi_size_product(vxsi_size_product(self->ring_planes, plane_voxels(self)),
                                       self->input_count * voxel_bytes(self));
    VXSI_TRY(vxsi_claim_scratch(&self->claim, bytes));
    return VXSI_NEW(self->ring, bytes);
}

typedef struct plane_range {
    vxsi_dense_volume *volume;
    uint64_t first, end, decoder_count;
} plane_range;

static vxs_status decode_planes(void *context, uint64_t number)
{
    const plane_range *range = context;
    vxsi_dense_volume *self = range->volume;
    const vxsi_dense_decoder *decoder = array_of(self)->decoder;
    uint64_t count = range->end - range->first;
    void **state = &self->decoders[number];
    VXSI_TRY(*state ? VXS_OK : decoder->open(self->file, self->number, state));
    for (uint64_t plane = range->first + count * number / range->decoder_count;
         plane < range->first + count * (number + 1) / range->decoder_count; plane++) {
        VXSI_TRY(decoder->read(*state, plane, in_ring(self, 0, plane * plane_voxels(self))));
    }
    return VXS_OK;
}

static vxs_status read_voxels(vxsi_dense_volume *self, uint64_t first, uint64_t end)
{
    uint64_t ring_voxels = self->ring_planes * plane_voxels(self);
    uint64_t run = self->input_count > 1 ? self->run : UINT64_MAX;
    for (uint64_t count = 0; first < end; first += count) {
        count = VXSI_MIN(VXSI_MIN(end - first, STEP_BYTES / voxel_bytes(self)),
                         VXSI_MIN(run - first % run, ring_voxels - first % ring_voxels));
        uint64_t others = first && first % run == 0 ? (self->input_count - 1) * run : 0;
        for (uint32_t i = 0; i < self->input_count; i++) {
            VXSI_TRY(vxsi_dense_input_skip(&self->inputs[i], others * number_size(self)));
            VXSI_TRY(vxsi_dense_input_read(&self->inputs[i], in_ring(self, i, first),
                                           count * voxel_bytes(self)));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_volume_load(vxsi_dense_volume *self, uint64_t end)
{
    const vxsi_threads *threads = &self->devices->threads;
    plane_range range = {self, self->loaded_planes, VXSI_MIN(end, self->size[2]),
                         VXSI_MIN(threads->count, (uint32_t)VXSI_MOST_PLANE_DECODERS)};
    self->loaded_planes = range.end;
    if (!array_of(self)->decoder) {
        return read_voxels(self, range.first * plane_voxels(self), range.end * plane_voxels(self));
    }
    range.decoder_count = VXSI_MIN(range.decoder_count, range.end - range.first);
    return vxsi_run_tasks(threads, range.decoder_count, decode_planes, &range);
}

static void turn_vectors(const vxsi_frame *frame, vxsi_voxel_run run)
{
    size_t size = vxs_type_info_of(run.type)->size;
    uint8_t *value = run.values;
    for (uint64_t i = 0; i < run.count; i++, value += 3 * size) {
        double vector[3];
        for (size_t c = 0; c < 3; c++) {
            vector[c] = vxsi_element_number(value + c * size, run.type);
        }
        vxsi_frame_apply(frame, vector);
        for (size_t c = 0; c < 3; c++) {
            vxsi_element_cast(value + c * size, run.type, &vector[c], VXS_TYPE_DOUBLE);
        }
    }
}

static vxs_status get_directly(const vxsi_dense_volume *self, vxsi_voxel_run run, uint64_t *rounded)
{
    const vxsi_dense_array *array = array_of(self);
    const vxsi_cursor *start = &self->inputs[0].cursor;
    uint64_t offset = start->offset + run.first * voxel_bytes(self);
    size_t count = run.count * array->channels, size = number_size(self);
    if (vxsi_dense_needs_no_decoding(array, run.type)) {
        return vxsi_source_read(start->source, offset, run.values, count * size);
    }
    _Alignas(long double) uint8_t numbers[SCRATCH_BYTES];
    for (size_t done = 0, step = 0; done < count; done += step) {
        step = VXSI_MIN(count - done, sizeof numbers / size);
        VXSI_TRY(vxsi_source_read(start->source, offset + done * size, numbers, step * size));
        *rounded +=
            vxsi_dense_decode(array, numbers, step, run.type,
                              (uint8_t *)run.values + done * vxs_type_info_of(run.type)->size, 1);
    }
    return VXS_OK;
}

vxs_status vxsi_volume_get(const vxsi_dense_volume *self, vxsi_voxel_run run, uint64_t *rounded)
{
    const vxsi_dense_array *array = array_of(self);
    VXSI_TRY(self->is_direct ? get_directly(self, run, rounded) : VXS_OK);
    for (uint32_t i = 0; !self->is_direct && i < self->input_count; i++) {
        *rounded += vxsi_dense_decode(
            array, in_ring(self, i, run.first), run.count * array->channels / self->input_count,
            run.type, (uint8_t *)run.values + (size_t)i * vxs_type_info_of(run.type)->size,
            self->input_count);
    }
    if (array->frame.turns) {
        turn_vectors(&array->frame, run);
    }
    return VXS_OK;
}

vxs_status vxsi_volume_finish(vxsi_dense_volume *self, uint64_t *unused)
{
    const vxsi_dense_array *array = array_of(self);
    *unused = 0;
    if (array->decoder || array->has_trailer) {
        return VXS_OK;
    }
    if (can_pause(self)) {
        return pause_or_finish(self, unused);
    }
    vxsi_dense_input *last = &self->inputs[self->input_count - 1];
    uint64_t unread = self->is_direct ? vxsi_dense_voxel_count(array) * voxel_bytes(self) : 0;
    VXSI_TRY(vxsi_dense_input_skip(last, unread));
    VXSI_TRY(vxsi_dense_input_finish(last, unused));
    *unused += self->cached.size ? array->cache.unused : 0;
    return VXS_OK;
}
