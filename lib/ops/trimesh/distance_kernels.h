/* Kernels that find the leaves near faces, and each voxel's distance to them. */
#ifndef VXSI_OPS_TRIMESH_DISTANCE_KERNELS_H
#define VXSI_OPS_TRIMESH_DISTANCE_KERNELS_H

#include "geometry/bvh_walk.h"
#include "grid/marks.h"
#include "ops/trimesh/winding_kernels.h"

#include <float.h>

typedef struct vxsi_mark_pieces_args {
    vxsi_marks marks;
    vxsi_bvh_view bvh;
    float reach;
    uint64_t first;
} vxsi_mark_pieces_args;

VXSI_FN bool vxsi_piece_reaches_cell(const vxsi_face_piece *piece, vxs_coord cell, float reach)
{
    const float *normal = piece->axes[2];
    vxsi_face_distance middle =
        vxsi_distance_to_face(piece, (float)cell.x + 4, (float)cell.y + 4, (float)cell.z + 4);
    float height = middle.height - 0.5F * (normal[0] + normal[1] + normal[2]);
    return middle.squared < (reach + 7) * (reach + 7) &&
           fabsf(height) < reach + 3.51F * (fabsf(normal[0]) + fabsf(normal[1]) + fabsf(normal[2]));
}

VXSI_ITEM_KERNEL(mark_pieces, const vxsi_mark_pieces_args *args, uint64_t item)
{
    uint64_t number = args->first + item;
    const vxsi_boxes *boxes = args->bvh.boxes.nodes + number / VXSI_BVH_WIDTH;
    int32_t side = 1 << vxsi_slot_shift(args->marks.level);
    int32_t low[3];
    int32_t high[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double reach = (double)args->reach;
        low[axis] =
            (int32_t)ceil((double)boxes->least[axis][number % VXSI_BVH_WIDTH] - reach) & -side;
        high[axis] = (int32_t)floor((double)boxes->most[axis][number % VXSI_BVH_WIDTH] + reach);
    }
    vxs_coord at;
    for (at.x = low[0]; at.x <= high[0]; at.x += side) {
        for (at.y = low[1]; at.y <= high[1]; at.y += side) {
            for (at.z = low[2]; at.z <= high[2]; at.z += side) {
                if (side > 8 ||
                    vxsi_piece_reaches_cell(args->bvh.pieces + number, at, args->reach)) {
                    vxsi_mark(&args->marks, at, VXSI_MARK_CHILD);
                }
            }
        }
    }
}

/* A team measures a block of 2 by 4 by 4 voxels. */
enum { VXSI_LEAF_BLOCKS = 16 };

/* Where a block starts in its leaf. Four in a row make up two planes of x. */
VXSI_FN uint32_t vxsi_block_offset(uint64_t number)
{
    return (uint32_t)((number >> 2 & 3) << 7 | (number >> 1 & 1) << 5 | (number & 1) << 2);
}

VXSI_FN vxs_coord vxsi_block_voxel(uint32_t i)
{
    return vxs_coord_of((int32_t)(i >> 4), (int32_t)(i >> 2 & 3), (int32_t)(i & 3));
}

/* Squared distances: to any face, to those that a voxel is within 45 degrees of the front of, and
 * to those that it is directly behind. */
typedef struct vxsi_block {
    float corner[3];
    float contact; /* faces this much beyond the nearest count too; 0 if only that is wanted */
    float x[VXSI_SHARE], y[VXSI_SHARE], z[VXSI_SHARE];
    float nearest[VXSI_SHARE], before[VXSI_SHARE], behind[VXSI_SHARE];
} vxsi_block;

/* The squared distance from a box to another that starts at a corner and is so many voxels long. */
VXSI_FN float vxsi_box_gap(const vxsi_boxes *boxes, uint32_t box, float x, float y, float z,
                           vxs_coord size)
{
    x = vxsi_max(vxsi_max(boxes->least[0][box] - x - (float)size.x, x - boxes->most[0][box]), 0);
    y = vxsi_max(vxsi_max(boxes->least[1][box] - y - (float)size.y, y - boxes->most[1][box]), 0);
    z = vxsi_max(vxsi_max(boxes->least[2][box] - z - (float)size.z, z - boxes->most[2][box]), 0);
    return fmaf(x, x, fmaf(y, y, z * z));
}

VXSI_FN float vxsi_box_size(const vxsi_boxes *boxes, uint32_t box)
{
    return (boxes->most[0][box] - boxes->least[0][box]) +
           (boxes->most[1][box] - boxes->least[1][box]) +
           (boxes->most[2][box] - boxes->least[2][box]);
}

/* A squared distance, lengthened to take in the faces that touch the nearest one. */
VXSI_FN float vxsi_with_touch(float squared, float touch)
{
    float distance = sqrtf(squared) + touch;
    return distance * distance;
}

