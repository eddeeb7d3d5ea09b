/* Advection of fog, or any other values, by a velocity. For level sets, see
 * vxs_level_set_advect. */
#ifndef VOXSPAN_ADVECT_H
#define VOXSPAN_ADVECT_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef struct vxs_advect_options {
    size_t struct_size;
    vxs_progress progress;
    /* Runge-Kutta of order 1, 2 (the midpoint rule) or 3; 0: two, and four where a path curves. */
    uint32_t time_order;
    double cfl;      /* the most voxels that a step moves along any axis, up to 1; 0: one */
    uint64_t *steps; /* if not NULL, receives the most steps that a voxel took */
} vxs_advect_options;

/* Semi-Lagrangian advection of a float grid of up to three channels, for some time, or backward for
 * a negative one. The velocity has three channels in world axes and units, and may be staggered.
 * Both transforms must be affine.
 *
 * Each voxel is traced backward for the whole time, in steps that suit its own path, and takes the
 * trilinear sample there, or the mean of several where the flow stretches far. It is active if an
 * active voxel contributes to that. A voxel that becomes inactive takes the background, and one
 * that stays inactive keeps its value.
 *
 * If the velocity's background is 0, its inactive voxels take the value of the nearest active one,
 * so it need be stored only inside the fog. Those at which the flow reverses or dies out keep their
 * values. So do all those under the fog, if some of it is more than 8 voxels from any active
 * velocity. Any other background is a wind, and the velocity is then used as it is. */
VXS_API vxs_status vxs_grid_advect(const vxs_grid *grid, const vxs_grid *velocity, double time,
                                   const vxs_advect_options *options, vxs_grid **result);

VXS_END_DECLS

#endif
