/* The boxes of a BVH over any primitives, and their depth-first traversal by a team. */
#ifndef VXSI_GEOMETRY_HIERARCHY_H
#define VXSI_GEOMETRY_HIERARCHY_H

#include "geometry/face.h"
#include "kernel/team.h"

enum { VXSI_BVH_BITS = 5, VXSI_BVH_WIDTH = 1 << VXSI_BVH_BITS, VXSI_BVH_LEVELS = 7 };

typedef struct vxsi_boxes {
    float least[3][VXSI_BVH_WIDTH], most[3][VXSI_BVH_WIDTH];
} vxsi_boxes;

/* Node n of level 0 has the boxes of primitives 32 n and on, and so on upward. */
typedef struct vxsi_hierarchy {
    const vxsi_boxes *nodes;
    uint32_t first_node[VXSI_BVH_LEVELS];
    int top;
} vxsi_hierarchy;

/*     for (vxsi_walk walk = vxsi_walk_from(bvh); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
 *         hits = the boxes of vxsi_walk_boxes(bvh, &walk) that matter;
 *         if (walk.level == 0) use the primitive vxsi_walk_primitive(&walk, bit) for each bit of
 * hits;
 *     }
 */
typedef struct vxsi_walk {
    int level, top;
    uint32_t node;
    uint32_t pending[VXSI_BVH_LEVELS];
} vxsi_walk;

VXSI_FN vxsi_walk vxsi_walk_from(const vxsi_hierarchy *bvh)
{
    vxsi_walk walk = {bvh->top, bvh->top, 0, {0}};
    return walk;
}

VXSI_FN const vxsi_boxes *vxsi_walk_boxes(const vxsi_hierarchy *bvh, const vxsi_walk *walk)
{
    return bvh->nodes + bvh->first_node[walk->level] + walk->node;
}

/* The first primitive under one of the node's boxes. */
VXSI_FN uint32_t vxsi_walk_primitive(const vxsi_walk *walk, uint32_t box)
{
    return (walk->node * VXSI_BVH_WIDTH + box) << VXSI_BVH_BITS * walk->level;
}

typedef struct vxsi_query_box {
    vxs_float3 least, most;
} vxsi_query_box;

/* The box of two points, and a margin. */
VXSI_FN vxsi_query_box vxsi_query_between(vxs_double3 a, vxs_double3 b, double margin)
{
    vxs_double3 least = vxsi_min3(a, b);
    vxs_double3 most = vxsi_max3(a, b);
    vxsi_query_box query = {
        {(float)(least.x - margin), (float)(least.y - margin), (float)(least.z - margin)},
        {(float)(most.x + margin), (float)(most.y + margin), (float)(most.z + margin)}};
    return query;
}

VXSI_FN vxsi_query_box vxsi_query_around(vxs_double3 centre, double reach)
{
    return vxsi_query_between(centre, centre, reach);
}

VXSI_FN bool vxsi_box_meets(const vxsi_boxes *boxes, uint32_t box, vxsi_query_box query)
{
    return (boxes->least[0][box] <= query.most.x) & (boxes->most[0][box] >= query.least.x) &
           (boxes->least[1][box] <= query.most.y) & (boxes->most[1][box] >= query.least.y) &
           (boxes->least[2][box] <= query.most.z) & (boxes->most[2][box] >= query.least.z);
}

VXSI_FN void vxsi_walk_on(vxsi_walk *walk, uint32_t hits)
{
    hits = walk->level ? hits : 0;
    while (!hits && walk->level < walk->top) {
        hits = walk->pending[++walk->level];
        walk->node /= VXSI_BVH_WIDTH;
    }
    if (hits) {
        walk->pending[walk->level--] = hits & (hits - 1);
        walk->node = walk->node * VXSI_BVH_WIDTH + vxsi_lowest_bit(hits);
    } else {
        walk->level = -1;
    }
}

#endif
