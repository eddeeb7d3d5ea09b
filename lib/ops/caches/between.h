/* The state of one grid between two frames. */
#ifndef VXSI_OPS_CACHES_BETWEEN_H
#define VXSI_OPS_CACHES_BETWEEN_H

#include "grid/grid.h"

/* Something of each frame, which it owns. Either may be NULL. */
typedef struct vxsi_grid_pair {
    vxs_grid *of[2];
} vxsi_grid_pair;

void vxsi_grid_pair_release(vxsi_grid_pair *pair);
#define VXSI_GRID_PAIR __attribute__((cleanup(vxsi_grid_pair_release))) vxsi_grid_pair

typedef struct vxsi_time_step {
    vxsi_grid_pair velocities; /* of floats; NULL only if the duration is 0 */
    double duration;
    double fraction;
} vxsi_time_step;

/* Replaces a grid with floats that are no scan, and so may move anywhere. */
vxs_status vxsi_make_movable(vxs_grid **grid);

/* Advects each of a movable pair to the fraction. */
vxs_status vxsi_move_together(const vxsi_time_step *step, vxsi_grid_pair *pair);

/* For values that can be blended. One of the pair may be missing, unless they are level sets. A
 * velocity is unknown where it is inactive, and any other grid has its background there. */
vxs_status vxsi_grid_between(const vxsi_time_step *step, const vxsi_grid_pair *pair,
                             bool is_velocity, vxs_grid **result);

/* The duration in which the velocities best carry one of a pair onto the other. */
vxs_status vxsi_fit_duration(const vxsi_grid_pair *guides, const vxsi_grid_pair *velocities,
                             double *duration);

#endif
