/* The values and traits of the voxels around a leaf, from which its sites are found. */
#ifndef VXSI_FIELD_DISTANCE_SURROUNDINGS_H
#define VXSI_FIELD_DISTANCE_SURROUNDINGS_H

#include "field/distance/interface.h"
#include "field/distance/traits_kernels.h"

typedef struct vxsi_surface_sites_args {
    vxsi_channel_view values;
    vxsi_span traits;
    const vxsi_ref *neighbours;
    vxsi_site_metric metric;
    float per_voxel;
    bool may_be_distances;
    const uint32_t *hops; /* see vxsi_site_request */
    uint32_t most_hops, doubtful_hops;
    float film_side;
    vxsi_packed_site *sites;
    uint32_t *counts;
    vxsi_interface *interfaces;
    uint8_t *sides;
} vxsi_surface_sites_args;

/* A leaf and the cells around it. Voxels are from the leaf's origin, and at most 8 outside it. */
typedef struct vxsi_surroundings {
    bool doubtful;   /* a surface has gone from here */
    float film_side; /* if that was a film, the sign of the values that measure it; else 0 */
    const vxsi_surface_sites_args *args;
    const vxsi_ref *around;
    const float *values;
    const uint32_t *traits;
    uint32_t rough_count; /* of the leaf's voxels beside the surface that are not smooth */
    bool
        is_plain; /* the surface crosses the leaf, and all within two voxels are smooth distances */
} vxsi_surroundings;

VXSI_FN bool vxsi_is_in_leaf(vxs_coord at)
{
    return (uint32_t)(at.x | at.y | at.z) < 8;
}

VXSI_FN vxsi_ref vxsi_ref_near(const vxsi_surroundings *near, vxs_coord at)
{
    return near->around[vxsi_neighbour(at.x >> 3, at.y >> 3, at.z >> 3)];
}

VXSI_FN float vxsi_value_near(const vxsi_surroundings *near, vxs_coord at)
{
    return vxsi_is_in_leaf(at)
               ? near->values[vxs_voxel_offset(at)]
               : vxsi_cell_value(vxsi_cell_of(&near->args->values, vxsi_ref_near(near, at)),
                                 vxs_voxel_offset(at));
}

/* In voxels. */
VXSI_FN float vxsi_height_near(const vxsi_surroundings *near, vxs_coord at)
{
    return vxsi_value_near(near, at) * near->args->per_voxel;
}

VXSI_FN uint32_t vxsi_traits_near(const vxsi_surroundings *near, vxs_coord at)
{
    if (vxsi_is_in_leaf(at)) {
        return near->traits[vxs_voxel_offset(at)];
    }
    vxsi_ref ref = vxsi_ref_near(near, at);
    return vxsi_is_leaf(ref) ? ((const uint32_t *)vxsi_span_at(
                                   &near->args->traits, ref,
                                   VXS_LEAF_VOXELS * sizeof(uint32_t)))[vxs_voxel_offset(at)]
                             : 0;
}

/* The voxels within two and a half of one, nearest first. Each digit of a step is 2 too large. */
enum { VXSI_NEARBY = 81 };

VXSI_FN vxs_coord vxsi_nearby_step(int32_t i)
{
    static const uint16_t STEPS[VXSI_NEARBY] = {
        0x222, 0x122, 0x212, 0x221, 0x223, 0x232, 0x322, 0x112, 0x121, 0x123, 0x132, 0x211,
        0x213, 0x231, 0x233, 0x312, 0x321, 0x323, 0x332, 0x111, 0x113, 0x131, 0x133, 0x311,
        0x313, 0x331, 0x333, 0x022, 0x202, 0x220, 0x224, 0x242, 0x422, 0x012, 0x021, 0x023,
        0x032, 0x102, 0x120, 0x124, 0x142, 0x201, 0x203, 0x210, 0x214, 0x230, 0x234, 0x241,
        0x243, 0x302, 0x320, 0x324, 0x342, 0x412, 0x421, 0x423, 0x432, 0x011, 0x013, 0x031,
        0x033, 0x101, 0x103, 0x110, 0x114, 0x130, 0x134, 0x141, 0x143, 0x301, 0x303, 0x310,
        0x314, 0x330, 0x334, 0x341, 0x343, 0x411, 0x413, 0x431, 0x433};
    return vxs_coord_of((STEPS[i] >> 8) - 2, (STEPS[i] >> 4 & 15) - 2, (STEPS[i] & 15) - 2);
}

VXSI_FN uint32_t vxsi_traits_nearby(const vxsi_surroundings *near, vxs_coord from, int32_t i)
{
    return vxsi_traits_near(near, vxsi_coord_sum(from, vxsi_nearby_step(i)));
}

/* Whether enough voxels near this one hold exact distances, and lack some other traits. */
VXSI_FN bool vxsi_is_near_exact(const vxsi_surroundings *near, uint32_t voxel, uint32_t enough,
                                uint32_t lacking)
{
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    uint32_t found = 0;
    for (int32_t i = 0; i < VXSI_NEARBY && found < enough; i++) {
        found += (vxsi_traits_nearby(near, at, i) & (VXSI_EXACT | lacking)) == VXSI_EXACT;
    }
    return found == enough;
}

/* Whether a rough voxel lies among distances, which then describe the surface better than it can.
 */
VXSI_FN bool vxsi_is_among_distances(const vxsi_surroundings *near, uint32_t voxel)
{
    return vxsi_is_near_exact(near, voxel, 1, 0);
}

VXSI_FN vxs_float3 vxsi_place_of(const vxsi_surroundings *near, vxs_coord at)
{
    return vxsi_float3_times(vxsi_float3_from(at), near->args->metric.sides);
}

/* The voxel at or below a point, after a shift in voxels along every axis. */
VXSI_FN vxs_coord vxsi_voxel_below(const vxsi_surroundings *near, vxs_float3 point, float shift)
{
    vxs_float3 index = vxsi_float3_times(point, near->args->metric.per_side);
    return vxs_coord_of((int32_t)floorf(index.x + shift), (int32_t)floorf(index.y + shift),
                        (int32_t)floorf(index.z + shift));
}

/* Voxel i of the 4-cube around a point. */
VXSI_FN vxs_coord vxsi_voxel_around(vxs_coord below, uint32_t i)
{
    return vxsi_cube_origin(vxs_coord_of(below.x - 1, below.y - 1, below.z - 1), i, 0, 2);
}

/* The shape of a site on a face that may end within a voxel. If values are only to be raised, a
 * disc that overhangs does less harm than a gap. */
VXSI_FN uint32_t vxsi_least_shape(const vxsi_surroundings *near)
{
    return near->args->hops ? VXSI_FLAT_DISC - 1U : (uint32_t)VXSI_POINT_SHAPE;
}

#endif
