/* Exact distances to a level set's surface. Its voxels must have right angles, and its active
 * voxels must include both sides of every change of sign. Grids are passed as in field/band.h. */
#ifndef VXSI_FIELD_DISTANCE_DISTANCE_H
#define VXSI_FIELD_DISTANCE_DISTANCE_H

#include "field/band.h"

typedef struct vxsi_distance_job {
    float background;     /* of the result */
    double offset;        /* in voxels */
    bool never_distances; /* the values only place the surface between them */
    /* If not NULL, its sample at each closest point scales the offset. All lie within the range. */
    const vxs_grid *mask;
    double mask_range[2];
    const vxs_progress *progress;
    double progress_start, progress_share;
} vxsi_distance_job;

/* Replaces the grid with the narrow band of its signed distance less the offset. */
vxs_status vxsi_band_measure(vxs_grid **grid, const vxsi_distance_job *job);

/* Replaces the values of the flagged leaves (field/hops.h) with distances, for a band of at most 3
 * voxels. The values only place the surface, and need be active only within two hops. */
vxs_status vxsi_band_measure_flagged(vxs_grid *grid, const vxs_array *hops);

#endif
