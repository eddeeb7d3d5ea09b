/* The distance from a voxel to the middle of a lattice's sheets or struts. */
#ifndef VXSI_OPS_INFILL_PATTERN_H
#define VXSI_OPS_INFILL_PATTERN_H

#include "kernel/float3.h"

#include <voxspan/level_set.h>

typedef struct vxsi_pattern {
    double to_cells[3][4]; /* from index space */
    const float *table;    /* for a sheet; see sheets.h */
    uint32_t bits;
    vxs_infill kind;
} vxsi_pattern;

/* A point's place in its cell, plus 8. A leaf is smaller than that, so all its places are positive,
 * and converting to an integer rounds them down. */
VXSI_FN vxs_float3 vxsi_place_in_cell(const vxsi_pattern *pattern, vxs_coord at, double shift)
{
    float place[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double *row = pattern->to_cells[axis];
        double cells =
            row[0] * (at.x + shift) + row[1] * (at.y + shift) + row[2] * (at.z + shift) + row[3];
        place[axis] = (float)(cells - floor(cells) + 8);
    }
    return vxs_float3_of(place[0], place[1], place[2]);
}

VXSI_FN float vxsi_sheet_sample(const float *table, uint32_t bits, float x, float y, float z)
{
    int32_t side = 1 << bits, last = side - 1;
    x *= (float)side, y *= (float)side, z *= (float)side;
    int32_t i = (int32_t)x, j = (int32_t)y, k = (int32_t)z;
    x -= (float)i, y -= (float)j, z -= (float)k;
    float rows[4];
    VXSI_UNROLL
    for (int32_t corner = 0; corner < 4; corner++) {
        int32_t row = (((i + (corner >> 1)) & last) * side + ((j + (corner & 1)) & last)) * side;
        float low = table[row + (k & last)];
        rows[corner] = low + z * (table[row + ((k + 1) & last)] - low);
    }
    float near = rows[0] + y * (rows[1] - rows[0]), far = rows[2] + y * (rows[3] - rows[2]);
    return fabsf(near + x * (far - near));
}

/* Both lattices of struts have mirrors half a cell apart. */
VXSI_FN float vxsi_fold(float place)
{
    return fabsf(place - (float)(int32_t)(place + 0.5F));
}

/* The squared distance to the nearer of the octet's two diagonals across x in a folded cell. */
VXSI_FN float vxsi_to_diagonals(float x, float y, float z)
{
    return vxsi_min(x * x + 0.5F * (y - z) * (y - z),
                    (0.5F - x) * (0.5F - x) + 0.5F * (y + z - 0.5F) * (y + z - 0.5F));
}

/* In cells. Any kind of sheet stands for all three. */
VXSI_FN float vxsi_pattern_distance(const float *table, uint32_t bits, vxs_infill kind, float x,
                                    float y, float z)
{
    if (kind < VXS_INFILL_CUBIC) {
        return vxsi_sheet_sample(table, bits, x, y, z);
    }
    x = vxsi_fold(x), y = vxsi_fold(y), z = vxsi_fold(z);
    return sqrtf(kind == VXS_INFILL_CUBIC
                     ? vxsi_min(vxsi_min(x * x + y * y, y * y + z * z), z * z + x * x)
                     : vxsi_min(vxsi_min(vxsi_to_diagonals(x, y, z), vxsi_to_diagonals(y, z, x)),
                                vxsi_to_diagonals(z, x, y)));
}

#endif
