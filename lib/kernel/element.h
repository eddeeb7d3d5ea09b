/* Elements of any type and size: moving, comparing and converting them. */
#ifndef VXSI_KERNEL_ELEMENT_H
#define VXSI_KERNEL_ELEMENT_H

#include "kernel/half.h"
#include "kernel/team.h"
#include "kernel/types.h"

/* Four bytes of any type. */
typedef uint32_t __attribute__((may_alias)) vxsi_word;

VXSI_FN bool vxsi_are_words(const void *a, const void *b, uint32_t size)
{
    return (((uintptr_t)a | (uintptr_t)b | size) & 3) == 0;
}

VXSI_FN void vxsi_element_copy(void *to, const void *from, uint32_t size)
{
    if (size == 4 && vxsi_are_words(to, from, size)) {
        *(vxsi_word *)to = *(const vxsi_word *)from;
        return;
    }
    for (uint32_t i = 0; i < size; i++) {
        ((char *)to)[i] = ((const char *)from)[i];
    }
}

VXSI_FN bool vxsi_element_same(const void *a, const void *b, uint32_t size)
{
    if (size == 4 && vxsi_are_words(a, b, size)) {
        return *(const vxsi_word *)a == *(const vxsi_word *)b;
    }
    bool same = true;
    for (uint32_t i = 0; i < size; i++) {
        same &= ((const char *)a)[i] == ((const char *)b)[i];
    }
    return same;
}

#define VXSI_LOAD_INTEGER(type, name, c_type, ...)                                                 \
    case type:                                                                                     \
        return (double)*(const c_type *)element;

/* For every type but VXS_TYPE_BYTES. An int64 beyond 2^53 is rounded. */
VXSI_FN double vxsi_element_number(const void *element, vxs_type type)
{
    switch (type) {
    case VXS_TYPE_FLOAT:
        return (double)*(const float *)element;
    case VXS_TYPE_DOUBLE:
        return *(const double *)element;
    case VXS_TYPE_HALF:
        return (double)vxsi_half_to_float(*(const uint16_t *)element);
        VXSI_INTEGER_TYPES(VXSI_LOAD_INTEGER)
    default:
        return *(const uint8_t *)element != 0;
    }
}

/* How far apart two elements are: 0 for two NaNs, infinity for one, or for unlike bytes. */
VXSI_FN double vxsi_element_distance(const void *a, const void *b, vxs_type type, uint32_t size)
{
    const double infinity = vxsi_bits_double(0x7ff0000000000000U);
    if (vxsi_element_same(a, b, size)) {
        return 0;
    }
    if (type == VXS_TYPE_BYTES) {
        return infinity;
    }
    if (type == VXS_TYPE_INT64) {
        uint64_t difference = *(const uint64_t *)a - *(const uint64_t *)b;
        return (double)(*(const int64_t *)a > *(const int64_t *)b ? difference : 0 - difference);
    }
    double x = vxsi_element_number(a, type);
    double y = vxsi_element_number(b, type);
    if (x != x || y != y) {
        return x != x && y != y ? 0 : infinity;
    }
    return fabs(x - y);
}

/* Rounds to odd, so that rounding the result again, to half, is as good as rounding once. */
VXSI_FN float vxsi_narrow_to_odd(double number)
{
    float nearest = vxsi_canonical((float)number);
    if ((double)nearest == number || number != number) {
        return nearest;
    }
    uint32_t toward_zero = vxsi_float_bits(nearest) - (fabs((double)nearest) > fabs(number));
    return vxsi_bits_float(toward_zero | 1);
}

/* Rounds toward zero and clamps. NaN gives 0. */
VXSI_FN int64_t vxsi_saturate(double number, int64_t min, int64_t max)
{
    if (number >= (double)max) {
        return max;
    }
    if (number <= (double)min) {
        return min;
    }
    return number != number ? 0 : (int64_t)number;
}

#define VXSI_STORE_INTEGER(type, name, c_type, kind, min, max)                                     \
    case type:                                                                                     \
        *(c_type *)to = (c_type)vxsi_saturate(number, min, max);                                   \
        break;

/* Between two different numeric types. An int64 goes straight to a float, so it is rounded once. */
VXSI_FN void vxsi_element_cast(void *to, vxs_type to_type, const void *from, vxs_type from_type)
{
    double number = vxsi_element_number(from, from_type);
    switch (to_type) {
    case VXS_TYPE_FLOAT:
        *(float *)to = from_type == VXS_TYPE_INT64 ? (float)*(const int64_t *)from
                                                   : vxsi_canonical((float)number);
        break;
    case VXS_TYPE_DOUBLE:
        *(double *)to = vxsi_canonical_double(number);
        break;
    case VXS_TYPE_HALF:
        *(uint16_t *)to = vxsi_float_to_half(vxsi_narrow_to_odd(number));
        break;
        VXSI_INTEGER_TYPES(VXSI_STORE_INTEGER)
    default:
        *(uint8_t *)to = number != 0;
    }
}

/* For a team. All of a lane's loads come before its stores, to keep them in flight together. */
VXSI_FN void vxsi_leaf_copy(void *to, const void *from, uint32_t element_size)
{
    if (VXSI_LANES == 1) {
        memcpy(to, from, (size_t)VXS_LEAF_VOXELS * element_size);
    } else if (element_size == 4) {
        vxsi_quad quads[128 / VXSI_LANES];
        VXSI_UNROLL
        for (uint32_t i = 0; i < 128 / VXSI_LANES; i++) {
            quads[i] = vxsi_quad_load((const vxsi_quad *)from + i * VXSI_LANES + VXSI_LANE);
        }
        VXSI_UNROLL
        for (uint32_t i = 0; i < 128 / VXSI_LANES; i++) {
            vxsi_quad_store((vxsi_quad *)to + i * VXSI_LANES + VXSI_LANE, quads[i]);
        }
    } else {
        VXSI_TEAM_FOR (i, 32 * element_size) {
            vxsi_quad_store((vxsi_quad *)to + i, vxsi_quad_load((const vxsi_quad *)from + i));
        }
    }
}

/* For a team. */
VXSI_FN void vxsi_leaf_fill(void *to, const void *element, uint32_t element_size)
{
    if (element_size == 4) {
        vxsi_quad quad = vxsi_quad_of(vxsi_bits_float(*(const vxsi_word *)element));
        VXSI_TEAM_FOR (i, 128) {
            vxsi_quad_store((vxsi_quad *)to + i, quad);
        }
        return;
    }
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        vxsi_element_copy((char *)to + (size_t)i * element_size, element, element_size);
    }
}

/* For a team: whether any voxel of a float leaf differs from the given state or bits. */
VXSI_FN bool vxsi_leaf_varies(const vxs_mask *mask, bool active, const float *values, uint32_t bits)
{
    uint32_t differences = 0;
    VXSI_TEAM_FOR (i, 8) {
        differences |= mask->words[i] != (active ? UINT64_MAX : 0);
    }
    if (!vxsi_team_any(differences)) {
        VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
            differences |= vxsi_float_bits(values[i]) ^ bits;
        }
    }
    return vxsi_team_any(differences);
}

#endif
