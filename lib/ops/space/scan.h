/* Resampling a scan, whose faces must not fade into the background beyond them. */
#ifndef VXSI_OPS_SPACE_SCAN_H
#define VXSI_OPS_SPACE_SCAN_H

#include "field/warp/map.h"
#include "grid/grid.h"

/* Repeats the faces of a scan's box as far as the warp and its filters read. The result stays NULL
 * for any other grid, for a scan with active voxels outside its box, and under a slanting warp. */
vxs_status vxsi_pad_scan(const vxs_grid *grid, const vxsi_warp *warp, vxs_grid **padded);

/* Drops what lies outside the recorded box. */
vxs_status vxsi_trim_scan(const vxs_grid *grid, vxs_grid **trimmed);

#endif
