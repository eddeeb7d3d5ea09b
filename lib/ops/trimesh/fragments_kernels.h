/* Triangle intersection tests, and the kernels that label and cut fragments; see fragments.c. */
#ifndef VXSI_OPS_TRIMESH_FRAGMENTS_KERNELS_H
#define VXSI_OPS_TRIMESH_FRAGMENTS_KERNELS_H

#include "geometry/bvh_walk.h"
#include "kernel/expansion.h"
#include "ops/trimesh/connect_kernels.h"
#include "ops/trimesh/winding_kernels.h"

/* A corner this near a plane, in voxels, is on it. */
#define VXSI_ON_PLANE 0x1p-11

#define VXSI_NO_CUTTER 0xffffffffU

typedef struct vxsi_heights {
    double of[3];
} vxsi_heights;

VXSI_FN vxsi_heights vxsi_heights_over(vxsi_face face, vxs_double3 origin, vxs_double3 normal,
                                       double snap)
{
    vxsi_heights heights;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        double height = vxsi_dot(vxsi_sub(face.corners[i], origin), normal);
        heights.of[i] = fabs(height) > snap ? height : 0;
    }
    return heights;
}

VXSI_FN vxsi_heights vxsi_heights_over_face(vxsi_face face, vxsi_face plane)
{
    return vxsi_heights_over(face, plane.corners[0],
                             vxsi_normalized_or_zero(vxsi_face_normal(plane)), VXSI_ON_PLANE);
}

/* Where the edge from a corner to the next one intersects the plane. */
VXSI_FN vxs_double3 vxsi_edge_intersection(vxsi_face face, vxsi_heights heights, int from)
{
    int to = (from + 1) % 3;
    return vxsi_add_scaled(face.corners[from],
                           heights.of[from] / (heights.of[from] - heights.of[to]),
                           vxsi_sub(face.corners[to], face.corners[from]));
}

typedef struct vxsi_interval {
    double begin, end;
} vxsi_interval;

/* The interval in which a face intersects a plane, along a direction in both. */
VXSI_FN vxsi_interval vxsi_chord_of(vxsi_face face, vxsi_heights heights, vxs_double3 direction)
{
    vxsi_interval chord = {1e300, -1e300};
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        if (heights.of[i] == 0 || heights.of[i] * heights.of[(i + 1) % 3] < 0) {
            double place = vxsi_dot(heights.of[i] == 0 ? face.corners[i]
                                                       : vxsi_edge_intersection(face, heights, i),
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
    vxs_double3 direction = vxsi_cross(frame->axes[2], plane.axes[2]);
    /* Snapping tilts narrow faces, so that those of two fans in one plane would all cross. */
    double tilt = vxsi_length(direction);
    if (tilt < 0.05 && vxsi_max_double(frame->height, plane.height) < 2 &&
        tilt * vxsi_min_double(frame->height, plane.height) < 2 * VXSI_TOUCH) {
        return false;
    }
    direction = vxsi_normalized_or_zero(direction);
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
    vxs_double3 least = vxsi_face_least(face);
    vxs_double3 most = vxsi_face_most(face);
    vxs_double3 middle =
        vxsi_add_scaled(vxsi_add_scaled(frame->origin, frame->base / 2, frame->axes[0]),
                        frame->height / 2, frame->axes[1]);
    double margin = VXSI_TOUCH + (vxsi_length(middle) + frame->base) * 0x1p-20;
    vxsi_slabs slabs;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        slabs.least[i] = (float)(vxsi_component(least, i) - margin);
        slabs.most[i] = (float)(vxsi_component(most, i) + margin);
        slabs.middle[i] = (float)vxsi_component(middle, i);
        slabs.reach[i] = (float)(margin + (i == 0   ? frame->base / 2
                                           : i == 1 ? frame->height / 2
                                                    : 0));
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            slabs.axes[axis][i] = (float)vxsi_component(frame->axes[axis], i);
        }
    }
    return slabs;
}

VXSI_FN bool vxsi_slabs_overlap(const vxsi_slabs *slabs, const vxsi_boxes *boxes, uint32_t box)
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
VXSI_FN bool vxsi_piece_lies_on(const vxsi_face_piece *piece, vxs_double3 point, vxs_double3 normal)
{
    const float *own = piece->axes[2];
    vxs_double3 from =
        vxsi_sub(point, vxs_double3_of((double)piece->anchor[0], (double)piece->anchor[1],
                                       (double)piece->anchor[2]));
    return fabs(vxsi_dot(normal, vxs_double3_of((double)own[0], (double)own[1], (double)own[2]))) >
               0.999 &&
           (double)vxsi_anchored_distance_to_face(piece, (float)from.x, (float)from.y,
                                                  (float)from.z)
                   .squared < VXSI_TOUCH * VXSI_TOUCH;
}

typedef struct vxsi_contacts {
    uint32_t cutter; /* VXSI_NO_CUTTER if there is none */
    bool touched;    /* a face other than its own lies on its middle */
} vxsi_contacts;

