/* Finding the faces that cross or touch a fragment of another. */
#ifndef VXSI_OPS_TRIMESH_CUTTING_H
#define VXSI_OPS_TRIMESH_CUTTING_H

#include "geometry/bvh_walk.h"
#include "ops/trimesh/connect_kernels.h"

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

/* Where the edge from a corner to the next one meets the plane. */
VXSI_FN vxs_double3 vxsi_edge_meets(vxsi_face face, vxsi_heights heights, int from)
{
    int to = (from + 1) % 3;
    return vxsi_add_scaled(face.corners[from],
                           heights.of[from] / (heights.of[from] - heights.of[to]),
                           vxsi_sub(face.corners[to], face.corners[from]));
}

typedef struct vxsi_interval {
    double begin, end;
} vxsi_interval;

/* Where a face meets a plane, along a direction in both. */
VXSI_FN vxsi_interval vxsi_chord_of(vxsi_face face, vxsi_heights heights, vxs_double3 direction)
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

typedef struct vxsi_company {
    uint32_t cutter; /* VXSI_NO_CUTTER if there is none */
    bool touched;    /* a face other than its own lies on its middle */
} vxsi_company;

/* The cutter is drawn by lot from those that cut the fragment, so that few rounds are needed. */
VXSI_FN vxsi_company vxsi_company_of(const vxsi_bvh_view *tree, vxsi_face fragment,
                                     const vxsi_frame *frame)
{
    vxs_double3 centre = vxsi_face_centre(fragment);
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
            uint32_t face = piece->id.face;
            if (vxsi_piece_lies_on(piece, centre, frame->axes[2])) {
                last_on = face > last_on ? face : last_on;
                not_first_on = ~face > not_first_on ? ~face : not_first_on;
            }
            uint64_t lot = vxsi_hash64(face) << 32 | ~face;
            drawn = lot > drawn && vxsi_face_cuts(tree->faces[face], fragment, frame) ? lot : drawn;
        }
    }
    vxsi_company company = {~(uint32_t)vxsi_team_max(drawn),
                            vxsi_team_max(last_on) > ~(uint32_t)vxsi_team_max(not_first_on)};
    return company;
}

#endif