VXSI_FN float vxsi_block_farthest(const vxsi_block *block)
{
    uint32_t most = 0;
    VXSI_TEAM_FOR (i, 32) {
        uint32_t bits = vxsi_float_bits(block->nearest[VXSI_OWN(i)]);
        most = bits > most ? bits : most;
    }
    return vxsi_with_touch(vxsi_bits_float((uint32_t)vxsi_team_max(most)),
                           block->contact + (float)VXSI_TOUCH);
}

VXSI_FN void vxsi_block_update(vxsi_block *block, const vxsi_face_piece *piece, float farthest)
{
    if (!piece->is_whole) {
        float limit = sqrtf(farthest) + 3;
        if (vxsi_distance_to_face(piece, block->corner[0], block->corner[1] + 1,
                                  block->corner[2] + 2)
                .squared > limit * limit + 1) {
            return;
        }
    }
    if (block->contact == 0) {
        VXSI_TEAM_FOR (i, 32) {
            uint32_t own = VXSI_OWN(i);
            block->nearest[own] = vxsi_min(
                vxsi_distance_to_face(piece, block->x[own], block->y[own], block->z[own]).squared,
                block->nearest[own]);
        }
        return;
    }
    VXSI_TEAM_FOR (i, 32) {
        uint32_t own = VXSI_OWN(i);
        vxsi_face_distance near =
            vxsi_distance_to_face(piece, block->x[own], block->y[own], block->z[own]);
        bool is_before = (near.height > 0) & (2 * near.height * near.height > near.squared);
        bool is_behind = (near.height < 0) & near.over;
        block->nearest[own] = vxsi_min(near.squared, block->nearest[own]);
        block->before[own] = vxsi_min(is_before ? near.squared : FLT_MAX, block->before[own]);
        block->behind[own] = vxsi_min(is_behind ? near.squared : FLT_MAX, block->behind[own]);
    }
}

/* Of some boxes, those that could be nearer to any voxel than what it has. */
VXSI_FN uint32_t vxsi_block_candidates(const vxsi_block *block, const vxsi_boxes *boxes,
                                       uint32_t some)
{
    for (uint32_t left = some; left; left &= left - 1) {
        uint32_t box = vxsi_lowest_bit(left);
        uint32_t closer = 0;
        VXSI_VOTE(
            closer, i,
            vxsi_box_gap(boxes, box, block->x[VXSI_OWN(i)], block->y[VXSI_OWN(i)],
                         block->z[VXSI_OWN(i)], vxs_coord_of(0, 0, 0)) <
                vxsi_with_touch(block->nearest[VXSI_OWN(i)], block->contact + (float)VXSI_TOUCH));
        some &= closer ? ~0U : ~(1U << box);
    }
    return some;
}

/* Where many faces are in reach, one from each box gives bounds that rule out most boxes. */
VXSI_FN void vxsi_block_search(vxsi_block *block, const vxsi_bvh_view *bvh, float reach)
{
    const float *corner = block->corner;
    float farthest = reach * reach;
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&bvh->boxes, &walk);
        VXSI_VOTE(hits, i,
                  vxsi_box_gap(boxes, i, corner[0], corner[1], corner[2], vxsi_block_voxel(31)) <
                      farthest);
        uint32_t sampled = hits;
        if (walk.level && hits) {
            VXSI_VOTE(sampled, i, vxsi_box_size(boxes, i) < 3 * reach);
            sampled &= hits;
        }
        for (uint32_t left = sampled; left; left &= left - 1) {
            vxsi_block_update(
                block, bvh->pieces + vxsi_walk_primitive(&walk, vxsi_lowest_bit(left)), farthest);
        }
        farthest = sampled ? vxsi_min(vxsi_block_farthest(block), farthest) : farthest;
        hits = walk.level ? (hits & ~sampled) | vxsi_block_candidates(block, boxes, sampled) : hits;
    }
}

/* The caller sets each voxel's nearest to the most that matters. */
VXSI_FN void vxsi_block_measure(vxsi_block *block, vxs_coord corner, const vxsi_bvh_view *bvh,
                                float reach)
{
    block->corner[0] = (float)corner.x;
    block->corner[1] = (float)corner.y;
    block->corner[2] = (float)corner.z;
    VXSI_TEAM_FOR (i, 32) {
        vxs_coord at = vxsi_coord_sum(corner, vxsi_block_voxel(i));
        block->x[VXSI_OWN(i)] = (float)at.x;
        block->y[VXSI_OWN(i)] = (float)at.y;
        block->z[VXSI_OWN(i)] = (float)at.z;
        block->before[VXSI_OWN(i)] = block->behind[VXSI_OWN(i)] = FLT_MAX;
    }
    vxsi_block_search(block, bvh, reach);
}

