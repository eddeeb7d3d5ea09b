/* The steps that make a connected trimesh the boundary of a solid; repair.c gives their order. */
#ifndef VXSI_OPS_TRIMESH_REPAIR_H
#define VXSI_OPS_TRIMESH_REPAIR_H

#include "geometry/bvh.h"
#include "ops/trimesh/connect.h"
#include "ops/trimesh/group.h"

typedef struct vxsi_groups {
    vxs_array *numbers, *groups; /* see vxsi_group_view */
} vxsi_groups;

/* All but the BVH is on the leader. Dropped faces are collapsed at once, and turned ones only
 * noted. */
typedef struct vxsi_repair {
    vxsi_connected *connected;
    vxsi_morton_grid morton;
    vxsi_bvh *bvh; /* of the faces before they are turned, once it is needed */
    vxs_array *mates, *turned;
    vxs_array *two_sided; /* a byte for each face, once copies have been looked for */
    vxs_array *on_cracks; /* a uint32_t for each point: whether an open side ever ended there */
    vxsi_groups patches, shells;
    bool is_stitched;       /* sides were cut at T-junctions */
    bool has_junctions;     /* an open side lies along an edge with other ends */
    bool has_holes;         /* a shell that is no sheet is open */
    uint64_t cavity_depths; /* the sum of how many solids are around each */
    double widest_crack;    /* that was welded, in voxels */
    uint64_t turned_faces, dropped_faces;
} vxsi_repair;

/* How far apart, in voxels, faces that touched may now be, to judge by the mesh's cracks. */
static inline double vxsi_drift(const vxsi_repair *work)
{
    return fmin(1.5 * work->widest_crack, 0.4);
}

/* The open sides, or all those of unbalanced edges, and a BVH of a needle along each. */
typedef struct vxsi_rim {
    vxs_array *sides;
    vxsi_bvh *bvh;
} vxsi_rim;

/* repair.c */

typedef struct vxsi_repaired {
    uint64_t misoriented;     /* faces that disagreed with their shells */
    uint64_t parts, cavities; /* shells of each kind */
    bool had_copies, has_cavities, is_all_sheets;
    bool is_signed; /* cavities may overlap, and all else looks outward */
    double contact; /* see vxsi_solid_mesh */
    vxsi_bvh *bvh;  /* the caller's, if one that was built on the way fits the result */
} vxsi_repaired;

/* Needs paired edges, and leaves them paired. */
vxs_status vxsi_repair_mesh(vxsi_connected *connected, vxsi_morton_grid morton, vxs_fill fill,
                            vxsi_repaired *result);

/* groups.c */

void vxsi_uses_repair(vxsi_launch *launch, vxsi_repair_view *member, const vxsi_repair *work);

/* These need paired edges, and the second the first. Faces are turned to agree with the first of
 * their patch. Without a rim, cracks are ignored. */
vxs_status vxsi_group_patches(vxsi_repair *work, const vxsi_rim *rim);
vxs_status vxsi_group_shells(vxsi_repair *work, const vxsi_rim *rim);

/* After some of their patches have been turned or dropped. */
vxs_status vxsi_sum_shells_again(vxsi_repair *work);

/* Turns and drops the groups whose flags say so. */
vxs_status vxsi_apply_to_groups(vxsi_repair *work, const vxsi_groups *groups);

/* copies.c */

/* Drops the patches that repeat another of their size or, if wanted, lie open upon a larger one. */
vxs_status vxsi_drop_copies(vxsi_repair *work, bool of_larger);

/* The backs of double-sided sheets and fins, with which those again enclose nothing. */
vxs_status vxsi_list_backs(vxsi_repair *work, vxs_array **faces);

/* cracks.c */

/* These need paired edges. After a change, they must be paired again. */
vxs_status vxsi_weld_cracks(vxsi_repair *work, bool *changed);
vxs_status vxsi_rim_create(vxsi_repair *work, bool takes_unbalanced, vxsi_rim **rim);

void vxsi_rim_release(vxsi_rim *rim);
VXSI_DEFINE_OWNED(vxsi_rim, vxsi_rim_release)

vxs_status vxsi_join_across_cracks(const vxsi_rim *rim, vxs_array *shell_links);

/* stitch.c */

/* Needs paired edges, and leaves them paired. It may add faces. Exact stitching takes the sides
 * of all unbalanced edges, but only where no crack lies between them. */
vxs_status vxsi_stitch_cracks(vxsi_repair *work, bool only_exact, bool *changed);

/* junctions.c */

/* Parts the mates of each edge that lies along another, if there is a rim that shows any. */
vxs_status vxsi_part_at_junctions(vxsi_repair *work, const vxsi_rim *rim);

/* After that, joins the shells of those edges' faces. The links may be NULL. */
vxs_status vxsi_follow_junctions(const vxsi_repair *work, vxs_array *shell_links);

/* orient.c */

/* Turns each patch to agree with most of its area as given. */
vxs_status vxsi_follow_majority(vxsi_repair *work);

/* Turns the patches of a shell that has several to look out of it, and drops its inner walls. */
vxs_status vxsi_vote_on_patches(vxsi_repair *work);

/* nest.c */

/* Turns each shell outward, or inward if it is a cavity, and at last turns the faces themselves. */
vxs_status vxsi_nest_shells(vxsi_repair *work, vxs_fill fill, vxsi_repaired *result);

/* More copies of the faces of cavities that are within more than one solid. */
vxs_status vxsi_repeat_cavities(vxsi_repair *work, vxs_array **faces);

#endif
