/* Work on the devices' streams, and the errors that it brings back. */
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

#include <stdio.h>

static bool is_sticky(CUresult result)
{
    switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_DEINITIALIZED:
        return true;
    default:
        return false;
    }
}

static vxs_status mark_lost(vxsi_cuda *cuda, CUresult result, const char *call)
{
    if (!cuda->base.lost[0]) {
        snprintf(cuda->base.lost, sizeof cuda->base.lost,
                 "a CUDA error ended the device mesh and its grids: %s (in %s)",
                 vxsi_driver_error(&cuda->driver, result), call);
    }
    return VXSI_FAIL(VXS_ERROR_DEVICE_LOST, "%s", cuda->base.lost);
}

vxs_status vxsi_cuda_check(vxsi_cuda *cuda, CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS) {
        return VXS_OK;
    }
    if (is_sticky(result)) {
        return mark_lost(cuda, result, call);
    }
    return VXSI_FAIL(result == CUDA_ERROR_OUT_OF_MEMORY ? VXS_ERROR_MEMORY : VXS_ERROR_DEVICE,
                     "CUDA: %s (in %s)", vxsi_driver_error(&cuda->driver, result), call);
}

vxs_status vxsi_cuda_give_up(vxsi_cuda *cuda)
{
    if (!cuda->base.lost[0]) {
        snprintf(cuda->base.lost, sizeof cuda->base.lost,
                 "an error ended the device mesh and its grids: %.200s", vxs_last_error());
    }
    return VXSI_FAIL(VXS_ERROR_DEVICE_LOST, "%s", cuda->base.lost);
}

vxs_status vxsi_cuda_select(vxsi_cuda *cuda, uint32_t lane)
{
    return VXSI_CUDA(cuda, context_set, vxsi_cuda_context(cuda, lane));
}

vxs_status vxsi_cuda_open_lane(vxsi_cuda *cuda, uint32_t lane, uint32_t unit)
{
    vxsi_lane *self = &cuda->lanes[lane];
    self->unit = unit;
    VXSI_TRY(vxsi_cuda_select(cuda, lane));
    for (vxsi_event *event = self->events; event < self->events + VXSI_LANE_EVENTS; event++) {
        VXSI_TRY(event->handle
                     ? VXS_OK
                     : VXSI_CUDA(cuda, event_create, &event->handle, CU_EVENT_DISABLE_TIMING));
    }
    VXSI_TRY(VXSI_CUDA(cuda, stream_create, &self->stream, CU_STREAM_NON_BLOCKING));
    self->is_behind = lane && cuda->graphs;
    cuda->has_stragglers |= self->is_behind;
    return VXS_OK;
}

void vxsi_cuda_close_lane(vxsi_cuda *cuda, uint32_t lane)
{
    vxsi_lane *self = &cuda->lanes[lane];
    for (vxsi_event *event = self->events; event < self->events + VXSI_LANE_EVENTS; event++) {
        if (event->handle) {
            cuda->driver.event_destroy(event->handle);
        }
    }
    if (self->stream) {
        cuda->driver.stream_destroy(self->stream);
    }
    *self = (vxsi_lane){0};
}

vxs_status vxsi_cuda_launch(vxsi_backend *backend, uint32_t device, const vxsi_task *task)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    if (vxsi_cuda_blocks(task) > INT32_MAX) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "too many items for one launch of %s",
                         task->kernel->name);
    }
    vxsi_loaded *loaded = NULL;
    VXSI_TRY(vxsi_cuda_function(cuda, device, task->kernel, &loaded));
    /* A kernel's first launch may need memory for its code and its stack. */
    cuda->is_direct = !loaded->has_run;
    vxs_status status =
        vxsi_cuda_queue(cuda, &(vxsi_command){VXSI_COMMAND_LAUNCH, device,
                                              .function = loaded->function, .task = *task});
    cuda->is_direct = false;
    loaded->has_run |= status == VXS_OK;
    return status;
}

vxs_status vxsi_cuda_order(vxsi_cuda *cuda, vxsi_command_kind kind, uint32_t lane,
                           uint32_t event_lane, uint32_t event)
{
    return vxsi_cuda_queue(
        cuda, &(vxsi_command){kind, lane, .other = event_lane * VXSI_LANE_EVENTS + event});
}

vxs_status vxsi_cuda_record(vxsi_backend *backend, uint32_t device)
{
    return vxsi_cuda_order((vxsi_cuda *)backend, VXSI_COMMAND_RECORD, device, device,
                           VXSI_DONE_EVENT);
}

vxs_status vxsi_cuda_wait(vxsi_backend *backend, uint32_t device, uint32_t recorded_device)
{
    return vxsi_cuda_order((vxsi_cuda *)backend, VXSI_COMMAND_WAIT, device, recorded_device,
                           VXSI_DONE_EVENT);
}

vxs_status vxsi_cuda_join(vxsi_backend *backend, uint32_t device, void *stream, bool device_waits)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    CUstream ours = cuda->lanes[device].stream;
    CUevent event = cuda->lanes[device].events[VXSI_SPARE_EVENT].handle;
    VXSI_TRY(vxsi_cuda_settle(cuda));
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    VXSI_TRY(VXSI_CUDA(cuda, event_record, event, device_waits ? stream : ours));
    return VXSI_CUDA(cuda, stream_wait, device_waits ? ours : stream, event, 0);
}

vxs_status vxsi_cuda_synchronize(vxsi_backend *backend, uint32_t device)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    vxs_status flushed = vxsi_cuda_flush(backend);
    vxsi_lane *lane = &cuda->lanes[cuda->lanes[device].is_behind ? 0 : device];
    /* A stream needs no current context, so nothing can stop this wait from being tried. Once it
     * has failed, nobody knows which of the queued work was done. */
    CUresult result = lane->is_ahead ? cuda->driver.stream_synchronize(lane->stream) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS) {
        return mark_lost(cuda, result, "stream_synchronize");
    }
    lane->is_ahead = false;
    if (lane == cuda->lanes && cuda->has_stragglers) {
        for (uint32_t other = 1; other < vxsi_cuda_lane_count(cuda); other++) {
            cuda->lanes[other].is_behind = false;
        }
        cuda->has_stragglers = false;
    }
    return flushed == VXS_OK && backend->lost[0] ? vxsi_cuda_give_up(cuda) : flushed;
}
