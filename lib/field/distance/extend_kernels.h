/* Kernels that give inactive voxels the values of the nearest active ones. */
#ifndef VXSI_FIELD_DISTANCE_EXTEND_KERNELS_H
#define VXSI_FIELD_DISTANCE_EXTEND_KERNELS_H

#include "field/distance/search.h"
#include "grid/marks.h"
#include "kernel/element.h"

typedef struct vxsi_border_sites_args {
    vxsi_span masks;
    const vxsi_ref *neighbours;
    vxsi_site_metric metric;
    vxsi_packed_site *sites;
    uint32_t *counts;
} vxsi_border_sites_args;

/* A site at each active voxel with an inactive neighbour. No other can be the nearest. */
VXSI_TEAM_KERNEL(border_sites, const vxsi_border_sites_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    uint32_t count = 0;
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t active = vxsi_cell_states(&args->masks, around[VXSI_CENTRE], x);
        VXSI_TEAM_FOR (bit, active ? 64U : 0U) {
            vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), 64 * x + bit);
            bool border = false;
            for (int face = 0; face < 6 && active >> bit & 1 && !border; face++) {
                vxs_coord next = vxsi_coord_sum(at, vxsi_face_step(face));
                border = !vxsi_ref_is_active(
                    &args->masks, around[vxsi_neighbour(next.x >> 3, next.y >> 3, next.z >> 3)],
                    vxs_voxel_offset(next));
            }
            uint64_t borders = vxsi_team_ballot(border, bit);
            if (border) {
                vxsi_site site = {vxsi_float3_times(vxsi_float3_from(at), args->metric.sides),
                                  {0, 0, 1},
                                  VXSI_POINT_SHAPE};
                args->sites[leaf * VXSI_LEAF_SITES + count +
                            vxsi_popcount(borders & (((uint64_t)1 << bit) - 1))] =
                    vxsi_pack_site(&args->metric, site);
            }
            count += vxsi_popcount(borders);
        }
    }
    if (VXSI_LANE == 0) {
        args->counts[leaf] = count;
    }
}

#define VXSI_NO_VOXEL UINT64_MAX

typedef struct vxsi_nearest_active_args {
    vxsi_site_view view;
    vxsi_index source;
    float reach;
    const vxs_coord *origins;
    vxs_mask *masks;  /* the source's states, to which the voxels in reach are added */
    uint64_t *voxels; /* for each of those: its nearest, as 512 ordinal + offset */
    uint8_t *leaf_marks;
} vxsi_nearest_active_args;

VXSI_FN bool vxsi_mask_is_full(const vxs_mask *mask)
{
    uint64_t all = UINT64_MAX;
    for (uint32_t x = 0; x < 8; x++) {
        all &= mask->words[x];
    }
    return all == UINT64_MAX;
}

VXSI_TEAM_KERNEL(nearest_active, const vxsi_nearest_active_args *args, uint64_t leaf)
{
    const vxsi_site_bvh *bvh = &args->view.bvh;
    vxs_coord origin = args->origins[leaf];
    vxsi_nearest nearest;
    bool is_full = vxsi_mask_is_full(&args->masks[leaf]);
    if (!is_full) {
        vxsi_find_nearest(&nearest, &args->view, origin, 0, args->reach);
    }
    uint64_t any = 0;
    VXSI_ROLLED
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t active = args->masks[leaf].words[x];
        uint64_t added = 0;
        VXSI_GPU_UNROLL
        for (uint32_t column = 0; column < VXSI_COLUMNS; column++) {
            uint32_t voxel = vxsi_column_voxel(x, column);
            uint32_t found = is_full ? VXSI_NO_LEAF : nearest.leaves[x][column];
            uint64_t from = VXSI_NO_VOXEL;
            if (found != VXSI_NO_LEAF && !(active >> voxel % 64 & 1)) {
                vxs_float3 index = vxsi_site_index(
                    vxsi_sites_of(&args->view, found)[vxsi_key_site(nearest.keys[x][column])]);
                vxs_float3 offset = vxsi_float3_plus(
                    index, 1,
                    vxsi_step_between(bvh->leaves[found].origin, vxsi_voxel_coord(origin, voxel)));
                if (vxsi_float3_square(vxsi_float3_times(offset, bvh->metric.sides)) <=
                    args->reach * args->reach) {
                    from = (uint64_t)bvh->leaves[found].ordinal * VXS_LEAF_VOXELS +
                           vxs_voxel_offset(
                               vxs_coord_of((int32_t)index.x, (int32_t)index.y, (int32_t)index.z));
                }
            }
            args->voxels[leaf * VXS_LEAF_VOXELS + voxel] = from;
            added |= vxsi_team_ballot(from != VXSI_NO_VOXEL, voxel % 64);
        }
        any |= added;
        vxsi_team_sync();
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[x] = active | added;
        }
    }
    if (VXSI_LANE == 0) {
        args->leaf_marks[leaf] =
            (uint8_t)(any ? (uint32_t)VXSI_MARK_CHILD
                          : vxsi_mark_of(vxsi_index_find(&args->source, origin)));
    }
}

typedef struct vxsi_copy_nearest_args {
    vxsi_span source;
    const uint64_t *voxels;
    char *leaves;
    uint32_t element_size;
} vxsi_copy_nearest_args;

VXSI_TEAM_KERNEL(copy_nearest, const vxsi_copy_nearest_args *args, uint64_t leaf)
{
    size_t size = args->element_size;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        uint64_t from = args->voxels[leaf * VXS_LEAF_VOXELS + i];
        if (from != VXSI_NO_VOXEL) {
            const char *values = (const char *)vxsi_span_at(
                &args->source, (uint32_t)(from / VXS_LEAF_VOXELS), VXS_LEAF_VOXELS * size);
            vxsi_element_copy(args->leaves + (leaf * VXS_LEAF_VOXELS + i) * size,
                              values + from % VXS_LEAF_VOXELS * size, args->element_size);
        }
    }
}

#endif
