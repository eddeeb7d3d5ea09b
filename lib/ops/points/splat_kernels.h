/* Kernels that spread an attribute of points over voxels; see splat.c. */
#ifndef VXSI_OPS_POINTS_SPLAT_KERNELS_H
#define VXSI_OPS_POINTS_SPLAT_KERNELS_H

#include "geometry/color.h"
#include "kernel/totals.h"
#include "ops/points/balls.h"

typedef struct vxsi_attribute_floats_args {
    vxsi_totals totals; /* the complement of the first point with a value that is not finite */
    const uint8_t *elements;
    float *floats;
    uint64_t first;
    uint32_t channels, size, is_color;
    vxs_type type;
} vxsi_attribute_floats_args;

VXSI_ITEM_KERNEL(attribute_floats, const vxsi_attribute_floats_args *args, uint64_t item)
{
    const uint8_t *element = args->elements + item * args->size;
    float value = (float)(args->is_color ? vxsi_color_light(element, args->type,
                                                            (uint32_t)(item % args->channels))
                                         : vxsi_element_number(element, args->type));
    args->floats[item] = value;
    if (value - value != 0) {
        vxsi_total_max(&args->totals, item, 0, ~(args->first + item / args->channels));
    }
}

/* One launch does this many channels. */
enum { VXSI_SPLAT_CHANNELS = 3 };

typedef struct vxsi_splat_args {
    vxsi_listed_balls listed;
    const float *values;
    uint32_t stride, first;             /* an attribute's channels, and the first of these */
    float *leaves[VXSI_SPLAT_CHANNELS]; /* NULL beyond the last */
    vxs_mask *masks;
} vxsi_splat_args;

/* Of a leaf's planes, a warp has registers for the sums of only this many. */
#define VXSI_SPLAT_PLANES (VXSI_LANES > 1 ? 4U : 8U)

typedef struct vxsi_splat_sums {
    uint64_t weights[VXSI_LANE_VOXELS];
    int64_t values[VXSI_SPLAT_CHANNELS][VXSI_LANE_VOXELS];
} vxsi_splat_sums;

VXSI_FN float vxsi_splat_value(const vxsi_splat_args *args, uint32_t number, uint32_t channel)
{
    return args->leaves[channel]
               ? args->values[(uint64_t)number * args->stride + args->first + channel]
               : 0;
}

/* The power of two by which each channel's largest value in a leaf becomes an integer of 30 bits,
 * or of fewer if a sum could then overflow. */
VXSI_FN void vxsi_choose_scales(const vxsi_splat_args *args, uint64_t leaf,
                                double scales[VXSI_SPLAT_CHANNELS])
{
    uint64_t begin = vxsi_list_begin(&args->listed, leaf), end = args->listed.ends[leaf];
    uint32_t most[VXSI_SPLAT_CHANNELS] = {0, 0, 0};
    for (uint64_t place = begin + VXSI_LANE; place < end; place += VXSI_LANES) {
        VXSI_UNROLL
        for (uint32_t c = 0; c < VXSI_SPLAT_CHANNELS; c++) {
            uint32_t bits =
                vxsi_float_bits(fabsf(vxsi_splat_value(args, args->listed.lists[place], c)));
            most[c] = bits > most[c] ? bits : most[c];
        }
    }
    int bits = 45 - (int)vxsi_highest_bit((end - begin) | 1U << 15);
    VXSI_UNROLL
    for (uint32_t c = 0; c < VXSI_SPLAT_CHANNELS; c++) {
        scales[c] = vxsi_power_of_two(bits + 126 - (int)(vxsi_team_max(most[c]) >> 23));
    }
}

/* A weight is (1 - s^2)^3 at s of the reach, as an integer from 1 to 2^16. */
VXSI_FN void vxsi_splat_point(vxsi_splat_sums *sums, float left, float y, float z, float per_square,
                              const int32_t values[VXSI_SPLAT_CHANNELS])
{
    VXSI_SIMD
    for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
        int32_t voxel = (int32_t)(i * VXSI_LANES + VXSI_LANE);
        float dy = (float)(voxel >> 3) - y, dz = (float)(voxel & 7) - z;
        float nearness = vxsi_max(left - (dy * dy + dz * dz) * per_square, 0);
        int32_t weight =
            (int32_t)(nearness * nearness * nearness * 65535 + (nearness > 0 ? 1.0F : 0.0F));
        sums->weights[i] += (uint32_t)weight;
        sums->values[0][i] += (int64_t)weight * values[0];
        sums->values[1][i] += (int64_t)weight * values[1];
        sums->values[2][i] += (int64_t)weight * values[2];
    }
}

