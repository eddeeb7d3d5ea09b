/* Kernels that write a band's distances and closest points. */
#ifndef VXSI_FIELD_DISTANCE_DISTANCE_KERNELS_H
#define VXSI_FIELD_DISTANCE_DISTANCE_KERNELS_H

#include "field/distance/resolve.h"
#include "field/mapping.h"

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
    const uint32_t *hops; /* if not NULL, only the leaves at 0 are written, and are the source */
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

/* How far a computed distance may be below and above a value that is kept. */
typedef struct vxsi_leeway {
    float below, above;
} vxsi_leeway;

/* A surface that stays must keep its crossings, even beside a crease. A small value there
 * cannot be far short, so a longer distance there is a gap between sites. */
VXSI_FN vxsi_leeway vxsi_leeway_of(vxsi_plane_bits bits, uint32_t column, float height,
                                   float distance, float gap, bool stays)
{
    uint32_t is_creased = vxsi_column_bit(bits.creased, column);
    float trust = (is_creased | vxsi_column_bit(bits.pinned, column)) ? VXSI_PINNED_TOLERANCE : 0;
    float usual = vxsi_max(vxsi_min(gap, 0.01F + 0.2F * distance), trust);
    float above = (is_creased & (height < 0.6F)) ? 0.8F : usual;
    above = vxsi_column_bit(bits.doubted, column) ? VXSI_KEEP_TOLERANCE : above;
    vxsi_leeway leeway = {(is_creased & stays) ? INFINITY : usual,
                          (is_creased & stays) ? INFINITY : above};
    return leeway;
}

/* Each voxel's signed distance less the offset. It keeps the source's value where that agrees. */
VXSI_RESIDENT_TEAM_KERNEL(6, signed_distances, const vxsi_signed_distances_args *args,
                          uint64_t leaf)
{
    if (args->hops && args->hops[leaf]) {
        return;
    }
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
    vxsi_cell source = {results, 0};
    if (!args->hops) {
        source = vxsi_cell_of(&args->source, ref);
    }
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
        vxsi_plane_bits bits = vxsi_plane_bits_of(interface, x);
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
        }
        if (args->has_mask) {
            vxsi_mask_offsets(args, &plane, origin, offsets);
        }
        VXSI_SIMD
        for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
            float value = values[column];
            float height = fabsf(value) * units.per_voxel;
            float limit = vxsi_column_bit(bits.beside, column) ? beside_limit : INFINITY;
            float distance = vxsi_min(plane.distances[column], limit);
            float excess = distance - height;
            vxsi_leeway leeway = vxsi_leeway_of(bits, column, height, distance, plane.gaps[column],
                                                args->offset == 0);
            bool keeps = (fabsf(value) < args->largest_kept) & (height <= limit) &
                         (-excess < leeway.below) & (excess < leeway.above);
            float computed =
                value < 0 ? -vxsi_max(distance * units.voxel, FLT_MIN) : distance * units.voxel;
            results[x * 64 + (size_t)column * VXSI_LANES + VXSI_LANE] =
                vxsi_max(vxsi_min((keeps ? value : computed) - offsets[column], units.background),
                         -units.background);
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
