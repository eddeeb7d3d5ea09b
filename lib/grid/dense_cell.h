/* Where the voxels of one leaf's cell lie in a dense array. */
#ifndef VXSI_GRID_DENSE_CELL_H
#define VXSI_GRID_DENSE_CELL_H

#include "kernel/cells.h"
#include "kernel/element.h"

/* From the cell's first voxel to the one at that offset in its leaf, in voxels. */
VXSI_FN uint64_t vxsi_dense_step(const vxsi_lattice *voxels, uint32_t offset)
{
    uint64_t x = offset >> 6, y = offset >> 3 & 7, z = offset & 7;
    return voxels->x_fastest ? (z * voxels->size[1] + y) * voxels->size[0] + x
                             : (x * voxels->size[1] + y) * voxels->size[2] + z;
}

/* For a team: copies a whole cell of 4-byte values from the array to a leaf, or back. */
VXSI_FN void vxsi_move_dense_cell(const vxsi_lattice *voxels, void *to, const void *from,
                                  bool to_leaf)
{
    uint32_t run = VXSI_LANES == 1 && !voxels->x_fastest ? 8 : 1;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS / run) {
        uint64_t in_leaf = (uint64_t)i * run, in_array = vxsi_dense_step(voxels, i * run);
        vxsi_word *target = (vxsi_word *)to + (to_leaf ? in_leaf : in_array);
        const vxsi_word *source = (const vxsi_word *)from + (to_leaf ? in_array : in_leaf);
        if (run == 8) {
            memcpy(target, source, 8 * sizeof *target);
        } else {
            *target = *source;
        }
    }
}

#endif
