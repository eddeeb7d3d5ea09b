/* A symmetric filter that is a product of one for each axis, of any radius. */
#ifndef VXSI_OPS_FILTER_SEPARABLE_H
#define VXSI_OPS_FILTER_SEPARABLE_H

#include "grid/grid.h"

typedef struct vxsi_separable {
    vxs_coord radius;
    const float *weights[3]; /* on the host, by distance from 0 to the radius */
    const vxs_box *box; /* if not NULL, its faces repeat outward, and only what is in it changes */
    const vxs_progress *progress;
} vxsi_separable;

/* Filters a float grid. The active set grows by the radius, and other voxels keep their values. */
vxs_status vxsi_filter_separable(const vxs_grid *grid, const vxsi_separable *filter,
                                 vxs_grid **result);

#endif
