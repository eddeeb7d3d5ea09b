/* Narrow-band tracking, which follows a surface that moves less than a voxel a step:
 *
 *     vxsi_tracker_make_room, for some steps; then for each of them
 *         vxsi_tracker_begin_step, passes over the grid's active voxels, vxsi_tracker_end_step;
 *     vxsi_tracker_survey, and from the top again; or else vxsi_tracker_finish. */
#ifndef VXSI_FIELD_TRACKING_H
#define VXSI_FIELD_TRACKING_H

#include "field/band.h"

/* In voxels, and so in steps. A leaf's neighbours reach no further. */
enum { VXSI_WIDEST_MARGIN = 8 };

typedef struct vxsi_tracker {
    vxs_grid *grid;  /* begins as a band with plain tiles, which is not changed */
    uint32_t room;   /* the steps that are sure to stay within the leaves */
    uint32_t margin; /* what the topology was built with */
    bool is_empty;   /* no voxel was active at the last survey */
    bool is_cramped; /* a margin did not fit, so no other is tried */
    vxs_array *leaf_marks;
    double *ends;        /* of the devices' shares, as the last survey would have them; or NULL */
    double idle_share;   /* of a step, for which the average device then waited */
    uint32_t rebalances; /* in a row */
} vxsi_tracker;

void vxsi_tracker_release(vxsi_tracker *tracker);
#define VXSI_TRACKER __attribute__((cleanup(vxsi_tracker_release))) vxsi_tracker

/* Leaves room for at least one step. If there is little, or sharing the work out anew would pay
 * within the steps that are likely to be left, it builds a topology: with the margin, or with less
 * if the steps are few or memory is short. */
vxs_status vxsi_tracker_make_room(vxsi_tracker *tracker, uint32_t margin, double steps_left);

/* Dilates the active set by one voxel. */
vxs_status vxsi_tracker_begin_step(vxsi_tracker *tracker);

/* Trims the band. */
vxs_status vxsi_tracker_end_step(vxsi_tracker *tracker);

/* Finds the room that is left. The same wait reads a replica, unless that is NULL. */
vxs_status vxsi_tracker_survey(vxsi_tracker *tracker, const vxs_array *replica, void *host);

/* After a step: hands over the grid, without its margin and with that background. One whose solid
 * has vanished becomes empty. */
vxs_status vxsi_tracker_finish(vxsi_tracker *tracker, float background, vxs_grid **result);

#endif
