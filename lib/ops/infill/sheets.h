/* The distances to a triply periodic surface. */
#ifndef VXSI_OPS_INFILL_SHEETS_H
#define VXSI_OPS_INFILL_SHEETS_H

#include "device/array.h"

#include <voxspan/level_set.h>

/* A table of 2^bits signed distances along each edge of one cell, in cells, on every device. It is
 * fine enough for a cell and a wall of so many voxels. */
vxs_status vxsi_tabulate_sheet(vxs_device_mesh *devices, vxs_infill pattern, double cell,
                               double wall, uint32_t *bits, vxs_array **table);

#endif
