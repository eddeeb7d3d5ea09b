/* An octree that finds the triangles near a star that face backward; see obstacles.h. It bounds
 * normals as well as positions, so on most of a surface a search ends near the root. */
#ifndef VXSI_OPS_DECIMATE_OCTREE_H
#define VXSI_OPS_DECIMATE_OCTREE_H

#include "kernel/atomic.h"
#include "ops/decimate/star.h"

enum {
    VXSI_BRANCHES = 8,
    VXSI_MOST_OCTREE_LEVELS = 21,
    VXSI_EXTENTS = 12,
    VXSI_NORMAL_STEPS = 1024
};

/* Maxima of x, y, z and their negatives, first of positions and then of unit normals. They are
 * integers of the same order, above 0, so that atomics can raise them. */
typedef struct vxsi_extents {
    uint32_t most[VXSI_EXTENTS];
} vxsi_extents;

typedef struct vxsi_octree_node {
    uint32_t most[VXSI_EXTENTS][VXSI_BRANCHES];
} vxsi_octree_node;

/* Branch i of node n is numbered 8 n + i. */
typedef struct vxsi_octree_links {
    uint32_t firsts[VXSI_BRANCHES + 1]; /* of each branch's triangles, in the order */
    uint32_t children[VXSI_BRANCHES];   /* 0 at a leaf */
    uint32_t parent;                    /* a branch, or VXSI_GONE */
} vxsi_octree_links;

/* A triangle stays in its leaf for a whole stage. Extents only grow, and cover proposals too. */
typedef struct vxsi_octree {
    const uint32_t *order;
    vxsi_octree_links *links;
    vxsi_octree_node *nodes;
} vxsi_octree;

/* A triangle's leaf is kept as the twin of its fourth side. */
VXSI_FN uint32_t *vxsi_branch_of(const vxsi_half_edges *mesh, uint32_t triangle)
{
    return &mesh->sides[4 * (size_t)triangle + 3].twin;
}

VXSI_FN uint32_t vxsi_ordered_float(double value)
{
    return vxsi_flip_negative(vxsi_float_bits((float)value)) ^ 0x80000000U;
}

/* NaN for 0. */
VXSI_FN float vxsi_unordered_float(uint32_t ordered)
{
    return vxsi_bits_float(vxsi_flip_negative(ordered ^ 0x80000000U));
}

VXSI_FN void vxsi_extend_by(vxsi_extents *extents, const vxsi_corners *triangle)
{
    const vxs_double3 *points = triangle->points;
    vxs_double3 high = vxsi_max3(vxsi_max3(points[0], points[1]), points[2]);
    vxs_double3 low = vxsi_min3(vxsi_min3(points[0], points[1]), points[2]);
    vxs_double3 normal = vxsi_normalized_or_zero(vxsi_corners_area(triangle));
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double steps = vxsi_component(normal, axis) * VXSI_NORMAL_STEPS;
        uint32_t found[4] = {vxsi_ordered_float(vxsi_component(high, axis)),
                             vxsi_ordered_float(-vxsi_component(low, axis)),
                             (uint32_t)(int32_t)(2 * VXSI_NORMAL_STEPS + 1 + steps),
                             (uint32_t)(int32_t)(2 * VXSI_NORMAL_STEPS + 1 - steps)};
        VXSI_UNROLL
        for (int i = 0; i < 4; i++) {
            uint32_t *most = &extents->most[3 * i + axis];
            *most = found[i] > *most ? found[i] : *most;
        }
    }
}

VXSI_FN void vxsi_add_obstacle(const vxsi_octree *tree, uint32_t branch,
                               const vxsi_corners *triangle)
{
    vxsi_extents extents = {{0}};
    vxsi_extend_by(&extents, triangle);
    while (branch != VXSI_GONE) {
        vxsi_octree_node *node = &tree->nodes[branch / VXSI_BRANCHES];
        bool grew = false;
        VXSI_UNROLL
        for (int i = 0; i < VXSI_EXTENTS; i++) {
            uint32_t *most = &node->most[i][branch % VXSI_BRANCHES];
            if (vxsi_atomic_load32(most) < extents.most[i]) {
                vxsi_atomic_max32(most, extents.most[i]);
                grew = true;
            }
        }
        branch = grew ? tree->links[branch / VXSI_BRANCHES].parent : VXSI_GONE;
    }
}

/* A triangle that is seen this close to edge-on counts as backward. */
#define VXSI_EDGE_ON 1e-3

/* The space that a change sweeps lies within a box, and between two heights along the direction. */
typedef struct vxsi_swept_space {
    vxs_double3 low, high, direction;
    double bottom, top;
} vxsi_swept_space;

VXSI_FN vxsi_swept_space vxsi_space_swept(const vxsi_vertex_star *star, vxs_double3 apex,
                                          vxs_double3 direction, double gap)
{
    double height = vxsi_dot(apex, direction);
    vxsi_swept_space space = {apex, apex, direction, height, height};
    for (uint32_t i = 0; i <= star->count; i++) {
        vxs_double3 point = i < star->count ? star->points[i] : star->centre;
        height = vxsi_dot(point, direction);
        space.low = vxsi_min3(space.low, point);
        space.high = vxsi_max3(space.high, point);
        space.bottom = vxsi_min_double(space.bottom, height);
        space.top = vxsi_max_double(space.top, height);
    }
    space.low = vxsi_sub(space.low, vxs_double3_of(gap, gap, gap));
    space.high = vxsi_add(space.high, vxs_double3_of(gap, gap, gap));
    space.bottom -= 3 * gap; /* and the rounding of heights as floats */
    space.top += 3 * gap;
    return space;
}

