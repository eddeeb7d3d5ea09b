/* Winding numbers on cubes of samples; see winding.c. */
#ifndef VXSI_OPS_TRIMESH_WINDING_KERNELS_H
#define VXSI_OPS_TRIMESH_WINDING_KERNELS_H

#include "grid/marks.h"
#include "ops/trimesh/boundary_winding.h"
#include "ops/trimesh/crossings.h"

/* Which winding numbers are inside: those beyond a half either way, odd ones, or those above a
 * half. */
typedef enum vxsi_inside_rule {
    VXSI_NONZERO_RULE,
    VXSI_EVEN_ODD_RULE,
    VXSI_POSITIVE_RULE
} vxsi_inside_rule;

typedef struct vxsi_winding_view {
    vxsi_boundary_view boundary;
    vxsi_inside_rule rule;
} vxsi_winding_view;

/* Negative inside. A point in the plane of a flat sheet has a winding number of a half, and stays
 * outside. The last bit says that the winding number was negated. */
VXSI_FN float vxsi_outsideness(vxsi_inside_rule rule, float winding)
{
    float folded =
        winding - (rule == VXSI_EVEN_ODD_RULE ? 2 * floorf(fmaf(winding, 0.5F, 0.5F)) : 0);
    bool is_mirrored = (folded < 0) & (rule != VXSI_POSITIVE_RULE);
    return vxsi_bits_float((vxsi_float_bits(0.5001F - (is_mirrored ? -folded : folded)) & ~1U) |
                           is_mirrored);
}

/* Its inverse, up to an even number under the even-odd rule. */
VXSI_FN float vxsi_winding_of(float outsideness)
{
    return vxsi_float_bits(outsideness) & 1 ? outsideness - 0.5001F : 0.5001F - outsideness;
}

/* An outsideness that is barely on the other side. */
VXSI_FN float vxsi_just_across(float outsideness)
{
    return vxsi_bits_float(vxsi_float_bits(outsideness < 0 ? 0x1p-17F : -0x1p-17F) |
                           (vxsi_float_bits(outsideness) & 1));
}

/* Where a voxel's winding number is taken. */
VXSI_FN vxs_double3 vxsi_sample_point(vxs_coord voxel)
{
    return vxsi_samples_from(vxsi_coord_vector(voxel), 1).first;
}

/* How much outsideness changes between two samples, apart from the jumps at faces. */
VXSI_FN float vxsi_smooth_change(float from, float to)
{
    return to - from - floorf(to - from + 0.5F);
}

/* A stack is a device's leaves with the same x and y, whatever the gaps between them. Any other
 * cube stands alone. */
typedef struct vxsi_stacking {
    uint32_t below; /* the next leaf down, plus 1; 0 at the bottom */
    uint32_t is_covered;
} vxsi_stacking;

/* The leaves of one device; none if the cubes are not leaves. */
typedef struct vxsi_own_leaves {
    vxsi_index index;
    uint64_t first, count;
} vxsi_own_leaves;

VXSI_FN bool vxsi_is_own_leaf(const vxsi_own_leaves *leaves, vxsi_ref ref)
{
    return vxsi_is_leaf(ref) && ref - leaves->first < leaves->count;
}

typedef struct vxsi_find_crossings_args {
    vxsi_bvh_view bvh;
    vxsi_cubes cubes;
    vxsi_own_leaves leaves;
    int32_t top;           /* no leaf is sought above this */
    vxsi_stacking *stacks; /* zeroed */
    float *steps;
} vxsi_find_crossings_args;

/* Moves a leaf's origin up to the next leaf's, and returns that leaf, or else a tile. */
VXSI_FN vxsi_ref vxsi_rise_to_leaf(const vxsi_index *index, int32_t top, vxs_coord *at)
{
    for (at->z += 8; at->z <= top;) {
        int level = VXSI_LEVEL_ROOT;
        vxsi_ref ref = vxsi_index_descend(index, *at, level);
        while (vxsi_is_leaf(ref) && level < VXSI_LEVEL_LOWER) {
            ref = vxsi_index_enter(index, ++level, ref, *at);
        }
        if (vxsi_is_leaf(ref)) {
            return ref;
        }
        at->z = (at->z | ((1 << vxsi_slot_shift(level)) - 1)) + 1;
    }
    return VXSI_REF_BACKGROUND;
}

