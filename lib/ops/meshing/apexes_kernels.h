/* For sharp meshes: finds the crease or corner in each piece, and puts an apex there; see
 * sharpen.c. */
#ifndef VXSI_OPS_MESHING_APEXES_KERNELS_H
#define VXSI_OPS_MESHING_APEXES_KERNELS_H

#include "ops/meshing/pieces_kernels.h"

/* In voxels: how far an apex may be from each of its loop's planes, and from where the values let
 * the surface be. */
#define VXSI_FEATURE_SLACK 0.2

/* In voxels: a crossing that is nearer than this to another's plane is on their crease. */
#define VXSI_ON_CREASE 0.004

/* In voxels: how far an apex may slide along its crease. */
#define VXSI_LONGEST_SLIDE 2.0F

/* The sine of the angle at which a third plane closes a crease off as a corner. */
#define VXSI_CORNER_SINE 0.3

/* How many pieces an apex makes room for, each way along its crease. */
enum { VXSI_CHAIN_REACH = 4 };

/* A loop's crossings, from its cube's lowest corner. */
typedef struct vxsi_ring {
    uint32_t length;
    vxs_double3 points[VXSI_LONGEST_LOOP];
    vxs_double3 normals[VXSI_LONGEST_LOOP];
    double curvatures[VXSI_LONGEST_LOOP]; /* the roughness of their faces */
    vxs_double3 gradient;                 /* one of those, as long as it was */
    double roughness;                     /* of the most curved of their faces */
} vxsi_ring;

/* False if a crossing has no plane. */
VXSI_FN bool vxsi_read_ring(const vxsi_contour *contour, vxsi_loop_piece *piece, vxsi_ring *ring)
{
    const vxsi_ref *around = vxsi_around_piece(contour, piece);
    vxsi_cube_loop loop = vxsi_loop_of(contour, piece);
    ring->length = piece->length;
    ring->roughness = 0;
    for (uint32_t i = 0; i < ring->length; i++) {
        uint32_t edge = vxsi_loop_edge(loop, i);
        int axis = vxsi_edge_axis(edge);
        vxs_coord start = vxsi_edge_start(loop.cube, edge);
        const vxsi_slab_planes *planes = vxsi_planes_at(contour, around, start);
        bool borrows = planes->borrowed[axis] & vxsi_slab_bit(start);
        if (!borrows && planes->doubtful[axis] & vxsi_slab_bit(start)) {
            return false;
        }
        vxsi_crossing crossing =
            borrows ? vxsi_borrowed_crossing(contour, around, start, axis, &ring->curvatures[i])
                    : vxsi_own_crossing(contour, around, start, axis, &ring->curvatures[i]);
        vxsi_store_crossing(contour, piece, &crossing, piece->ring[i]);
        ring->points[i] = vxsi_add(vxsi_coord_vector(vxsi_corner_step(edge)), crossing.offset);
        ring->normals[i] = vxsi_normalized(crossing.gradient);
        ring->gradient = crossing.gradient;
        ring->roughness = vxsi_max_double(ring->roughness, ring->curvatures[i]);
    }
    return true;
}

/* How far a point is above the plane of the i-th crossing. */
VXSI_FN double vxsi_height_over(const vxsi_ring *ring, uint32_t i, vxs_double3 point)
{
    return vxsi_dot(ring->normals[i], vxsi_sub(point, ring->points[i]));
}

/* A point of a crease, or a corner. */
typedef struct vxsi_feature {
    vxs_double3 point;
    vxs_double3 along; /* 0 at a corner */
    vxs_double3 gradient;
} vxsi_feature;

/* Finds a point on the two planes that differ most: at a third if there is one, else beside the
 * loop's middle. False if they differ by no more than one curved face could. */
