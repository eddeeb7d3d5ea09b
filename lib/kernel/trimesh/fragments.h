/* Kernels that cut faces where others cross them, and keep the parts that bound the solid. */
#ifndef VXSI_KERNEL_TRIMESH_FRAGMENTS_H
#define VXSI_KERNEL_TRIMESH_FRAGMENTS_H

#include "kernel/expansion.h"
#include "kernel/trimesh/connect.h"
#include "kernel/trimesh/winding.h"

/* A fragment's fate is one of these, or else the face to cut it by. The kept ones look outward,
 * once those that are to be turned have been. */
#define VXSI_FRAGMENT_KEPT 0xffffffffU
#define VXSI_FRAGMENT_TURNED 0xfffffffeU
#define VXSI_FRAGMENT_BURIED 0xfffffffdU
#define VXSI_FRAGMENT_BARE 0xfffffffcU /* it has no inside on either hand */
#define VXSI_FRAGMENT_HALVED 0xfffffffbU

/* In voxels: a corner this near a plane is on it, and a fragment this short is never cut. */
#define VXSI_ON_PLANE 0x1p-11
#define VXSI_SHORTEST_CUT 0x1p-9

/* A fragment that a cap crosses is halved down to this length, or to 2 voxels where the winding
 * number varies so little that it may be rounding. */
#define VXSI_SHORTEST_HALVED 0x1p-4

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
    vxsi_frame plane = vxsi_frame_of(other);
    vxsi_double3 direction = vxsi_cross(frame->axes[2], plane.axes[2]);
    /* Snapping tilts narrow faces, so that those of two fans in one plane would all cross. */
    double tilt = vxsi_length(direction);
    if (tilt < 0.05 && vxsi_max_double(frame->height, plane.height) < 2 &&
        tilt * vxsi_min_double(frame->height, plane.height) < 2 * VXSI_TOUCH) {
        return false;
    }
    direction = vxsi_unit(direction);
    vxsi_interval a = vxsi_chord_of(fragment, ours, direction);
    vxsi_interval b = vxsi_chord_of(other, theirs, direction);
    return vxsi_min_double(a.end, b.end) - vxsi_max_double(a.begin, b.begin) >
           vxsi_min_double(VXSI_ON_PLANE, (a.end - a.begin) / 2);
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

/* Whether a face lies along a point of another, whose normal is given. */
VXSI_FN bool vxsi_piece_lies_on(const vxsi_face_piece *piece, vxsi_double3 point,
                                vxsi_double3 normal)
{
    const float *own = piece->axes[2];
    vxsi_double3 from =
        vxsi_minus(point, vxsi_double3_of((double)piece->anchor[0], (double)piece->anchor[1],
                                          (double)piece->anchor[2]));
    return fabs(vxsi_dot(normal, vxsi_double3_of((double)own[0], (double)own[1], (double)own[2]))) >
               0.999 &&
           (double)vxsi_near_anchor(piece, (float)from.at[0], (float)from.at[1], (float)from.at[2])
                   .squared < VXSI_TOUCH * VXSI_TOUCH;
}

typedef struct vxsi_company {
    uint32_t cutter; /* VXSI_FRAGMENT_KEPT if there is none */
    bool touched;    /* a face other than its own lies on its middle */
} vxsi_company;

/* The cutter is drawn by lot from those that cut the fragment, so that few rounds are needed. */
VXSI_FN vxsi_company vxsi_company_of(const vxsi_tree *tree, vxsi_face fragment,
                                     const vxsi_frame *frame)
{
    vxsi_double3 centre = vxsi_face_centre(fragment);
    uint32_t last_on = 0;
    uint32_t not_first_on = 0;
    vxsi_slabs slabs = vxsi_slabs_around(fragment, frame);
    uint64_t drawn = 0;
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(tree); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(tree, &walk);
        VXSI_VOTE(hits, i, vxsi_slabs_meet(&slabs, boxes, i));
        for (uint32_t left = walk.level ? 0 : vxsi_own_bits(hits); left; left &= left - 1) {
            const vxsi_face_piece *piece =
                tree->pieces + vxsi_walk_piece(&walk, vxsi_lowest_bit(left));
            uint32_t face = piece->name.face;
            if (vxsi_piece_lies_on(piece, centre, frame->axes[2])) {
                last_on = face > last_on ? face : last_on;
                not_first_on = ~face > not_first_on ? ~face : not_first_on;
            }
            uint64_t lot = vxsi_scramble(face) << 32 | ~face;
            drawn = lot > drawn && vxsi_face_cuts(tree->faces[face], fragment, frame) ? lot : drawn;
        }
    }
    vxsi_company company = {~(uint32_t)vxsi_team_max(drawn),
                            vxsi_team_max(last_on) > ~(uint32_t)vxsi_team_max(not_first_on)};
    return company;
}

VXSI_FN uint32_t vxsi_fate_between(const vxsi_winder *winder, float behind, float before)
{
    bool looks_in = vxsi_outsideness(winder, before) < 0;
    if (vxsi_outsideness(winder, behind) < 0) {
        return looks_in ? VXSI_FRAGMENT_BURIED : VXSI_FRAGMENT_KEPT;
    }
    return looks_in ? VXSI_FRAGMENT_TURNED : VXSI_FRAGMENT_BARE;
}

/* Points 0 and 1 are just behind and before the middle. The next six are just behind the corners
 * and the middles of the edges, and a little within. */
