/* The steps from a trimesh's trees to its level set. */
#ifndef VXSI_OPS_TRIMESH_SOLID_H
#define VXSI_OPS_TRIMESH_SOLID_H

#include "grid/builder.h"
#include "ops/trimesh/boundary.h"
#include "ops/trimesh/winding_kernels.h"

typedef struct vxsi_solid_mesh {
    const char *name;
    const vxs_progress *progress;
    vxsi_placing placing;
    vxs_box box; /* holds all the leaves near faces */
    vxsi_morton_grid curve;
    double area;
    double shift; /* half a sheet's thickness, in voxels; 0 for a solid */
    bool even_odd;
    vxsi_bvh *tree;
    vxsi_rim_tree *rim;
} vxsi_solid_mesh;

/* sides.c */

void vxsi_reads_winder(vxsi_launch *launch, vxsi_winder *member, const vxsi_solid_mesh *solid);

/* A grid of outsideness, with leaves near the faces and along the caps, and undefined masks. */
vxs_status vxsi_find_sides(const vxsi_solid_mesh *solid, vxs_grid **sides);

/* distance.c */

/* Marks the leaves in the band around a tree's faces. */
vxs_status vxsi_mark_faces(const vxsi_stage *stage, const vxsi_solid_mesh *solid,
                           const vxsi_bvh *tree);

/* Replaces a grid by the distance to a tree's faces, on the given sides and their topology.
 * doubtful, if not NULL, says whether some of the faces may be buried. */
vxs_status vxsi_measure_distances(const vxsi_solid_mesh *solid, const vxsi_bvh *tree,
                                  const vxs_grid *sides, vxs_grid **grid, bool *doubtful);

/* For each leaf, the voxels that lie on any face, buried or not. */
vxs_status vxsi_mask_faces(const vxsi_solid_mesh *solid, const vxsi_topology *topology,
                           vxs_array **masks);

/* The distance to the faces less the shift, with undefined masks. */
vxs_status vxsi_measure_sheet(const vxsi_solid_mesh *solid, vxs_grid **grid);

/* Gives a grid the leaves around a tree's faces, and the distances to those that are less. */
vxs_status vxsi_lower_distances(const vxsi_solid_mesh *solid, const vxsi_bvh *tree,
                                vxs_grid **grid);

/* fragments.c */

typedef struct vxsi_boundary {
    vxs_array *faces; /* on the leader; they look outward */
    uint64_t dropped; /* fragments */
    double bare_area; /* of those with no inside on either hand */
} vxsi_boundary;

/* The parts of the faces that bound the solid. */
vxs_status vxsi_find_boundary(const vxsi_solid_mesh *solid, vxsi_boundary *boundary);

/* cavity_walls.c */

/* For a settled grid. The boundary is found if it has not been, and is used up. */
vxs_status vxsi_fill_solid_cavities(const vxsi_solid_mesh *solid, vxsi_boundary *boundary,
                                    vxs_grid **grid);

/* caps.c */

/* Gives a voxel between two buried faces the side of those around it. */
vxs_status vxsi_heal_seams(const vxsi_solid_mesh *solid, vxs_grid *grid);

/* Makes a surface of every change of sign that has none. The grids share a topology, in which
 * no two tiles of unlike sign meet. */
vxs_status vxsi_cap_holes(const vxsi_solid_mesh *solid, const vxs_grid *sides, vxs_grid **grid);

/* How many outside voxels lie on a wall that has no thick solid near it. */
vxs_status vxsi_count_lost_walls(const vxs_grid *grid, uint64_t *count);

#endif
