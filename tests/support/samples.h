/* Small grids and arrays that many tests need. All last until the end of the case. */
#ifndef TEST_SUPPORT_SAMPLES_H
#define TEST_SUPPORT_SAMPLES_H

#include "test.h"

/* A float grid with one active voxel and a background of 0. */
vxs_grid *test_one_voxel(vxs_device_mesh *device_mesh, vxs_coord at, float value);

/* A float grid of that many leaves, with one active voxel of 1 in each, side by side along z. */
vxs_grid *test_row_of_leaves(vxs_device_mesh *device_mesh, size_t count);

/* A model of float leaves and of tiles of every side and state. */
test_model *test_mixed_model(uint64_t seed, uint32_t channels);

/* Such a model for each number from 0 up, covering every type and odd element sizes; then NULL. */
test_model *test_model_of_type(size_t number, uint32_t largest_tile);

/* A float model with that background and nothing stored. */
test_model *test_float_model(float background);

float test_float_at(const test_model *model, vxs_coord at);

/* Memory that is passed to the library as host or as device memory. */
typedef struct test_buffer {
    void *data;
    vxs_array *array; /* NULL on the host */
    size_t size;
} test_buffer;

/* With a copy of contents, unless that is NULL. */
test_buffer test_buffer_create(vxs_device_mesh *device_mesh, vxs_memory memory,
                               const void *contents, size_t size);

/* Its present contents, on the host. */
const void *test_buffer_read(test_buffer buffer);

#endif
