/* Kernels that find a trimesh's bounds, and its first faulty element. */
#ifndef VXSI_GEOMETRY_TRIMESH_KERNELS_H
#define VXSI_GEOMETRY_TRIMESH_KERNELS_H

#include "kernel/team.h"
#include "kernel/totals.h"

#include <voxspan/trimesh.h>

/* Maxima. The least corner and the faulty elements' numbers are complemented. */
enum {
    VXSI_LEAST = 0,
    VXSI_GREATEST = 3,
    VXSI_BAD_POSITION = 6,
    VXSI_BAD_RADIUS,
    VXSI_BOUND_WORDS
};

typedef struct vxsi_bound_vertices_args {
    vxsi_totals totals;
    const float *positions;
    const float *radii;      /* if not NULL, the bounds are those of the balls */
    const uint32_t *corners; /* if not NULL, the items are these vertices */
    uint64_t first;
} vxsi_bound_vertices_args;

VXSI_ITEM_KERNEL(bound_vertices, const vxsi_bound_vertices_args *args, uint64_t item)
{
    uint64_t vertex = args->corners ? args->corners[item] : item;
    double radius = args->radii ? (double)args->radii[vertex] : 0;
    uint64_t stripe = item / 128;
    if (!(radius >= 0 && radius - radius == 0)) {
        vxsi_total_max(&args->totals, stripe, VXSI_BAD_RADIUS, ~(args->first + vertex));
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        double position = (double)args->positions[3 * vertex + axis];
        if (position - position != 0) {
            vxsi_total_max(&args->totals, stripe, VXSI_BAD_POSITION, ~(args->first + vertex));
        }
        vxsi_total_max(&args->totals, stripe, VXSI_LEAST + axis, ~vxsi_ordered(position - radius));
        vxsi_total_max(&args->totals, stripe, VXSI_GREATEST + axis,
                       vxsi_ordered(position + radius));
    }
}

typedef struct vxsi_check_corners_args {
    vxsi_totals totals;
    const uint32_t *corners;
    uint64_t first; /* triangle */
    uint64_t vertex_count;
} vxsi_check_corners_args;

VXSI_ITEM_KERNEL(check_corners, const vxsi_check_corners_args *args, uint64_t corner)
{
    if (args->corners[corner] >= args->vertex_count) {
        vxsi_total_max(&args->totals, corner, 0, ~(args->first + corner / 3));
    }
}

typedef struct vxsi_check_lines_args {
    vxsi_totals totals;
    const vxs_line *lines;
    uint64_t first;
    uint64_t vertex_count;
} vxsi_check_lines_args;

VXSI_ITEM_KERNEL(check_lines, const vxsi_check_lines_args *args, uint64_t item)
{
    vxs_line line = args->lines[item];
    if (line.vertices[0] >= args->vertex_count || line.vertices[1] >= args->vertex_count ||
        (line.caps[0] | line.caps[1]) > VXS_CAP_FLAT) {
        vxsi_total_max(&args->totals, item, 0, ~(args->first + item));
    }
}

#endif
