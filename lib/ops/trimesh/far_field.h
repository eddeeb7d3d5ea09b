/* The winding number of what keeps clear of a cube, and so is smooth in it. It is summed at 4 x 4 x
 * 4 Chebyshev nodes, and interpolated by cubics. */
#ifndef VXSI_OPS_TRIMESH_FAR_FIELD_H
#define VXSI_OPS_TRIMESH_FAR_FIELD_H

#include "ops/trimesh/samples.h"
#include "ops/trimesh/solid_angles.h"

/* What is further than this many half sides from the centre, along some axis, is clear of the cube.
 * The end of a strip at that distance is interpolated to about 2e-4. */
#define VXSI_CLEARANCE 3.25F

/* A team shares the nodes in two halves of 32, z fastest. They are measured from the centre, like
 * all that is added. */
typedef struct vxsi_far_field {
    vxs_double3 centre;
    float half_side;
    float x[2][VXSI_SHARE], y[VXSI_SHARE], z[VXSI_SHARE];
    float sums[2][VXSI_SHARE];
} vxsi_far_field;

/* A value for each of a cube's samples. A team shares the columns in two halves of 32. */
typedef struct vxsi_sample_values {
    float at[2][8][VXSI_SHARE];
} vxsi_sample_values;

/* Node 0 to 3, between -1 and 1. */
VXSI_FN float vxsi_chebyshev_node(uint32_t node)
{
    float size = node == 0 || node == 3 ? 0.92387953F : 0.38268343F;
    return node < 2 ? -size : size;
}

/* A node's Lagrange polynomial. */
VXSI_FN float vxsi_node_weight(uint32_t node, float t)
{
    float at = vxsi_chebyshev_node(node);
    return (t + at) * fmaf(t, t, at * at - 1) * (0.5F / (at * (2 * at * at - 1)));
}

VXSI_FN void vxsi_begin_far_field(vxsi_far_field *field, vxs_double3 centre, float half_side)
{
    field->centre = centre;
    field->half_side = half_side;
    VXSI_TEAM_FOR (i, 32) {
        field->x[0][VXSI_OWN(i)] = half_side * vxsi_chebyshev_node(i / 16);
        field->x[1][VXSI_OWN(i)] = half_side * vxsi_chebyshev_node(i / 16 + 2);
        field->y[VXSI_OWN(i)] = half_side * vxsi_chebyshev_node(i / 4 % 4);
        field->z[VXSI_OWN(i)] = half_side * vxsi_chebyshev_node(i % 4);
        field->sums[0][VXSI_OWN(i)] = field->sums[1][VXSI_OWN(i)] = 0;
    }
}

/* With a sense of 1, adds the strip that runs down. With -1, takes away the one that runs up. */
VXSI_FN void vxsi_add_far_strip(vxsi_far_field *field, const vxsi_segment *segment, float sense)
{
    vxs_float3 a = vxsi_narrowed(segment->from);
    vxs_float3 b = vxsi_narrowed(segment->to);
    vxs_float3 along = vxsi_narrowed(vxsi_sub(segment->to, segment->from));
    float cross = (float)(segment->from.x * segment->to.y - segment->from.y * segment->to.x);
    vxsi_phases phases[2];
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        VXSI_TEAM_FOR (i, 32) {
            float x = field->x[half][VXSI_OWN(i)];
            float y = field->y[VXSI_OWN(i)];
            float z = field->z[VXSI_OWN(i)];
            vxsi_plan plan = vxsi_plan_of(a.x - x, a.y - y, b.x - x, b.y - y,
                                          sense * fmaf(y, along.x, fmaf(-x, along.y, cross)));
            vxsi_set_strip_phase(&phases[half], i, plan, sense * (a.z - z), sense * (b.z - z));
        }
    }
    vxsi_add_phases(field->sums[0], &phases[0]);
    vxsi_add_phases(field->sums[1], &phases[1]);
}

VXSI_FN void vxsi_add_far_multipole(vxsi_far_field *field, const vxsi_multipole *pole)
{
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        VXSI_TEAM_FOR (i, 32) {
            field->sums[half][VXSI_OWN(i)] += vxsi_multipole_winding(
                pole, field->x[half][VXSI_OWN(i)], field->y[VXSI_OWN(i)], field->z[VXSI_OWN(i)]);
        }
    }
}

/* In the plane of the nodes of one height. x and y are from -1 to 1. */
VXSI_FN float vxsi_interpolate_layer(const vxsi_far_field *field, uint32_t layer, float x, float y)
{
    float sum = 0;
    VXSI_UNROLL
    for (uint32_t row = 0; row < 4; row++) {
        float along = 0;
        VXSI_UNROLL
        for (uint32_t node = 0; node < 4; node++) {
            along =
                fmaf(vxsi_node_weight(node, y),
                     vxsi_team_read(field->sums[row / 2], row % 2 * 16 + node * 4 + layer), along);
        }
        sum = fmaf(vxsi_node_weight(row, x), along, sum);
    }
    return sum;
}

/* Adds the field to a cube of samples that lies within its own. */
VXSI_FN void vxsi_interpolate_far_field(const vxsi_far_field *field, const vxsi_samples *samples,
                                        vxsi_sample_values *values)
{
    vxs_float3 first = vxsi_float3_scale(vxsi_narrowed(vxsi_sub(samples->first, field->centre)),
                                         1 / field->half_side);
    float step = (float)samples->spacing / field->half_side;
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        VXSI_TEAM_FOR (i, 32) {
            float x = fmaf((float)(int)(4 * half + i / 8), step, first.x);
            float y = fmaf((float)(int)(i % 8), step, first.y);
            VXSI_UNROLL
            for (uint32_t layer = 0; layer < 4; layer++) {
                float sum = vxsi_interpolate_layer(field, layer, x, y);
                VXSI_UNROLL
                for (int z = 0; z < 8; z++) {
                    float *value = &values->at[half][z][VXSI_OWN(i)];
                    *value =
                        fmaf(vxsi_node_weight(layer, fmaf((float)z, step, first.z)), sum, *value);
                }
            }
        }
    }
}

VXSI_FN void vxsi_add_sample_values(const vxsi_sample_values *values, float *to)
{
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        VXSI_TEAM_FOR (i, 32) {
            VXSI_UNROLL
            for (uint32_t z = 0; z < 8; z++) {
                to[(size_t)(32 * half + i) * 8 + z] += values->at[half][z][VXSI_OWN(i)];
            }
        }
    }
    vxsi_team_sync();
}

#endif
