/* Launches. Declaring an array is the only way for a kernel to get a pointer to it:
 *
 *     vxsi_cast_args args = {.to_type = type};
 *     vxsi_launch launch = VXSI_LAUNCH(cast, &args, devices, shares);
 *     vxsi_reads(&launch, &args.from, source);
 *     vxsi_writes(&launch, &args.to, result);
 *     return vxsi_run(&launch);
 *
 * For each device with items, vxsi_run fills in the declared members, orders the stream, fetches
 * any ghosts and queues the kernel. Items are numbered from 0 on each device. */
#ifndef VXSI_DEVICE_LAUNCH_H
#define VXSI_DEVICE_LAUNCH_H

#include "device/array.h"

typedef struct vxsi_ghost_plan vxsi_ghost_plan;

enum { VXSI_MAX_BINDINGS = 40 };

typedef enum vxsi_binding_kind {
    VXSI_BIND_READ,
    VXSI_BIND_WRITE,
    VXSI_BIND_SPAN,
    VXSI_BIND_ALL,
    VXSI_BIND_FIRST,
    VXSI_BIND_COUNT
} vxsi_binding_kind;

typedef struct vxsi_binding {
    vxsi_binding_kind kind;
    void *member;
    const vxs_array *array;
    const vxsi_shares *shares;
    const vxsi_ghost_plan *ghost_plan;
} vxsi_binding;

/* More arrays than arguments can name, whose addresses a kernel finds in a table. */
typedef struct vxsi_array_list {
    const vxs_array **arrays;
    size_t count;
} vxsi_array_list;

typedef struct vxsi_launch {
    vxs_device_mesh *devices;
    const vxsi_kernel *kernel;
    void *args;
    size_t args_size;
    vxsi_shares items;
    vxs_status status; /* the first failure in declaring, which vxsi_run returns */
    uint32_t binding_count;
    vxsi_binding bindings[VXSI_MAX_BINDINGS];
    vxsi_array_list listed;
} vxsi_launch;

#define VXSI_LAUNCH(name, arguments, device_mesh, shares)                                          \
    VXSI_VARIANT_LAUNCH(VXSI_KERNEL(name), arguments, device_mesh, shares)

/* For a kernel that is chosen at run time. Arguments of another type do not compile. */
#define VXSI_VARIANT_LAUNCH(variant, arguments, device_mesh, shares)                               \
    {                                                                                              \
        .devices = (device_mesh),                                                                  \
        .kernel = _Generic(variant, VXSI_VARIANT(__typeof__(*(arguments)))                         \
                           : (variant))(arguments),                                                \
        .args = (arguments), .args_size = sizeof *(arguments), .items = (shares)                   \
    }

/* The member is a pointer, to the device's own share. A NULL array gives NULL. */
void vxsi_reads(vxsi_launch *launch, void *member, const vxs_array *array);
void vxsi_writes(vxsi_launch *launch, void *member, vxs_array *array);

/* The kernel reads any device's leaves: in place, or else as ghosts, which the plan chooses. */
void vxsi_reads_span(vxsi_launch *launch, vxsi_span *member, const vxs_array *array,
                     const vxsi_ghost_plan *ghost_plan);

/* The kernel reads all of a short array: in place, or else from a copy. */
void vxsi_reads_all(vxsi_launch *launch, vxsi_span *member, const vxs_array *array);

/* The kernel reads those arrays, but only its own device's shares, which need no ordering. */
static inline void vxsi_reads_listed(vxsi_launch *launch, vxsi_array_list list)
{
    launch->listed = list;
}

/* The member is where the device's share begins, or its length. */
void vxsi_binds_first(vxsi_launch *launch, uint64_t *member, const vxsi_shares *shares);
void vxsi_binds_count(vxsi_launch *launch, uint64_t *member, const vxsi_shares *shares);

vxs_status vxsi_run(vxsi_launch *launch);

/* For kernels that the application queues on a device's stream: fills in the members and orders
 * that stream, as vxsi_run would. After they are queued, the second call notes their reads. */
vxs_status vxsi_launch_prepare_foreign(vxsi_launch *launch, uint32_t device);
void vxsi_launch_note(const vxsi_launch *launch, uint32_t device);

/* A launch with one item for each element of an array. */
#define VXSI_ARRAY_LAUNCH(name, arguments, array)                                                  \
    VXSI_LAUNCH(name, arguments, (array)->devices, (array)->shares)

#endif
