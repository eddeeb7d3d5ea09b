/* Kernels that find the walls and gaps which pass between voxels; see lost.c. */
#ifndef VXSI_OPS_TRIMESH_LOST_KERNELS_H
#define VXSI_OPS_TRIMESH_LOST_KERNELS_H

#include "kernel/float3.h"
#include "kernel/stencil.h"
#include "kernel/totals.h"
#include "ops/trimesh/thin_parts.h"

/* A wall may be a pin or a speck, and a gap a hole. A sheet has no thickness. */
enum { VXSI_LOST_WALLS, VXSI_LOST_GAPS, VXSI_LOST_SHEETS, VXSI_LOST_KINDS };

typedef struct vxsi_find_valleys_args {
    vxsi_stencil stencil;
    float voxel;
} vxsi_find_valleys_args;

/* 1 where the distance has a sharp minimum near a face, between two voxels of the same sign. */
VXSI_LIGHT_KERNEL(find_valleys, float, const vxsi_find_valleys_args *args, vxsi_patch patch)
{
    float value = vxsi_at(patch, 0, 0, 0);
    uint32_t found = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float before = vxsi_along(patch, axis, -1);
        float after = vxsi_along(patch, axis, 1);
        found |= ((before < 0) == (value < 0)) & ((after < 0) == (value < 0)) &
                 (fabsf(before + after) - 2 * fabsf(value) >
                  (vxsi_min(fabsf(before), fabsf(after)) > 0.99F * fabsf(value) ? 0.12F : 0.45F) *
                      args->voxel);
    }
    return (found & (fabsf(value) < VXSI_HALF_DIAGONAL * args->voxel)) ? 1.0F : 0.0F;
}

typedef struct vxsi_find_lost_args {
    vxsi_totals totals;    /* a sum of voxels for each kind */
    vxsi_bvh_view bvhs[2]; /* of all faces, and of the exposed ones */
    const uint32_t *hops;  /* the second serves the leaves within most_hops; NULL: none */
    uint32_t most_hops;
    float per_voxel;
    vxsi_channel_view values;
    const vxsi_ref *neighbours;
    const vxs_coord *origins;
    const vxs_mask *sheets; /* may be NULL */
    float *widths; /* the valleys; where a mask is set, they become the width of what is lost */
    vxs_mask *masks[VXSI_LOST_KINDS];
} vxsi_find_lost_args;

/* The space within some distance of a plane. Its point is measured from the leaf's origin. */
typedef struct vxsi_slab {
    vxs_double3 point, normal;
    double half_width;
} vxsi_slab;

/* How many voxels of a cube, from a corner near the leaf, are inside, or else outside: 0, 1 or
 * more. With a slab, only those within it count. */
VXSI_FN uint64_t vxsi_count_side(const vxsi_find_lost_args *args, uint64_t leaf, vxs_coord corner,
                                 int32_t side, bool inside, const vxsi_slab *slab)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    uint64_t found = 0;
    for (uint32_t i = VXSI_LANE; i < (uint32_t)(side * side * side) && found < 2; i += VXSI_LANES) {
        vxs_coord at =
            vxsi_coord_sum(corner, vxs_coord_of((int32_t)i / side / side, (int32_t)i / side % side,
                                                (int32_t)i % side));
        found += (vxsi_value_around(&args->values, around, at) < 0) == inside &&
                 (!slab || fabs(vxsi_dot(vxsi_sub(vxsi_coord_vector(at), slab->point),
                                         slab->normal)) < slab->half_width);
    }
    return vxsi_team_sum(found);
}

VXSI_FN bool vxsi_has_side_within(const vxsi_find_lost_args *args, uint64_t leaf, vxs_coord at,
                                  int32_t radius, bool inside)
{
    return vxsi_count_side(args, leaf, vxsi_coord_sum(at, vxs_coord_of(-radius, -radius, -radius)),
                           2 * radius + 1, inside, NULL);
}

/* Whether a wall whose far side is at some distance in a direction ends before the next voxel. */
VXSI_FN bool vxsi_wall_leaks(const vxsi_find_lost_args *args, uint64_t leaf, vxs_coord at,
                             vxs_double3 way, double distance, bool inside)
{
    int axis = fabs(way.x) > fabs(way.y) ? 0 : 1;
    axis = fabs(vxsi_component(way, axis)) > fabs(way.z) ? axis : 2;
    double rate = vxsi_component(way, axis);
    return distance < fabs(rate) + VXSI_TOUCH &&
           vxsi_count_side(args, leaf, vxsi_coord_sum(at, vxsi_axis_step(axis, rate < 0 ? -1 : 1)),
                           1, inside, NULL);
}

