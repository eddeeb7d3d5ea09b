/* Choosing the voxel size and the transform of a new level set, for shapes, points and
 * triangles. */
#ifndef VXSI_OPS_LEVELSET_PLACING_H
#define VXSI_OPS_LEVELSET_PLACING_H

#include "geometry/trimesh.h"
#include "grid/grid.h"

#include <voxspan/surface.h>

typedef struct vxsi_placing {
    double voxel_size;
    double band;
    double translation[3]; /* of the grid's transform */
    double offset[3];      /* a position p is at index p / voxel_size + offset */
} vxsi_placing;

vxs_status vxsi_check_voxel_size(double size);

/* Turns a band of 0 into the default, and checks any other. */
vxs_status vxsi_resolve_band(double *band);

/* Checks the options' voxel size, resolution and band against bounds that are measured from an
 * origin. The voxels lie on multiples of their size, so grids of one size line up. */
vxs_status vxsi_place_voxels(const vxs_sdf_options *options, const double origin[3],
                             const vxsi_bounds *bounds, vxsi_placing *placing);

/* The box of voxels that holds the bounds and a margin of voxels. It fails where that is too large
 * for a float position to tell voxels apart. */
vxs_status vxsi_placed_box(const vxsi_placing *placing, const vxsi_bounds *bounds, double margin,
                           vxs_box *box);

/* Fails, with the estimate, unless this many more bytes fit. */
vxs_status vxsi_require_room(vxs_device_mesh *devices, const vxsi_placing *placing, double bytes);

vxs_transform vxsi_placed_transform(const vxsi_placing *placing);

/* A level set on the topology, with plain tiles and undefined leaves. */
vxs_status vxsi_placed_grid(const vxsi_placing *placing, const char *name, vxsi_topology *topology,
                            vxs_grid **grid);

#endif
