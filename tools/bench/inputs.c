#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"

#include <voxspan/read.h>
#include <voxspan/shapes.h>

enum { CHUNK_VOXELS = 1 << 21, GATHER_VOXELS = 256 };

vxs_status make_sphere(const bench_inputs *inputs, vxs_grid **sphere)
{
    vxs_shape_options options = {
        .struct_size = sizeof options, .voxel_size = 1, .band = SPHERE_BAND};
    if (!inputs->resolution) {
        return vxs_shape_sphere(inputs->device_mesh, inputs->radius, &options, sphere);
    }
    options.voxel_size = 1.0 / inputs->resolution;
    options.center[0] = options.center[1] = options.center[2] = ENRIGHT_CENTER;
    return vxs_shape_sphere(inputs->device_mesh, ENRIGHT_RADIUS, &options, sphere);
}

bool need_grid(bench_inputs *inputs)
{
    inputs->statistics.struct_size = sizeof inputs->statistics;
    return inputs->grid ||
           (succeeded((inputs->side ? make_scan : make_sphere)(inputs, &inputs->grid)) &&
            succeeded(vxs_grid_statistics(inputs->grid, &inputs->statistics)) &&
            (!inputs->radius || check_sphere_statistics(&inputs->statistics, inputs->radius)) &&
            find_probes(inputs));
}

float label_of(vxs_coord at)
{
    return (float)(at.x + 17.0 * at.y + 289.0 * at.z);
}

/* A scrambling of 0 to count - 1 that needs no state, so threads can share the shuffle. Each round
 * permutes the numbers of that many bits, and those past count go round again. */
static uint64_t shuffled_position(uint64_t position, uint64_t count, int bits)
{
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    do {
        for (int round = 0; round < 3; round++) {
            position = (position * UINT64_C(0x9e3779b97f4a7c15) + 1) & mask;
            position ^= position >> (bits / 2);
        }
    } while (position >= count);
    return position;
}

static void shuffle_chunk(const vxs_coord *ordered, uint64_t count, uint64_t first, uint64_t size,
                          vxs_coord *coords, float *values)
{
    int bits = 64 - __builtin_clzll(count);
#pragma omp parallel for
    for (uint64_t start = 0; start < size; start += GATHER_VOXELS) {
        /* With the positions known first, the cache misses overlap. */
        uint64_t positions[GATHER_VOXELS];
        uint64_t gathered = size - start < GATHER_VOXELS ? size - start : GATHER_VOXELS;
        for (uint64_t i = 0; i < gathered; i++) {
            positions[i] = shuffled_position(first + start + i, count, bits);
        }
        for (uint64_t i = 0; i < gathered; i++) {
            coords[start + i] = ordered[positions[i]];
            values[start + i] = label_of(coords[start + i]);
        }
    }
}

static bool upload_shuffled(bench_inputs *inputs, const vxs_coord *ordered, uint64_t count)
{
    vxs_coord *coords = allocate(CHUNK_VOXELS, sizeof *coords);
    float *values = allocate(CHUNK_VOXELS, sizeof *values);
    bool ok = true;
    for (uint64_t first = 0; ok && first < count; first += CHUNK_VOXELS) {
        uint64_t size = count - first < CHUNK_VOXELS ? count - first : CHUNK_VOXELS;
        shuffle_chunk(ordered, count, first, size, coords, values);
        ok = succeeded(vxs_array_write(inputs->coords, first, size, coords, VXS_MEMORY_HOST)) &&
             succeeded(vxs_array_write(inputs->values, first, size, values, VXS_MEMORY_HOST));
    }
    free(coords);
    free(values);
    return ok;
}

bool need_shuffled_voxels(bench_inputs *inputs)
{
    if (inputs->coords) {
        return true;
    }
    uint64_t count = inputs->statistics.active_voxels;
    const uint64_t counts[VXS_MAX_DEVICES] = {count};
    const vxs_array_options on_first_device = {sizeof on_first_device, .counts = counts};
    if (!succeeded(vxs_array_create(inputs->device_mesh, count, sizeof(vxs_coord), &on_first_device,
                                    &inputs->coords)) ||
        !succeeded(vxs_array_create(inputs->device_mesh, count, sizeof(float), &on_first_device,
                                    &inputs->values))) {
        return false;
    }
    vxs_coord *ordered = allocate(count, sizeof *ordered);
    bool ok = succeeded(vxs_grid_to_voxels(inputs->grid, count, ordered, NULL, VXS_MEMORY_HOST,
                                           &count)) &&
              upload_shuffled(inputs, ordered, count);
    free(ordered);
    return ok;
}

void release_inputs(bench_inputs *inputs)
{
    vxs_grid_release(inputs->grid);
    vxs_trimesh_release(inputs->trimesh);
    vxs_array_release(inputs->coords);
    vxs_array_release(inputs->values);
}
