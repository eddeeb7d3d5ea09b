/* Statistics and comparisons of whole grids. They are computed on the devices, and are
 * bit-identical on every device mesh. */
#ifndef VOXSPAN_STATISTICS_H
#define VOXSPAN_STATISTICS_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

/* Counts, the box and the values all cover active voxels and active tiles. */
typedef struct vxs_statistics {
    size_t struct_size;
    uint64_t active_voxels;
    uint64_t active_tiles;
    uint64_t leaves;
    vxs_box bbox; /* min is above max when nothing is active */
    /* For each channel. Extrema skip NaN; any NaN makes the mean NaN. All three are NaN where there
     * is no number to give: nothing is active, or the type is VXS_TYPE_BYTES. */
    double min[VXS_MAX_CHANNELS];
    double max[VXS_MAX_CHANNELS];
    double mean[VXS_MAX_CHANNELS];
} vxs_statistics;

/* Fills in statistics, whose struct_size you set. */
VXS_API vxs_status vxs_grid_statistics(const vxs_grid *grid, vxs_statistics *statistics);

/* How two grids differ, coordinate by coordinate, whether in leaves or in tiles. */
typedef struct vxs_difference {
    size_t struct_size;
    uint64_t states;       /* voxels that are active in one grid only */
    double max_difference; /* over all channels and voxels, inactive ones too; two NaNs are equal */
    bool same_bits;        /* every value has the same bytes in both */
} vxs_difference;

/* Compares two grids of one device mesh, type and channel count. A NaN against a number, and
 * unequal VXS_TYPE_BYTES elements, differ by infinity. Names, transforms and metadata play no
 * part. */
VXS_API vxs_status vxs_grid_compare(const vxs_grid *a, const vxs_grid *b,
                                    vxs_difference *difference);

VXS_END_DECLS

#endif
