/* Kernels that cut faces where others cross them, and keep the parts that bound the solid. */
#ifndef VXSI_KERNEL_TRIMESH_FRAGMENTS_H
#define VXSI_KERNEL_TRIMESH_FRAGMENTS_H

#include "kernel/expansion.h"
#include "kernel/trimesh/connect.h"
#include "kernel/trimesh/winding.h"

/* A fragment's fate is one of these, or else the face to cut it by. */
#define VXSI_FRAGMENT_KEPT 0xffffffffU
#define VXSI_FRAGMENT_DROPPED 0xfffffffeU

/* In voxels: a corner this near a plane is on it, and a fragment this short is never cut. */
#define VXSI_ON_PLANE 0x1p-11
#define VXSI_SHORTEST_CUT 0x1p-6

typedef struct vxsi_heights {
    double of[3];
} vxsi_heights;

VXSI_FN vxsi_heights vxsi_heights_over(vxsi_face face, vxsi_double3 origin, vxsi_double3 normal,
                                       double snap)
{
    vxsi_heights heights;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        double height = vxsi_dot(vxsi_minus(face.corners[i], origin), normal);
        heights.of[i] = fabs(height) > snap ? height : 0;
    }
    return heights;
}

VXSI_FN vxsi_heights vxsi_heights_over_face(vxsi_face face, vxsi_face plane)
{
    return vxsi_heights_over(face, plane.corners[0], vxsi_unit(vxsi_face_normal(plane)),
                             VXSI_ON_PLANE);
}

/* Where the edge from a corner to the next one meets the plane. */
VXSI_FN vxsi_double3 vxsi_edge_meets(vxsi_face face, vxsi_heights heights, int from)
{
    int to = (from + 1) % 3;
    return vxsi_step(face.corners[from], heights.of[from] / (heights.of[from] - heights.of[to]),
                     vxsi_minus(face.corners[to], face.corners[from]));
}

typedef struct vxsi_interval {
    double begin, end;
} vxsi_interval;

/* Where a face meets a plane, along a direction in both. */
VXSI_FN vxsi_interval vxsi_chord_of(vxsi_face face, vxsi_heights heights, vxsi_double3 direction)
{
    vxsi_interval chord = {1e300, -1e300};
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        if (heights.of[i] == 0 || heights.of[i] * heights.of[(i + 1) % 3] < 0) {
            double place =
                vxsi_dot(heights.of[i] == 0 ? face.corners[i] : vxsi_edge_meets(face, heights, i),
                         direction);
            chord.begin = vxsi_min_double(chord.begin, place);
            chord.end = vxsi_max_double(chord.end, place);
        }
    }
    return chord;
}

/* Whether another face passes through the fragment's interior, or stands on it. */
VXSI_FN bool vxsi_face_cuts(vxsi_face other, vxsi_face fragment, const vxsi_frame *frame)
{
    vxsi_heights theirs = vxsi_heights_over(other, frame->origin, frame->axes[2], VXSI_TOUCH);
    if (theirs.of[0] * theirs.of[1] > 0 && theirs.of[0] * theirs.of[2] > 0) {
        return false;
    }
    vxsi_heights ours = vxsi_heights_over_face(fragment, other);
    if (ours.of[0] * ours.of[1] >= 0 && ours.of[1] * ours.of[2] >= 0 &&
        ours.of[2] * ours.of[0] >= 0) {
        return false;
    }
    vxsi_double3 direction = vxsi_unit(vxsi_cross(frame->axes[2], vxsi_face_normal(other)));
    vxsi_interval a = vxsi_chord_of(fragment, ours, direction);
    vxsi_interval b = vxsi_chord_of(other, theirs, direction);
    return vxsi_min_double(a.end, b.end) - vxsi_max_double(a.begin, b.begin) > VXSI_ON_PLANE;
}

/* Slabs that hold a fragment: along the three axes, and along those of its frame. */
typedef struct vxsi_slabs {
    float least[3], most[3];
    float middle[3], axes[3][3], reach[3];
} vxsi_slabs;

