/* What operations need to know about a transform, beyond the public functions. */
#ifndef VXSI_BASE_TRANSFORM_H
#define VXSI_BASE_TRANSFORM_H

#include <voxspan/transform.h>

/* Inverts the matrix. Returns the determinant that it would have if its axes were unit vectors. */
double vxsi_transform_invert(const vxs_transform *transform, double inverse[3][4]);

vxs_map vxsi_transform_map(const vxs_transform *transform);

/* Whether it is affine, with its axes at right angles. */
bool vxsi_transform_is_orthogonal(const vxs_transform *transform);

/* The voxel size, with sides that agree to 1e-5 made equal. */
void vxsi_transform_snapped_size(const vxs_transform *transform, double size[3]);

/* The least of those. */
double vxsi_transform_shortest_side(const vxs_transform *transform);

/* Whether they are of one kind, with equal numbers. */
bool vxsi_transform_same(const vxs_transform *a, const vxs_transform *b);

#endif
