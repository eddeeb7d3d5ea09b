/* Finding the leaves that a cloud's balls reach, and the balls that reach each leaf. */
#ifndef VXSI_OPS_POINTS_BALL_LISTS_H
#define VXSI_OPS_POINTS_BALL_LISTS_H

#include "ops/points/cloud.h"

/* The balls' mean radius in voxels, which is 0 if there are none. */
vxs_status vxsi_mean_radius(const vxsi_cloud *cloud, double *radius);

/* Refuses balls whose leaves cannot fit, and shares the large ones among jobs. It counts the balls
 * that hold no voxel, if missed is not NULL. */
vxs_status vxsi_plan_balls(vxsi_cloud *cloud, uint64_t *missed);

/* A spec's mark function, for the planned cloud in context. */
vxs_status vxsi_mark_balls(const vxsi_stage *stage, const void *context);

typedef struct vxsi_ball_lists {
    const vxsi_cloud *cloud;
    const vxsi_topology *topology;
    vxs_array *ends, *lists;
} vxsi_ball_lists;

/* `VXSI_BALL_LISTS lists = {cloud, topology};` is released when its scope ends. */
#define VXSI_BALL_LISTS __attribute__((cleanup(vxsi_ball_lists_release))) vxsi_ball_lists
void vxsi_ball_lists_release(vxsi_ball_lists *lists);

vxs_status vxsi_list_balls(vxsi_ball_lists *lists);

void vxsi_reads_listed_balls(vxsi_launch *launch, vxsi_listed_balls *member,
                             const vxsi_ball_lists *lists);

#endif
