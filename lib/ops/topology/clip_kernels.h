/* Kernels that cut a grid to a box. They visit only the grid's own nodes, never the box's faces. */
#ifndef VXSI_OPS_TOPOLOGY_CLIP_KERNELS_H
#define VXSI_OPS_TOPOLOGY_CLIP_KERNELS_H

#include "grid/marks.h"
#include "kernel/team.h"
#include "ops/topology/clip_box.h"

/* The cover of a slot. The corners alone would keep cells beside an oblique edge of the box. */
VXSI_FN int vxsi_clip_slot_cover(const vxsi_clip_box *box, vxs_coord origin, int level)
{
    int cover = vxsi_clip_cover(box, origin, vxsi_slot_shift(level));
    bool holds_some =
        cover != VXSI_CLIP_CUT || level != VXSI_LEVEL_LOWER || !box->oblique || box->margin > 0;
    for (uint32_t i = 0; i < VXS_LEAF_VOXELS && !holds_some; i++) {
        holds_some = vxsi_clip_cover(box, vxsi_voxel_coord(origin, i), 0);
    }
    return holds_some ? cover : (int)VXSI_CLIP_OUTSIDE;
}

typedef struct vxsi_mark_clipped_args {
    vxsi_marks marks;
    vxsi_clip_box box;
    vxsi_index source;
    const vxs_coord *nodes;
} vxsi_mark_clipped_args;

/* The slot is one of the source's root, or of the new level below that. */
VXSI_FN void vxsi_mark_clipped_slot(const vxsi_mark_clipped_args *args, uint64_t slot)
{
    int level = args->marks.level;
    vxs_coord at = vxsi_slot_origin(level == VXSI_LEVEL_ROOT ? &args->source : &args->marks.index,
                                    args->nodes, level, slot);
    int cover = vxsi_clip_slot_cover(&args->box, at, level);
    if (cover == VXSI_CLIP_OUTSIDE) {
        return;
    }
    uint32_t mark = cover == VXSI_CLIP_CUT
                        ? (uint32_t)VXSI_MARK_CHILD
                        : vxsi_mark_of(vxsi_index_descend(&args->source, at, level));
    if (level == VXSI_LEVEL_ROOT) {
        vxsi_mark_root(&args->marks, at, mark);
    } else {
        vxsi_mark_slot(&args->marks, slot, mark);
    }
}

/* An item is a slot of the source's root, or a word of the new level below that. */
VXSI_ITEM_KERNEL(mark_clipped, const vxsi_mark_clipped_args *args, uint64_t item)
{
    int level = args->marks.level;
    uint64_t first = item;
    uint64_t bits = 1;
    if (level == VXSI_LEVEL_UPPER || level == VXSI_LEVEL_LOWER) {
        first = item * 64;
        vxs_coord at = vxsi_slot_origin(&args->marks.index, args->nodes, level, first);
        vxsi_ref node = vxsi_index_descend(&args->source, at, level - 1);
        bits = UINT64_MAX;
        if (!(node & VXSI_REF_TILE)) {
            vxsi_index_word word = args->source.words[level][vxsi_node_slot(level, node, at) >> 6];
            vxs_coord origin = args->nodes[first >> 3 * vxsi_node_bits(level)];
            bits = word.child | word.stored | word.flag;
            if (bits && vxsi_clip_cover(&args->box, origin, vxsi_slot_shift(level - 1)) ==
                            VXSI_CLIP_INSIDE) {
                uint64_t *kinds = args->marks.words + item * VXSI_MARK_KINDS;
                kinds[0] = word.child;
                kinds[1] = word.stored;
                kinds[2] = word.flag;
                return;
            }
        }
    }
    for (; bits; bits &= bits - 1) {
        vxsi_mark_clipped_slot(args, first + vxsi_lowest_bit(bits));
    }
}

typedef struct vxsi_find_clipped_args {
    vxsi_clip_box box;
    const vxs_coord *origins;
    vxs_mask *outside;
} vxsi_find_clipped_args;

VXSI_TEAM_KERNEL(find_clipped, const vxsi_find_clipped_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    if (vxsi_clip_cover(&args->box, origin, 3) == VXSI_CLIP_INSIDE) {
        VXSI_TEAM_FOR (x, 8) {
            args->outside[leaf].words[x] = 0;
        }
        return;
    }
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t states = 0;
        VXSI_TEAM_FOR (bit, 64) {
            int cover = vxsi_clip_cover(&args->box, vxsi_voxel_coord(origin, x * 64 + bit), 0);
            states |= vxsi_team_ballot(cover == VXSI_CLIP_OUTSIDE, bit);
        }
        if (VXSI_LANE == 0) {
            args->outside[leaf].words[x] = states;
        }
    }
}

VXSI_FN double vxsi_distance_to_faces(const vxsi_faces *faces, vxs_double3 at)
{
    const double point[3] = {at.x, at.y, at.z};
    double farthest = -HUGE_VAL;
    double squares = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double beyond =
            vxsi_max_double(faces->low[axis] - point[axis], point[axis] - faces->high[axis]) *
            faces->unit[axis];
        farthest = vxsi_max_double(beyond, farthest);
        squares += beyond > 0 ? beyond * beyond : 0;
    }
    return farthest > 0 ? sqrt(squares) : farthest;
}

typedef struct vxsi_clip_solid_args {
    vxsi_clip_box box;
    const vxs_coord *origins;
    float *leaves;
    double background; /* the value at the margin */
} vxsi_clip_solid_args;

VXSI_TEAM_KERNEL(clip_solid, const vxsi_clip_solid_args *args, uint64_t leaf)
{
    const vxsi_clip_box *box = &args->box;
    vxs_coord origin = args->origins[leaf];
    if (vxsi_clip_cover(box, origin, 3) == VXSI_CLIP_INSIDE) {
        return;
    }
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    double slope = args->background / box->margin;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        vxs_coord voxel = vxsi_voxel_coord(origin, i);
        vxs_double3 at = vxs_double3_of(voxel.x, voxel.y, voxel.z);
        double distance = vxsi_distance_to_faces(&box->index, at);
        if (box->oblique) {
            distance = vxsi_max_double(
                vxsi_distance_to_faces(&box->world, vxs_map_to_world(&box->map, at)), distance);
        }
        distance = vxsi_max_double(vxsi_min_double(distance, box->margin), -box->margin);
        values[i] = vxsi_max((float)(distance * slope) + 0, values[i]);
    }
}

#endif
