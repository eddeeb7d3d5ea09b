/* Choosing a trimesh's origin, and finding how finely its floats can place a vertex. */
#ifndef VXSI_OPS_MESHING_WORLD_MAP_H
#define VXSI_OPS_MESHING_WORLD_MAP_H

#include "geometry/trimesh.h"
#include "ops/meshing/to_world.h"

#include <voxspan/transform.h>

/* For vertices within bounds in index space. Fails if floats cannot keep them apart. */
vxs_status vxsi_world_map_fit(const vxs_transform *transform, const vxsi_bounds *voxels,
                              vxsi_world_map *map, double origin[3]);

#endif
