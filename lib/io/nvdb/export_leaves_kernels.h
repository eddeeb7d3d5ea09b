/* Writing every byte of a leaf, and finding its statistics. */
#ifndef VXSI_IO_NVDB_EXPORT_LEAVES_KERNELS_H
#define VXSI_IO_NVDB_EXPORT_LEAVES_KERNELS_H

#include "io/nvdb/export_stats_kernels.h"
#include "io/nvdb/quantize_kernels.h"

typedef struct vxsi_nvdb_write_leaves_args {
    vxsi_nvdb_output output;              /* with no bytes, only the statistics are found */
    uint64_t first_ordinal, first_offset; /* of the device's leaves */
    const vxs_coord *origins;
    const vxs_mask *masks;
    vxsi_nvdb_elements elements;
    uint32_t type;
    vxsi_nvdb_tree_layout layout;
    const uint8_t *widths; /* for FpN */
    bool keep_signs;
    const vxsi_nvdb_stats *known_stats; /* one of these two is NULL */
    vxsi_nvdb_stats *node_stats;
    vxsi_totals totals;
} vxsi_nvdb_write_leaves_args;

/* Where the values for the statistics come from. As a constant, it gives each its own loop. */
enum { VXSI_NVDB_FROM_FLOATS, VXSI_NVDB_FROM_CODES, VXSI_NVDB_FROM_ANY };

typedef struct vxsi_nvdb_voxels {
    const vxs_mask *active;
    const vxsi_nvdb_elements *elements;
    uint64_t first; /* the leaf's first element */
    const uint8_t *leaf;
    vxsi_quantizer quantizer;
    uint32_t argmin, argmax; /* the voxels that hold the extremes */
} vxsi_nvdb_voxels;

VXSI_FN double vxsi_nvdb_voxel_number(const vxsi_nvdb_voxels *voxels, int form, uint32_t i)
{
    if (form == VXSI_NVDB_FROM_CODES) {
        return (double)vxsi_code_value(voxels->quantizer,
                                       vxsi_nvdb_code_at(voxels->leaf, voxels->quantizer, i));
    }
    return form == VXSI_NVDB_FROM_FLOATS
               ? (double)((const float *)voxels->elements->channels[0])[voxels->first + i]
               : vxsi_nvdb_number_at(voxels->elements, voxels->first + i);
}

VXSI_FN vxsi_nvdb_value vxsi_nvdb_voxel_value(const vxsi_nvdb_voxels *voxels, int form, uint32_t i)
{
    if (form != VXSI_NVDB_FROM_CODES) {
        return vxsi_nvdb_value_at(voxels->elements, voxels->first + i);
    }
    vxsi_nvdb_value value = {
        {vxsi_float_bits((float)vxsi_nvdb_voxel_number(voxels, form, i)), 0, 0, 0}};
    return value;
}

/* For a team: the sum of 32 numbers kept at VXSI_OWN. The CPU adds them in a warp's order. */
VXSI_FN double vxsi_nvdb_team_pairwise_sum(double own[VXSI_SHARE])
{
    for (uint32_t half = VXSI_SHARE / 2; half; half /= 2) {
        for (uint32_t i = 0; i < half; i++) {
            own[i] += own[i + half];
        }
    }
    for (uint32_t half = VXSI_LANES / 2; half; half /= 2) {
        own[0] += vxsi_bits_double(vxsi_team_partner(vxsi_double_bits(own[0]), half));
    }
    return own[0];
}

/* For a team: the greatest key, and the first voxel that has it. */
VXSI_FN uint64_t vxsi_nvdb_team_argmax(uint64_t key, uint32_t *voxel)
{
    uint64_t best = vxsi_team_max(key);
    *voxel = ~(uint32_t)vxsi_team_max(key == best ? ~*voxel : 0);
    return best;
}

