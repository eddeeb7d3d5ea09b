/* Points as balls among voxels, and what their union will take. */
#ifndef VXSI_OPS_POINTS_CLOUD_H
#define VXSI_OPS_POINTS_CLOUD_H

#include "ops/levelset/placing.h"
#include "ops/points/points_kernels.h"

typedef struct vxsi_cloud {
    vxs_device_mesh *devices;
    vxsi_placing placing;
    vxsi_balls balls;                             /* without its pointers */
    vxs_array *positions, *radii, *first_helpers; /* whole on every device; the last two optional */
    uint64_t totals[VXSI_BALL_TOTALS];
} vxsi_cloud;

void vxsi_cloud_release(vxsi_cloud *cloud);
VXSI_DEFINE_OWNED(vxsi_cloud, vxsi_cloud_release)

/* Checks the options, places the voxels, and refuses a union that cannot fit. */
vxs_status vxsi_cloud_create(const vxs_trimesh *points, const vxs_sdf_options *options,
                             vxsi_cloud **cloud);

void vxsi_reads_balls(vxsi_launch *launch, vxsi_balls *member, const vxsi_cloud *cloud);

/* The items of a kernel that uses vxsi_job_of. */
static inline uint64_t vxsi_cloud_jobs(const vxsi_cloud *cloud)
{
    return cloud->balls.count + cloud->totals[VXSI_BALL_HELPERS];
}

#endif
