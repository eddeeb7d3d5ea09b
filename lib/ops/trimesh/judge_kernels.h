/* The kernel that judges which cells of a facet bound the solid; see exposed.c. */
#ifndef VXSI_OPS_TRIMESH_JUDGE_KERNELS_H
#define VXSI_OPS_TRIMESH_JUDGE_KERNELS_H

#include "geometry/ray.h"
#include "kernel/float3.h"
#include "ops/trimesh/facet_view.h"
#include "ops/trimesh/winding_kernels.h"

typedef struct vxsi_judge_facets_args {
    vxsi_facet_view view;
    const vxsi_facet *facets;
    const float *sides; /* this device's leaves of the next */
    vxsi_channel_view all_sides;
    const vxsi_ref *neighbours;
    const uint32_t *hops; /* facets of leaves beyond 1 are exposed, and all are if it is NULL */
    vxsi_inside_rule rule;
    bool is_open;
    double contact; /* see vxsi_solid_mesh */
    vxsi_verdict *verdicts;
    vxs_mask *sheets; /* gains the voxels nearest to cells that are outside on both sides */
} vxsi_judge_facets_args;

/* Returns false if there is no room for it. */
VXSI_FN bool vxsi_add_line(vxsi_verdict *verdict, const vxsi_polygon *polygon, vxsi_line line)
{
    VXSI_ROLLED
    for (uint32_t i = 0; i < verdict->count; i++) {
        vxsi_line old = verdict->lines[i];
        float sign = old.a * line.a + old.b * line.b < 0 ? -1.0F : 1.0F;
        vxsi_interval apart = vxsi_interval_over(
            vxsi_line_of(line.a - sign * old.a, line.b - sign * old.b, line.c - sign * old.c),
            polygon);
        if (vxsi_max(-apart.least, apart.most) < (float)VXSI_TOUCH) {
            return true;
        }
    }
    if (verdict->count == VXSI_FACET_LINES) {
        return false;
    }
    verdict->lines[verdict->count++] = line;
    return true;
}

/* Adds the lines of the faces that cross a facet, in the BVH's order, while there is room. */
VXSI_FN bool vxsi_draw_crossing_faces(vxsi_verdict *verdict, const vxsi_bvh_view *bvh,
                                      const vxsi_face_piece *own, const vxsi_polygon *polygon,
                                      double contact)
{
    vxsi_interval ranges[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        ranges[axis] = vxsi_interval_over(vxsi_coordinate_line(own, axis, 0), polygon);
    }
    const float margin = (float)(contact + VXSI_TOUCH);
    const vxsi_query_box near = {
        {ranges[0].least - margin, ranges[1].least - margin, ranges[2].least - margin},
        {ranges[0].most + margin, ranges[1].most + margin, ranges[2].most + margin}};
    vxs_float3 half = vxsi_float3_scale(vxsi_float3_sub(near.most, near.least), 0.5F);
    vxs_float3 middle = vxsi_float3_plus(near.least, 1, half);
    float reach = vxsi_float3_square(half) +
                  1e-6F * vxsi_float3_dot(half, vxs_float3_of(fabsf(middle.x), fabsf(middle.y),
                                                              fabsf(middle.z)));
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&bvh->boxes, &walk);
        VXSI_VOTE(hits, i, vxsi_box_meets(boxes, i, near));
        float a[VXSI_SHARE];
        float b[VXSI_SHARE];
        float c[VXSI_SHARE];
        uint32_t dividers = 0;
        VXSI_TEAM_FOR_BITS (bit, walk.level ? 0 : hits) {
            vxsi_line line = {0, 0, 0};
            const vxsi_face_piece *piece = bvh->pieces + vxsi_walk_primitive(&walk, bit);
            bool divides =
                hits >> bit & 1 &&
                vxsi_distance_to_face(piece, middle.x, middle.y, middle.z).squared < reach &&
                vxsi_face_divides(bvh->faces + piece->id.face, own, polygon, contact, &line);
            a[VXSI_OWN(bit)] = line.a;
            b[VXSI_OWN(bit)] = line.b;
            c[VXSI_OWN(bit)] = line.c;
            dividers |= (uint32_t)vxsi_team_ballot(divides, bit);
        }
        for (; dividers; dividers &= dividers - 1) {
            uint32_t i = vxsi_lowest_bit(dividers);
            if (!vxsi_add_line(verdict, polygon,
                               vxsi_line_of(vxsi_team_read(a, i), vxsi_team_read(b, i),
                                            vxsi_team_read(c, i)))) {
                return false;
            }
        }
    }
    return true;
}