VXSI_FN void vxsi_splat_batch(vxsi_splat_sums sums[], const vxsi_splat_args *args,
                              const vxsi_ball_batch *batch, uint32_t first_plane,
                              const double scales[VXSI_SPLAT_CHANNELS])
{
    uint32_t own[VXSI_SPLAT_CHANNELS][VXSI_SHARE];
    VXSI_TEAM_FOR (i, 32) {
        VXSI_UNROLL
        for (uint32_t c = 0; c < VXSI_SPLAT_CHANNELS; c++) {
            own[c][VXSI_OWN(i)] = (uint32_t)(int32_t)floor(
                (double)vxsi_splat_value(args, batch->numbers[VXSI_OWN(i)], c) * scales[c] + 0.5);
        }
    }
    VXSI_ROLLED
    for (uint32_t i = 0; i < batch->count; i++) {
        float x = vxsi_team_read(batch->x, i), y = vxsi_team_read(batch->y, i),
              z = vxsi_team_read(batch->z, i);
        float reach = vxsi_team_read(batch->radius, i), per_square = 1 / (reach * reach);
        const int32_t values[] = {(int32_t)vxsi_team_read_bits(own[0], i),
                                  (int32_t)vxsi_team_read_bits(own[1], i),
                                  (int32_t)vxsi_team_read_bits(own[2], i)};
        VXSI_GPU_UNROLL
        for (uint32_t plane = 0; plane < VXSI_SPLAT_PLANES; plane++) {
            float dx = (float)(first_plane + plane) - x, left = 1 - dx * dx * per_square;
            if (left > 0) {
                vxsi_splat_point(&sums[plane], left, y, z, per_square, values);
            }
        }
    }
}

VXSI_FN void vxsi_store_means(const vxsi_splat_args *args, const vxsi_splat_sums *sums,
                              uint64_t leaf, uint64_t plane,
                              const double scales[VXSI_SPLAT_CHANNELS])
{
    uint64_t states = 0;
    VXSI_GPU_UNROLL
    for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
        uint32_t voxel = i * VXSI_LANES + VXSI_LANE;
        states |= vxsi_team_ballot(sums->weights[i] != 0, voxel);
        VXSI_UNROLL
        for (uint32_t c = 0; c < VXSI_SPLAT_CHANNELS; c++) {
            if (args->leaves[c]) {
                args->leaves[c][leaf * VXS_LEAF_VOXELS + plane * 64 + voxel] =
                    sums->weights[i] ? (float)((double)sums->values[c][i] /
                                               ((double)sums->weights[i] * scales[c]))
                                     : 0;
            }
        }
    }
    if (VXSI_LANE == 0) {
        args->masks[leaf].words[plane] = states;
    }
}

VXSI_TEAM_KERNEL(splat, const vxsi_splat_args *args, uint64_t leaf)
{
    double scales[VXSI_SPLAT_CHANNELS];
    vxsi_choose_scales(args, leaf, scales);
    VXSI_ROLLED
    for (uint32_t first = 0; first < 8; first += VXSI_SPLAT_PLANES) {
        vxsi_splat_sums sums[VXSI_SPLAT_PLANES];
        memset(sums, 0, sizeof sums);
        for (uint64_t place = vxsi_list_begin(&args->listed, leaf); place < args->listed.ends[leaf];
             place += 32) {
            vxsi_ball_batch batch;
            vxsi_load_batch(&batch, &args->listed, leaf, place);
            vxsi_splat_batch(sums, args, &batch, first, scales);
        }
        VXSI_GPU_UNROLL
        for (uint32_t plane = 0; plane < VXSI_SPLAT_PLANES; plane++) {
            vxsi_store_means(args, &sums[plane], leaf, first + plane, scales);
        }
    }
}

#endif