VXSI_FN vxsi_slabs vxsi_slabs_around(vxsi_face face, const vxsi_frame *frame)
{
    vxsi_double3 least = vxsi_face_least(face);
    vxsi_double3 most = vxsi_face_most(face);
    vxsi_double3 middle = vxsi_step(vxsi_step(frame->origin, frame->base / 2, frame->axes[0]),
                                    frame->height / 2, frame->axes[1]);
    double margin = VXSI_TOUCH + (vxsi_length(middle) + frame->base) * 0x1p-20;
    vxsi_slabs slabs;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        slabs.least[i] = (float)(least.at[i] - margin);
        slabs.most[i] = (float)(most.at[i] + margin);
        slabs.middle[i] = (float)middle.at[i];
        slabs.reach[i] = (float)(margin + (i == 0   ? frame->base / 2
                                           : i == 1 ? frame->height / 2
                                                    : 0));
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            slabs.axes[axis][i] = (float)frame->axes[axis].at[i];
        }
    }
    return slabs;
}

VXSI_FN bool vxsi_slabs_meet(const vxsi_slabs *slabs, const vxsi_boxes *boxes, uint32_t box)
{
    float gaps[3] = {0, 0, 0};
    float reach[3] = {slabs->reach[0], slabs->reach[1], slabs->reach[2]};
    float apart = -1;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        float half = 0.5F * boxes->most[i][box] - 0.5F * boxes->least[i][box];
        float centre = boxes->least[i][box] + half - slabs->middle[i];
        apart = vxsi_max(
            vxsi_max(boxes->least[i][box] - slabs->most[i], slabs->least[i] - boxes->most[i][box]),
            apart);
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            gaps[axis] = fmaf(slabs->axes[axis][i], centre, gaps[axis]);
            reach[axis] = fmaf(fabsf(slabs->axes[axis][i]), half, reach[axis]);
        }
    }
    return (apart <= 0) & (fabsf(gaps[0]) <= reach[0]) & (fabsf(gaps[1]) <= reach[1]) &
           (fabsf(gaps[2]) <= reach[2]);
}

/* One of the faces that cut a fragment, drawn by lot so that few rounds of cuts are needed. */
VXSI_FN uint32_t vxsi_find_cutter(const vxsi_tree *tree, vxsi_face fragment,
                                  const vxsi_frame *frame)
{
    vxsi_slabs slabs = vxsi_slabs_around(fragment, frame);
    uint64_t drawn = 0;
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(tree); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(tree, &walk);
        VXSI_VOTE(hits, i, vxsi_slabs_meet(&slabs, boxes, i));
        for (uint32_t left = walk.level ? 0 : vxsi_own_bits(hits); left; left &= left - 1) {
            uint32_t face = tree->pieces[vxsi_walk_piece(&walk, vxsi_lowest_bit(left))].name.face;
            uint64_t lot = vxsi_scramble(face) << 32 | ~face;
            drawn = lot > drawn && vxsi_face_cuts(tree->faces[face], fragment, frame) ? lot : drawn;
        }
    }
    return ~(uint32_t)vxsi_team_max(drawn);
}

/* Bit 0: just behind a point of a face is inside. Bit 1: just before it is. */
VXSI_FN uint32_t vxsi_sides_of(const vxsi_winder *winder, vxsi_double3 point, vxsi_double3 normal,
                               float counts[2])
{
    vxsi_samples samples[2];
    for (int i = 0; i < 2; i++) {
        samples[i] = vxsi_samples_from(
            vxsi_snapped(vxsi_step(point, i ? VXSI_TOUCH : -VXSI_TOUCH, normal)), 1, 1);
        vxsi_count_crossings(&winder->tree, &samples[i], counts + i);
    }
    /* Eight fill a vector. */
    vxsi_probes probes;
    float windings[8];
    VXSI_TEAM_FOR (i, 8) {
        vxsi_set_probe(&probes, i, i % 2 ? &samples[1] : &samples[0], 0);
        windings[i] = counts[i % 2];
    }
    vxsi_add_rim(winder, &probes, 8, windings);
    uint32_t sides = 0;
    VXSI_TEAM_FOR (i, 2) {
        sides |= (uint32_t)(vxsi_outsideness(winder, windings[i]) < 0) << i;
    }
    return (uint32_t)vxsi_team_or(sides);
}