/* The cutter is chosen by a hash among the faces that cut the fragment, so that few rounds are
 * needed. */
VXSI_FN vxsi_contacts vxsi_contacts_of(const vxsi_bvh_view *bvh, vxsi_face fragment,
                                       const vxsi_frame *frame)
{
    vxs_double3 centre = vxsi_face_centre(fragment);
    uint32_t last_on = 0;
    uint32_t not_first_on = 0;
    vxsi_slabs slabs = vxsi_slabs_around(fragment, frame);
    uint64_t best = 0;
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&bvh->boxes, &walk);
        VXSI_VOTE(hits, i, vxsi_slabs_overlap(&slabs, boxes, i));
        for (uint32_t left = walk.level ? 0 : vxsi_own_bits(hits); left; left &= left - 1) {
            const vxsi_face_piece *piece =
                bvh->pieces + vxsi_walk_primitive(&walk, vxsi_lowest_bit(left));
            uint32_t face = piece->id.face;
            if (vxsi_piece_lies_on(piece, centre, frame->axes[2])) {
                last_on = face > last_on ? face : last_on;
                not_first_on = ~face > not_first_on ? ~face : not_first_on;
            }
            uint64_t priority = vxsi_hash64(face) << 32 | ~face;
            best = priority > best && vxsi_face_cuts(bvh->faces[face], fragment, frame) ? priority
                                                                                        : best;
        }
    }
    vxsi_contacts contacts = {~(uint32_t)vxsi_team_max(best),
                              vxsi_team_max(last_on) > ~(uint32_t)vxsi_team_max(not_first_on)};
    return contacts;
}

/* A fragment's label is one of these, or else the face to cut it by. */
#define VXSI_FRAGMENT_KEPT VXSI_NO_CUTTER
#define VXSI_FRAGMENT_FLIPPED 0xfffffffeU
#define VXSI_FRAGMENT_BURIED 0xfffffffdU
#define VXSI_FRAGMENT_SHEET 0xfffffffcU /* it is outside on both sides */
#define VXSI_FRAGMENT_HALVED 0xfffffffbU

/* A fragment this short, in voxels, is never cut. */
#define VXSI_SHORTEST_CUT 0x1p-9

/* A fragment that a cap crosses is halved down to this length, or to 2 voxels where the winding
 * number varies so little that it may be rounding. */
#define VXSI_SHORTEST_HALVED 0x1p-4

VXSI_FN uint32_t vxsi_label_between(const vxsi_winding_view *mesh, float behind, float before)
{
    bool looks_in = vxsi_outsideness(mesh, before) < 0;
    if (vxsi_outsideness(mesh, behind) < 0) {
        return looks_in ? VXSI_FRAGMENT_BURIED : VXSI_FRAGMENT_KEPT;
    }
    return looks_in ? VXSI_FRAGMENT_FLIPPED : VXSI_FRAGMENT_SHEET;
}

/* Points 0 and 1 are just behind and before the middle. The next six are just behind the corners
 * and the middles of the edges, and a little within. */
VXSI_FN vxsi_samples vxsi_fragment_point(vxsi_face fragment, const vxsi_frame *frame, double depth,
                                         uint32_t i)
{
    vxs_double3 point = vxsi_face_centre(fragment);
    if (i > 1) {
        vxsi_face from = vxsi_face_from(fragment, (int)i / 2 - 1);
        vxs_double3 outward = vxsi_sub(vxsi_add_scaled(from.corners[0], i % 2 * 0.5,
                                                       vxsi_sub(from.corners[1], from.corners[0])),
                                       point);
        point =
            vxsi_add_scaled(point, 1 - 0.03 / vxsi_max_double(vxsi_length(outward), 0.15), outward);
    }
    point = vxsi_add_scaled(point, i == 1 ? depth : -depth, frame->axes[2]);
    return vxsi_samples_from(vxsi_scale(vxsi_snapped(vxsi_scale(point, 8)), 0.125), 1, 1);
}

/* The label of a fragment that no face cuts, so that its winding numbers vary only smoothly. */
VXSI_FN uint32_t vxsi_label_of(const vxsi_winding_view *mesh, vxsi_face fragment,
                               const vxsi_frame *frame, double depth, bool may_halve,
                               float counts[2])
{
    for (uint32_t i = 0; i < 2; i++) {
        vxsi_samples sample = vxsi_fragment_point(fragment, frame, depth, i);
        vxsi_count_crossings(&mesh->bvh, &sample, counts + i);
    }
    if (!mesh->boundary.counts[0]) {
        return vxsi_label_between(mesh, counts[0], counts[1]);
    }
    vxsi_probes probes = {{0}, {0}, {0}, {0}};
    VXSI_TEAM_FOR (i, 8) {
        vxsi_samples sample = vxsi_fragment_point(fragment, frame, depth, i);
        vxsi_set_probe(&probes, i, &sample, 0);
    }
    vxsi_probe_boundary(&mesh->boundary, &probes, 8, VXSI_SNAP);
    float middle = vxsi_team_read(probes.sums, 0);
    float behind = counts[0] + middle;
    float before = counts[1] + vxsi_team_read(probes.sums, 1);
    uint32_t label = vxsi_label_between(mesh, behind, before);
    bool uneven = false;
    for (uint32_t i = 2; i < 8; i++) {
        /* Between the points of a long fragment, a cap could bulge unseen. */
        float change = vxsi_smooth_change(middle, vxsi_team_read(probes.sums, i)) *
                       (frame->base > 4 ? 1.5F : 1);
        uneven |= vxsi_label_between(mesh, behind + change, before + change) != label &&
                  (fabsf(change) > 0.002F || frame->base > 2);
    }
    return uneven && may_halve && frame->base > VXSI_SHORTEST_HALVED ? VXSI_FRAGMENT_HALVED : label;
}

