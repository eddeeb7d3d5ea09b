/* Level-set kernels work in voxels, so that a result does not depend on the scale of the world. */
#ifndef VXSI_FIELD_BAND_UNITS_H
#define VXSI_FIELD_BAND_UNITS_H

#include "grid/marks.h"
#include "kernel/stencil.h"
#include "kernel/team.h"

#include <float.h>

/* A voxel here is the shortest voxel side. */
typedef struct vxsi_band_units {
    float voxel, per_voxel;
    float background;
    float sides[3];   /* in voxels */
    float weights[3]; /* one over each side, squared */
} vxsi_band_units;

/* A distance in voxels as a value on the given side. Inside is below 0, so it is never -0. */
VXSI_FN float vxsi_band_value(const vxsi_band_units *units, float voxels, bool inside)
{
    float value = vxsi_min(voxels * units->voxel, units->background);
    return inside ? -vxsi_max(value, FLT_MIN) : vxsi_max(value, 0);
}

/* Whether no voxel is active, as in a margin of leaves. For a team. */
VXSI_FN bool vxsi_is_blank(const vxs_mask *mask)
{
    uint64_t states = 0;
    VXSI_TEAM_FOR (x, 8) {
        states |= mask->words[x];
    }
    return !vxsi_team_any(states != 0);
}

/* The states of the voxels with one x: whether each is inside. For a team. */
VXSI_FN uint64_t vxsi_inside_states(const float *plane)
{
    uint32_t low = 0;
    uint32_t high = 0;
    VXSI_VOTE(low, bit, plane[bit] < 0);
    VXSI_VOTE(high, bit, (plane + 32)[bit] < 0);
    return low | (uint64_t)high << 32;
}

#endif
