/* One layer's contours as closed loops, on any of the host's threads. */
#ifndef VXSI_OPS_LAYERS_LOOPS_H
#define VXSI_OPS_LAYERS_LOOPS_H

#include "base/memory.h"
#include "ops/layers/facet.h"

/* In whole quanta, so that what is tested is exactly what is written. */
typedef struct vxsi_loop_point {
    double x, y;
    bool is_kept;
    bool closes; /* it repeats its loop's first point */
} vxsi_loop_point;

/* Loop after loop, with the solid on the left. */
typedef struct vxsi_loops {
    vxsi_loop_point *points;
    size_t count;
} vxsi_loops;

/* A point is (a link's start + origin) * scale, rounded. The caller frees the points. */
vxs_status vxsi_join_links(const vxsi_contour_link *links, size_t count, const double origin[2],
                           double scale, vxsi_loops *loops);

/* Keeps only the points that the loops need to stay within the tolerance, and not to cross. A loop
 * that is thinner than that keeps none. */
vxs_status vxsi_simplify_loops(vxsi_loops *loops, double tolerance);

#endif
