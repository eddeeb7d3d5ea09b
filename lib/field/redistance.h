/* Making a band the distance to its surface. Grids are passed as in band.h. */
#ifndef VXSI_FIELD_REDISTANCE_H
#define VXSI_FIELD_REDISTANCE_H

#include "field/band.h"
#include "grid/builder.h"

/* Sets every bit of an array of masks. */
vxs_status vxsi_activate_all(vxs_array *masks);

/* The masks of all the leaves' voxels on one side, active or not. */
vxs_status vxsi_band_side(const vxs_grid *grid, vxsi_side side, vxs_array **masks);

/* Moves the masks' voxels to the other side, at an unknown distance; see vxsi_band_erase_traces. */
vxs_status vxsi_band_flip(vxs_grid *grid, const vxs_array *masks);

/* Empties a valid band that has no voxel inside. */
vxs_status vxsi_band_clear_if_consumed(vxs_grid **grid);

/* Redistances a band that is closed, to the given background. */
vxs_status vxsi_band_rebuild(vxs_grid **grid, float background);

/* The same after a filter or an interpolation, which leaves no value a distance. */
vxs_status vxsi_band_remeasure(vxs_grid **grid, float background);

/* Prunes a band that has changed, or rebuilds it if the background is to change. One whose
 * solid has vanished becomes empty. */
vxs_status vxsi_band_finish(vxs_grid **grid, float background);

/* Both activate every voxel of every leaf. The first puts leaves on both sides of every change of
 * sign. The second keeps only the signs of the tiles, and must be followed by
 * vxsi_band_set_background. */
vxs_status vxsi_band_cover_sign_changes(vxs_grid **grid);
vxs_status vxsi_band_make_tiles_plain(vxs_grid **grid);

/* Rebuilds any field with the right signs. */
vxs_status vxsi_band_repair(vxs_grid **grid, float background);

/* The grid with plain tiles and a band of at least some voxels: itself, or else repaired. */
vxs_status vxsi_band_prepare(const vxs_grid *grid, double voxels, vxs_grid **prepared);

/* Marks the grid's negative tiles, each with the given mark and a path down to it. */
vxs_status vxsi_mark_inside_tiles(const vxsi_stage *stage, const vxs_grid *grid, uint32_t mark);

#endif
