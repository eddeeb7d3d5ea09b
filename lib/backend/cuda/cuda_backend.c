/* Finding, starting and stopping the GPUs of a device mesh. */
#include "backend/cuda/cuda_backend.h"

#include "base/memory.h"

#include <stdio.h>

static vxs_status enter(vxsi_backend *backend, void **saved)
{
    CUcontext context = NULL;
    VXSI_TRY(VXSI_CUDA((vxsi_cuda *)backend, context_get, &context));
    *saved = context;
    return VXS_OK;
}

static void leave(vxsi_backend *backend, void *saved)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    vxsi_cuda_settle(cuda); /* the application may now use the streams */
    cuda->driver.context_set(saved);
}

static void stop_gpu(vxsi_cuda *cuda, uint32_t unit)
{
    const vxsi_driver *driver = &cuda->driver;
    vxsi_gpu *gpu = &cuda->gpus[unit];
    driver->context_set(gpu->context);
    for (uint32_t d = unit * cuda->base.split; d < (unit + 1) * cuda->base.split; d++) {
        vxsi_cuda_close_lane(cuda, d);
        cuda->base.devices[d].stream = NULL;
    }
    vxsi_cuda_close_lane(cuda, cuda->base.device_count + unit);
    if (!unit && cuda->graph_end.handle) {
        driver->event_destroy(cuda->graph_end.handle);
        cuda->graph_end.handle = NULL;
    }
    vxsi_cuda_unload(cuda, gpu);
    driver->context_release(gpu->handle);
    *gpu = (vxsi_gpu){0};
}

static void destroy(vxsi_backend *backend)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    CUcontext saved = NULL;
    bool restore = cuda->driver.context_get(&saved) == CUDA_SUCCESS;
    vxsi_nccl_shut_down(cuda);
    vxsi_graphs_destroy(cuda);
    vxsi_cuda_unpin_all(cuda);
    for (uint32_t unit = 0; unit < backend->unit_count && cuda->gpus[unit].context; unit++) {
        stop_gpu(cuda, unit);
    }
    if (restore) {
        cuda->driver.context_set(saved);
    }
    vxsi_batch_free(&cuda->batch);
    free(cuda->lanes);
    free(cuda->queues);
    free(backend->devices);
    free(cuda);
}

static const vxsi_backend_ops ops = {
    .destroy = destroy,
    .enter = enter,
    .leave = leave,
    .free_bytes = vxsi_cuda_free_bytes,
    .map = vxsi_cuda_map,
    .unmap = vxsi_cuda_unmap,
    .pin = vxsi_cuda_pin,
    .unpin = vxsi_cuda_unpin,
    .launch = vxsi_cuda_launch,
    .copy = vxsi_cuda_copy,
    .flush = vxsi_cuda_flush,
    .record = vxsi_cuda_record,
    .wait = vxsi_cuda_wait,
    .join = vxsi_cuda_join,
    .synchronize = vxsi_cuda_synchronize,
    .communicator = vxsi_nccl_communicator,
    .all_reduce = vxsi_nccl_all_reduce,
    .unique_id = vxsi_nccl_unique_id,
    .connect = vxsi_nccl_connect,
    .transfer = vxsi_nccl_transfer,
};

static vxs_status find_gpus(vxsi_cuda *cuda, const vxs_device_mesh_options *options, int *ordinals)
{
    int present = 0;
    VXSI_TRY(VXSI_CUDA(cuda, device_count, &present));
    if (present == 0) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the CUDA driver finds no device");
    }
    uint64_t offered = options->gpu_count ? options->gpu_count : (uint32_t)present;
    /* With fewer GPUs than processes, neighbours share one. */
    uint32_t first = (uint32_t)(offered * cuda->share / cuda->share_count);
    uint32_t count =
        VXSI_MAX((uint32_t)(offered * (cuda->share + 1) / cuda->share_count) - first, 1);
    VXSI_REQUIRE(count <= VXSI_MAX_GPUS, "one process drives at most %d GPUs, not %u",
                 VXSI_MAX_GPUS, count);
    VXSI_TRY(vxsi_backend_lay_out(&cuda->base, count, VXSI_MAX(options->split, 1)));
    VXSI_TRY(VXSI_NEW(cuda->queues, cuda->base.device_count));
    VXSI_TRY(VXSI_NEW(cuda->lanes, vxsi_cuda_lane_count(cuda)));
    for (uint32_t unit = 0; unit < count; unit++) {
        int ordinal = options->gpu_count ? options->gpus[first + unit] : (int)(first + unit);
        VXSI_REQUIRE(ordinal >= 0 && ordinal < present, "there is no GPU %d: CUDA finds %d",
                     ordinal, present);
        for (uint32_t earlier = 0; earlier < first + unit && options->gpu_count; earlier++) {
            VXSI_REQUIRE(options->gpus[earlier] != ordinal,
                         "GPU %d is listed twice; split makes several devices of one GPU", ordinal);
        }
        ordinals[unit] = ordinal;
    }
    return VXS_OK;
}

