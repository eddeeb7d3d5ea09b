/* Kernels that count the steps from leaf to leaf. */
#ifndef VXSI_FIELD_HOPS_KERNELS_H
#define VXSI_FIELD_HOPS_KERNELS_H

#include "kernel/cells.h"
#include "kernel/totals.h"

typedef struct vxsi_start_hops_args {
    vxsi_totals totals; /* one sum: the flagged leaves */
    const uint8_t *flags;
    uint32_t flag_bytes; /* for each leaf */
    uint32_t *hops;
} vxsi_start_hops_args;

VXSI_ITEM_KERNEL(start_hops, const vxsi_start_hops_args *args, uint64_t leaf)
{
    uint32_t any = 0;
    for (uint32_t i = 0; i < args->flag_bytes; i++) {
        any |= args->flags[leaf * args->flag_bytes + i];
    }
    args->hops[leaf] = any ? 0 : INT32_MAX;
    vxsi_total_add(&args->totals, leaf, 0, any != 0);
}

typedef struct vxsi_count_hops_args {
    vxsi_span before;
    const vxsi_ref *neighbours;
    uint32_t *hops;
} vxsi_count_hops_args;

/* One round of counting the steps through neighbouring leaves to the nearest flagged one. */
VXSI_ITEM_KERNEL(count_hops, const vxsi_count_hops_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    uint32_t least = INT32_MAX;
    for (uint64_t i = 0; i < VXSI_NEIGHBOURS; i++) {
        /* The leaf itself stands in for a tile, since a CPU cannot predict a branch on that. */
        uint32_t is_tile = 0U - (around[i] >> 31);
        vxsi_ref ref = (around[i] & ~is_tile) | (around[VXSI_CENTRE] & is_tile);
        uint32_t hops = *(const uint32_t *)vxsi_span_at(&args->before, ref, sizeof(uint32_t)) +
                        (i != VXSI_CENTRE);
        least = hops < least ? hops : least;
    }
    args->hops[leaf] = least;
}

#endif
