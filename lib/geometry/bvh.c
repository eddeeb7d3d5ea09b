/* Builds a bounding volume hierarchy (BVH) over triangles.
 *
 * Each triangle is split into pieces of at most 16 by 16 voxels, so that slivers and huge faces
 * get tight boxes. The pieces are radix-sorted by the Morton codes of their centres, and grouped
 * 32 to a node from the bottom up, so a warp tests a whole node in one step. Boxes are rounded
 * outward: each must contain its piece. */
#include "geometry/bvh.h"

#include "device/collective.h"
#include "geometry/bvh_kernels.h"

vxsi_morton_grid vxsi_morton_over(vxs_box box)
{
    int32_t side =
        VXSI_MAX(box.max.x - box.min.x, VXSI_MAX(box.max.y - box.min.y, box.max.z - box.min.z));
    /* Steps of 1/32 voxel or less keep even the faces within one voxel in order. */
    vxsi_morton_grid morton = {.least = vxsi_coord_vector(box.min),
                               .bits = VXSI_MIN(vxsi_highest_bit((uint32_t)side | 1) + 6, 21)};
    morton.scale = (1U << morton.bits) / (side + 1.0);
    return morton;
}

vxs_status vxsi_make_replica(vxs_array **array)
{
    VXSI_OWNED(vxs_array) replica = NULL;
    VXSI_TRY(vxsi_array_replicate(*array, &replica));
    vxsi_array_replace(array, &replica);
    return VXS_OK;
}

void vxsi_bvh_release(vxsi_bvh *bvh)
{
    if (bvh) {
        vxs_array_release(bvh->faces);
        vxs_array_release(bvh->pieces);
        vxs_array_release(bvh->nodes);
        free(bvh);
    }
}

void vxsi_reads_bvh(vxsi_launch *launch, vxsi_bvh_view *member, const vxsi_bvh *bvh)
{
    *member = bvh->layout;
    vxsi_reads(launch, &member->faces, bvh->faces);
    vxsi_reads(launch, &member->pieces, bvh->pieces);
    vxsi_reads(launch, &member->nodes, bvh->nodes);
}

static vxs_status sort_pieces(const vxs_array *faces, vxsi_morton_grid morton, vxs_array **ids,
                              vxs_array **order)
{
    vxsi_list_pieces_args id = {0};
    vxsi_launch listing = VXSI_ARRAY_LAUNCH(list_pieces, &id, faces);
    vxsi_reads(&listing, &id.faces, faces);
    VXSI_TRY(vxsi_run_expanding(&listing, &id.ids, sizeof(vxsi_piece_id), ids));
    if (VXSI_MAX(vxsi_array_count(*ids), vxsi_array_count(faces)) > INT32_MAX) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory: the faces make too many pieces");
    }
    VXSI_OWNED(vxs_array) keys = NULL;
    VXSI_TRY(vxsi_array_create(faces->devices, (*ids)->shares, sizeof(uint64_t), &keys));
    vxsi_morton_codes_args key = {.morton = morton};
    vxsi_launch encoding = VXSI_ARRAY_LAUNCH(morton_codes, &key, keys);
    vxsi_reads(&encoding, &key.faces, faces);
    vxsi_reads(&encoding, &key.ids, *ids);
    vxsi_writes(&encoding, &key.keys, keys);
    VXSI_TRY(vxsi_run(&encoding));
    return vxsi_sort(keys, 3 * morton.bits, order);
}

static vxs_status build_levels(vxsi_bvh *bvh, const vxs_array *ids, const vxs_array *order)
{
    vxs_device_mesh *devices = ids->devices;
    uint32_t ends[VXSI_BVH_LEVELS];
    int top = 0;
    uint64_t count = VXSI_MAX(vxsi_divide_up(bvh->piece_count, VXSI_BVH_WIDTH), 1);
    for (ends[0] = (uint32_t)count; count > 1; top++) {
        count = vxsi_divide_up(count, VXSI_BVH_WIDTH);
        bvh->layout.first_node[top + 1] = ends[top];
        ends[top + 1] = ends[top] + (uint32_t)count;
    }
    bvh->layout.top = top;
    VXSI_TRY(vxsi_array_create(devices, ids->shares, sizeof(vxsi_face_piece), &bvh->pieces));
    VXSI_TRY(
        vxsi_array_create(devices, vxsi_shares_leader(ends[top]), sizeof(vxsi_boxes), &bvh->nodes));

    vxsi_build_bvh_leaves_args leaves = {.count = bvh->piece_count};
    vxsi_launch building = VXSI_LAUNCH(build_bvh_leaves, &leaves, devices,
                                       vxsi_shares_leader((uint64_t)ends[0] * VXSI_BVH_WIDTH));
    vxsi_reads(&building, &leaves.faces, bvh->faces);
    vxsi_reads(&building, &leaves.ids, ids);
    vxsi_reads(&building, &leaves.order, order);
    vxsi_writes(&building, &leaves.pieces, bvh->pieces);
    vxsi_writes(&building, &leaves.nodes, bvh->nodes);
    VXSI_TRY(vxsi_run(&building));
    for (int level = 0; level < top; level++) {
        vxsi_bound_nodes_args bound = {.first_child = bvh->layout.first_node[level],
                                       .first_parent = ends[level]};
        vxsi_launch bounding = VXSI_LAUNCH(
            bound_nodes, &bound, devices,
            vxsi_shares_leader((uint64_t)(ends[level + 1] - ends[level]) * VXSI_BVH_WIDTH));
        vxsi_writes(&bounding, &bound.nodes, bvh->nodes);
        VXSI_TRY(vxsi_run(&bounding));
    }
    return VXS_OK;
}

vxs_status vxsi_bvh_create(vxs_array *faces, vxsi_morton_grid morton, vxsi_bvh **bvh)
{
    VXSI_OWNED(vxs_array) ids = NULL;
    VXSI_OWNED(vxs_array) order = NULL;
    VXSI_OWNED(vxsi_bvh) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->faces = vxsi_array_retain(faces);
    VXSI_TRY(sort_pieces(faces, morton, &ids, &order));
    created->piece_count = vxsi_array_count(ids);
    VXSI_TRY(build_levels(created, ids, order));
    VXSI_TRY(vxsi_make_replica(&created->faces));
    VXSI_TRY(vxsi_make_replica(&created->pieces));
    VXSI_TRY(vxsi_make_replica(&created->nodes));
    VXSI_MOVE(*bvh, created);
    return VXS_OK;
}