typedef struct vxsi_measure_blocks_args {
    vxsi_bvh_view bvh;
    const vxs_coord *origins;
    const float *sides; /* negative inside. NULL: all is outside, or as the values say */
    float *values;
    float reach, shift; /* in voxels; the shift is taken from each distance */
    float voxel, background;
    float contact;
    bool lowering; /* the values are distances already, and change only where these are less */
    const uint32_t *hops; /* if not NULL, leaves beyond most_hops are skipped */
    uint32_t most_hops;
    /* If not NULL, a leaf's word is set where a face may be buried or a hole capped. Its values
     * must then be measured again. */
    uint32_t *doubts;
    /* No face is outside on both sides, so a voxel outside is nearest to an exposed one. It is then
     * measured despite doubts, and not again among the hops. */
    bool is_union;
} vxsi_measure_blocks_args;

/* Says whether any lane doubts its voxels, and if so marks the leaf. */
VXSI_FN bool vxsi_doubt_leaf(const vxsi_measure_blocks_args *args, uint64_t leaf, uint32_t doubts)
{
    bool doubted = args->doubts && vxsi_team_any(doubts != 0);
    if (doubted && VXSI_LANE == 0) {
        vxsi_atomic_or32(args->doubts + leaf, 1);
    }
    return doubted;
}

/* A voxel that seems outside but lies on a face may be between two that touch. */
VXSI_FN bool vxsi_needs_measuring(const vxsi_measure_blocks_args *args, bool is_doubted, float side,
                                  const float *value)
{
    if (!args->is_union || side < 0) {
        return !is_doubted;
    }
    return !args->hops || *value <= (args->contact + (float)VXSI_TOUCH) * args->voxel;
}

VXSI_TEAM_KERNEL(measure_blocks, const vxsi_measure_blocks_args *args, uint64_t item)
{
    uint64_t leaf = item / VXSI_LEAF_BLOCKS;
    uint32_t first = vxsi_block_offset(item);
    float limit = args->reach * args->reach;
    if (args->hops && args->hops[leaf] > args->most_hops) {
        return;
    }
    float sides[VXSI_SHARE];
    float values[VXSI_SHARE];
    const float *given = args->lowering ? args->values : args->sides;
    uint64_t start = leaf * VXS_LEAF_VOXELS + first;
    uint32_t doubts = 0;
    VXSI_TEAM_FOR (i, 32) {
        sides[VXSI_OWN(i)] = given ? given[start + vxs_voxel_offset(vxsi_block_voxel(i))] : 1;
    }
    VXSI_TEAM_FOR (i, 32) {
        doubts |= fabsf(fabsf(vxsi_winding_of(sides[VXSI_OWN(i)]) - 0.5F) - 0.5F) > 0.25F;
    }
    bool is_doubted = vxsi_doubt_leaf(args, leaf, doubts);
    vxsi_block block;
    uint32_t wanted[VXSI_SHARE];
    uint32_t any_wanted = 0;
    VXSI_TEAM_FOR (i, 32) {
        wanted[VXSI_OWN(i)] =
            vxsi_needs_measuring(args, is_doubted, sides[VXSI_OWN(i)],
                                 args->values + start + vxs_voxel_offset(vxsi_block_voxel(i)));
        block.nearest[VXSI_OWN(i)] = wanted[VXSI_OWN(i)] ? limit : 0;
        any_wanted |= wanted[VXSI_OWN(i)];
    }
    if (!vxsi_team_any(any_wanted)) {
        return;
    }
    block.contact = args->doubts && !is_doubted ? args->contact : 0;
    vxsi_block_measure(&block, vxsi_voxel_coord(args->origins[leaf], first), &args->bvh,
                       args->reach);
    VXSI_TEAM_FOR (i, 32) {
        uint32_t own = VXSI_OWN(i);
        /* A voxel on a face is outside, whichever way rounding went. */
        float squared = block.nearest[own] > 1e-9F ? block.nearest[own] : 0;
        bool inside = sides[own] < 0;
        float value =
            squared < limit ? (sqrtf(squared) - args->shift) * args->voxel : args->background;
        value = args->lowering ? vxsi_min(value, fabsf(sides[own])) : value;
        values[own] = inside & (args->lowering | (squared > 0)) ? -vxsi_max(value, FLT_MIN) : value;
        /* Very near a face, rounding decides the side. */
        float tied = ((squared < limit) & (squared > 1e-4F))
                         ? vxsi_with_touch(squared, inside ? args->contact : (float)VXSI_TOUCH)
                         : 0;
        doubts |= (inside ? block.before[own] : block.behind[own]) < tied;
    }
    VXSI_TEAM_FOR (i, 32) {
        if (wanted[VXSI_OWN(i)]) {
            args->values[start + vxs_voxel_offset(vxsi_block_voxel(i))] = values[VXSI_OWN(i)];
        }
    }
    vxsi_doubt_leaf(args, leaf, doubts);
}

#endif
