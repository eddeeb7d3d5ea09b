/* The sites of a level set's surface. */
#ifndef VXSI_FIELD_DISTANCE_SURFACE_H
#define VXSI_FIELD_DISTANCE_SURFACE_H

#include "field/band.h"
#include "field/distance/sites.h"

typedef struct vxsi_surface {
    vxsi_sites *sites;
    vxs_array *interfaces; /* a vxsi_interface for each leaf */
    vxs_array *sides;      /* a byte for each leaf; see vxsi_shell */
} vxsi_surface;

void vxsi_surface_release(vxsi_surface *surface);
VXSI_DEFINE_OWNED(vxsi_surface, vxsi_surface_release)

typedef struct vxsi_site_request {
    bool never_distances; /* the values only place the surface between them */
    /* If not NULL, a uint32_t for each leaf. Those above most_hops get no sites, and those below
     * doubtful_hops none where the voxels all have one sign. */
    const vxs_array *hops;
    uint32_t most_hops, doubtful_hops;
    float film_side; /* if not 0, values of this sign in those leaves give no sites */
} vxsi_site_request;

/* A byte for each leaf: whether some of its values on one side may be less than the distance to the
 * surface. */
vxs_status vxsi_find_shallow_leaves(const vxs_grid *grid, vxsi_side side, vxs_array **flags);

vxs_status vxsi_surface_create(const vxs_grid *grid, vxsi_site_request request,
                               vxsi_surface **surface);

/* In voxels: a site's disc may be this much nearer than its point. */
static inline double vxsi_disc_slack(const vxsi_surface *surface)
{
    return 0.5 * (double)surface->sites->layout.metric.longest;
}

#endif
