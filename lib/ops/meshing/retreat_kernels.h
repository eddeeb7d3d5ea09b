/* For sharp meshes: joins the apexes, and gives up those whose triangles may touch any other; see
 * sharpen.c. */
#ifndef VXSI_OPS_MESHING_RETREAT_KERNELS_H
#define VXSI_OPS_MESHING_RETREAT_KERNELS_H

#include "ops/meshing/apart.h"
#include "ops/meshing/apexes_kernels.h"

/* The triangles that a piece has for now. */
typedef struct VXSI_ALIGNED(16) vxsi_fan {
    bool stands;   /* else they are the plain ones */
    bool is_new;   /* they have not been tested as they are */
    uint8_t flips; /* the sides that give way to an edge between two apexes */
    /* How many cubes they reach below and above their own along each axis, and the most of those.
     */
    uint8_t below[3], above[3], reach;
    float apex[3]; /* as it is stored */
} vxsi_fan;

VXSI_FN const vxsi_fan *vxsi_fan_at(const vxsi_span *fans, uint32_t number)
{
    return (const vxsi_fan *)vxsi_span_at(fans, number, sizeof(vxsi_fan));
}

/* Makes the fan's cubes hold a point, by a margin that rounding cannot undo. */
VXSI_FN void vxsi_widen_fan(vxsi_fan *fan, vxs_double3 point, double margin)
{
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double below = -floor(vxsi_component(point, axis) - margin);
        double above = floor(vxsi_component(point, axis) + margin);
        fan->below[axis] = (uint8_t)vxsi_max_double(fan->below[axis], below);
        fan->above[axis] = (uint8_t)vxsi_max_double(fan->above[axis], above);
        fan->reach = (uint8_t)vxsi_max_double(fan->reach, vxsi_max_double(below, above));
    }
}

VXSI_FN bool vxsi_links_to(const vxsi_loop_piece *piece, uint32_t number)
{
    bool links = false;
    for (uint32_t i = 0; i < piece->length; i++) {
        links |= piece->links[i] == number;
    }
    return links;
}

typedef struct vxsi_join_apexes_args {
    vxsi_span pieces, apexes;
    uint64_t first;
    double margin;
    uint64_t round;
    vxsi_fan *fans;
    uint64_t *news; /* for each slab, the cubes whose triangles this round has made or changed */
} vxsi_join_apexes_args;

/* The sides across which a piece and its link both want an edge between their apexes. */
VXSI_FN uint8_t vxsi_agreed_flips(const vxsi_join_apexes_args *args, uint32_t number)
{
    const vxsi_loop_piece *piece = vxsi_piece_at(&args->pieces, number);
    uint32_t flips = 0;
    for (uint32_t i = 0; i < piece->length; i++) {
        uint32_t link = piece->links[i];
        flips |= (uint32_t)(link != VXSI_NO_PIECE &&
                            vxsi_links_to(vxsi_piece_at(&args->pieces, link), number))
                 << i;
    }
    return (uint8_t)flips;
}

VXSI_ITEM_KERNEL(join_apexes, const vxsi_join_apexes_args *args, uint64_t item)
{
    uint32_t number = (uint32_t)(args->first + item);
    const vxsi_apex *apex = vxsi_apex_at(&args->apexes, number);
    const vxsi_loop_piece *piece = vxsi_piece_at(&args->pieces, number);
    vxsi_fan fan = {apex->stands,
                    false,
                    0,
                    {0, 0, 0},
                    {0, 0, 0},
                    0,
                    {apex->stored[0], apex->stored[1], apex->stored[2]}};
    if (fan.stands) {
        fan.flips = args->round ? args->fans[item].flips : vxsi_agreed_flips(args, number);
    }
    for (uint32_t left = fan.flips; left; left &= left - 1) {
        uint32_t i = vxsi_lowest_bit(left);
        fan.flips ^=
            (uint8_t)((uint32_t)!vxsi_apex_at(&args->apexes, piece->links[i])->stands << i);
    }
    if (args->round && fan.stands == args->fans[item].stands &&
        fan.flips == args->fans[item].flips) {
        args->fans[item].is_new = false;
        return;
    }
    fan.is_new = args->round || fan.stands;
    if (fan.stands) {
        vxsi_widen_fan(&fan, vxsi_widened(apex->offset), args->margin);
    }
    for (uint32_t left = fan.flips; left; left &= left - 1) {
        uint32_t link = piece->links[vxsi_lowest_bit(left)];
        vxs_double3 step = vxsi_sub(vxsi_coord_vector(vxsi_piece_at(&args->pieces, link)->cube),
                                    vxsi_coord_vector(piece->cube));
        vxsi_widen_fan(&fan,
                       vxsi_add(step, vxsi_widened(vxsi_apex_at(&args->apexes, link)->offset)),
                       args->margin);
    }
    if (fan.is_new) {
        vxsi_mark_piece(args->news, piece);
    }
    args->fans[item] = fan;
}

