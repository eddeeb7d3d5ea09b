/* The acceleration structure that a vxs_view holds for rays: a box around the grid, each leaf's
 * range of values and, for a level set, masks of the cubes that its surface cuts. */
#ifndef VXSI_OPS_VIEW_ACCELERATION_H
#define VXSI_OPS_VIEW_ACCELERATION_H

#include "grid/grid.h"

typedef struct vxsi_acceleration {
    vxs_array *extent, *leaf_bounds, *cut_cubes, *slabs, *cut_blocks;
} vxsi_acceleration;

/* Builds it, unless the grid has one already or is not of floats. The grid keeps it. */
vxs_status vxsi_build_acceleration(const vxs_grid *grid);

/* Its arrays are NULL where it has not been built. */
static inline vxsi_acceleration vxsi_acceleration_of(const vxs_grid *grid)
{
    return grid->cache ? *(const vxsi_acceleration *)grid->cache : (vxsi_acceleration){0};
}

#endif
