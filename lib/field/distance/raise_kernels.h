/* Kernels that raise values which fall short of the distance to the surface. */
#ifndef VXSI_FIELD_DISTANCE_RAISE_KERNELS_H
#define VXSI_FIELD_DISTANCE_RAISE_KERNELS_H

#include "field/distance/resolve.h"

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
        const vxsi_plane_bits bits = vxsi_plane_bits_of(args->interfaces + leaf, x);
        VXSI_SIMD
        for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
            size_t voxel = x * 64 + (size_t)column * VXSI_LANES + VXSI_LANE;
            float value = values[voxel];
            float distance =
                vxsi_min(crease_gain * plane.distances[column] - 1.8F, plane.distances[column]);
            float firm =
                vxsi_column_bit(bits.doubted, column) ? 0.5F * VXSI_KEEP_TOLERANCE : INFINITY;
            float limit = vxsi_column_bit(bits.beside, column) ? beside_limit : INFINITY;
            float tolerance = limit < INFINITY ? firm : plane.gaps[column] + VXSI_KEEP_TOLERANCE;
            distance = vxsi_min(distance, limit);
            bool raises =
                (distance > fabsf(value) * units.per_voxel + tolerance) & (side * value >= 0);
            values[voxel] = (raises | (fabsf(value) == VXSI_UNKNOWN_DISTANCE))
                                ? vxsi_band_value(&units, distance, value < 0)
                                : value;
        }
    }
}

typedef struct vxsi_straighten_creases_args {
    vxsi_stencil stencil;
    float background;
    float scale; /* to voxels, and negative after an inward offset */
} vxsi_straighten_creases_args;

/* Where two faces are almost equally near, the nearest site may be on the farther one, and the
 * distance is a little long. The values in a line from the other face's side extrapolate exactly.
 */
VXSI_STENCIL_KERNEL(straighten_creases, float, VXSI_CROSS, 3,
                    const vxsi_straighten_creases_args *args, vxsi_patch patch)
{
    float value = vxsi_at(patch, 0, 0, 0);
    float most = 0;
    VXSI_UNROLL
    for (int face = 0; face < 6; face++) {
        int way = face % 2 ? 1 : -1;
        float first = vxsi_along(patch, face / 2, way);
        float second = vxsi_along(patch, face / 2, 2 * way);
        float third = vxsi_along(patch, face / 2, 3 * way);
        float excess = (value - 2 * first + second) * args->scale;
        bool is_line = (fabsf((first - 2 * second + third) * args->scale) < 0.006F) &
                       (fabsf(third) < args->background);
        bool is_crease =
            (vxsi_along(patch, face / 2, -way) - 2 * value + first) * args->scale < -0.15F;
        most = (is_line & is_crease & (excess > 0.006F) & (excess < 0.09F)) ? vxsi_max(most, excess)
                                                                            : most;
    }
    return value - most / args->scale;
}

#endif
