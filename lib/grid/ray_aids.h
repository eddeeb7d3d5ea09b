/* What a vxs_view holds for rays. It is made when first needed, and kept with the grid. */
#ifndef VXSI_GRID_RAY_AIDS_H
#define VXSI_GRID_RAY_AIDS_H

#include "grid/grid.h"

/* Fills in the ray_aids of a float grid, which stays the same to anyone who reads it. */
vxs_status vxsi_prepare_ray_aids(const vxs_grid *grid);

#endif
