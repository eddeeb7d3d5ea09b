/* Kernels that find each leaf's range, cut cubes and slab, and a box around the grid; see
 * acceleration.c. */
#ifndef VXSI_OPS_VIEW_ACCELERATION_KERNELS_H
#define VXSI_OPS_VIEW_ACCELERATION_KERNELS_H

#include "field/cubes.h"
#include "kernel/atomic.h"
#include "kernel/cells.h"
#include "kernel/math.h"
#include "kernel/team.h"

#include <voxspan/view/sample.h>

typedef struct vxsi_bound_leaves_args {
    const vxsi_ref *neighbours;
    vxs_view view;
    vxsi_value_bounds *bounds;
} vxsi_bound_leaves_args;

typedef struct vxsi_key_range {
    int32_t least, greatest;
} vxsi_key_range;

VXSI_FN vxsi_key_range vxsi_widen_range(vxsi_key_range range, float value)
{
    int32_t key = (int32_t)vxsi_flip_negative(vxsi_float_bits(value == value ? value : 0));
    range.least = key < range.least ? key : range.least;
    range.greatest = key > range.greatest ? key : range.greatest;
    return range;
}

VXSI_FN int32_t vxsi_team_max_key(int32_t key)
{
    return (int32_t)((int64_t)vxsi_team_max((uint64_t)((int64_t)key - INT32_MIN)) + INT32_MIN);
}

/* Of the first channel, at an offset in a leaf or tile. */
VXSI_FN float vxsi_compact_value(const vxs_view *view, vxsi_ref ref, uint32_t offset)
{
    return vxsi_decode_voxel(view, view->storage, 0, ref,
                             vxsi_voxel_coord(vxs_coord_of(0, 0, 0), offset));
}

/* A trilinear sample in a leaf also reads the first layer of the cells after it. */
VXSI_FN void vxsi_bound_leaf(const vxsi_bound_leaves_args *args, uint64_t leaf, bool is_float)
{
    const vxsi_ref *neighbours = args->neighbours + leaf * VXSI_NEIGHBOURS;
    const vxs_view *view = &args->view;
    vxsi_key_range range = {INT32_MAX, INT32_MIN};
    VXSI_UNROLL
    for (int after = 0; after < 8; after++) {
        int x = after >> 2;
        int y = after >> 1 & 1;
        int z = after & 1;
        vxsi_ref ref = neighbours[vxsi_neighbour(x, y, z)];
        uint32_t y_count = y ? 1 : 8;
        uint32_t z_count = z ? 1 : 8;
        if (!vxsi_is_leaf(ref)) {
            range = vxsi_widen_range(range, view->tile_values[vxsi_ref_tile(ref)]);
            continue;
        }
        const float *floats = is_float ? vxsi_cell_of(&view->channels[0], ref).leaf : NULL;
        VXSI_TEAM_FOR (i, (x ? 1 : 8) * y_count * z_count) {
            uint32_t offset =
                after ? i / z_count / y_count * 64 + i / z_count % y_count * 8 + i % z_count : i;
            range = vxsi_widen_range(range, is_float ? floats[offset]
                                                     : vxsi_compact_value(view, ref, offset));
        }
    }
    int32_t least = ~vxsi_team_max_key(~range.least);
    int32_t greatest = vxsi_team_max_key(range.greatest);
    if (VXSI_LANE == 0) {
        vxsi_value_bounds bounds = {vxsi_bits_float(vxsi_flip_negative((uint32_t)least)),
                                    vxsi_bits_float(vxsi_flip_negative((uint32_t)greatest))};
        args->bounds[leaf] = bounds;
    }
}

VXSI_TEAM_KERNEL(bound_leaves, const vxsi_bound_leaves_args *args, uint64_t leaf)
{
    vxsi_bound_leaf(args, leaf, true);
}

VXSI_TEAM_KERNEL(bound_compact_leaves, const vxsi_bound_leaves_args *args, uint64_t leaf)
{
    vxsi_bound_leaf(args, leaf, false);
}

typedef struct vxsi_widen_tiles_args {
    const uint16_t *halves;
    float *floats;
} vxsi_widen_tiles_args;

