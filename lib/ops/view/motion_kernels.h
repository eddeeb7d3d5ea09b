/* Kernels that bound a grid's values within boxes, and so a density in motion; see motion.c. */
#ifndef VXSI_OPS_VIEW_MOTION_KERNELS_H
#define VXSI_OPS_VIEW_MOTION_KERNELS_H

#include "field/mapping.h"
#include "grid/stage_slots.h"
#include "kernel/totals.h"

#include <float.h>

/* A box with more cells than this is bounded by nodes, and one with more nodes by the whole grid.
 */
enum { VXSI_MOST_RANGE_CELLS = 1000, VXSI_MOST_RANGE_NODES = 4096, VXSI_MOST_TIME_SLICES = 64 };

/* The ranges of one channel's values. Every device has all of them. */
typedef struct vxsi_range_tree {
    vxsi_index index;
    const vxsi_value_bounds *octants; /* the eight 4-cubes of each leaf */
    const vxsi_value_bounds *nodes;   /* the lower ones */
    const float *tiles;
    vxsi_value_bounds whole;
} vxsi_range_tree;

typedef struct vxsi_found_range {
    float least, greatest;
    bool has_detail; /* it came from a lower node, and so a smaller box may give less */
} vxsi_found_range;

VXSI_FN vxsi_found_range vxsi_empty_range(void)
{
    vxsi_found_range range = {INFINITY, -INFINITY, false};
    return range;
}

VXSI_FN void vxsi_include_bounds(vxsi_found_range *range, vxsi_value_bounds bounds)
{
    range->least = vxsi_min(bounds.least, range->least);
    range->greatest = vxsi_max(bounds.greatest, range->greatest);
}

VXSI_FN void vxsi_include_value(vxsi_found_range *range, float value)
{
    vxsi_value_bounds bounds = {value == value ? value : 0, value == value ? value : 0};
    vxsi_include_bounds(range, bounds);
}

typedef struct vxsi_bound_octants_args {
    vxsi_totals totals; /* one maximum: the bits of the greatest magnitude */
    const float *values;
    vxsi_value_bounds *octants; /* NULL if the items are tiles */
} vxsi_bound_octants_args;

VXSI_ITEM_KERNEL(bound_octants, const vxsi_bound_octants_args *args, uint64_t item)
{
    vxsi_found_range range = vxsi_empty_range();
    if (args->octants) {
        vxs_coord corner = vxsi_cube_origin(vxs_coord_of(0, 0, 0), item % 8, 2, 1);
        const float *first = args->values + item / 8 * VXS_LEAF_VOXELS + vxs_voxel_offset(corner);
        for (uint32_t i = 0; i < 64; i++) {
            vxsi_include_value(&range, first[i / 16 * 64 + i / 4 % 4 * 8 + i % 4]);
        }
        vxsi_value_bounds bounds = {range.least, range.greatest};
        args->octants[item] = bounds;
    } else {
        vxsi_include_value(&range, args->values[item]);
    }
    vxsi_total_max(&args->totals, item, 0,
                   vxsi_float_bits(vxsi_max(fabsf(range.least), fabsf(range.greatest))));
}

/* Includes a tile, or the octants of a leaf that are among the given bits. */
VXSI_FN void vxsi_include_cell(vxsi_found_range *range, const vxsi_range_tree *tree, vxsi_ref ref,
                               uint32_t octants)
{
    if (!vxsi_is_leaf(ref)) {
        vxsi_include_value(range, tree->tiles[vxsi_ref_tile(ref)]);
        return;
    }
    for (; octants; octants &= octants - 1) {
        vxsi_include_bounds(range, tree->octants[8 * (uint64_t)ref + vxsi_lowest_bit(octants)]);
    }
}

typedef struct vxsi_bound_lower_nodes_args {
    vxsi_range_tree tree;
    vxsi_value_bounds *nodes;
} vxsi_bound_lower_nodes_args;

VXSI_TEAM_KERNEL(bound_lower_nodes, const vxsi_bound_lower_nodes_args *args, uint64_t node)
{
    vxsi_found_range range = vxsi_empty_range();
    VXSI_TEAM_FOR (slot, 4096) {
        vxsi_include_cell(&range, &args->tree,
                          vxsi_index_slot(&args->tree.index, VXSI_LEVEL_LOWER, node << 12 | slot),
                          0xff);
    }
    vxsi_value_bounds bounds = {(float)-vxsi_unordered(vxsi_team_max(vxsi_ordered(-range.least))),
                                (float)vxsi_unordered(vxsi_team_max(vxsi_ordered(range.greatest)))};
    if (VXSI_LANE == 0) {
        args->nodes[node] = bounds;
    }
}

