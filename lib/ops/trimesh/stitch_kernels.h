/* Kernels that cut open sides at the vertices across their cracks; see stitch.c. */
#ifndef VXSI_OPS_TRIMESH_STITCH_KERNELS_H
#define VXSI_OPS_TRIMESH_STITCH_KERNELS_H

#include "geometry/bvh_walk.h"
#include "kernel/expansion.h"
#include "ops/trimesh/group.h"

typedef struct vxsi_find_cuts_args {
    vxsi_totals totals; /* a maximum: the bits of the widest crack that is cut */
    vxsi_bvh_view bvh;  /* of the needles */
    const uint32_t *rim, *corners;
    double widest;  /* crack to close */
    double drift;   /* see vxsi_drift */
    uint32_t *cuts; /* for each side of the mesh: the point at which to cut it plus 1, or 0 */
} vxsi_find_cuts_args;

typedef struct vxsi_across {
    double length;      /* of the side */
    double reach;       /* within which the other may be across a crack; 0 if it is not parallel */
    double at[2];       /* how far along the side each end of the other is, */
    double sideways[2]; /* and how far from it */
} vxsi_across;

VXSI_FN vxsi_across vxsi_look_across(const vxsi_find_cuts_args *args, uint64_t item, uint32_t other)
{
    const vxs_double3 *own = args->bvh.faces[item].corners;
    const vxs_double3 *ends = args->bvh.faces[other].corners;
    vxs_double3 way = vxsi_normalized_or_zero(vxsi_sub(own[1], own[0]));
    vxsi_across across = {vxsi_length(vxsi_sub(own[1], own[0])), 0, {0, 0}, {0, 0}};
    for (int end = 0; end < 2; end++) {
        vxs_double3 offset = vxsi_sub(ends[end], own[0]);
        across.at[end] = vxsi_dot(offset, way);
        across.sideways[end] = vxsi_length(vxsi_add_scaled(offset, -across.at[end], way));
    }
    double length = vxsi_length(vxsi_sub(ends[1], ends[0]));
    if (args->rim[item] / 3 != args->rim[other] / 3 &&
        fabs(across.at[1] - across.at[0]) > 0.98 * length) {
        across.reach = vxsi_min_double(0.25 * vxsi_min_double(across.length, length), args->widest);
    }
    return across;
}

/* The width of the crack between the side and another that is opposite its middle. */
VXSI_FN double vxsi_crack_width(vxsi_across across)
{
    double middle = across.length / 2;
    bool is_opposite = across.reach > 0 && (across.at[0] - middle) * (across.at[1] - middle) <=
                                               VXSI_TOUCH * across.length;
    return is_opposite ? vxsi_max_double(across.sideways[0], across.sideways[1])
                       : VXSI_WIDEST_CRACK;
}

/* A key for the end of another side at which to cut, or 0. It is greater nearer the middle, so that
 * the rounds halve a side. An end that is near one of the side's own is welded to that instead. */
VXSI_FN uint64_t vxsi_try_cut(vxsi_across across, uint32_t other, double widest)
{
    uint64_t best = 0;
    for (uint32_t end = 0; end < 2; end++) {
        double off_middle = fabs(across.at[end] - across.length / 2);
        uint64_t key = ~((uint64_t)vxsi_float_bits((float)off_middle) << 32 | (2 * other + end));
        bool fits = off_middle < across.length / 2 - across.reach &&
                    vxsi_max_double(across.sideways[0], across.sideways[1]) <
                        vxsi_min_double(across.reach, widest);
        best = fits && key > best ? key : best;
    }
    return best;
}

VXSI_TEAM_KERNEL(find_cuts, const vxsi_find_cuts_args *args, uint64_t item)
{
    vxsi_face needle = args->bvh.faces[item];
    double length = vxsi_length(vxsi_sub(needle.corners[1], needle.corners[0]));
    const vxsi_query_box near = vxsi_query_between(vxsi_face_least(needle), vxsi_face_most(needle),
                                                   vxsi_min_double(0.25 * length, args->widest));
    double width = VXSI_WIDEST_CRACK;
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_box_meets(boxes, box, near), {
        width =
            vxsi_min_double(width, vxsi_crack_width(vxsi_look_across(args, item, piece->id.face)));
    });
    width = (double)vxsi_bits_float(~(uint32_t)vxsi_team_max(~vxsi_float_bits((float)width)));
    if (width >= args->widest) {
        return;
    }
    uint64_t best = 0;
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_box_meets(boxes, box, near), {
        uint64_t key = vxsi_try_cut(vxsi_look_across(args, item, piece->id.face), piece->id.face,
                                    vxsi_max_double(1.25 * width + 2 * VXSI_TOUCH, args->drift));
        best = key > best ? key : best;
    });
    best = vxsi_team_max(best);
    if (VXSI_LANE == 0 && best) {
        vxsi_total_max(&args->totals, item, 0, vxsi_float_bits((float)width));
        uint32_t end = (uint32_t)~best;
        uint32_t side = args->rim[end / 2];
        args->cuts[args->rim[item]] = args->corners[end % 2 ? vxsi_next_corner(side) : side] + 1;
    }
}

typedef struct vxsi_cut_faces_args {
    vxsi_expansion added;
    const uint32_t *cuts;
    uint32_t *corners;
    const uint8_t *two_sided;
} vxsi_cut_faces_args;

/* The side of a face that is cut in this round, or -1. A sliver is not cut at its own corner. */
VXSI_FN int vxsi_side_to_cut(const vxsi_cut_faces_args *args, uint64_t face)
{
    for (int i = 0; i < 3; i++) {
        uint32_t cut = args->cuts[3 * face + (uint64_t)i];
        if (cut && cut - 1 != args->corners[3 * face + (uint64_t)(i + 2) % 3]) {
            return i;
        }
    }
    return -1;
}

typedef vxsi_cut_faces_args vxsi_list_offcuts_args;

VXSI_ITEM_KERNEL(list_offcuts, const vxsi_list_offcuts_args *args, uint64_t face)
{
    int i = vxsi_side_to_cut(args, face);
    uint64_t count = 0;
    if (i >= 0) {
        const uint32_t *corners = args->corners + 3 * face;
        const vxsi_corner_triple offcut = {
            {args->cuts[3 * face + (uint64_t)i] - 1, corners[(i + 1) % 3], corners[(i + 2) % 3]}};
        VXSI_EMIT(args->added, face, count, vxsi_corner_triple, offcut);
    }
    vxsi_emitted(&args->added, face, count);
}

typedef vxsi_cut_faces_args vxsi_list_offcut_backs_args;

VXSI_ITEM_KERNEL(list_offcut_backs, const vxsi_list_offcut_backs_args *args, uint64_t face)
{
    uint64_t count = 0;
    if (vxsi_side_to_cut(args, face) >= 0) {
        VXSI_EMIT(args->added, face, count, uint8_t, args->two_sided[face]);
    }
    vxsi_emitted(&args->added, face, count);
}

VXSI_ITEM_KERNEL(cut_faces, const vxsi_cut_faces_args *args, uint64_t face)
{
    int i = vxsi_side_to_cut(args, face);
    if (i >= 0) {
        args->corners[3 * face + (uint64_t)(i + 1) % 3] = args->cuts[3 * face + (uint64_t)i] - 1;
    }
}

#endif
