/* The thickness of a solid's walls. */
#ifndef VOXSPAN_THICKNESS_H
#define VOXSPAN_THICKNESS_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef struct vxs_thickness_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_thickness_options;

/* A float grid named "thickness", active in the level set's band. Each voxel holds the diameter, in
 * world units, of the largest inscribed ball that touches the surface nearest to it. A ball that is
 * only squeezed between faces that meet at more than 50 degrees first rolls out of that edge or
 * corner, so a box reads as its shortest side everywhere. Sharper edges read as thin. */
VXS_API vxs_status vxs_level_set_thickness(const vxs_grid *grid,
                                           const vxs_thickness_options *options, vxs_grid **result);

VXS_END_DECLS

#endif
