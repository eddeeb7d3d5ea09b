/* Kernels that turn the nearest sites of a leaf's voxels into distances and closest points. */
#ifndef VXSI_FIELD_DISTANCE_DISTANCE_KERNELS_H
#define VXSI_FIELD_DISTANCE_DISTANCE_KERNELS_H

#include "field/band_units.h"
#include "field/distance/interface.h"
#include "field/distance/search.h"
#include "field/mapping.h"
#include "kernel/totals.h"

/* For a lane's voxels that share an x. The points are in index space, from the leaf's origin. */
typedef struct vxsi_closest_plane {
    float distances[VXSI_COLUMNS]; /* infinite where no site is in reach */
    float points[3][VXSI_COLUMNS];
    float gaps[VXSI_COLUMNS]; /* how much too long each distance may be */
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

/* The image of a closest point under a map from index space. */
VXSI_FN vxs_double3 vxsi_map_closest(const vxsi_affine *map, const vxsi_closest_plane *plane,
                                     vxs_coord origin, uint32_t column)
{
    vxs_double3 index = {origin.x + (double)plane->points[0][column],
                         origin.y + (double)plane->points[1][column],
                         origin.z + (double)plane->points[2][column]};
    return vxs_double3_of(vxsi_row_dot(map->rows[0], index) + map->rows[0][3],
                          vxsi_row_dot(map->rows[1], index) + map->rows[1][3],
                          vxsi_row_dot(map->rows[2], index) + map->rows[2][3]);
}

/* The bit of a lane's column in the two words for one x, as 0 or 1. */
VXSI_FN uint32_t vxsi_column_bit(uint32_t low, uint32_t high, uint32_t column)
{
    uint32_t place = vxsi_column_voxel(0, column);
    return (place < 32 ? low : high) >> (place & 31) & 1;
}

/* However thin the band, the voxels beside the surface must stay within it. */
VXSI_FN float vxsi_beside_limit(const vxsi_band_units *units, const vxsi_site_view *view)
{
    return vxsi_min(0.999F * units->background * units->per_voxel, view->bvh.metric.longest);
}

typedef struct vxsi_signed_distances_args {
    vxsi_site_view view;
    vxsi_index index;
    vxsi_channel_view source;
    vxsi_span interfaces;
    float largest_kept;
    vxsi_band_units units; /* with the result's background */
    float least, reach;    /* of the distances that the result needs */
    float covered;         /* the value of voxels nearer than the least */
    float offset;          /* in world units */
    bool has_mask;         /* whose sample at the closest point scales the offset */
    vxsi_affine to_mask;
    vxsi_index mask_index;
    vxsi_channel_view mask;
    const vxs_coord *origins;
    float *leaves;
} vxsi_signed_distances_args;

VXSI_FN void vxsi_mask_offsets(const vxsi_signed_distances_args *args,
                               const vxsi_closest_plane *plane, vxs_coord origin,
                               float offsets[VXSI_COLUMNS])
{
    vxs_accessor accessor = vxsi_accessor_over(&args->mask_index, &args->mask);
    VXSI_ROLLED
    for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
        offsets[column] =
            plane->distances[column] <= args->reach
                ? args->offset * vxs_sample_trilinear(&accessor, 0,
                                                      vxs_position_of(vxsi_map_closest(
                                                          &args->to_mask, plane, origin, column)))
                : 0;
    }
}