/* Whether a triangle faces backward, and comes near that space. */
VXSI_FN bool vxsi_may_obstruct(const vxsi_corners *obstacle, const vxsi_swept_space *space)
{
    const vxs_double3 *points = obstacle->points;
    vxs_double3 high = vxsi_max3(vxsi_max3(points[0], points[1]), points[2]);
    vxs_double3 low = vxsi_min3(vxsi_min3(points[0], points[1]), points[2]);
    if (high.x < space->low.x || high.y < space->low.y || high.z < space->low.z ||
        low.x > space->high.x || low.y > space->high.y || low.z > space->high.z) {
        return false;
    }
    int side = 0;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        double height = vxsi_dot(points[i], space->direction);
        side += (height > space->top) - (height < space->bottom);
    }
    vxs_double3 area = vxsi_corners_area(obstacle);
    double seen = vxsi_dot(area, space->direction);
    return side != 3 && side != -3 &&
           seen * fabs(seen) <= VXSI_EDGE_ON * VXSI_EDGE_ON * vxsi_length_squared(area);
}

/* A walk through the branches that may have such triangles. */
typedef struct vxsi_obstacle_walk {
    float least[6]; /* what the extents of positions must reach */
    float bottom, top;
    float weights[3];    /* the direction's components, without their signs */
    float threshold;     /* for the weighted extents of normals */
    uint32_t forward[3]; /* the extents of positions that lie that way */
    uint32_t level, node;
    uint32_t first, end;                   /* of the last leaf's triangles */
    uint8_t left[VXSI_MOST_OCTREE_LEVELS]; /* the branches still to visit */
} vxsi_obstacle_walk;

VXSI_FN uint8_t vxsi_branches_in_reach(const vxsi_obstacle_walk *walk, const vxsi_octree_node *node)
{
    uint32_t found[VXSI_BRANCHES], branches = 0;
    VXSI_SIMD
    for (uint32_t i = 0; i < VXSI_BRANCHES; i++) {
        float ahead = 0, behind = 0, backward = 0;
        uint32_t near = 1;
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            uint32_t forward = walk->forward[axis], back = 2 * (uint32_t)axis + 3 - forward;
            float front = vxsi_unordered_float(node->most[forward][i]);
            float rear = vxsi_unordered_float(node->most[back][i]);
            near &=
                (uint32_t)(front >= walk->least[axis]) & (uint32_t)(rear >= walk->least[3 + axis]);
            ahead += walk->weights[axis] * front;
            behind += walk->weights[axis] * rear;
            backward += walk->weights[axis] * (float)(int32_t)node->most[6 + back][i];
        }
        near &= (uint32_t)(ahead >= walk->bottom) & (uint32_t)(-behind <= walk->top) &
                (uint32_t)(backward >= walk->threshold);
        found[i] = near << i;
    }
    VXSI_UNROLL
    for (uint32_t i = 0; i < VXSI_BRANCHES; i++) {
        branches |= found[i];
    }
    return (uint8_t)branches;
}

VXSI_FN void vxsi_start_obstacle_walk(vxsi_obstacle_walk *walk, const vxsi_octree *tree,
                                      const vxsi_swept_space *space)
{
    walk->threshold = -4; /* for the rounding, and what is edge-on */
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double along = vxsi_component(space->direction, axis);
        float low = (float)vxsi_component(space->low, axis),
              high = (float)vxsi_component(space->high, axis);
        walk->least[axis] = along < 0 ? -high : low;
        walk->least[3 + axis] = along < 0 ? low : -high;
        walk->forward[axis] = (uint32_t)axis + (along < 0 ? 3U : 0U);
        walk->weights[axis] = (float)fabs(along);
        walk->threshold += walk->weights[axis] * 2 * VXSI_NORMAL_STEPS;
    }
    walk->bottom = (float)space->bottom;
    walk->top = (float)space->top;
    walk->level = walk->node = walk->first = walk->end = 0;
    walk->left[0] = vxsi_branches_in_reach(walk, &tree->nodes[0]);
}

/* Goes on to the next leaf. False if there is none. */
VXSI_FN bool vxsi_next_obstacles(vxsi_obstacle_walk *walk, const vxsi_octree *tree)
{
    while (walk->level || walk->left[0]) {
        const vxsi_octree_links *links = &tree->links[walk->node];
        uint32_t left = walk->left[walk->level];
        if (!left) {
            walk->level--;
            walk->node = links->parent / VXSI_BRANCHES;
            continue;
        }
        uint32_t i = vxsi_lowest_bit(left);
        walk->left[walk->level] = (uint8_t)(left & (left - 1));
        if (!links->children[i]) {
            walk->first = links->firsts[i];
            walk->end = links->firsts[i + 1];
            return true;
        }
        walk->node = links->children[i];
        walk->left[++walk->level] = vxsi_branches_in_reach(walk, &tree->nodes[walk->node]);
    }
    return false;
}

#endif
