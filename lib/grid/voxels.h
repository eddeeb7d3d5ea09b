/* What the files that build grids from voxels, and read them back, share. */
#ifndef VXSI_GRID_VOXELS_H
#define VXSI_GRID_VOXELS_H

#include "grid/builder.h"
#include "grid/grid.h"

#include <voxspan/build.h>

/* A spec's mark function: a leaf around each coordinate of the vxs_array in context. */
vxs_status vxsi_mark_coords(const vxsi_stage *stage, const void *context);

/* Copies and checks the caller's description of a dense array, and counts its voxels. */
vxs_status vxsi_dense_in(const vxs_dense *theirs, size_t value_size, vxs_dense *dense,
                         uint64_t *count);

/* The number of active voxels, those of tiles included, and their box unless that is NULL. Waits
 * for the devices. */
vxs_status vxsi_count_active(const vxsi_topology *topology, uint64_t *count, vxs_box *box);

#endif
