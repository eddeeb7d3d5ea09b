/* Trimeshes and numbers that last until the end of the case. */
#ifndef TEST_POINTS_CLOUDS_H
#define TEST_POINTS_CLOUDS_H

#include "../levelset/dense.h"

#define OPTIONS(...) (&SIZED(vxs_sdf_options, __VA_ARGS__))

static inline void release_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

static inline vxs_trimesh *trimesh_of(vxs_device_mesh *device_mesh, vxs_trimesh_data data)
{
    vxs_trimesh *trimesh = NULL;
    data.struct_size = sizeof data;
    CHECK_OK(vxs_trimesh_create(device_mesh, &data, &trimesh));
    test_defer(release_trimesh, trimesh);
    return trimesh;
}

#define POINTS(device_mesh, count, ...)                                                            \
    trimesh_of(device_mesh, (vxs_trimesh_data){.vertex_count = count, __VA_ARGS__})

static inline float *random_numbers(uint64_t seed, size_t count, double low, double high)
{
    test_random random = {seed};
    float *numbers = test_alloc(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = (float)test_random_real(&random, low, high);
    }
    return numbers;
}

#endif
