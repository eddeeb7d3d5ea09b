/* The box and the statistics of a node's active values. Every sum has one fixed order. */
#ifndef VXSI_IO_NVDB_SUMMARY_KERNELS_H
#define VXSI_IO_NVDB_SUMMARY_KERNELS_H

#include "io/nvdb/bytes.h"
#include "kernel/cells.h"
#include "kernel/element.h"
#include "kernel/totals.h"

/* What exporting adds up: each level's active tiles, and then maxima. A leaf that cannot be
 * quantised gives the complement of its ordinal. */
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

/* The claims of a value to be the least and the most. The greater claim wins, and on a tie the
 * earlier value. A NaN has none. */
typedef struct vxsi_nvdb_claims {
    uint64_t least, most;
} vxsi_nvdb_claims;

VXSI_FN vxsi_nvdb_claims vxsi_nvdb_claims_of(double number)
{
    uint64_t bits = vxsi_double_bits(number);
    uint64_t order = bits ^ ((0 - (bits >> 63)) | (uint64_t)1 << 63);
    vxsi_nvdb_claims claims = {number == number ? ~order : 0, number == number ? order : 0};
    return claims;
}

/* An int64 is compared whole, not as the number that it rounds to. */
VXSI_FN vxsi_nvdb_claims vxsi_nvdb_claims_at(const vxsi_nvdb_elements *elements, uint64_t position,
                                             double number)
{
    if (elements->type != VXS_TYPE_INT64) {
        return vxsi_nvdb_claims_of(number);
    }
    uint64_t order = vxsi_nvdb_load(elements->channels[0] + position * 8, 8) ^ (uint64_t)1 << 63;
    vxsi_nvdb_claims claims = {~order, order};
    return claims;
}

/* Zeroed, it is that of no voxels. */
typedef struct vxsi_nvdb_summary {
    uint64_t count;
    vxs_box box;
    double mean, scatter; /* the sum of the squared deviations */
    vxsi_nvdb_claims claims;
    vxsi_nvdb_value least, most;
    uint64_t offset; /* of a leaf, from the first one */
} vxsi_nvdb_summary;

VXSI_FN vxsi_nvdb_summary vxsi_nvdb_no_voxels(void)
{
    vxsi_nvdb_summary summary;
    memset(&summary, 0, sizeof summary);
    return summary;
}

VXSI_FN vxs_coord vxsi_nvdb_outer_corner(vxs_coord a, vxs_coord b, bool high)
{
    return vxs_coord_of((a.x > b.x) == high ? a.x : b.x, (a.y > b.y) == high ? a.y : b.y,
                        (a.z > b.z) == high ? a.z : b.z);
}

VXSI_FN void vxsi_nvdb_summary_add(vxsi_nvdb_summary *sum, const vxsi_nvdb_summary *part)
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
    if (part->claims.least > sum->claims.least) {
        sum->claims.least = part->claims.least;
        sum->least = part->least;
    }
    if (part->claims.most > sum->claims.most) {
        sum->claims.most = part->claims.most;
        sum->most = part->most;
    }
    double share = (double)part->count / ((double)sum->count + (double)part->count);
    double step = part->mean - sum->mean;
    sum->scatter += part->scatter + step * step * (double)sum->count * share;
    sum->mean += step * share;
    sum->count += part->count;
}

VXSI_FN double vxsi_nvdb_deviation(const vxsi_nvdb_summary *summary)
{
    return summary->count ? sqrt(summary->scatter / (double)summary->count) : 0;
}

VXSI_FN void vxsi_nvdb_store_moment(uint8_t *to, uint32_t size, double moment)
{
    vxsi_nvdb_value value = {{size == 8 ? vxsi_double_bits(vxsi_canonical_double(moment))
                                        : vxsi_float_bits(vxsi_canonical((float)moment)),
                              0, 0, 0}};
    vxsi_nvdb_store_value(to, size, value);
}

/* Stores the four statistics in a node. */
VXSI_FN void vxsi_nvdb_summary_store(const vxsi_nvdb_summary *summary, const vxsi_nvdb_shape *shape,
                                     const vxsi_nvdb_places *places, uint8_t *node)
{
    vxsi_nvdb_store_value(node + places->least, shape->value_size, summary->least);
    vxsi_nvdb_store_value(node + places->most, shape->value_size, summary->most);
    if (shape->moment_size > 1) {
        vxsi_nvdb_store_moment(node + places->mean, shape->moment_size, summary->mean);
        vxsi_nvdb_store_moment(node + places->deviation, shape->moment_size,
                               vxsi_nvdb_deviation(summary));
    }
}

/* One level of a grid's index. */
typedef struct vxsi_nvdb_level {
    vxsi_index index;
    int level;
    const vxs_coord *nodes;
    vxsi_nvdb_elements tiles;
    const vxsi_nvdb_summary *children;
    vxsi_totals totals;
} vxsi_nvdb_level;

typedef struct vxsi_nvdb_sum_words_args {
    vxsi_nvdb_level of;
    vxsi_nvdb_summary *sums;
} vxsi_nvdb_sum_words_args;

VXSI_ITEM_KERNEL(nvdb_sum_words, const vxsi_nvdb_sum_words_args *args, uint64_t number)
{
    const vxsi_nvdb_level *of = &args->of;
    vxsi_index_word word = of->index.words[of->level][number];
    vxsi_nvdb_summary sum = vxsi_nvdb_no_voxels();
    for (uint32_t i = 0; i < vxsi_popcount(word.child); i++) {
        vxsi_nvdb_summary_add(&sum, &of->children[word.child_rank + i]);
    }
    int32_t last = (1 << vxsi_slot_shift(of->level)) - 1;
    for (uint64_t bits = word.stored & word.flag; bits; bits &= bits - 1) {
        uint64_t slot = number * 64 + vxsi_lowest_bit(bits);
        uint32_t position = vxsi_ref_tile(vxsi_index_slot(&of->index, of->level, slot));
        vxsi_nvdb_summary tile = vxsi_nvdb_no_voxels();
        tile.count = (uint64_t)1 << 3 * vxsi_slot_shift(of->level);
        tile.box.min = vxsi_slot_origin(&of->index, of->nodes, of->level, slot);
        tile.box.max = vxsi_coord_sum(tile.box.min, vxs_coord_of(last, last, last));
        tile.mean = vxsi_nvdb_number_at(&of->tiles, position);
        tile.claims = vxsi_nvdb_claims_at(&of->tiles, position, tile.mean);
        tile.least = tile.most = vxsi_nvdb_value_at(&of->tiles, position);
        vxsi_nvdb_summary_add(&sum, &tile);
    }
    args->sums[number] = sum;
    vxsi_total_add(&of->totals, number, (uint32_t)of->level,
                   vxsi_popcount(word.stored & word.flag));
}

typedef struct vxsi_nvdb_fold_args {
    const vxsi_nvdb_summary *parts;
    uint64_t factor; /* parts in each sum */
    vxsi_nvdb_summary *sums;
} vxsi_nvdb_fold_args;

VXSI_ITEM_KERNEL(nvdb_fold, const vxsi_nvdb_fold_args *args, uint64_t number)
{
    vxsi_nvdb_summary sum = vxsi_nvdb_no_voxels();
    for (uint64_t i = 0; i < args->factor; i++) {
        vxsi_nvdb_summary_add(&sum, &args->parts[number * args->factor + i]);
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
