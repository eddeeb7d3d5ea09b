/* On a CPU, the voxels that a leaf samples are first copied into a dense window. The samples are
 * then loops that vectorise, with the samplers' own arithmetic. */
#ifndef VXSI_FIELD_WARP_WINDOW_H
#define VXSI_FIELD_WARP_WINDOW_H

#include "field/warp/map.h"

#include <float.h>

enum { VXSI_WINDOW_SIDE = 32, VXSI_WINDOW_VOXELS = VXSI_LANES == 1 ? 12288 : 1 };

/* Where 32 new voxels are sampled. */
typedef struct vxsi_warp_positions {
    int32_t voxels[3][32];
    float offsets[3][32];
} vxsi_warp_positions;

/* Its rows run along z, over whole cells. */
typedef struct vxsi_window {
    vxs_coord origin;
    int32_t rows, row_length; /* along y, and along z */
    float values[VXSI_WINDOW_VOXELS];
    uint32_t states[VXSI_WINDOW_VOXELS / 8 + 1]; /* a bit for each voxel of a row */
    bool is_aligned;                             /* see vxsi_window_aim */
    vxsi_warp_positions diagonal;
} vxsi_window;

/* The part of a box that is in one cell. */
VXSI_FN void vxsi_window_take_cell(vxsi_window *window, const vxsi_channel_view *channel,
                                   const vxsi_span *masks, vxsi_ref ref, vxs_coord low,
                                   vxs_coord high)
{
    vxsi_cell cell = vxsi_cell_of(channel, ref);
    int32_t z = low.z - window->origin.z;
    for (int32_t x = low.x; x <= high.x; x++) {
        uint64_t states = masks ? vxsi_cell_states(masks, ref, (uint32_t)x & 7) : 0;
        for (int32_t y = low.y; y <= high.y; y++) {
            int32_t row = (x - window->origin.x) * window->rows + (y - window->origin.y);
            uint32_t offset = vxs_voxel_offset(vxs_coord_of(x, y, 0));
            vxsi_quad quads[2] = {vxsi_cell_quad(cell, offset), vxsi_cell_quad(cell, offset + 4)};
            memcpy(&window->values[row * window->row_length + z], quads, sizeof quads);
            window->states[row] =
                (z ? window->states[row] : 0) | (uint32_t)(states >> offset % 64 & 0xff) << z;
        }
    }
}

/* False if the box is too large, or at the end of the range. masks may be NULL. */
VXSI_FN bool vxsi_window_fill(vxsi_window *window, vxs_accessor *accessor, const vxsi_span *masks,
                              vxsi_bbox bbox)
{
    for (int axis = 0; axis < 3; axis++) {
        if (!(bbox.high[axis] - bbox.low[axis] < VXSI_WINDOW_SIDE &&
              fabs(bbox.low[axis]) < INT32_MAX - 2 * VXSI_WINDOW_SIDE)) {
            return false;
        }
    }
    vxs_box box = vxsi_bbox_box(bbox, 0);
    window->origin = vxs_coord_of(box.min.x, box.min.y, box.min.z & -8);
    window->rows = box.max.y - box.min.y + 1;
    window->row_length = (box.max.z | 7) - window->origin.z + 1;
    if (window->row_length > VXSI_WINDOW_SIDE ||
        (box.max.x - box.min.x + 1) * window->rows * window->row_length > VXSI_WINDOW_VOXELS) {
        return false;
    }
    vxs_coord at;
    for (at.x = box.min.x; at.x <= box.max.x; at.x = (at.x | 7) + 1) {
        for (at.y = box.min.y; at.y <= box.max.y; at.y = (at.y | 7) + 1) {
            for (at.z = window->origin.z; at.z <= box.max.z; at.z += 8) {
                vxs_coord last = vxs_coord_of(VXSI_LESSER(at.x | 7, box.max.x),
                                              VXSI_LESSER(at.y | 7, box.max.y), at.z);
                vxsi_window_take_cell(window, accessor->channels, masks,
                                      vxsi_accessor_find(accessor, at), at, last);
            }
        }
    }
    return true;
}

VXSI_FN int32_t vxsi_window_row(const vxsi_window *window, const vxsi_warp_positions *at,
                                uint32_t i)
{
    return (at->voxels[0][i] - window->origin.x) * window->rows +
           (at->voxels[1][i] - window->origin.y);
}

VXSI_FN float vxsi_window_value(const vxsi_window *window, int32_t voxel, int32_t x, int32_t y,
                                int32_t z)
{
    return window->values[voxel + (x * window->rows + y) * window->row_length + z];
}

VXSI_FN float vxsi_window_square(const vxsi_window *window, int32_t voxel, int32_t x, float y,
                                 float z)
{
    return vxsi_mix_square(
        vxsi_window_value(window, voxel, x, 0, 0), vxsi_window_value(window, voxel, x, 0, 1),
        vxsi_window_value(window, voxel, x, 1, 0), vxsi_window_value(window, voxel, x, 1, 1), y, z);
}

VXSI_FN float vxsi_window_parabola(const vxsi_window *window, int32_t voxel, int32_t x, int32_t y,
                                   float z)
{
    const float row[3] = {vxsi_window_value(window, voxel, x, y, -1),
                          vxsi_window_value(window, voxel, x, y, 0),
                          vxsi_window_value(window, voxel, x, y, 1)};
    return vxsi_parabola(row, z, 0);
}

VXSI_FN float vxsi_window_patch(const vxsi_window *window, int32_t voxel, int32_t x, float y,
                                float z)
{
    const float rows[3] = {vxsi_window_parabola(window, voxel, x, -1, z),
                           vxsi_window_parabola(window, voxel, x, 0, z),
                           vxsi_window_parabola(window, voxel, x, 1, z)};
    return vxsi_parabola(rows, y, 0);
}

