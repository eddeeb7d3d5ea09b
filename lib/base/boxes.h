/* Boxes of voxels, and the order of the tree. */
#ifndef VXSI_BASE_BOXES_H
#define VXSI_BASE_BOXES_H

#include "base/memory.h"

#include <voxspan/view/layout.h>

/* The box that any union replaces. OpenVDB and NanoVDB store it for an empty grid. */
#define VXSI_EMPTY_BOX                                                                             \
    ((vxs_box){{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}})

static inline vxs_coord vxsi_least_corner(vxs_coord a, vxs_coord b)
{
    return (vxs_coord){VXSI_MIN(a.x, b.x), VXSI_MIN(a.y, b.y), VXSI_MIN(a.z, b.z)};
}

static inline vxs_coord vxsi_greatest_corner(vxs_coord a, vxs_coord b)
{
    return (vxs_coord){VXSI_MAX(a.x, b.x), VXSI_MAX(a.y, b.y), VXSI_MAX(a.z, b.z)};
}

static inline vxs_box vxsi_box_union(vxs_box a, vxs_box b)
{
    return (vxs_box){vxsi_least_corner(a.min, b.min), vxsi_greatest_corner(a.max, b.max)};
}

static inline vxs_box vxsi_box_intersection(vxs_box a, vxs_box b)
{
    return (vxs_box){vxsi_greatest_corner(a.min, b.min), vxsi_least_corner(a.max, b.max)};
}

static inline bool vxsi_box_is_empty(vxs_box box)
{
    return box.min.x > box.max.x || box.min.y > box.max.y || box.min.z > box.max.z;
}

static inline bool vxsi_box_contains(vxs_box outer, vxs_box inner)
{
    return !vxsi_box_is_empty((vxs_box){outer.min, inner.min}) &&
           !vxsi_box_is_empty((vxs_box){inner.max, outer.max});
}

/* The aligned cube of side 2^shift at an origin. */
static inline vxs_box vxsi_box_of_cube(vxs_coord origin, uint32_t shift)
{
    int32_t last = (1 << shift) - 1;
    return (vxs_box){origin, {origin.x + last, origin.y + last, origin.z + last}};
}

/* Compares the cells of two coordinates, as qsort wants. */
static inline int vxsi_compare_in_tree_order(vxs_coord a, vxs_coord b)
{
    uint64_t first = vxsi_root_key(a);
    uint64_t second = vxsi_root_key(b);
    if (first == second) {
        first = vxsi_node_slot(VXSI_LEVEL_LOWER, vxsi_cube_offset(a, 7, 5), a);
        second = vxsi_node_slot(VXSI_LEVEL_LOWER, vxsi_cube_offset(b, 7, 5), b);
    }
    return (first > second) - (first < second);
}

#endif
