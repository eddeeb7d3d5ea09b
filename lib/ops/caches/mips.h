/* Coarser copies of a grid, for the operations that build on them. */
#ifndef VXSI_OPS_CACHES_MIPS_H
#define VXSI_OPS_CACHES_MIPS_H

#include "grid/grid.h"

/* Replaces a grid of floats with the means of its blocks of eight voxels. */
vxs_status vxsi_halve(vxs_grid **grid, vxs_edge edge);

/* The voxel at the centre of each block whose side is 2^level. */
vxs_status vxsi_pick_coarser(const vxs_grid *grid, uint32_t level, vxs_edge edge,
                             vxs_grid **result);

#endif
