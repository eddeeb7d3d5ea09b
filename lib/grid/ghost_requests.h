/* How a kernel asks for the leaves that a later launch will read, so that they arrive as ghosts. */
#ifndef VXSI_GRID_GHOST_REQUESTS_H
#define VXSI_GRID_GHOST_REQUESTS_H

#include "kernel/atomic.h"
#include "kernel/cells.h"

/* Where one device notes the leaves of a topology that a launch will read. */
typedef struct vxsi_ghost_requests {
    vxsi_index index;
    vxsi_span leaves; /* any array of that topology: only its segments' bounds and bases are used */
    vxsi_ghost_word *map;
} vxsi_ghost_requests;

VXSI_FN void vxsi_request_ghost(const vxsi_ghost_requests *requests, vxsi_ref ref)
{
    if (!vxsi_is_leaf(ref)) {
        return;
    }
    uint32_t run = 0;
    while (ref >= requests->leaves.ends[run]) {
        run++;
    }
    if (!requests->leaves.bases[run]) {
        vxsi_atomic_or32(&requests->map[ref >> 5].present, 1U << (ref & 31));
    }
}

/* Asks for the leaves in a box, or for all of the topology's if those are fewer. */
VXSI_FN void vxsi_request_box(const vxsi_ghost_requests *requests, vxs_box box, uint32_t leaf_count)
{
    vxsi_lattice cells = vxsi_lattice_over(box, 3, false);
    bool all = (double)cells.size[0] * (double)cells.size[1] * (double)cells.size[2] > leaf_count;
    for (uint64_t i = 0; i < (all ? leaf_count : vxsi_lattice_count(&cells)); i++) {
        vxsi_request_ghost(requests,
                           all ? (vxsi_ref)i
                               : vxsi_index_find(&requests->index, vxsi_lattice_point(&cells, i)));
    }
}

#endif
