/* Where a grid's voxels are in the world. */
#ifndef VOXSPAN_TRANSFORM_H
#define VOXSPAN_TRANSFORM_H

#include <voxspan/base.h>

VXS_BEGIN_DECLS

typedef enum vxs_transform_kind {
    VXS_TRANSFORM_AFFINE = 0,
    VXS_TRANSFORM_FRUSTUM = 1 /* OpenVDB's frustum map, followed by the matrix */
} vxs_transform_kind;

typedef struct vxs_transform {
    vxs_transform_kind kind;
    double matrix[3][4]; /* world[r] = matrix[r] . (i, j, k, 1); a voxel's centre is at its index */
    struct {
        double min[3], max[3]; /* the index-space box that becomes the frustum */
        double taper;          /* the near face's width over the far face's */
        double depth;
    } frustum;
} vxs_transform;

/* Cubic voxels of the given side, with voxel (0, 0, 0) at the world's origin. */
VXS_API vxs_transform vxs_transform_uniform(double voxel_size);

/* Fails unless the transform is finite and invertible. */
VXS_API vxs_status vxs_transform_check(const vxs_transform *transform);

/* The world length of a voxel's three edges; for a frustum, at the centre of its box. */
VXS_API void vxs_transform_voxel_size(const vxs_transform *transform, double size[3]);

/* Maps a position in index space to the world. */
VXS_API void vxs_transform_to_world(const vxs_transform *transform, const double index[3],
                                    double world[3]);

/* Maps a position in the world to index space. */
VXS_API void vxs_transform_to_index(const vxs_transform *transform, const double world[3],
                                    double index[3]);

/* A distance, in world units or in voxels. */
typedef struct vxs_length {
    double value;
    bool in_voxels;
} vxs_length;

/* The length in voxels along each axis. World lengths snap to whole voxels within 1e-5. */
VXS_API void vxs_transform_length(const vxs_transform *transform, vxs_length length,
                                  double voxels[3]);

VXS_END_DECLS

#endif
