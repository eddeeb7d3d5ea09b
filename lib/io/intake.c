/* A pipeline of three batches: one thread looks ahead through the next, the others decode the
 * present one into half of the staging, and the last is copied to the devices from the other. */
#include "io/intake.h"

#include "device/cluster.h"
#include "device/host_memory.h"
#include "io/tasks.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

typedef struct piece_batch {
    const vxsi_intake *intake;
    uint64_t first, count, next_count;
    uint8_t *staged;
} piece_batch;

uint64_t vxsi_intake_batch(const vxs_device_mesh *devices, size_t piece_bytes)
{
    uint64_t fitting = VXSI_BATCH_BYTES / VXSI_MAX(piece_bytes, 1U);
    return VXSI_MAX(VXSI_MIN(fitting, vxsi_batch_tasks(&devices->threads)), 1U);
}

static vxs_status look_ahead(const vxsi_intake *intake, uint64_t first, uint64_t count)
{
    return intake->look_ahead && count ? intake->look_ahead(intake->context, first, count) : VXS_OK;
}

static vxs_status look_at_next(const piece_batch *batch)
{
    return look_ahead(batch->intake, batch->first + batch->count, batch->next_count);
}

static vxs_status look_or_decode(void *context, uint64_t number)
{
    const piece_batch *batch = context;
    const vxsi_intake *intake = batch->intake;
    if (number == 0) {
        return intake->looks_in_parallel ? VXS_OK : look_at_next(batch);
    }
    return intake->decode(intake->context, batch->first + number - 1,
                          batch->staged + (number - 1) * intake->piece_bytes);
}

static vxs_status deliver(vxs_device_mesh *devices, const piece_batch *batch, bool is_pinned)
{
    const vxsi_intake *intake = batch->intake;
    VXSI_ENTER(devices);
    /* The copies of the batch before must end before the one after is decoded over it. */
    VXSI_TRY(is_pinned ? vxsi_order_drain(devices) : VXS_OK);
    return intake->deliver(intake->context, batch->first, batch->count, batch->staged);
}

vxs_status vxsi_take_in(vxs_device_mesh *devices, const vxsi_intake *intake)
{
    uint64_t step = VXSI_MIN(vxsi_intake_batch(devices, intake->piece_bytes), intake->count);
    uint64_t batch_bytes = step * intake->piece_bytes;
    bool alternates = !vxsi_on_cpu(devices) && step < intake->count;
    VXSI_STAGING staging = {0};
    VXSI_TRY(vxsi_staging_create(devices, batch_bytes << alternates, &staging));
    VXSI_TRY(look_ahead(intake, 0, step));
    for (uint64_t first = 0; first < intake->count; first += step) {
        VXSI_TRY(vxsi_progress_report(intake->progress, (double)first / (double)intake->count));
        uint64_t count = VXSI_MIN(step, intake->count - first);
        piece_batch batch = {intake, first, count, VXSI_MIN(step, intake->count - first - count),
                             staging.data + (first / step & alternates) * batch_bytes};
        VXSI_TRY(vxsi_run_tasks(&devices->threads, 1 + count, look_or_decode, &batch));
        VXSI_TRY(intake->deliver ? deliver(devices, &batch, staging.is_pinned) : VXS_OK);
        VXSI_TRY(intake->looks_in_parallel ? look_at_next(&batch) : VXS_OK);
    }
    return VXS_OK;
}

/* A batch's staging holds each array's elements in one run, so that one copy moves them. */
typedef struct filler {
    const vxsi_filling *filling;
    uint64_t first, end;
    uint64_t batch;     /* in pieces */
    size_t piece_bytes; /* 0 in place */
    size_t run_offsets[VXS_MAX_CHANNELS];
} filler;

static uint64_t element_at(const filler *self, uint64_t piece)
{
    return VXSI_MIN(self->first + piece * self->filling->piece_elements, self->end);
}

