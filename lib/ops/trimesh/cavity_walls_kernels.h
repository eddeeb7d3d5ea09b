/* Kernels that drop the faces which look into a cavity that has been filled. */
#ifndef VXSI_OPS_TRIMESH_CAVITY_WALLS_KERNELS_H
#define VXSI_OPS_TRIMESH_CAVITY_WALLS_KERNELS_H

#include "geometry/face.h"
#include "kernel/cells.h"
#include "kernel/expansion.h"

/* A face's votes come from the voxels in front of it. Nearer ones have lower pairs of bits, of
 * which the first is for a voxel that is still outside, and the second for one that was filled. */
#define VXSI_FILLED_VOTES 0xaaaaaaaaaaaaaaaaU

typedef struct vxsi_vote_on_faces_args {
    const vxsi_face *faces; /* they look outward */
    vxsi_index index;
    uint64_t first, count; /* this device's leaves, which alone vote here */
    const float *values;
    const vxs_mask *filled;
    uint64_t *votes;
} vxsi_vote_on_faces_args;

VXSI_ITEM_KERNEL(vote_on_faces, const vxsi_vote_on_faces_args *args, uint64_t item)
{
    vxs_double3 centre = vxsi_face_centre(args->faces[item]);
    vxs_double3 normal = vxsi_normalized_or_zero(vxsi_face_normal(args->faces[item]));
    vxs_double3 before = vxsi_add_scaled(centre, 0.5, normal);
    vxs_coord corner = vxs_coord_of((int32_t)floor(before.x) - 1, (int32_t)floor(before.y) - 1,
                                    (int32_t)floor(before.z) - 1);
    uint64_t votes = 0;
    for (uint32_t i = 0; i < 64; i++) {
        vxs_coord at = vxsi_cube_origin(corner, i, 0, 2);
        vxs_double3 away = vxsi_sub(vxs_double3_of(at.x, at.y, at.z), centre);
        vxsi_ref ref =
            vxsi_dot(away, normal) > 0 ? vxsi_index_find(&args->index, at) : VXSI_REF_BACKGROUND;
        uint64_t leaf = ref - args->first;
        if (vxsi_is_leaf(ref) && leaf < args->count) {
            uint32_t offset = vxs_voxel_offset(at);
            uint64_t pair = (uint64_t)(args->values[leaf * VXS_LEAF_VOXELS + offset] >= 0) |
                            (uint64_t)vxs_mask_test(args->filled + leaf, offset) << 1;
            votes |= pair << 2 * (uint32_t)vxsi_min_double(vxsi_length(away) * 8, 31);
        }
    }
    args->votes[item] = votes;
}

typedef struct vxsi_keep_outer_faces_args {
    vxsi_expansion kept;
    const vxsi_face *faces;
    const uint64_t *votes;
} vxsi_keep_outer_faces_args;

VXSI_ITEM_KERNEL(keep_outer_faces, const vxsi_keep_outer_faces_args *args, uint64_t item)
{
    uint64_t votes = args->votes[item];
    uint64_t count = 0;
    if (!(votes & (0 - votes) & VXSI_FILLED_VOTES)) {
        VXSI_EMIT(args->kept, item, count, vxsi_face, args->faces[item]);
    }
    vxsi_emitted(&args->kept, item, count);
}

#endif