/* The width of what lies beyond a voxel's nearest face, if no voxel holds that; otherwise 0. Faces
 * that meet at 18 degrees or more are a wedge, which loses less than 4 voxels of its tip. */
VXSI_FN float vxsi_lost_width(const vxsi_find_lost_args *args, const vxsi_bvh_view *bvh,
                              uint64_t leaf, vxs_coord at, bool inside)
{
    vxs_double3 voxel = vxsi_coord_vector(vxsi_coord_sum(args->origins[leaf], at));
    const vxsi_face_piece *piece = vxsi_nearest_piece(bvh, voxel);
    if (!piece) {
        return 0;
    }
    vxs_double3 start = vxsi_point_near(piece, voxel);
    vxs_double3 way = vxsi_piece_vector(piece->axes[2]);
    double gap = vxsi_dot(vxsi_sub(start, voxel), way);
    way = vxsi_scale(way, gap > (inside ? -VXSI_TOUCH : VXSI_TOUCH) ? 1 : -1);
    vxsi_far_side far = vxsi_far_side_from(bvh, start, way);
    if (far.width == 0) {
        return 0;
    }
    vxs_double3 middle = vxsi_add_scaled(start, (double)far.width / 2, way);
    vxs_double3 place = vxsi_sub(middle, vxsi_coord_vector(args->origins[leaf]));
    int32_t spare = far.width > 1;
    vxs_coord corner =
        vxs_coord_of((int32_t)floor(place.x) - spare, (int32_t)floor(place.y) - spare,
                     (int32_t)floor(place.z) - spare);
    const vxsi_slab between = {place, way, 0.6 * (double)far.width + 0.05};
    uint64_t held = vxsi_count_side(args, leaf, corner, 2 + 2 * spare, !inside, &between);
    bool leaks =
        held && vxsi_wall_leaks(args, leaf, at, way, fabs(gap) + (double)far.width, inside);
    /* Where a crack's sides overlap, they leave a skin of several faces on the solid. */
    if ((held > 1 - (uint64_t)spare && !leaks) ||
        ((double)far.width < VXSI_COINCIDENT && vxsi_has_side_within(args, leaf, at, 1, !inside))) {
        return 0;
    }
    if (vxsi_is_wall(bvh, middle, way, far)) {
        /* A wall must leak. A pin is broken where it has only one voxel in a cell. */
        return !held || (vxsi_is_broad(bvh, middle, piece) ? leaks : held == 1) ? far.width : 0;
    }
    float depth = held ? 0 : vxsi_pin_depth(bvh, middle, way, far.normal);
    bool is_lost = depth > 0 || (!held && !vxsi_has_side_within(args, leaf, at, 5, !inside));
    return is_lost ? vxsi_max(far.width, depth) : 0;
}

/* Most valleys run past the edge of a thick solid or a wide space, which shows two voxels down the
 * slope. */
VXSI_FN bool vxsi_is_beside_edge(const vxsi_find_lost_args *args, const vxsi_ref *around,
                                 vxs_coord at)
{
    float value = vxsi_value_around(&args->values, around, at) * args->per_voxel;
    float slopes[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        slopes[axis] =
            vxsi_value_around(&args->values, around, vxsi_coord_sum(at, vxsi_axis_step(axis, 1))) -
            vxsi_value_around(&args->values, around, vxsi_coord_sum(at, vxsi_axis_step(axis, -1)));
    }
    vxs_float3 slope =
        vxsi_float3_scale(vxs_float3_of(slopes[0], slopes[1], slopes[2]), 0.5F * args->per_voxel);
    float length = sqrtf(vxsi_float3_square(slope));
    vxs_float3 step = vxsi_float3_scale(slope, (value < 0 ? 1.0F : -1.0F) * (fabsf(value) + 2.2F) /
                                                   vxsi_max(length, 0.4F));
    vxs_coord probe = vxs_coord_of((int32_t)floorf(step.x + 0.5F), (int32_t)floorf(step.y + 0.5F),
                                   (int32_t)floorf(step.z + 0.5F));
    float beyond =
        vxsi_value_around(&args->values, around, vxsi_coord_sum(at, probe)) * args->per_voxel;
    return length > 0.4F && (value < 0 ? beyond : -beyond) > 0.6F;
}

