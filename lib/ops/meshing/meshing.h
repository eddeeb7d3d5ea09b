/* The state and the steps that the files of meshing share. */
#ifndef VXSI_OPS_MESHING_MESHING_H
#define VXSI_OPS_MESHING_MESHING_H

#include "geometry/trimesh.h"
#include "grid/grid.h"
#include "ops/meshing/contour.h"

#include <voxspan/surface.h>
#include <voxspan/transform.h>

typedef struct vxsi_contouring {
    vxs_grid *grid;
    vxsi_threshold threshold;
    double band; /* where a level set's values end; else infinite */
    vxsi_world_map map;
    double swell;
    vxsi_channel sides;
    vxs_array *cases;
    vxs_array *vertex_offsets, *triangle_offsets; /* counts, until their prefix sum */
    vxs_array *numbers;
    vxs_trimesh *trimesh;
    /* The rest is NULL unless edges are kept sharp. These have an element for each slab, */
    vxs_array *planes, *sources, *slab_pieces;
    /* and these one for each piece. They are NULL if there is none. */
    vxs_array *pieces, *apexes, *fans;
    vxsi_ghost_plan *piece_ghosts;
} vxsi_contouring;

/* vxs_grid_to_trimesh for a level set, but the triangles lie across a curved surface and not on its
 * hollow side, so that a thin rod keeps its volume. */
vxs_status vxsi_mesh_keeping_volume(const vxs_grid *grid, const vxs_meshing_options *options,
                                    vxs_trimesh **trimesh);

/* A launch with one item for each slab. */
#define VXSI_SLAB_LAUNCH(name, arguments, work)                                                    \
    VXSI_LAUNCH(name, arguments, (work)->grid->topology->devices,                                  \
                vxsi_shares_times(&(work)->grid->topology->leaves, 8))

/* An array with eight elements of that size for each leaf. */
vxs_status vxsi_slabs_create(const vxsi_contouring *work, size_t size, vxs_array **array);

/* What a launch reads besides the sides. */
enum { VXSI_WITH_VALUES = 1, VXSI_WITH_NUMBERS = 2, VXSI_WITH_PLANES = 4, VXSI_WITH_PIECES = 8 };

void vxsi_reads_contour(vxsi_launch *launch, vxsi_contour *member, const vxsi_contouring *work,
                        unsigned with);

void vxsi_writes_vertices(vxsi_launch *launch, vxsi_vertex_run *member, vxs_trimesh *trimesh);

/* Chooses the tangent plane that each crossing lies on, unless floats are too coarse. It may change
 * the sides. */
vxs_status vxsi_contour_choose_planes(vxsi_contouring *work);

/* Finds the loops that get a feature vertex, and adds what those need to the slabs' counts. */
vxs_status vxsi_contour_find_features(vxsi_contouring *work);

/* Puts the feature vertices into the plain trimesh. */
vxs_status vxsi_contour_sharpen(vxsi_contouring *work);

/* VXSI_CUBE_CASES of them, derived at first use. */
const vxsi_cube_case *vxsi_cube_cases(void);

/* For vertices within bounds in index space. Fails if floats cannot keep them apart. */
vxs_status vxsi_world_map_fit(const vxs_transform *transform, const vxsi_bounds *voxels,
                              vxsi_world_map *map, double origin[3]);

#endif