static vxs_status look_ahead_at_elements(void *context, uint64_t first, uint64_t count)
{
    const filler *self = context;
    uint64_t element = element_at(self, first);
    return self->filling->look_ahead(self->filling->context, element,
                                     element_at(self, first + count) - element);
}

static vxs_status fill_piece(void *context, uint64_t piece, uint8_t *staged)
{
    const filler *self = context;
    const vxsi_filling *filling = self->filling;
    uint64_t first = element_at(self, piece), slot = piece % self->batch;
    uint8_t *batch = staged - slot * self->piece_bytes;
    void *runs[VXS_MAX_CHANNELS];
    for (uint32_t i = 0; i < filling->array_count; i++) {
        const vxs_array *array = filling->arrays[i];
        runs[i] = self->piece_bytes ? batch + self->run_offsets[i] +
                                          slot * filling->piece_elements * array->element_size
                                    : (void *)vxsi_place_in(array, VXSI_LEADER, first).data;
    }
    return filling->fill(filling->context, first, element_at(self, piece + 1) - first, runs);
}

static vxs_status copy_batch(void *context, uint64_t first, uint64_t count, const uint8_t *staged)
{
    const filler *self = context;
    uint64_t element = element_at(self, first);
    for (uint32_t i = 0; i < self->filling->array_count; i++) {
        VXSI_TRY(vxsi_array_put(self->filling->arrays[i], element,
                                element_at(self, first + count) - element,
                                vxsi_place_at(staged, self->run_offsets[i], VXS_MEMORY_HOST)));
    }
    return VXS_OK;
}

static void touch_pages(void *data, uint64_t begin, uint64_t end)
{
    for (uint64_t page = begin; page < end; page++) {
        ((uint8_t *)data)[page * HUGE_PAGE_BYTES] = 0;
    }
}

/* Threads that fault on one huge page together would each have the system clear one. */
void vxsi_touch_pages(const vxs_array *array)
{
    for (uint32_t d = 0; vxsi_on_cpu(array->devices) && d < array->devices->count; d++) {
        /* If it is cancelled, the next launch or report says so. */
        (void)vxsi_cancellable_for(&array->devices->threads,
                                   array->pieces[d] ? vxsi_array_bytes(array, d) / HUGE_PAGE_BYTES
                                                    : 0,
                                   1, touch_pages, vxsi_array_data(array, d));
    }
}

static size_t run_bytes(const vxsi_filling *filling, uint32_t array)
{
    return vxsi_round_up(filling->piece_elements * filling->arrays[array]->element_size, 8);
}

vxs_status vxsi_fill_arrays(const vxsi_filling *filling)
{
    const vxs_array *shape = filling->arrays[0];
    vxs_device_mesh *devices = shape->devices;
    filler self = {.filling = filling};
    vxsi_own_share(shape, &self.first, &self.end);
    bool in_place = vxsi_on_cpu(devices) && vxsi_is_local(devices, VXSI_LEADER) &&
                    vxsi_share(&shape->shares, VXSI_LEADER) == self.end;
    for (uint32_t i = 0; i < filling->array_count; i++) {
        self.piece_bytes += in_place ? 0 : run_bytes(filling, i);
        vxsi_touch_pages(filling->arrays[i]);
    }
    uint64_t count = vxsi_divide_up(self.end - self.first, filling->piece_elements);
    self.batch = VXSI_MIN(vxsi_intake_batch(devices, self.piece_bytes), count);
    for (uint32_t i = 1; i < filling->array_count; i++) {
        self.run_offsets[i] = self.run_offsets[i - 1] + self.batch * run_bytes(filling, i - 1);
    }
    vxsi_intake intake = {.count = count,
                          .piece_bytes = self.piece_bytes,
                          .look_ahead = filling->look_ahead ? look_ahead_at_elements : NULL,
                          .decode = fill_piece,
                          .deliver = in_place ? NULL : copy_batch,
                          .context = &self,
                          .progress = filling->progress};
    return vxsi_take_in(devices, &intake);
}
