/* The bounding box, minimum, maximum, mean and standard deviation of a node's active values.
 * Children are merged in the order of their slots, so the result has the same bits everywhere. */
#ifndef VXSI_IO_NVDB_EXPORT_STATS_KERNELS_H
#define VXSI_IO_NVDB_EXPORT_STATS_KERNELS_H

#include "io/nvdb/bytes.h"
#include "kernel/cells.h"
#include "kernel/element.h"
#include "kernel/totals.h"

/* The export's reduction: a sum of active tiles for each level, and then these maxima. A bad leaf
 * is one that cannot be quantised; its ordinal is complemented, so that the first wins. */
enum {
    VXSI_NVDB_TOTAL_ERROR = VXSI_LEVELS,
    VXSI_NVDB_TOTAL_BAD_LEAF,
    VXSI_NVDB_TOTAL_BAD_TILE,
    VXSI_NVDB_TOTALS
};

/* A grid's leaves, or its tiles. */
typedef struct vxsi_nvdb_elements {
    const uint8_t *channels[VXSI_NVDB_MOST_CHANNELS];
    vxs_type type;
    uint32_t size, count;
} vxsi_nvdb_elements;

/* NanoVDB has no halves, and no vectors of integers. */
VXSI_FN vxsi_nvdb_value vxsi_nvdb_value_at(const vxsi_nvdb_elements *elements, uint64_t position)
{
    vxsi_nvdb_value value = {{0, 0, 0, 0}};
    bool to_double = elements->type == VXS_TYPE_INT32 && elements->count > 1;
    VXSI_GPU_UNROLL
    for (uint32_t c = 0; c < VXSI_NVDB_MOST_CHANNELS; c++) {
        if (c >= elements->count) {
            break;
        }
        uint64_t bits =
            vxsi_nvdb_load(elements->channels[c] + position * elements->size, elements->size);
        if (elements->type == VXS_TYPE_HALF) {
            bits = vxsi_float_bits(vxsi_half_to_float((uint16_t)bits));
        }
        if (to_double || elements->size == 8) {
            value.words[c] = to_double ? vxsi_double_bits((double)(int32_t)bits) : bits;
        } else {
            value.words[c / 2] |= bits << c % 2 * 32;
        }
    }
    return value;
}

/* A vector counts as its squared length, as in NanoVDB. */
VXSI_FN double vxsi_nvdb_number_at(const vxsi_nvdb_elements *elements, uint64_t position)
{
    double squares = 0;
    for (uint32_t c = 0; c < elements->count; c++) {
        double number =
            vxsi_element_number(elements->channels[c] + position * elements->size, elements->type);
        if (elements->count == 1) {
            return number;
        }
        squares += number * number;
    }
    return squares;
}

/* Integer keys that order values, for finding the minimum and the maximum. The greater key wins,
 * and on a tie the earlier value. Both keys of a NaN are 0. */
typedef struct vxsi_nvdb_sort_keys {
    uint64_t min, max;
} vxsi_nvdb_sort_keys;

VXSI_FN vxsi_nvdb_sort_keys vxsi_nvdb_sort_keys_of(double number)
{
    uint64_t bits = vxsi_double_bits(number);
    uint64_t order = bits ^ ((0 - (bits >> 63)) | (uint64_t)1 << 63);
    vxsi_nvdb_sort_keys keys = {number == number ? ~order : 0, number == number ? order : 0};
    return keys;
}

/* An int64 is compared whole, not as the number that it rounds to. */
VXSI_FN vxsi_nvdb_sort_keys vxsi_nvdb_sort_keys_at(const vxsi_nvdb_elements *elements,
                                                   uint64_t position, double number)
{
    if (elements->type != VXS_TYPE_INT64) {
        return vxsi_nvdb_sort_keys_of(number);
    }
    uint64_t order = vxsi_nvdb_load(elements->channels[0] + position * 8, 8) ^ (uint64_t)1 << 63;
    vxsi_nvdb_sort_keys keys = {~order, order};
    return keys;
}

/* All zero for no voxels. */
typedef struct vxsi_nvdb_stats {
    uint64_t count;
    vxs_box box;
    double mean, squared_deviations; /* from the mean, summed */
    vxsi_nvdb_sort_keys keys;
    vxsi_nvdb_value min, max;
    uint64_t offset; /* of a leaf, from the first one */
} vxsi_nvdb_stats;

VXSI_FN vxsi_nvdb_stats vxsi_nvdb_no_voxels(void)
{
    vxsi_nvdb_stats stats;
    memset(&stats, 0, sizeof stats);
    return stats;
}

VXSI_FN vxs_coord vxsi_nvdb_outer_corner(vxs_coord a, vxs_coord b, bool high)
{
    return vxs_coord_of((a.x > b.x) == high ? a.x : b.x, (a.y > b.y) == high ? a.y : b.y,
                        (a.z > b.z) == high ? a.z : b.z);
}

VXSI_FN void vxsi_nvdb_stats_merge(vxsi_nvdb_stats *sum, const vxsi_nvdb_stats *part)
{
    if (!part->count) {
        return;
    }
    if (!sum->count) {
        *sum = *part;
        return;
    }
    sum->box.min = vxsi_nvdb_outer_corner(sum->box.min, part->box.min, false);
    sum->box.max = vxsi_nvdb_outer_corner(sum->box.max, part->box.max, true);
    if (part->keys.min > sum->keys.min) {
        sum->keys.min = part->keys.min;
        sum->min = part->min;
    }
    if (part->keys.max > sum->keys.max) {
        sum->keys.max = part->keys.max;
        sum->max = part->max;
    }
    double share = (double)part->count / ((double)sum->count + (double)part->count);
    double step = part->mean - sum->mean;
    sum->squared_deviations += part->squared_deviations + step * step * (double)sum->count * share;
    sum->mean += step * share;
    sum->count += part->count;
}

