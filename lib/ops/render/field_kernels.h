/* Kernels that reduce any grid to the one float that a picture shows, and find where that lies. */
#ifndef VXSI_OPS_RENDER_FIELD_KERNELS_H
#define VXSI_OPS_RENDER_FIELD_KERNELS_H

#include "base/vector.h"
#include "kernel/cells.h"
#include "kernel/element.h"
#include "kernel/math.h"
#include "kernel/totals.h"

typedef enum vxsi_field_kind {
    VXSI_FIELD_VALUES, /* as they are, with NaN for all that is not finite */
    VXSI_FIELD_ACTIVE, /* the same, and NaN where inactive too */
    VXSI_FIELD_FOG,    /* 0 where inactive, negative or NaN */
    VXSI_FIELD_HEAT,   /* 0 where negative or NaN */
    VXSI_FIELD_SURFACE /* negative inside, and never 0 */
} vxsi_field_kind;

typedef struct vxsi_field_rule {
    vxsi_field_kind kind;
    double iso, outward; /* a surface's field is (value - iso) outward */
} vxsi_field_rule;

/* Differences of such values, and their sums, are still finite. */
#define VXSI_FIELD_LIMIT 1e36

VXSI_FN float vxsi_field_value(vxsi_field_rule rule, double value, bool active)
{
    if (rule.kind == VXSI_FIELD_ACTIVE && !active) {
        return vxsi_canonical(NAN);
    }
    if (rule.kind == VXSI_FIELD_VALUES || rule.kind == VXSI_FIELD_ACTIVE) {
        return vxsi_canonical((float)value + ((float)value - (float)value));
    }
    if (rule.kind != VXSI_FIELD_SURFACE) {
        bool counts = value > 0 && (active || rule.kind == VXSI_FIELD_HEAT);
        return counts ? (float)vxsi_min_double(value, VXSI_FIELD_LIMIT) : 0;
    }
    value = (value - rule.iso) * rule.outward;
    float size = (float)vxsi_min_double(vxsi_max_double(fabs(value), 1e-36), VXSI_FIELD_LIMIT);
    return value < 0 ? -size : size;
}

typedef struct vxsi_flatten_field_args {
    vxsi_field_rule rule;
    vxs_type type;
    uint32_t element_size, channel_count;
    const char *channels[VXS_VIEW_CHANNELS];
    const vxs_mask *masks; /* NULL if the elements are tiles */
    const vxs_tile *tiles;
    float *field;
} vxsi_flatten_field_args;

VXSI_FN double vxsi_flattened(const vxsi_flatten_field_args *args, uint64_t element)
{
    double number = 0;
    double square = 0;
    for (uint32_t c = 0; c < args->channel_count; c++) {
        number = vxsi_element_number(args->channels[c] + element * args->element_size, args->type);
        square += number * number;
    }
    return args->channel_count > 1 ? sqrt(square) : number;
}

VXSI_ITEM_KERNEL(flatten_field, const vxsi_flatten_field_args *args, uint64_t element)
{
    bool active = args->masks ? vxs_mask_test(&args->masks[element / VXS_LEAF_VOXELS],
                                              (uint32_t)element % VXS_LEAF_VOXELS)
                              : element >= VXSI_FIRST_STORED_TILE &&
                                    args->tiles[element - VXSI_FIRST_STORED_TILE].active;
    args->field[element] = vxsi_field_value(args->rule, vxsi_flattened(args, element), active);
}

/* The sums are a histogram of the positive values by their leading bits, four bins to an octave.
 * The maxima are how far matter reaches in some directions, as ordered integers. */
enum { VXSI_BIN_SHIFT = 21, VXSI_BINS = 1024, VXSI_REACH_DIRECTIONS = 10 };

typedef struct vxsi_reduce_field_args {
    vxsi_totals totals;
    vxs_double3 directions[VXSI_REACH_DIRECTIONS];
    bool is_surface;
    float background;
    const float *field;
    const vxs_coord *origins; /* NULL if the items are stored tiles, and not slabs of leaves */
    const vxs_tile *tiles;
    uint64_t first;
} vxsi_reduce_field_args;

VXSI_FN bool vxsi_is_matter(const vxsi_reduce_field_args *args, float value)
{
    return args->is_surface ? (value < 0) != (args->background < 0) : value > 0;
}

/* Which of 64 values are matter. Fog goes into the bins, a run of like values at a time. */
VXSI_FN uint64_t vxsi_reduce_slab(const vxsi_reduce_field_args *args, uint64_t slab)
{
    uint64_t matter = 0;
    uint32_t bin = 0;
    uint32_t run = 0;
    for (uint32_t i = 0; i < 64; i++) {
        float value = args->field[slab * 64 + i];
        matter |= (uint64_t)vxsi_is_matter(args, value) << i;
        if (!args->is_surface && value > 0) {
            if (vxsi_float_bits(value) >> VXSI_BIN_SHIFT != bin) {
                vxsi_total_add(&args->totals, slab, bin, run);
                bin = vxsi_float_bits(value) >> VXSI_BIN_SHIFT;
                run = 0;
            }
            run++;
        }
    }
    vxsi_total_add(&args->totals, slab, bin, run);
    return matter;
}

VXSI_FN double vxsi_slab_reach(uint64_t matter, vxs_double3 direction)
{
    double reach = -1e300;
    for (uint32_t y = 0; y < 8; y++) {
        uint64_t row = matter >> 8 * y & 0xff;
        if (row) {
            uint32_t z = direction.z > 0 ? vxsi_highest_bit(row) : vxsi_lowest_bit(row);
            reach = vxsi_max_double(y * direction.y + z * direction.z, reach);
        }
    }
    return reach;
}

VXSI_ITEM_KERNEL(reduce_field, const vxsi_reduce_field_args *args, uint64_t item)
{
    vxs_double3 origin;
    uint64_t matter = 0;
    double side = 0;
    if (args->origins) {
        matter = vxsi_reduce_slab(args, item);
        origin = vxsi_coord_vector(vxsi_voxel_coord(args->origins[item / 8], item % 8 * 64));
    } else {
        vxs_tile tile = args->tiles[args->first + item];
        float value = args->field[VXSI_FIRST_STORED_TILE + args->first + item];
        matter = vxsi_is_matter(args, value);
        origin = vxsi_coord_vector(tile.origin);
        side = tile.side - 1;
        if (matter && !args->is_surface) {
            vxsi_total_add(&args->totals, item, vxsi_float_bits(value) >> VXSI_BIN_SHIFT,
                           (uint64_t)tile.side * tile.side * tile.side);
        }
    }
    for (uint32_t i = 0; matter && i < VXSI_REACH_DIRECTIONS; i++) {
        vxs_double3 direction = args->directions[i];
        vxs_double3 ahead = vxsi_max3(direction, vxs_double3_of(0, 0, 0));
        double reach = vxsi_dot(origin, direction) + vxsi_slab_reach(matter, direction) +
                       side * (ahead.x + ahead.y + ahead.z);
        vxsi_total_max(&args->totals, item, VXSI_BINS + i, vxsi_ordered(reach));
    }
}

#endif
