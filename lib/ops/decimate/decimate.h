/* Fewer triangles within a proven distance, with the same topology and no crossings. */
#ifndef VXSI_OPS_DECIMATE_DECIMATE_H
#define VXSI_OPS_DECIMATE_DECIMATE_H

#include "geometry/trimesh.h"

/* A half-edge's number needs a spare bit. */
enum { VXSI_MOST_DECIMATED_TRIANGLES = 1 << 29 };

/* Lengths are in the world. */
typedef struct vxsi_decimation_job {
    double tolerance;   /* above 0, and at most the reach */
    uint64_t triangles; /* it stops at this many; may be 0 */
    double gap;         /* the least width of a new triangle, and its least distance from others */
    double voxel;       /* about the size of the first triangles */
    double reach;       /* a tolerance that holds nothing back */
    const vxs_progress *progress;
    double progress_before; /* the fraction that was done already */
} vxsi_decimation_job;

/* Replaces a trimesh, which must be closed, manifold and free of crossings. The error is a bound on
 * the distance between the two, either way. Its main colour guides the choice of vertices, but the
 * result has no attributes. */
vxs_status vxsi_decimate(vxs_trimesh **trimesh, const vxsi_decimation_job *job, double *error);

#endif