VXSI_FN bool vxsi_intersect_planes(const vxsi_ring *ring, vxsi_feature *feature)
{
    uint32_t pair[2] = {0, 0};
    double least = VXSI_CREASE_COSINE - ring->roughness;
    vxs_double3 sum = {0, 0, 0};
    for (uint32_t i = 0; i < ring->length; i++) {
        sum = vxsi_add(sum, ring->points[i]);
        for (uint32_t j = 0; j < i; j++) {
            double cosine = vxsi_dot(ring->normals[i], ring->normals[j]);
            if (cosine < least) {
                least = cosine;
                pair[0] = i;
                pair[1] = j;
            }
        }
    }
    if (pair[0] == pair[1]) {
        return false;
    }
    vxs_double3 a = ring->normals[pair[0]];
    vxs_double3 b = ring->normals[pair[1]];
    vxs_double3 crease = vxsi_normalized(vxsi_cross(a, b));
    vxs_double3 c = crease;
    vxs_double3 heights =
        vxs_double3_of(vxsi_dot(a, ring->points[pair[0]]), vxsi_dot(b, ring->points[pair[1]]),
                       vxsi_dot(crease, sum) / ring->length);
    feature->along = crease;
    feature->gradient = vxsi_add(a, b);
    double most = VXSI_CORNER_SINE;
    for (uint32_t i = 0; i < ring->length; i++) {
        double sine = fabs(vxsi_dot(ring->normals[i], crease));
        if (sine > most) {
            most = sine;
            c = ring->normals[i];
            heights.z = vxsi_dot(c, ring->points[i]);
            feature->along = vxs_double3_of(0, 0, 0);
            feature->gradient = vxsi_add(vxsi_add(a, b), c);
        }
    }
    vxs_double3 duals[3] = {vxsi_cross(b, c), vxsi_cross(c, a), vxsi_cross(a, b)};
    feature->point = vxsi_scale(vxsi_combination(duals, heights), 1 / vxsi_dot(a, duals[0]));
    return true;
}

VXSI_FN bool vxsi_is_within_reach(vxs_double3 point)
{
    return vxsi_length_squared(vxsi_sub(point, vxs_double3_of(0.5, 0.5, 0.5))) <
           VXSI_FEATURE_REACH * VXSI_FEATURE_REACH;
}

VXSI_FN vxs_coord vxsi_cube_holding(vxs_double3 point)
{
    return vxs_coord_of((int32_t)floor(point.x), (int32_t)floor(point.y), (int32_t)floor(point.z));
}

/* Whether a point is near all the planes, and the values around it let the surface pass there. */
VXSI_FN bool vxsi_is_possible(const vxsi_contour *contour, const vxsi_ref *around, vxs_coord cube,
                              const vxsi_ring *ring, vxs_double3 point)
{
    bool possible = vxsi_is_within_reach(point);
    for (uint32_t i = 0; i < ring->length; i++) {
        possible &= fabs(vxsi_height_over(ring, i, point)) < VXSI_FEATURE_SLACK;
    }
    for (uint32_t corner = 0; corner < 8 && possible; corner++) {
        vxs_coord step = vxsi_edge_start(vxsi_cube_holding(point), corner);
        possible = vxsi_can_reach(
            &contour->map, vxsi_excess(contour, around, vxsi_coord_sum(cube, step)), ring->gradient,
            vxsi_sub(point, vxsi_coord_vector(step)), VXSI_FEATURE_SLACK);
    }
    return possible;
}

VXSI_FN uint32_t vxsi_passes_over(vxsi_cube_loop loop, uint32_t face)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < vxsi_loop_length(loop); i++) {
        count += vxsi_loop_face(loop, i) == face;
    }
    return count;
}

/* The piece that runs the other way between a loop's i-th edge and its next. There is none if the
 * two share another side as well, since joining their apexes twice would pinch the surface. */