/* Sets the masks' bits for 32 voxels of a leaf. */
VXSI_FN void vxsi_find_lost_in_row(const vxsi_find_lost_args *args, uint64_t leaf, uint32_t row,
                                   uint64_t found[VXSI_LOST_KINDS])
{
    const vxsi_bvh_view *bvh = args->bvhs + (args->hops && args->hops[leaf] <= args->most_hops);
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    float *widths = args->widths + leaf * VXS_LEAF_VOXELS + row;
    uint32_t valleys = 0;
    VXSI_VOTE(valleys, i, widths[i] != 0);
    uint32_t edges = 0;
    VXSI_TEAM_FOR_BITS (bit, valleys) {
        edges |= (uint32_t)vxsi_team_ballot(
            valleys >> bit & 1 &&
                vxsi_is_beside_edge(args, around,
                                    vxsi_voxel_coord(vxs_coord_of(0, 0, 0), row + bit)),
            bit);
    }
    for (valleys &= ~edges; valleys; valleys &= valleys - 1) {
        uint32_t bit = vxsi_lowest_bit(valleys);
        vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), row + bit);
        bool inside = vxsi_value_around(&args->values, around, at) < 0;
        float width = vxsi_lost_width(args, bvh, leaf, at, inside);
        found[inside ? VXSI_LOST_GAPS : VXSI_LOST_WALLS] |= (uint64_t)(width > 0)
                                                            << (row % 64 + bit);
        if (VXSI_LANE == bit % VXSI_LANES) {
            widths[bit] = width;
        }
    }
    uint32_t sheets = args->sheets ? (uint32_t)(args->sheets[leaf].words[row / 64] >> row % 64) : 0;
    for (; sheets; sheets &= sheets - 1) {
        uint32_t bit = vxsi_lowest_bit(sheets);
        vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), row + bit);
        found[VXSI_LOST_SHEETS] |= (uint64_t)!vxsi_has_side_within(args, leaf, at, 2, true)
                                   << (row % 64 + bit);
    }
}

/* The masks start empty, and most leaves have nothing to add. */
VXSI_TEAM_KERNEL(find_lost, const vxsi_find_lost_args *args, uint64_t leaf)
{
    uint32_t any = 0;
    VXSI_GPU_UNROLL
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        any |= vxsi_float_bits(args->widths[leaf * VXS_LEAF_VOXELS + i]);
    }
    bool is_wanted = vxsi_team_any(any != 0) || (args->sheets && args->hops[leaf] <= 1);
    for (uint32_t x = 0; x < 8 && is_wanted; x++) {
        uint64_t found[VXSI_LOST_KINDS] = {0, 0, 0};
        VXSI_ROLLED
        for (uint32_t row = 64 * x; row < 64 * x + 64; row += 32) {
            vxsi_find_lost_in_row(args, leaf, row, found);
        }
        for (uint32_t kind = 0; kind < VXSI_LOST_KINDS && VXSI_LANE == 0; kind++) {
            args->masks[kind][leaf].words[x] = found[kind];
            vxsi_total_add(&args->totals, leaf, kind, vxsi_popcount(found[kind]));
        }
    }
}

/* Sums of voxels and of their widths in 1/65536 voxel; then the greatest of each coordinate, of its
 * negative, and of the negative width, all as ordered numbers. */
enum {
    VXSI_PLACE_VOXELS,
    VXSI_PLACE_WIDTHS,
    VXSI_PLACE_MOST,
    VXSI_PLACE_LEAST = VXSI_PLACE_MOST + 3,
    VXSI_PLACE_NARROWEST = VXSI_PLACE_LEAST + 3,
    VXSI_PLACE_WORDS
};

typedef struct vxsi_describe_place_args {
    vxsi_totals totals;
    const vxs_coord *origins;
    const vxs_mask *lost, *place;
    const float *widths;
} vxsi_describe_place_args;

VXSI_ITEM_KERNEL(describe_place, const vxsi_describe_place_args *args, uint64_t item)
{
    uint64_t leaf = item / 8;
    uint64_t voxels = args->lost[leaf].words[item % 8] & args->place[leaf].words[item % 8];
    for (; voxels; voxels &= voxels - 1) {
        uint32_t offset = (uint32_t)(item % 8) * 64 + vxsi_lowest_bit(voxels);
        vxs_coord at = vxsi_voxel_coord(args->origins[leaf], offset);
        float width = args->widths[leaf * VXS_LEAF_VOXELS + offset];
        vxsi_total_add(&args->totals, item, VXSI_PLACE_VOXELS, 1);
        vxsi_total_add(&args->totals, item, VXSI_PLACE_WIDTHS, (uint64_t)(width * 0x1p16F));
        vxsi_total_max(&args->totals, item, VXSI_PLACE_NARROWEST, vxsi_ordered(-(double)width));
        for (int axis = 0; axis < 3; axis++) {
            double place = vxsi_coord_along(at, axis);
            vxsi_total_max(&args->totals, item, (uint32_t)(VXSI_PLACE_MOST + axis),
                           vxsi_ordered(place));
            vxsi_total_max(&args->totals, item, (uint32_t)(VXSI_PLACE_LEAST + axis),
                           vxsi_ordered(-place));
        }
    }
}

#endif
