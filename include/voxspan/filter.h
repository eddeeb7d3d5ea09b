/* Smoothing and rank filters for float grids and scans, of any number of channels. */
#ifndef VOXSPAN_FILTER_H
#define VOXSPAN_FILTER_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

enum { VXS_MAX_FILTER_RADIUS = 4096, VXS_MAX_MEDIAN_RADIUS = 4 };

typedef struct vxs_filter_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_edge edge;
    /* Optional: a float grid of weights, sampled trilinearly at each voxel. 0 or less, or NaN,
     * keeps the value, and 1 or more filters it fully. Both grids' transforms must be affine. */
    const vxs_grid *mask;
    const vxs_length *per_axis; /* optional: three sizes, for the index axes, in place of the one */
} vxs_filter_options;

/* The filters read tiles and inactive voxels too, and treat each channel separately. The
 * active set grows by the radius along each axis, whatever the mask, and voxels that stay inactive
 * keep their values. Active tiles become leaves only where the value changes. A level set comes
 * back as a distance field, with the same band width. A radius of 0 changes nothing. */

/* The sampled Gaussian, normalised. It is cut at a radius of ceil(3 sigma) voxels, or for a scan at
 * 4 sigma, rounded, as in SciPy. Values that differ by more than the largest float overflow. */
VXS_API vxs_status vxs_grid_blur(const vxs_grid *grid, vxs_length sigma,
                                 const vxs_filter_options *options, vxs_grid **result);

/* The mean over a box of 2 radius + 1 voxels a side. The radius is rounded to the nearest whole
 * voxel along each axis. It overflows as the blur does. */
VXS_API vxs_status vxs_grid_mean(const vxs_grid *grid, vxs_length radius,
                                 const vxs_filter_options *options, vxs_grid **result);

/* The exact median over the same box, with -0 below +0 and NaN above infinity. */
VXS_API vxs_status vxs_grid_median(const vxs_grid *grid, vxs_length radius,
                                   const vxs_filter_options *options, vxs_grid **result);

/* The least value in the same box: grey erosion. -0 is below +0, and
 * a NaN spreads. The rank filters keep an integer scan's type, unless there is a mask. */
VXS_API vxs_status vxs_grid_minimum(const vxs_grid *grid, vxs_length radius,
                                    const vxs_filter_options *options, vxs_grid **result);

/* The greatest: grey dilation. */
VXS_API vxs_status vxs_grid_maximum(const vxs_grid *grid, vxs_length radius,
                                    const vxs_filter_options *options, vxs_grid **result);

VXS_END_DECLS

#endif
