/* Extending a grid's values beyond its active set, onto leaves that the caller chooses. */
#ifndef VXSI_FIELD_DISTANCE_EXTEND_H
#define VXSI_FIELD_DISTANCE_EXTEND_H

#include "grid/grid.h"

/* In voxels: beyond any distance within the 32-bit range, and still small enough to square. */
#define VXSI_ANY_DISTANCE 1e15

/* A grid, with the border of its active set made searchable. */
typedef struct vxsi_extension vxsi_extension;

void vxsi_extension_release(vxsi_extension *extension);
VXSI_DEFINE_OWNED(vxsi_extension, vxsi_extension_release)

vxs_status vxsi_extension_create(const vxs_grid *grid, vxsi_extension **extension);

/* The grid's topology, with leaves in place of the borders of its active tiles. */
const vxsi_topology *vxsi_extension_source(const vxsi_extension *extension);

/* The grid on a new topology that has only that one's tiles, and whose masks this fills in. In its
 * leaves, the voxels within reach of an active one are active too, with the value of the nearest.
 */
vxs_status vxsi_extension_fill(const vxsi_extension *extension, vxsi_topology *topology,
                               double reach, vxs_grid **result);

#endif
