/* A stage of decimation: a mesh in the making and, if the stage is a fine one, the reference that
 * it began as. All of it is on the leader. */
#ifndef VXSI_OPS_DECIMATE_STAGE_H
#define VXSI_OPS_DECIMATE_STAGE_H

#include "device/launch.h"
#include "geometry/face.h"
#include "geometry/trimesh.h"
#include "ops/decimate/octree.h"

/* The arrays of a vxsi_half_edges. */
typedef struct vxsi_half_edge_arrays {
    vxs_array *sides, *edges, *points;
} vxsi_half_edge_arrays;

typedef struct vxsi_decimation {
    vxs_device_mesh *devices;
    vxsi_half_edge_arrays mesh;
    vxs_array *sources; /* each vertex's number in the first mesh */
    vxs_array *normals; /* of the first mesh, or NULL */
    vxs_array *tints;   /* the same; see tints.h */
    double origin[3];
    vxsi_morton_grid morton;
    uint64_t triangle_count; /* that are left */
    double error;            /* at the end of the last stage */

    /* These exist from the first round of a stage to its end. */
    vxsi_half_edge_arrays reference;
    vxs_array *ways, *keys, *states;
    vxs_array *order, *links, *nodes; /* of the octree */
} vxsi_decimation;

void vxsi_decimation_release(vxsi_decimation *work);
#define VXSI_DECIMATION __attribute__((cleanup(vxsi_decimation_release))) vxsi_decimation

vxs_status vxsi_decimation_start(vxsi_decimation *work, const vxs_trimesh *trimesh, double voxel);

/* The error so far is spent for good. */
vxs_status vxsi_stage_begin(vxsi_decimation *work, bool is_fine);

/* Closes the gaps in the mesh's arrays, and finds its error. */
vxs_status vxsi_stage_end(vxsi_decimation *work);

/* After a stage has ended. The vertices have the normals that they had in the first mesh. */
vxs_status vxsi_decimation_finish(const vxsi_decimation *work, vxs_trimesh **trimesh);

void vxsi_reads_half_edges(vxsi_launch *launch, vxsi_half_edges *member,
                           const vxsi_half_edge_arrays *arrays);
void vxsi_writes_half_edges(vxsi_launch *launch, vxsi_half_edges *member,
                            const vxsi_half_edge_arrays *arrays);

/* octree.c */

vxs_status vxsi_build_octree(vxsi_decimation *work);
void vxsi_writes_octree(vxsi_launch *launch, vxsi_octree *member, const vxsi_decimation *work);

#endif