/* Sums. The area of the sheet fragments is in 1/256 voxel squared. */
enum { VXSI_DROPPED_FRAGMENTS, VXSI_SHEET_AREA, VXSI_FRAGMENT_SUMS };

typedef struct vxsi_classify_fragments_args {
    vxsi_totals totals;
    vxsi_winding_view mesh;
    const vxsi_face *fragments;
    bool may_cut;
    float *counts; /* scratch: two a fragment */
    uint32_t *labels;
} vxsi_classify_fragments_args;

VXSI_TEAM_KERNEL(classify_fragments, const vxsi_classify_fragments_args *args, uint64_t item)
{
    vxsi_face fragment = args->fragments[item];
    vxsi_frame frame = vxsi_frame_of(fragment);
    vxsi_contacts contacts = {VXSI_FRAGMENT_KEPT, true};
    bool has_area = vxsi_frame_has_area(&frame);
    if (has_area && args->may_cut && frame.base > VXSI_SHORTEST_CUT) {
        contacts = vxsi_contacts_of(&args->mesh.bvh, fragment, &frame);
    }
    uint32_t label = contacts.cutter;
    if (has_area && label == VXSI_FRAGMENT_KEPT) {
        /* The samples reach past faces that touch, but else stay out of narrow creases. */
        label = vxsi_label_of(&args->mesh, fragment, &frame,
                              contacts.touched ? VXSI_TOUCH : VXSI_TOUCH / 8, args->may_cut,
                              args->counts + 2 * item);
    }
    if (VXSI_LANE == 0) {
        bool sheet = label == VXSI_FRAGMENT_SHEET;
        args->labels[item] = label;
        vxsi_total_add(&args->totals, item, VXSI_DROPPED_FRAGMENTS,
                       sheet || label == VXSI_FRAGMENT_BURIED);
        vxsi_total_add(&args->totals, item, VXSI_SHEET_AREA,
                       sheet ? (uint64_t)(frame.base * frame.height * 128) : 0);
    }
}

VXSI_FN vxsi_face vxsi_halving_plane(vxsi_face face)
{
    vxsi_frame frame = vxsi_frame_of(face);
    vxs_double3 middle = vxsi_add_scaled(frame.origin, frame.base / 2, frame.axes[0]);
    return vxsi_face_of(middle, vxsi_add_scaled(middle, 1, frame.axes[1]),
                        vxsi_add_scaled(middle, 1, frame.axes[2]));
}

typedef struct vxsi_emit_fragments_args {
    vxsi_expansion result;
    const vxsi_face *fragments;
    const uint32_t *labels;
    const vxsi_face *cutters; /* NULL: list the kept fragments, and not the parts of the cut ones */
} vxsi_emit_fragments_args;

VXSI_ITEM_KERNEL(emit_fragments, const vxsi_emit_fragments_args *args, uint64_t item)
{
    uint32_t label = args->labels[item];
    uint64_t count = 0;
    vxsi_face face = args->fragments[item];
    if (!args->cutters && label >= VXSI_FRAGMENT_FLIPPED) {
        vxsi_face flipped = vxsi_face_of(face.corners[0], face.corners[2], face.corners[1]);
        VXSI_EMIT(args->result, item, count, vxsi_face,
                  label == VXSI_FRAGMENT_KEPT ? face : flipped);
    } else if (args->cutters && label <= VXSI_FRAGMENT_HALVED) {
        vxsi_face plane =
            label == VXSI_FRAGMENT_HALVED ? vxsi_halving_plane(face) : args->cutters[label];
        /* The first edge is made one that the plane crosses. It leaves by a corner or an edge. */
        vxsi_heights heights = vxsi_heights_over_face(face, plane);
        const double *of = heights.of;
        face = vxsi_face_from(face, of[0] * of[1] < 0 ? 0 : of[1] * of[2] < 0 ? 1 : 2);
        heights = vxsi_heights_over_face(face, plane);
        vxs_double3 entry = vxsi_edge_intersection(face, heights, 0);
        VXSI_UNROLL
        for (int edge = 1; edge < 3; edge++) {
            vxs_double3 from = face.corners[edge];
            if (of[edge] * of[(edge + 1) % 3] < 0) {
                vxs_double3 leaving = vxsi_edge_intersection(face, heights, edge);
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
