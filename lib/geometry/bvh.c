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
    vxsi_reads(launch, &member->boxes.nodes, bvh->nodes);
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

vxs_status vxsi_hierarchy_create(vxs_device_mesh *devices, uint64_t primitives,
                                 vxsi_hierarchy *layout, vxs_array **nodes)
{
    uint64_t count = VXSI_MAX(vxsi_divide_up(primitives, VXSI_BVH_WIDTH), 1);
    for (*layout = (vxsi_hierarchy){0}; count > 1; layout->top++) {
        layout->first_node[layout->top + 1] = layout->first_node[layout->top] + (uint32_t)count;
        count = vxsi_divide_up(count, VXSI_BVH_WIDTH);
    }
    return vxsi_array_create(devices, vxsi_shares_leader(layout->first_node[layout->top] + 1),
                             sizeof(vxsi_boxes), nodes);
}

vxsi_shares vxsi_hierarchy_slots(const vxsi_hierarchy *layout, int level)
{
    uint64_t nodes =
        level < layout->top ? layout->first_node[level + 1] - layout->first_node[level] : 1;
    return vxsi_shares_leader(nodes * VXSI_BVH_WIDTH);
}

vxs_status vxsi_hierarchy_finish(const vxsi_hierarchy *layout, vxs_array **nodes)
{
    for (int level = 1; level <= layout->top; level++) {
        vxsi_bound_nodes_args args = {.first_child = layout->first_node[level - 1],
                                      .first_parent = layout->first_node[level]};
        vxsi_launch launch =
            VXSI_LAUNCH(bound_nodes, &args, (*nodes)->devices, vxsi_hierarchy_slots(layout, level));
        vxsi_writes(&launch, &args.nodes, *nodes);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_make_replica(nodes);
}

static vxs_status build_levels(vxsi_bvh *bvh, const vxs_array *ids, const vxs_array *order)
{
    vxs_device_mesh *devices = ids->devices;
    vxsi_hierarchy *layout = &bvh->layout.boxes;
    VXSI_TRY(vxsi_array_create(devices, ids->shares, sizeof(vxsi_face_piece), &bvh->pieces));
    VXSI_TRY(vxsi_hierarchy_create(devices, bvh->piece_count, layout, &bvh->nodes));
    vxsi_build_bvh_leaves_args args = {.count = bvh->piece_count};
    vxsi_launch launch =
        VXSI_LAUNCH(build_bvh_leaves, &args, devices, vxsi_hierarchy_slots(layout, 0));
    vxsi_reads(&launch, &args.faces, bvh->faces);
    vxsi_reads(&launch, &args.ids, ids);
    vxsi_reads(&launch, &args.order, order);
    vxsi_writes(&launch, &args.pieces, bvh->pieces);
    vxsi_writes(&launch, &args.nodes, bvh->nodes);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_hierarchy_finish(layout, &bvh->nodes);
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
    VXSI_MOVE(*bvh, created);
    return VXS_OK;
}