/* Links a leaf to the next one up in its stack, and returns how far up that is. */
VXSI_FN double vxsi_stack_leaf(const vxsi_find_crossings_args *args, uint64_t leaf)
{
    vxs_coord origin = args->cubes.parents[leaf];
    vxs_coord at = origin;
    vxsi_ref above = vxsi_rise_to_leaf(&args->leaves.index, args->top, &at);
    if (!vxsi_is_own_leaf(&args->leaves, above)) {
        return VXSI_NO_CEILING;
    }
    if (VXSI_LANE == 0) {
        args->stacks[above - args->leaves.first].below = (uint32_t)leaf + 1;
        args->stacks[leaf].is_covered = 1;
    }
    return at.z - origin.z;
}

VXSI_TEAM_KERNEL(find_crossings, const vxsi_find_crossings_args *args, uint64_t item)
{
    vxsi_samples samples = vxsi_cube_samples(&args->cubes, item);
    double height = args->leaves.count ? vxsi_stack_leaf(args, item) : VXSI_NO_CEILING;
    vxsi_find_crossings(&args->bvh, &samples, samples.first.z + height,
                        args->steps + item * VXS_LEAF_VOXELS);
}

typedef struct vxsi_sum_crossings_args {
    vxsi_winding_view mesh;
    const vxsi_stacking *stacks;
    float *values; /* from steps to counts or, if there is no boundary, to outsideness */
} vxsi_sum_crossings_args;

/* Returns the count at the bottom of the column. */
VXSI_FN float vxsi_sum_column(const vxsi_winding_view *mesh, float above, float *column)
{
    VXSI_UNROLL
    for (int half = 4; half >= 0; half -= 4) {
        vxsi_quad quad = vxsi_quad_load(column + half);
        VXSI_UNROLL
        for (int z = 3; z >= 0; z--) {
            above += quad.at[z];
            quad.at[z] = above;
        }
        VXSI_SIMD
        for (int z = 0; z < 4; z++) {
            quad.at[z] =
                mesh->boundary.counts[0] ? quad.at[z] : vxsi_outsideness(mesh->rule, quad.at[z]);
        }
        vxsi_quad_store(column + half, quad);
    }
    return above;
}

/* The top of a stack does all of it. */
VXSI_TEAM_KERNEL(sum_crossings, const vxsi_sum_crossings_args *args, uint64_t item)
{
    if (args->stacks[item].is_covered) {
        return;
    }
    float counts[2][VXSI_SHARE] = {{0}};
    for (uint64_t next = item + 1; next; next = args->stacks[next - 1].below) {
        float *values = args->values + (next - 1) * VXS_LEAF_VOXELS;
        VXSI_GPU_UNROLL
        for (size_t half = 0; half < 2; half++) {
            VXSI_TEAM_FOR (i, 32) {
                float *count = &counts[half][VXSI_OWN(i)];
                *count = vxsi_sum_column(&args->mesh, *count, values + 8 * (32 * half + i));
            }
        }
    }
}

typedef struct vxsi_add_boundary_args {
    vxsi_winding_view mesh;
    vxsi_cubes cubes;
    vxsi_own_leaves leaves;
    float *values;
} vxsi_add_boundary_args;

/* Whether a leaf is its device's first in its octet, which lies within a lower node. */
VXSI_FN bool vxsi_leads_octet(const vxsi_own_leaves *leaves, vxsi_ref node, vxs_coord octet,
                              uint64_t leaf)
{
    vxsi_ref ref = VXSI_REF_BACKGROUND;
    for (uint32_t cell = 0; !vxsi_is_own_leaf(leaves, ref); cell++) {
        ref = vxsi_index_enter(&leaves->index, VXSI_LEVEL_LOWER, node,
                               vxsi_cube_origin(octet, cell, 3, VXSI_OCTET_BITS));
    }
    return ref == leaves->first + leaf;
}

/* The first leaf of an octet adds the octet's portion of the boundary to them all. */
VXSI_TEAM_KERNEL(add_far_boundary, const vxsi_add_boundary_args *args, uint64_t leaf)
{
    const vxsi_own_leaves *leaves = &args->leaves;
    vxs_coord octet = vxsi_octet_corner(args->cubes.parents[leaf]);
    vxsi_ref node = vxsi_index_descend(&leaves->index, octet, VXSI_LEVEL_UPPER);
    if (!vxsi_leads_octet(leaves, node, octet, leaf)) {
        return;
    }
    vxsi_far_field field;
    vxsi_sum_octet(&args->mesh.boundary, octet, &field);
    for (uint32_t cell = 0; cell < 1U << 3 * VXSI_OCTET_BITS; cell++) {
        vxsi_ref ref = vxsi_index_enter(&leaves->index, VXSI_LEVEL_LOWER, node,
                                        vxsi_cube_origin(octet, cell, 3, VXSI_OCTET_BITS));
        if (vxsi_is_own_leaf(leaves, ref)) {
            vxsi_samples samples = vxsi_cube_samples(&args->cubes, ref - leaves->first);
            vxsi_sample_values far = {{{{0}}}};
            vxsi_interpolate_far_field(&field, &samples, &far);
            vxsi_add_sample_values(&far, args->values + (ref - leaves->first) * VXS_LEAF_VOXELS);
        }
    }
}

