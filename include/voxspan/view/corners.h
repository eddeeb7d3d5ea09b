/* The corners of a small box of voxels, and the leaves or tiles in which they lie. */
#ifndef VOXSPAN_VIEW_CORNERS_H
#define VOXSPAN_VIEW_CORNERS_H

#include "accessor.h"

/* At the ends of the 32-bit range, the last voxel is its own neighbour. */
VXSI_INLINE vxs_coord vxsi_coord_after(vxs_coord at)
{
    return vxs_coord_of(at.x + (at.x < VXS_COORD_MAX), at.y + (at.y < VXS_COORD_MAX),
                        at.z + (at.z < VXS_COORD_MAX));
}

VXSI_INLINE vxs_coord vxsi_coord_before(vxs_coord at)
{
    return vxs_coord_of(at.x - (at.x > VXS_COORD_MIN), at.y - (at.y > VXS_COORD_MIN),
                        at.z - (at.z > VXS_COORD_MIN));
}

/* The corner that is high along the given axes, a bit set with 4 for x, 2 for y and 1 for z. */
VXSI_INLINE vxs_coord vxsi_box_corner(vxs_coord low, vxs_coord high, uint32_t axes)
{
    return vxs_coord_of(axes & 4 ? high.x : low.x, axes & 2 ? high.y : low.y,
                        axes & 1 ? high.z : low.z);
}

/* The axes along which two voxels lie in different cells. */
VXSI_INLINE uint32_t vxsi_axes_apart(vxs_coord a, vxs_coord b)
{
    return ((uint32_t)(a.x ^ b.x) > 7 ? 4U : 0U) | ((uint32_t)(a.y ^ b.y) > 7 ? 2U : 0U) |
           ((uint32_t)(a.z ^ b.z) > 7 ? 1U : 0U);
}

/* Each cell is looked up once. The loop stays rolled: eight inlined look-ups make a ray's code too
 * large for a GPU's instruction cache. */
VXSI_INLINE void vxsi_corner_refs(vxs_accessor *accessor, vxs_coord low, vxs_coord high,
                                  vxsi_ref refs[8])
{
    uint32_t apart = vxsi_axes_apart(low, high);
    vxsi_ref ref = vxsi_accessor_find(accessor, low);
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        refs[i] = ref;
    }
    VXSI_VIEW_ROLLED
    for (uint32_t some = apart; some; some = (some - 1) & apart) {
        ref = vxsi_accessor_peek(accessor, vxsi_box_corner(low, high, some), VXSI_LEVEL_LOWER);
        VXSI_VIEW_UNROLLED
        for (uint32_t i = 1; i < 8; i++) {
            refs[i] = (i & apart) == some ? ref : refs[i];
        }
    }
}

typedef struct vxsi_corners {
    vxs_coord low, high;
    vxsi_ref refs[8];
} vxsi_corners;

VXSI_INLINE vxsi_corners vxsi_corners_of(vxs_accessor *accessor, vxs_coord low, vxs_coord high)
{
    vxsi_corners box;
    box.low = low;
    box.high = high;
    vxsi_corner_refs(accessor, low, high, box.refs);
    return box;
}

VXSI_INLINE vxs_coord vxsi_corner(const vxsi_corners *box, uint32_t axes)
{
    return vxsi_box_corner(box->low, box->high, axes);
}

/* refs[axes], in a form that lets a GPU keep them in registers. */
VXSI_INLINE vxsi_ref vxsi_corner_ref(const vxsi_corners *box, uint32_t axes)
{
#ifdef __CUDA_ARCH__
    vxsi_ref ref = 0;
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        ref |= box->refs[i] & (i == axes ? ~0U : 0U);
    }
    return ref;
#else
    return box->refs[axes];
#endif
}

#endif
