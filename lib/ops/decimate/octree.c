/* Builds the octree of obstacles; see octree.h. */
#include "device/collective.h"
#include "ops/decimate/octree_kernels.h"
#include "ops/decimate/stage.h"

void vxsi_writes_octree(vxsi_launch *launch, vxsi_octree *member, const vxsi_decimation *work)
{
    vxsi_reads(launch, &member->order, work->order);
    vxsi_writes(launch, &member->links, work->links);
    vxsi_writes(launch, &member->nodes, work->nodes);
}

static vxs_status run(const vxsi_decimation *work, VXSI_VARIANT(vxsi_octree_args) kernel,
                      vxsi_octree_args args, uint64_t count, vxs_array *keys, vxs_array *node_count)
{
    vxsi_launch launch =
        VXSI_VARIANT_LAUNCH(kernel, &args, work->devices, vxsi_shares_leader(count));
    vxsi_writes_half_edges(&launch, &args.mesh, &work->mesh);
    vxsi_writes_octree(&launch, &args.tree, work);
    vxsi_writes(&launch, &args.keys, keys);
    vxsi_writes(&launch, &args.node_count, node_count);
    return vxsi_run(&launch);
}

/* Gives each level's first node, and then their number twice. */
static vxs_status split_levels(vxsi_decimation *work, uint32_t firsts[VXSI_MOST_OCTREE_LEVELS + 2])
{
    uint64_t count = work->triangle_count;
    /* A surface needs about a quarter of these. Beyond them, leaves are larger. */
    vxsi_octree_args args = {.morton = work->morton,
                             .triangle_count = (uint32_t)count,
                             .capacity = (uint32_t)count / 8 + 1};
    VXSI_OWNED(vxs_array) keys = NULL;
    VXSI_OWNED(vxs_array) node_count = NULL;
    VXSI_TRY(vxsi_array_create(work->devices, vxsi_shares_leader(count), sizeof(uint64_t), &keys));
    VXSI_TRY(run(work, VXSI_KERNEL(key_obstacles), args, count, keys, NULL));
    VXSI_TRY(vxsi_sort(keys, 3 * work->morton.bits, &work->order));
    VXSI_TRY(run(work, VXSI_KERNEL(key_obstacles), args, count, keys, NULL));
    VXSI_TRY(
        vxsi_array_create_zeroed(work->devices, vxsi_shares_leader(1), sizeof count, &node_count));
    VXSI_TRY(vxsi_array_create(work->devices, vxsi_shares_leader(args.capacity),
                               sizeof(vxsi_octree_links), &work->links));
    firsts[0] = 0;
    firsts[1] = 1;
    for (uint32_t *level = firsts; level[1] > level[0]; level++) {
        args.first = level[0];
        VXSI_TRY(
            run(work, VXSI_KERNEL(split_obstacles), args, level[1] - level[0], keys, node_count));
        VXSI_TRY(vxsi_array_download(node_count, VXSI_LEADER, &count));
        level[2] = (uint32_t)VXSI_MIN(count + 1, args.capacity);
    }
    return VXS_OK;
}

vxs_status vxsi_build_octree(vxsi_decimation *work)
{
    uint32_t firsts[VXSI_MOST_OCTREE_LEVELS + 2] = {0}, level = 0;
    VXSI_TRY(split_levels(work, firsts));
    while (firsts[level + 1] > firsts[level]) {
        level++;
    }
    VXSI_TRY(vxsi_array_create(work->devices, vxsi_shares_leader(firsts[level]),
                               sizeof(vxsi_octree_node), &work->nodes));
    while (level--) {
        VXSI_TRY(run(work, VXSI_KERNEL(bound_obstacles), (vxsi_octree_args){.first = firsts[level]},
                     (uint64_t)VXSI_BRANCHES * (firsts[level + 1] - firsts[level]), NULL, NULL));
    }
    return VXS_OK;
}
