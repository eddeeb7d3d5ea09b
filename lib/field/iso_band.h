/* A level set's iso-surfaces that its band does not hold. */
#ifndef VXSI_FIELD_ISO_BAND_H
#define VXSI_FIELD_ISO_BAND_H

#include "grid/grid.h"

/* If the float grid is a level set whose band ends within some voxels of an iso-value, or before
 * it, replaces the grid with a band around that iso-surface, and the iso-value with 0. */
vxs_status vxsi_band_follow_iso(vxs_grid **grid, double voxels, double *iso);

#endif
