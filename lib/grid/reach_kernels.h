/* The kernel that asks for the ghosts within some cells of each leaf. */
#ifndef VXSI_GRID_REACH_KERNELS_H
#define VXSI_GRID_REACH_KERNELS_H

#include "grid/wants.h"

typedef struct vxsi_want_around_args {
    vxsi_wants wants;
    const vxs_coord *origins;
    vxs_coord cells;
} vxsi_want_around_args;

VXSI_ITEM_KERNEL(want_around, const vxsi_want_around_args *args, uint64_t leaf)
{
    vxs_coord reach = args->cells;
    for (int32_t x = -reach.x; x <= reach.x; x++) {
        for (int32_t y = -reach.y; y <= reach.y; y++) {
            for (int32_t z = -reach.z; z <= reach.z; z++) {
                vxsi_want(&args->wants, vxsi_find_cell(&args->wants.index, args->origins[leaf],
                                                       vxs_coord_of(x, y, z)));
            }
        }
    }
}

#endif