/* Whether some samples are inside, but none by more than the error of interpolation. That error
 * alone would leave specks of solid in the plane of a flat sheet. */
VXSI_FN bool vxsi_is_barely_inside(const vxsi_winding_view *mesh, const float *windings)
{
    uint32_t depths = 0;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        float side = vxsi_outsideness(mesh->rule, windings[i]);
        depths |= (uint32_t)(side < 0) | (uint32_t)(side < -1e-3F) << 1;
    }
    return vxsi_team_or(depths) == 1;
}

/* Turns finer sums over the whole boundary into the changes that they make to the windings. */
VXSI_FN void vxsi_take_corrections(vxsi_sample_values *finer, const float *windings)
{
    VXSI_GPU_UNROLL
    for (uint32_t row = 0; row < 16; row++) {
        VXSI_TEAM_FOR (i, 32) {
            float *value = &finer->at[row / 8][row % 8][VXSI_OWN(i)];
            *value = vxsi_smooth_change(windings[(row / 8 * 32 + i) * 8 + row % 8], *value);
        }
    }
}

VXSI_FN void vxsi_add_cube_boundary(const vxsi_add_boundary_args *args, uint64_t item, bool again)
{
    float *windings = args->values + item * VXS_LEAF_VOXELS;
    vxsi_portion portion = args->leaves.count && !again ? VXSI_LEAF_PORTION : VXSI_BOTH_PORTIONS;
    vxsi_cube_sums sums;
    vxsi_sum_cube(vxsi_walk_clusters(&args->mesh.boundary, vxsi_cube_samples(&args->cubes, item),
                                     vxsi_octet_centre(vxsi_cube_corner(&args->cubes, item)),
                                     portion),
                  again ? 3 * VXSI_CLEARANCE : VXSI_CLEARANCE, &sums);
    if (again) {
        vxsi_take_corrections(&sums.near, windings);
    }
    vxsi_add_sample_values(&sums.near, windings);
}

/* Adds the rest, and turns the sums into outsideness. */
VXSI_TEAM_KERNEL(add_boundary, const vxsi_add_boundary_args *args, uint64_t item)
{
    float *values = args->values + item * VXS_LEAF_VOXELS;
    VXSI_ROLLED
    for (int pass = 0; pass < 2; pass++) {
        if (!pass || vxsi_is_barely_inside(&args->mesh, values)) {
            vxsi_add_cube_boundary(args, item, pass);
        }
    }
    vxsi_team_sync();
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        values[i] = vxsi_outsideness(args->mesh.rule, values[i]);
    }
}

typedef struct vxsi_mark_sides_args {
    vxsi_marks marks;
    vxsi_cubes cubes;
    const float *sides;
} vxsi_mark_sides_args;

/* An item is a slot's sample. It needs a child if a cap may pass through it. */
VXSI_ITEM_KERNEL(mark_sides, const vxsi_mark_sides_args *args, uint64_t item)
{
    uint32_t sample = item % VXS_LEAF_VOXELS;
    float side = args->sides[item];
    float change = 0;
    VXSI_UNROLL
    for (uint32_t stride = 1; stride < VXS_LEAF_VOXELS; stride *= 8) {
        uint32_t place = sample / stride % 8;
        change +=
            vxsi_max(fabsf(vxsi_smooth_change(side, args->sides[item - (place ? stride : 0)])),
                     fabsf(vxsi_smooth_change(side, args->sides[item + (place < 7 ? stride : 0)])));
    }
    if (side < change) {
        vxs_coord corner = vxsi_cube_corner(&args->cubes, item / VXS_LEAF_VOXELS);
        vxsi_mark(&args->marks, vxsi_cube_origin(corner, sample, args->cubes.shift, 3),
                  side > -change ? VXSI_MARK_CHILD : VXSI_MARK_INSIDE);
    }
}

#endif