/* Fills in the count and the box, and returns the first active voxel. */
VXSI_FN uint32_t vxsi_nvdb_bound_leaf(vxs_coord origin, const vxs_mask *active,
                                      vxsi_nvdb_stats *stats)
{
    uint32_t xs = 0;
    uint32_t ys = 0;
    uint32_t zs = 0;
    uint64_t plane = 0;
    for (uint32_t i = 0; i < 8; i++) {
        xs |= (uint32_t)(active->words[i] != 0) << i;
        plane |= active->words[i];
        stats->count += vxsi_popcount(active->words[i]);
    }
    if (!xs) {
        return 0;
    }
    for (uint32_t i = 0; i < 8; i++, plane >>= 8) {
        ys |= (uint32_t)((plane & 255) != 0) << i;
        zs |= (uint32_t)plane & 255;
    }
    uint32_t x = vxsi_lowest_bit(xs);
    stats->box.min =
        vxsi_voxel_coord(origin, x << 6 | vxsi_lowest_bit(ys) << 3 | vxsi_lowest_bit(zs));
    stats->box.max = vxsi_voxel_coord(origin, vxsi_highest_bit(xs) << 6 |
                                                  vxsi_highest_bit(ys) << 3 | vxsi_highest_bit(zs));
    return x << 6 | vxsi_lowest_bit(active->words[x]);
}

/* For a team. Summing differences from one of the values keeps a one-pass variance accurate. */
VXSI_FN void vxsi_nvdb_leaf_stats(vxsi_nvdb_voxels *voxels, int form, vxsi_nvdb_stats *stats)
{
    if (!stats->count) {
        return;
    }
    double pivot = vxsi_nvdb_voxel_number(voxels, form, voxels->argmin);
    pivot = fabs(pivot) <= DBL_MAX ? pivot : 0;
    double sums[VXSI_SHARE] = {0};
    double squares[VXSI_SHARE] = {0};
    vxsi_nvdb_sort_keys best = {0, 0};
    uint32_t argmin = voxels->argmin;
    uint32_t argmax = argmin;
    for (uint32_t x = 0; x < 8; x++) {
        const uint64_t own = VXSI_LANES == 1 ? UINT64_MAX : (uint64_t)0x100000001U << VXSI_LANE;
        for (uint64_t bits = voxels->active->words[x] & own; bits; bits &= bits - 1) {
            uint32_t i = x * 64 + vxsi_lowest_bit(bits);
            double number = vxsi_nvdb_voxel_number(voxels, form, i);
            vxsi_nvdb_sort_keys keys =
                form == VXSI_NVDB_FROM_ANY
                    ? vxsi_nvdb_sort_keys_at(voxels->elements, voxels->first + i, number)
                    : vxsi_nvdb_sort_keys_of(number);
            argmin = keys.min > best.min ? i : argmin;
            argmax = keys.max > best.max ? i : argmax;
            best.min = keys.min > best.min ? keys.min : best.min;
            best.max = keys.max > best.max ? keys.max : best.max;
            sums[VXSI_OWN(i)] += number - pivot;
            squares[VXSI_OWN(i)] += (number - pivot) * (number - pivot);
        }
    }
    stats->keys.min = vxsi_nvdb_team_argmax(best.min, &argmin);
    stats->keys.max = vxsi_nvdb_team_argmax(best.max, &argmax);
    stats->min = vxsi_nvdb_voxel_value(voxels, form, voxels->argmin = argmin);
    stats->max = vxsi_nvdb_voxel_value(voxels, form, voxels->argmax = argmax);
    double sum = vxsi_nvdb_team_pairwise_sum(sums);
    double shift = sum / (double)stats->count;
    stats->mean = pivot + shift;
    stats->squared_deviations =
        vxsi_max_double(0, vxsi_nvdb_team_pairwise_sum(squares) - sum * shift);
}

