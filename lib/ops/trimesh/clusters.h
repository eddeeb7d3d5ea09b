/* The BVH over a mesh's boundary edges; see boundary.c. */
#ifndef VXSI_OPS_TRIMESH_CLUSTERS_H
#define VXSI_OPS_TRIMESH_CLUSTERS_H

#include "geometry/face.h"
#include "kernel/float3.h"

enum {
    VXSI_CLUSTER_BITS = 2,
    VXSI_CLUSTER_WIDTH = 1 << VXSI_CLUSTER_BITS,
    VXSI_CLUSTER_LEVELS = 17
};

/* A boundary edge, or a closing edge between a cluster's centre and a loose end. */
typedef struct vxsi_segment {
    vxs_double3 from, to;
} vxsi_segment;

/* The moments are integrals along the edges, of r from the centre and of the step dl. */
typedef struct vxsi_cluster {
    vxs_double3 least, most;
    vxs_double3 chord;    /* dl */
    vxs_double3 area;     /* r x dl / 2: the fan from the centre over the edges, along its normal */
    vxs_float3 first[3];  /* r[i] dl */
    vxs_float3 second[3]; /* r[i] r x dl: three times the fan's quadrupole moment */
    uint64_t first_closing, closing_count;
} vxsi_cluster;

VXSI_FN vxs_float3 vxsi_narrowed(vxs_double3 a)
{
    return vxs_float3_of((float)a.x, (float)a.y, (float)a.z);
}

VXSI_FN vxs_double3 vxsi_cluster_centre(const vxsi_cluster *cluster)
{
    return vxsi_scale(vxsi_add_scaled(cluster->least, 1, cluster->most), 0.5);
}

/* Level 0 is the edges, four to a triangle; the spare ones have no length. Cluster n of a higher
 * level holds 4 n and on of the one below. */
typedef struct vxsi_boundary_view {
    const vxsi_segment *edges;
    const vxsi_segment *closing_edges;
    const vxsi_cluster *clusters;
    uint32_t counts[VXSI_CLUSTER_LEVELS];
    uint32_t first_cluster[VXSI_CLUSTER_LEVELS];
    int top;
} vxsi_boundary_view;

#endif
