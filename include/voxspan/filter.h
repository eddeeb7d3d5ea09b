/* Operations on the values of float grids, of any number of channels. */
#ifndef VOXSPAN_FILTER_H
#define VOXSPAN_FILTER_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

enum { VXS_MAX_FILTER_RADIUS = 4096 };

/* What a filter finds beyond a scan's box: the one that a dense file left in the grid's metadata
 * (see VXS_DENSE_MIN), or else that of the active voxels. */
typedef enum vxs_edge {
    VXS_EDGE_BACKGROUND = 0, /* whatever the grid has there */
    VXS_EDGE_NEAREST = 1     /* the box's faces, repeated. Nothing outside the box changes */
} vxs_edge;

typedef struct vxs_blur_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_edge edge;
} vxs_blur_options;

/* The sampled Gaussian, cut at ceil(3 sigma) voxels and normalised, over the value at every
 * coordinate. The active set grows by that radius along each axis, and voxels that stay inactive
 * keep their values. Active tiles become leaves only where the value changes. A level set comes
 * back as a distance field again, with the band that its background implies. Values that
 * differ by more than the largest float overflow. A sigma of 0 changes nothing. */
VXS_API vxs_status vxs_grid_blur(const vxs_grid *grid, vxs_length sigma,
                                 const vxs_blur_options *options, vxs_grid **result);

VXS_END_DECLS

#endif