VXSI_FN double vxsi_nvdb_deviation(const vxsi_nvdb_stats *stats)
{
    return stats->count ? sqrt(stats->squared_deviations / (double)stats->count) : 0;
}

VXSI_FN void vxsi_nvdb_store_moment(uint8_t *to, uint32_t size, double moment)
{
    vxsi_nvdb_value value = {{size == 8 ? vxsi_double_bits(vxsi_canonical_double(moment))
                                        : vxsi_float_bits(vxsi_canonical((float)moment)),
                              0, 0, 0}};
    vxsi_nvdb_store_value(to, size, value);
}

/* Stores the four statistics in a node. */
VXSI_FN void vxsi_nvdb_stats_store(const vxsi_nvdb_stats *stats,
                                   const vxsi_nvdb_tree_layout *layout,
                                   const vxsi_nvdb_node_layout *fields, uint8_t *node)
{
    vxsi_nvdb_store_value(node + fields->min, layout->value_size, stats->min);
    vxsi_nvdb_store_value(node + fields->max, layout->value_size, stats->max);
    if (layout->moment_size > 1) {
        vxsi_nvdb_store_moment(node + fields->mean, layout->moment_size, stats->mean);
        vxsi_nvdb_store_moment(node + fields->deviation, layout->moment_size,
                               vxsi_nvdb_deviation(stats));
    }
}

/* One level of a grid's index. */
typedef struct vxsi_nvdb_level {
    vxsi_index index;
    int level;
    const vxs_coord *nodes;
    vxsi_nvdb_elements tiles;
    const vxsi_nvdb_stats *children;
    vxsi_totals totals;
} vxsi_nvdb_level;

typedef struct vxsi_nvdb_sum_words_args {
    vxsi_nvdb_level of;
    vxsi_nvdb_stats *sums;
} vxsi_nvdb_sum_words_args;

VXSI_ITEM_KERNEL(nvdb_sum_words, const vxsi_nvdb_sum_words_args *args, uint64_t number)
{
    const vxsi_nvdb_level *of = &args->of;
    vxsi_index_word word = of->index.words[of->level][number];
    vxsi_nvdb_stats sum = vxsi_nvdb_no_voxels();
    for (uint32_t i = 0; i < vxsi_popcount(word.child); i++) {
        vxsi_nvdb_stats_merge(&sum, &of->children[word.child_rank + i]);
    }
    int32_t last = (1 << vxsi_slot_shift(of->level)) - 1;
    for (uint64_t bits = word.stored & word.flag; bits; bits &= bits - 1) {
        uint64_t slot = number * 64 + vxsi_lowest_bit(bits);
        uint32_t position = vxsi_ref_tile(vxsi_index_slot(&of->index, of->level, slot));
        vxsi_nvdb_stats tile = vxsi_nvdb_no_voxels();
        tile.count = (uint64_t)1 << 3 * vxsi_slot_shift(of->level);
        tile.box.min = vxsi_slot_origin(&of->index, of->nodes, of->level, slot);
        tile.box.max = vxsi_coord_sum(tile.box.min, vxs_coord_of(last, last, last));
        tile.mean = vxsi_nvdb_number_at(&of->tiles, position);
        tile.keys = vxsi_nvdb_sort_keys_at(&of->tiles, position, tile.mean);
        tile.min = tile.max = vxsi_nvdb_value_at(&of->tiles, position);
        vxsi_nvdb_stats_merge(&sum, &tile);
    }
    args->sums[number] = sum;
    vxsi_total_add(&of->totals, number, (uint32_t)of->level,
                   vxsi_popcount(word.stored & word.flag));
}

typedef struct vxsi_nvdb_fold_args {
    const vxsi_nvdb_stats *parts;
    uint64_t factor; /* parts in each sum */
    vxsi_nvdb_stats *sums;
} vxsi_nvdb_fold_args;

VXSI_ITEM_KERNEL(nvdb_fold, const vxsi_nvdb_fold_args *args, uint64_t number)
{
    vxsi_nvdb_stats sum = vxsi_nvdb_no_voxels();
    for (uint64_t i = 0; i < args->factor; i++) {
        vxsi_nvdb_stats_merge(&sum, &args->parts[number * args->factor + i]);
    }
    args->sums[number] = sum;
}

/* Where a run of nodes of one kind is written. Offsets count from the device's first such node. */
typedef struct vxsi_nvdb_output {
    uint8_t *bytes;
    bool is_staged;          /* the bytes begin with the run, not with the device's first node */
    uint64_t first;          /* the run's first node, among the device's */
    const uint64_t *offsets; /* NULL if all nodes have one size */
    uint32_t size;
} vxsi_nvdb_output;

VXSI_FN uint64_t vxsi_nvdb_output_offset(const vxsi_nvdb_output *output, uint64_t node)
{
    return output->offsets ? output->offsets[node] : node * output->size;
}

VXSI_FN uint8_t *vxsi_nvdb_output_node(const vxsi_nvdb_output *output, uint64_t node)
{
    uint64_t skipped = output->is_staged ? vxsi_nvdb_output_offset(output, output->first) : 0;
    return output->bytes + (vxsi_nvdb_output_offset(output, node) - skipped);
}

#endif
