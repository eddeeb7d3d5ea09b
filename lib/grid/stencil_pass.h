/* One pass of a stencil kernel over a float channel. */
#ifndef VXSI_GRID_STENCIL_PASS_H
#define VXSI_GRID_STENCIL_PASS_H

#include "grid/grid.h"
#include "kernel/stencil.h"

/* Declares the kernel's stencil, runs the launch, which is over the grid's leaves, and returns the
 * new leaves. masks chooses the voxels to compute; NULL means the active ones. */
vxs_status vxsi_stencil_pass(vxsi_launch *launch, vxsi_stencil *stencil, const vxs_grid *grid,
                             uint32_t channel, const vxs_array *masks, vxs_array **leaves);

/* The same for a grid with one channel that nobody else has seen: the new leaves replace its own.
 */
vxs_status vxsi_stencil_update(vxsi_launch *launch, vxsi_stencil *stencil, vxs_grid *grid,
                               const vxs_array *masks);

/* Before a pass over channel 0, these declare channels 1 and 2 of a kernel that reads three, or
 * make and declare those of one that writes three. */
void vxsi_stencil_reads_vector(vxsi_launch *launch, vxsi_vector_stencil *stencil,
                               const vxs_grid *grid);
vxs_status vxsi_stencil_writes_vector(vxsi_launch *launch, vxsi_stencil *stencil, vxs_grid *result);

#endif
