/* The box of a scan: a grid that came from a dense volume, such as a CT image. */
#ifndef VXSI_GRID_SCAN_BOX_H
#define VXSI_GRID_SCAN_BOX_H

#include "grid/grid.h"

/* The box that a dense file left in the metadata, unless there is none or active_only is set; else
 * that of the active voxels. found is false if there is neither. */
vxs_status vxsi_scan_box(const vxs_grid *grid, bool active_only, vxs_box *box, bool *found);

/* The first of those. False if there is none. */
bool vxsi_recorded_scan_box(const vxs_grid *grid, vxs_box *box);

/* Records such a box. */
vxs_status vxsi_record_scan_box(vxs_metadata *metadata, vxs_box box);

#endif
