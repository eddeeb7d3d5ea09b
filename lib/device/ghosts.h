/* Ghost segments: local copies of the leaves that a device needs and cannot read in place.
 * A plan says which leaves those are, and then serves every array of the same topology. */
#ifndef VXSI_DEVICE_GHOSTS_H
#define VXSI_DEVICE_GHOSTS_H

#include "device/launch.h"

/* The leaves that one reader needs of one owner, and where they begin among each one's. */
typedef struct vxsi_ghost_route {
    uint32_t reader, owner, count;
    uint64_t first_ghost, first_request;
} vxsi_ghost_route;

struct vxsi_ghost_plan {
    vxs_array *map;           /* on each device, a vxsi_ghost_word for each 32 leaves */
    vxs_array *requests;      /* on each owner, the ordinals to send, grouped by reader */
    vxsi_share_table *ghosts; /* on each reader */
    vxsi_ghost_route *routes;
    size_t route_count, route_capacity;
};

void vxsi_ghost_plan_release(vxsi_ghost_plan *plan);
VXSI_DEFINE_OWNED(vxsi_ghost_plan, vxsi_ghost_plan_release)

/* Begin, then launch a kernel that sets bits in the plan's map with vxsi_request_ghost, then
 * finish. */
vxs_status vxsi_ghost_plan_begin(vxs_device_mesh *devices, const vxsi_shares *leaves,
                                 vxsi_ghost_plan **plan);
vxs_status vxsi_ghost_plan_finish(vxsi_ghost_plan *plan, const vxsi_shares *leaves);

/* Queues the copies of an array's planned leaves, into a new array. */
vxs_status vxsi_ghosts_fetch(const vxsi_ghost_plan *plan, const vxs_array *array,
                             vxs_array **ghosts);

#endif
