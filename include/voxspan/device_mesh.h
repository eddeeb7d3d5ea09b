/* The devices that hold grids and run operations: the CPU, or one or more GPUs. */
#ifndef VOXSPAN_DEVICE_MESH_H
#define VOXSPAN_DEVICE_MESH_H

#include <voxspan/base.h>

VXS_BEGIN_DECLS

typedef struct vxs_device_mesh vxs_device_mesh;

typedef enum vxs_backend {
    VXS_BACKEND_AUTO = 0, /* CUDA if there is a usable GPU, else the CPU */
    VXS_BACKEND_CPU = 1,
    VXS_BACKEND_CUDA = 2
} vxs_backend;

typedef enum vxs_placement {
    VXS_PLACEMENT_AUTO = 0, /* peer, unless a GPU lacks virtual memory management */
    VXS_PLACEMENT_PEER = 1,
    VXS_PLACEMENT_MANAGED = 2
} vxs_placement;

typedef enum vxs_reductions {
    VXS_REDUCTIONS_AUTO = 0, /* NCCL between several GPUs, if it works, else copies */
    VXS_REDUCTIONS_COPIES = 1,
    VXS_REDUCTIONS_NCCL = 2
} vxs_reductions;

/* Runs task(context, i) once for each i below count, on any threads, and returns when all have. */
typedef void vxs_parallel_for(void *user, size_t count, void (*task)(void *context, size_t i),
                              void *context);

typedef struct vxs_device_mesh_options {
    size_t struct_size;
    vxs_backend backend;
    vxs_placement placement;
    vxs_reductions reductions;
    uint32_t gpu_count; /* 0: every GPU */
    const int *gpus;    /* CUDA ordinals */
    uint32_t split;     /* logical devices on each GPU, or on the CPU; 0: one */
    /* A small grid uses fewer devices, so that each gets at least this many leaves. 0: 1024, or 1
     * if split is set. */
    uint32_t min_leaves_per_device;
    uint64_t device_memory;    /* bytes per GPU before overflow to the host; 0: all that is free */
    uint64_t max_memory;       /* total bytes, beyond which calls fail; 0: all that is available */
    double collective_timeout; /* seconds before NCCL is aborted; 0: 120 */
    bool no_p2p;               /* treat every pair of devices as lacking P2P */
    uint32_t threads;          /* CPU threads; 0: OpenMP's default */
    vxs_parallel_for *parallel_for; /* replaces OpenMP */
    void (*warn)(void *user, const char *message);
    void *user; /* passed to parallel_for and warn */
} vxs_device_mesh_options;

typedef struct vxs_device_mesh_info {
    size_t struct_size;
    vxs_backend backend; /* these three are never AUTO */
    vxs_placement placement;
    vxs_reductions reductions;
    uint32_t device_count;
    uint64_t page_bytes;
    uint64_t used_bytes;   /* held by grids and arrays now, over all devices */
    uint64_t peak_bytes;   /* the most that used_bytes has been since vxs_device_mesh_reset_peak */
    uint64_t pooled_bytes; /* free, but kept for reuse */
    uint32_t threads;
} vxs_device_mesh_info;

typedef struct vxs_device_info {
    size_t struct_size;
    const char *name; /* lives as long as the device mesh */
    int gpu;          /* CUDA ordinal, or -1 for the CPU */
    uint32_t peers;   /* bit i: this device can read the memory of another, first_peer + i */
    uint64_t free_bytes;
    void *stream;        /* a CUstream (the same thing as a cudaStream_t), or NULL for the CPU */
    void *context;       /* the GPU's primary CUcontext, or NULL for the CPU */
    uint32_t rank;       /* the owning process; stream and context are set only in that one */
    uint32_t first_peer; /* 0 up to 32 devices; more read each other's memory in groups of 16 */
} vxs_device_info;

typedef struct vxs_link_info {
    size_t struct_size;
    bool is_direct; /* by P2P; otherwise two GPUs exchange data through the host */
    bool is_right;  /* a pattern arrived unchanged, by a copy and, if direct, by a kernel */
    double bytes_per_second; /* of a copy of 32 MiB */
} vxs_link_info;

/* Starts the devices. There may be at most VXS_MAX_DEVICES, logical ones included. Each P2P link is
 * tried, and one that corrupts data is left unused, with a warning. */
VXS_API vxs_status vxs_device_mesh_create(const vxs_device_mesh_options *options,
                                          vxs_device_mesh **device_mesh);

/* The devices stop once the device mesh's grids and arrays are released too. */
VXS_API void vxs_device_mesh_release(vxs_device_mesh *device_mesh);

/* Fills in info, whose struct_size you set. */
VXS_API vxs_status vxs_device_mesh_describe(const vxs_device_mesh *device_mesh,
                                            vxs_device_mesh_info *info);

/* The same for one device, numbered from 0. */
VXS_API vxs_status vxs_device_mesh_describe_device(const vxs_device_mesh *device_mesh,
                                                   uint32_t device, vxs_device_info *info);

/* Tries and times the way that data takes from one device to another of the same rank. */
VXS_API vxs_status vxs_device_mesh_check_link(vxs_device_mesh *device_mesh, uint32_t reader,
                                              uint32_t owner, vxs_link_info *info);

/* The ncclComm_t of the device's GPU. The first request creates them all, which takes about a
 * second. They belong to the device mesh, and are non-blocking. */
VXS_API vxs_status vxs_device_mesh_communicator(vxs_device_mesh *device_mesh, uint32_t device,
                                                void **communicator);

/* Waits for all work so far. Operations return once their work is queued. */
VXS_API vxs_status vxs_device_mesh_synchronize(vxs_device_mesh *device_mesh);

/* Makes each device's stream wait for all work so far on the others. The host does not wait. */
VXS_API vxs_status vxs_device_mesh_barrier(vxs_device_mesh *device_mesh);

/* Gives pooled memory back to the system. */
VXS_API vxs_status vxs_device_mesh_trim(vxs_device_mesh *device_mesh);

/* Counts host memory that you are about to allocate against max_memory, or fails if it does not
 * fit. */
VXS_API vxs_status vxs_device_mesh_claim(vxs_device_mesh *device_mesh, uint64_t bytes);

/* Gives up that much of what you have claimed. */
VXS_API void vxs_device_mesh_unclaim(vxs_device_mesh *device_mesh, uint64_t bytes);

/* Resets peak_bytes to used_bytes. */
VXS_API void vxs_device_mesh_reset_peak(vxs_device_mesh *device_mesh);

VXS_END_DECLS

#endif
