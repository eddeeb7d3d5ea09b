/* The structuring element of a dilation or an erosion. */
#ifndef VXSI_FIELD_GROWTH_H
#define VXSI_FIELD_GROWTH_H

#include "kernel/portable.h"

typedef struct vxsi_growth {
    vxs_coord radius; /* from 0 to 8 voxels */
    int axes;         /* how many a step may move along: 1, 2 or 3. Below 3, the radius is 1 */
    bool split_tiles; /* active tiles become leaves wherever they touch something different */
} vxsi_growth;

VXSI_FN uint64_t vxsi_each_byte(uint32_t bits)
{
    return (bits & 0xffU) * (uint64_t)0x0101010101010101U;
}

#endif