/* The winding number at a leaf's voxel that is nearest a point, and its slope apart from jumps. */
typedef struct vxsi_local_winding {
    uint32_t voxel;
    vxs_double3 at;
    float value;
    vxs_double3 slope;
} vxsi_local_winding;

VXSI_FN vxsi_local_winding vxsi_winding_near(const vxsi_judge_facets_args *args, uint32_t leaf,
                                             vxs_double3 point)
{
    const float *sides = args->sides + (uint64_t)leaf * VXS_LEAF_VOXELS;
    vxs_coord origin = args->view.origins[leaf];
    vxs_double3 nearest = vxsi_min3(
        vxsi_add(vxsi_sub(point, vxsi_coord_vector(origin)), vxs_double3_of(0.5, 0.5, 0.5)),
        vxs_double3_of(7, 7, 7));
    vxs_coord place = vxs_coord_of((int32_t)nearest.x, (int32_t)nearest.y, (int32_t)nearest.z);
    uint32_t voxel = vxs_voxel_offset(place);
    float value = vxsi_winding_of(sides[voxel]);
    double slopes[3] = {0, 0, 0};
    for (int axis = 0; axis < 3 && args->is_open; axis++) {
        uint32_t back = vxsi_coord_along(place, axis) > 0 ? 64U >> 3 * axis : 0;
        uint32_t ahead = vxsi_coord_along(place, axis) < 7 ? 64U >> 3 * axis : 0;
        float change = vxsi_smooth_change(vxsi_winding_of(sides[voxel - back]), value) +
                       vxsi_smooth_change(value, vxsi_winding_of(sides[voxel + ahead]));
        slopes[axis] = (double)change * (back && ahead ? 0.5 : 1);
    }
    vxsi_local_winding near = {voxel, vxsi_sample_point(vxsi_coord_sum(origin, place)), value,
                               vxsi_load3(slopes)};
    return near;
}

/* What the slope adds, at a point. Beside a boundary edge it is too steep to follow far. */
VXSI_FN float vxsi_winding_at(const vxsi_local_winding *near, vxs_double3 point)
{
    float change = (float)vxsi_dot(near->slope, vxsi_sub(point, near->at));
    return near->value + vxsi_max(vxsi_min(change, 0.15F), -0.15F);
}

/* Whether the cap of a hole may pass through a facet, by its corners and its middle. */
VXSI_FN bool vxsi_is_near_cap(const vxsi_judge_facets_args *args, uint32_t leaf,
                              const vxsi_face_piece *piece, const vxsi_polygon *polygon)
{
    bool is_near = false;
    VXSI_TEAM_FOR (i, polygon->count + 1) {
        vxs_double3 point = i < polygon->count
                                ? vxsi_point_of_plane(piece, polygon->u[i], polygon->v[i])
                                : vxsi_polygon_middle(polygon, piece);
        vxsi_local_winding near = vxsi_winding_near(args, leaf, point);
        is_near |= fabsf(vxsi_smooth_change(0, vxsi_winding_at(&near, point))) > 0.33F;
    }
    return vxsi_team_any(is_near);
}

/* The line where the winding number is halfway between whole numbers. */
VXSI_FN void vxsi_draw_cap(vxsi_verdict *verdict, const vxsi_local_winding *near,
                           const vxsi_face_piece *piece, const vxsi_polygon *polygon)
{
    double a = vxsi_dot(near->slope, vxsi_piece_vector(piece->axes[0]));
    double b = vxsi_dot(near->slope, vxsi_piece_vector(piece->axes[1]));
    double c = (double)(near->value - floorf(near->value) - 0.5F) +
               vxsi_dot(near->slope, vxsi_sub(vxsi_point_of_plane(piece, 0, 0), near->at));
    double length = vxsi_max_double(sqrt(a * a + b * b), 1e-4);
    vxsi_line line = vxsi_line_of((float)(a / length), (float)(b / length), (float)(c / length));
    if (vxsi_line_splits(line, polygon)) {
        vxsi_add_line(verdict, polygon, line);
    }
}

/* Whether a face lies parallel to another, just before a point of that. Closing a wide crack
 * tilts its faces a little. */
VXSI_FN bool vxsi_is_contact(const vxsi_face_piece *piece, vxs_double3 point, vxs_double3 normal,
                             double reach)
{
    if (vxsi_dot(normal, vxsi_piece_vector(piece->axes[2])) >
        (reach > VXSI_COINCIDENT ? -0.995 : -0.9998)) {
        return false;
    }
    vxsi_face_distance near = vxsi_distance_to_point(piece, point);
    return near.over && near.height > 0 && (double)near.height < reach;
}