VXSI_ITEM_KERNEL(widen_tiles, const vxsi_widen_tiles_args *args, uint64_t tile)
{
    args->floats[tile] = vxsi_half_to_float(args->halves[tile]);
}

typedef struct vxsi_side_compact_leaves_args {
    vxs_view view;
    uint32_t *sides; /* masks, in halves of words */
} vxsi_side_compact_leaves_args;

VXSI_TEAM_KERNEL(side_compact_leaves, const vxsi_side_compact_leaves_args *args, uint64_t leaf)
{
    vxsi_ref ordinal = args->view.channels[0].leaves.own_first + (uint32_t)leaf;
    for (uint32_t half = 0; half < 16; half++) {
        uint32_t inside = 0;
        VXSI_VOTE(inside, bit, vxsi_compact_value(&args->view, ordinal, 32 * half + bit) < 0);
        if (VXSI_LANE == 0) {
            args->sides[16 * leaf + half] = inside;
        }
    }
}

typedef struct vxsi_mask_cut_cubes_args {
    vxsi_side_view view;
    uint64_t *slabs;
} vxsi_mask_cut_cubes_args;

VXSI_ITEM_KERNEL(mask_cut_cubes, const vxsi_mask_cut_cubes_args *args, uint64_t slab)
{
    vxsi_slab_cubes cubes = vxsi_cubes_of(&args->view, slab);
    args->slabs[slab] = vxsi_cut_cubes(&cubes);
}

typedef struct vxsi_fit_slabs_args {
    vxs_view view;
    const vxs_coord *origins;
    const vxs_mask *cut_cubes;
    vxsi_surface_slab *slabs;
} vxsi_fit_slabs_args;

/* How far a ray's position may be off, in voxels. */
#define VXSI_SLAB_MARGIN 0.01F

/* The gradient in a leaf's most central cut cube. Any direction gives a valid slab, and this one a
 * thin one. */
VXSI_FN vxs_float3 vxsi_gradient_in_leaf(vxs_accessor *accessor, vxs_coord origin,
                                         const vxs_mask *cut)
{
    uint64_t best = 0;
    for (uint32_t x = 0; x < 8; x++) {
        for (uint64_t bits = cut->words[x]; bits; bits &= bits - 1) {
            uint32_t offset = 64 * x + vxsi_lowest_bit(bits);
            vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), offset);
            int32_t nearness = at.x * (7 - at.x) + at.y * (7 - at.y) + at.z * (7 - at.z);
            uint64_t key = (uint64_t)nearness * VXS_LEAF_VOXELS + offset;
            best = key > best ? key : best;
        }
    }
    vxs_position middle = {vxsi_voxel_coord(origin, best % VXS_LEAF_VOXELS), {0.5F, 0.5F, 0.5F}};
    return vxs_gradient_trilinear(accessor, 0, middle);
}

/* Trilinear interpolation is exact for a linear function f. So on the surface, f lies within the
 * range of f less the value at the cut cubes' corners. */
VXSI_FN void vxsi_fit_slab(const vxsi_fit_slabs_args *args, uint64_t leaf, uint32_t storage)
{
    const vxs_mask *cut = &args->cut_cubes[leaf];
    vxs_coord origin = args->origins[leaf];
    vxs_accessor accessor = vxs_accessor_of(&args->view);
    vxsi_accessor_expect(&accessor, storage);
    vxs_float3 gradient = vxsi_gradient_in_leaf(&accessor, origin, cut);
    float least = INFINITY;
    float greatest = -INFINITY;
    bool is_finite = true;
    for (uint32_t x = 0; x < 8; x++) {
        for (uint64_t bits = cut->words[x]; bits; bits &= bits - 1) {
            vxs_coord low = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), 64 * x + vxsi_lowest_bit(bits));
            float values[8];
            vxsi_read_cube(&accessor, 0, vxsi_coord_sum(origin, low), values);
            VXSI_UNROLL
            for (uint32_t i = 0; i < 8; i++) {
                vxs_coord at = vxsi_cube_origin(low, i, 0, 1);
                float gap = gradient.x * (float)at.x + gradient.y * (float)at.y +
                            gradient.z * (float)at.z - values[i];
                is_finite &= fabsf(gap) < 1e30F;
                least = vxsi_min(least, gap);
                greatest = vxsi_max(greatest, gap);
            }
        }
    }
    float half = (greatest - least) / 2 +
                 VXSI_SLAB_MARGIN * (fabsf(gradient.x) + fabsf(gradient.y) + fabsf(gradient.z));
    const vxsi_surface_slab everywhere = {0, 0, 0, 0};
    const vxsi_surface_slab nowhere = {0, 0, 0, 2};
    vxsi_surface_slab fitted = {gradient.x / half, gradient.y / half, gradient.z / half,
                                -(least + greatest) / 2 / half};
    args->slabs[leaf] = is_finite && least > greatest ? nowhere
                        : is_finite && half > 1e-30F  ? fitted
                                                      : everywhere;
}

