/* Moving what a grid holds onto another topology, coordinate for coordinate. */
#ifndef VXSI_GRID_REMAP_H
#define VXSI_GRID_REMAP_H

#include "grid/builder.h"
#include "grid/grid.h"

/* Fills in masks, which has the topology's shares, with the source's states. */
vxs_status vxsi_remap_masks(const vxsi_topology *source, vxsi_topology *topology, vxs_array *masks);

/* New tiles for the topology, with the values that a channel of the source has there. */
vxs_status vxsi_remap_tiles(const vxs_grid *source, uint32_t channel, const vxsi_topology *topology,
                            vxs_array **tiles);

/* A grid on the topology with the source's values. */
vxs_status vxsi_grid_remap(const vxs_grid *source, vxsi_topology *topology, vxs_grid **grid);

/* A grid on a new topology, with the source's values and states. This sets value_bytes. */
vxs_status vxsi_grid_rebuild(const vxs_grid *source, vxsi_topology_spec spec, vxs_grid **grid);

#endif
