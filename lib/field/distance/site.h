/* A site is a point of a surface, with a little of the surface around it: a disc on a smooth part,
 * a segment along a sharp edge, or nothing at a corner. A search finds the nearest site by its
 * point, and the disc or segment then fills the gap to the sites beside it.
 *
 * Lengths here are in voxels' shortest sides, and positions are from the origin of a leaf. */
#ifndef VXSI_FIELD_DISTANCE_SITE_H
#define VXSI_FIELD_DISTANCE_SITE_H

#include "kernel/cells.h"
#include "kernel/float3.h"

/* From index space to those lengths, and back. */
typedef struct vxsi_site_metric {
    vxs_float3 sides, per_side;
    float longest;
} vxsi_site_metric;

/* A leaf's sites lie within this many voxels of it, and are stored to 1/512 of one. */
enum { VXSI_SITE_MARGIN = 4, VXSI_SITE_STEPS = 512, VXSI_LEAF_SITES = VXS_LEAF_VOXELS };

/* A shape is 6 bits: a point, a segment, a small flat disc, or a whole disc of some curvature. The
 * half-length of a segment and the radius of a small disc grow by a step with each code. */
enum { VXSI_POINT_SHAPE = 0, VXSI_LONGEST_SEGMENT = 4, VXSI_FLAT_DISC = 8, VXSI_LAST_SHAPE = 63 };
#define VXSI_SHAPE_STEP 0.125F

typedef struct vxsi_site {
    vxs_float3 at;
    vxs_float3 axis; /* a disc's normal, toward its convex side, or a segment's direction */
    uint32_t shape;
} vxsi_site;

/* low: x, y and the shape. high: z and the axis. */
typedef struct VXSI_ALIGNED(8) vxsi_packed_site {
    uint32_t low, high;
} vxsi_packed_site;

VXSI_FN uint32_t vxsi_disc_shape(float curvature)
{
    return VXSI_FLAT_DISC + (uint32_t)vxsi_min(40 * sqrtf(fabsf(curvature)) + 0.5F,
                                               VXSI_LAST_SHAPE - VXSI_FLAT_DISC);
}

/* A search adds this to the squared distance of a site that is not a whole disc. Such a site would
 * otherwise hide a disc whose point is a little farther, but whose rim is nearer. */
#define VXSI_HANDICAP 0.4F

VXSI_FN float vxsi_site_handicap(vxsi_packed_site site)
{
    return site.low >> 26 < VXSI_FLAT_DISC ? VXSI_HANDICAP : 0;
}

/* Octahedral coordinates, of some bits each, of a direction whose components' sizes sum to 1.
 * Anything not finite becomes +z. */
VXSI_FN uint32_t vxsi_pack_octahedral(vxs_float3 direction, uint32_t u_bits, uint32_t v_bits)
{
    bool usable = fabsf(direction.x) + fabsf(direction.y) < 1.001F;
    float u = usable ? direction.x : 0;
    float v = usable ? direction.y : 0;
    bool folds = usable & (direction.z < 0);
    float folded_u = u < 0 ? fabsf(v) - 1 : 1 - fabsf(v);
    float folded_v = v < 0 ? fabsf(u) - 1 : 1 - fabsf(u);
    float u_half = (float)((1 << (u_bits - 1)) - 1);
    float v_half = (float)((1 << (v_bits - 1)) - 1);
    return (uint32_t)(int32_t)(((folds ? folded_u : u) + 1) * u_half + 0.5F) << v_bits |
           (uint32_t)(int32_t)(((folds ? folded_v : v) + 1) * v_half + 0.5F);
}

/* Not of length 1. */
VXSI_FN vxs_float3 vxsi_unpack_direction(uint32_t bits, uint32_t u_bits, uint32_t v_bits)
{
    int32_t u_half = (1 << (u_bits - 1)) - 1;
    int32_t v_half = (1 << (v_bits - 1)) - 1;
    float u =
        (float)((int32_t)(bits >> v_bits & ((1U << u_bits) - 1)) - u_half) * (1 / (float)u_half);
    float v = (float)((int32_t)(bits & ((1U << v_bits) - 1)) - v_half) * (1 / (float)v_half);
    float z = 1 - fabsf(u) - fabsf(v);
    float fold = vxsi_min(z, 0);
    return vxs_float3_of(u < 0 ? u - fold : u + fold, v < 0 ? v - fold : v + fold, z);
}

