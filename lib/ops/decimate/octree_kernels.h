/* Kernels that build the octree of obstacles: from the root down, and its extents from the leaves
 * up. */
#ifndef VXSI_OPS_DECIMATE_OCTREE_KERNELS_H
#define VXSI_OPS_DECIMATE_OCTREE_KERNELS_H

#include "geometry/face.h"
#include "ops/decimate/octree.h"

typedef struct vxsi_octree_args {
    vxsi_half_edges mesh;
    vxsi_octree tree;
    vxsi_morton_grid morton;
    uint64_t *keys;       /* of the triangles, in the tree's order once it has one */
    uint64_t *node_count; /* besides the root; it may pass the capacity */
    uint32_t triangle_count, capacity;
    uint32_t first; /* of the level's nodes */
} vxsi_octree_args;

VXSI_ITEM_KERNEL(key_obstacles, const vxsi_octree_args *args, uint64_t item)
{
    uint32_t triangle = args->tree.order ? args->tree.order[item] : (uint32_t)item;
    vxsi_corners corners = vxsi_corners_of(&args->mesh, triangle);
    vxs_double3 sum = vxsi_add(vxsi_add(corners.points[0], corners.points[1]), corners.points[2]);
    args->keys[item] = vxsi_morton_code(&args->morton, vxsi_scale(sum, 1.0 / 3));
}

/* The first place in a range whose key is above that one. */
VXSI_FN uint32_t vxsi_place_above(const uint64_t *keys, uint32_t first, uint32_t end, uint64_t key)
{
    while (first < end) {
        uint32_t middle = first + (end - first) / 2;
        bool is_above = keys[middle] > key;
        end = is_above ? middle : end;
        first = is_above ? first : middle + 1;
    }
    return first;
}

/* A node is split by the first three bits in which its keys differ. The nodes' numbers vary from
 * run to run, and no result depends on them. */
VXSI_ITEM_KERNEL(split_obstacles, const vxsi_octree_args *args, uint64_t item)
{
    enum { LARGEST_LEAF = 16 };
    uint32_t node = args->first + (uint32_t)item;
    vxsi_octree_links *links = &args->tree.links[node];
    if (!node) {
        links->parent = VXSI_GONE;
        links->firsts[0] = 0;
        links->firsts[VXSI_BRANCHES] = args->triangle_count;
    }
    uint32_t first = links->firsts[0], end = links->firsts[VXSI_BRANCHES];
    uint32_t shift = vxsi_highest_bit((args->keys[first] ^ args->keys[end - 1]) | 1) / 3 * 3;
    uint64_t base = args->keys[first] >> shift & ~(uint64_t)7;
    for (uint32_t i = 0; i < VXSI_BRANCHES; i++) {
        uint32_t next = vxsi_place_above(args->keys, first, end, ((base + i + 1) << shift) - 1);
        uint64_t child = next - first > LARGEST_LEAF && args->keys[first] != args->keys[next - 1]
                             ? 1 + vxsi_atomic_increment(args->node_count)
                             : 0;
        links->children[i] = child < args->capacity ? (uint32_t)child : 0;
        if (links->children[i]) {
            args->tree.links[child].parent = VXSI_BRANCHES * node + i;
            args->tree.links[child].firsts[0] = first;
            args->tree.links[child].firsts[VXSI_BRANCHES] = next;
        }
        first = links->firsts[i + 1] = next;
    }
}

/* An item is a branch. */
VXSI_ITEM_KERNEL(bound_obstacles, const vxsi_octree_args *args, uint64_t item)
{
    const vxsi_octree *tree = &args->tree;
    uint32_t node = args->first + (uint32_t)(item / VXSI_BRANCHES), i = item % VXSI_BRANCHES;
    const vxsi_octree_links *links = &tree->links[node];
    vxsi_extents extents = {{0}};
    if (links->children[i]) {
        const vxsi_octree_node *below = &tree->nodes[links->children[i]];
        for (int k = 0; k < VXSI_EXTENTS * VXSI_BRANCHES; k++) {
            uint32_t most = below->most[k / VXSI_BRANCHES][k % VXSI_BRANCHES];
            uint32_t *own = &extents.most[k / VXSI_BRANCHES];
            *own = most > *own ? most : *own;
        }
    } else {
        for (uint32_t place = links->firsts[i]; place < links->firsts[i + 1]; place++) {
            vxsi_corners corners = vxsi_corners_of(&args->mesh, tree->order[place]);
            vxsi_extend_by(&extents, &corners);
            *vxsi_branch_of(&args->mesh, tree->order[place]) = VXSI_BRANCHES * node + i;
        }
    }
    for (int k = 0; k < VXSI_EXTENTS; k++) {
        tree->nodes[node].most[k][i] = extents.most[k];
    }
}

#endif