VXSI_FN uint32_t vxsi_piece_beyond(const vxsi_contour *contour, const vxsi_ref *around,
                                   vxsi_cube_loop loop, uint32_t i)
{
    uint32_t face = vxsi_loop_face(loop, i);
    vxsi_cube_loop beyond = {vxsi_coord_sum(loop.cube, vxsi_face_step((int)face)), NULL, 0};
    const vxsi_slab_pieces *pieces = vxsi_pieces_at(contour, around, beyond.cube);
    uint64_t bit = vxsi_slab_bit(beyond.cube);
    if (!(pieces->loops[0] & bit)) {
        return VXSI_NO_PIECE;
    }
    bool twice = vxsi_passes_over(loop, face) > 1;
    if (twice || pieces->loops[1] & bit) {
        uint32_t shared = vxsi_loop_edge(loop, i) ^ 4U >> face / 2;
        beyond.surface = vxsi_case_at(contour, around, beyond.cube);
        for (uint32_t place = 0; beyond.surface->edges[place] != shared; place++) {
            beyond.number += place + 1 == beyond.surface->loop_starts[beyond.number + 1];
        }
        twice &= vxsi_passes_over(beyond, face ^ 1) > 1;
    }
    return twice ? VXSI_NO_PIECE : vxsi_first_piece(pieces, bit) + beyond.number;
}

/* A side of a loop, by how far each of its ends is above the other's plane. */
typedef struct vxsi_loop_side {
    uint32_t ends[2];
    double heights[2];
    bool is_creased; /* else one of those planes holds both ends */
} vxsi_loop_side;

VXSI_FN vxsi_loop_side vxsi_side_of_ring(const vxsi_ring *ring, uint32_t i, double precision)
{
    uint32_t j = vxsi_next_in_ring(i, ring->length);
    vxsi_loop_side side = {
        {i, j},
        {vxsi_height_over(ring, j, ring->points[i]), vxsi_height_over(ring, i, ring->points[j])},
        false};
    double near = vxsi_max_double(VXSI_ON_CREASE, 2 * precision) +
                  vxsi_max_double(ring->curvatures[i], ring->curvatures[j]) / 4;
    side.is_creased = vxsi_dot(ring->normals[i], ring->normals[j]) < VXSI_CREASE_COSINE &&
                      vxsi_min_double(fabs(side.heights[0]), fabs(side.heights[1])) > near;
    return side;
}

/* Keeps the apex where the triangle on a side without a crease faces the right way. One on a crease
 * gets a limit to its slide, and one at a corner is pulled back. */
VXSI_FN void vxsi_keep_within(const vxsi_ring *ring, vxsi_loop_side side, vxsi_feature *feature,
                              vxsi_loop_piece *piece)
{
    vxs_double3 from = ring->points[side.ends[0]];
    vxs_double3 normal = ring->normals[side.ends[fabs(side.heights[0]) < fabs(side.heights[1])]];
    vxs_double3 inward =
        vxsi_normalized_or_zero(vxsi_cross(normal, vxsi_sub(ring->points[side.ends[1]], from)));
    double outside = vxsi_dot(inward, vxsi_sub(from, feature->point));
    double rate = vxsi_dot(inward, feature->along);
    if (vxsi_length_squared(feature->along) == 0 && outside > 0) {
        feature->point = vxsi_add_scaled(feature->point, outside + 5 * VXSI_ON_CREASE, inward);
    } else if (rate > 1e-3) {
        piece->least =
            vxsi_max(piece->least, vxsi_min((float)(outside / rate), VXSI_LONGEST_SLIDE));
    } else if (rate < -1e-3) {
        piece->most = vxsi_min(piece->most, vxsi_max((float)(outside / rate), -VXSI_LONGEST_SLIDE));
    }
}

/* Links a piece to those that its creases lead to, and bounds its apex. False if no crease passes
 * over any side. */
