/* The sites of a grid, and the BVH through which a search finds the nearest. */
#ifndef VXSI_FIELD_DISTANCE_SITES_H
#define VXSI_FIELD_DISTANCE_SITES_H

#include "field/distance/search.h"
#include "field/mapping.h"
#include "grid/builder.h"
#include "grid/grid.h"

typedef struct vxsi_sites {
    vxsi_topology *topology;
    vxs_array *packed, *counts; /* for each leaf: room for VXSI_LEAF_SITES, and how many it has */
    /* These are set by indexing. */
    uint64_t leaf_count;      /* of those with sites */
    double least[3], most[3]; /* the voxels within the sites' box */
    vxsi_site_bvh layout;
    vxs_array *leaves, *nodes;
} vxsi_sites;

void vxsi_sites_release(vxsi_sites *sites);
VXSI_DEFINE_OWNED(vxsi_sites, vxsi_sites_release)

/* Create, launch a kernel that writes the packed sites and their counts, then index. The grid's
 * voxels must have right angles. */
vxs_status vxsi_sites_create(const vxs_grid *grid, vxsi_sites **sites);
vxs_status vxsi_sites_index(vxsi_sites *sites);

/* The space where the signed distance to the sites is between two bounds. */
typedef struct vxsi_shell {
    const vxsi_sites *sites;
    double low, high;
    /* The signs: a float channel's tiles, and on every device a byte for each leaf, which is
     * VXSI_MARK_CHILD if it has both. Without these, all space is outside. */
    const vxs_array *tiles, *leaf_sides;
} vxsi_shell;

/* A topology with a leaf wherever the shell may be, and undefined masks. With signs, its tiles are
 * plain, and inside below the shell. Without, it also has the leaves and tiles of the sites' own.
 */
vxs_status vxsi_shell_topology(const vxsi_shell *shell, size_t value_bytes,
                               vxsi_topology **topology);

/* For searches from the domain's leaves: plans the ghosts of the sites' topology or, if another
 * grid is given, those that its samples at the sites need. The plan may stay NULL. */
vxs_status vxsi_plan_search(const vxsi_sites *sites, const vxsi_topology *domain, float reach,
                            const vxsi_topology *other, const vxsi_affine *to_other,
                            vxsi_ghost_plan **plan);

void vxsi_reads_sites(vxsi_launch *launch, vxsi_site_view *member, const vxsi_sites *sites,
                      const vxsi_ghost_plan *plan);

#endif