VXSI_FN uint32_t vxsi_pack_position(float index)
{
    return (uint32_t)vxsi_min(vxsi_max((index + VXSI_SITE_MARGIN) * VXSI_SITE_STEPS + 0.5F, 0),
                              8191);
}

VXSI_FN vxsi_packed_site vxsi_pack_site(const vxsi_site_metric *metric, vxsi_site site)
{
    vxs_float3 index = vxsi_float3_times(site.at, metric->per_side);
    vxs_float3 axis = vxsi_float3_scale(
        site.axis, 1 / (fabsf(site.axis.x) + fabsf(site.axis.y) + fabsf(site.axis.z)));
    vxsi_packed_site packed = {
        vxsi_pack_position(index.x) | vxsi_pack_position(index.y) << 13 | site.shape << 26,
        vxsi_pack_position(index.z) | vxsi_pack_octahedral(axis, 10, 9) << 13};
    return packed;
}

/* In index space, from its own leaf. */
VXSI_FN vxs_float3 vxsi_site_index(vxsi_packed_site site)
{
    const float step = 1.0F / VXSI_SITE_STEPS;
    return vxs_float3_of((float)(int32_t)(site.low & 8191) * step - VXSI_SITE_MARGIN,
                         (float)(int32_t)(site.low >> 13 & 8191) * step - VXSI_SITE_MARGIN,
                         (float)(int32_t)(site.high & 8191) * step - VXSI_SITE_MARGIN);
}

/* From another leaf, given the step from that to the site's. */
VXSI_FN vxs_float3 vxsi_site_position(const vxsi_site_metric *metric, vxsi_packed_site site,
                                      vxs_float3 step)
{
    return vxsi_float3_times(vxsi_float3_plus(step, 1, vxsi_site_index(site)), metric->sides);
}

/* a - b, which may not fit in 32 bits. */
VXSI_FN vxs_float3 vxsi_step_between(vxs_coord a, vxs_coord b)
{
    return vxs_float3_of((float)((int64_t)a.x - b.x), (float)((int64_t)a.y - b.y),
                         (float)((int64_t)a.z - b.z));
}

typedef struct vxsi_closest {
    vxs_float3 slide; /* from the site's point to the closest point */
    float distance;
} vxsi_closest;

/* For a point at some offset from the site's. On a sphere of curvature k, the closest point to one
 * at a height h moves sideways 1 / (1 + k h) times as far as it does. A point far to the side is
 * not this site's to explain, so the slide fades out beyond the site's radius. */
VXSI_FN vxsi_closest vxsi_closest_on_site(const vxsi_site_metric *metric, vxsi_packed_site site,
                                          vxs_float3 offset)
{
    int32_t shape = (int32_t)(site.low >> 26);
    bool is_disc = shape > VXSI_LONGEST_SEGMENT;
    vxs_float3 axis = vxsi_unpack_direction(site.high >> 13, 10, 9);
    float length_squared = vxsi_float3_square(axis);
    float share = vxsi_float3_dot(offset, axis) / length_squared;
    vxs_float3 along = vxsi_float3_scale(axis, share);
    float height = share * (0.385F + 0.635F * length_squared); /* within 4% of the root */
    vxs_float3 sideways = vxsi_float3_plus(vxsi_float3_scale(offset, is_disc ? 1.0F : 0.0F),
                                           is_disc ? -1.0F : 1.0F, along);
    float squared = vxsi_float3_square(offset);
    float root = shape >= VXSI_FLAT_DISC ? (float)(shape - VXSI_FLAT_DISC) * (1.0F / 40) : 0;
    float radius =
        metric->longest *
        (shape >= VXSI_FLAT_DISC
             ? vxsi_max(1.1F - 0.7F * root, 0.6F)
             : VXSI_SHAPE_STEP * (float)(is_disc ? shape - VXSI_LONGEST_SEGMENT : shape));
    float gap = vxsi_float3_square(sideways);
    float spread = vxsi_max(1 + root * root * (root > 0.5F ? fabsf(height) : height), 0.7F);
    float rim = radius * spread * (radius * spread);
    float slide = vxsi_max(vxsi_min(3 * rim - gap, 2 * rim), 0) / vxsi_max(2 * rim * spread, 1e-9F);
    vxsi_closest closest = {vxsi_float3_scale(sideways, slide),
                            sqrtf(vxsi_max(squared - slide * gap, 0))};
    return closest;
}

#endif
