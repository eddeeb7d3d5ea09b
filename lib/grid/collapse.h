/* Turning leaves into tiles. */
#ifndef VXSI_GRID_COLLAPSE_H
#define VXSI_GRID_COLLAPSE_H

#include "grid/builder.h"
#include "grid/grid.h"

/* leaf_marks has a byte for each leaf: the mark of what it becomes. A stored tile takes the value
 * of its leaf's first voxel. */
vxs_status vxsi_grid_collapse(const vxs_grid *grid, const vxs_array *leaf_marks, vxs_grid **result);

/* Turns a float grid's uniform, wholly active leaves into tiles, unless the original has them. */
vxs_status vxsi_grid_collapse_filled(const vxs_grid *grid, const vxsi_topology *original,
                                     vxs_grid **result);

vxs_status vxsi_apply_leaf_marks(const vxsi_stage *stage, const vxsi_topology *topology,
                                 const vxs_array *leaf_marks);

#endif
