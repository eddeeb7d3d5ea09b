/* A leaf that is not yet in a grid: this head, and then 512 elements for each channel in turn. */
#ifndef VXSI_IO_DENSE_LOOSE_LEAF_H
#define VXSI_IO_DENSE_LOOSE_LEAF_H

#include "kernel/portable.h"

#include <voxspan/grid.h>

typedef struct vxsi_loose_leaf {
    vxs_mask mask;
    vxs_coord origin;
    uint32_t padding[13]; /* so that the elements start on a cache line */
} vxsi_loose_leaf;

VXSI_FN size_t vxsi_loose_leaf_bytes(size_t value_size)
{
    return sizeof(vxsi_loose_leaf) + VXS_LEAF_VOXELS * value_size;
}

#endif
