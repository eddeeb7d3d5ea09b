/* Points and directions on faces, at random but the same on every device. */
#ifndef VXSI_OPS_TRIMESH_FACE_SAMPLES_H
#define VXSI_OPS_TRIMESH_FACE_SAMPLES_H

#include "ops/trimesh/group.h"

/* The next number from 0 to 1 of a sequence that depends on its seed alone. */
VXSI_FN double vxsi_next_random(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    return (double)(vxsi_hash64(*state) >> 11) * 0x1p-53;
}

/* Of length 1 at most. */
VXSI_FN vxs_double3 vxsi_random_vector(uint64_t *state)
{
    double x = vxsi_next_random(state) - 0.5;
    double y = vxsi_next_random(state) - 0.5;
    double z = vxsi_next_random(state) - 0.5;
    return vxsi_normalized_or_zero(vxs_double3_of(x, y, z));
}

VXSI_FN vxs_double3 vxsi_random_point(vxsi_face face, uint64_t *state)
{
    double along = sqrt(vxsi_next_random(state));
    double across = vxsi_next_random(state);
    return vxsi_combination(face.corners,
                            vxs_double3_of(1 - along, along * (1 - across), along * across));
}

/* A face's share of the samples that are spread over a group's area. */
VXSI_FN uint32_t vxsi_samples_on(const vxsi_repair_view *mesh, const vxsi_group *group,
                                 vxsi_face face, double samples, uint64_t *state)
{
    return (uint32_t)(samples * vxsi_face_area(face) /
                          vxsi_max_double(vxsi_group_area(mesh, group), 1e-9) +
                      vxsi_next_random(state));
}

VXSI_FN vxs_double3 vxsi_turned_normal(const vxsi_repair_view *mesh, uint64_t face)
{
    return vxsi_scale(
        vxsi_normalized_or_zero(vxsi_face_normal(vxsi_welded_face(&mesh->welded, face))),
        mesh->turned[face] ? -1 : 1);
}

#endif
