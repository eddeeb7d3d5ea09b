/* Kernels that fit one part's arrays to those of the trimesh that it joins. */
#ifndef VXSI_GEOMETRY_JOIN_KERNELS_H
#define VXSI_GEOMETRY_JOIN_KERNELS_H

#include "geometry/color.h"
#include "kernel/totals.h"

#include <voxspan/attributes.h>

/* Maxima, as the bits of doubles. */
enum { VXSI_PART_REACH, VXSI_PART_ROUNDING, VXSI_PART_WORDS };

typedef struct vxsi_shift_positions_args {
    vxsi_totals totals;
    double shift[3];
    const float *from;
    float *to;
} vxsi_shift_positions_args;

VXSI_ITEM_KERNEL(shift_positions, const vxsi_shift_positions_args *args, uint64_t vertex)
{
    double reach = 0, rounding = 0;
    VXSI_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        double own = (double)args->from[3 * vertex + axis], exact = args->shift[axis] + own;
        float rounded = vxsi_canonical((float)exact);
        args->to[3 * vertex + axis] = rounded;
        reach = vxsi_max_double(fabs(own), reach);
        rounding = vxsi_max_double(fabs((double)rounded - exact), rounding);
    }
    vxsi_total_max(&args->totals, vertex / 128, VXSI_PART_REACH, vxsi_double_bits(reach));
    vxsi_total_max(&args->totals, vertex / 128, VXSI_PART_ROUNDING, vxsi_double_bits(rounding));
}

/* Triangles and lines are both three words. The last of a line's is its caps. */
typedef struct vxsi_shift_indices_args {
    const uint32_t *from;
    uint32_t *to;
    uint32_t shift, index_count;
} vxsi_shift_indices_args;

VXSI_ITEM_KERNEL(shift_indices, const vxsi_shift_indices_args *args, uint64_t word)
{
    args->to[word] = args->from[word] + (word % 3 < args->index_count ? args->shift : 0);
}

typedef struct vxsi_value_form {
    vxs_type type;
    uint32_t size, channels;
} vxsi_value_form;

typedef struct vxsi_convert_attribute_args {
    const char *from;
    char *to;
    const uint32_t *string_numbers; /* in the joined table, of all the parts' strings */
    uint64_t first_string;
    vxsi_value_form from_form, to_form; /* a part that lacks the attribute has no channels */
    vxs_role role;
    uint32_t blank; /* for the channels that the part lacks */
} vxsi_convert_attribute_args;

VXSI_ITEM_KERNEL(convert_attribute, const vxsi_convert_attribute_args *args, uint64_t item)
{
    vxsi_value_form old = args->from_form, form = args->to_form;
    uint32_t channel = (uint32_t)(item % form.channels);
    char *to = args->to + item * form.size;
    if (channel >= old.channels) {
        double blank = args->blank;
        vxsi_element_cast(to, form.type, &blank, VXS_TYPE_DOUBLE);
        return;
    }
    const char *from = args->from + (item / form.channels * old.channels + channel) * old.size;
    if (args->role == VXS_ROLE_STRING) {
        *(vxsi_word *)to = args->string_numbers[args->first_string + *(const vxsi_word *)from];
    } else if (old.type == form.type) {
        vxsi_element_copy(to, from, form.size);
    } else if (args->role == VXS_ROLE_COLOR) {
        double light = vxsi_color_light(from, old.type, channel);
        vxsi_element_cast(to, form.type, &light, VXS_TYPE_DOUBLE);
    } else {
        vxsi_element_cast(to, form.type, from, old.type);
    }
}

#endif