typedef struct vxsi_test_fans_args {
    vxsi_contour contour;
    vxsi_span pieces, fans, news;
    uint64_t round;
    uint64_t first;
    uint32_t *faults; /* for each piece: whether it must give its apex up */
    vxsi_totals totals;
} vxsi_test_fans_args;

typedef struct vxsi_facets {
    uint32_t count;
    vxsi_facet list[VXSI_LONGEST_LOOP];
} vxsi_facets;

/* Crossings never coincide, so they need no names. An apex is named after its piece. */
VXSI_FN vxsi_named_point vxsi_named(const float at[3], uint32_t name)
{
    vxsi_named_point point = {{at[0], at[1], at[2]}, name};
    return point;
}

VXSI_FN void vxsi_fan_facets(const vxsi_test_fans_args *args, uint32_t number, vxsi_facets *facets)
{
    const vxsi_loop_piece *piece = vxsi_piece_at(&args->pieces, number);
    uint32_t flips = vxsi_fan_at(&args->fans, number)->flips;
    vxsi_named_point apex = vxsi_named(vxsi_fan_at(&args->fans, number)->apex, number);
    facets->count = piece->length;
    for (uint32_t i = 0; i < piece->length; i++) {
        vxsi_facet *facet = &facets->list[i];
        facet->corners[0] = apex;
        facet->corners[1] = vxsi_named(piece->ring[i], VXSI_NO_PIECE);
        facet->corners[2] =
            flips >> i & 1
                ? vxsi_named(vxsi_fan_at(&args->fans, piece->links[i])->apex, piece->links[i])
                : vxsi_named(piece->ring[vxsi_next_in_ring(i, piece->length)], VXSI_NO_PIECE);
        vxsi_bound_facet(facet);
    }
}

/* The triangles of a loop without an apex, whose cube is counted from the leaf of a piece. */
VXSI_FN void vxsi_plain_facets(const vxsi_contour *contour, const vxsi_loop_piece *near,
                               vxsi_cube_loop loop, vxsi_facets *facets)
{
    const vxsi_ref *around = vxsi_around_piece(contour, near);
    float ring[VXSI_LONGEST_LOOP][3];
    for (uint32_t i = 0; i < vxsi_loop_length(loop); i++) {
        int axis = vxsi_edge_axis(vxsi_loop_edge(loop, i));
        vxs_coord start = vxsi_edge_start(loop.cube, vxsi_loop_edge(loop, i));
        double roughness;
        vxsi_crossing crossing =
            vxsi_planes_at(contour, around, start)->borrowed[axis] & vxsi_slab_bit(start)
                ? vxsi_borrowed_crossing(contour, around, start, axis, &roughness)
                : vxsi_linear_crossing(contour, around, start, axis, false);
        vxsi_store_crossing(contour, near, &crossing, ring[i]);
    }
    uint32_t first = loop.surface->loop_starts[loop.number];
    facets->count = vxsi_loop_length(loop) - 2;
    for (uint32_t i = 0; i < facets->count; i++) {
        const uint8_t *places = loop.surface->places[first - 2 * loop.number + i];
        VXSI_UNROLL
        for (uint32_t corner = 0; corner < 3; corner++) {
            facets->list[i].corners[corner] =
                vxsi_named(ring[places[corner] - first], VXSI_NO_PIECE);
        }
        vxsi_bound_facet(&facets->list[i]);
    }
}

/* The two may be the same, and each pair within them is then tested once. */
VXSI_FN bool vxsi_all_are_apart(const vxsi_facets *first, const vxsi_facets *second)
{
    for (uint32_t i = 0; i < first->count; i++) {
        for (uint32_t j = first == second ? i + 1 : 0; j < second->count; j++) {
            if (!vxsi_facets_are_apart(&first->list[i], &second->list[j])) {
                return false;
            }
        }
    }
    return true;
}