VXSI_ITEM_KERNEL(fit_slabs, const vxsi_fit_slabs_args *args, uint64_t leaf)
{
    vxsi_fit_slab(args, leaf, VXSI_STORED_FLOATS);
}

VXSI_ITEM_KERNEL(fit_compact_slabs, const vxsi_fit_slabs_args *args, uint64_t leaf)
{
    vxsi_fit_slab(args, leaf, VXSI_STORED_COMPACTLY);
}

typedef struct vxsi_mask_cut_blocks_args {
    const vxsi_index_word *words;
    const vxsi_value_bounds *bounds;
    uint64_t *blocks;
} vxsi_mask_cut_blocks_args;

VXSI_ITEM_KERNEL(mask_cut_blocks, const vxsi_mask_cut_blocks_args *args, uint64_t word)
{
    uint32_t leaf = args->words[word].child_rank;
    uint64_t blocks = 0;
    for (uint64_t slots = args->words[word].child; slots; slots &= slots - 1, leaf++) {
        uint32_t slot = (uint32_t)(word % 64 * 64) + vxsi_lowest_bit(slots);
        uint32_t block =
            vxsi_cube_offset(vxsi_cube_origin(vxs_coord_of(0, 0, 0), slot, 3, 4), 5, 2);
        blocks |= (uint64_t)(args->bounds[leaf].least < 0 && args->bounds[leaf].greatest >= 0)
                  << block;
    }
    if (blocks) {
        vxsi_atomic_or(&args->blocks[word / 64], blocks);
    }
}

/* Six words from zero up: how far the box reaches down each axis, and then up each. */
typedef struct vxsi_widen_extent_args {
    vxsi_index index;
    const vxs_coord *nodes;
    int level;
    uint32_t *reaches;
} vxsi_widen_extent_args;

VXSI_FN uint32_t vxsi_reach_flip(int word)
{
    return word < 3 ? 0x7fffffffU : 0x80000000U;
}

VXSI_ITEM_KERNEL(widen_extent, const vxsi_widen_extent_args *args, uint64_t item)
{
    vxsi_index_word word = args->index.words[args->level][item];
    uint64_t slots = args->level == VXSI_LEVEL_LOWER ? word.child | word.stored | word.flag
                                                     : (word.stored | word.flag) & ~word.child;
    uint32_t last = (1U << vxsi_slot_shift(args->level)) - 1;
    uint32_t reaches[6] = {0};
    for (; slots; slots &= slots - 1) {
        vxs_coord origin = vxsi_slot_origin(&args->index, args->nodes, args->level,
                                            item * 64 + vxsi_lowest_bit(slots));
        VXSI_UNROLL
        for (int i = 0; i < 6; i++) {
            uint32_t reach = ((uint32_t)vxsi_coord_along(origin, i % 3) | (i < 3 ? 0 : last)) ^
                             vxsi_reach_flip(i);
            reaches[i] = reach > reaches[i] ? reach : reaches[i];
        }
    }
    VXSI_UNROLL
    for (int i = 0; i < 6; i++) {
        if (reaches[i] && reaches[i] > vxsi_atomic_load32(&args->reaches[i])) {
            vxsi_atomic_max32(&args->reaches[i], reaches[i]);
        }
    }
}

/* Turns the words into a vxs_box, which is inside out if no slot widened it. */
VXSI_ITEM_KERNEL(finish_extent, const vxsi_widen_extent_args *args, uint64_t item)
{
    (void)item;
    for (int i = 0; i < 6; i++) {
        args->reaches[i] ^= vxsi_reach_flip(i);
    }
}

#endif
