/* A scaling, a rotation and a translation, as the maps that grids and trimeshes follow. */
#ifndef VXSI_OPS_SPACE_MOTION_H
#define VXSI_OPS_SPACE_MOTION_H

#include "base/status.h"
#include "ops/space/motion_kernels.h"

#include <voxspan/resample.h>

typedef struct vxsi_placement {
    vxsi_affine points;  /* the whole motion */
    vxsi_affine normals; /* its inverse, transposed */
    double scale;        /* if it is the same along every axis; else 0 */
    bool mirrors;
} vxsi_placement;

/* Copies and checks the caller's motion. */
vxs_status vxsi_place_motion(const vxs_motion *theirs, vxsi_placement *placed);

/* The result may be the transform itself. */
vxs_status vxsi_move_transform(const vxs_transform *transform, const vxsi_placement *placed,
                               vxs_transform *moved);

/* The map of values that multiplies one number. */
static inline vxsi_value_map vxsi_scaling(double scale)
{
    return (vxsi_value_map){{{{scale, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, 1, false};
}

#endif
