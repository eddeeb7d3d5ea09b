/* Cases on a scan: a cube of uniform noise, which tests/bench/peers/scans.py makes too. */
#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/describe.h"

#include <math.h>
#include <voxspan/voxspan.h>

enum { SIGMA = 2, BLUR_RADIUS = 4 * SIGMA, SCAN_PROBES = 256 };

static const double blur_tolerance = 1e-5;
static const double distance_tolerance = 1e-6;

/* Above 0 and below 1: a hash of the voxel's number, z fastest. */
static float noise(uint64_t number)
{
    uint32_t bits = (uint32_t)number + 1;
    for (int round = 0; round < 3; round++) {
        bits *= 0x9e3779b1U;
        bits ^= bits >> 15;
    }
    return (float)(bits >> 8 | 1) * 0x1p-24F;
}

static vxs_status record_box(vxs_metadata *metadata, vxs_box box)
{
    const vxs_metadata_entry min = {VXS_DENSE_MIN, "vec3i", &box.min, sizeof box.min};
    const vxs_metadata_entry max = {VXS_DENSE_MAX, "vec3i", &box.max, sizeof box.max};
    vxs_status status = vxs_metadata_set(metadata, &min);
    return status == VXS_OK ? vxs_metadata_set(metadata, &max) : status;
}

vxs_status make_scan(const bench_inputs *inputs, vxs_grid **scan)
{
    int32_t last = inputs->side - 1;
    const vxs_dense dense = {.struct_size = sizeof dense, .box = {{0, 0, 0}, {last, last, last}}};
    uint64_t count = (uint64_t)inputs->side * (uint64_t)inputs->side * (uint64_t)inputs->side;
    float *values = allocate(count, sizeof *values);
#pragma omp parallel for
    for (uint64_t i = 0; i < count; i++) {
        values[i] = noise(i);
    }
    vxs_metadata *metadata = NULL;
    vxs_status status = vxs_metadata_create(NULL, &metadata);
    status = status == VXS_OK ? record_box(metadata, dense.box) : status;
    const vxs_grid_desc desc = {.struct_size = sizeof desc, .metadata = metadata};
    if (status == VXS_OK) {
        status = vxs_grid_from_dense(inputs->device_mesh, &desc, &dense, values, scan);
    }
    vxs_metadata_release(metadata);
    free(values);
    return status;
}

/* A grid's values within a radius of a voxel. Beyond the scan's faces, those on them repeat. */
typedef struct window {
    int32_t radius;
    size_t count; /* the voxel's own is the middle one */
    float *values;
} window;

static vxs_coord window_offset(const window *around, size_t i)
{
    size_t side = 2 * (size_t)around->radius + 1;
    return vxs_coord_of((int32_t)(i / side / side) - around->radius,
                        (int32_t)(i / side % side) - around->radius,
                        (int32_t)(i % side) - around->radius);
}

static double squared_length(vxs_coord step)
{
    return (double)step.x * step.x + (double)step.y * step.y + (double)step.z * step.z;
}

static int32_t clamped(int32_t position, int32_t side)
{
    return position < 0 ? 0 : position < side ? position : side - 1;
}

/* The caller frees the values, even after a failure. */
static bool read_window(const vxs_grid *grid, int32_t side, vxs_coord at, int32_t radius,
                        window *around)
{
    size_t width = 2 * (size_t)radius + 1;
    *around = (window){.radius = radius, .count = width * width * width};
    around->values = allocate(around->count, sizeof(float));
    vxs_coord *coords = allocate(around->count, sizeof *coords);
    for (size_t i = 0; i < around->count; i++) {
        vxs_coord step = window_offset(around, i);
        coords[i] = vxs_coord_of(clamped(at.x + step.x, side), clamped(at.y + step.y, side),
                                 clamped(at.z + step.z, side));
    }
    bool ok = succeeded(
        vxs_grid_get_voxels(grid, around->count, coords, around->values, NULL, VXS_MEMORY_HOST));
    free(coords);
    return ok;
}