VXSI_FN vxsi_samples vxsi_fragment_point(vxsi_face fragment, const vxsi_frame *frame, double depth,
                                         uint32_t i)
{
    vxsi_double3 point = vxsi_face_centre(fragment);
    if (i > 1) {
        vxsi_face from = vxsi_face_from(fragment, (int)i / 2 - 1);
        vxsi_double3 outward = vxsi_minus(
            vxsi_step(from.corners[0], i % 2 * 0.5, vxsi_minus(from.corners[1], from.corners[0])),
            point);
        point = vxsi_step(point, 1 - 0.03 / vxsi_max_double(vxsi_length(outward), 0.15), outward);
    }
    point = vxsi_step(point, i == 1 ? depth : -depth, frame->axes[2]);
    return vxsi_samples_from(vxsi_scaled(vxsi_snapped(vxsi_scaled(point, 8)), 0.125), 1, 1);
}

/* The fate of a fragment that no face cuts, so that its winding numbers vary only smoothly. */
VXSI_FN uint32_t vxsi_fate_of(const vxsi_winder *winder, vxsi_face fragment,
                              const vxsi_frame *frame, double depth, bool may_halve,
                              float counts[2])
{
    for (uint32_t i = 0; i < 2; i++) {
        vxsi_samples sample = vxsi_fragment_point(fragment, frame, depth, i);
        vxsi_count_crossings(&winder->tree, &sample, counts + i);
    }
    if (!winder->rim.counts[0]) {
        return vxsi_fate_between(winder, counts[0], counts[1]);
    }
    vxsi_probes probes = {{0}, {0}, {0}, {0}};
    VXSI_TEAM_FOR (i, 8) {
        vxsi_samples sample = vxsi_fragment_point(fragment, frame, depth, i);
        vxsi_set_probe(&probes, i, &sample, 0);
    }
    vxsi_probe_rim(&winder->rim, &probes, 8, VXSI_SNAP);
    float middle = vxsi_team_read(probes.sums, 0);
    float behind = counts[0] + middle;
    float before = counts[1] + vxsi_team_read(probes.sums, 1);
    uint32_t fate = vxsi_fate_between(winder, behind, before);
    bool uneven = false;
    for (uint32_t i = 2; i < 8; i++) {
        /* Between the points of a long fragment, a cap could bulge unseen. */
        float change = vxsi_smooth_change(middle, vxsi_team_read(probes.sums, i)) *
                       (frame->base > 4 ? 1.5F : 1);
        uneven |= vxsi_fate_between(winder, behind + change, before + change) != fate &&
                  (fabsf(change) > 0.002F || frame->base > 2);
    }
    return uneven && may_halve && frame->base > VXSI_SHORTEST_HALVED ? VXSI_FRAGMENT_HALVED : fate;
}

/* Sums. The area of the bare fragments is in 1/256 voxel squared. */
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
    vxsi_company company = {VXSI_FRAGMENT_KEPT, true};
    bool has_area = vxsi_frame_has_area(&frame);
    if (has_area && args->may_cut && frame.base > VXSI_SHORTEST_CUT) {
        company = vxsi_company_of(&args->winder.tree, fragment, &frame);
    }
    uint32_t fate = company.cutter;
    if (has_area && fate == VXSI_FRAGMENT_KEPT) {
        /* The samples reach past faces that touch, but else stay out of narrow creases. */
        fate = vxsi_fate_of(&args->winder, fragment, &frame,
                            company.touched ? VXSI_TOUCH : VXSI_TOUCH / 8, args->may_cut,
                            args->counts + 2 * item);
    }
    if (VXSI_LANE == 0) {
        bool bare = fate == VXSI_FRAGMENT_BARE;
        args->fates[item] = fate;
        vxsi_total_add(&args->totals, item, VXSI_DROPPED_FRAGMENTS,
                       bare || fate == VXSI_FRAGMENT_BURIED);
        vxsi_total_add(&args->totals, item, VXSI_BARE_AREA,
                       bare ? (uint64_t)(frame.base * frame.height * 128) : 0);
    }
}

VXSI_FN vxsi_face vxsi_halving_plane(vxsi_face face)
{
    vxsi_frame frame = vxsi_frame_of(face);
    vxsi_double3 middle = vxsi_step(frame.origin, frame.base / 2, frame.axes[0]);
    return vxsi_face_of(middle, vxsi_step(middle, 1, frame.axes[1]),
                        vxsi_step(middle, 1, frame.axes[2]));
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
    vxsi_face face = args->fragments[item];
    if (!args->cutters && fate >= VXSI_FRAGMENT_TURNED) {
        vxsi_face turned = vxsi_face_of(face.corners[0], face.corners[2], face.corners[1]);
        VXSI_EMIT(args->result, item, count, vxsi_face, fate == VXSI_FRAGMENT_KEPT ? face : turned);
    } else if (args->cutters && fate <= VXSI_FRAGMENT_HALVED) {
        vxsi_face plane =
            fate == VXSI_FRAGMENT_HALVED ? vxsi_halving_plane(face) : args->cutters[fate];
        /* The first edge is made one that the plane crosses. It leaves by a corner or an edge. */
        vxsi_heights heights = vxsi_heights_over_face(face, plane);
        const double *of = heights.of;
        face = vxsi_face_from(face, of[0] * of[1] < 0 ? 0 : of[1] * of[2] < 0 ? 1 : 2);
        heights = vxsi_heights_over_face(face, plane);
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
