/* Turns the nearest sites of a leaf's voxels into distances and closest points, a plane at a time.
 */
#ifndef VXSI_FIELD_DISTANCE_RESOLVE_H
#define VXSI_FIELD_DISTANCE_RESOLVE_H

#include "field/band_units.h"
#include "field/distance/interface.h"
#include "field/distance/search.h"

/* For a lane's voxels that share an x. The points are in index space, from the leaf's origin. */
typedef struct vxsi_closest_plane {
    float distances[VXSI_COLUMNS]; /* infinite where no site is in reach */
    float points[3][VXSI_COLUMNS];
    float gaps[VXSI_COLUMNS]; /* how far off each distance may be */
} vxsi_closest_plane;

VXSI_FN void vxsi_resolve_plane(vxsi_closest_plane *plane, const vxsi_nearest *nearest,
                                const vxsi_site_view *view, vxs_coord origin, uint32_t x)
{
    uint32_t lows[VXSI_COLUMNS];
    uint32_t highs[VXSI_COLUMNS];
    const vxsi_packed_site *sites = NULL;
    vxs_float3 step = {0, 0, 0};
    uint32_t known = VXSI_NO_LEAF;
    VXSI_GPU_UNROLL
    for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
        uint32_t leaf = nearest->leaves[x][column];
        if (leaf != known && leaf != VXSI_NO_LEAF) {
            sites = vxsi_sites_of(view, leaf);
            step = vxsi_step_between(view->bvh.leaves[leaf].origin, origin);
            known = leaf;
        }
        vxsi_packed_site site = {0, 0};
        if (leaf != VXSI_NO_LEAF) {
            site = sites[vxsi_key_site(nearest->keys[x][column])];
        }
        lows[column] = site.low;
        highs[column] = site.high;
        plane->points[0][column] = step.x;
        plane->points[1][column] = step.y;
        plane->points[2][column] = step.z;
    }
    if (!vxsi_team_any(known != VXSI_NO_LEAF)) {
        VXSI_SIMD
        for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
            plane->distances[column] = INFINITY;
            plane->gaps[column] = 0;
        }
        return;
    }
    const vxsi_site_metric metric = view->bvh.metric;
    VXSI_SIMD
    for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
        int32_t place = (int32_t)vxsi_column_voxel(0, column);
        vxsi_packed_site site = {lows[column], highs[column]};
        vxs_float3 index = vxsi_site_index(site);
        float px = plane->points[0][column] + index.x;
        float py = plane->points[1][column] + index.y;
        float pz = plane->points[2][column] + index.z;
        vxsi_closest closest = vxsi_closest_on_site(
            &metric, site,
            vxsi_float3_times(vxs_float3_of((float)(int32_t)x - px, (float)(place >> 3) - py,
                                            (float)(place & 7) - pz),
                              metric.sides));
        plane->distances[column] =
            nearest->leaves[x][column] == VXSI_NO_LEAF ? INFINITY : closest.distance;
        plane->gaps[column] =
            site.low >> 26 < VXSI_FLAT_DISC ? VXSI_GAP_TOLERANCE : VXSI_KEEP_TOLERANCE;
        plane->points[0][column] = px + closest.slide.x * metric.per_side.x;
        plane->points[1][column] = py + closest.slide.y * metric.per_side.y;
        plane->points[2][column] = pz + closest.slide.z * metric.per_side.z;
    }
}

/* An interface's bits for one x, two words of each kind. */
typedef struct vxsi_word_pair {
    uint32_t low, high;
} vxsi_word_pair;

typedef struct vxsi_plane_bits {
    vxsi_word_pair beside, pinned, creased, doubted;
} vxsi_plane_bits;

VXSI_FN vxsi_plane_bits vxsi_plane_bits_of(const vxsi_interface *interface, size_t x)
{
    vxsi_plane_bits bits = {{0, 0}, {0, 0}, {0, 0}, {0, 0}};
    if (interface) {
        memcpy(&bits.beside, interface->voxels + 2 * x, sizeof bits.beside);
        memcpy(&bits.pinned, interface->pinned + 2 * x, sizeof bits.pinned);
        memcpy(&bits.creased, interface->creased + 2 * x, sizeof bits.creased);
        memcpy(&bits.doubted, interface->doubted + 2 * x, sizeof bits.doubted);
    }
    return bits;
}

/* The bit of a lane's column, as 0 or 1. */
VXSI_FN uint32_t vxsi_column_bit(vxsi_word_pair words, uint32_t column)
{
    uint32_t place = vxsi_column_voxel(0, column);
    return (place < 32 ? words.low : words.high) >> (place & 31) & 1;
}

/* However thin the band, the voxels beside the surface must stay within it. */
VXSI_FN float vxsi_beside_limit(const vxsi_band_units *units, const vxsi_site_view *view)
{
    return vxsi_min(0.999F * units->background * units->per_voxel, view->bvh.metric.longest);
}

#endif
