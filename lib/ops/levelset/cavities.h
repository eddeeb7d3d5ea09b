/* Filling a level set's cavities: the 6-connected regions of values that are not negative which do
 * not reach infinity. Grids are passed as in field/band.h, and must have plain tiles. */
#ifndef VXSI_OPS_LEVELSET_CAVITIES_H
#define VXSI_OPS_LEVELSET_CAVITIES_H

#include "grid/grid.h"

/* Makes the cavities of a valid, pruned level set solid, and leaves no trace of their walls.
 * Values that no cavity affected keep their bits, and a grid with no cavity stays as it is. */
vxs_status vxsi_fill_cavities(vxs_grid **grid);

/* Only changes their sign, sparing those that hold a voxel of the masks in spared, which may be
 * NULL. flipped gets the masks of the changed voxels, unless there is no cavity to change. */
vxs_status vxsi_turn_cavities(vxs_grid **grid, vxs_array *spared, vxs_array **flipped);

#endif
