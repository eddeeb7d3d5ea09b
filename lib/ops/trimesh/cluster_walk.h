/* Chooses the clusters and edges that stand for a mesh's boundary, as a cube sees it. A cluster
 * that is far from every sample, and over none, counts as its moments and its closing edges.
 *
 * The leaves of an octet share the work on what is clear of the whole octet. An octet and each of
 * its leaves must divide the BVH by the same tests, so that every edge counts once. */
#ifndef VXSI_OPS_TRIMESH_CLUSTER_WALK_H
#define VXSI_OPS_TRIMESH_CLUSTER_WALK_H

#include "ops/trimesh/far_field.h"

/* How many of its radii away a cluster must be for its moments to stand for it. */
#define VXSI_FAR_RADII 3.5

/* An octet is an aligned cube of eight cells. */
enum { VXSI_OCTET_BITS = 1, VXSI_OCTET_SIDE = 8 << VXSI_OCTET_BITS };
#define VXSI_OCTET_HALF_SIDE ((VXSI_OCTET_SIDE - 1) / 2.0F)

VXSI_FN vxs_coord vxsi_octet_corner(vxs_coord voxel)
{
    return vxs_coord_of(voxel.x & -VXSI_OCTET_SIDE, voxel.y & -VXSI_OCTET_SIDE,
                        voxel.z & -VXSI_OCTET_SIDE);
}

VXSI_FN vxs_double3 vxsi_octet_centre(vxs_coord voxel)
{
    return vxsi_add_scaled(vxsi_coord_vector(vxsi_octet_corner(voxel)),
                           (double)VXSI_OCTET_HALF_SIDE, vxs_double3_of(1, 1, 1));
}

typedef enum vxsi_portion {
    VXSI_OCTET_PORTION,
    VXSI_LEAF_PORTION,
    VXSI_BOTH_PORTIONS
} vxsi_portion;

/* A box is the octet's if its strips keep clear of the octet. The leaves also take those that reach
 * a little further, so that small clusters need not be split. */
VXSI_FN vxsi_portion vxsi_portion_of(vxs_double3 least, vxs_double3 most, vxs_double3 octet)
{
    double clearance = (double)(VXSI_CLEARANCE * VXSI_OCTET_HALF_SIDE);
    vxs_double3 gap = vxsi_max3(vxsi_sub(least, octet), vxsi_sub(octet, most));
    vxs_double3 reach = vxsi_max3(vxsi_sub(most, octet), vxsi_sub(octet, least));
    if (vxsi_max_double(vxsi_max_double(gap.x, gap.y), octet.z - most.z) > clearance) {
        return VXSI_OCTET_PORTION;
    }
    return vxsi_max_double(vxsi_max_double(reach.x, reach.y), octet.z - least.z) < 1.5 * clearance
               ? VXSI_LEAF_PORTION
               : VXSI_BOTH_PORTIONS;
}

/* Depth first, from the top's only cluster. */
typedef struct vxsi_cluster_walk {
    const vxsi_boundary_view *boundary;
    vxsi_samples samples;
    vxs_double3 octet; /* its centre */
    vxsi_portion portion;
    int level;
    uint32_t number;
    int claimed_level; /* of the cluster around this one that is all in the portion, or 0 */
} vxsi_cluster_walk;

VXSI_FN vxsi_cluster_walk vxsi_walk_clusters(const vxsi_boundary_view *boundary,
                                             vxsi_samples samples, vxs_double3 octet,
                                             vxsi_portion portion)
{
    int claimed = portion == VXSI_BOTH_PORTIONS ? boundary->top + 1 : 0;
    vxsi_cluster_walk walk = {boundary, samples, octet, portion, boundary->top, 0, claimed};
    return walk;
}

VXSI_FN void vxsi_open_cluster(vxsi_cluster_walk *walk)
{
    walk->level--;
    walk->number *= VXSI_CLUSTER_WIDTH;
}

