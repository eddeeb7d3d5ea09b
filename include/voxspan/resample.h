/* Transforming and resampling grids. */
#ifndef VOXSPAN_RESAMPLE_H
#define VOXSPAN_RESAMPLE_H

#include <voxspan/grid.h>
#include <voxspan/trimesh.h>
#include <voxspan/view/sample.h>

VXS_BEGIN_DECLS

typedef struct vxs_resample_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_interpolation interpolation;
    vxs_edge edge;
    bool blends_labels; /* or else a grid with VXS_DENSE_LABELS takes the nearest voxel */
} vxs_resample_options;

/* Resamples a float grid or a scan onto an affine transform, or with VXS_INTERPOLATION_NEAREST any
 * grid. The grid's own transform may be a frustum.
 *
 * Along each axis whose voxels are finer than the new ones, the grid is filtered first, so that it
 * does not alias; VXS_INTERPOLATION_NEAREST is for labels, and never filters. A new voxel is active
 * if an active voxel contributes to its sample. Constant regions stay tiles. A shift by whole
 * voxels changes no value. Vectors keep their components, and a scan's new box covers its old
 * one. A level set comes back as a distance field with the same band width in voxels, and needs
 * new voxels whose edges are at right angles. */
VXS_API vxs_status vxs_grid_resample(const vxs_grid *grid, const vxs_transform *onto,
                                     const vxs_resample_options *options, vxs_grid **result);

/* A transform with cubic voxels of the given side, to resample onto. It keeps the given transform's
 * origin, and its axes if those are at right angles; otherwise it takes the world axes. A side in
 * voxels is a multiple of the old voxel's shortest edge. */
VXS_API vxs_status vxs_transform_cubic(const vxs_transform *transform, vxs_length side,
                                       vxs_transform *result);

/* The same with a side for each axis. A side in voxels is a multiple of the old one on that axis.
 */
VXS_API vxs_status vxs_transform_resized(const vxs_transform *transform, const vxs_length sides[3],
                                         vxs_transform *result);

/* A scale, then a rotation, then a translation, about the world's origin. */
typedef struct vxs_motion {
    size_t struct_size;
    double scale[3];  /* along the world's axes; negative mirrors. All 0: 1 */
    double rotate[3]; /* degrees about x, then y, then z; anticlockwise seen from the axis's tip */
    double translate[3];
} vxs_motion;

/* The transform followed by the motion. */
VXS_API vxs_status vxs_transform_moved(const vxs_transform *transform, const vxs_motion *motion,
                                       vxs_transform *result);

/* Moves a grid of any type by changing its transform, and shares its voxels. Two kinds of values
 * change with it, and must then be floats:
 *
 * - A level set's are scaled. Under an unequal scale it is resampled to cubic voxels instead.
 * - Vectors follow their "vector_type" metadata, as in OpenVDB. Without it they stay as they are.
 *
 * If onto is not NULL, the moved grid is resampled to that transform. */
VXS_API vxs_status vxs_grid_transform(const vxs_grid *grid, const vxs_motion *motion,
                                      const vxs_transform *onto,
                                      const vxs_resample_options *options, vxs_grid **result);

typedef struct vxs_trimesh_transform_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_trimesh_transform_options;

/* Moves triangles or points, with their normals, and each attribute by its role. Faces still point
 * outward after a mirror. Radii need the same scale along every axis. */
VXS_API vxs_status vxs_trimesh_transform(const vxs_trimesh *trimesh, const vxs_motion *motion,
                                         const vxs_trimesh_transform_options *options,
                                         vxs_trimesh **result);

/* Turns a trimesh inside out: each triangle's corners are reversed, and normals negated, among the
 * attributes too. */
VXS_API vxs_status vxs_trimesh_flip(const vxs_trimesh *trimesh,
                                    const vxs_trimesh_transform_options *options,
                                    vxs_trimesh **result);

VXS_END_DECLS

#endif
