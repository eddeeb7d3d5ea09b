/* Keeping a level set's narrow band valid. A grid that is passed by address is replaced; one that
 * is not const is written in place, so its leaves must be the caller's alone. A "plain" tile is an
 * inactive one of plus or minus the background. */
#ifndef VXSI_FIELD_BAND_H
#define VXSI_FIELD_BAND_H

#include "field/band_units.h"
#include "field/growth.h"
#include "grid/grid.h"

#include <voxspan/level_set.h>

typedef enum vxsi_side { VXSI_OUTSIDE, VXSI_INSIDE, VXSI_BOTH_SIDES } vxsi_side;

/* Stencils reach three voxels, so narrower bands are widened while they are worked on. */
enum { VXSI_WORKING_BAND = 3, VXSI_MAX_BAND_VOXELS = 1024 };

/* Fails unless the grid is a float level set with a positive background and orthogonal axes. */
vxs_status vxsi_require_level_set(const vxs_grid *grid, const char *operation);

/* The same, however wide the band. */
vxs_status vxsi_require_signed_field(const vxs_grid *grid, const char *operation);

/* The same as the first, with cubic voxels. */
vxs_status vxsi_require_cubic_level_set(const vxs_grid *grid, const char *operation);

vxs_status vxsi_check_band_width(double voxels);

vxs_status vxsi_check_scheme(vxs_scheme scheme);

vxsi_band_units vxsi_band_units_of(const vxs_grid *grid);

/* The shortest side of a voxel. */
double vxsi_voxel_of(const vxs_grid *grid);

/* The band's half-width in those voxels. */
static inline double vxsi_band_voxels(const vxs_grid *grid)
{
    return (double)vxsi_background_of(grid) / vxsi_voxel_of(grid);
}

/* A finite length in those voxels. */
vxs_status vxsi_length_in_voxels(const vxs_grid *grid, vxs_length length, const char *name,
                                 double *voxels);

/* Deactivates what is outside the band, of all voxels or only of the active ones. The leaves stay,
 * and leaf_marks is replaced by which of them could go. */
vxs_status vxsi_band_trim(vxs_grid *grid, bool all_voxels, vxs_array **leaf_marks);

/* The same into the given masks. Any leaf_marks are from the last trim of these leaves, and those
 * without candidates have not changed since. NULL candidates are all voxels. */
vxs_status vxsi_band_trim_leaves(vxs_grid *grid, const vxs_array *candidates, vxs_array *masks,
                                 vxs_array **leaf_marks);

#define VXSI_GROW_BY_FACES ((vxsi_growth){{1, 1, 1}, 1, false})

/* Gives a grid a topology and leaves that are the caller's alone. */
vxs_status vxsi_band_copy(vxs_grid **grid);

/* New leaves on the grid's topology, with the values that the source has at the same voxels. */
vxs_status vxsi_band_values_on(const vxs_grid *source, const vxs_grid *grid, vxs_array **leaves);

/* Gives a grid whose tiles are all plain another background. Its leaves keep their values. */
vxs_status vxsi_band_set_background(vxs_grid *grid, float background);

/* Turns the leaves that a trim found empty into tiles. */
vxs_status vxsi_band_drop_leaves(vxs_grid **grid, const vxs_array *leaf_marks);

/* Trims, and drops the empty leaves. */
vxs_status vxsi_band_prune(vxs_grid **grid, bool all_voxels);

/* Steps of the reinitialisation equation over the masks' voxels, or the active ones, which also
 * keep the voxels beside the surface within the band. */
vxs_status vxsi_band_normalize(vxs_grid *grid, const vxs_array *masks, vxs_scheme scheme,
                               int passes);

/* One such step with WENO5 over the active voxels, each scaled by its weight, clamped to [0, 1].
 * The weights are leaves of floats on the grid's topology. */
vxs_status vxsi_band_normalize_weighted(vxs_grid *grid, const vxs_array *weights);

/* Only keeps the active voxels beside the surface within the band. */
vxs_status vxsi_band_hold_surface(vxs_grid *grid);

#endif
