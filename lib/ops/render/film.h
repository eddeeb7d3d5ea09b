/* Exposing a film in launches of bounded length, and making the caller's picture from it. */
#ifndef VXSI_OPS_RENDER_FILM_H
#define VXSI_OPS_RENDER_FILM_H

#include "ops/render/camera.h"
#include "ops/view/view.h"

typedef struct vxsi_render_job {
    vxs_render_options options;
    vxsi_framing framing;
    const vxsi_scene *scene;
    void *pixels;
} vxsi_render_job;

/* The launch is one that traces the scene. This fills in its items and the shot in its arguments.
 */
vxs_status vxsi_shoot(const vxsi_render_job *job, vxsi_launch *launch, vxsi_shot *shot);

#endif
