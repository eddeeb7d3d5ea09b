/* Framing a field: the scene's space, the camera and the lights. */
#ifndef VXSI_OPS_RENDER_CAMERA_H
#define VXSI_OPS_RENDER_CAMERA_H

#include "ops/render/field.h"
#include "ops/render/shot.h"

#include <voxspan/render.h>

typedef struct vxsi_framing {
    vxsi_survey survey;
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

#endif
