/* The state that the steps of meshing share. */
#ifndef VXSI_OPS_MESHING_CONTOURING_H
#define VXSI_OPS_MESHING_CONTOURING_H

#include "geometry/trimesh.h"
#include "grid/grid.h"
#include "ops/meshing/crossing.h"

typedef struct vxsi_contouring {
    vxs_grid *grid;
    vxsi_threshold threshold;
    double band; /* where a level set's values end; else infinite */
    vxsi_world_map map;
    vxsi_channel sides;
    vxs_array *cases;
    vxs_array *vertex_ranks, *triangle_ranks; /* each slab's count, until they are scanned */
    vxs_array *numbers;
    vxs_array *sources, *peaks; /* NULL unless edges are kept sharp */
    double pitch;
    vxs_trimesh *trimesh;
} vxsi_contouring;

void vxsi_contouring_release(vxsi_contouring *work);
VXSI_DEFINE_OWNED(vxsi_contouring, vxsi_contouring_release)

/* A launch with one item for each slab. */
#define VXSI_SLAB_LAUNCH(name, arguments, work)                                                    \
    VXSI_LAUNCH(name, arguments, (work)->grid->topology->devices,                                  \
                vxsi_shares_times(&(work)->grid->topology->leaves, 8))

/* An array with eight elements of that size for each leaf. */
vxs_status vxsi_slabs_create(const vxsi_contouring *work, size_t size, vxs_array **array);

/* What a launch reads besides the sides. */
enum { VXSI_WITH_VALUES = 1, VXSI_WITH_NUMBERS = 2, VXSI_WITH_SOURCES = 4, VXSI_WITH_PEAKS = 8 };

void vxsi_reads_contour(vxsi_launch *launch, vxsi_contour *member, const vxsi_contouring *work,
                        unsigned with);

void vxsi_writes_vertices(vxsi_launch *launch, vxsi_vertex_run *member, vxs_trimesh *trimesh);

/* Finds the sides, first giving the grid a leaf wherever a tile owns a cut cube, and the bounds of
 * those cubes in index space. They are all 0 if there is none. */
vxs_status vxsi_contour_survey(vxsi_contouring *work, vxsi_bounds *voxels);

/* Finds the loops that get a peak, and adds what those need to the slabs' counts. */
vxs_status vxsi_contour_find_peaks(vxsi_contouring *work);

/* Puts the peaks into the plain trimesh. */
vxs_status vxsi_contour_sharpen(vxsi_contouring *work);

#endif
