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

/* For one thread, where z is the fastest axis. */
VXSI_FN void vxsi_move_dense_rows(const vxsi_lattice *voxels, vxsi_word *to, const vxsi_word *from,
                                  bool to_leaf)
{
    const uint64_t row = voxels->size[2], plane = voxels->size[1] * row;
    for (uint64_t x = 0; x < 8; x++) {
        for (uint64_t y = 0; y < 8; y++) {
            uint64_t in_leaf = x * 64 + y * 8, in_array = x * plane + y * row;
            memcpy(to + (to_leaf ? in_leaf : in_array), from + (to_leaf ? in_array : in_leaf),
                   8 * sizeof *to);
        }
    }
}

/* For a team: copies a whole cell of 4-byte values from the array to a leaf, or back. */
VXSI_FN void vxsi_move_dense_cell(const vxsi_lattice *voxels, void *to, const void *from,
                                  bool to_leaf)
{
    if (VXSI_LANES == 1 && !voxels->x_fastest) {
        vxsi_move_dense_rows(voxels, (vxsi_word *)to, (const vxsi_word *)from, to_leaf);
        return;
    }
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        uint64_t in_array = vxsi_dense_step(voxels, i);
        ((vxsi_word *)to)[to_leaf ? i : in_array] =
            ((const vxsi_word *)from)[to_leaf ? in_array : i];
    }
}

#endif
