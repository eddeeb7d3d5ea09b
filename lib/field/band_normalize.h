/* One upwind step of the reinitialisation equation at a voxel, for the kernels that track a band.
 */
#ifndef VXSI_FIELD_BAND_NORMALIZE_H
#define VXSI_FIELD_BAND_NORMALIZE_H

#include "field/band_units.h"
#include "field/weno.h"

/* Longer steps restore the slope sooner, but wear thin features away. */
#define VXSI_NORMALIZE_STEP 0.3F

/* The largest value that a voxel beside the surface may keep, if the band is to stay closed. */
VXSI_FN float vxsi_surface_limit(const vxsi_band_units *units)
{
    return 0.75F * units->background;
}

VXSI_FN bool vxsi_is_beside_surface(vxsi_patch patch)
{
    uint32_t signs = 0;
    VXSI_UNROLL
    for (int face = 0; face < 6; face++) {
        signs |= vxsi_float_bits(vxsi_along(patch, face / 2, face % 2 ? 1 : -1)) ^
                 vxsi_float_bits(vxsi_at(patch, 0, 0, 0));
    }
    return (int32_t)signs < 0;
}

VXSI_FN float vxsi_within_one(float value)
{
    return vxsi_min(vxsi_max(value, 0), 1);
}

/* The weight, from 0 to 1, scales the step. */
VXSI_FN float vxsi_normalize(vxsi_patch patch, float per_voxel, float surface_limit, float weight,
                             bool weno)
{
    float value = vxsi_at(patch, 0, 0, 0);
    float phi = value * per_voxel;
    float step = VXSI_NORMALIZE_STEP * weight;
    float squared = vxsi_gradient_squared(patch, per_voxel, value > 0, weno);
    float shrink = step * (sqrtf(squared) - 1) / sqrtf(fmaf(phi, phi, squared) + 1e-12F);
    float result = fmaf(-shrink, value, value);
    result = step > 0 ? result : value;
    float limit = value < 0 ? -surface_limit : surface_limit;
    return (vxsi_is_beside_surface(patch) & (fabsf(result) > surface_limit)) ? limit : result;
}

#endif
