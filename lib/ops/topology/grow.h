/* Growing a topology, which dilation, filters and band tracking all begin with. */
#ifndef VXSI_OPS_TOPOLOGY_GROW_H
#define VXSI_OPS_TOPOLOGY_GROW_H

#include "grid/grid.h"
#include "kernel/grow.h"

typedef struct vxsi_grow_job {
    vxsi_growth growth; /* here the radius may be of any size */
    /* If not NULL, the leaves that nothing grows into are collapsed as these say, none to a stored
     * tile. See grid/collapse.h. */
    const vxs_array *verdicts;
    const vxs_progress *progress;
} vxsi_grow_job;

/* Before many steps: says whether anything is active, and if so refuses a radius that would leave
 * the 32-bit range, or a result whose least size does not fit. */
vxs_status vxsi_check_growth(const vxs_grid *grid, vxs_coord radius, uint64_t least_bytes,
                             bool *grows);

/* The grid's topology, grown. */
vxs_status vxsi_grow(const vxs_grid *grid, const vxsi_grow_job *job, vxsi_topology **topology);

/* The masks of the voxels that are active in the grown topology but not in its source. */
vxs_status vxsi_grown_voxels(const vxsi_topology *source, vxsi_topology *grown, vxs_array **masks);

#endif
