/* The map between the world and index space. */
#ifndef VOXSPAN_VIEW_SPACE_H
#define VOXSPAN_VIEW_SPACE_H

#include "numbers.h"

/* A point in index space: a voxel's centre, plus from 0 to just under 1 along each axis. Unlike
 * three floats, it loses no precision far from the origin. */
typedef struct vxs_position {
    vxs_coord voxel;
    vxs_float3 offset;
} vxs_position;

/* A vxs_transform, prepared for use in both directions. */
typedef struct vxs_map {
    /* All is private. */
    double to_world[3][4];
    double to_index[3][3]; /* the inverse of the first three columns */
    /* A frustum first takes index k to the depth z = (k - first_k) z_step, and then indices i and j
     * to their distances from the middle, times spread + z widening. */
    double middle[2], first_k, z_step, spread, widening;
    uint32_t is_frustum;
} vxs_map;

VXSI_INLINE float vxsi_split_coordinate(double coordinate, int32_t *voxel)
{
    coordinate = VXSI_GREATER(coordinate, (double)VXS_COORD_MIN);
    coordinate = VXSI_LESSER(coordinate, (double)VXS_COORD_MAX);
    *voxel = (int32_t)coordinate;
    *voxel -= *voxel > coordinate;
    float offset = (float)(coordinate - *voxel);
    return VXSI_LESSER(offset, VXSI_UNDER_ONE);
}

/* Index coordinates beyond the 32-bit range stop at its ends. NaN goes to the lower end. */
VXSI_INLINE vxs_position vxs_position_of(vxs_double3 index)
{
    vxs_position position;
    position.offset.x = vxsi_split_coordinate(index.x, &position.voxel.x);
    position.offset.y = vxsi_split_coordinate(index.y, &position.voxel.y);
    position.offset.z = vxsi_split_coordinate(index.z, &position.voxel.z);
    return position;
}

/* The position as index coordinates. */
VXSI_INLINE vxs_double3 vxs_position_index(vxs_position position)
{
    return vxs_double3_of(position.voxel.x + (double)position.offset.x,
                          position.voxel.y + (double)position.offset.y,
                          position.voxel.z + (double)position.offset.z);
}

VXSI_INLINE double vxsi_row_dot(const double *row, vxs_double3 vector)
{
    return row[0] * vector.x + row[1] * vector.y + row[2] * vector.z;
}

/* Maps a point in index space to the world. */
VXSI_INLINE vxs_double3 vxs_map_to_world(const vxs_map *map, vxs_double3 index)
{
    if (map->is_frustum) {
        double z = (index.z - map->first_k) * map->z_step;
        double spread = map->spread + z * map->widening;
        index = vxs_double3_of((index.x - map->middle[0]) * spread,
                               (index.y - map->middle[1]) * spread, z);
    }
    return vxs_double3_of(vxsi_row_dot(map->to_world[0], index) + map->to_world[0][3],
                          vxsi_row_dot(map->to_world[1], index) + map->to_world[1][3],
                          vxsi_row_dot(map->to_world[2], index) + map->to_world[2][3]);
}

/* For an affine map: the change in index that goes with a step in the world. */
VXSI_INLINE vxs_double3 vxs_map_direction_to_index(const vxs_map *map, vxs_double3 direction)
{
    return vxs_double3_of(vxsi_row_dot(map->to_index[0], direction),
                          vxsi_row_dot(map->to_index[1], direction),
                          vxsi_row_dot(map->to_index[2], direction));
}

/* Maps a point in the world to index space. */
VXSI_INLINE vxs_double3 vxs_map_to_index(const vxs_map *map, vxs_double3 world)
{
    /* The origin is subtracted first, which loses nothing when both are far away. */
    vxs_double3 index = vxs_map_direction_to_index(
        map, vxs_double3_of(world.x - map->to_world[0][3], world.y - map->to_world[1][3],
                            world.z - map->to_world[2][3]));
    if (map->is_frustum) {
        double spread = map->spread + index.z * map->widening;
        index = vxs_double3_of(index.x / spread + map->middle[0], index.y / spread + map->middle[1],
                               index.z / map->z_step + map->first_k);
    }
    return index;
}

/* Converts a gradient at a position from index space to world space. */
VXSI_INLINE vxs_double3 vxs_map_gradient_to_world(const vxs_map *map, vxs_position at,
                                                  vxs_float3 gradient)
{
    double x = gradient.x;
    double y = gradient.y;
    double z = gradient.z;
    if (map->is_frustum) {
        vxs_double3 index = vxs_position_index(at);
        double spread = map->spread + (index.z - map->first_k) * map->z_step * map->widening;
        x /= spread;
        y /= spread;
        z = z / map->z_step -
            (x * (index.x - map->middle[0]) + y * (index.y - map->middle[1])) * map->widening;
    }
    const double(*rows)[3] = map->to_index;
    return vxs_double3_of(rows[0][0] * x + rows[1][0] * y + rows[2][0] * z,
                          rows[0][1] * x + rows[1][1] * y + rows[2][1] * z,
                          rows[0][2] * x + rows[1][2] * y + rows[2][2] * z);
}

#endif
