/* The values of a cube of fog, for the host and for kernels. */
#ifndef TEST_GPU_FIELD_H
#define TEST_GPU_FIELD_H

#include <voxspan/view.h>

enum { FIELD_CHECKER = 512, FIELD_SCALE = 16384 };

/* Exact in a float, at offsets from the cube's corner. The slope tells places apart, and the
 * checkerboard makes a blur change the interior. */
VXSI_INLINE float field_at(int32_t x, int32_t y, int32_t z)
{
    return (float)(1 + x + 2 * y + 3 * z + FIELD_CHECKER * ((x ^ y ^ z) & 1)) / FIELD_SCALE;
}

/* The same for one element of a run of leaves, in a cube whose corner is low on every axis. */
VXSI_INLINE float field_element(const vxs_coord *origins, uint64_t element, int32_t low)
{
    vxs_coord origin = origins[element / VXS_LEAF_VOXELS];
    int32_t offset = (int32_t)(element % VXS_LEAF_VOXELS);
    return field_at(origin.x + offset / 64 - low, origin.y + offset / 8 % 8 - low,
                    origin.z + offset % 8 - low);
}

#endif
