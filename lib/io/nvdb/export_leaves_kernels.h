/* Writing every byte of a leaf, and summarising it. */
#ifndef VXSI_IO_NVDB_EXPORT_LEAVES_KERNELS_H
#define VXSI_IO_NVDB_EXPORT_LEAVES_KERNELS_H

#include "io/nvdb/codes_kernels.h"
#include "io/nvdb/summary_kernels.h"

typedef struct vxsi_nvdb_write_leaves_args {
    vxsi_nvdb_output output;
    uint64_t first_ordinal, first_offset; /* of the device's leaves */
    const vxs_coord *origins;
    const vxs_mask *masks;
    vxsi_nvdb_elements elements;
    uint32_t type;
    vxsi_nvdb_shape shape;
    const uint8_t *widths; /* for FpN */
    bool keep_signs;
    vxsi_nvdb_summary *summaries;
    vxsi_totals totals;
} vxsi_nvdb_write_leaves_args;

/* The values to summarise. The form is a constant, which gives each its own loop. */
enum { VXSI_NVDB_FROM_FLOATS, VXSI_NVDB_FROM_CODES, VXSI_NVDB_FROM_ANY };

typedef struct vxsi_nvdb_voxels {
    const vxs_mask *active;
    const vxsi_nvdb_elements *elements;
    uint64_t first; /* the leaf's first element */
    const uint8_t *leaf;
    vxsi_nvdb_steps steps;
    uint32_t least, most; /* where the extremes were found */
} vxsi_nvdb_voxels;

