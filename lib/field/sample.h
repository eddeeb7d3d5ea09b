/* Trilinear samples of one grid at the voxels of another. */
#ifndef VXSI_FIELD_SAMPLE_H
#define VXSI_FIELD_SAMPLE_H

#include "field/mapping.h"
#include "grid/grid.h"

/* From the index space of one affine transform to that of another. */
vxsi_affine vxsi_affine_between(const vxs_transform *from, const vxs_transform *to);

/* New leaves for the grid's topology, with a float channel of the source at its active voxels and
 * 0 at the others, or at all of them. A staggered source's channels are each read at their faces.
 */
vxs_status vxsi_sample_channel(const vxs_grid *grid, bool all_voxels, const vxs_grid *source,
                               uint32_t channel, vxs_array **leaves);

#endif