/* Sums. The area of the fragments that have no inside on either hand is in 1/256 voxel squared. */
enum { VXSI_DROPPED_FRAGMENTS, VXSI_BARE_AREA, VXSI_FRAGMENT_SUMS };

typedef struct vxsi_judge_fragments_args {
    vxsi_totals totals;
    vxsi_winder winder;
    const vxsi_face *fragments;
    bool may_cut;
    float *counts; /* scratch: two a fragment */
    uint32_t *fates;
} vxsi_judge_fragments_args;

VXSI_FN void vxsi_judge_fragments_kernel(const vxsi_judge_fragments_args *args, uint64_t item)
{
    vxsi_face fragment = args->fragments[item];
    vxsi_frame frame = vxsi_frame_of(fragment);
    uint32_t fate = VXSI_FRAGMENT_KEPT;
    uint32_t sides = 1;
    if (vxsi_frame_has_area(&frame)) {
        if (args->may_cut && frame.base > VXSI_SHORTEST_CUT) {
            fate = vxsi_find_cutter(&args->winder.tree, fragment, &frame);
        }
        if (fate == VXSI_FRAGMENT_KEPT) {
            sides = vxsi_sides_of(&args->winder, vxsi_face_centre(fragment), frame.axes[2],
                                  args->counts + 2 * item);
        }
    }
    if (VXSI_LANE == 0) {
        bool dropped = sides == 0 || sides == 3;
        args->fates[item] = dropped ? VXSI_FRAGMENT_DROPPED : fate;
        vxsi_total_add(&args->totals, item, VXSI_DROPPED_FRAGMENTS, dropped);
        vxsi_total_add(&args->totals, item, VXSI_BARE_AREA,
                       sides ? 0 : (uint64_t)(frame.base * frame.height * 128));
    }
}

typedef struct vxsi_sort_fragments_args {
    vxsi_expansion result;
    const vxsi_face *fragments;
    const uint32_t *fates;
    const vxsi_face *cutters; /* NULL: list the kept fragments, and not the parts of the cut ones */
} vxsi_sort_fragments_args;

VXSI_FN void vxsi_sort_fragments_kernel(const vxsi_sort_fragments_args *args, uint64_t item)
{
    uint32_t fate = args->fates[item];
    uint64_t count = 0;
    if (!args->cutters && fate == VXSI_FRAGMENT_KEPT) {
        VXSI_EMIT(args->result, item, count, vxsi_face, args->fragments[item]);
    } else if (args->cutters && fate < VXSI_FRAGMENT_DROPPED) {
        /* The first edge is made one that the plane crosses. It leaves by a corner or an edge. */
        vxsi_face face = args->fragments[item];
        vxsi_heights heights = vxsi_heights_over_face(face, args->cutters[fate]);
        const double *of = heights.of;
        face = vxsi_face_from(face, of[0] * of[1] < 0 ? 0 : of[1] * of[2] < 0 ? 1 : 2);
        heights = vxsi_heights_over_face(face, args->cutters[fate]);
        vxsi_double3 entry = vxsi_edge_meets(face, heights, 0);
        VXSI_UNROLL
        for (int edge = 1; edge < 3; edge++) {
            vxsi_double3 from = face.corners[edge];
            if (of[edge] * of[(edge + 1) % 3] < 0) {
                vxsi_double3 leaving = vxsi_edge_meets(face, heights, edge);
                VXSI_EMIT(args->result, item, count, vxsi_face, vxsi_face_of(entry, from, leaving));
                from = leaving;
            }
            VXSI_EMIT(args->result, item, count, vxsi_face,
                      vxsi_face_of(entry, from, face.corners[(edge + 1) % 3]));
        }
    }
    vxsi_emitted(&args->result, item, count);
}

#endif
