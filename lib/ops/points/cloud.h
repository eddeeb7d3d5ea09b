/* What unions of balls and of struts share on the host. */
#ifndef VXSI_OPS_POINTS_CLOUD_H
#define VXSI_OPS_POINTS_CLOUD_H

#include "grid/builder.h"
#include "ops/levelset/placing.h"
#include "ops/points/balls.h"

/* A trimesh's vertices as balls among voxels. */
typedef struct vxsi_cloud {
    vxs_device_mesh *devices;
    vxsi_placing placing;
    double extent[3];             /* of its bounds, in the world */
    vxsi_balls balls;             /* without its pointers */
    vxs_array *positions, *radii; /* whole on every device; the radii are optional */
    /* The jobs of the solids, whether those are the balls or struts. */
    uint64_t solid_count, extra_jobs;
    vxs_array *first_extras; /* optional */
} vxsi_cloud;

void vxsi_cloud_release(vxsi_cloud *cloud);
VXSI_DEFINE_OWNED(vxsi_cloud, vxsi_cloud_release)

/* Checks the radius, and places the voxels. What is a plural, such as "points". */
vxs_status vxsi_cloud_create(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                             const char *what, vxsi_cloud **cloud);

/* The same points on a lattice of that many voxels, as balls that only tell how far they reach: a
 * factor times their radii, and no less than some of the new voxels. */
vxs_status vxsi_cloud_of_reaches(const vxsi_cloud *cloud, double spacing, double factor,
                                 double least, vxsi_cloud **reaches);

void vxsi_reads_balls(vxsi_launch *launch, vxsi_balls *member, const vxsi_cloud *cloud);
void vxsi_reads_jobs(vxsi_launch *launch, vxsi_jobs *member, const vxsi_cloud *cloud);

static inline uint64_t vxsi_job_count(const vxsi_cloud *cloud)
{
    return cloud->solid_count + cloud->extra_jobs;
}

/* Fails unless a union of this many leaves fits. */
vxs_status vxsi_require_leaves(const vxsi_cloud *cloud, double leaves);

/* About as many cells as a sample should mark. */
enum { VXSI_SAMPLED_CELLS = 1 << 18 };

/* Runs a launch that calls vxsi_mark_sample, and counts the cells that would be leaves. */
vxs_status vxsi_count_sampled_leaves(vxsi_launch *launch, vxsi_marks *table, uint64_t *count);

/* Runs a launch that marks a stage. A slot deep inside one solid needs no child for another. */
vxs_status vxsi_mark_union(vxsi_launch *launch, vxsi_marks *marks, const vxsi_stage *stage);

/* Every owner of leaves runs all the jobs twice: to count its lists, and to fill them. */
vxs_status vxsi_list_by_leaf(vxsi_launch *launch, vxsi_listing *listing, const vxsi_cloud *cloud,
                             const vxsi_topology *topology, vxs_array **ends, vxs_array **lists);

#endif