/* Which octants of the cell at an origin a box overlaps, given that it overlaps the cell. */
VXSI_FN uint32_t vxsi_octants_in_box(vxs_box box, vxs_coord origin)
{
    return ((box.min.x < origin.x + 4 ? 0x0fU : 0) | (box.max.x >= origin.x + 4 ? 0xf0U : 0)) &
           ((box.min.y < origin.y + 4 ? 0x33U : 0) | (box.max.y >= origin.y + 4 ? 0xccU : 0)) &
           ((box.min.z < origin.z + 4 ? 0x55U : 0) | (box.max.z >= origin.z + 4 ? 0xaaU : 0));
}

VXSI_FN void vxsi_include_slot(vxsi_found_range *range, const vxsi_range_tree *tree,
                               vxs_accessor *accessor, vxs_box box, vxs_coord origin, int level)
{
    vxsi_ref ref = vxsi_accessor_descend(accessor, origin, level);
    if (level == VXSI_LEVEL_UPPER && !(ref & VXSI_REF_TILE)) {
        vxsi_include_bounds(range, tree->nodes[ref]);
        range->has_detail = true;
    } else {
        vxsi_include_cell(range, tree, ref, vxsi_octants_in_box(box, origin));
    }
}

VXSI_FN double vxsi_cubes_in(const vxsi_lattice *cubes)
{
    return (double)cubes->size[0] * (double)cubes->size[1] * (double)cubes->size[2];
}

/* Includes at least all the values in a box. */
VXSI_FN void vxsi_include_box(vxsi_found_range *range, const vxsi_range_tree *tree, vxs_box box)
{
    vxsi_lattice cubes = vxsi_lattice_over(box, 3, false);
    int level = vxsi_cubes_in(&cubes) > VXSI_MOST_RANGE_CELLS ? VXSI_LEVEL_UPPER : VXSI_LEVEL_LOWER;
    cubes = vxsi_lattice_over(box, vxsi_slot_shift(level), false);
    if (vxsi_cubes_in(&cubes) > VXSI_MOST_RANGE_NODES) {
        vxsi_include_bounds(range, tree->whole);
        return;
    }
    vxs_accessor accessor = vxsi_accessor_over(&tree->index, NULL);
    for (uint32_t x = 0; x < cubes.size[0]; x++) {
        for (uint32_t y = 0; y < cubes.size[1]; y++) {
            for (uint32_t z = 0; z < cubes.size[2]; z++) {
                vxs_coord step =
                    vxs_coord_of((int32_t)(x << cubes.shift), (int32_t)(y << cubes.shift),
                                 (int32_t)(z << cubes.shift));
                vxsi_include_slot(range, tree, &accessor, box, vxsi_coord_sum(cubes.origin, step),
                                  level);
            }
        }
    }
}

typedef struct vxsi_moving_density {
    vxsi_range_tree density, velocity[3];
    vxsi_affine to_velocity; /* from the density's index space to the velocity's */
    double to_voxels[3][3];  /* from a step in the world to one in the density's index space */
    double open, close;
    uint64_t is_staggered;
} vxsi_moving_density;

/* The least and greatest velocity along each of the density's axes, in its voxels. */
typedef struct vxsi_velocity_box {
    double least[3], greatest[3];
} vxsi_velocity_box;

VXSI_FN vxsi_velocity_box vxsi_velocities_in(const vxsi_moving_density *moving, vxs_coord origin,
                                             uint32_t side)
{
    vxs_box box = moving->is_staggered
                      ? vxsi_staggered_box(&moving->to_velocity, origin, side + 1, 0)
                      : vxsi_mapped_box(&moving->to_velocity, origin, side + 1, 0);
    vxsi_velocity_box found = {{0, 0, 0}, {0, 0, 0}};
    VXSI_ROLLED
    for (int c = 0; c < 3; c++) {
        vxsi_found_range range = vxsi_empty_range();
        vxsi_include_box(&range, &moving->velocity[c], box);
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            double a = moving->to_voxels[axis][c] * range.least;
            double b = moving->to_voxels[axis][c] * range.greatest;
            double rounding = 1e-6 * (fabs(a) + fabs(b));
            found.least[axis] += vxsi_min_double(a, b) - rounding;
            found.greatest[axis] += vxsi_max_double(a, b) + rounding;
        }
    }
    return found;
}

