/* What a motion does to values, vertices and triangles. */
#ifndef VXSI_OPS_SPACE_MOTION_KERNELS_H
#define VXSI_OPS_SPACE_MOTION_KERNELS_H

#include "field/mapping.h"
#include "kernel/element.h"

/* For one number, or three. */
typedef struct vxsi_value_map {
    vxsi_affine affine;
    uint32_t count;
    bool normalizes;
} vxsi_value_map;

/* A coefficient of 0 is skipped, so that one part that is not finite does not spoil the others. */
VXSI_FN void vxsi_move_doubles(const vxsi_value_map *map, bool translates, double value[3])
{
    double moved[3];
    double squares = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double *row = map->affine.rows[axis];
        moved[axis] = translates ? row[3] : 0;
        VXSI_UNROLL
        for (int k = 0; k < 3; k++) {
            moved[axis] += row[k] != 0 ? row[k] * value[k] : 0;
        }
        squares += moved[axis] * moved[axis];
    }
    double factor = map->normalizes && squares > 0 ? 1 / sqrt(squares) : 1;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        value[axis] = moved[axis] * factor;
    }
}

VXSI_FN void vxsi_move_value(const vxsi_value_map *map, bool translates, float value[3])
{
    double moved[3] = {(double)value[0], (double)value[1], (double)value[2]};
    vxsi_move_doubles(map, translates, moved);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        value[axis] = vxsi_canonical((float)moved[axis]);
    }
}

typedef struct vxsi_move_values_args {
    vxsi_value_map map;
    const float *from[3];
    float *to[3];
    const vxs_mask *masks; /* if these are leaves */
    const vxs_tile *stored;
} vxsi_move_values_args;

/* Only active values are translated, so the rest stay plus or minus the background. */
VXSI_ITEM_KERNEL(move_values, const vxsi_move_values_args *args, uint64_t item)
{
    bool active = args->masks ? vxs_mask_test(&args->masks[item >> 9], (uint32_t)item & 511)
                              : item >= VXSI_FIRST_STORED_TILE &&
                                    args->stored[item - VXSI_FIRST_STORED_TILE].active;
    float value[3];
    VXSI_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        value[c] = c < args->map.count ? args->from[c][item] : 0;
    }
    vxsi_move_value(&args->map, active, value);
    VXSI_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        if (c < args->map.count) {
            args->to[c][item] = value[c];
        }
    }
}

typedef struct vxsi_move_vertices_args {
    vxsi_value_map map;
    const float *from;
    float *to;
} vxsi_move_vertices_args;

VXSI_ITEM_KERNEL(move_vertices, const vxsi_move_vertices_args *args, uint64_t vertex)
{
    uint32_t count = args->map.count;
    float value[3];
    VXSI_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        value[c] = c < count ? args->from[vertex * count + c] : 0;
    }
    vxsi_move_value(&args->map, false, value);
    VXSI_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        if (c < count) {
            args->to[vertex * count + c] = value[c];
        }
    }
}

/* For three floats or doubles. */
typedef struct vxsi_move_attribute_args {
    vxsi_value_map map;
    const char *from;
    char *to;
    vxs_type type;
    uint32_t translates;
} vxsi_move_attribute_args;

VXSI_ITEM_KERNEL(move_attribute, const vxsi_move_attribute_args *args, uint64_t vertex)
{
    vxs_type type = args->type == VXS_TYPE_FLOAT ? VXS_TYPE_FLOAT : VXS_TYPE_DOUBLE;
    size_t size = type == VXS_TYPE_FLOAT ? sizeof(float) : sizeof(double);
    double value[3];
    VXSI_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        value[c] = vxsi_element_number(args->from + (3 * vertex + c) * size, type);
    }
    vxsi_move_doubles(&args->map, args->translates, value);
    VXSI_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        vxsi_element_cast(args->to + (3 * vertex + c) * size, type, &value[c], VXS_TYPE_DOUBLE);
    }
}

typedef struct vxsi_mirror_triangles_args {
    const uint32_t *from;
    uint32_t *to;
} vxsi_mirror_triangles_args;

VXSI_ITEM_KERNEL(mirror_triangles, const vxsi_mirror_triangles_args *args, uint64_t triangle)
{
    args->to[3 * triangle] = args->from[3 * triangle];
    args->to[3 * triangle + 1] = args->from[3 * triangle + 2];
    args->to[3 * triangle + 2] = args->from[3 * triangle + 1];
}

#endif