/* Each voxel's signed distance less the offset. It keeps the source's value where that agrees. */
VXSI_TEAM_KERNEL(signed_distances, const vxsi_signed_distances_args *args, uint64_t leaf)
{
    const vxsi_band_units units = args->units;
    vxs_coord origin = args->origins[leaf];
    float *results = args->leaves + leaf * VXS_LEAF_VOXELS;
    vxsi_nearest nearest;
    if (!vxsi_find_nearest(&nearest, &args->view, origin, args->least, args->reach)) {
        VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
            results[i] = args->covered;
        }
        return;
    }
    vxsi_ref ref = vxsi_index_find(&args->index, origin);
    vxsi_cell source = vxsi_cell_of(&args->source, ref);
    const vxsi_interface *interface =
        source.leaf
            ? (const vxsi_interface *)vxsi_span_at(&args->interfaces, ref, sizeof(vxsi_interface))
            : NULL;
    float beside_limit =
        args->offset == 0 ? vxsi_beside_limit(&units, &args->view) : args->view.bvh.metric.longest;
    VXSI_ROLLED
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_closest_plane plane;
        float values[VXSI_COLUMNS];
        float offsets[VXSI_COLUMNS];
        uint32_t bits[4] = {0, 0, 0, 0};
        vxsi_resolve_plane(&plane, &nearest, &args->view, origin, x);
        VXSI_SIMD
        for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
            values[column] = source.tile;
            offsets[column] = args->offset;
        }
        if (interface) {
            VXSI_SIMD
            for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
                values[column] = source.leaf[x * 64 + (size_t)column * VXSI_LANES + VXSI_LANE];
            }
            memcpy(bits, interface->voxels + 2 * (size_t)x, 2 * sizeof *bits);
            memcpy(bits + 2, interface->pinned + 2 * (size_t)x, 2 * sizeof *bits);
        }
        if (args->has_mask) {
            vxsi_mask_offsets(args, &plane, origin, offsets);
        }
        VXSI_SIMD
        for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
            float value = values[column];
            float height = fabsf(value) * units.per_voxel;
            float limit = vxsi_column_bit(bits[0], bits[1], column) ? beside_limit : INFINITY;
            float distance = vxsi_min(plane.distances[column], limit);
            float excess = distance - height;
            float slack = 0.01F + 0.2F * distance;
            float pinned = vxsi_column_bit(bits[2], bits[3], column) ? VXSI_PINNED_TOLERANCE : 0;
            bool keeps = (fabsf(value) < args->largest_kept) & (height <= limit) &
                         (-excess < vxsi_max(vxsi_min(VXSI_KEEP_TOLERANCE, slack), pinned)) &
                         (excess < vxsi_max(vxsi_min(plane.gaps[column], slack), pinned));
            float computed =
                value < 0 ? -vxsi_max(distance * units.voxel, FLT_MIN) : distance * units.voxel;
            results[x * 64 + (size_t)column * VXSI_LANES + VXSI_LANE] =
                vxsi_max(vxsi_min((keeps ? value : computed) - offsets[column], units.background),
                         -units.background);
        }
    }
}

typedef struct vxsi_start_hops_args {
    vxsi_totals totals; /* one sum: the flagged leaves */
    const uint8_t *flags;
    uint32_t flag_bytes; /* for each leaf */
    uint32_t *hops;
} vxsi_start_hops_args;

VXSI_ITEM_KERNEL(start_hops, const vxsi_start_hops_args *args, uint64_t leaf)
{
    uint32_t any = 0;
    for (uint32_t i = 0; i < args->flag_bytes; i++) {
        any |= args->flags[leaf * args->flag_bytes + i];
    }
    args->hops[leaf] = any ? 0 : INT32_MAX;
    vxsi_total_add(&args->totals, leaf, 0, any != 0);
}

typedef struct vxsi_count_hops_args {
    vxsi_span before;
    const vxsi_ref *neighbours;
    uint32_t *hops;
} vxsi_count_hops_args;

/* One round of counting the steps through neighbouring leaves to the nearest flagged one. */
VXSI_ITEM_KERNEL(count_hops, const vxsi_count_hops_args *args, uint64_t leaf)
{
    uint32_t least = INT32_MAX;
    for (uint64_t i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxsi_ref ref = args->neighbours[leaf * VXSI_NEIGHBOURS + i];
        uint32_t hops = vxsi_is_leaf(ref) ? *(const uint32_t *)vxsi_span_at(&args->before, ref,
                                                                            sizeof(uint32_t)) +
                                                (i != VXSI_CENTRE)
                                          : INT32_MAX;
        least = hops < least ? hops : least;
    }
    args->hops[leaf] = least;
}

