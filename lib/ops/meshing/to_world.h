/* From index space to a trimesh's positions and normals. */
#ifndef VXSI_OPS_MESHING_TO_WORLD_H
#define VXSI_OPS_MESHING_TO_WORLD_H

#include "kernel/triple.h"

/* x and y are measured from the middle and widened with depth, which leaves an affine map. */
typedef struct vxsi_world_map {
    vxsi_triple middle;
    double growth;       /* 0 unless it is a frustum */
    vxsi_triple axes[3]; /* that map's columns */
    vxsi_triple shift;
    vxsi_triple duals[3]; /* its inverse's rows */
    bool mirrors;
    double ulp;   /* the widest gap between the floats that hold positions */
    double grain; /* in voxels: points this far from each other, or from a line, stay off it */
} vxsi_world_map;

VXSI_FN double vxsi_world_spread(const vxsi_world_map *map, vxsi_triple index)
{
    return 1 + map->growth * (index.z - map->middle.z);
}

VXSI_FN vxsi_triple vxsi_world_position(const vxsi_world_map *map, vxsi_triple index)
{
    double spread = vxsi_world_spread(map, index);
    vxsi_triple from = vxsi_triple_minus(index, map->middle);
    return vxsi_triple_sum(
        vxsi_triple_mix(map->axes, vxsi_triple_of(from.x * spread, from.y * spread, from.z)),
        map->shift);
}

VXSI_FN vxsi_triple vxsi_world_gradient(const vxsi_world_map *map, vxsi_triple index,
                                        vxsi_triple gradient)
{
    double narrowing = 1 / vxsi_world_spread(map, index);
    vxsi_triple from = vxsi_triple_minus(index, map->middle);
    double x = gradient.x * narrowing;
    double y = gradient.y * narrowing;
    return vxsi_triple_mix(
        map->duals, vxsi_triple_of(x, y, gradient.z - map->growth * (from.x * x + from.y * y)));
}

#endif
