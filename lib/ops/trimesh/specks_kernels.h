/* Kernels that find specks beside cracks, and turn them; see specks.c. */
#ifndef VXSI_OPS_TRIMESH_SPECKS_KERNELS_H
#define VXSI_OPS_TRIMESH_SPECKS_KERNELS_H

#include "kernel/cells.h"
#include "ops/trimesh/winding_kernels.h"

/* In voxels. Together they keep a search within the neighbouring leaves. */
enum { VXSI_LARGEST_SPECK = 6, VXSI_SPECK_REACH = 3 };

typedef struct vxsi_find_specks_args {
    vxsi_boundary_view boundary;
    vxsi_channel_view sides;
    const vxsi_ref *neighbours;
    const vxs_coord *origins;
    vxs_mask *specks;
} vxsi_find_specks_args;

/* Whether the box of an open edge is within reach of the voxels in a box. */
VXSI_FN bool vxsi_is_near_boundary(const vxsi_boundary_view *boundary, vxs_coord least,
                                   vxs_coord most)
{
    int level = boundary->top;
    uint32_t number = 0;
    while (level < boundary->top || !number) {
        bool is_near = number < boundary->counts[level];
        if (is_near) {
            const vxsi_cluster *cluster = boundary->clusters;
            const vxsi_segment *edge = boundary->edges;
            cluster += level ? boundary->first_cluster[level] + number : 0;
            edge += level ? 0 : number;
            vxs_double3 low = level ? cluster->least : vxsi_min3(edge->from, edge->to);
            vxs_double3 high = level ? cluster->most : vxsi_max3(edge->from, edge->to);
            vxs_double3 gap = vxsi_max3(vxsi_sub(low, vxsi_coord_vector(most)),
                                        vxsi_sub(vxsi_coord_vector(least), high));
            is_near =
                gap.x < VXSI_SPECK_REACH && gap.y < VXSI_SPECK_REACH && gap.z < VXSI_SPECK_REACH;
        }
        if (is_near && !level) {
            return true;
        }
        level -= is_near;
        number = is_near ? number * VXSI_CLUSTER_WIDTH : number + 1;
        for (; !is_near && number % VXSI_CLUSTER_WIDTH == 0; level++) {
            number /= VXSI_CLUSTER_WIDTH;
        }
    }
    return false;
}

/* The bits of an 8 by 8 slice, and those beside them along z. */
VXSI_FN uint64_t vxsi_grown_along_z(uint64_t bits)
{
    return bits | (bits << 1 & 0xfefefefefefefefeU) | (bits >> 1 & 0x7f7f7f7f7f7f7f7fU);
}

VXSI_FN uint64_t vxsi_grown_along_y(uint64_t bits)
{
    return bits | bits << 8 | bits >> 8;
}

/* The bits of a slice that are not near a 3 by 3 block of set ones, which is larger than a speck.
 */
VXSI_FN uint64_t vxsi_slice_scraps(uint64_t bits)
{
    uint64_t large = ~vxsi_grown_along_y(vxsi_grown_along_z(~bits)) & 0x007e7e7e7e7e7e00U;
    for (int i = 0; i < 4; i++) {
        large = vxsi_grown_along_y(vxsi_grown_along_z(large) & bits) & bits;
    }
    return bits & ~large;
}

typedef struct vxsi_island {
    vxs_coord voxels[VXSI_LARGEST_SPECK];
    int count;
} vxsi_island;

/* A voxel on an island's side that is not among its own, if any: one that shares a face with it, or
 * else one within reach. */