VXSI_FN bool vxsi_link_piece(const vxsi_contour *contour, const vxsi_ring *ring,
                             vxsi_feature *feature, vxsi_loop_piece *piece)
{
    bool slides = vxsi_length_squared(feature->along) > 0;
    piece->most = slides ? VXSI_LONGEST_SLIDE : 0;
    piece->least = -piece->most;
    double bend = 0; /* below 0 if the crease is convex */
    bool leaves_ahead = false;
    vxsi_loop_side twisted = {{0, 0}, {0, 0}, false};
    for (uint32_t i = 0; i < ring->length; i++) {
        vxsi_loop_side side = vxsi_side_of_ring(ring, i, contour->map.precision);
        if (!side.is_creased) {
            vxsi_keep_within(ring, side, feature, piece);
            continue;
        }
        piece->links[i] = vxsi_piece_beyond(contour, vxsi_around_piece(contour, piece),
                                            vxsi_loop_of(contour, piece), i);
        if (side.heights[0] * side.heights[1] < 0) {
            twisted = side;
            continue;
        }
        vxs_double3 turn = vxsi_cross(ring->normals[i], ring->normals[side.ends[1]]);
        bend = side.heights[0];
        leaves_ahead = vxsi_dot(turn, feature->along) * bend > 0;
        piece->chain[leaves_ahead] = slides ? piece->links[i] : VXSI_NO_PIECE;
    }
    /* Where a face wraps round the end of the crease, a crossing on it may be on the wrong side of
     * the crease's line. No point of that line can then be the apex, but one beside the corner can.
     */
    if (slides && twisted.is_creased && bend != 0) {
        vxs_double3 stray =
            vxsi_sub(ring->points[twisted.ends[twisted.heights[0] * bend > 0]], feature->point);
        stray = vxsi_add_scaled(stray, -vxsi_dot(stray, feature->along), feature->along);
        piece->chain[!leaves_ahead] = piece->corner = piece->links[twisted.ends[0]];
        vxsi_store_floats(piece->aside, vxsi_scale(vxsi_normalized_or_zero(stray), -1));
    }
    return bend != 0 || twisted.is_creased;
}

typedef struct vxsi_fit_pieces_args {
    vxsi_contour contour;
    vxsi_loop_piece *pieces;
    uint64_t *creased; /* for each slab, the cubes that have an apex */
} vxsi_fit_pieces_args;

VXSI_ITEM_KERNEL(fit_pieces, const vxsi_fit_pieces_args *args, uint64_t item)
{
    const vxsi_contour *contour = &args->contour;
    vxsi_loop_piece *piece = &args->pieces[item];
    for (uint32_t i = 0; i < VXSI_LONGEST_LOOP; i++) {
        piece->links[i] = VXSI_NO_PIECE;
    }
    piece->chain[0] = piece->chain[1] = piece->corner = VXSI_NO_PIECE;
    vxsi_ring ring;
    vxsi_feature feature = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    piece->has_apex = vxsi_read_ring(contour, piece, &ring) &&
                      vxsi_intersect_planes(&ring, &feature) &&
                      vxsi_is_possible(contour, vxsi_around_piece(contour, piece),
                                       vxsi_loop_of(contour, piece).cube, &ring, feature.point) &&
                      vxsi_link_piece(contour, &ring, &feature, piece);
    if (piece->has_apex) {
        vxsi_store_floats(piece->start, feature.point);
        vxsi_store_floats(piece->along, feature.along);
        vxsi_store_floats(piece->gradient, feature.gradient);
        vxsi_mark_piece(args->creased, piece);
    }
}

typedef struct vxsi_confirm_planes_args {
    vxsi_contour contour;
    vxsi_span creased;
    vxsi_slab_planes *planes;
} vxsi_confirm_planes_args;

