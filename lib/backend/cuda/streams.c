/* Work on the devices' streams, and the errors that it brings back. */
#include "backend/cuda/blocks.h"
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

#include <stdio.h>

static const struct block {
    unsigned threads, items;
} block_of[] = {[VXSI_SHAPE_ITEM] = {VXSI_ITEM_THREADS, VXSI_ITEM_THREADS},
                [VXSI_SHAPE_TEAM] = {VXSI_TEAM_THREADS, VXSI_TEAM_THREADS / 32},
                [VXSI_SHAPE_STENCIL] = {VXSI_STENCIL_THREADS, 1}};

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

vxs_status vxsi_cuda_select(vxsi_cuda *cuda, uint32_t device)
{
    return VXSI_CUDA(cuda, context_set, cuda->gpus[cuda->base.devices[device].unit].context);
}

vxs_status vxsi_cuda_launch(vxsi_backend *backend, uint32_t device, const vxsi_task *task)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    struct block block = block_of[task->kernel->shape];
    uint64_t blocks = vxsi_divide_up(task->count, block.items);
    if (blocks > INT32_MAX) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "too many items for one launch of %s",
                         task->kernel->name);
    }
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    CUfunction function = NULL;
    VXSI_TRY(vxsi_cuda_function(cuda, device, task->kernel, &function));
    /* The driver reads the kernel's two parameters. A checking driver finds the task after them. */
    vxsi_task copy = *task;
    void *parameters[] = {copy.args, &copy.count, &copy};
    return VXSI_CUDA(cuda, launch, function, (unsigned)blocks, 1, 1, block.threads, 1, 1, 0,
                     backend->devices[device].stream, parameters, NULL);
}

vxs_status vxsi_cuda_record(vxsi_backend *backend, uint32_t device)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    return VXSI_CUDA(cuda, event_record, cuda->queues[device].event,
                     backend->devices[device].stream);
}

vxs_status vxsi_cuda_wait(vxsi_backend *backend, uint32_t device, uint32_t recorded_device)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    return VXSI_CUDA(cuda, stream_wait, backend->devices[device].stream,
                     cuda->queues[recorded_device].event, 0);
}

vxs_status vxsi_cuda_join(vxsi_backend *backend, uint32_t device, void *stream, bool device_waits)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    CUstream ours = backend->devices[device].stream;
    CUevent event = cuda->queues[device].join_event;
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    VXSI_TRY(VXSI_CUDA(cuda, event_record, event, device_waits ? stream : ours));
    return VXSI_CUDA(cuda, stream_wait, device_waits ? ours : stream, event, 0);
}

vxs_status vxsi_cuda_synchronize(vxsi_backend *backend, uint32_t device)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    /* A stream needs no current context, so nothing can stop this wait from being tried. Once it
     * has failed, nobody knows which of the queued work was done. */
    CUresult result = cuda->driver.stream_synchronize(backend->devices[device].stream);
    return result == CUDA_SUCCESS ? VXS_OK : mark_lost(cuda, result, "stream_synchronize");
}