VXSI_FN bool vxsi_find_beside(const vxsi_find_specks_args *args, const vxsi_ref *around,
                              const vxsi_island *island, bool by_face, vxs_coord *found)
{
    const int reach = VXSI_SPECK_REACH;
    const int side = 2 * reach + 1;
    bool is_inside = vxsi_value_around(&args->sides, around, island->voxels[0]) < 0;
    int steps = by_face ? 6 : side * side * side;
    for (int i = island->count * steps - 1; i >= 0; i--) {
        vxs_coord step = by_face ? vxsi_face_step(i % 6)
                                 : vxs_coord_of(i / (side * side) % side - reach,
                                                i / side % side - reach, i % side - reach);
        *found = vxsi_coord_sum(island->voxels[i / steps], step);
        bool is_new = (vxsi_value_around(&args->sides, around, *found) < 0) == is_inside;
        for (int k = 0; k < island->count && is_new; k++) {
            vxs_coord held = island->voxels[k];
            is_new = held.x != found->x || held.y != found->y || held.z != found->z;
        }
        if (is_new) {
            return true;
        }
    }
    return false;
}

/* Every voxel of an island gets the same answer. One that is far from all else may be a part. One
 * whose winding number is whole, as at the tip of a corner, is not the work of a crack. */
VXSI_FN bool vxsi_is_speck(const vxsi_find_specks_args *args, uint64_t leaf, vxs_coord at)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    vxsi_island island = {{at}, 1};
    for (vxs_coord next; vxsi_find_beside(args, around, &island, true, &next);) {
        if (island.count == VXSI_LARGEST_SPECK) {
            return false;
        }
        island.voxels[island.count++] = next;
    }
    bool is_by_crack = false;
    for (int i = 0; i < island.count && !is_by_crack; i++) {
        vxs_coord voxel = vxsi_coord_sum(args->origins[leaf], island.voxels[i]);
        float winding = vxsi_winding_of(vxsi_value_around(&args->sides, around, island.voxels[i]));
        is_by_crack = fabsf(winding - floorf(winding + 0.5F)) > 0.002F &&
                      vxsi_is_near_boundary(&args->boundary, voxel, voxel);
    }
    return is_by_crack && vxsi_find_beside(args, around, &island, false, &at);
}

/* An item is a leaf's 64 voxels with one x. */
VXSI_ITEM_KERNEL(find_specks, const vxsi_find_specks_args *args, uint64_t item)
{
    const int32_t more = VXSI_LARGEST_SPECK - 1;
    uint64_t leaf = item / 8;
    uint32_t first = (uint32_t)(item % 8) * 64;
    vxs_coord corner = vxsi_voxel_coord(args->origins[leaf], first);
    uint64_t specks = 0;
    if (vxsi_is_near_boundary(&args->boundary,
                              vxsi_coord_sum(corner, vxs_coord_of(-more, -more, -more)),
                              vxsi_coord_sum(corner, vxs_coord_of(more, 7 + more, 7 + more)))) {
        vxsi_cell own =
            vxsi_cell_of(&args->sides, args->neighbours[leaf * VXSI_NEIGHBOURS + VXSI_CENTRE]);
        uint64_t inside = 0;
        for (uint32_t i = 0; i < 64; i++) {
            inside |= (uint64_t)(vxsi_cell_value(own, first + i) < 0) << i;
        }
        uint64_t scraps = vxsi_slice_scraps(inside) | vxsi_slice_scraps(~inside);
        for (uint32_t i = 0; i < 64; i++) {
            vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), first + i);
            specks |= (uint64_t)(scraps >> i & 1 && vxsi_is_speck(args, leaf, at)) << i;
        }
    }
    args->specks[leaf].words[item % 8] = specks;
}

typedef struct vxsi_turn_specks_args {
    const vxs_mask *specks;
    float *sides;
} vxsi_turn_specks_args;

VXSI_ITEM_KERNEL(turn_specks, const vxsi_turn_specks_args *args, uint64_t item)
{
    uint64_t specks = args->specks[item / 8].words[item % 8];
    for (float *side = args->sides + 64 * item; specks; specks >>= 1, side++) {
        *side = specks & 1 ? vxsi_just_across(*side) : *side;
    }
}

#endif
