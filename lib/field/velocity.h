/* The velocity that carries a grid, also where a sparse cache has not stored it. */
#ifndef VXSI_FIELD_VELOCITY_H
#define VXSI_FIELD_VELOCITY_H

#include "grid/grid.h"

typedef struct vxsi_velocity vxsi_velocity;

void vxsi_velocity_release(vxsi_velocity *velocity);
VXSI_DEFINE_OWNED(vxsi_velocity, vxsi_velocity_release)

/* Both grids are of floats, and affine. The stored one must outlive the result. */
vxs_status vxsi_velocity_create(const vxs_grid *stored, const vxs_grid *carried,
                                vxsi_velocity **velocity);

/* A grid, described as the stored one, whose samples are right within a margin of some leaves. The
 * leaves and the margin are in the carried grid's index space. */
vxs_status vxsi_velocity_around(const vxsi_velocity *velocity, const vxsi_topology *leaves,
                                double margin, vxs_grid **field);

#endif
