/* A topology in which leaves, tiles and whole nodes have met their fates: see
 * kernel/topology/fates.h.
 */
#ifndef VXSI_OPS_TOPOLOGY_FATES_H
#define VXSI_OPS_TOPOLOGY_FATES_H

#include "grid/grid.h"
#include "ops/topology/erase_kernels.h"

/* The arrays are on the leader, and any may be NULL. */
typedef struct vxsi_fates {
    const vxs_grid *grid;
    vxs_array *children[VXSI_LEVELS]; /* a byte for each of a level's children */
    vxs_array *ends[VXSI_LEVELS];     /* two values for each, if nodes are compared by value */
    vxs_array *erased[VXSI_LEVELS];   /* a bit for each slot */
    vxs_array *tiles;                 /* a byte for each */
    double tolerance;
    uint32_t allowed; /* the fates that a node may have */
    bool deactivates;
} vxsi_fates;

void vxsi_fates_release(vxsi_fates *fates);
VXSI_DEFINE_OWNED(vxsi_fates, vxsi_fates_release)

/* Everything stays, and a node may become a plain tile. */
vxs_status vxsi_fates_create(const vxs_grid *grid, vxsi_fates **fates);

void vxsi_reads_pruned_channel(vxsi_launch *launch, vxsi_pruned_channel *member,
                               const vxsi_fates *fates, uint32_t channel);

/* Judges the nodes, and builds the topology. Its leaves have their old masks. */
vxs_status vxsi_fates_apply(vxsi_fates *fates, vxsi_topology **topology);

/* Makes the masks' voxels inactive background, in a grid whose leaves and masks are the caller's
 * alone. */
vxs_status vxsi_erase_voxels(vxs_grid *grid, const vxs_array *erased);

/* Gives the background as their fate to the leaves that this would empty. */
vxs_status vxsi_classify_erased(vxsi_fates *fates, const vxs_array *erased);

#endif