/* Bit 0 says that the solid is just behind a point of a face, and bit 1 just before it. Each
 * winding number is a voxel's, changed by the faces on the way from there. */
VXSI_FN uint32_t vxsi_solid_sides(const vxsi_judge_facets_args *args, uint32_t leaf,
                                  const vxsi_local_winding *near, vxs_double3 point,
                                  vxs_double3 normal)
{
    /* Between voxels, a winding number near a half or a rim is a guess, so it may not overrule
     * them. */
    bool is_guess = fabsf(vxsi_smooth_change(0, near->value)) > 0.2F ||
                    vxsi_length_squared(near->slope) > 0.002;
    for (uint32_t inside = 0; inside < 2 && args->is_open && is_guess; inside++) {
        if (!vxs_mask_test(args->view.near_sides[inside] + leaf, near->voxel)) {
            return inside ? 0 : 3;
        }
    }
    const vxsi_bvh_view *bvh = &args->view.bvh;
    const vxsi_ray ray = vxsi_ray_of(near->at, vxsi_sub(point, near->at), 2 * VXSI_TOUCH);
    vxs_double3 to_behind = vxsi_add_scaled(ray.along, -VXSI_TOUCH, normal);
    vxs_double3 to_before = vxsi_add_scaled(ray.along, VXSI_TOUCH, normal);
    int64_t behind = 0;
    int64_t before = 0;
    bool is_contact = false;
    const vxsi_query_box around =
        vxsi_query_between(near->at, point, vxsi_max_double(args->contact, 2 * VXSI_TOUCH));
    VXSI_FOR_PIECES(piece, bvh, vxsi_box_meets(boxes, box, around), {
        is_contact |=
            args->contact > VXSI_TOUCH && vxsi_is_contact(piece, point, normal, args->contact);
        if (vxsi_ray_may_hit(&ray, piece)) {
            behind -= vxsi_hit_piece(bvh, piece, ray.from, to_behind).way;
            before -= vxsi_hit_piece(bvh, piece, ray.from, to_before).way;
        }
    });
    float winding = vxsi_winding_at(near, point);
    float back = winding + (float)(int64_t)vxsi_team_sum((uint64_t)behind);
    float front = winding + (float)(int64_t)vxsi_team_sum((uint64_t)before);
    uint32_t solid = (uint32_t)(vxsi_outsideness(args->rule, back) < 0) |
                     (uint32_t)(vxsi_outsideness(args->rule, front) < 0) << 1;
    return vxsi_team_any(is_contact) && solid == 1 ? 3 : solid;
}

/* A sheet is split until its cells are small, so that the voxels that it marks are connected. */
VXSI_FN void vxsi_judge_cells(vxsi_verdict *verdict, const vxsi_judge_facets_args *args,
                              vxsi_facet facet, const vxsi_face_piece *piece,
                              const vxsi_polygon *whole)
{
    const uint32_t leaf = facet.leaf;
    VXSI_ROLLED
    for (uint32_t cell = 0; cell < 1U << verdict->count; cell++) {
        vxsi_polygon polygon = *whole;
        vxsi_clip_to_cell(&polygon, verdict->lines, verdict->count, cell);
        if (polygon.count < 3) {
            continue;
        }
        vxs_double3 middle = vxsi_polygon_middle(&polygon, piece);
        vxsi_local_winding near = vxsi_winding_near(args, leaf, middle);
        uint32_t solid =
            vxsi_solid_sides(args, leaf, &near, middle, vxsi_piece_vector(piece->axes[2]));
        verdict->exposed |= (uint16_t)((solid == 1 || solid == 2) << cell);
        verdict->flipped |= (uint16_t)((solid == 2) << cell);
        if (!solid && facet.side > 2) {
            verdict->is_split = true;
            verdict->exposed = 0;
            return;
        }
        if (!solid && VXSI_LANE == 0) {
            vxsi_set_bits(args->sheets[leaf].words + near.voxel / 64,
                          (uint64_t)1 << near.voxel % 64);
        }
    }
}

