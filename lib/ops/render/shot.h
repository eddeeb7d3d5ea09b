/* The camera and the lights, which fog and surfaces share.
 *
 * Everything is in the scene's space: the world, moved to the middle of the grid and scaled so that
 * a voxel's shortest side is 1. No size of voxel or distance from the origin then strains a float.
 */
#ifndef VXSI_OPS_RENDER_SHOT_H
#define VXSI_OPS_RENDER_SHOT_H

#include "ops/render/film_kernels.h"
#include "ops/render/random.h"

#include <voxspan/view.h>

typedef struct vxsi_camera {
    vxs_double3 eye, forward;
    vxs_double3 right,
        down; /* from one pixel to the next: in the direction, or else in the origin */
    bool orthographic;
} vxsi_camera;

typedef struct vxsi_lights {
    vxs_double3 sun, brightest; /* directions */
    vxsi_rgb sunlight;          /* what a white surface that faces the sun reflects */
    vxsi_rgb zenith, nadir;     /* the sky where it is brightest, and opposite that */
} vxsi_lights;

/* One launch's work: some samples for each of a run of slots. */
typedef struct vxsi_pass {
    vxsi_film_shape shape;
    uint64_t seed;
    uint64_t first;   /* of the device's slots */
    uint64_t skipped; /* those among them that earlier launches took */
    uint32_t first_sample, end_sample;
    vxsi_exposure *film;
} vxsi_pass;

typedef struct vxsi_shot {
    vxs_view view;
    vxsi_camera camera;
    vxsi_lights lights;
    vxsi_rgb color;
    vxsi_pass pass;
} vxsi_shot;

/* An item's slot and its pixel, or NULL if it has none or there is nothing to see there. */
VXSI_FN vxsi_exposure *vxsi_pass_slot(const vxsi_pass *pass, uint64_t item, uint32_t *x,
                                      uint32_t *y)
{
    uint64_t own = pass->skipped + item;
    bool shown = vxsi_film_pixel(pass->shape, (uint32_t)(pass->first + own), x, y);
    return shown && pass->film[own].clear >= 0 ? pass->film + own : NULL;
}

VXSI_FN vxs_double3 vxsi_double3_from(vxs_double3 a)
{
    return vxs_double3_of(a.x, a.y, a.z);
}

VXSI_FN vxs_ray vxsi_ray_from(vxs_double3 origin, vxs_double3 direction)
{
    return vxs_ray_of(vxsi_double3_from(origin), vxsi_double3_from(direction));
}

/* A sample in the making: its random numbers, and where it is going. */
typedef struct vxsi_path {
    vxsi_dice dice;
    vxs_double3 origin, direction;
} vxsi_path;

/* From the camera through a point of the picture, in pixels. */
VXSI_FN vxsi_path vxsi_path_through(const vxsi_shot *shot, double x, double y)
{
    const vxsi_camera *camera = &shot->camera;
    vxs_double3 aside = vxsi_add_scaled(vxsi_scale(camera->right, x - 0.5 * shot->pass.shape.width),
                                        y - 0.5 * shot->pass.shape.height, camera->down);
    vxsi_path path = {
        {0, 0, 0},
        vxsi_add_scaled(camera->eye, camera->orthographic ? 1 : 0, aside),
        vxsi_normalized(vxsi_add_scaled(camera->forward, camera->orthographic ? 0 : 1, aside))};
    return path;
}

VXSI_FN vxsi_path vxsi_path_begin(const vxsi_shot *shot, uint32_t x, uint32_t y, uint32_t sample,
                                  float clear)
{
    vxsi_dice dice = vxsi_dice_of(shot->pass.seed, (uint64_t)y << 32 | x, sample);
    vxsi_path path = vxsi_path_through(shot, x + (double)vxsi_roll_evenly(&dice, VXSI_EVEN_PIXEL_X),
                                       y + (double)vxsi_roll_evenly(&dice, VXSI_EVEN_PIXEL_Y));
    path.dice = dice;
    path.origin = vxsi_add_scaled(path.origin, clear, path.direction);
    return path;
}

VXSI_FN vxsi_rgb vxsi_sky(const vxsi_lights *lights, vxs_double3 direction)
{
    return vxsi_rgb_mix(lights->nadir, lights->zenith,
                        0.5F + 0.5F * (float)vxsi_dot(direction, lights->brightest));
}

#endif