/* The voxels that a cube's samples may read between two times. */
VXSI_FN vxs_box vxsi_upstream_box(const vxsi_velocity_box *v, vxs_coord origin, uint32_t side,
                                  double from, double to)
{
    int32_t low[3];
    int32_t high[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double a = from * v->least[axis];
        double b = from * v->greatest[axis];
        double c = to * v->least[axis];
        double d = to * v->greatest[axis];
        double start = vxsi_coord_along(origin, axis);
        low[axis] = vxsi_floor_in_range(
            start - vxsi_max_double(vxsi_max_double(a, b), vxsi_max_double(c, d)));
        high[axis] = vxsi_floor_in_range(
            ceil(start + side - vxsi_min_double(vxsi_min_double(a, b), vxsi_min_double(c, d))));
    }
    vxs_box box = {{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
    return box;
}

/* One box around a long diagonal sweep would be mostly empty, so the shutter is cut into slices.
 * Each moves about as far as its box is wide anyway. */
VXSI_FN uint32_t vxsi_time_slices(const vxsi_moving_density *moving, const vxsi_velocity_box *v,
                                  uint32_t side)
{
    double speed = 0;
    double spread = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        speed = vxsi_max_double(fabs(v->least[axis] + v->greatest[axis]) / 2, speed);
        spread = vxsi_max_double(v->greatest[axis] - v->least[axis], spread);
    }
    double span = moving->close - moving->open;
    return 1 + (uint32_t)vxsi_min_double(speed * span / (0.5 * side + spread * span),
                                         VXSI_MOST_TIME_SLICES - 1);
}

/* The range of all samples in a cube while the shutter is open. */
VXSI_FN vxsi_found_range vxsi_moving_range(const vxsi_moving_density *moving, vxs_coord origin,
                                           uint32_t side)
{
    vxsi_velocity_box v = vxsi_velocities_in(moving, origin, side);
    uint32_t slices = vxsi_time_slices(moving, &v, side);
    vxsi_found_range range = vxsi_empty_range();
    double from = moving->open;
    for (uint32_t left = slices; left--;) {
        double to = moving->close - (moving->close - moving->open) * left / slices;
        vxsi_include_box(&range, &moving->density, vxsi_upstream_box(&v, origin, side, from, to));
        from = to;
    }
    return range;
}

typedef struct vxsi_mark_motion_roots_args {
    vxsi_marks marks;
    const vxs_coord *nodes; /* NULL if the items are stored tiles, and not lower nodes */
    const vxs_tile *tiles;
    double reach; /* in voxels, and so short that a grown tile spans at most three root slots */
    uint64_t first;
} vxsi_mark_motion_roots_args;

VXSI_ITEM_KERNEL(mark_motion_roots, const vxsi_mark_motion_roots_args *args, uint64_t item)
{
    item += args->first;
    vxs_coord origin = args->nodes ? args->nodes[item] : args->tiles[item].origin;
    uint32_t side = args->nodes ? 128 : args->tiles[item].side;
    double half = 0.5 * side;
    for (int i = 0; side >= 128 && i < VXSI_NEIGHBOURS; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        vxsi_mark_root(
            &args->marks,
            vxs_coord_of(vxsi_floor_in_range(origin.x + half + step.x * (half + args->reach)),
                         vxsi_floor_in_range(origin.y + half + step.y * (half + args->reach)),
                         vxsi_floor_in_range(origin.z + half + step.z * (half + args->reach))),
            VXSI_MARK_CHILD);
    }
}

typedef struct vxsi_mark_motion_args {
    vxsi_stage_slots slots;
    vxsi_moving_density moving;
    const vxs_box *extent; /* the density's */
    double reach;
} vxsi_mark_motion_args;

/* A quick test, which spares most slots their ranges. */
VXSI_FN bool vxsi_is_within_reach(const vxsi_mark_motion_args *args, vxs_coord origin,
                                  uint32_t side)
{
    bool within = true;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double start = vxsi_coord_along(origin, axis);
        within &= start + side + args->reach >= vxsi_coord_along(args->extent->min, axis) &&
                  start - args->reach <= vxsi_coord_along(args->extent->max, axis);
    }
    return within;
}

VXSI_ITEM_KERNEL(mark_motion, const vxsi_mark_motion_args *args, uint64_t item)
{
    uint64_t slot = args->slots.first + item;
    int level = args->slots.marks.level;
    vxs_coord origin = vxsi_stage_origin(&args->slots, slot);
    uint32_t side = 1U << vxsi_slot_shift(level);
    if (!vxsi_is_within_reach(args, origin, side)) {
        return;
    }
    vxsi_found_range range = vxsi_moving_range(&args->moving, origin, side);
    if (range.least != 0 || range.greatest != 0) {
        bool divides = level == VXSI_LEVEL_UPPER && range.has_detail;
        vxsi_stage_mark(&args->slots, slot, divides ? VXSI_MARK_CHILD : VXSI_MARK_ACTIVE);
    }
}

typedef struct vxsi_fill_motion_args {
    vxsi_moving_density moving;
    const vxs_tile *tiles;
    float *majorants;
} vxsi_fill_motion_args;

/* A walk skips tiles of 0, so one that only negative values reach gets a little more. */
VXSI_ITEM_KERNEL(fill_motion, const vxsi_fill_motion_args *args, uint64_t item)
{
    float majorant = 0;
    if (item >= VXSI_FIRST_STORED_TILE) {
        vxs_tile tile = args->tiles[item - VXSI_FIRST_STORED_TILE];
        majorant =
            vxsi_max(vxsi_moving_range(&args->moving, tile.origin, tile.side).greatest, FLT_MIN);
    }
    args->majorants[item] = majorant;
}

#endif
