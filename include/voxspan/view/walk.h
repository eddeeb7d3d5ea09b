/* Traversal of a grid along a ray, a leaf or a tile at a time.
 *
 *     vxs_walk walk;
 *     vxs_ray_segment segment;
 *     vxs_walk_begin(&walk, &view, ray);
 *     while (vxs_walk_next(&walk, &segment)) {
 *         ... vxs_sample_trilinear(&walk.accessor, 0, vxs_ray_segment_at(&segment, along)) ...
 *     }
 *
 * Segments come in order and do not overlap. Everywhere else, the ray is in the background. */
#ifndef VOXSPAN_VIEW_WALK_H
#define VOXSPAN_VIEW_WALK_H

#include "block.h"
#include "ray.h"

/* The part of a ray from t to t + length. Every trilinear sample of the first channel at a position
 * from vxs_ray_segment_at lies from minorant to majorant, unless it is NaN. */
typedef struct vxs_ray_segment {
    double t;
    float length;
    float minorant, majorant;
    /* The rest is private. */
    float voxels, voxels_per_t;
    vxs_position start;
    vxs_float3 direction;
    vxs_coord ahead;
} vxs_ray_segment;

/* The position at t + along, clamped to the segment. */
VXSI_INLINE vxs_position vxs_ray_segment_at(const vxs_ray_segment *segment, float along)
{
    float voxels = along * segment->voxels_per_t;
    voxels = VXSI_GREATER(voxels, 0);
    return vxsi_slide(segment->start, segment->direction, VXSI_LESSER(voxels, segment->voxels),
                      segment->ahead);
}

/* One for each thread. Copy it to come back to the same point later. */
typedef struct vxs_walk {
    vxs_accessor accessor; /* yours to sample with, too */
    float background;
    /* The rest is private. */
    vxs_ray rest; /* in index space, from where it entered the grid; t_min is the present point */
    double first_t, t_per_voxel;
    float voxels_per_t;
    float drift; /* the length stepped in floats since the position was worked out in doubles */
    vxs_position position;
    vxsi_heading heading;
} vxs_walk;

/* Steps are in floats, which most GPUs compute far faster than doubles. They drift by a
 * thousandth of a voxel over this distance, after which the position is recomputed in doubles. */
#define VXSI_LONGEST_DRIFT 8192.0F

VXSI_INLINE vxsi_value_bounds vxsi_bounds_of(const vxs_view *view, vxsi_ref ref)
{
    if (!(ref & VXSI_REF_TILE)) {
        return view->leaf_bounds[ref];
    }
    float value = view->tile_values[vxsi_ref_tile(ref)];
    vxsi_value_bounds bounds = {value == value ? value : 0, value == value ? value : 0};
    return bounds;
}

VXSI_INLINE void vxsi_walk_jump(vxs_walk *walk, double to)
{
    walk->rest.t_min = to;
    walk->position = vxs_position_of(vxs_ray_at(walk->rest, to));
    walk->drift = 0;
}

/* The part of a ray from which samples could touch the voxels in a box, within the 32-bit range. */
VXSI_INLINE vxs_ray vxsi_clip_to_voxels(vxs_ray ray, vxs_coord low, vxs_coord high)
{
    int32_t lowest = VXS_COORD_MIN + 3;
    high = vxsi_coord_after(vxsi_coord_after(high));
    return vxs_ray_clip(ray,
                        vxs_double3_of(VXSI_GREATER(low.x, lowest) - 2,
                                       VXSI_GREATER(low.y, lowest) - 2,
                                       VXSI_GREATER(low.z, lowest) - 2),
                        vxs_double3_of(high.x, high.y, high.z));
}

/* A component too small to cross a voxel becomes 0, which keeps its inverse finite. */
VXSI_INLINE double vxsi_scaled_part(double part, double scale)
{
    part *= scale;
    return VXSI_SIZE(part) < 1e-20 ? 0 : part;
}

/* Starts a walk. Returns 0 if the ray cannot be traced, and the walk then has no segments: the ray
 * has a NaN, no direction or an infinite one, or the grid has a frustum transform or cannot be
 * sampled. In the last case the background is NaN. */
