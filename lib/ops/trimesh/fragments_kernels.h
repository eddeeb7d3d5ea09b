/* Kernels that cut faces where others cross them, and keep the parts that bound the solid. */
#ifndef VXSI_OPS_TRIMESH_FRAGMENTS_KERNELS_H
#define VXSI_OPS_TRIMESH_FRAGMENTS_KERNELS_H

#include "kernel/expansion.h"
#include "ops/trimesh/cutting.h"
#include "ops/trimesh/winding_kernels.h"

/* A fragment's fate is one of these, or else the face to cut it by. The kept ones look outward,
 * once those that are to be turned have been. */
#define VXSI_FRAGMENT_KEPT VXSI_NO_CUTTER
#define VXSI_FRAGMENT_TURNED 0xfffffffeU
#define VXSI_FRAGMENT_BURIED 0xfffffffdU
#define VXSI_FRAGMENT_BARE 0xfffffffcU /* it has no inside on either hand */
#define VXSI_FRAGMENT_HALVED 0xfffffffbU

/* A fragment this short, in voxels, is never cut. */
#define VXSI_SHORTEST_CUT 0x1p-9

/* A fragment that a cap crosses is halved down to this length, or to 2 voxels where the winding
 * number varies so little that it may be rounding. */
#define VXSI_SHORTEST_HALVED 0x1p-4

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

typedef struct vxsi_classify_fragments_args {
    vxsi_totals totals;
    vxsi_winder winder;
    const vxsi_face *fragments;
    bool may_cut;
    float *counts; /* scratch: two a fragment */
    uint32_t *fates;
} vxsi_classify_fragments_args;

VXSI_TEAM_KERNEL(classify_fragments, const vxsi_classify_fragments_args *args, uint64_t item)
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
    vxs_double3 middle = vxsi_add_scaled(frame.origin, frame.base / 2, frame.axes[0]);
    return vxsi_face_of(middle, vxsi_add_scaled(middle, 1, frame.axes[1]),
                        vxsi_add_scaled(middle, 1, frame.axes[2]));
}

typedef struct vxsi_sort_fragments_args {
    vxsi_expansion result;
    const vxsi_face *fragments;
    const uint32_t *fates;
    const vxsi_face *cutters; /* NULL: list the kept fragments, and not the parts of the cut ones */
} vxsi_sort_fragments_args;

VXSI_ITEM_KERNEL(sort_fragments, const vxsi_sort_fragments_args *args, uint64_t item)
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
        vxs_double3 entry = vxsi_edge_meets(face, heights, 0);
        VXSI_UNROLL
        for (int edge = 1; edge < 3; edge++) {
            vxs_double3 from = face.corners[edge];
            if (of[edge] * of[(edge + 1) % 3] < 0) {
                vxs_double3 leaving = vxsi_edge_meets(face, heights, edge);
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
