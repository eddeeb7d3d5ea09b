/* One walk through several grids, each with its own transform, and each still or in motion.
 *
 *     vxs_medium media[2];
 *     vxs_media_segment segment;
 *     vxs_medium_begin(&media[0], &smoke, ray);
 *     vxs_medium_begin_moving(&media[1], &bounds, &steam, &velocity, ray, time);
 *     while (vxs_media_next(media, 2, &segment)) {
 *         ... vxs_medium_sample(&media[i], along) <= media[i].majorant ...
 *     }
 *
 * Each grid has a walk of its own, and a segment ends wherever one of theirs does. Segments come in
 * order and do not overlap. Everywhere else, every grid has its background. */
#ifndef VOXSPAN_VIEW_MEDIA_H
#define VOXSPAN_VIEW_MEDIA_H

#include "sample.h"
#include "walk.h"

VXSI_INLINE int vxsi_is_velocity(const vxs_view *view)
{
    return view->can_sample && view->channel_count == 3;
}

/* The first channel of a grid that has moved for some time, at a position in its index space: the
 * trilinear sample at x - time v(x). The velocity is in world units, and is sampled trilinearly.
 * The result is NaN unless both can be sampled, and the velocity has three channels. */
VXSI_INLINE float vxs_sample_moved(vxs_accessor *accessor, vxs_accessor *velocity, vxs_position at,
                                   double time)
{
    if (!vxsi_is_velocity(velocity->view)) {
        return vxsi_not_a_number();
    }
    const vxs_map *map = &accessor->view->map;
    vxs_double3 index = vxs_position_index(at);
    vxs_float3 v =
        vxs_sample_vector(velocity, vxs_view_locate(velocity->view, vxs_map_to_world(map, index)),
                          VXS_INTERPOLATION_TRILINEAR);
    vxs_double3 voxels = vxs_map_direction_to_index(map, vxs_double3_of(v.x, v.y, v.z));
    return vxs_sample_trilinear(
        accessor, 0,
        vxs_position_of(vxs_double3_of(index.x - time * voxels.x, index.y - time * voxels.y,
                                       index.z - time * voxels.z)));
}

/* One grid along one ray. Each thread needs its own. */
typedef struct vxs_medium {
    float majorant; /* in the present segment, no sample is greater, unless it is NaN */
    /* The rest is private. */
    float lead; /* how far into its own segment the present one starts */
    int is_present, is_moving, is_finished;
    double reached, time;
    vxs_walk walk;
    vxs_ray_segment own;
    vxs_accessor moving, velocity;
} vxs_medium;

/* The part of a ray from t to t + length. */
typedef struct vxs_media_segment {
    double t;
    float length;
    float majorant; /* the sum of the media's, from the first to the last */
} vxs_media_segment;

#define VXSI_FURTHEST_T 1.7e308

/* Starts a still grid's walk. Returns what vxs_walk_begin does. */
VXSI_INLINE int vxs_medium_begin(vxs_medium *medium, const vxs_view *view, vxs_ray ray)
{
    const vxs_ray_segment none = {-VXSI_FURTHEST_T,       0,         0,        0, 0, 0,
                                  {{0, 0, 0}, {0, 0, 0}}, {0, 0, 0}, {0, 0, 0}};
    int traceable = vxs_walk_begin(&medium->walk, view, ray);
    medium->majorant = medium->walk.background;
    medium->lead = 0;
    medium->is_present = medium->is_moving = medium->is_finished = 0;
    medium->reached = -VXSI_FURTHEST_T;
    medium->time = 0;
    medium->own = none;
    medium->moving = medium->velocity = medium->walk.accessor;
    return traceable;
}

/* Starts the walk of a grid that has moved for some time, as in vxs_sample_moved. The bounds are a
 * view of what vxs_grid_motion_bounds made of the two grids, for a shutter that holds that time. */
VXSI_INLINE int vxs_medium_begin_moving(vxs_medium *medium, const vxs_view *bounds,
                                        const vxs_view *view, const vxs_view *velocity, vxs_ray ray,
                                        double time)
{
    int traceable = vxs_medium_begin(medium, bounds, ray);
    medium->is_moving = 1;
    medium->time = time;
    medium->moving = vxs_accessor_of(view);
    medium->velocity = vxs_accessor_of(velocity);
    return traceable && view->can_sample && vxsi_is_velocity(velocity);
}

/* Borders closer than this count as one, so that rounding makes no slivers of segments. */
VXSI_INLINE double vxsi_medium_slack(const vxs_medium *medium)
{
    return 2.5e-4 * medium->walk.t_per_voxel;
}

VXSI_INLINE double vxsi_medium_end(const vxs_medium *medium)
{
    return medium->own.t + (double)medium->own.length;
}

/* Drops the medium's own segments that lie behind, and returns where the next one starts. */
VXSI_INLINE double vxsi_medium_catch_up(vxs_medium *medium)
{
    while (!medium->is_finished &&
           vxsi_medium_end(medium) <= medium->reached + vxsi_medium_slack(medium)) {
        medium->is_finished = !vxs_walk_next(&medium->walk, &medium->own);
    }
    return medium->is_finished ? VXSI_FURTHEST_T : medium->own.t;
}

/* Finds the medium's majorant from t on, and returns where that stops holding. */
VXSI_INLINE double vxsi_medium_enter(vxs_medium *medium, double t)
{
    medium->is_present = !medium->is_finished && medium->own.t <= t + 2 * vxsi_medium_slack(medium);
    medium->majorant = medium->is_present ? medium->own.majorant : medium->walk.background;
    medium->lead = medium->is_present ? (float)(t - medium->own.t) : 0;
    return medium->is_present    ? vxsi_medium_end(medium)
           : medium->is_finished ? VXSI_FURTHEST_T
                                 : medium->own.t;
}

/* Gives the next segment in which any of the media may hold more than its background, or returns 0.
 * All of them must have begun on the same ray. */
VXSI_INLINE int vxs_media_next(vxs_medium *media, uint32_t count, vxs_media_segment *segment)
{
    double t = VXSI_FURTHEST_T;
    double end = VXSI_FURTHEST_T;
    for (uint32_t i = 0; i < count; i++) {
        double start = vxsi_medium_catch_up(&media[i]);
        start = VXSI_GREATER(start, media[i].reached);
        t = VXSI_LESSER(start, t);
    }
    segment->t = t;
    segment->majorant = 0;
    for (uint32_t i = 0; i < count; i++) {
        double border = vxsi_medium_enter(&media[i], t);
        end = VXSI_LESSER(border, end);
        segment->majorant += media[i].majorant;
    }
    for (uint32_t i = 0; i < count; i++) {
        media[i].reached = end;
    }
    segment->length = (float)(end - t);
    return t < VXSI_FURTHEST_T;
}

/* The medium's first channel, sampled trilinearly at t + along in the present segment. */
VXSI_INLINE float vxs_medium_sample(vxs_medium *medium, float along)
{
    if (!medium->is_present) {
        return medium->walk.background;
    }
    vxs_position at = vxs_ray_segment_at(&medium->own, medium->lead + along);
    return medium->is_moving
               ? vxs_sample_moved(&medium->moving, &medium->velocity, at, medium->time)
               : vxs_sample_trilinear(&medium->walk.accessor, 0, at);
}

#endif