/* The cubes that a fan's triangles are in, and so many more on every side. */
VXSI_FN vxs_box vxsi_fan_box(const vxsi_fan *fan, vxs_coord cube, int32_t more)
{
    vxs_box box = {vxs_coord_of(cube.x - fan->below[0] - more, cube.y - fan->below[1] - more,
                                cube.z - fan->below[2] - more),
                   vxs_coord_of(cube.x + fan->above[0] + more, cube.y + fan->above[1] + more,
                                cube.z + fan->above[2] + more)};
    return box;
}

/* The positions from first to last, of the eight from an origin on. */
VXSI_FN uint32_t vxsi_run_of_eight(int32_t first, int32_t last, int32_t origin, uint32_t *skipped)
{
    *skipped = (uint32_t)vxsi_clamp_int(first - origin, 0, 8);
    return (uint32_t)vxsi_clamp_int(last + 1 - origin, 0, 8) - *skipped;
}

/* The voxels of a box in the slab that begins at a position. */
VXSI_FN uint64_t vxsi_box_in_slab(vxs_box box, vxs_coord from)
{
    uint32_t y;
    uint32_t z;
    uint32_t rows = vxsi_run_of_eight(box.min.y, box.max.y, from.y, &y);
    uint32_t columns = vxsi_run_of_eight(box.min.z, box.max.z, from.z, &z);
    return rows ? (VXSI_SLAB_LOW_Z >> (64 - 8 * rows) << 8 * y) * (((1U << columns) - 1) << z) : 0;
}

/* One fan's test against all that its cubes hold. */
typedef struct vxsi_trial {
    uint32_t number;
    const vxsi_loop_piece *piece;
    vxsi_fan fan;
    vxs_box box;
    vxsi_facets own; /* none until they are needed */
} vxsi_trial;

/* Of two fans, the one that reaches further makes the test, since only it is sure to find the
 * other. */
VXSI_FN bool vxsi_must_test(const vxsi_trial *trial, uint32_t number, const vxsi_fan *other,
                            vxs_coord cube)
{
    vxs_box box = vxsi_fan_box(other, cube, 0);
    bool is_ours = !other->stands || other->reach < trial->fan.reach ||
                   (other->reach == trial->fan.reach && number >= trial->number);
    return is_ours & (trial->fan.is_new | other->is_new) & (box.min.x <= trial->box.max.x) &
           (box.min.y <= trial->box.max.y) & (box.min.z <= trial->box.max.z) &
           (box.max.x >= trial->box.min.x) & (box.max.y >= trial->box.min.y) &
           (box.max.z >= trial->box.min.z);
}

/* Tests against a loop, which is the given piece or none. */
VXSI_FN bool vxsi_loop_is_clear(const vxsi_test_fans_args *args, vxsi_trial *trial,
                                vxsi_cube_loop loop, uint32_t number)
{
    vxsi_fan plain = {false, false, 0, {0, 0, 0}, {0, 0, 0}, 0, {0, 0, 0}};
    const vxsi_fan *other = number == VXSI_NO_PIECE ? &plain : vxsi_fan_at(&args->fans, number);
    if (!vxsi_must_test(trial, number, other, loop.cube)) {
        return true;
    }
    if (!trial->own.count) {
        vxsi_fan_facets(args, trial->number, &trial->own);
    }
    vxsi_facets others;
    if (!other->stands) {
        loop.surface = loop.surface
                           ? loop.surface
                           : &args->contour.cases[vxsi_piece_at(&args->pieces, number)->surface];
        vxsi_plain_facets(&args->contour, trial->piece, loop, &others);
    } else if (number != trial->number) {
        vxsi_fan_facets(args, number, &others);
    }
    return vxsi_all_are_apart(&trial->own, number == trial->number ? &trial->own : &others);
}