VXSI_FN double vxsi_nvdb_voxel_number(const vxsi_nvdb_voxels *voxels, int form, uint32_t i)
{
    if (form == VXSI_NVDB_FROM_CODES) {
        return (double)vxsi_nvdb_code_value(voxels->steps,
                                            vxsi_nvdb_code_at(voxels->leaf, voxels->steps, i));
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

/* For a team: 32 numbers kept at VXSI_OWN, added by halves, as a warp does it. */
VXSI_FN double vxsi_nvdb_sum_by_halves(double own[VXSI_SHARE])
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

/* For a team: the greatest claim, and the first voxel that makes it. */
VXSI_FN uint64_t vxsi_nvdb_settle_claim(uint64_t claim, uint32_t *voxel)
{
    uint64_t best = vxsi_team_max(claim);
    *voxel = ~(uint32_t)vxsi_team_max(claim == best ? ~*voxel : 0);
    return best;
}

/* Fills in the count and the box, and returns the first active voxel. */
VXSI_FN uint32_t vxsi_nvdb_bound_leaf(vxs_coord origin, const vxs_mask *active,
                                      vxsi_nvdb_summary *summary)
{
    uint32_t xs = 0;
    uint32_t ys = 0;
    uint32_t zs = 0;
    uint64_t plane = 0;
    for (uint32_t i = 0; i < 8; i++) {
        xs |= (uint32_t)(active->words[i] != 0) << i;
        plane |= active->words[i];
        summary->count += vxsi_popcount(active->words[i]);
    }
    if (!xs) {
        return 0;
    }
    for (uint32_t i = 0; i < 8; i++, plane >>= 8) {
        ys |= (uint32_t)((plane & 255) != 0) << i;
        zs |= (uint32_t)plane & 255;
    }
    uint32_t x = vxsi_lowest_bit(xs);
    summary->box.min =
        vxsi_voxel_coord(origin, x << 6 | vxsi_lowest_bit(ys) << 3 | vxsi_lowest_bit(zs));
    summary->box.max = vxsi_voxel_coord(
        origin, vxsi_highest_bit(xs) << 6 | vxsi_highest_bit(ys) << 3 | vxsi_highest_bit(zs));
    return x << 6 | vxsi_lowest_bit(active->words[x]);
}

/* For a team. The sums are of distances from one of the values, so one pass loses little. */
VXSI_FN void vxsi_nvdb_measure(vxsi_nvdb_voxels *voxels, int form, vxsi_nvdb_summary *summary)
{
    if (!summary->count) {
        return;
    }
    double pivot = vxsi_nvdb_voxel_number(voxels, form, voxels->least);
    pivot = fabs(pivot) <= DBL_MAX ? pivot : 0;
    double sums[VXSI_SHARE] = {0};
    double squares[VXSI_SHARE] = {0};
    vxsi_nvdb_claims best = {0, 0};
    uint32_t least = voxels->least;
    uint32_t most = least;
    for (uint32_t x = 0; x < 8; x++) {
        const uint64_t own = VXSI_LANES == 1 ? UINT64_MAX : (uint64_t)0x100000001U << VXSI_LANE;
        for (uint64_t bits = voxels->active->words[x] & own; bits; bits &= bits - 1) {
            uint32_t i = x * 64 + vxsi_lowest_bit(bits);
            double number = vxsi_nvdb_voxel_number(voxels, form, i);
            vxsi_nvdb_claims claims =
                form == VXSI_NVDB_FROM_ANY
                    ? vxsi_nvdb_claims_at(voxels->elements, voxels->first + i, number)
                    : vxsi_nvdb_claims_of(number);
            least = claims.least > best.least ? i : least;
            most = claims.most > best.most ? i : most;
            best.least = claims.least > best.least ? claims.least : best.least;
            best.most = claims.most > best.most ? claims.most : best.most;
            sums[VXSI_OWN(i)] += number - pivot;
            squares[VXSI_OWN(i)] += (number - pivot) * (number - pivot);
        }
    }
    summary->claims.least = vxsi_nvdb_settle_claim(best.least, &least);
    summary->claims.most = vxsi_nvdb_settle_claim(best.most, &most);
    summary->least = vxsi_nvdb_voxel_value(voxels, form, voxels->least = least);
    summary->most = vxsi_nvdb_voxel_value(voxels, form, voxels->most = most);
    double sum = vxsi_nvdb_sum_by_halves(sums);
    double shift = sum / (double)summary->count;
    summary->mean = pivot + shift;
    summary->scatter = vxsi_max_double(0, vxsi_nvdb_sum_by_halves(squares) - sum * shift);
}

/* A leaf that cannot be quantised leaves its range in its summary, for the message. */
VXSI_FN void vxsi_nvdb_write_codes(const vxsi_nvdb_write_leaves_args *args, uint64_t number,
                                   vxsi_nvdb_voxels *voxels, uint8_t *leaf,
                                   vxsi_nvdb_summary *summary)
{
    const float *values = (const float *)args->elements.channels[0] + voxels->first;
    vxsi_nvdb_range range = vxsi_nvdb_range_of(values);
    uint32_t width = args->widths ? args->widths[number] : vxsi_nvdb_width(args->type, 0);
    if (!vxsi_nvdb_choose_steps(range, width, &voxels->steps)) {
        summary->least.words[0] = vxsi_float_bits(range.low);
        summary->most.words[0] = vxsi_float_bits(range.high);
        vxsi_total_max(&args->totals, number, VXSI_NVDB_TOTAL_BAD_LEAF,
                       ~(args->first_ordinal + number));
        return;
    }
    vxsi_nvdb_steps steps = voxels->steps;
    uint64_t error = vxsi_nvdb_store_codes(steps, values, voxels->active, args->keep_signs, leaf);
    vxsi_team_sync();
    vxsi_nvdb_measure(voxels, VXSI_NVDB_FROM_CODES, summary);
    if (VXSI_LANE != 0) {
        return;
    }
    uint64_t statistics = 0;
    if (summary->count) {
        statistics = vxsi_nvdb_code_at(leaf, steps, voxels->least) |
                     vxsi_nvdb_code_at(leaf, steps, voxels->most) << 16 |
                     (uint64_t)vxsi_nvdb_code_near(steps, summary->mean - (double)steps.minimum)
                         << 32 |
                     (uint64_t)vxsi_nvdb_code_near(steps, vxsi_nvdb_deviation(summary)) << 48;
    }
    uint8_t *scale = leaf + sizeof(vxsi_nvdb_leaf);
    vxsi_nvdb_store(scale + offsetof(vxsi_nvdb_scale, minimum), 4, vxsi_float_bits(steps.minimum));
    vxsi_nvdb_store(scale + offsetof(vxsi_nvdb_scale, quantum), 4, vxsi_float_bits(steps.quantum));
    vxsi_nvdb_store(scale + offsetof(vxsi_nvdb_scale, least), 8, statistics);
    vxsi_total_max(&args->totals, number, VXSI_NVDB_TOTAL_ERROR, error);
}

/* A bool's values as bits, and then the padding, which is all that a mask has. */
VXSI_FN void vxsi_nvdb_write_bits(const vxsi_nvdb_write_leaves_args *args, uint64_t first,
                                  uint8_t *body)
{
    uint32_t used = args->type == VXSI_NVDB_BOOL ? VXS_LEAF_VOXELS / 8 : 0;
    VXSI_TEAM_FOR (byte, args->shape.leaf.size - args->shape.leaf.body) {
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
    uint32_t size = args->shape.value_size;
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

VXSI_TEAM_KERNEL(nvdb_write_leaves, const vxsi_nvdb_write_leaves_args *args, uint64_t item)
{
    uint64_t number = args->output.first + item;
    uint8_t *leaf = vxsi_nvdb_output_node(&args->output, number);
    const vxs_mask *active = &args->masks[number];
    const vxsi_nvdb_places *places = &args->shape.leaf;
    vxsi_nvdb_summary summary = vxsi_nvdb_no_voxels();
    summary.offset = args->first_offset + vxsi_nvdb_output_offset(&args->output, number);
    summary.box.min = summary.box.max = args->origins[number];
    uint32_t first_active = vxsi_nvdb_bound_leaf(args->origins[number], active, &summary);
    vxsi_nvdb_voxels voxels = {
        active, &args->elements, number * VXS_LEAF_VOXELS, leaf, {0, 0, 0}, first_active, 0};
    bool is_quantized = vxsi_nvdb_is_quantized(args->type);
    if (is_quantized) {
        vxsi_nvdb_write_codes(args, number, &voxels, leaf, &summary);
    } else {
        vxsi_nvdb_write_values(args, voxels.first, leaf + places->body);
        if (args->elements.type == VXS_TYPE_FLOAT && args->elements.count == 1) {
            vxsi_nvdb_measure(&voxels, VXSI_NVDB_FROM_FLOATS, &summary);
        } else {
            vxsi_nvdb_measure(&voxels, VXSI_NVDB_FROM_ANY, &summary);
        }
    }
    VXSI_TEAM_FOR (x, 8) {
        vxsi_nvdb_store(leaf + offsetof(vxsi_nvdb_leaf, active) + (size_t)x * 8, 8,
                        active->words[x]);
    }
    if (VXSI_LANE != 0) {
        return;
    }
    vxs_box box = summary.box;
    uint32_t flags = (summary.count ? (uint32_t)VXSI_NVDB_NODE_HAS_BOX : 0U) |
                     (args->widths ? voxels.steps.width << VXSI_NVDB_WIDTH_SHIFT : 0U);
    vxsi_nvdb_store_coord(leaf, box.min);
    vxsi_nvdb_store(leaf + offsetof(vxsi_nvdb_leaf, extent), 4,
                    (uint32_t)(box.max.x - box.min.x) | (uint32_t)(box.max.y - box.min.y) << 8 |
                        (uint32_t)(box.max.z - box.min.z) << 16 | flags << 24);
    if (!is_quantized && args->elements.size > 1) {
        vxsi_nvdb_clear(leaf, places->least, places->body);
        vxsi_nvdb_summary_store(&summary, &args->shape, places, leaf);
    }
    args->summaries[number] = summary;
}

#endif
