/* Making a band the distance to its surface: seeds beside each change of sign, extended outward.
 * Grids are passed as in band.h. */
#ifndef VXSI_FIELD_REDISTANCE_H
#define VXSI_FIELD_REDISTANCE_H

#include "field/band.h"
#include "grid/builder.h"

typedef enum vxsi_side { VXSI_BOTH_SIDES, VXSI_OUTSIDE, VXSI_INSIDE } vxsi_side;

typedef struct vxsi_extension {
    double voxels; /* beyond the known distances */
    vxsi_side side;
    float shift; /* taken from the known distances first */
    bool first_order;
    int extra_passes; /* to converge further, where errors would add up */
    int weno_passes;
} vxsi_extension;

/* Clears the masks' voxels that are on the other side. */
vxs_status vxsi_band_keep_side(const vxs_grid *grid, vxsi_side side, vxs_array *masks);

/* The masks of all the leaves' voxels on one side, active or not. */
vxs_status vxsi_band_side(const vxs_grid *grid, vxsi_side side, vxs_array **masks);

/* Leaves distances at the active voxels beside the surface, and the background elsewhere. The tiles
 * must be plain. The new grid's leaves are the caller's alone. */
vxs_status vxsi_band_seed(vxs_grid **grid, float background);

/* One Jacobi pass of the eikonal equation over the masks' voxels. */
vxs_status vxsi_eikonal_pass(vxs_grid *grid, const vxs_array *masks, bool first_order);

/* Trims, then grows the active set and gives the new voxels their distances. */
vxs_status vxsi_band_extend(vxs_grid **grid, vxsi_extension extension);

/* Seeds, extends and prunes a band that is closed, to the given background. */
vxs_status vxsi_band_rebuild(vxs_grid **grid, float background);

/* Prunes a band that has been tracked, or rebuilds it if the background is to change. */
vxs_status vxsi_band_finish(vxs_grid **grid, float background);

/* Two steps of a repair, each of which activates every voxel of every leaf. The first puts leaves
 * on both sides of every change of sign. The second keeps only the signs of the tiles, and must be
 * followed by vxsi_band_set_background. */
vxs_status vxsi_band_cover_sign_changes(vxs_grid **grid);
vxs_status vxsi_band_make_tiles_plain(vxs_grid **grid);

/* Rebuilds any field with the right signs. */
vxs_status vxsi_band_repair(vxs_grid **grid, float background);

/* The grid with plain tiles and a band of at least some voxels: itself, or else repaired. */
vxs_status vxsi_band_prepare(const vxs_grid *grid, double voxels, vxs_grid **prepared);

/* Marks the grid's negative tiles, each with the given mark and a path down to it. */
vxs_status vxsi_mark_inside_tiles(const vxsi_stage *stage, const vxs_grid *grid, uint32_t mark);

#endif
