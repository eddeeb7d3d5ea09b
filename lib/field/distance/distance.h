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

/* Raises the values on one side that are less than the distance to the surface, because they
 * measure one that is buried or gone, as inside a union. Beside a crease they may be kept, as
 * distances to the planes of its faces. The grid is pruned and the caller's alone. */
vxs_status vxsi_band_raise(vxs_grid **grid, vxsi_side side, bool keeps_creases);

/* The same around the leaves whose flag or mask is set, where a surface has been removed that the
 * values still describe, although no sign changes there. A grid that is only trimmed comes with the
 * leaf_marks of that. */
vxs_status vxsi_band_erase_traces(vxs_grid **grid, vxsi_side side, const vxs_array *flags,
                                  const vxs_array *leaf_marks);

#endif
