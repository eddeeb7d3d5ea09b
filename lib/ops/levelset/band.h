/* Keeping a level set's narrow band valid. These steps change a grid that only the caller has
 * seen: they write its leaves in place, or replace it. */
#ifndef VXSI_OPS_LEVELSET_BAND_H
#define VXSI_OPS_LEVELSET_BAND_H

#include "grid/grid.h"
#include "kernel/band.h"

enum { VXSI_MAX_BAND_VOXELS = 1024 };

/* Fails unless the grid is a float level set with a positive background and square corners. */
vxs_status vxsi_require_level_set(const vxs_grid *grid, const char *operation);

vxsi_band_units vxsi_band_units_of(const vxs_grid_desc *desc);

/* Deactivates what is outside the band. The leaves stay; verdicts says which could go. Candidates
 * are the active voxels, or all voxels if the masks are still undefined. */
vxs_status vxsi_band_trim(vxs_grid *grid, bool masks_defined, vxs_array **verdicts);

/* Trims, and turns the empty leaves into tiles. */
vxs_status vxsi_band_settle(vxs_grid **grid, bool masks_defined);

/* Makes the band a distance field again, of its background's width, from its changes of sign. */
vxs_status vxsi_band_rebuild(vxs_grid **grid);

#endif
