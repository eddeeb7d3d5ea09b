/* For sharp meshes: takes away the lone voxels in the tips of corners; see planes.c. */
#ifndef VXSI_OPS_MESHING_TIPS_KERNELS_H
#define VXSI_OPS_MESHING_TIPS_KERNELS_H

#include "ops/meshing/planes_kernels.h"

VXSI_FN bool vxsi_is_inside_at(const vxsi_contour *contour, const vxsi_ref *around, vxs_coord at)
{
    return vxsi_slab_sides(&contour->cubes.sides, around, at) & vxsi_slab_bit(at);
}

/* Whether a voxel touches, at an edge or a corner, one of its own side that is not alone. */
VXSI_FN bool vxsi_touches_body(const vxsi_contour *contour, const vxsi_ref *around, vxs_coord at)
{
    bool side = vxsi_is_inside_at(contour, around, at);
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord next = vxsi_coord_sum(at, vxsi_neighbour_step(i));
        for (int face = 0; face < 6 && vxsi_is_inside_at(contour, around, next) == side; face++) {
            vxs_coord beyond = vxsi_coord_sum(next, vxsi_face_step(face));
            if (vxsi_is_inside_at(contour, around, beyond) == side) {
                return true;
            }
        }
    }
    return false;
}

typedef struct vxsi_drop_tips_args {
    vxsi_contour contour;
    uint64_t *sides;
} vxsi_drop_tips_args;

VXSI_ITEM_KERNEL(drop_tips, const vxsi_drop_tips_args *args, uint64_t slab)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    vxs_coord first = vxsi_slab_voxel(slab, 0);
    uint64_t sides = vxsi_slab_sides(&contour->cubes.sides, around, first);
    const uint64_t *borrowed = vxsi_planes_at(contour, around, first)->borrowed;
    for (uint64_t left = borrowed[0] & borrowed[1] & borrowed[2]; left; left &= left - 1) {
        vxs_coord at = vxsi_slab_voxel(slab, vxsi_lowest_bit(left));
        bool alone = true;
        for (int axis = 0; axis < 3 && alone; axis++) {
            vxs_coord before = vxsi_coord_sum(at, vxsi_axis_step(axis, -1));
            alone = vxsi_is_leaf(vxsi_cell_around(around, before)) &&
                    vxsi_planes_at(contour, around, before)->borrowed[axis] & vxsi_slab_bit(before);
        }
        sides ^= alone && vxsi_touches_body(contour, around, at) ? vxsi_slab_bit(at) : 0;
    }
    args->sides[slab] = sides;
}

#endif
