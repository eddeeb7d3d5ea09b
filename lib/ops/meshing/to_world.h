/* From index space to a trimesh's positions and normals. */
#ifndef VXSI_OPS_MESHING_TO_WORLD_H
#define VXSI_OPS_MESHING_TO_WORLD_H

#include "base/vector.h"
#include "kernel/math.h"

/* x and y are measured from the middle and widened with depth, which leaves an affine map. */
typedef struct vxsi_world_map {
    vxs_double3 middle;
    double growth;       /* 0 unless it is a frustum */
    vxs_double3 axes[3]; /* that map's columns */
    vxs_double3 shift;
    vxs_double3 duals[3]; /* its inverse's rows */
    bool mirrors;
    double ulp;   /* the widest gap between the floats that hold positions */
    double grain; /* in voxels: points this far from each other, or from a line, stay off it */
} vxsi_world_map;

VXSI_FN double vxsi_world_spread(const vxsi_world_map *map, vxs_double3 index)
{
    return 1 + map->growth * (index.z - map->middle.z);
}

VXSI_FN vxs_double3 vxsi_world_position(const vxsi_world_map *map, vxs_double3 index)
{
    double spread = vxsi_world_spread(map, index);
    vxs_double3 from = vxsi_sub(index, map->middle);
    return vxsi_add(
        vxsi_combination(map->axes, vxs_double3_of(from.x * spread, from.y * spread, from.z)),
        map->shift);
}

VXSI_FN vxs_double3 vxsi_world_gradient(const vxsi_world_map *map, vxs_double3 index,
                                        vxs_double3 gradient)
{
    double narrowing = 1 / vxsi_world_spread(map, index);
    vxs_double3 from = vxsi_sub(index, map->middle);
    double x = gradient.x * narrowing;
    double y = gradient.y * narrowing;
    return vxsi_combination(
        map->duals, vxs_double3_of(x, y, gradient.z - map->growth * (from.x * x + from.y * y)));
}

#endif
