#include "geometry/bvh.h"

#include "device/collective.h"
#include "geometry/bvh_kernels.h"

vxsi_morton_grid vxsi_morton_over(vxs_box box)
{
    int32_t side =
        VXSI_MAX(box.max.x - box.min.x, VXSI_MAX(box.max.y - box.min.y, box.max.z - box.min.z));
    /* Steps of 1/32 voxel or less keep even the faces within one voxel in order. */
    vxsi_morton_grid curve = {.least = vxsi_coord_vector(box.min),
                              .bits = VXSI_MIN(vxsi_highest_bit((uint32_t)side | 1) + 6, 21)};
    curve.scale = (1U << curve.bits) / (side + 1.0);
    return curve;
}

vxs_status vxsi_make_replica(vxs_array **array)
{
    VXSI_OWNED(vxs_array) replica = NULL;
    VXSI_TRY(vxsi_array_replicate(*array, &replica));
    vxsi_array_replace(array, &replica);
    return VXS_OK;
}

void vxsi_bvh_release(vxsi_bvh *tree)
{
    if (tree) {
        vxs_array_release(tree->faces);
        vxs_array_release(tree->pieces);
        vxs_array_release(tree->nodes);
        free(tree);
    }
}

void vxsi_reads_bvh(vxsi_launch *launch, vxsi_bvh_view *member, const vxsi_bvh *tree)
{
    *member = tree->layout;
    vxsi_reads(launch, &member->faces, tree->faces);
    vxsi_reads(launch, &member->pieces, tree->pieces);
    vxsi_reads(launch, &member->nodes, tree->nodes);
}

static vxs_status sort_pieces(const vxs_array *faces, vxsi_morton_grid curve, vxs_array **names,
                              vxs_array **order)
{
    vxsi_name_pieces_args name = {0};
    vxsi_launch naming = VXSI_ARRAY_LAUNCH(name_pieces, &name, faces);
    vxsi_reads(&naming, &name.faces, faces);
    VXSI_TRY(vxsi_run_expanding(&naming, &name.names, sizeof(vxsi_piece_name), names));
    if (VXSI_MAX(vxsi_array_count(*names), vxsi_array_count(faces)) > INT32_MAX) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory: the faces make too many pieces");
    }
    VXSI_OWNED(vxs_array) keys = NULL;
    VXSI_TRY(vxsi_array_create(faces->devices, (*names)->shares, sizeof(uint64_t), &keys));
    vxsi_key_pieces_args key = {.curve = curve};
    vxsi_launch keying = VXSI_ARRAY_LAUNCH(key_pieces, &key, keys);
    vxsi_reads(&keying, &key.faces, faces);
    vxsi_reads(&keying, &key.names, *names);
    vxsi_writes(&keying, &key.keys, keys);
    VXSI_TRY(vxsi_run(&keying));
    return vxsi_sort(keys, 3 * curve.bits, order);
}

static vxs_status lay_out(vxsi_bvh *tree, const vxs_array *names, const vxs_array *order)
{
    vxs_device_mesh *devices = names->devices;
    uint32_t ends[VXSI_BVH_LEVELS];
    int top = 0;
    uint64_t count = VXSI_MAX(vxsi_divide_up(tree->piece_count, VXSI_BVH_WIDTH), 1);
    for (ends[0] = (uint32_t)count; count > 1; top++) {
        count = vxsi_divide_up(count, VXSI_BVH_WIDTH);
        tree->layout.first_node[top + 1] = ends[top];
        ends[top + 1] = ends[top] + (uint32_t)count;
    }
    tree->layout.top = top;
    VXSI_TRY(vxsi_array_create(devices, names->shares, sizeof(vxsi_face_piece), &tree->pieces));
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(ends[top]), sizeof(vxsi_boxes),
                               &tree->nodes));

    vxsi_lay_pieces_args lay = {.count = tree->piece_count};
    vxsi_launch laying = VXSI_LAUNCH(lay_pieces, &lay, devices,
                                     vxsi_shares_leader((uint64_t)ends[0] * VXSI_BVH_WIDTH));
    vxsi_reads(&laying, &lay.faces, tree->faces);
    vxsi_reads(&laying, &lay.names, names);
    vxsi_reads(&laying, &lay.order, order);
    vxsi_writes(&laying, &lay.pieces, tree->pieces);
    vxsi_writes(&laying, &lay.nodes, tree->nodes);
    VXSI_TRY(vxsi_run(&laying));
    for (int level = 0; level < top; level++) {
        vxsi_bound_nodes_args bound = {.first_child = tree->layout.first_node[level],
                                       .first_parent = ends[level]};
        vxsi_launch bounding = VXSI_LAUNCH(
            bound_nodes, &bound, devices,
            vxsi_shares_leader((uint64_t)(ends[level + 1] - ends[level]) * VXSI_BVH_WIDTH));
        vxsi_writes(&bounding, &bound.nodes, tree->nodes);
        VXSI_TRY(vxsi_run(&bounding));
    }
    return VXS_OK;
}

vxs_status vxsi_bvh_create(vxs_array *faces, vxsi_morton_grid curve, vxsi_bvh **tree)
{
    VXSI_OWNED(vxs_array) names = NULL;
    VXSI_OWNED(vxs_array) order = NULL;
    VXSI_OWNED(vxsi_bvh) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->faces = vxsi_array_retain(faces);
    VXSI_TRY(sort_pieces(faces, curve, &names, &order));
    created->piece_count = vxsi_array_count(names);
    VXSI_TRY(lay_out(created, names, order));
    VXSI_TRY(vxsi_make_replica(&created->faces));
    VXSI_TRY(vxsi_make_replica(&created->pieces));
    VXSI_TRY(vxsi_make_replica(&created->nodes));
    VXSI_MOVE(*tree, created);
    return VXS_OK;
}