/* A leaf that cannot be quantised leaves its range in its statistics, for the message. */
VXSI_FN void vxsi_nvdb_write_codes(const vxsi_nvdb_write_leaves_args *args, uint64_t number,
                                   vxsi_nvdb_voxels *voxels, uint8_t *leaf, vxsi_nvdb_stats *stats)
{
    const float *values = (const float *)args->elements.channels[0] + voxels->first;
    vxsi_float_range range = vxsi_leaf_range(values);
    uint32_t width = args->widths ? args->widths[number] : vxsi_nvdb_width(args->type, 0);
    if (!vxsi_choose_quantizer(range, width, &voxels->quantizer)) {
        stats->min.words[0] = vxsi_float_bits(range.low);
        stats->max.words[0] = vxsi_float_bits(range.high);
        vxsi_total_max(&args->totals, number, VXSI_NVDB_TOTAL_BAD_LEAF,
                       ~(args->first_ordinal + number));
        return;
    }
    vxsi_quantizer quantizer = voxels->quantizer;
    uint64_t error =
        vxsi_nvdb_store_codes(quantizer, values, voxels->active, args->keep_signs, leaf);
    vxsi_team_sync();
    vxsi_nvdb_leaf_stats(voxels, VXSI_NVDB_FROM_CODES, stats);
    if (VXSI_LANE != 0) {
        return;
    }
    uint64_t statistics = 0;
    if (stats->count) {
        statistics = vxsi_nvdb_code_at(leaf, quantizer, voxels->argmin) |
                     vxsi_nvdb_code_at(leaf, quantizer, voxels->argmax) << 16 |
                     (uint64_t)vxsi_code_near(quantizer, stats->mean - (double)quantizer.minimum)
                         << 32 |
                     (uint64_t)vxsi_code_near(quantizer, vxsi_nvdb_deviation(stats)) << 48;
    }
    uint8_t *scale = leaf + sizeof(vxsi_nvdb_leaf);
    vxsi_nvdb_store(scale + offsetof(vxsi_nvdb_scale, minimum), 4,
                    vxsi_float_bits(quantizer.minimum));
    vxsi_nvdb_store(scale + offsetof(vxsi_nvdb_scale, quantum), 4,
                    vxsi_float_bits(quantizer.quantum));
    vxsi_nvdb_store(scale + offsetof(vxsi_nvdb_scale, min), 8, statistics);
    vxsi_total_max(&args->totals, number, VXSI_NVDB_TOTAL_ERROR, error);
}

/* A bool's values as bits, and then the padding, which is all that a mask has. */
VXSI_FN void vxsi_nvdb_write_bits(const vxsi_nvdb_write_leaves_args *args, uint64_t first,
                                  uint8_t *body)
{
    uint32_t used = args->type == VXSI_NVDB_BOOL ? VXS_LEAF_VOXELS / 8 : 0;
    VXSI_TEAM_FOR (byte, args->layout.leaf.size - args->layout.leaf.body) {
        uint32_t bits = 0;
        for (uint32_t i = 0; i < 8 && byte < used; i++) {
            bits |= (uint32_t)(args->elements.channels[0][first + byte * 8 + i] != 0) << i;
        }
        body[byte] = (uint8_t)bits;
    }
}

VXSI_FN void vxsi_nvdb_interleave(const vxsi_nvdb_elements *elements, uint32_t size, uint64_t first,
                                  uint8_t *body)
{
    for (uint32_t c = 0; c < elements->count; c++) {
        VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
            vxsi_nvdb_store(body + (size_t)(i * elements->count + c) * size, size,
                            vxsi_nvdb_load(elements->channels[c] + (first + i) * size, size));
        }
    }
}

VXSI_FN void vxsi_nvdb_write_values(const vxsi_nvdb_write_leaves_args *args, uint64_t first,
                                    uint8_t *body)
{
    const vxsi_nvdb_elements *elements = &args->elements;
    uint32_t size = args->layout.value_size;
    if (elements->size == 1) {
        vxsi_nvdb_write_bits(args, first, body);
    } else if (size == elements->size) {
        vxsi_leaf_copy(body, elements->channels[0] + first * size, size);
    } else if (size != elements->size * elements->count) {
        VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
            vxsi_nvdb_store_value(body + (size_t)i * size, size,
                                  vxsi_nvdb_value_at(elements, first + i));
        }
    } else if (elements->size == 4) {
        vxsi_nvdb_interleave(elements, 4, first, body);
    } else {
        vxsi_nvdb_interleave(elements, 8, first, body);
    }
}