VXSI_FN void vxsi_pass_cluster(vxsi_cluster_walk *walk)
{
    const vxsi_boundary_view *boundary = walk->boundary;
    walk->number++;
    while (walk->level <= boundary->top && (walk->number % VXSI_CLUSTER_WIDTH == 0 ||
                                            walk->number == boundary->counts[walk->level])) {
        walk->number = (walk->number + VXSI_CLUSTER_WIDTH - 1) / VXSI_CLUSTER_WIDTH;
        walk->level++;
    }
    walk->claimed_level = walk->level < walk->claimed_level ? walk->claimed_level : 0;
}

/* Along one axis, from a place to the nearest sample. */
VXSI_FN double vxsi_gap_to_samples(double place, double first, double spacing)
{
    double nearest = floor((place - first) * (1 / spacing) + 0.5);
    return fabs(place - first - vxsi_min_double(vxsi_max_double(nearest, 0), 7) * spacing);
}

VXSI_FN bool vxsi_cluster_is_far(const vxsi_cluster *cluster, const vxsi_samples *samples)
{
    vxs_double3 centre = vxsi_cluster_centre(cluster);
    vxs_double3 half = vxsi_sub(cluster->most, centre);
    vxs_double3 gap =
        vxs_double3_of(vxsi_gap_to_samples(centre.x, samples->first.x, samples->spacing),
                       vxsi_gap_to_samples(centre.y, samples->first.y, samples->spacing),
                       vxsi_gap_to_samples(centre.z, samples->first.z, samples->spacing));
    bool is_over = (gap.x <= half.x) & (gap.y <= half.y) & (centre.z > samples->first.z);
    return !is_over && vxsi_dot(gap, gap) > VXSI_FAR_RADII * VXSI_FAR_RADII * vxsi_dot(half, half);
}

/* Segments whose strips are to be summed, and perhaps a cluster's moments. */
typedef struct vxsi_boundary_term {
    const vxsi_cluster *cluster;
    const vxsi_segment *segments;
    uint64_t count;
} vxsi_boundary_term;

/* An edge cannot be split, so the leaves take it if in doubt. */
VXSI_FN vxsi_boundary_term vxsi_visit_edge(vxsi_cluster_walk *walk)
{
    const vxsi_segment *edge = walk->boundary->edges + walk->number;
    bool taken =
        !vxsi_equal3(edge->from, edge->to) &&
        (walk->claimed_level || (vxsi_portion_of(vxsi_min3(edge->from, edge->to),
                                                 vxsi_max3(edge->from, edge->to), walk->octet) ==
                                 VXSI_OCTET_PORTION) == (walk->portion == VXSI_OCTET_PORTION));
    vxsi_boundary_term term = {NULL, edge, taken};
    vxsi_pass_cluster(walk);
    return term;
}

/* A cluster with many loose ends would save nothing. */
VXSI_FN vxsi_boundary_term vxsi_visit_cluster(vxsi_cluster_walk *walk)
{
    const vxsi_boundary_view *boundary = walk->boundary;
    const vxsi_cluster *cluster =
        boundary->clusters + boundary->first_cluster[walk->level] + walk->number;
    vxsi_boundary_term term = {NULL, boundary->closing_edges, 0};
    vxsi_portion portion = walk->portion;
    if (!walk->claimed_level) {
        portion = vxsi_portion_of(cluster->least, cluster->most, walk->octet);
        walk->claimed_level = portion == walk->portion ? walk->level : 0;
    }
    if (walk->claimed_level ? cluster->closing_count >> (VXSI_CLUSTER_BITS * walk->level - 1) ||
                                  !vxsi_cluster_is_far(cluster, &walk->samples)
                            : portion == VXSI_BOTH_PORTIONS) {
        vxsi_open_cluster(walk);
        return term;
    }
    if (walk->claimed_level) {
        term.cluster = cluster;
        term.segments += cluster->first_closing;
        term.count = cluster->closing_count;
    }
    vxsi_pass_cluster(walk);
    return term;
}

/* False at the end. The term may be empty. */
VXSI_FN bool vxsi_next_term(vxsi_cluster_walk *walk, vxsi_boundary_term *term)
{
    if (walk->level > walk->boundary->top) {
        return false;
    }
    *term = walk->level ? vxsi_visit_cluster(walk) : vxsi_visit_edge(walk);
    return true;
}

#endif
