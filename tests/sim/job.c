#include "job.h"

#include <stdio.h>
#include <stdlib.h>

test_warnings test_warned;

static bool is_simulating;

static void finish_simulation(void *unused)
{
    (void)unused;
    is_simulating = false;
    test_simulator_check(true);
}

void test_end_simulation(void)
{
    while (is_simulating) {
        test_release_latest();
    }
}

const sim_control *test_simulate(const char *settings)
{
    test_end_simulation();
    test_context("on %s", settings);
    const sim_control *control = test_simulator_start(settings);
    test_warned = (test_warnings){0};
    is_simulating = true;
    test_defer(finish_simulation, NULL);
    return control;
}

vxs_device_mesh_options test_gpu_options(vxs_device_mesh_options options)
{
    CHECK(is_simulating);
    options.struct_size = sizeof options;
    options.min_leaves_per_device = 1;
    return test_listening(options, &test_warned);
}

vxs_device_mesh *test_make_gpus(vxs_device_mesh_options options)
{
    return test_make_device_mesh(&options);
}

vxs_device_mesh *test_make_cpu(void)
{
    return test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .threads = 1));
}

vxs_device_info test_device(vxs_device_mesh *device_mesh, uint32_t device)
{
    vxs_device_info info = {.struct_size = sizeof info};
    CHECK_OK(vxs_device_mesh_describe_device(device_mesh, device, &info));
    return info;
}

vxs_segment test_segment(const vxs_grid *grid, uint32_t device)
{
    vxs_segment segment = {.struct_size = sizeof segment};
    CHECK_OK(vxs_grid_segment(grid, 0, device, &segment));
    return segment;
}

/* Two voxels in each leaf, one of them against the next leaf. */
static vxs_status build(vxs_device_mesh *device_mesh, uint32_t leaves, vxs_grid **grid)
{
    vxs_voxels voxels = {.struct_size = sizeof voxels, .count = 2 * leaves};
    vxs_coord *coords = calloc(voxels.count, sizeof *coords);
    float *values = calloc(voxels.count, sizeof *values);
    for (int32_t i = 0; coords && values && i < (int32_t)voxels.count; i++) {
        coords[i] = (vxs_coord){3 + i % 2, 4, 8 + 4 * i + 3};
        values[i] = (float)(i % 13 + 1);
    }
    voxels.coords = coords;
    voxels.values = values;
    vxs_status status = vxs_grid_from_voxels(device_mesh, NULL, &voxels, grid);
    free(coords);
    free(values);
    return status;
}

static void mix_in(uint64_t *fingerprint, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        *fingerprint = test_mix(*fingerprint ^ word);
    }
}

static vxs_status read_back(const vxs_grid *grid, uint64_t *fingerprint)
{
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    VXSI_TRY(vxs_grid_statistics(grid, &statistics));
    uint64_t count = vxs_grid_leaf_count(grid);
    size_t size = count * (sizeof(vxs_mask) + LEAF_BYTES + sizeof(vxs_coord));
    vxs_mask *masks = calloc(size, 1);
    if (!masks) {
        return VXS_ERROR_MEMORY;
    }
    float *values = (float *)(masks + count);
    vxs_coord *origins = (vxs_coord *)(values + count * VXS_LEAF_VOXELS);
    vxs_status status = vxs_grid_read_leaves(grid, 0, count, origins, masks);
    status = status == VXS_OK ? vxs_grid_read_values(grid, 0, 0, count, values) : status;
    *fingerprint = statistics.active_voxels;
    mix_in(fingerprint, masks, size);
    mix_in(fingerprint, &statistics.bbox, sizeof statistics.bbox);
    mix_in(fingerprint, statistics.min, sizeof(double));
    mix_in(fingerprint, statistics.max, sizeof(double));
    mix_in(fingerprint, statistics.mean, sizeof(double));
    free(masks);
    return status;
}

VXSI_DEFINE_OWNED(vxs_grid, vxs_grid_release)

vxs_status test_job(vxs_device_mesh *device_mesh, uint32_t leaves, uint64_t *fingerprint)
{
    VXSI_OWNED(vxs_grid) built = NULL;
    VXSI_OWNED(vxs_grid) dilated = NULL;
    VXSI_OWNED(vxs_grid) blurred = NULL;
    VXSI_TRY(build(device_mesh, leaves, &built));
    VXSI_TRY(vxs_grid_dilate(built, 1, NULL, &dilated));
    VXSI_TRY(vxs_grid_blur(dilated, (vxs_length){0.6, true}, NULL, &blurred));
    return read_back(blurred, fingerprint);
}

void test_check_job(vxs_device_mesh *device_mesh, uint32_t leaves)
{
    uint64_t found = 0;
    uint64_t expected = 0;
    CHECK_OK(test_job(test_make_cpu(), leaves, &expected));
    CHECK_OK(test_job(device_mesh, leaves, &found));
    CHECK_EQUAL(found, expected);
}
