/* The parts of CSG. All operands here share an index space, and have only plain tiles and a band at
 * least as wide as the first's. */
#ifndef VXSI_OPS_LEVELSET_CSG_H
#define VXSI_OPS_LEVELSET_CSG_H

#include "field/band.h"
#include "ops/levelset/csg_leaf.h"

/* Whether the operation is the complement of a union of complements. */
static inline bool vxsi_stays_inside_first(vxs_csg operation)
{
    return operation == VXS_CSG_INTERSECTION || operation == VXS_CSG_DIFFERENCE;
}

/* csg_pair.c */

vxs_status vxsi_combine_sharply(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                                vxs_grid **result);

/* The smooth union of the operands, or of their complements, near the seam and on the first's
 * leaves. The blend is in world units. The masks are left undefined. */
vxs_status vxsi_blend_leaves(const vxs_grid *a, const vxs_grid *b, vxs_csg operation, float blend,
                             float seam_radius, vxs_grid **result);

/* csg_many.c */

/* The result is described as the model is, whose band is no wider than any part's. */
vxs_status vxsi_unite_many(const vxs_grid *model, vxs_grid *const *parts, size_t count,
                           vxs_grid **result);

/* csg_seams.c */

/* Runs a launch over a new topology's leaves that writes each with vxsi_store_csg_leaf, and mends
 * the seams. The result is described as the model is. */
vxs_status vxsi_run_csg(vxsi_launch *launch, vxsi_csg_output *member, const vxs_grid *model,
                        vxsi_topology *topology, vxs_csg operation, vxs_grid **result);

#endif