/* The voxels of a slab that are a corner of a cube with an apex, or next to such a corner. */
VXSI_FN uint64_t vxsi_voxels_near_creases(const vxsi_confirm_planes_args *args, uint64_t slab)
{
    const vxsi_ref *around = vxsi_around_slab(&args->contour.cubes, slab);
    uint64_t rows[3];
    VXSI_UNROLL
    for (int32_t y = 0; y < 3; y++) {
        uint64_t words[3] = {0, 0, 0};
        VXSI_UNROLL
        for (int32_t z = 0; z < 3; z++) {
            for (int32_t x = (int32_t)(slab % 8) - 2; x < (int32_t)(slab % 8) + 2; x++) {
                vxs_coord at = vxs_coord_of(x, 8 * y - 8, 8 * z - 8);
                if (vxsi_is_leaf(vxsi_cell_around(around, at))) {
                    words[z] |= *(const uint64_t *)vxsi_slab_element(&args->creased, around, at,
                                                                     sizeof(uint64_t));
                }
            }
        }
        rows[y] = vxsi_along_z(words[0], words[1], 6) | vxsi_along_z(words[0], words[1], 7) |
                  words[1] | vxsi_along_z(words[1], words[2], 1);
    }
    return rows[0] >> 48 | rows[0] >> 56 | rows[1] << 16 | rows[1] << 8 | rows[1] | rows[1] >> 8 |
           rows[2] << 56;
}

/* Takes a doubtful plane back where there is no crease after all, as at the start of a fillet. */
VXSI_ITEM_KERNEL(confirm_planes, const vxsi_confirm_planes_args *args, uint64_t slab)
{
    vxsi_slab_planes *planes = &args->planes[slab];
    if ((planes->borrowed[0] & planes->doubtful[0]) | (planes->borrowed[1] & planes->doubtful[1]) |
        (planes->borrowed[2] & planes->doubtful[2])) {
        uint64_t near = vxsi_voxels_near_creases(args, slab);
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            planes->borrowed[axis] &= near | ~planes->doubtful[axis];
        }
    }
}

typedef struct VXSI_ALIGNED(16) vxsi_apex {
    float stored[3];
    uint32_t vertex;
    float offset[3]; /* from its cube's lowest corner */
    bool stands;     /* false if the piece has none, or has given it up */
} vxsi_apex;

VXSI_FN const vxsi_apex *vxsi_apex_at(const vxsi_span *apexes, uint32_t number)
{
    return (const vxsi_apex *)vxsi_span_at(apexes, number, sizeof(vxsi_apex));
}

/* The apexes one way along a crease from one of them, which comes first. Each has where it starts,
 * and how far back it can go, measured that way along the crease from the first one's start. */
typedef struct vxsi_chain {
    uint32_t count;
    bool ends_at_corner;
    double starts[VXSI_CHAIN_REACH + 1];
    double limits[VXSI_CHAIN_REACH + 1];
} vxsi_chain;

VXSI_FN void vxsi_follow_chain(const vxsi_span *pieces, uint32_t number, uint32_t way,
                               vxsi_chain *chain)
{
    const vxsi_loop_piece *first = vxsi_piece_at(pieces, number);
    vxs_double3 onward = vxsi_scale(vxsi_widened(first->along), way ? 1 : -1);
    vxs_double3 origin = vxsi_add(vxsi_coord_vector(first->cube), vxsi_widened(first->start));
    chain->count = 0;
    chain->ends_at_corner = false;
    for (const vxsi_loop_piece *piece = first; piece->has_apex;) {
        vxs_double3 at = vxsi_add(vxsi_coord_vector(piece->cube), vxsi_widened(piece->start));
        double start = vxsi_dot(onward, vxsi_sub(at, origin));
        double turn = vxsi_dot(onward, vxsi_widened(piece->along));
        chain->starts[chain->count] = start;
        chain->limits[chain->count++] = start + (double)(turn > 0 ? piece->most : -piece->least);
        chain->ends_at_corner = piece->least == piece->most;
        uint32_t next = piece->chain[turn > 0];
        if (next == VXSI_NO_PIECE || chain->count > VXSI_CHAIN_REACH) {
            break;
        }
        piece = vxsi_piece_at(pieces, next);
    }
}

