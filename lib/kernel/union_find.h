/* Lock-free union-find with path splitting. A set's root is its least member, whatever the order
 * of the unions. */
#ifndef VXSI_KERNEL_UNION_FIND_H
#define VXSI_KERNEL_UNION_FIND_H

#include "kernel/atomic.h"

/* A link is the complement of a member's parent, or 0 for a root, so zeroed memory is a set for
 * each member, and shortening a path only ever raises a link. */
VXSI_FN uint32_t vxsi_find_set(uint32_t *links, uint32_t member)
{
    for (uint32_t link = vxsi_atomic_load32(links + member); link;) {
        uint32_t next = vxsi_atomic_load32(links + ~link);
        if (next) {
            vxsi_atomic_max32(links + member, next);
        }
        member = ~link;
        link = next;
    }
    return member;
}

VXSI_FN void vxsi_join_sets(uint32_t *links, uint32_t a, uint32_t b)
{
    for (;;) {
        a = vxsi_find_set(links, a);
        b = vxsi_find_set(links, b);
        if (a == b || !vxsi_atomic_cas32(links + (a > b ? a : b), 0, ~(a > b ? b : a))) {
            return;
        }
    }
}

#endif
