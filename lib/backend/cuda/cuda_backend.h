/* The state that the files of the CUDA back end share. */
#ifndef VXSI_BACKEND_CUDA_CUDA_BACKEND_H
#define VXSI_BACKEND_CUDA_CUDA_BACKEND_H

#include "backend/cuda/batch.h"

/* A list of the kernels that a GPU has launched. */
typedef struct vxsi_loaded {
    struct vxsi_loaded *next;
    const vxsi_kernel *kernel;
    CUfunction function;
    CUmodule module; /* set only for the first kernel of each fat binary, which comes last */
    bool has_run;
} vxsi_loaded;

/* One physical GPU. */
typedef struct vxsi_gpu {
    CUdevice handle;
    CUcontext context;
    vxsi_loaded *loaded, *latest;
    uint32_t peers;        /* bit u: this GPU can map the memory of unit u */
    int host_node;         /* the nearest NUMA node */
    uint64_t managed_room; /* managed bytes that may still be asked for */
    bool reads_pageable_memory;
} vxsi_gpu;

/* One logical device. Its pinned memory is made when first needed. */
typedef struct vxsi_queue {
    uint8_t *relay; /* for copies from other GPUs */
    uint8_t *ring;  /* for small copies from pageable memory */
    uint64_t ring_used;
} vxsi_queue;

typedef struct vxsi_pinned vxsi_pinned;
typedef struct vxsi_nccl vxsi_nccl;

struct vxsi_cuda {
    vxsi_backend base;
    vxsi_driver driver;
    vxsi_gpu gpus[VXSI_MAX_GPUS];
    vxsi_queue *queues;  /* one a device */
    vxsi_pinned *pinned; /* a list */
    bool has_virtual_memory;
    vxsi_nccl *nccl;
    double collective_timeout;
    uint32_t share, share_count; /* of the machine's GPUs */

    vxsi_lane *lanes;
    vxsi_batch batch;
    uint64_t batch_number; /* from 1 */
    bool is_direct;        /* commands are not held back, and so report their own failures */
    vxsi_graphs *graphs;
    vxsi_event graph_end;
    bool has_stragglers; /* some lane may be behind */
};

static inline uint32_t vxsi_cuda_lane_count(const vxsi_cuda *cuda)
{
    return cuda->base.device_count + cuda->base.unit_count;
}

static inline CUcontext vxsi_cuda_context(const vxsi_cuda *cuda, uint32_t lane)
{
    return cuda->gpus[cuda->lanes[lane].unit].context;
}

static inline vxsi_event *vxsi_cuda_event(const vxsi_cuda *cuda, uint32_t event)
{
    return &cuda->lanes[event / VXSI_LANE_EVENTS].events[event % VXSI_LANE_EVENTS];
}

/* Turns a result into a status and a message. A sticky error ends the device mesh. */
vxs_status vxsi_cuda_check(vxsi_cuda *cuda, CUresult result, const char *call);

#define VXSI_CUDA(cuda, function, ...)                                                             \
    vxsi_cuda_check(cuda, (cuda)->driver.function(__VA_ARGS__), #function)

/* Ends the device mesh over the last error. */
vxs_status vxsi_cuda_give_up(vxsi_cuda *cuda);

/* Makes the context of a lane, and so of a logical device, current. */
vxs_status vxsi_cuda_select(vxsi_cuda *cuda, uint32_t lane);

static inline CUdeviceptr vxsi_cuda_address(const void *pointer)
{
    return (CUdeviceptr)(uintptr_t)pointer;
}

static inline char *vxsi_cuda_pointer(CUdeviceptr address)
{
    return (char *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): the driver's type */
}

/* modules.c. A fat binary is loaded when first needed. */
vxs_status vxsi_cuda_function(vxsi_cuda *cuda, uint32_t device, const vxsi_kernel *kernel,
                              vxsi_loaded **function);
void vxsi_cuda_unload(vxsi_cuda *cuda, vxsi_gpu *gpu);

/* commands.c */
uint64_t vxsi_cuda_blocks(const vxsi_task *task);

/* streams.c */
vxs_status vxsi_cuda_open_lane(vxsi_cuda *cuda, uint32_t lane, uint32_t unit);
void vxsi_cuda_close_lane(vxsi_cuda *cuda, uint32_t lane);
/* Queues a record, or a wait, of one of some lane's events. */
vxs_status vxsi_cuda_order(vxsi_cuda *cuda, vxsi_command_kind kind, uint32_t lane,
                           uint32_t event_lane, uint32_t event);
vxs_status vxsi_cuda_launch(vxsi_backend *backend, uint32_t device, const vxsi_task *task);
vxs_status vxsi_cuda_record(vxsi_backend *backend, uint32_t device);
vxs_status vxsi_cuda_wait(vxsi_backend *backend, uint32_t device, uint32_t recorded_device);
vxs_status vxsi_cuda_join(vxsi_backend *backend, uint32_t device, void *stream, bool device_waits);
vxs_status vxsi_cuda_synchronize(vxsi_backend *backend, uint32_t device);

/* memory.c */
vxs_status vxsi_cuda_choose_page(vxsi_cuda *cuda);
vxs_status vxsi_cuda_free_bytes(vxsi_backend *backend, uint32_t device, uint64_t *bytes);
vxs_status vxsi_cuda_map(vxsi_backend *backend, vxsi_mapping *mapping);
void vxsi_cuda_unmap(vxsi_backend *backend, vxsi_mapping *mapping);
vxs_status vxsi_cuda_map_pieces(vxsi_cuda *cuda, vxsi_mapping *mapping); /* never managed */

/* peers.c */
vxs_status vxsi_cuda_find_peers(vxsi_cuda *cuda, const vxs_device_mesh_options *options);

/* copies.c */
vxs_status vxsi_cuda_copy(vxsi_backend *backend, const vxsi_copy *copy);
void vxsi_cuda_unpin_all(vxsi_cuda *cuda);
vxs_status vxsi_cuda_pin(vxsi_backend *backend, uint64_t bytes, uint8_t **data);
void vxsi_cuda_unpin(vxsi_backend *backend, uint8_t *data);

/* managed.c */
bool vxsi_managed_fits(const vxsi_cuda *cuda, const vxsi_mapping *mapping);
vxs_status vxsi_managed_map(vxsi_cuda *cuda, vxsi_mapping *mapping);
void vxsi_managed_unmap(vxsi_cuda *cuda, vxsi_mapping *mapping);

/* nccl.c */
vxs_status vxsi_nccl_load(vxsi_cuda *cuda);
void vxsi_nccl_shut_down(vxsi_cuda *cuda);
vxs_status vxsi_nccl_communicator(vxsi_backend *backend, uint32_t unit, void **communicator);
vxs_status vxsi_nccl_all_reduce(vxsi_backend *backend, const uint32_t *devices,
                                uint64_t *const *words, uint32_t sum_count, uint32_t max_count);
vxs_status vxsi_nccl_unique_id(vxsi_backend *backend, vxsi_nccl_id *shared_id);
vxs_status vxsi_nccl_connect(vxsi_backend *backend, const vxsi_nccl_id *shared_id,
                             uint32_t first_unit, uint32_t all_units);
vxs_status vxsi_nccl_transfer(vxsi_backend *backend, const vxsi_transfer *transfers, size_t count);

#endif