/* How far that way the first apex can go, if it and those beyond are to keep a gap from each other
 * and from their limits. */
VXSI_FN double vxsi_room_ahead(const vxsi_chain *chain, const double *limits, double gap)
{
    double room = HUGE_VAL;
    for (uint32_t i = 0; i < chain->count; i++) {
        bool exact = limits == chain->starts || (chain->ends_at_corner && i + 1 == chain->count);
        room = vxsi_min_double(room, limits[i] - gap * (exact ? i : i + 1));
    }
    return room;
}

/* Each bound grows by the gap from one apex to the next, and so do their least, greatest and mean.
 * So the apexes come out in order, though each decides alone. The wide gaps come first and give way
 * to the narrow ones, which fit where those do not. */
VXSI_FN double vxsi_slide(const vxsi_span *pieces, uint32_t number)
{
    vxsi_chain behind;
    vxsi_chain ahead;
    vxsi_follow_chain(pieces, number, 0, &behind);
    vxsi_follow_chain(pieces, number, 1, &ahead);
    double gap = 0.125;
    double slide = (vxsi_room_ahead(&ahead, ahead.starts, gap) -
                    vxsi_room_ahead(&behind, behind.starts, gap)) /
                   2;
    for (int stage = 0; stage < 4; stage++) {
        double least = -vxsi_room_ahead(&behind, behind.limits, gap);
        double most = vxsi_room_ahead(&ahead, ahead.limits, gap);
        slide = least < most ? vxsi_min_double(vxsi_max_double(slide, least), most)
                             : (least + most) / 2;
        gap /= 5;
    }
    return slide;
}

VXSI_FN vxs_double3 vxsi_apex_offset(const vxsi_span *pieces, uint32_t number, double precision)
{
    const vxsi_loop_piece *piece = vxsi_piece_at(pieces, number);
    if (piece->corner != VXSI_NO_PIECE) {
        const vxsi_loop_piece *corner = vxsi_piece_at(pieces, piece->corner);
        if (corner->has_apex && corner->least == corner->most) {
            vxs_double3 step =
                vxsi_sub(vxsi_coord_vector(corner->cube), vxsi_coord_vector(piece->cube));
            return vxsi_add_scaled(vxsi_add(step, vxsi_widened(corner->start)),
                                   2 * vxsi_max_double(VXSI_ON_CREASE, 2 * precision),
                                   vxsi_widened(piece->aside));
        }
    }
    double slide = piece->least == piece->most ? 0 : vxsi_slide(pieces, number);
    return vxsi_add_scaled(vxsi_widened(piece->start), slide, vxsi_widened(piece->along));
}

typedef struct vxsi_place_apexes_args {
    vxsi_world_map map;
    vxsi_span pieces;
    uint64_t first;
    vxsi_apex *apexes;
} vxsi_place_apexes_args;

VXSI_ITEM_KERNEL(place_apexes, const vxsi_place_apexes_args *args, uint64_t item)
{
    uint32_t number = (uint32_t)(args->first + item);
    const vxsi_loop_piece *piece = vxsi_piece_at(&args->pieces, number);
    vxsi_apex apex = {{0, 0, 0}, 0, {0, 0, 0}, false};
    if (piece->has_apex) {
        vxsi_store_floats(apex.offset,
                          vxsi_apex_offset(&args->pieces, number, args->map.precision));
        vxs_double3 cube = vxsi_coord_vector(piece->cube);
        vxs_double3 index = vxsi_add(cube, vxsi_widened(apex.offset));
        vxsi_store_floats(apex.stored, vxsi_world_position(&args->map, index));
        /* The precision does not allow for a frustum's voxels narrowing much further. */
        apex.stands =
            vxsi_is_within_reach(vxsi_widened(apex.offset)) &&
            vxsi_world_spread(&args->map, index) > 0.9 * vxsi_world_spread(&args->map, cube);
    }
    args->apexes[item] = apex;
}

#endif
