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
    bool even_odd;
    vxsi_bvh *bvh;
    vxsi_boundary_bvh *boundary;
} vxsi_solid_mesh;

/* winding.c */

void vxsi_reads_winding(vxsi_launch *launch, vxsi_winding_view *member,
                        const vxsi_solid_mesh *solid);

/* A grid of outsideness, with leaves near the faces and along the caps, and undefined masks. */
vxs_status vxsi_find_sides(const vxsi_solid_mesh *solid, vxs_grid **sides);

/* distance.c */

/* Marks the leaves in the band around a BVH's faces. */
vxs_status vxsi_mark_faces(const vxsi_stage *stage, const vxsi_solid_mesh *solid,
                           const vxsi_bvh *bvh);

/* Replaces a grid by the distance to a BVH's faces, with the signs and topology of sides.
 * maybe_buried, if not NULL, says whether some of the faces may lie inside the solid. */
vxs_status vxsi_measure_distances(const vxsi_solid_mesh *solid, const vxsi_bvh *bvh,
                                  const vxs_grid *sides, vxs_grid **grid, bool *maybe_buried);

/* For each leaf, the voxels that lie on any face, buried or not. */
vxs_status vxsi_mask_faces(const vxsi_solid_mesh *solid, const vxsi_topology *topology,
                           vxs_array **masks);

/* The distance to the faces less the shift, with undefined masks. */
vxs_status vxsi_measure_sheet(const vxsi_solid_mesh *solid, vxs_grid **grid);

/* Gives a grid the leaves around a BVH's faces, and lowers its distances where those are nearer. */
vxs_status vxsi_lower_distances(const vxsi_solid_mesh *solid, const vxsi_bvh *bvh, vxs_grid **grid);

/* fragments.c */

typedef struct vxsi_exposed_faces {
    vxs_array *faces;  /* on the leader; they look outward */
    uint64_t dropped;  /* fragments */
    double sheet_area; /* of those that are outside on both sides */
} vxsi_exposed_faces;

/* The parts of the faces that bound the solid. */
vxs_status vxsi_find_exposed_faces(const vxsi_solid_mesh *solid, vxsi_exposed_faces *exposed);

/* cavity_walls.c */

/* For a pruned grid. Finds the exposed faces if need be, and drops the walls of cavities from
 * them. */
vxs_status vxsi_fill_solid_cavities(const vxsi_solid_mesh *solid, vxsi_exposed_faces *exposed,
                                    vxs_grid **grid);

/* caps.c */

/* Gives a voxel between two buried faces the side of those around it. */
vxs_status vxsi_heal_seams(const vxsi_solid_mesh *solid, vxs_grid *grid);

/* Makes a surface of every change of sign that has none. The grids share a topology, in which no
 * two tiles of opposite sign touch. */
vxs_status vxsi_cap_holes(const vxsi_solid_mesh *solid, const vxs_grid *sides, vxs_grid **grid);

/* How many outside voxels lie on a wall that has no thick solid near it. */
vxs_status vxsi_count_lost_walls(const vxs_grid *grid, uint64_t *count);

#endif
