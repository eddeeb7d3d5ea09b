#include "bench.h"

#include "../common/console.h"
#include "../grids/describe.h"

#include <math.h>
#include <voxspan/arithmetic.h>
#include <voxspan/operators.h>
#include <voxspan/read.h>

enum { DIRECTIONS = 8, CROSS_POINTS = 7 };

/* The input at a voxel, and its central differences by channel and axis. */
typedef struct derivatives {
    double distance; /* from the sphere's centre */
    double value[3];
    double slopes[3][3];
} derivatives;

typedef double expectation(const derivatives *input, uint32_t channel);

static bool read_derivatives(const vxs_grid *grid, vxs_coord at, derivatives *input)
{
    const vxs_coord cross[CROSS_POINTS] = {{at.x - 1, at.y, at.z},
                                           {at.x, at.y - 1, at.z},
                                           {at.x, at.y, at.z - 1},
                                           {at.x + 1, at.y, at.z},
                                           {at.x, at.y + 1, at.z},
                                           {at.x, at.y, at.z + 1},
                                           at};
    float values[3 * CROSS_POINTS];
    size_t channels = describe_grid(grid).channels;
    if (!succeeded(vxs_grid_get_voxels(grid, CROSS_POINTS, cross, values, NULL, VXS_MEMORY_HOST))) {
        return false;
    }
    *input = (derivatives){.distance = hypot(hypot(at.x, at.y), at.z)};
    for (size_t c = 0; c < channels; c++) {
        input->value[c] = (double)values[6 * channels + c];
        for (size_t axis = 0; axis < 3; axis++) {
            input->slopes[c][axis] =
                ((double)values[(axis + 3) * channels + c] - (double)values[axis * channels + c]) /
                2;
        }
    }
    return true;
}

static bool check_voxel(const trial *self, vxs_coord at, double depth, expectation *expect,
                        double tolerance)
{
    derivatives input;
    float found[3];
    bool ok = read_derivatives(self->input, at, &input) &&
              succeeded(vxs_grid_get_voxels(self->result, 1, &at, found, NULL, VXS_MEMORY_HOST));
    if (!ok || fabs(input.distance - self->inputs->radius) >= depth) {
        return ok;
    }
    for (uint32_t c = 0; ok && c < describe_grid(self->result).channels; c++) {
        ok = fabs((double)found[c] - expect(&input, c)) <= tolerance ||
             FAIL("wrong result: %s in channel %u at (%d, %d, %d), not %s",
                  float_text(found[c]).text, c, at.x, at.y, at.z,
                  number_text(expect(&input, c)).text);
    }
    return ok;
}

/* Checks the voxels within a depth of the surface, on a line through the band in each octant. */
static bool check_across_band(trial *self, double depth, expectation *expect, double tolerance)
{
    bool ok = check_band_count(self->result, self->inputs->radius, 0);
    for (int octant = 0; ok && octant < DIRECTIONS; octant++) {
        for (int step = -SPHERE_BAND; ok && step <= SPHERE_BAND; step++) {
            double seventh = (self->inputs->radius + step) / 7.0;
            vxs_coord at = {(int32_t)lround(seventh * (octant & 4 ? 2 : -2)),
                            (int32_t)lround(seventh * (octant & 2 ? 3 : -3)),
                            (int32_t)lround(seventh * (octant & 1 ? 6 : -6))};
            ok = check_voxel(self, at, depth, expect, tolerance);
        }
    }
    return ok;
}

static const double whole_band = SPHERE_BAND - 1e-3;
static const double rounding = 2e-6;

static bool prepare_vectors(trial *self)
{
    vxs_grid *gradient = NULL;
    bool ok = prepare_fog(self) && succeeded(vxs_grid_gradient(self->input, NULL, &gradient));
    vxs_grid_release(self->input);
    self->input = gradient;
    return ok;
}

static vxs_status run_gradient(trial *self)
{
    return vxs_grid_gradient(self->input, NULL, &self->result);
}

