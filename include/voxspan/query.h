/* Sampling many points, or casting many rays, in one call. The results are those of view.h, and
 * have the same bits on every device mesh.
 *
 * With host arrays, the results are ready when the call returns. With device arrays, the call only
 * queues the work, in order with the options' stream, and the arrays must stay valid until it is
 * done. */
#ifndef VOXSPAN_QUERY_H
#define VOXSPAN_QUERY_H

#include <voxspan/grid.h>
#include <voxspan/view.h>

VXS_BEGIN_DECLS

typedef struct vxs_sample_options {
    size_t struct_size;
    vxs_memory memory; /* of all the arrays */
    void *stream;      /* a CUstream of the first device's GPU; NULL: its default stream */
    vxs_interpolation interpolation;
    vxs_type point_type; /* each point is three of VXS_TYPE_FLOAT or VXS_TYPE_DOUBLE */
    bool in_index_space; /* points and gradients are in index space */
} vxs_sample_options;

/* Samples a grid of floats or halves, quantised or not, with up to three channels, staggered or
 * not. Each point gets one float per channel in values, and one gradient per channel in gradients.
 * Either output may be NULL. A point that is not finite, or is beyond the 32-bit coordinates, gets
 * the background. */
VXS_API vxs_status vxs_grid_sample(const vxs_grid *grid, uint64_t count, const void *points,
                                   const vxs_sample_options *options, float *values,
                                   vxs_float3 *gradients);

typedef struct vxs_ray_options {
    size_t struct_size;
    vxs_memory memory; /* of both arrays */
    void *stream;      /* as for sampling */
    double iso;
} vxs_ray_options;

/* vxs_ray_hit for each ray, through such a grid of one channel with an affine transform. It is
 * fastest when neighbouring rays in the array are coherent. */
VXS_API vxs_status vxs_grid_cast_rays(const vxs_grid *grid, uint64_t count, const vxs_ray *rays,
                                      const vxs_ray_options *options, vxs_hit *hits);

enum { VXS_MAX_MOTION_VOXELS = 2000 };

typedef struct vxs_motion_bounds_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_motion_bounds_options;

/* Prepares motion blur for vxs_medium_begin_moving. The result is a float grid of tiles, with the
 * density's transform. No vxs_sample_moved in a tile exceeds the tile's value, at any time from
 * open to close, and outside the tiles every one is 0.
 *
 * The density has one channel and a background of 0. The velocity has three, in world axes and
 * units, and may be staggered. Both transforms must be affine. The call fails if the velocity could
 * move a sample by more than VXS_MAX_MOTION_VOXELS of the density's voxels along an axis. */
VXS_API vxs_status vxs_grid_motion_bounds(const vxs_grid *density, const vxs_grid *velocity,
                                          double open, double close,
                                          const vxs_motion_bounds_options *options,
                                          vxs_grid **bounds);

VXS_END_DECLS

#endif