typedef struct vxsi_raise_distances_args {
    vxsi_site_view view;
    const vxsi_interface *interfaces;
    const uint32_t *hops;
    uint32_t most_hops;
    vxsi_band_units units;
    float reach;
    float side; /* the sign of the values to raise, or 0 for both */
    bool keeps_creases;
    const vxs_coord *origins;
    float *leaves;
} vxsi_raise_distances_args;

/* Raises each value that is clearly less than its distance, except beside the surface. Kept creases
 * stay as they are up to 2 voxels from a right angle, and are exact from 3. */
VXSI_TEAM_KERNEL(raise_distances, const vxsi_raise_distances_args *args, uint64_t leaf)
{
    if (args->hops[leaf] > args->most_hops) {
        return;
    }
    const vxsi_band_units units = args->units;
    float side = args->side;
    float beside_limit = vxsi_beside_limit(&units, &args->view);
    float crease_gain = args->keeps_creases ? 1.6F : INFINITY;
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    vxsi_nearest nearest;
    vxsi_find_nearest(&nearest, &args->view, args->origins[leaf], 0, args->reach);
    VXSI_ROLLED
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_closest_plane plane;
        vxsi_resolve_plane(&plane, &nearest, &args->view, args->origins[leaf], x);
        const uint32_t *beside = args->interfaces[leaf].voxels + 2 * (size_t)x;
        const uint32_t *doubted = args->interfaces[leaf].doubted + 2 * (size_t)x;
        const uint32_t bits[4] = {beside[0], beside[1], doubted[0], doubted[1]};
        VXSI_SIMD
        for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
            size_t voxel = x * 64 + (size_t)column * VXSI_LANES + VXSI_LANE;
            float value = values[voxel];
            float distance =
                vxsi_min(crease_gain * plane.distances[column] - 1.8F, plane.distances[column]);
            float firm =
                vxsi_column_bit(bits[2], bits[3], column) ? 0.5F * VXSI_KEEP_TOLERANCE : INFINITY;
            float limit = vxsi_column_bit(bits[0], bits[1], column) ? beside_limit : INFINITY;
            float tolerance = limit < INFINITY ? firm : plane.gaps[column] + VXSI_KEEP_TOLERANCE;
            distance = vxsi_min(distance, limit);
            bool raises =
                (distance > fabsf(value) * units.per_voxel + tolerance) & (side * value >= 0);
            values[voxel] = raises | (fabsf(value) == VXSI_UNKNOWN_DISTANCE)
                                ? vxsi_band_value(&units, distance, value < 0)
                                : value;
        }
    }
}

typedef struct vxsi_closest_points_args {
    vxsi_site_view view;
    float reach;
    vxsi_affine to_world;
    const vxs_coord *origins;
    const vxs_mask *masks;
    float *points[3];
} vxsi_closest_points_args;

VXSI_TEAM_KERNEL(closest_points, const vxsi_closest_points_args *args, uint64_t leaf)
{
    vxsi_nearest nearest;
    vxsi_find_nearest(&nearest, &args->view, args->origins[leaf], 0, args->reach);
    VXSI_ROLLED
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_closest_plane plane;
        vxsi_resolve_plane(&plane, &nearest, &args->view, args->origins[leaf], x);
        VXSI_GPU_UNROLL
        for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
            uint32_t voxel = vxsi_column_voxel(x, column);
            vxs_double3 point =
                vxsi_map_closest(&args->to_world, &plane, args->origins[leaf], column);
            VXSI_UNROLL
            for (int c = 0; c < 3; c++) {
                args->points[c][leaf * VXS_LEAF_VOXELS + voxel] =
                    vxs_mask_test(&args->masks[leaf], voxel) ? (float)vxsi_component(point, c) : 0;
            }
        }
    }
}

#endif