static double expect_gradient(const derivatives *input, uint32_t channel)
{
    return input->slopes[0][channel];
}

static bool check_gradient(trial *self)
{
    return check_across_band(self, whole_band, expect_gradient, rounding);
}

static vxs_status run_divergence(trial *self)
{
    return vxs_grid_divergence(self->input, NULL, &self->result);
}

static double expect_divergence(const derivatives *input, uint32_t channel)
{
    (void)channel;
    return input->slopes[0][0] + input->slopes[1][1] + input->slopes[2][2];
}

static bool check_divergence(trial *self)
{
    return check_across_band(self, whole_band, expect_divergence, rounding);
}

/* A gradient has no curl, so its components change places. */
static bool prepare_swirl(trial *self)
{
    vxs_expression *rotation = NULL;
    vxs_grid *swirl = NULL;
    bool ok = prepare_vectors(self) &&
              succeeded(vxs_expression_compile("vec(v.y, v.z, v.x)", NULL, &rotation)) &&
              succeeded(vxs_grid_calculate(self->input, rotation, NULL, &swirl));
    vxs_expression_release(rotation);
    vxs_grid_release(self->input);
    self->input = swirl;
    return ok;
}

static vxs_status run_curl(trial *self)
{
    return vxs_grid_curl(self->input, NULL, &self->result);
}

static double expect_curl(const derivatives *input, uint32_t channel)
{
    uint32_t next = (channel + 1) % 3;
    uint32_t last = (channel + 2) % 3;
    return input->slopes[last][next] - input->slopes[next][last];
}

static bool check_curl(trial *self)
{
    return check_across_band(self, whole_band, expect_curl, rounding);
}

static vxs_status run_magnitude(trial *self)
{
    return vxs_grid_magnitude(self->input, NULL, &self->result);
}

static double expect_magnitude(const derivatives *input, uint32_t channel)
{
    (void)channel;
    return hypot(hypot(input->value[0], input->value[1]), input->value[2]);
}

static bool check_magnitude(trial *self)
{
    return check_across_band(self, whole_band, expect_magnitude, rounding);
}

static vxs_status run_mean_curvature(trial *self)
{
    return vxs_grid_mean_curvature(self->input, NULL, &self->result);
}

static double expect_mean_curvature(const derivatives *input, uint32_t channel)
{
    (void)channel;
    return 1 / input->distance;
}

/* Differences err by a share of about one over the radius squared. */
static bool check_mean_curvature(trial *self)
{
    return check_across_band(self, 1, expect_mean_curvature,
                             rounding + pow(self->inputs->radius - 1, -3));
}

static bool check_band_curvature(trial *self)
{
    return check_across_band(self, whole_band, expect_mean_curvature,
                             rounding + pow(self->inputs->radius - SPHERE_BAND, -3));
}

#define OPERATOR_CASE .gpu_radius = 1024, .single_pass = true, .unit = UNIT_COPIES

const bench_case operator_cases[] = {
    {"gradient", "the gradient, from one channel to three, classed as fog", prepare_fog,
     run_gradient, check_gradient, OPERATOR_CASE, .channels = 4},
    {"divergence", "the divergence of that gradient", prepare_vectors, run_divergence,
     check_divergence, OPERATOR_CASE, .channels = 4},
    {"curl", "the curl of that gradient with its components rotated", prepare_swirl, run_curl,
     check_curl, OPERATOR_CASE, .channels = 6},
    {"magnitude", "the length of the gradient", prepare_vectors, run_magnitude, check_magnitude,
     OPERATOR_CASE, .channels = 4},
    {"mean-curvature", "the mean curvature, from 19 points, classed as fog", prepare_fog,
     run_mean_curvature, check_mean_curvature, OPERATOR_CASE},
    {"band-curvature", "the same of the level set, out to its band's edge", NULL,
     run_mean_curvature, check_band_curvature, OPERATOR_CASE},
    {0},
};