/* For a team: all that precedes the values, or a quantised leaf's scale. */
VXSI_FN void vxsi_nvdb_write_leaf_head(const vxsi_nvdb_write_leaves_args *args, uint64_t number,
                                       const vxsi_nvdb_stats *stats, uint8_t *leaf)
{
    VXSI_TEAM_FOR (x, 8) {
        vxsi_nvdb_store(leaf + offsetof(vxsi_nvdb_leaf, active) + (size_t)x * 8, 8,
                        args->masks[number].words[x]);
    }
    if (VXSI_LANE != 0) {
        return;
    }
    vxs_box box = stats->box;
    uint32_t flags = (stats->count ? (uint32_t)VXSI_NVDB_NODE_HAS_BOX : 0U) |
                     (args->widths ? (uint32_t)args->widths[number] << VXSI_NVDB_WIDTH_SHIFT : 0U);
    vxsi_nvdb_store_coord(leaf, box.min);
    vxsi_nvdb_store(leaf + offsetof(vxsi_nvdb_leaf, extent), 4,
                    (uint32_t)(box.max.x - box.min.x) | (uint32_t)(box.max.y - box.min.y) << 8 |
                        (uint32_t)(box.max.z - box.min.z) << 16 | flags << 24);
    if (!vxsi_nvdb_is_quantized(args->type) && args->elements.size > 1) {
        const vxsi_nvdb_node_layout *fields = &args->layout.leaf;
        vxsi_nvdb_clear(leaf, fields->min, fields->body);
        vxsi_nvdb_stats_store(stats, &args->layout, fields, leaf);
    }
}

/* For a team. A quantised leaf's statistics are those of its codes, so this writes the codes. */
VXSI_FN vxsi_nvdb_stats vxsi_nvdb_survey_leaf(const vxsi_nvdb_write_leaves_args *args,
                                              uint64_t number, uint8_t *leaf)
{
    const vxs_mask *active = &args->masks[number];
    vxsi_nvdb_stats stats = vxsi_nvdb_no_voxels();
    stats.offset = args->first_offset + vxsi_nvdb_output_offset(&args->output, number);
    stats.box.min = stats.box.max = args->origins[number];
    uint32_t first_active = vxsi_nvdb_bound_leaf(args->origins[number], active, &stats);
    vxsi_nvdb_voxels voxels = {
        active, &args->elements, number * VXS_LEAF_VOXELS, leaf, {0, 0, 0}, first_active, 0};
    if (vxsi_nvdb_is_quantized(args->type)) {
        vxsi_nvdb_write_codes(args, number, &voxels, leaf, &stats);
    } else if (args->elements.type == VXS_TYPE_FLOAT && args->elements.count == 1) {
        vxsi_nvdb_leaf_stats(&voxels, VXSI_NVDB_FROM_FLOATS, &stats);
    } else {
        vxsi_nvdb_leaf_stats(&voxels, VXSI_NVDB_FROM_ANY, &stats);
    }
    return stats;
}

/* A quantised leaf always has bytes to be written to, and never known statistics. */
VXSI_TEAM_KERNEL(nvdb_write_leaves, const vxsi_nvdb_write_leaves_args *args, uint64_t item)
{
    uint64_t number = args->output.first + item;
    uint8_t *leaf = args->output.bytes ? vxsi_nvdb_output_node(&args->output, number) : NULL;
    if (leaf && !vxsi_nvdb_is_quantized(args->type)) {
        vxsi_nvdb_write_values(args, number * VXS_LEAF_VOXELS, leaf + args->layout.leaf.body);
    }
    vxsi_nvdb_stats stats =
        args->known_stats ? args->known_stats[number] : vxsi_nvdb_survey_leaf(args, number, leaf);
    if (leaf) {
        vxsi_nvdb_write_leaf_head(args, number, &stats, leaf);
    }
    if (VXSI_LANE == 0 && args->node_stats) {
        args->node_stats[number] = stats;
    }
}

#endif
