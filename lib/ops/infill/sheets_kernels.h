/* Kernels that fill the table of distances to a periodic surface; see sheets.c. Lengths are in
 * cells. */
#ifndef VXSI_OPS_INFILL_SHEETS_KERNELS_H
#define VXSI_OPS_INFILL_SHEETS_KERNELS_H

#include "kernel/float3.h"

#include <voxspan/level_set.h>

typedef struct vxsi_wave {
    float sine, cosine;
} vxsi_wave;

/* For turns above -4. */
VXSI_FN vxsi_wave vxsi_wave_at(float turns)
{
    float rest = turns - (float)((int32_t)(turns + 4.5F) - 4);
    float sine = vxsi_sin_pi(rest), cosine = vxsi_cos_pi(rest);
    vxsi_wave wave = {2 * sine * cosine, cosine * cosine - sine * sine};
    return wave;
}

/* A function that is 0 on the surface, and its gradient by radians. */
typedef struct vxsi_nodal {
    float value;
    float x, y, z;
} vxsi_nodal;

VXSI_FN vxsi_nodal vxsi_nodal_at(vxs_infill pattern, float px, float py, float pz)
{
    vxsi_wave x = vxsi_wave_at(px), y = vxsi_wave_at(py), z = vxsi_wave_at(pz);
    vxsi_nodal f;
    if (pattern == VXS_INFILL_GYROID) {
        f.value = x.sine * y.cosine + y.sine * z.cosine + z.sine * x.cosine;
        f.x = x.cosine * y.cosine - z.sine * x.sine;
        f.y = y.cosine * z.cosine - x.sine * y.sine;
        f.z = z.cosine * x.cosine - y.sine * z.sine;
    } else if (pattern == VXS_INFILL_SCHWARZ) {
        f.value = x.cosine + y.cosine + z.cosine;
        f.x = -x.sine;
        f.y = -y.sine;
        f.z = -z.sine;
    } else {
        float even = y.sine * z.sine + y.cosine * z.cosine,
              odd = y.sine * z.cosine + y.cosine * z.sine;
        float even_slope = y.cosine * z.sine - y.sine * z.cosine,
              odd_slope = y.cosine * z.cosine - y.sine * z.sine;
        f.value = x.sine * even + x.cosine * odd;
        f.x = x.cosine * even - x.sine * odd;
        f.y = x.cosine * odd_slope + x.sine * even_slope;
        f.z = x.cosine * odd_slope - x.sine * even_slope;
    }
    return f;
}

enum { VXSI_SHEET_STARTS = 8, VXSI_SHEET_STEPS = 14 };

/* Each step is Newton's onto the surface, and all but the first and last few also slide along it
 * toward the point. Sliding is damped, since a saddle curves away from the point as well. */
VXSI_FN float vxsi_sheet_distance(vxs_infill pattern, vxs_float3 point)
{
    float x[VXSI_SHEET_STARTS], y[VXSI_SHEET_STARTS], z[VXSI_SHEET_STARTS],
        misses[VXSI_SHEET_STARTS];
    for (int i = 0; i < VXSI_SHEET_STARTS; i++) {
        float a = i & 1 ? 1.0F : -1.0F, b = i & 2 ? 1.0F : -1.0F, c = i & 4 ? 1.0F : -1.0F;
        x[i] = 0.05F * a + 0.013F * b; /* askew, to leave every plane of symmetry */
        y[i] = 0.05F * b + 0.017F * c;
        z[i] = 0.05F * c + 0.021F * a;
    }
    VXSI_ROLLED
    for (int step = 0; step < VXSI_SHEET_STEPS; step++) {
        float slide = step >= 2 && step < VXSI_SHEET_STEPS - 2 ? 0.9F : 0;
        VXSI_SIMD
        for (int i = 0; i < VXSI_SHEET_STARTS; i++) {
            vxsi_nodal f = vxsi_nodal_at(pattern, point.x + x[i], point.y + y[i], point.z + z[i]);
            float per_slope = 1 / sqrtf(f.x * f.x + f.y * f.y + f.z * f.z + 1e-12F);
            float height = vxsi_min(vxsi_max(f.value * per_slope * 0.15915494F, -0.15F), 0.15F);
            float move =
                (slide * (x[i] * f.x + y[i] * f.y + z[i] * f.z) * per_slope - height) * per_slope;
            x[i] += move * f.x - slide * x[i];
            y[i] += move * f.y - slide * y[i];
            z[i] += move * f.z - slide * z[i];
            misses[i] = fabsf(height);
        }
    }
    float least = 1;
    for (int i = 0; i < VXSI_SHEET_STARTS; i++) {
        least = vxsi_min(misses[i] < 2e-3F ? x[i] * x[i] + y[i] * y[i] + z[i] * z[i] : 1, least);
    }
    return sqrtf(least);
}