static vxs_status start_gpu(vxsi_cuda *cuda, uint32_t unit, int ordinal, const vxsi_kernel *probe)
{
    vxsi_gpu *gpu = &cuda->gpus[unit];
    uint32_t first = unit * cuda->base.split;
    int reads_pageable = 0;
    VXSI_TRY(VXSI_CUDA(cuda, device_get, &gpu->handle, ordinal));
    VXSI_TRY(VXSI_CUDA(cuda, device_attribute, &reads_pageable,
                       CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, gpu->handle));
    gpu->reads_pageable_memory = reads_pageable;
    VXSI_TRY(VXSI_CUDA(cuda, context_retain, &gpu->context, gpu->handle));
    for (uint32_t d = first; d < first + cuda->base.split; d++) {
        vxsi_device *device = &cuda->base.devices[d];
        VXSI_TRY(vxsi_cuda_open_lane(cuda, d, unit));
        VXSI_TRY(VXSI_CUDA(cuda, device_name, device->name, (int)sizeof device->name, gpu->handle));
        device->gpu = ordinal;
        device->stream = cuda->lanes[d].stream;
        device->context = gpu->context;
    }
    VXSI_TRY(unit
                 ? VXS_OK
                 : VXSI_CUDA(cuda, event_create, &cuda->graph_end.handle, CU_EVENT_DISABLE_TIMING));
    VXSI_TRY(vxsi_cuda_function(cuda, first, probe, &(vxsi_loaded *){NULL}));
    return vxsi_cuda_free_bytes(&cuda->base, first, &gpu->managed_room);
}

/* Unless the GPUs were listed, one that does not start is left out, while there are others. */
static vxs_status start_gpus(vxsi_cuda *cuda, const vxs_device_mesh_options *options,
                             const vxsi_kernel *probe)
{
    int ordinals[VXSI_MAX_GPUS] = {0};
    VXSI_TRY(find_gpus(cuda, options, ordinals));
    uint32_t count = cuda->base.unit_count, started = 0;
    for (uint32_t i = 0; i < count; i++) {
        vxs_status status = start_gpu(cuda, started, ordinals[i], probe);
        if (status == VXS_OK) {
            started++;
            continue;
        }
        if (options->gpu_count || cuda->base.lost[0] || (!started && i + 1 == count)) {
            return status;
        }
        vxsi_backend_warn(options, "GPU %d is not used: %s", ordinals[i], vxs_last_error());
        if (cuda->gpus[started].context) {
            stop_gpu(cuda, started);
        }
    }
    cuda->base.unit_count = started;
    cuda->base.device_count = started * cuda->base.split;
    return VXS_OK;
}

static vxs_status all_gpus_have(vxsi_cuda *cuda, CUdevice_attribute attribute, bool *have)
{
    *have = true;
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        int value = 0;
        VXSI_TRY(VXSI_CUDA(cuda, device_attribute, &value, attribute, cuda->gpus[unit].handle));
        *have &= value != 0;
    }
    return VXS_OK;
}

static vxs_status choose_placement(vxsi_cuda *cuda, vxs_placement wanted)
{
    bool can_manage = false;
    VXSI_TRY(all_gpus_have(cuda, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &can_manage));
    VXSI_TRY(all_gpus_have(cuda, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED,
                           &cuda->has_virtual_memory));
    /* Managed pages can migrate to whoever touches them, so they are the last resort. */
    if (wanted == VXS_PLACEMENT_AUTO) {
        wanted =
            !cuda->has_virtual_memory && can_manage ? VXS_PLACEMENT_MANAGED : VXS_PLACEMENT_PEER;
    }
    if (wanted == VXS_PLACEMENT_PEER && !cuda->has_virtual_memory) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "peer placement needs virtual memory management, which a GPU lacks");
    }
    if (wanted == VXS_PLACEMENT_MANAGED && !can_manage) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "managed placement needs concurrent managed access, which a GPU lacks");
    }
    cuda->base.placement = wanted;
    return VXS_OK;
}

static vxs_status choose_reductions(vxsi_cuda *cuda, vxs_reductions wanted)
{
    if (wanted == VXS_REDUCTIONS_NCCL) {
        VXSI_TRY(vxsi_nccl_load(cuda));
    } else if (wanted == VXS_REDUCTIONS_AUTO) {
        bool use_nccl = cuda->base.unit_count > 1 && vxsi_nccl_load(cuda) == VXS_OK;
        wanted = use_nccl ? VXS_REDUCTIONS_NCCL : VXS_REDUCTIONS_COPIES;
    }
    cuda->base.reductions = wanted;
    return VXS_OK;
}

static vxs_status start(vxsi_cuda *cuda, const vxs_device_mesh_options *options,
                        const vxsi_kernel *probe)
{
    VXSI_TRY(start_gpus(cuda, options, probe));
    VXSI_TRY(choose_placement(cuda, options->placement));
    VXSI_TRY(vxsi_cuda_select(cuda, 0));
    VXSI_TRY(vxsi_cuda_choose_page(cuda));
    VXSI_TRY(vxsi_cuda_find_peers(cuda, options));
    return choose_reductions(cuda, options->reductions);
}

vxs_status vxsi_cuda_backend_create(const vxs_device_mesh_options *options, uint32_t share,
                                    uint32_t share_count, const vxsi_kernel *probe, bool *has_none,
                                    vxsi_backend **backend)
{
    vxsi_cuda *cuda = NULL;
    VXSI_TRY(VXSI_NEW(cuda, 1));
    cuda->base.ops = &ops;
    cuda->base.kind = VXS_BACKEND_CUDA;
    cuda->batch_number = 1;
    cuda->share = share;
    cuda->share_count = share_count;
    cuda->collective_timeout = options->collective_timeout > 0 ? options->collective_timeout : 120;
    if (vxsi_driver_load(&cuda->driver, has_none) != VXS_OK) {
        free(cuda);
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "no usable GPU: %s", vxs_last_error());
    }
    void *saved = NULL;
    vxs_status status = enter(&cuda->base, &saved);
    if (status == VXS_OK) {
        status = start(cuda, options, probe);
        cuda->driver.context_set(saved);
    }
    if (status != VXS_OK) {
        destroy(&cuda->base);
        return VXSI_FAIL(status, "cannot start the GPUs: %s", vxs_last_error());
    }
    *backend = &cuda->base;
    return VXS_OK;
}
