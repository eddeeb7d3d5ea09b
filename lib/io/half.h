/* What every format with half storage checks. */
#ifndef VXSI_IO_HALF_H
#define VXSI_IO_HALF_H

#include <voxspan/grid.h>

/* Fails if 16-bit floats would flush the grid's active values to zero wholesale. */
vxs_status vxsi_check_half_underflow(const vxs_grid *grid, const vxs_progress *progress);

#endif
