/* Differential operators on float grids, by central differences, in world units and axes.
 *
 * Any affine transform will do, if its voxels' sides lie between 1e-36 and 1e36. Results are at the
 * active voxels, which read their neighbours whether active or not. Every other voxel becomes the
 * result's background, which is 0 for all but the magnitude. Active tiles become leaves only where
 * they border a different value. Values that differ by more than half the largest float overflow.
 *
 * In a level set, a voxel whose stencil would read plus or minus the background takes its gradient,
 * Laplacian or curvature from nearer the surface, along its normal. Those hold across the whole
 * band, if its values are proportional to distances.
 *
 * A scan has a result throughout its box. On the box's faces, first derivatives are one-sided, as
 * in NumPy's gradient, and the Laplacian and staggered grids repeat the nearest voxel.
 *
 * A vector has three channels, along the world's axes. In a grid of class VXS_CLASS_STAGGERED each
 * lies half a voxel back along the index axis of the same number. The class of a result is
 * VXS_CLASS_UNKNOWN, unless it is staggered. */
#ifndef VOXSPAN_OPERATORS_H
#define VOXSPAN_OPERATORS_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef struct vxs_gradient_options {
    size_t struct_size;
    vxs_progress progress;
    /* Gives a staggered grid, from the differences across each voxel's lower faces, whose
     * divergence is the Laplacian. Index axes must lie along the world's, x to x and so on. */
    bool staggered;
    vxs_edge edge;
} vxs_gradient_options;

/* The gradient of a scalar grid: a vector grid whose metadata entry "vector_type" is
 * "covariant". */
VXS_API vxs_status vxs_grid_gradient(const vxs_grid *grid, const vxs_gradient_options *options,
                                     vxs_grid **result);

typedef struct vxs_operator_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_edge edge;
} vxs_operator_options;

/* The divergence of a vector grid, at the voxels' centres. There, a staggered component's
 * derivative along its own index axis is the difference between the voxel's two faces, and along
 * another axis the mean of the central differences on those faces. */
VXS_API vxs_status vxs_grid_divergence(const vxs_grid *grid, const vxs_operator_options *options,
                                       vxs_grid **result);

/* The curl of a vector grid, as a "covariant" vector, from the same derivatives. It is at the
 * voxels' centres, so never staggered, and right-handed in the world, under a mirroring transform
 * too. */
VXS_API vxs_status vxs_grid_curl(const vxs_grid *grid, const vxs_operator_options *options,
                                 vxs_grid **result);

/* The Laplacian of each channel, from a 7-point stencil, or a 19-point one if the transform is
 * sheared. A staggered grid stays staggered. */
VXS_API vxs_status vxs_grid_laplacian(const vxs_grid *grid, const vxs_operator_options *options,
                                      vxs_grid **result);

/* The mean of the two principal curvatures of a scalar grid's iso-surfaces, from 19 points. It is
 * 1/r on a sphere whose values rise outward, and 0 where the gradient is 0. */
VXS_API vxs_status vxs_grid_mean_curvature(const vxs_grid *grid,
                                           const vxs_operator_options *options, vxs_grid **result);

/* The length of a vector, under any transform, a frustum too. A staggered component counts as the
 * mean of its values on the voxel's two faces. The result's background is the length of the input's
 * background. */
VXS_API vxs_status vxs_grid_magnitude(const vxs_grid *grid, const vxs_operator_options *options,
                                      vxs_grid **result);

VXS_END_DECLS

#endif
