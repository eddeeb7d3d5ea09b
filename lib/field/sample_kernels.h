/* Kernels that request the source leaves that the samples need, and then take the samples. */
#ifndef VXSI_FIELD_SAMPLE_KERNELS_H
#define VXSI_FIELD_SAMPLE_KERNELS_H

#include "field/mapping.h"

typedef struct vxsi_sampling {
    vxsi_affine to_source;
    const vxs_coord *origins;
    const vxs_mask *masks; /* the voxels to sample; NULL: all */
} vxsi_sampling;

typedef struct vxsi_request_mapped_args {
    vxsi_ghost_requests requests;
    vxsi_sampling sampling;
} vxsi_request_mapped_args;

/* A box of cells is the short way, unless the source is so fine that most of it is skipped. */
VXSI_ITEM_KERNEL(request_mapped, const vxsi_request_mapped_args *args, uint64_t leaf)
{
    const vxsi_affine *map = &args->sampling.to_source;
    vxs_coord origin = args->sampling.origins[leaf];
    vxsi_lattice cells = vxsi_lattice_over(vxsi_mapped_box(map, origin, 8, 0), 3, false);
    bool by_cells = cells.size[0] <= 16 && cells.size[1] <= 16 && cells.size[2] <= 16;
    for (uint32_t i = 0; i < (by_cells ? vxsi_lattice_count(&cells) : 8 * VXS_LEAF_VOXELS); i++) {
        vxs_coord at = vxsi_lattice_point(&cells, i);
        if (!by_cells) {
            vxs_coord low = vxsi_mapped_position(map, vxsi_voxel_coord(origin, i / 8)).voxel;
            at = vxsi_box_corner(low, vxsi_coord_after(low), i % 8);
        }
        vxsi_request_ghost(&args->requests, vxsi_index_find(&args->requests.index, at));
    }
}

typedef struct vxsi_sample_leaves_args {
    vxsi_sampling sampling;
    vxsi_index index;
    vxsi_channel_view source;
    float *leaves;
} vxsi_sample_leaves_args;

VXSI_TEAM_KERNEL(sample_leaves, const vxsi_sample_leaves_args *args, uint64_t leaf)
{
    const vxsi_sampling *sampling = &args->sampling;
    vxs_accessor accessor = vxsi_accessor_over(&args->index, &args->source);
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        float value = 0;
        if (!sampling->masks || vxs_mask_test(&sampling->masks[leaf], i)) {
            vxs_coord at = vxsi_voxel_coord(sampling->origins[leaf], i);
            value =
                vxs_sample_trilinear(&accessor, 0, vxsi_mapped_position(&sampling->to_source, at));
        }
        args->leaves[leaf * VXS_LEAF_VOXELS + i] = vxsi_canonical(value);
    }
}

#endif
