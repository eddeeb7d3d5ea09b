/* The steps of a picture, which render.c and slice.c put together. */
#ifndef VXSI_OPS_RENDER_RENDER_H
#define VXSI_OPS_RENDER_RENDER_H

#include "ops/render/field_kernels.h"
#include "ops/render/fog_kernels.h"
#include "ops/view/view.h"

#include <voxspan/render.h>

/* settings.c */

/* Defaults that depend on the grid's values, and those of the camera's place, stay unset. */
vxs_status vxsi_render_settings(const vxs_grid *grid, const vxs_render_options *theirs,
                                vxs_render_options *options);

/* field.c */

/* Fails unless the grid holds numbers. The message calls it by the given words. */
vxs_status vxsi_require_numbers(const vxs_grid *grid, const char *what);

/* A float grid with the same topology and transform. */
vxs_status vxsi_field_create(const vxs_grid *grid, vxsi_field_rule rule, vxs_grid **field);

enum { VXSI_SIDE_PLANES = VXSI_REACH_DIRECTIONS - 6 };

typedef struct vxsi_field_summary {
    bool found;                       /* if not, all the rest is zero */
    double low[3], high[3];           /* the box of all matter, in index space */
    double reaches[VXSI_SIDE_PLANES]; /* along each normal, from the middle of that box */
    double occupied;                  /* how many voxels are positive */
    /* Of positive values, with the greatest few held down so that no outlier counts. */
    double greatest;
    double typical; /* the mean, weighted by the values themselves */
    double voxels;  /* how many of the typical value would have the same sum */
} vxsi_field_summary;

/* Normals are in index space, and may be NULL. */
vxs_status vxsi_summarise_field(const vxs_grid *field, bool is_surface, const vxs_double3 *normals,
                                vxsi_field_summary *summary);

/* camera.c */

typedef struct vxsi_framing {
    vxsi_field_summary summary;
    double unit;         /* the scene's unit of length, in the world */
    vxs_double3 middle;  /* the scene's origin, in the world */
    vxs_transform space; /* from the field's index space to the scene's */
    double sides[3];     /* of the matter's box, in the scene */
    vxsi_camera camera;
    vxsi_lights lights;
} vxsi_framing;

/* The options have been through vxsi_render_settings. */
vxs_status vxsi_frame_field(const vxs_grid *field, const vxs_render_options *options,
                            vxsi_framing *framing);

/* Another grid's transform, as one into the scene. */
vxs_transform vxsi_into_scene(const vxsi_framing *framing, const vxs_transform *transform);

/* film.c */

typedef struct vxsi_render_job {
    vxs_render_options options;
    vxsi_framing framing;
    const vxsi_scene *scene;
    void *pixels;
} vxsi_render_job;

/* Fills in all of a launch's tracer but its film. */
void vxsi_declare_tracer(const vxsi_render_job *job, vxsi_launch *launch, vxsi_tracer *tracer);

/* The launch is one that traces the scene. This fills in its items, and the tracer in its
 * arguments. */
vxs_status vxsi_render_picture(const vxsi_render_job *job, vxsi_launch *launch,
                               vxsi_tracer *tracer);

/* fog.c */

typedef struct vxsi_fog {
    const vxsi_render_job *job;
    double extinction;      /* in a unit of the scene, where the field is 1 */
    const vxsi_scene *heat; /* NULL: no glow */
    const vxs_array *glow_colors;
    double hottest;
} vxsi_fog;

/* Fills in all of a launch's arguments for tracing fog but the tracer. */
void vxsi_declare_fog(const vxsi_fog *fog, vxsi_launch *launch, vxsi_trace_fog_args *args);

/* The heat is a field of temperatures, or NULL. */
vxs_status vxsi_render_fog(const vxsi_render_job *job, const vxs_grid *heat);

/* light_cache.c */

/* Does nothing but say so if cached light would be wrong for this fog, or slower than paths. */
vxs_status vxsi_render_with_cached_light(const vxsi_fog *fog, bool *done);

/* pixels.c */

vxs_status vxsi_check_picture(uint64_t width, uint64_t height, vxs_pixel_format format);

static inline vxsi_rgb vxsi_rgb_from(const double color[3])
{
    return (vxsi_rgb){(float)color[0], (float)color[1], (float)color[2]};
}

/* The light of a colour that is written as 0xRRGGBB in sRGB. */
vxsi_rgb vxsi_rgb_from_hex(uint32_t hex);

/* Stores a linear colour, which is multiplied by alpha. */
void vxsi_store_pixel(void *pixels, vxs_pixel_format format, uint64_t pixel, vxsi_rgb color,
                      float alpha);

#endif
