/* The filters, on the input classed as fog, so that no band is rebuilt. */
#include "bench.h"

#include <voxspan/filter.h>

#include <math.h>
#include <stdlib.h>

enum { MEAN_RADIUS = 2 };

static const double tolerance = 1e-5 * 2 * SPHERE_BAND;

static vxs_status run_blur(trial *self)
{
    return vxs_grid_blur(self->input, (vxs_length){1, .in_voxels = true}, NULL, &self->result);
}

static double expect_blur(const sample *input)
{
    double sum = 0;
    double weights = 0;
    for (int x = 0; x < SAMPLE_SIDE; x++) {
        for (int y = 0; y < SAMPLE_SIDE; y++) {
            for (int z = 0; z < SAMPLE_SIDE; z++) {
                double distance =
                    hypot(hypot(x - SAMPLE_REACH, y - SAMPLE_REACH), z - SAMPLE_REACH);
                double weight = exp(-distance * distance / 2);
                sum += weight * (double)input->around[x][y][z];
                weights += weight;
            }
        }
    }
    return sum / weights;
}

static bool check_blur(trial *self)
{
    return check_growth(self, SAMPLE_REACH) && check_samples(self, 0, expect_blur, tolerance);
}

static vxs_status run_masked_blur(trial *self)
{
    const vxs_filter_options options = {.struct_size = sizeof options, .mask = self->input};
    return vxs_grid_blur(self->input, (vxs_length){1, .in_voxels = true}, &options, &self->result);
}

static double expect_masked_blur(const sample *input)
{
    double before = (double)input->around[SAMPLE_REACH][SAMPLE_REACH][SAMPLE_REACH];
    return before + fmin(fmax(before, 0), 1) * (expect_blur(input) - before);
}

static bool check_masked_blur(trial *self)
{
    return check_growth(self, SAMPLE_REACH) &&
           check_samples(self, 0, expect_masked_blur, tolerance) &&
           check_samples(self, 2, expect_masked_blur, tolerance);
}

/* Lists the values within a radius of the sample's voxel, and says how many there are. */
static size_t list_box(const sample *input, int radius, float *values)
{
    size_t count = 0;
    for (int x = SAMPLE_REACH - radius; x <= SAMPLE_REACH + radius; x++) {
        for (int y = SAMPLE_REACH - radius; y <= SAMPLE_REACH + radius; y++) {
            for (int z = SAMPLE_REACH - radius; z <= SAMPLE_REACH + radius; z++) {
                values[count++] = input->around[x][y][z];
            }
        }
    }
    return count;
}

static vxs_status run_mean(trial *self)
{
    return vxs_grid_mean(self->input, (vxs_length){MEAN_RADIUS, .in_voxels = true}, NULL,
                         &self->result);
}

static double expect_mean(const sample *input)
{
    float values[SAMPLE_SIDE * SAMPLE_SIDE * SAMPLE_SIDE];
    size_t count = list_box(input, MEAN_RADIUS, values);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (double)values[i];
    }
    return sum / (double)count;
}

static bool check_mean(trial *self)
{
    return check_growth(self, MEAN_RADIUS) && check_samples(self, 2, expect_mean, tolerance);
}

static vxs_status run_median(trial *self)
{
    return vxs_grid_median(self->input, (vxs_length){1, .in_voxels = true}, NULL, &self->result);
}

int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static double expect_median(const sample *input)
{
    float values[3 * 3 * 3];
    size_t count = list_box(input, 1, values);
    qsort(values, count, sizeof *values, compare_floats);
    return (double)values[count / 2];
}

static bool check_median(trial *self)
{
    return check_growth(self, 1) && check_samples(self, 0, expect_median, 0);
}

const bench_case filter_cases[] = {
    {"blur", "sigma 1 voxel, classed as fog", prepare_fog, run_blur, check_blur,
     .needs = NEEDS_GRID, .gpu_radius = 512},
    {"masked-blur", "the same, with its own values as the mask", prepare_fog, run_masked_blur,
     check_masked_blur, .needs = NEEDS_GRID, .gpu_radius = 512},
    {"mean", "radius 2 voxels, classed as fog", prepare_fog, run_mean, check_mean,
     .needs = NEEDS_GRID, .gpu_radius = 512},
    {"median", "radius 1 voxel, classed as fog", prepare_fog, run_median, check_median,
     .needs = NEEDS_GRID, .gpu_radius = 512},
    {0},
};
