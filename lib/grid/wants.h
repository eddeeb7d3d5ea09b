/* How a kernel asks for the leaves that a later launch will read, so that they arrive as ghosts. */
#ifndef VXSI_GRID_WANTS_H
#define VXSI_GRID_WANTS_H

#include "kernel/atomic.h"
#include "kernel/cells.h"

/* Where one device notes the leaves of a topology that a launch will read. */
typedef struct vxsi_wants {
    vxsi_index index;
    vxsi_span leaves; /* any array of that topology: only its segments' bounds and bases are used */
    vxsi_ghost_word *map;
} vxsi_wants;

VXSI_FN void vxsi_want(const vxsi_wants *wants, vxsi_ref ref)
{
    if (!vxsi_is_leaf(ref)) {
        return;
    }
    uint32_t device = 0;
    while (ref >= wants->leaves.ends[device]) {
        device++;
    }
    if (!wants->leaves.bases[device]) {
        vxsi_atomic_or32(&wants->map[ref >> 5].present, 1U << (ref & 31));
    }
}

#endif
