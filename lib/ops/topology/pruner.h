/* Replacing leaves, tiles and whole nodes by simpler tiles, for pruning, erosion and components. */
#ifndef VXSI_OPS_TOPOLOGY_PRUNER_H
#define VXSI_OPS_TOPOLOGY_PRUNER_H

#include "grid/grid.h"
#include "ops/topology/erase_kernels.h"

/* The arrays are on the leader, and any may be NULL. */
typedef struct vxsi_pruner {
    const vxs_grid *grid;
    vxs_array *children[VXSI_LEVELS]; /* a byte of tile kinds for each of a level's children */
    vxs_array *ranges[VXSI_LEVELS];   /* two values for each, if nodes are compared by value */
    vxs_array *erased[VXSI_LEVELS];   /* a bit for each slot */
    vxs_array *tiles;                 /* a byte for each */
    double tolerance;
    uint32_t allowed; /* the kinds of tile that a node may become */
    bool deactivates;
} vxsi_pruner;

void vxsi_pruner_release(vxsi_pruner *pruner);
VXSI_DEFINE_OWNED(vxsi_pruner, vxsi_pruner_release)

/* Everything stays, and a node may become a plain tile. */
vxs_status vxsi_pruner_create(const vxs_grid *grid, vxsi_pruner **pruner);

void vxsi_reads_pruned_channel(vxsi_launch *launch, vxsi_pruned_channel *member,
                               const vxsi_pruner *pruner, uint32_t channel);

/* Classifies the nodes, and builds the topology. Its leaves have their old masks. */
vxs_status vxsi_pruner_build(vxsi_pruner *pruner, vxsi_topology **topology);

/* Makes the masks' voxels inactive background, in a grid whose leaves and masks are the caller's
 * alone. */
vxs_status vxsi_erase_voxels(vxs_grid *grid, const vxs_array *erased);

/* Lets the leaves that this would empty become background. */
vxs_status vxsi_classify_erased(vxsi_pruner *pruner, const vxs_array *erased);

#endif
