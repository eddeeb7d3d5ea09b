/* Masks and label maps: distance transforms, connected regions and their measures.
 *
 * These calls take a grid of any numeric type with one channel, other than a level set, and look at
 * its values, active or not. NaN is not 0. Of a scan they see only its box. Any other grid must
 * have a background of 0. A result is active where it is not 0, and keeps the box and the
 * transform. */
#ifndef VOXSPAN_LABELS_H
#define VOXSPAN_LABELS_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef struct vxs_distance_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_distance_options;

/* The exact Euclidean distance transform, as floats in world units: from the centre of each voxel
 * to that of the nearest voxel that is 0. In a scan that has no 0 it is infinity. The voxels' sides
 * may differ, but must be at right angles. */
VXS_API vxs_status vxs_grid_distance(const vxs_grid *grid, const vxs_distance_options *options,
                                     vxs_grid **result);

typedef struct vxs_label_options {
    size_t struct_size;
    vxs_progress progress;
    uint32_t neighbours; /* 6 (faces), 18 (and edges) or 26 (and corners); 0: six */
} vxs_label_options;

/* Numbers the connected regions of voxels that are not 0, from 1 and largest first, in a grid of
 * int32. Regions of one size are in the tree order of their first voxels. */
VXS_API vxs_status vxs_grid_label(const vxs_grid *grid, const vxs_label_options *options,
                                  vxs_grid **result);

/* The voxels that have one value, connected or not. */
typedef struct vxs_region {
    int64_t label;
    uint64_t voxels;
    double volume;      /* in world units */
    double centroid[3]; /* in the world */
    vxs_box bbox;
} vxs_region;

typedef struct vxs_regions_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_regions_options;

/* Counts the different values other than 0, and measures the regions of the least `capacity` of
 * them, in rising order, into host memory. regions may be NULL if capacity is 0. Every value must
 * be a whole number that an int64_t holds, and the transform must be affine. */
VXS_API vxs_status vxs_grid_regions(const vxs_grid *grid, const vxs_regions_options *options,
                                    uint64_t capacity, vxs_region *regions, uint64_t *count);

VXS_END_DECLS

#endif
