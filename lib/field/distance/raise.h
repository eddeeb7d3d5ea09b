/* Raising the values of a band that fall short of distances. Grids are passed as in field/band.h.
 */
#ifndef VXSI_FIELD_DISTANCE_RAISE_H
#define VXSI_FIELD_DISTANCE_RAISE_H

#include "field/band.h"

/* Raises the values on one side that are less than the distance to the surface, because they
 * measure one that is buried or gone, as inside a union. Beside a crease they may be kept, as
 * distances to the planes of its faces. The grid is pruned and the caller's alone. */
vxs_status vxsi_band_raise(vxs_grid **grid, vxsi_side side, bool keeps_creases);

/* The same around the masks' voxels, which vxsi_band_flip has moved to that side. */
vxs_status vxsi_band_erase_traces(vxs_grid **grid, vxsi_side side, const vxs_array *flipped);

/* The same around the leaves whose byte is set, where the values describe a film with no
 * thickness. The grid need only be trimmed, if any byte is set. */
vxs_status vxsi_band_erase_films(vxs_grid **grid, vxsi_side side, const vxs_array *flags);

/* Those change leaves up to so many hops from a flagged one, and read up to twice that plus one. */
uint32_t vxsi_raised_hops(const vxs_grid *grid);

#endif
