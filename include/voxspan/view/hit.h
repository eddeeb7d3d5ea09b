/* The first point at which a ray crosses an iso-surface.
 *
 * Along a ray, trilinear interpolation within a cube is a cubic. Its turning points bracket the
 * first root, and bisection finds it. */
#ifndef VOXSPAN_VIEW_HIT_H
#define VOXSPAN_VIEW_HIT_H

#include "sample.h"
#include "skip.h"

typedef enum vxs_crossing {
    VXS_CROSSING_NONE = 0,
    VXS_CROSSING_FROM_ABOVE = 1, /* into a level set's solid, or out of a fog */
    VXS_CROSSING_FROM_BELOW = 2
} vxs_crossing;

/* All zero for a miss, except that t and the normal are NaN if the view cannot be sampled. */
typedef struct vxs_hit {
    double t;
    vxs_float3 normal; /* of length 1, in the world, toward greater values: out of a level set */
    uint32_t crossing; /* a vxs_crossing */
} vxs_hit;

/* Along a line through a cube, trilinear interpolation is a cubic. Lowest power first. */
typedef struct vxsi_cubic {
    float c[4];
} vxsi_cubic;

VXSI_INLINE float vxsi_cubic_at(vxsi_cubic cubic, float s)
{
    return ((cubic.c[3] * s + cubic.c[2]) * s + cubic.c[1]) * s + cubic.c[0];
}

/* Interpolates two polynomials of the given degree, with a weight that is linear along the line. */
VXSI_INLINE vxsi_cubic vxsi_mix_cubics(vxsi_cubic a, vxsi_cubic b, int degree, float weight,
                                       float change)
{
    vxsi_cubic mixed = a;
    VXSI_VIEW_UNROLLED
    for (int i = 0; i < 3; i++) {
        if (i <= degree) {
            mixed.c[i] += weight * (b.c[i] - a.c[i]);
            mixed.c[i + 1] += change * (b.c[i] - a.c[i]);
        }
    }
    return mixed;
}

VXSI_INLINE vxsi_cubic vxsi_cubic_through(const float values[8], vxs_float3 from,
                                          vxs_float3 direction)
{
    vxsi_cubic edges[4];
    VXSI_VIEW_UNROLLED
    for (int i = 0; i < 8; i += 2) {
        vxsi_cubic low = {{values[i], 0, 0, 0}};
        vxsi_cubic high = {{values[i + 1], 0, 0, 0}};
        edges[i / 2] = vxsi_mix_cubics(low, high, 0, from.z, direction.z);
    }
    return vxsi_mix_cubics(vxsi_mix_cubics(edges[0], edges[1], 1, from.y, direction.y),
                           vxsi_mix_cubics(edges[2], edges[3], 1, from.y, direction.y), 2, from.x,
                           direction.x);
}

VXSI_INLINE int vxsi_has_crossed(float value, int from_below)
{
    return from_below ? value >= 0 : value < 0;
}

/* A conservative test: on [0, length], a cubic is bounded by its Bezier control points. */
VXSI_INLINE int vxsi_may_cross(vxsi_cubic cubic, float length, int from_below)
{
    float third = length * (1.0F / 3);
    float second = cubic.c[0] + third * cubic.c[1];
    float next = second + third * (cubic.c[1] + length * cubic.c[2]);
    return vxsi_has_crossed(cubic.c[0], from_below) | vxsi_has_crossed(second, from_below) |
           vxsi_has_crossed(next, from_below) |
           vxsi_has_crossed(vxsi_cubic_at(cubic, length), from_below);
}

/* A point s in [0, length] such that the cubic crosses zero exactly once before s, or -1. A ray may
 * go in and out again within a cube, so the turning points are tried as well as the end. */
VXSI_INLINE float vxsi_bracket_root(vxsi_cubic cubic, float length, int from_below)
{
    /* Scaled to about 1, so that their squares neither vanish nor overflow. */
    float scale =
        1 / (VXSI_SIZE(cubic.c[1]) + VXSI_SIZE(cubic.c[2]) + VXSI_SIZE(cubic.c[3]) + 1e-37F);
    const float c[4] = {0, cubic.c[1] * scale, cubic.c[2] * scale, cubic.c[3] * scale};
    float discriminant = c[2] * c[2] - 3 * c[3] * c[1];
    float tries[4] = {length, length, length, 0};
    if (discriminant > 1e-30F) {
        float root = discriminant * vxsi_inverse_root(discriminant);
        float q = c[2] < 0 ? root - c[2] : -root - c[2];
        tries[1] = c[1] / q;
        tries[2] = VXSI_SIZE(c[3]) > 1e-30F ? q / (3 * c[3]) : length;
    }
    float after = length + 1;
    VXSI_VIEW_UNROLLED
    for (int i = 0; i < 4; i++) {
        int counts = tries[i] >= 0 && tries[i] <= length && tries[i] < after;
        after = counts && vxsi_has_crossed(vxsi_cubic_at(cubic, tries[i]), from_below) ? tries[i]
                                                                                       : after;
    }
    return after > length ? -1 : after;
}

VXSI_INLINE float vxsi_bisect(vxsi_cubic cubic, float width, int from_below)
{
    float before = 0;
    for (int i = 0; i < 16; i++) {
        width *= 0.5F;
        before += vxsi_has_crossed(vxsi_cubic_at(cubic, before + width), from_below) ? 0 : width;
    }
    return before + 0.5F * width;
}

