/* The steps from a connected trimesh to its level set; to_level_set.c gives their order. */
#ifndef VXSI_OPS_TRIMESH_SOLID_H
#define VXSI_OPS_TRIMESH_SOLID_H

#include "geometry/bvh.h"
#include "grid/builder.h"
#include "ops/trimesh/connect.h"
#include "ops/trimesh/winding_kernels.h"

/* boundary.c */

typedef struct vxsi_boundary_bvh {
    vxsi_boundary_view layout;
    vxs_array *edges, *closing_edges, *clusters;
} vxsi_boundary_bvh;

void vxsi_boundary_bvh_release(vxsi_boundary_bvh *boundary);
VXSI_DEFINE_OWNED(vxsi_boundary_bvh, vxsi_boundary_bvh_release)

/* A closed mesh's is NULL. */
vxs_status vxsi_boundary_bvh_create(const vxsi_connected *connected, vxsi_morton_grid morton,
                                    vxsi_boundary_bvh **boundary);

void vxsi_reads_boundary(vxsi_launch *launch, vxsi_boundary_view *member,
                         const vxsi_boundary_bvh *boundary);

typedef struct vxsi_solid_mesh {
    const char *name;
    const vxs_progress *progress;
    vxsi_placing placing;
    vxs_box box; /* holds all the leaves near faces */
    vxsi_morton_grid morton;
    double area;
    double shift; /* half a sheet's thickness, in voxels; 0 for a solid */
    vxsi_inside_rule rule;
    bool is_all_sheets;
    double contact; /* in voxels: parallel faces this near, which look at each other, touch */
    bool may_have_sheets;
    bool is_union; /* of closed parts, so that no face has the outside on both sides */
    vxsi_bvh *bvh;
    vxsi_boundary_bvh *boundary;
} vxsi_solid_mesh;

/* winding.c */

/* A grid of outsideness, with leaves near the faces and along the caps, and undefined masks. */
vxs_status vxsi_find_sides(const vxsi_solid_mesh *solid, vxs_grid **sides);

/* distance.c */

/* Marks the leaves in the band around a BVH's faces. */
vxs_status vxsi_mark_faces(const vxsi_stage *stage, const vxsi_solid_mesh *solid,
                           const vxsi_bvh *bvh);

/* Each member may be NULL. */
typedef struct vxsi_measuring {
    const vxs_grid *sides; /* the signs, on the same topology; else all is outside */
    const vxs_array *hops; /* only the leaves within most_hops are measured */
    uint32_t most_hops;
    vxs_array *doubts; /* a zeroed uint32_t for each leaf; see vxsi_measure_blocks_args */
} vxsi_measuring;

/* Writes the distance to a BVH's faces into a grid's leaves. */
vxs_status vxsi_measure_distances(const vxsi_solid_mesh *solid, const vxsi_bvh *bvh,
                                  vxsi_measuring how, vxs_grid *grid);

/* The distance to the faces less the shift, with undefined masks. */
vxs_status vxsi_measure_sheet(const vxsi_solid_mesh *solid, vxs_grid **grid);

/* Gives a grid the leaves around a BVH's faces, and lowers its distances where those are nearer. */
vxs_status vxsi_lower_distances(const vxsi_solid_mesh *solid, const vxsi_bvh *bvh, vxs_grid **grid);

/* exposed.c */

/* The parts of the faces that bound the solid, around the leaves where some may not. */
typedef struct vxsi_exposed_faces {
    vxs_array *hops;        /* from each leaf to such a one; NULL if there is none */
    uint32_t measured_hops; /* how far the faces reach, with all those within a band */
    vxsi_bvh *bvh;          /* its faces look outward */
    vxs_array *sheets;      /* masks of the voxels nearest to faces with no solid on either side */
} vxsi_exposed_faces;

/* Lists those faces on the leader, for the leaves within most_hops. */
vxs_status vxsi_find_exposed_faces(const vxsi_solid_mesh *solid, const vxs_grid *sides,
                                   const vxs_array *hops, uint32_t most_hops, vxs_array **faces,
                                   vxs_array **sheets);

/* cavity_walls.c */

/* For a pruned grid, and the sides and hops that it came from. */
vxs_status vxsi_fill_solid_cavities(const vxsi_solid_mesh *solid, const vxs_grid *sides,
                                    const vxs_array *hops, vxs_grid **grid);

/* specks.c */

vxs_status vxsi_remove_specks(const vxsi_boundary_bvh *boundary, vxs_grid *sides);

/* caps.c */

/* For an open mesh: puts leaves around every change of sign, and removes stray voxels. */
vxs_status vxsi_prepare_caps(vxs_grid **sides);

/* Gives a voxel between two buried faces the side of those around it. */
vxs_status vxsi_heal_seams(const vxsi_solid_mesh *solid, vxs_grid *grid);

/* Makes a surface of every change of sign that has none, within a hop of a doubted leaf if there
 * are hops. The grids share a topology, in which no two tiles of opposite sign touch. */
vxs_status vxsi_cap_holes(const vxsi_solid_mesh *solid, const vxs_grid *sides,
                          const vxs_array *hops, vxs_grid **grid);

/* lost.c */

/* The largest of some places, in world units. */
typedef struct vxsi_loss {
    uint64_t places;
    double centre[3], length, width;
} vxsi_loss;

typedef struct vxsi_losses {
    vxsi_loss walls, gaps, sheets;
} vxsi_losses;

/* For a grid that is trimmed, and still has the leaves that the exposed faces were found on. */
vxs_status vxsi_find_losses(const vxsi_solid_mesh *solid, const vxsi_exposed_faces *exposed,
                            const vxs_grid *grid, vxsi_losses *result);

void vxsi_warn_of_losses(const vxs_device_mesh *devices, const vxsi_losses *lost);

#endif