VXSI_INLINE int vxs_walk_begin(vxs_walk *walk, const vxs_view *view, vxs_ray ray)
{
    vxs_ray rest = {vxs_map_to_index(&view->map, ray.origin),
                    vxs_map_direction_to_index(&view->map, ray.direction), 0, 0};
    double speed = vxsi_max_norm(rest.direction);
    int traceable = view->extent && !view->map.is_frustum && vxsi_is_finite_vector(rest.origin) &&
                    vxsi_is_finite_vector(rest.direction) && speed > 1e-300 &&
                    vxsi_is_a_number(ray.t_min) && vxsi_is_a_number(ray.t_max);
    speed = traceable ? speed : 1;
    walk->accessor = vxs_accessor_of(view);
    walk->background =
        view->extent ? vxsi_bounds_of(view, VXSI_REF_BACKGROUND).least : vxsi_not_a_number();
    walk->t_per_voxel = 1 / speed;
    walk->voxels_per_t = (float)speed;
    walk->first_t = ray.t_min;
    rest.direction = vxs_double3_of(vxsi_scaled_part(rest.direction.x, walk->t_per_voxel),
                                    vxsi_scaled_part(rest.direction.y, walk->t_per_voxel),
                                    vxsi_scaled_part(rest.direction.z, walk->t_per_voxel));
    if (traceable && view->extent->min.x <= view->extent->max.x) {
        rest.t_min = ray.t_min * speed;
        rest.t_max = ray.t_max * speed;
        rest = vxsi_clip_to_voxels(rest, view->extent->min, view->extent->max);
    }
    if (rest.t_min < rest.t_max) {
        /* Measuring from here keeps every step large enough to count, however far the origin. */
        walk->first_t = VXSI_GREATER(rest.t_min * walk->t_per_voxel, ray.t_min);
        rest.origin = vxs_ray_at(rest, rest.t_min);
        rest.t_max = VXSI_LESSER(rest.t_max - rest.t_min, -2.0 * VXS_COORD_MIN);
    } else {
        rest.origin = vxs_double3_of(0, 0, 0);
        rest.direction = rest.origin;
        rest.t_max = 0;
    }
    walk->rest = rest;
    walk->heading = vxsi_heading_of(rest.direction);
    vxsi_walk_jump(walk, 0);
    return traceable;
}

/* Where the ray next comes near one of the root's 4096-cubes. */
VXSI_INLINE double vxsi_next_root_slot(const vxsi_index *index, vxs_ray ray)
{
    VXSI_VIEW_ROLLED
    for (uint32_t i = 0; i < index->key_count; i++) {
        vxs_coord low = vxsi_key_origin(index->keys[i]);
        vxs_ray near =
            vxsi_clip_to_voxels(ray, low, vxs_coord_of(low.x + 4095, low.y + 4095, low.z + 4095));
        ray.t_max = near.t_min < near.t_max ? near.t_min : ray.t_max;
    }
    return ray.t_max;
}

/* The number of cubes ahead in a slot of side last + 1, optionally without its last layer. */
VXSI_INLINE int32_t vxsi_cubes_ahead(int32_t voxel, float direction, int32_t last, int32_t excluded)
{
    return direction < 0 ? voxel & last : (~voxel & last) - excluded;
}

/* The axes along which a cube is in its slot's last layer, and so reads the next slot too. */
VXSI_INLINE uint32_t vxsi_last_layer_axes(vxs_coord at, int32_t last)
{
    return (~at.x & last ? 0U : 4U) | (~at.y & last ? 0U : 2U) | (~at.z & last ? 0U : 1U);
}

/* Widens a tile's value bounds to include the next slots of that level along the given axes.
 * Returns whether those may hold other values. Above the lower level, the bounds then exclude child
 * nodes. */
VXSI_INLINE int vxsi_include_next_slots(const vxs_accessor *accessor, int level, uint32_t axes,
                                        vxsi_value_bounds *bounds)
{
    int32_t last = (1 << vxsi_slot_shift(level)) - 1;
    vxs_coord at = accessor->last;
    vxs_coord next = vxsi_coord_after(vxs_coord_of(at.x | last, at.y | last, at.z | last));
    int mixed = 0;
    for (uint32_t some = axes; some; some = (some - 1) & axes) {
        vxsi_ref ref = vxsi_accessor_peek(accessor, vxsi_box_corner(at, next, some), level);
        if (!(ref & VXSI_REF_TILE) && level != VXSI_LEVEL_LOWER) {
            return 1;
        }
        if (ref != accessor->leaf) {
            vxsi_value_bounds other = vxsi_bounds_of(accessor->view, ref);
            bounds->least = VXSI_LESSER(other.least, bounds->least);
            bounds->greatest = VXSI_GREATER(other.greatest, bounds->greatest);
            mixed = bounds->least < bounds->greatest;
        }
    }
    return mixed;
}

/* Finds the longest segment from the walk's position whose value bounds are known, and moves
 * past it. In a tile, that is the whole tile if samples there read no other value. Otherwise it
 * ends at the tile's last layer of cubes, which is crossed one slot of the next level down at a
 * time. */