VXSI_FN float vxsi_window_sample(const vxsi_window *window, const vxsi_warp_positions *at,
                                 uint32_t i, vxs_interpolation interpolation)
{
    int32_t voxel =
        vxsi_window_row(window, at, i) * window->row_length + (at->voxels[2][i] - window->origin.z);
    float x = at->offsets[0][i];
    float y = at->offsets[1][i];
    float z = at->offsets[2][i];
    float value = window->values[voxel];
    if (interpolation == VXS_INTERPOLATION_TRILINEAR) {
        float mixed = vxsi_mix(vxsi_window_square(window, voxel, 0, y, z),
                               vxsi_window_square(window, voxel, 1, y, z), x);
        value = x + y + z > 0 ? mixed : value;
    } else if (interpolation == VXS_INTERPOLATION_TRIQUADRATIC) {
        const float planes[3] = {vxsi_window_patch(window, voxel, -1, y, z),
                                 vxsi_window_patch(window, voxel, 0, y, z),
                                 vxsi_window_patch(window, voxel, 1, y, z)};
        float fitted = vxsi_parabola(planes, x, 0);
        value = x + y + z > 0 ? fitted : value;
    }
    return value;
}

VXSI_FN bool vxsi_window_is_active(const vxsi_window *window, const vxsi_warp_positions *at,
                                   uint32_t i, vxs_interpolation interpolation)
{
    int32_t first = interpolation == VXS_INTERPOLATION_TRIQUADRATIC ? -1 : 0;
    int32_t last = interpolation == VXS_INTERPOLATION_NEAREST ? 0 : 1;
    int32_t row = vxsi_window_row(window, at, i);
    int32_t x_step = at->offsets[0][i] > 0 ? window->rows : 0;
    int32_t y_step = at->offsets[1][i] > 0 ? 1 : 0;
    uint32_t states = 0;
    VXSI_UNROLL
    for (int32_t x = first; x <= last; x++) {
        VXSI_UNROLL
        for (int32_t y = first; y <= last; y++) {
            states |= window->states[row + x * x_step + y * y_step];
        }
    }
    uint32_t spread = states | states >> 1 | (first ? states << 1 : 0);
    return (at->offsets[2][i] > 0 ? spread : states) >> (at->voxels[2][i] - window->origin.z) & 1;
}

/* Of the voxels at some offsets of a leaf, a stride apart. */
VXSI_FN void vxsi_find_positions(vxsi_warp_positions *positions, const vxsi_warp *warp,
                                 vxs_coord origin, uint32_t first, uint32_t stride, uint32_t count,
                                 bool nearest)
{
    for (uint32_t i = 0; i < count; i++) {
        double spread;
        vxs_double3 at =
            vxsi_warp_point(warp, false, vxsi_voxel_coord(origin, first + i * stride), &spread);
        positions->offsets[0][i] = vxsi_warp_split(at.x, nearest, &positions->voxels[0][i]);
        positions->offsets[1][i] = vxsi_warp_split(at.y, nearest, &positions->voxels[1][i]);
        positions->offsets[2][i] = vxsi_warp_split(at.z, nearest, &positions->voxels[2][i]);
    }
}

/* If the warp keeps each axis to itself, a leaf's diagonal has every coordinate that it samples. */
VXSI_FN void vxsi_window_aim(vxsi_window *window, const vxsi_warp *warp, vxs_coord origin,
                             bool nearest)
{
    window->is_aligned = true;
    for (int i = 0; i < 9; i++) {
        window->is_aligned &= i / 3 == i % 3 || warp->to_source.rows[i / 3][i % 3] == 0;
    }
    vxsi_find_positions(&window->diagonal, warp, origin, 0, 64 + 8 + 1, 8, nearest);
}

VXSI_FN void vxsi_spread_diagonal(vxsi_warp_positions *positions,
                                  const vxsi_warp_positions *diagonal, uint32_t first)
{
    VXSI_UNROLL
    for (uint32_t row = 0; row < 4; row++) {
        VXSI_UNROLL
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t across = axis == 0 ? first / 64 : first / 8 % 8 + row;
            VXSI_SIMD
            for (uint32_t z = 0; z < 8; z++) {
                positions->voxels[axis][8 * row + z] =
                    diagonal->voxels[axis][axis == 2 ? z : across];
                positions->offsets[axis][8 * row + z] =
                    diagonal->offsets[axis][axis == 2 ? z : across];
            }
        }
    }
}

/* Samples 32 voxels of a leaf, and their states unless that is NULL. False if some value is not
 * finite. */
VXSI_FN bool vxsi_sample_window(const vxsi_window *window, const vxsi_warp *warp, vxs_coord origin,
                                uint32_t first, vxs_interpolation interpolation, float *values,
                                uint32_t *states)
{
    vxsi_warp_positions positions;
    if (window->is_aligned) {
        vxsi_spread_diagonal(&positions, &window->diagonal, first);
    } else {
        vxsi_find_positions(&positions, warp, origin, first, 1, 32,
                            interpolation == VXS_INTERPOLATION_NEAREST);
    }
    float samples[32];
    for (uint32_t i = 0; i < 32; i++) {
        samples[i] = vxsi_window_sample(window, &positions, i, interpolation);
    }
    memcpy(values, samples, sizeof samples);
    uint32_t not_finite = 0;
    VXSI_VOTE(not_finite, i, !(fabsf(samples[i]) <= FLT_MAX));
    if (states) {
        VXSI_VOTE(*states, i, vxsi_window_is_active(window, &positions, i, interpolation));
    }
    return !not_finite;
}

#endif
