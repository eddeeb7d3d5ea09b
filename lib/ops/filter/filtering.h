/* The filters themselves, which take no notice of a grid's class. */
#ifndef VXSI_OPS_FILTER_FILTERING_H
#define VXSI_OPS_FILTER_FILTERING_H

#include "grid/grid.h"

typedef enum vxsi_filter_kind {
    VXSI_FILTER_GAUSSIAN,
    VXSI_FILTER_MEAN,
    VXSI_FILTER_TENT,
    VXSI_FILTER_MEDIAN,
    VXSI_FILTER_MINIMUM,
    VXSI_FILTER_MAXIMUM
} vxsi_filter_kind;

typedef struct vxsi_filter {
    vxsi_filter_kind kind;
    vxs_coord radius;
    double widths[3];   /* in voxels: a Gaussian's sigmas, or half a tent's base */
    const vxs_box *box; /* if not NULL, its faces repeat outward, and only what is in it changes */
    bool is_scan;       /* with that box. The caller will settle the result */
    /* For an extremum, if not 0: it takes that many steps by faces, or by faces and edges. */
    uint32_t steps;
    bool by_edges;
    const vxs_grid *mask; /* or NULL */
    const vxs_progress *progress;
} vxsi_filter;

/* Filters a float grid. The active set grows by the radius, and other voxels keep their values. */
vxs_status vxsi_filter_values(const vxs_grid *grid, const vxsi_filter *filter, vxs_grid **result);

/* The same with what a public call adds: a scan may have any type and comes back settled, and a
 * level set is redistanced. */
vxs_status vxsi_filter_grid(const vxs_grid *grid, const vxsi_filter *filter, vxs_grid **result);

/* What vxsi_filter_values hands to each kind of filter. */
typedef struct vxsi_filtering {
    const vxs_grid *grid;
    const vxsi_filter *filter;
    vxsi_topology *topology; /* of the result */
    const vxs_array *masks;  /* of its voxels to compute */
    bool is_dense;           /* its leaves cover the box */
} vxsi_filtering;

/* Makes a grid with leaves of its own, which the caller releases even if this fails. */
vxs_status vxsi_filter_separable(const vxsi_filtering *job, vxs_grid **filtered);

#endif