/* Voxels from all over the scan, some on its faces. */
static vxs_coord probe(const trial *self, size_t number)
{
    return self->inputs->probes[number * (PROBE_COUNT / SCAN_PROBES)];
}

static bool calculate(const vxs_grid *grid, const char *text, vxs_grid **result)
{
    vxs_expression *expression = NULL;
    bool ok = succeeded(vxs_expression_compile(text, NULL, &expression)) &&
              succeeded(vxs_grid_calculate(grid, expression, NULL, result));
    vxs_expression_release(expression);
    return ok;
}

/* The figure by which a peer's result is compared: its root mean square about a middle value. */
static bool add_rms(trial *self, double middle)
{
    vxs_grid *squares = NULL;
    bool ok = calculate(self->result, short_format("(v - %g)^2", middle).text, &squares) &&
              succeeded(vxs_grid_statistics(squares, &self->statistics));
    double share = (double)self->statistics.active_voxels / pow(self->inputs->side, 3);
    add_figure(&self->summary, "rms", sqrt(self->statistics.mean[0] * share));
    vxs_grid_release(squares);
    return ok;
}

/* At each probe, the result is what expect gives for the input's window. A negative radius is as
 * much as the result there says. */
static bool check_windows(trial *self, int32_t radius, double (*expect)(window *around),
                          double tolerance)
{
    bool ok = true;
    for (size_t i = 0; ok && i < SCAN_PROBES; i++) {
        vxs_coord at = probe(self, i);
        float value = 0;
        window around = {0};
        ok = succeeded(vxs_grid_get_voxels(self->result, 1, &at, &value, NULL, VXS_MEMORY_HOST));
        int32_t reach =
            radius < 0 ? (int32_t)fminf(fabsf(value), (float)self->inputs->side) : radius;
        ok = ok && read_window(self->input, self->inputs->side, at, reach, &around);
        double expected = ok ? expect(&around) : 0;
        ok = ok && (fabs((double)value - expected) <= tolerance * fmax(fabs((double)value), 1) ||
                    FAIL("wrong result: %g at %d,%d,%d, where %g is right", (double)value, at.x,
                         at.y, at.z, expected));
        free(around.values);
    }
    return ok && add_rms(self, radius < 0 ? 0 : 0.5);
}

static vxs_length in_voxels(double count)
{
    return (vxs_length){count, .in_voxels = true};
}

static vxs_status run_blur(trial *self)
{
    return vxs_grid_blur(self->input, in_voxels(SIGMA), NULL, &self->result);
}

static double expect_blur(window *around)
{
    double sum = 0;
    double weights = 0;
    for (size_t i = 0; i < around->count; i++) {
        double weight = exp(-squared_length(window_offset(around, i)) / (2 * SIGMA * SIGMA));
        sum += weight * (double)around->values[i];
        weights += weight;
    }
    return sum / weights;
}

static bool check_blur(trial *self)
{
    return check_windows(self, BLUR_RADIUS, expect_blur, blur_tolerance);
}

static vxs_status run_median3(trial *self)
{
    return vxs_grid_median(self->input, in_voxels(1), NULL, &self->result);
}

static vxs_status run_median5(trial *self)
{
    return vxs_grid_median(self->input, in_voxels(2), NULL, &self->result);
}

static double expect_median(window *around)
{
    qsort(around->values, around->count, sizeof(float), compare_floats);
    return (double)around->values[around->count / 2];
}

static bool check_median3(trial *self)
{
    return check_windows(self, 1, expect_median, 0);
}

static bool check_median5(trial *self)
{
    return check_windows(self, 2, expect_median, 0);
}

static vxs_status run_minimum(trial *self)
{
    return vxs_grid_minimum(self->input, in_voxels(2), NULL, &self->result);
}

static double expect_minimum(window *around)
{
    qsort(around->values, around->count, sizeof(float), compare_floats);
    return (double)around->values[0];
}

static bool check_minimum(trial *self)
{
    return check_windows(self, 2, expect_minimum, 0);
}

