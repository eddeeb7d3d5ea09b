/* Reading a grid's voxels back. */
#ifndef VOXSPAN_READ_H
#define VOXSPAN_READ_H

#include <voxspan/build.h>

VXS_BEGIN_DECLS

/* The value and active state at each coordinate. Either output may be NULL. memory applies to all
 * three arrays. */
VXS_API vxs_status vxs_grid_get_voxels(const vxs_grid *grid, uint64_t count,
                                       const vxs_coord *coords, void *values, uint8_t *active,
                                       vxs_memory memory);

/* The value and state of every voxel in a box. Either output may be NULL, and dense's shape and
 * memory apply to both. */
VXS_API vxs_status vxs_grid_to_dense(const vxs_grid *grid, const vxs_dense *dense, void *values,
                                     uint8_t *active);

/* Lists the active voxels in tree order, those of active tiles too. Either output may be NULL.
 * Sets count, and fails with VXS_ERROR_ARGUMENT if an output's capacity, in voxels, is less. */
VXS_API vxs_status vxs_grid_to_voxels(const vxs_grid *grid, uint64_t capacity, vxs_coord *coords,
                                      void *values, vxs_memory memory, uint64_t *count);

/* The origins and active masks of count leaves, starting at leaf number first in tree order. Either
 * output may be NULL. Tree order sorts by the origin of the 4096-cube, then the 128-cube, then the
 * leaf, each time by signed x, then y, then z. It is the order of leaves in a .vdb file. */
VXS_API vxs_status vxs_grid_read_leaves(const vxs_grid *grid, uint64_t first, uint64_t count,
                                        vxs_coord *origins, vxs_mask *masks);

/* One channel of the same leaves: 512 elements each, z fastest. */
VXS_API vxs_status vxs_grid_read_values(const vxs_grid *grid, uint32_t channel, uint64_t first,
                                        uint64_t count, void *elements);

/* Locates the origins and the masks of one device's leaves, as vxs_grid_segment does their values.
 */
VXS_API vxs_status vxs_grid_leaf_segments(const vxs_grid *grid, uint32_t device,
                                          vxs_segment *origins, vxs_segment *masks);

/* Lists the tiles that may differ from inactive background, with one value each: the largest side
 * first, then in tree order. Outputs, capacity and count are as for vxs_grid_to_voxels. */
VXS_API vxs_status vxs_grid_read_tiles(const vxs_grid *grid, uint64_t capacity, vxs_tile *tiles,
                                       void *values, uint64_t *count);

VXS_END_DECLS

#endif