typedef struct vxsi_sheet_table_args {
    float *table;
    vxs_infill pattern;
    uint32_t bits;
} vxsi_sheet_table_args;

/* The first entry that has the same distance. Each of the surfaces is unchanged by turning the
 * axes, by inversion, and by half a cell along the diagonal. */
VXSI_FN uint32_t vxsi_first_image(uint32_t entry, uint32_t bits)
{
    uint32_t last = (1U << bits) - 1, first = entry;
    VXSI_UNROLL
    for (uint32_t image = 0; image < 4; image++) {
        uint32_t sign = image & 1 ? ~0U : 1U, shift = image >> 1 << (bits - 1);
        uint32_t x = (sign * (entry >> 2 * bits) + shift) & last,
                 y = (sign * (entry >> bits) + shift) & last, z = (sign * entry + shift) & last;
        uint32_t turns[3] = {(x << bits | y) << bits | z, (y << bits | z) << bits | x,
                             (z << bits | x) << bits | y};
        VXSI_UNROLL
        for (int i = 0; i < 3; i++) {
            first = turns[i] < first ? turns[i] : first;
        }
    }
    return first;
}

VXSI_FN vxs_float3 vxsi_entry_point(uint32_t entry, uint32_t bits)
{
    uint32_t last = (1U << bits) - 1;
    return vxsi_float3_scale(vxs_float3_of((float)(entry >> 2 * bits),
                                           (float)(entry >> bits & last), (float)(entry & last)),
                             1 / (float)(last + 1));
}

VXSI_FN void vxsi_set_entry(const vxsi_sheet_table_args *args, uint32_t entry, float distance)
{
    vxs_float3 point = vxsi_entry_point(entry, args->bits);
    args->table[entry] =
        vxsi_nodal_at(args->pattern, point.x, point.y, point.z).value < 0 ? -distance : distance;
}

VXSI_ITEM_KERNEL(search_sheet, const vxsi_sheet_table_args *args, uint64_t item)
{
    uint32_t entry = (uint32_t)item;
    if (vxsi_first_image(entry, args->bits) == entry) {
        vxs_float3 point = vxsi_entry_point(entry, args->bits);
        vxsi_set_entry(
            args, entry,
            args->pattern == VXS_INFILL_GYROID    ? vxsi_sheet_distance(VXS_INFILL_GYROID, point)
            : args->pattern == VXS_INFILL_SCHWARZ ? vxsi_sheet_distance(VXS_INFILL_SCHWARZ, point)
                                                  : vxsi_sheet_distance(VXS_INFILL_DIAMOND, point));
    }
}

VXSI_ITEM_KERNEL(mirror_sheet, const vxsi_sheet_table_args *args, uint64_t item)
{
    uint32_t first = vxsi_first_image((uint32_t)item, args->bits);
    if (first != item) {
        vxsi_set_entry(args, (uint32_t)item, fabsf(args->table[first]));
    }
}

#endif