/* A grazing ray keeps entering and leaving cut cubes, and on a GPU each switch back to skipping
 * stalls the rest of the warp. So marching goes on until this many cubes in a row are clear. */
enum { VXSI_CLEAR_CUBES = 4 };

/* The state of a ray's march from cube to cube. bracket >= 0 means that the hit is in this cube. */
typedef struct vxsi_march {
    vxs_position at;
    double first_t;
    float done;
    vxsi_cubic cubic;
    float bracket;
} vxsi_march;

/* Marches through a segment, optionally stopping after a few cubes in a row without a crossing.
 * Each cube is compared with the side on which the ray began, so rounding at a face cannot hide a
 * crossing. */
VXSI_INLINE vxsi_march vxsi_march_through(vxs_walk *walk, const vxs_ray_segment *segment, float iso,
                                          int from_below, int stops_when_clear)
{
    const vxs_coord one_cube = {0, 0, 0};
    vxsi_march march = {segment->start, segment->t, 0, {{0, 0, 0, 0}}, -1};
    for (int clear = 0, goes_on = 1; goes_on;) {
        vxs_float3 lengths = vxsi_lengths_to_faces(march.at, walk->heading, one_cube);
        float length = vxsi_shortest(lengths);
        float values[8];
        vxsi_read_cube(&walk->accessor, 0, march.at.voxel, values);
        int may_cross = 0;
        VXSI_VIEW_UNROLLED
        for (int i = 0; i < 8; i++) {
            values[i] -= iso;
            may_cross |= (values[i] < 0) != from_below;
        }
        if (may_cross) {
            float within = VXSI_LESSER(length, segment->voxels - march.done);
            march.cubic = vxsi_cubic_through(values, march.at.offset, segment->direction);
            if (vxsi_may_cross(march.cubic, within, from_below)) {
                march.bracket = vxsi_bracket_root(march.cubic, within, from_below);
            }
        }
        if (march.bracket < 0) {
            march.at =
                vxsi_cross_nearest_face(vxsi_slide(march.at, segment->direction, length, one_cube),
                                        segment->direction, lengths);
            march.done += length;
        }
        clear = may_cross ? 0 : clear + 1;
        goes_on = march.bracket < 0 && march.done < segment->voxels &&
                  (clear < VXSI_CLEAR_CUBES || !stops_when_clear);
    }
    return march;
}

/* vxs_ray_hit, for a view that can be sampled. The storage is as for vxsi_accessor_expect. */
VXSI_INLINE vxs_hit vxsi_ray_hit_in(const vxs_view *view, uint32_t storage, vxs_ray ray, float iso)
{
    const float beyond = 3.4028234e38F;
    vxs_hit hit = {0, {0, 0, 0}, VXS_CROSSING_NONE};
    vxs_walk walk;
    vxs_ray_segment segment;
    vxs_walk_begin(&walk, view, ray);
    vxsi_accessor_expect(&walk.accessor, storage);
    if (walk.rest.t_min >= walk.rest.t_max) {
        return hit;
    }
    int from_below = vxs_sample_trilinear(&walk.accessor, 0, walk.position) < iso;
    int skips = view->cut_blocks && iso == 0;
    vxsi_march march = {walk.position, 0, 0, {{0, 0, 0, 0}}, -1};
    while (march.bracket < 0 && (skips ? vxsi_skip_to_cut_cube(&walk, &segment)
                                       : vxsi_walk_until(&walk, from_below ? -beyond : iso,
                                                         from_below ? iso : beyond, &segment))) {
        march = vxsi_march_through(&walk, &segment, iso, from_below, skips);
        if (skips && march.bracket < 0) {
            walk.position = march.at;
            vxsi_walk_advance(&walk, march.done);
        }
    }
    if (march.bracket < 0) {
        return hit;
    }
    float root = vxsi_bisect(march.cubic, march.bracket, from_below);
    vxs_position at = vxsi_slide(march.at, walk.heading.direction, root, vxs_coord_of(0, 0, 0));
    vxs_float3 slope = vxs_gradient_smooth(&walk.accessor, 0, at);
    if (slope.x == 0 && slope.y == 0 && slope.z == 0) {
        float sign = from_below ? 1.0F : -1.0F;
        slope = vxs_float3_of(sign * walk.heading.direction.x, sign * walk.heading.direction.y,
                              sign * walk.heading.direction.z);
    }
    hit.t = march.first_t + ((double)march.done + (double)root) * walk.t_per_voxel;
    hit.normal = vxsi_unit_vector(vxs_map_gradient_to_world(&view->map, at, slope));
    hit.crossing = from_below ? VXS_CROSSING_FROM_BELOW : VXS_CROSSING_FROM_ABOVE;
    return hit;
}

/* The first point at which trilinear samples of the first channel pass an iso-value, from either
 * side: 0 for a level set. The values need not be distances. The normal is from
 * vxs_gradient_smooth. A ray that vxs_walk_begin would refuse misses. A level set at 0 is several
 * times faster than other cases. */
VXSI_INLINE vxs_hit vxs_ray_hit(const vxs_view *view, vxs_ray ray, float iso)
{
    if (view->is_float) {
        return vxsi_ray_hit_in(view, VXSI_STORED_FLOATS, ray, iso);
    }
    if (!view->can_sample) {
        vxs_hit none = {(double)vxsi_not_a_number(), vxsi_no_vector(), VXS_CROSSING_NONE};
        return none;
    }
    return vxsi_ray_hit_in(view, VXSI_STORED_COMPACTLY, ray, iso);
}

#endif
