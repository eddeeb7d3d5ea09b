/* Making and reading the leaves of quantised grids. */
#ifndef VXSI_GRID_QUANTIZE_H
#define VXSI_GRID_QUANTIZE_H

#include "grid/grid.h"

/* Gives a channel of a grid that is being made undefined codes of 1 << width bits, and room for
 * each leaf's scale beside them. */
vxs_status vxsi_codes_create(vxs_grid *grid, uint32_t channel, uint32_t width, vxs_array **scales);

/* Once those scales and the channel's tiles are written, gives every device a table of both. */
vxs_status vxsi_codes_finish(vxs_grid *grid, uint32_t channel, vxs_array *scales);

/* The plain floats of a quantised grid. */
vxs_status vxsi_dequantize(const vxs_grid *grid, vxs_grid **result);

/* The arrays in which a view finds a grid's values. */
typedef struct vxsi_viewed {
    vxs_array *leaves[VXS_VIEW_CHANNELS]; /* of elements, or of codes */
    vxs_array *masks;                     /* NULL unless the values depend on them */
} vxsi_viewed;

vxsi_viewed vxsi_viewed_of(const vxs_grid *grid);

/* VXSI_STORED_FLOATS and so on. */
uint32_t vxsi_storage_of(const vxs_grid *grid);

/* Declares a view for sampling, over the grid's own arrays or copies of them. It ends at the
 * first channel without leaves. */
void vxsi_reads_viewed(vxsi_launch *launch, vxs_view *view, const vxs_grid *grid,
                       const vxsi_viewed *arrays, vxsi_reach reach);

/* The same over its own. */
void vxsi_reads_values(vxsi_launch *launch, vxs_view *view, const vxs_grid *grid, vxsi_reach reach);

/* Fails for a leaf whose values, from low to high, have no codes. */
vxs_status vxsi_fail_to_quantize(const vxs_grid *grid, uint64_t ordinal, float low, float high);

#endif
