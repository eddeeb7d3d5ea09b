/* A grid's tiles on the host, within the memory limit. */
#ifndef VXSI_IO_TILES_H
#define VXSI_IO_TILES_H

#include "device/host_memory.h"

#include <voxspan/read.h>

/* As vxs_grid_read_tiles, into two new arrays, by whose size the claim grows. Free them even after
 * a failure. */
vxs_status vxsi_list_tiles(const vxs_grid *grid, vxsi_claim *claim, vxs_tile **tiles,
                           uint8_t **values, uint64_t *count);

#endif