VXSI_FN void vxsi_judge_facet(vxsi_verdict *verdict, const vxsi_judge_facets_args *args,
                              vxsi_facet facet)
{
    const vxsi_face_piece *piece = args->view.bvh.pieces + facet.piece;
    vxsi_polygon polygon;
    vxsi_facet_polygon(&polygon, &args->view, facet);
    if (polygon.count < 3) {
        return;
    }
    if (args->is_open && vxsi_is_near_cap(args, facet.leaf, piece, &polygon)) {
        verdict->is_split = facet.side > 2;
        if (verdict->is_split) {
            return;
        }
        vxsi_local_winding near =
            vxsi_winding_near(args, facet.leaf, vxsi_polygon_middle(&polygon, piece));
        vxsi_draw_cap(verdict, &near, piece, &polygon);
    }
    verdict->is_split =
        !vxsi_draw_crossing_faces(verdict, &args->view.bvh, piece, &polygon, args->contact) &&
        facet.side > 1;
    if (!verdict->is_split) {
        vxsi_judge_cells(verdict, args, facet, piece, &polygon);
    }
}

/* Chooses the face in a cube that is nearest to each of its 27 voxels which are outside. */
VXSI_FN void vxsi_choose_pieces(vxsi_verdict *verdict, const vxsi_judge_facets_args *args,
                                vxsi_facet cube)
{
    const vxsi_bvh_view *bvh = &args->view.bvh;
    vxs_float3 corner = vxsi_float3_from(vxsi_facet_corner(&args->view, cube));
    float nearest[VXSI_SHARE];
    uint32_t pieces[VXSI_SHARE];
    float places[3][VXSI_SHARE];
    uint32_t outside = 0;
    VXSI_TEAM_FOR (i, 32) {
        vxs_coord step = vxs_coord_of((int32_t)i / 9 % 3, (int32_t)i / 3 % 3, (int32_t)i % 3);
        bool is_outside =
            vxsi_value_around(&args->all_sides,
                              args->neighbours + (uint64_t)cube.leaf * VXSI_NEIGHBOURS,
                              vxsi_voxel_coord(step, cube.corner)) >= 0;
        nearest[VXSI_OWN(i)] = is_outside ? FLT_MAX : -1;
        pieces[VXSI_OWN(i)] = VXSI_ANY_PIECE;
        for (uint32_t axis = 0; axis < 3; axis++) {
            places[axis][VXSI_OWN(i)] =
                vxsi_float3_at(corner, axis) + (float)vxsi_coord_along(step, (int)axis);
        }
        outside |= is_outside;
    }
    const vxsi_query_box box = vxsi_cube_box(&args->view, cube);
    bool wanted = vxsi_team_any(outside);
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); wanted && walk.level >= 0;
         vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&bvh->boxes, &walk);
        VXSI_VOTE(hits, i, vxsi_box_meets(boxes, i, box));
        for (uint32_t left = walk.level ? 0 : hits; left; left &= left - 1) {
            cube.piece = vxsi_walk_primitive(&walk, vxsi_lowest_bit(left));
            if (!vxsi_piece_may_meet_cube(&args->view, cube)) {
                continue;
            }
            const vxsi_face_piece piece = bvh->pieces[cube.piece];
            VXSI_TEAM_FOR (i, 32) {
                uint32_t own = VXSI_OWN(i);
                float squared =
                    vxsi_distance_to_face(&piece, places[0][own], places[1][own], places[2][own])
                        .squared;
                bool is_nearer = squared < nearest[own] - 1e-4F;
                pieces[own] = is_nearer ? cube.piece : pieces[own];
                nearest[own] = is_nearer ? squared : nearest[own];
            }
        }
    }
    for (uint32_t i = 0; i < 27 && verdict->count < VXSI_CHOSEN_PIECES; i++) {
        uint32_t piece = vxsi_team_read_bits(pieces, i);
        bool is_new = piece != VXSI_ANY_PIECE;
        for (uint32_t k = 0; k < verdict->count; k++) {
            is_new &= verdict->pieces[k] != piece;
        }
        if (is_new) {
            verdict->pieces[verdict->count++] = piece;
        }
    }
}

VXSI_TEAM_KERNEL(judge_facets, const vxsi_judge_facets_args *args, uint64_t item)
{
    vxsi_facet facet = args->facets[item];
    vxsi_verdict verdict;
    memset(&verdict, 0, sizeof verdict);
    if (facet.piece == VXSI_ANY_PIECE) {
        vxsi_choose_pieces(&verdict, args, facet);
    } else if (!args->hops || args->hops[facet.leaf] > 1) {
        verdict.exposed = 1;
    } else {
        vxsi_judge_facet(&verdict, args, facet);
    }
    if (VXSI_LANE == 0) {
        args->verdicts[item] = verdict;
    }
}

#endif