VXSI_INLINE void vxsi_walk_segment(vxs_walk *walk, vxs_ray_segment *segment)
{
    vxs_position from = walk->position;
    vxs_float3 direction = walk->heading.direction;
    vxsi_ref ref = vxsi_accessor_find(&walk->accessor, from.voxel);
    int level = walk->accessor.upper & VXSI_REF_TILE   ? VXSI_LEVEL_ROOT
                : walk->accessor.lower & VXSI_REF_TILE ? VXSI_LEVEL_UPPER
                                                       : VXSI_LEVEL_LOWER;
    vxsi_value_bounds own = vxsi_bounds_of(walk->accessor.view, ref);
    vxsi_value_bounds bounds;
    vxs_float3 lengths;
    vxs_position to;
    for (int32_t excluded = 0;;) {
        int32_t last = (1 << vxsi_slot_shift(level)) - 1;
        vxs_coord ahead = vxs_coord_of(vxsi_cubes_ahead(from.voxel.x, direction.x, last, excluded),
                                       vxsi_cubes_ahead(from.voxel.y, direction.y, last, excluded),
                                       vxsi_cubes_ahead(from.voxel.z, direction.z, last, excluded));
        lengths = vxsi_lengths_to_faces(from, walk->heading, ahead);
        to = vxsi_slide(from, direction, vxsi_shortest(lengths), ahead);
        uint32_t start_axes = vxsi_last_layer_axes(from.voxel, last);
        uint32_t axes = ref & VXSI_REF_TILE ? start_axes | vxsi_last_layer_axes(to.voxel, last) : 0;
        bounds = own;
        if (!vxsi_include_next_slots(&walk->accessor, level, axes, &bounds) ||
            (start_axes && level == VXSI_LEVEL_LOWER)) {
            break;
        }
        level += start_axes != 0;
        excluded = start_axes == 0;
    }
    segment->minorant = bounds.least;
    segment->majorant = bounds.greatest;
    segment->voxels = vxsi_shortest(lengths);
    segment->start = from;
    segment->ahead =
        vxs_coord_of(VXSI_SIZE(to.voxel.x - from.voxel.x), VXSI_SIZE(to.voxel.y - from.voxel.y),
                     VXSI_SIZE(to.voxel.z - from.voxel.z));
    walk->position = vxsi_cross_nearest_face(to, direction, lengths);
}

/* Advances by a segment's length. A gap between the root's 4096-cubes is jumped if searching for
 * the next one is cheaper than stepping. */
VXSI_INLINE void vxsi_walk_advance(vxs_walk *walk, float voxels)
{
    const vxsi_index *index = walk->accessor.index;
    walk->rest.t_min += (double)voxels;
    double next = walk->rest.t_min;
    walk->drift += voxels;
    if (walk->accessor.upper == VXSI_REF_BACKGROUND &&
        walk->rest.t_max - next > 4096.0 * index->key_count) {
        next = vxsi_next_root_slot(index, walk->rest);
    }
    if (next > walk->rest.t_min + 1 || walk->drift > VXSI_LONGEST_DRIFT) {
        vxsi_walk_jump(walk, next);
    }
}

/* Fills in the rest of a segment, given its length in voxels and its start along the walk. */
VXSI_INLINE void vxsi_place_segment(const vxs_walk *walk, double start, vxs_ray_segment *segment)
{
    float left = (float)(walk->rest.t_max - start);
    segment->voxels = VXSI_LESSER(segment->voxels, left);
    segment->t = walk->first_t + start * walk->t_per_voxel;
    segment->length = (float)((double)segment->voxels * walk->t_per_voxel);
    segment->voxels_per_t = walk->voxels_per_t;
    segment->direction = walk->heading.direction;
}

/* As vxs_walk_next, for the next segment that may hold a value under `below`, or of at least
 * `up_to`. */
VXSI_INLINE int vxsi_walk_until(vxs_walk *walk, float below, float up_to, vxs_ray_segment *segment)
{
    const vxs_ray_segment none = {0, 0, 0, 0, 0, 0, {{0, 0, 0}, {0, 0, 0}}, {0, 0, 0}, {0, 0, 0}};
    *segment = none;
    while (walk->rest.t_min < walk->rest.t_max) {
        double start = walk->rest.t_min;
        vxsi_walk_segment(walk, segment);
        vxsi_walk_advance(walk, segment->voxels);
        if ((segment->minorant < below || segment->majorant >= up_to) && segment->voxels > 0 &&
            (segment->minorant != walk->background || segment->majorant != walk->background)) {
            vxsi_place_segment(walk, start, segment);
            return 1;
        }
    }
    return 0;
}

/* Gives the next segment that may hold anything but the background, or returns 0. */
VXSI_INLINE int vxs_walk_next(vxs_walk *walk, vxs_ray_segment *segment)
{
    return vxsi_walk_until(walk, 0, 0, segment);
}

#endif