/* Tests against the given cubes of the slab that begins at a position. */
VXSI_FN bool vxsi_slab_is_clear(const vxsi_test_fans_args *args, vxsi_trial *trial, vxs_coord from,
                                uint64_t cubes)
{
    const vxsi_ref *around = vxsi_around_piece(&args->contour, trial->piece);
    const vxsi_slab_pieces *pieces = vxsi_pieces_at(&args->contour, around, from);
    for (; cubes; cubes &= cubes - 1) {
        uint32_t bit = vxsi_lowest_bit(cubes);
        vxsi_cube_loop loop = {vxsi_coord_sum(from, vxsi_slab_voxel(0, bit)), NULL, 0};
        uint32_t first = VXSI_NO_PIECE;
        uint32_t count = 0;
        if (pieces->loops[0] >> bit & 1) {
            first = vxsi_first_piece(pieces, (uint64_t)1 << bit);
            VXSI_UNROLL
            for (uint32_t i = 0; i < VXSI_CUBE_LOOPS; i++) {
                count += (uint32_t)(pieces->loops[i] >> bit & 1);
            }
        } else {
            loop.surface = vxsi_case_at(&args->contour, around, loop.cube);
            count = loop.surface->loop_count;
        }
        for (; loop.number < count; loop.number++) {
            if (!vxsi_loop_is_clear(args, trial, loop,
                                    first == VXSI_NO_PIECE ? first : first + loop.number)) {
                return false;
            }
        }
    }
    return true;
}

/* The cubes of a slab that may need a test, given those near the fan and those that it is in. In
 * the first round, every fan is news. */
VXSI_FN uint64_t vxsi_suspects(const vxsi_test_fans_args *args, const vxsi_trial *trial,
                               vxs_coord from, uint64_t near, uint64_t own)
{
    const vxsi_ref *around = vxsi_around_piece(&args->contour, trial->piece);
    if (!vxsi_is_leaf(vxsi_cell_around(around, from))) {
        return 0;
    }
    uint64_t news = *(const uint64_t *)vxsi_slab_element(&args->news, around, from, sizeof news);
    if (!trial->fan.is_new) {
        return news & near;
    }
    const vxsi_slab_pieces *pieces = vxsi_pieces_at(&args->contour, around, from);
    return (pieces->cut & own) | ((args->round ? pieces->loops[0] : news) & near);
}

/* Triangles in different cubes are apart, as the plain mesh's are. */
VXSI_FN bool vxsi_fan_is_sound(const vxsi_test_fans_args *args, uint32_t number)
{
    vxsi_trial trial;
    trial.number = number;
    trial.piece = vxsi_piece_at(&args->pieces, number);
    trial.fan = *vxsi_fan_at(&args->fans, number);
    trial.own.count = 0;
    vxs_coord cube = vxsi_loop_of(&args->contour, trial.piece).cube;
    trial.box = vxsi_fan_box(&trial.fan, cube, 0);
    vxs_box range = vxsi_fan_box(&trial.fan, cube, trial.fan.reach);
    for (int32_t y = range.min.y & -8; y <= range.max.y; y += 8) {
        for (int32_t z = range.min.z & -8; z <= range.max.z; z += 8) {
            vxs_coord from = vxs_coord_of(range.min.x, y, z);
            uint64_t near = vxsi_box_in_slab(range, from);
            uint64_t own = vxsi_box_in_slab(trial.box, from);
            for (; from.x <= range.max.x; from.x++) {
                bool within = from.x >= trial.box.min.x && from.x <= trial.box.max.x;
                uint64_t cubes = vxsi_suspects(args, &trial, from, near, within ? own : 0);
                if (cubes && !vxsi_slab_is_clear(args, &trial, from, cubes)) {
                    return false;
                }
            }
        }
    }
    bool wide = true;
    for (uint32_t i = 0; i < trial.own.count; i++) {
        wide &= vxsi_facet_is_wider(&trial.own.list[i], args->contour.map.ulp);
    }
    return wide;
}

VXSI_ITEM_KERNEL(test_fans, const vxsi_test_fans_args *args, uint64_t item)
{
    uint32_t number = (uint32_t)(args->first + item);
    bool fault = vxsi_fan_at(&args->fans, number)->stands && !vxsi_fan_is_sound(args, number);
    args->faults[item] = fault;
    vxsi_total_add(&args->totals, item, 0, fault);
}

typedef struct vxsi_give_up_apexes_args {
    const uint32_t *faults;
    vxsi_apex *apexes;
} vxsi_give_up_apexes_args;

VXSI_ITEM_KERNEL(give_up_apexes, const vxsi_give_up_apexes_args *args, uint64_t item)
{
    if (args->faults[item]) {
        args->apexes[item].stands = false;
    }
}

#endif
