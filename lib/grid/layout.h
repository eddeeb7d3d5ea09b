/* A grid from leaves and tiles that the host has spelt out. */
#ifndef VXSI_GRID_LAYOUT_H
#define VXSI_GRID_LAYOUT_H

#include "grid/grid.h"

#include <voxspan/draft.h>

/* The leaves' values are left undefined. The layout is the caller's memory: see vxsi_finish. */
vxs_status vxsi_grid_from_layout(vxs_device_mesh *devices, vxsi_desc *desc,
                                 const vxs_layout *layout, vxs_grid **grid);

#endif
