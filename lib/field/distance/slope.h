/* Recognising distances that are stored in other units. Grids are passed as in field/band.h. */
#ifndef VXSI_FIELD_DISTANCE_SLOPE_H
#define VXSI_FIELD_DISTANCE_SLOPE_H

#include "field/band.h"

/* Says whether the values near the surface are distances times one factor, and if so divides them
 * by it. The background is then the largest distance that they held. */
vxs_status vxsi_band_unscale(vxs_grid **grid, bool *are_distances);

#endif
