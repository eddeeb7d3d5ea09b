/* A box to clip to, and which of a grid's cells it reaches. */
#ifndef VXSI_OPS_TOPOLOGY_CLIP_BOX_H
#define VXSI_OPS_TOPOLOGY_CLIP_BOX_H

#include "kernel/math.h"

#include <voxspan/view/space.h>

/* Bounds along three axes, infinite where there is no face. */
typedef struct vxsi_faces {
    double low[3], high[3];
    double unit[3]; /* the world length of 1 along each */
} vxsi_faces;

/* What lies within both the faces in index space and the world's faces that are oblique to it. */
typedef struct vxsi_clip_box {
    vxsi_faces index, world;
    vxs_map map;
    double margin; /* in world units: how far from a face a level set's values change */
    bool oblique;
} vxsi_clip_box;

/* Ordered, so that the cover by two sets of faces is the lesser. */
enum { VXSI_CLIP_OUTSIDE, VXSI_CLIP_CUT, VXSI_CLIP_INSIDE };

VXSI_FN int vxsi_cover_by_faces(const vxsi_faces *faces, const double least[3],
                                const double most[3], double margin)
{
    bool outside = false;
    bool inside = true;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double room = margin > 0 ? margin / faces->unit[axis] : 0;
        outside |= most[axis] + room < faces->low[axis] || least[axis] - room > faces->high[axis];
        inside &= least[axis] - room >= faces->low[axis] && most[axis] + room <= faces->high[axis];
    }
    return outside ? VXSI_CLIP_OUTSIDE : inside ? VXSI_CLIP_INSIDE : VXSI_CLIP_CUT;
}

/* Where the voxels' centres from low to high lie. A frustum too is linear along each index axis, so
 * the corners bound them. */
VXSI_FN int vxsi_clip_cover_between(const vxsi_clip_box *box, const double low[3],
                                    const double high[3], bool is_point)
{
    int cover = vxsi_cover_by_faces(&box->index, low, high, box->margin);
    if (!box->oblique || cover == VXSI_CLIP_OUTSIDE) {
        return cover;
    }
    double least[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    double most[3] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    VXSI_ROLLED
    for (int corner = is_point ? 0 : 7; corner >= 0; corner--) {
        vxs_double3 at = vxs_map_to_world(&box->map, vxs_double3_of(corner & 4 ? high[0] : low[0],
                                                                    corner & 2 ? high[1] : low[1],
                                                                    corner & 1 ? high[2] : low[2]));
        const double world[3] = {at.x, at.y, at.z};
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            least[axis] = vxsi_min_double(world[axis], least[axis]);
            most[axis] = vxsi_max_double(world[axis], most[axis]);
        }
    }
    int in_world = vxsi_cover_by_faces(&box->world, least, most, box->margin);
    return in_world < cover ? in_world : cover;
}

VXSI_FN int vxsi_clip_cover(const vxsi_clip_box *box, vxs_coord origin, uint32_t shift)
{
    double last = (double)((1U << shift) - 1);
    double low[3] = {(double)origin.x, (double)origin.y, (double)origin.z};
    double high[3] = {low[0] + last, low[1] + last, low[2] + last};
    return vxsi_clip_cover_between(box, low, high, !shift);
}

/* Whether clipping depends on a cube of side 2^shift. */
VXSI_FN bool vxsi_clip_reaches(const vxsi_clip_box *box, vxs_coord origin, uint32_t shift)
{
    return vxsi_clip_cover(box, origin, shift) != VXSI_CLIP_OUTSIDE;
}

#endif
