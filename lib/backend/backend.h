/* What lib/device needs from the hardware: memory, streams, launches and one collective. */
#ifndef VXSI_BACKEND_BACKEND_H
#define VXSI_BACKEND_BACKEND_H

#include "base/status.h"
#include "base/threads.h"
#include "kernel/kernel.h"

/* Stands for a device in a copy to or from ordinary host memory. */
#define VXSI_HOST UINT32_MAX

/* In one process. */
enum { VXSI_MAX_GPUS = 32 };

typedef struct vxsi_device {
    char name[128];
    int gpu;
    uint32_t unit;       /* the physical device, which its logical devices share */
    uint32_t first_unit; /* of its process */
    uint32_t links;      /* bit u: kernels here may read the other devices of first_unit + u */
    void *stream;
    void *context;
} vxsi_device;

/* Whole pages. */
typedef struct vxsi_extent {
    uint64_t bytes;
    uint64_t host_bytes; /* at its end, in pinned host memory */
} vxsi_extent;

/* One address range, with a segment for each of some devices in a row. */
typedef struct vxsi_mapping {
    uint32_t first_device, count;
    vxsi_extent *segments;
    char *base; /* set by the back end, like all that follows */
    char *reservation;
    uint64_t reserved_bytes;
    bool managed;
} vxsi_mapping;

typedef struct vxsi_access {
    const void *data;
    uint64_t bytes;
    bool writes;
} vxsi_access;

/* One kernel over count items on one device, with all the memory that it declared. */
typedef struct vxsi_task {
    const vxsi_kernel *kernel;
    void *args;
    size_t args_size;
    uint64_t count;
    const vxsi_access *accesses;
    size_t access_count;
} vxsi_task;

typedef struct vxsi_copy {
    uint32_t to_device, from_device;
    void *to;
    const void *from;
    uint64_t bytes;
    bool is_pooled; /* both ends were mapped by the back end */
} vxsi_copy;

/* One end of a copy between the GPUs of two ranks. */
typedef struct vxsi_transfer {
    void *data;
    uint64_t bytes;
    uint32_t device;
    uint32_t peer_unit; /* among those of all ranks */
    bool is_sent;
} vxsi_transfer;

/* NCCL's unique id. */
typedef struct vxsi_nccl_id {
    char bytes[128];
} vxsi_nccl_id;

typedef struct vxsi_backend vxsi_backend;

typedef struct vxsi_backend_ops {
    void (*destroy)(vxsi_backend *backend);
    /* Every other call comes between these two, which save and restore the caller's context. */
    vxs_status (*enter)(vxsi_backend *backend, void **saved);
    void (*leave)(vxsi_backend *backend, void *saved);

    vxs_status (*free_bytes)(vxsi_backend *backend, uint32_t device, uint64_t *bytes);
    vxs_status (*map)(vxsi_backend *backend, vxsi_mapping *mapping);
    void (*unmap)(vxsi_backend *backend, vxsi_mapping *mapping); /* once no stream uses it */
    /* For GPUs: host memory that they all copy to and from at full speed. */
    vxs_status (*pin)(vxsi_backend *backend, uint64_t bytes, uint8_t **data);
    void (*unpin)(vxsi_backend *backend, uint8_t *data);

    /* These queue work, which may be held back until a flush, a wait by the host, or leaving. A
     * copy runs on the stream of its destination, unless that is the host. A source in pageable
     * memory is free again when it returns. */
    vxs_status (*launch)(vxsi_backend *backend, uint32_t device, const vxsi_task *task);
    vxs_status (*copy)(vxsi_backend *backend, const vxsi_copy *copy);
    vxs_status (*record)(vxsi_backend *backend, uint32_t device);
    vxs_status (*wait)(vxsi_backend *backend, uint32_t device, uint32_t recorded_device);
    /* Makes the application's stream wait for the device's, or the reverse. */
    vxs_status (*join)(vxsi_backend *backend, uint32_t device, void *stream, bool device_waits);
    vxs_status (*flush)(vxsi_backend *backend);
    vxs_status (*synchronize)(vxsi_backend *backend, uint32_t device);

    vxs_status (*communicator)(vxsi_backend *backend, uint32_t unit, void **communicator);
    /* Combines words in place over one idle device of each unit, and waits for the result. */
    vxs_status (*all_reduce)(vxsi_backend *backend, const uint32_t *devices, uint64_t *const *words,
                             uint32_t sum_count, uint32_t max_count);

    /* For GPUs across ranks. Every rank calls unique_id, which loads NCCL; all but the first
     * pass NULL. Then all connect with the id that the first was given. */
    vxs_status (*unique_id)(vxsi_backend *backend, vxsi_nccl_id *shared_id);
    vxs_status (*connect)(vxsi_backend *backend, const vxsi_nccl_id *shared_id, uint32_t first_unit,
                          uint32_t all_units);
    /* Queues them on their devices' idle streams, and waits for them. */
    vxs_status (*transfer)(vxsi_backend *backend, const vxsi_transfer *transfers, size_t count);
} vxsi_backend_ops;

struct vxsi_backend {
    const vxsi_backend_ops *ops;
    vxs_backend kind;
    vxs_placement placement;
    vxs_reductions reductions;
    uint32_t unit_count;
    uint32_t split; /* device d is on unit d / split */
    uint32_t device_count;
    uint64_t page_bytes;
    bool can_overflow;
    bool doubts_links; /* some P2P link that the driver offers must not be used */
    char lost[256];    /* the sticky error that ended the devices, or empty */
    vxsi_device *devices;
};

static inline bool vxsi_backend_can_read(const vxsi_backend *backend, uint32_t reader,
                                         uint32_t owner)
{
    uint32_t unit = backend->devices[owner].unit - backend->devices[reader].first_unit;
    return reader == owner || (unit < VXSI_MAX_GPUS && backend->devices[reader].links >> unit & 1);
}

/* Makes the list of logical devices, each of which can read only itself so far. */
vxs_status vxsi_backend_lay_out(vxsi_backend *backend, uint32_t unit_count, uint32_t split);

void vxsi_backend_warn(const vxs_device_mesh_options *options, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* On a clock that never goes back. */
double vxsi_seconds(void);

uint64_t vxsi_mapping_bytes(const vxsi_mapping *mapping);
uint64_t vxsi_mapping_host_bytes(const vxsi_mapping *mapping);

/* The mapping with only the segments of so many devices from the first. Its address stays. */
vxsi_mapping vxsi_mapping_on(const vxsi_mapping *mapping, uint32_t first, uint32_t count);

/* The memory that a unit could offer: a GPU's free bytes, or all of the host's. */
vxs_status vxsi_backend_capacity(vxsi_backend *backend, uint32_t unit, uint64_t *bytes);

vxs_status vxsi_cpu_backend_create(const vxs_device_mesh_options *options,
                                   const vxsi_threads *threads, vxsi_backend **backend);

/* Takes a share of the GPUs, which that many processes divide. Fails with VXS_ERROR_UNSUPPORTED
 * where there is no usable GPU, or the probe, which may be any kernel, has no code for it. Sets
 * has_none if the machine, or the build, offers no GPU at all. */
vxs_status vxsi_cuda_backend_create(const vxs_device_mesh_options *options, uint32_t share,
                                    uint32_t share_count, const vxsi_kernel *probe, bool *has_none,
                                    vxsi_backend **backend);

#endif