/* The input becomes 1 where the blurred noise is above its mean, and 0 elsewhere. */
static bool prepare_mask(trial *self)
{
    vxs_grid *mask = NULL;
    bool ok =
        succeeded(run_blur(self)) &&
        succeeded(vxs_grid_statistics(self->result, &self->statistics)) &&
        calculate(self->result, short_format("v > %.9f", self->statistics.mean[0]).text, &mask);
    vxs_grid_release(self->result);
    vxs_grid_release(self->input);
    self->result = NULL;
    self->input = mask;
    return ok;
}

static vxs_status run_distance(trial *self)
{
    return vxs_grid_distance(self->input, NULL, &self->result);
}

/* A repeated voxel is never nearer than the one on the face. */
static double expect_distance(window *around)
{
    double least = HUGE_VAL;
    for (size_t i = 0; i < around->count; i++) {
        least =
            around->values[i] != 0 ? least : fmin(least, squared_length(window_offset(around, i)));
    }
    return sqrt(least);
}

static bool check_distance(trial *self)
{
    return check_windows(self, -1, expect_distance, distance_tolerance);
}

static vxs_status run_label(trial *self)
{
    return vxs_grid_label(self->input, NULL, &self->result);
}

/* The mask's voxels, and only those, have labels, which they share with their neighbours. */
static bool check_label_at(const trial *self, vxs_coord at)
{
    const vxs_coord coords[] = {
        at, {at.x + 1, at.y, at.z}, {at.x, at.y + 1, at.z}, {at.x, at.y, at.z + 1}};
    float mask[COUNT_OF(coords)];
    int32_t labels[COUNT_OF(coords)];
    bool ok = succeeded(vxs_grid_get_voxels(self->input, COUNT_OF(coords), coords, mask, NULL,
                                            VXS_MEMORY_HOST)) &&
              succeeded(vxs_grid_get_voxels(self->result, COUNT_OF(coords), coords, labels, NULL,
                                            VXS_MEMORY_HOST));
    for (size_t i = 0; ok && i < COUNT_OF(coords); i++) {
        ok = ((labels[i] != 0) == (mask[i] != 0) &&
              (!labels[i] || !labels[0] || labels[i] == labels[0])) ||
             FAIL("wrong result: the labels around %d,%d,%d are not the mask's", at.x, at.y, at.z);
    }
    return ok;
}

static bool check_ranks(trial *self)
{
    uint64_t count = 0;
    bool ok = succeeded(vxs_grid_regions(self->result, NULL, 0, NULL, &count));
    vxs_region *regions = allocate(count + 1, sizeof *regions);
    ok = ok && succeeded(vxs_grid_regions(self->result, NULL, count, regions, &count));
    for (uint64_t i = 0; ok && i < count; i++) {
        ok = ((uint64_t)regions[i].label == i + 1 && regions[i].voxels >= regions[i + 1].voxels) ||
             FAIL("wrong result: the regions are not numbered from 1, largest first");
    }
    add_figure(&self->summary, "regions", (double)count);
    free(regions);
    return ok;
}

static bool check_label(trial *self)
{
    bool ok = true;
    for (size_t i = 0; ok && i < SCAN_PROBES; i++) {
        ok = check_label_at(self, probe(self, i));
    }
    return ok && check_ranks(self);
}

const bench_case scan_cases[] = {
    {"scan-blur", "sigma 2 voxels", NULL, run_blur, check_blur, .gpu_side = 512},
    {"scan-median3", "the median of 3 voxels a side", NULL, run_median3, check_median3,
     .gpu_side = 512},
    {"scan-median5", "the median of 5 voxels a side", NULL, run_median5, check_median5,
     .gpu_side = 512},
    {"scan-minimum", "the least of 5 voxels a side", NULL, run_minimum, check_minimum,
     .gpu_side = 512},
    {"scan-label", "label the blurred noise above its mean", prepare_mask, run_label, check_label,
     .gpu_side = 512},
    {"scan-distance", "the distance transform of that mask", prepare_mask, run_distance,
     check_distance, .gpu_side = 512},
    {0},
};
