/* Which side of a threshold each voxel is on, and where tiles border on the other side. */
#ifndef VXSI_FIELD_SIDES_H
#define VXSI_FIELD_SIDES_H

#include "device/collective.h"
#include "field/cubes.h"
#include "grid/builder.h"
#include "grid/grid.h"

#include <voxspan/surface.h>

/* Checks an iso-value and a choice of side, and says whether the values below it are inside. */
vxs_status vxsi_resolve_inside(const vxs_grid *grid, double iso, vxs_inside inside, bool *below);

/* Replaces sides with those of the first channel, in the form that a vxsi_side_view holds. */
vxs_status vxsi_threshold_sides(const vxs_grid *grid, vxsi_threshold threshold,
                                vxsi_channel *sides);

/* Declares what vxsi_cubes_of needs, for a launch over leaves or slabs. */
vxsi_reach vxsi_reads_sides(vxsi_launch *launch, vxsi_side_view *member, vxsi_topology *topology,
                            vxsi_channel sides);

/* Marks the tiles' cells that own cut cubes or, without a stage, tells the survey of them. */
vxs_status vxsi_find_cut_tiles(vxsi_topology *topology, vxsi_channel sides, const vxsi_stage *stage,
                               vxsi_reduction *survey);

#endif
