/* Growing and shrinking a topology. Dilation, filters and band tracking all begin with this. */
#ifndef VXSI_FIELD_GROW_H
#define VXSI_FIELD_GROW_H

#include "field/growth.h"
#include "grid/grid.h"

typedef struct vxsi_grow_job {
    vxsi_growth growth; /* here the radius may be of any size */
    const vxs_progress *progress;
    /* For split_tiles with no radius: an inactive tile of equal values counts as the same. */
    bool only_values;
} vxsi_grow_job;

/* Before many steps: says whether anything is active, and if so refuses a radius that would leave
 * the 32-bit range, or a result whose least size does not fit. */
vxs_status vxsi_check_growth(const vxs_grid *grid, vxs_coord radius, uint64_t least_bytes,
                             bool *grows);

/* The grid's topology, grown. */
vxs_status vxsi_grow(const vxs_grid *grid, const vxsi_grow_job *job, vxsi_topology **topology);

/* For one float a voxel: the source with leaves at the neighbours that a word for each leaf has
 * bits for. Its other leaves are collapsed as the leaf_marks say, unless those are NULL; see
 * grid/collapse.h. The ends are as for vxsi_shares_of_leaves. The masks are left undefined. */
vxs_status vxsi_add_leaves(const vxsi_topology *source, const vxs_array *wanted,
                           const vxs_array *leaf_marks, const double *ends,
                           vxsi_topology **topology);

/* Grows masks of the topology's leaves, or shrinks them, by at most a cell. Its active tiles count
 * as set. */
vxs_status vxsi_dilate_masks(vxsi_topology *topology, const vxs_array *before, vxsi_growth growth,
                             bool shrinks, vxs_array *after);

/* The active set shrunk by at most a cell, with leaves where that cuts into a tile. The source's
 * leaves are first collapsed as the leaf_marks say. */
vxs_status vxsi_shrink_step(const vxsi_topology *source, vxsi_growth growth,
                            const vxs_array *leaf_marks, size_t value_bytes,
                            vxsi_topology **topology);

/* Checks a count of neighbours, 0 for six, and gives the axes of a vxsi_growth. */
vxs_status vxsi_axes_of_neighbours(uint32_t neighbours, int *axes);

#endif
