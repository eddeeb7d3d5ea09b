/* Kernels that find the surface where a volume crosses an iso-value. */
#ifndef VXSI_OPS_LEVELSET_VOLUME_KERNELS_H
#define VXSI_OPS_LEVELSET_VOLUME_KERNELS_H

#include "field/eikonal.h"

typedef struct vxsi_subtract_iso_args {
    const float *from;
    float *to;
    float iso;
    float sign; /* -1 if the inside is above the iso-value */
} vxsi_subtract_iso_args;

/* Negative inside. Never -0, and never NaN, which is outside. */
VXSI_FN float vxsi_minus_iso(float value, float iso, float sign)
{
    float phi = (value - iso) * sign + 0.0F;
    return phi == phi ? phi : INFINITY;
}

VXSI_ITEM_KERNEL(subtract_iso, const vxsi_subtract_iso_args *args, uint64_t item)
{
    args->to[item] = vxsi_minus_iso(args->from[item], args->iso, args->sign);
}

typedef struct vxsi_seed_crossings_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
} vxsi_seed_crossings_args;

/* A linear field stays within 3 of the scale, so the limit only mutes outliers. An infinity puts
 * the surface halfway to it. */
VXSI_FN float vxsi_scaled_phi(float phi, float scale)
{
    uint32_t sign = vxsi_float_bits(phi) & 0x80000000U;
    float size = vxsi_min(fabsf(phi) / scale, fabsf(phi) > FLT_MAX ? 1.0F : 4.0F);
    float least = vxsi_bits_float(sign >> 2); /* 2^-63 inside, which must not become -0 */
    return vxsi_bits_float(vxsi_float_bits(vxsi_max(size, least)) | sign);
}

/* Seeds as for a level set. So that no square overflows or vanishes, the values are first divided
 * by the largest finite one among the voxel and its neighbours of the other sign. */
VXSI_STENCIL_KERNEL(seed_crossings, float, VXSI_BOX, 1, const vxsi_seed_crossings_args *args,
                    vxsi_patch patch)
{
    uint32_t own = vxsi_float_bits(vxsi_at(patch, 0, 0, 0));
    uint32_t largest = 0;
    float scaled[VXSI_NEIGHBOURS];
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        scaled[i] = vxsi_at(patch, step.x, step.y, step.z);
        uint32_t bits = vxsi_float_bits(scaled[i]);
        uint32_t counts = i == VXSI_CENTRE ? 1 : (bits ^ own) >> 31;
        uint32_t size = bits << 1 >> 1 & (0 - (counts & (bits << 1 < 0xff000000U)));
        largest = size > largest ? size : largest;
    }
    float scale = largest ? vxsi_bits_float(largest) : 1;
    /* The other neighbours give only their signs. */
    scaled[VXSI_CENTRE] = vxsi_scaled_phi(scaled[VXSI_CENTRE], scale);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        int stride = axis == 0 ? 9 : axis == 1 ? 3 : 1;
        scaled[VXSI_CENTRE - stride] = vxsi_scaled_phi(scaled[VXSI_CENTRE - stride], scale);
        scaled[VXSI_CENTRE + stride] = vxsi_scaled_phi(scaled[VXSI_CENTRE + stride], scale);
    }
    vxsi_patch local = {scaled + VXSI_CENTRE, 9, 3, patch.at, patch.voxel, 0};
    return vxsi_seed_distance(&args->units, local);
}

#endif
