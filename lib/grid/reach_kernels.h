/* The kernel that asks for the ghosts within some cells of each leaf. */
#ifndef VXSI_GRID_REACH_KERNELS_H
#define VXSI_GRID_REACH_KERNELS_H

#include "grid/ghost_requests.h"

typedef struct vxsi_request_around_args {
    vxsi_ghost_requests requests;
    const vxs_coord *origins;
    vxs_coord cells;
} vxsi_request_around_args;

VXSI_ITEM_KERNEL(request_around, const vxsi_request_around_args *args, uint64_t leaf)
{
    vxs_coord reach = args->cells;
    for (int32_t x = -reach.x; x <= reach.x; x++) {
        for (int32_t y = -reach.y; y <= reach.y; y++) {
            for (int32_t z = -reach.z; z <= reach.z; z++) {
                vxsi_request_ghost(&args->requests,
                                   vxsi_find_cell(&args->requests.index, args->origins[leaf],
                                                  vxs_coord_of(x, y, z)));
            }
        }
    }
}

#endif
