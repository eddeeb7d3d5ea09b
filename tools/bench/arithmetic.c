#include "bench.h"

#include "../common/console.h"
#include "../grids/describe.h"

#include <math.h>
#include <voxspan/voxspan.h>

static const double rounding = 1e-6;

static double middle(const sample *input)
{
    return (double)input->around[SAMPLE_REACH][SAMPLE_REACH][SAMPLE_REACH];
}

static vxs_status apply(const vxs_grid *grid, const char *text,
                        __typeof__(vxs_grid_calculate) *operation, vxs_grid **result)
{
    vxs_expression *expression = NULL;
    vxs_status status = vxs_expression_compile(text, NULL, &expression);
    status = status == VXS_OK ? operation(grid, expression, NULL, result) : status;
    vxs_expression_release(expression);
    return status;
}

static bool prepare_alike(trial *self)
{
    return prepare_fog(self) &&
           succeeded(apply(self->input, "1 - v / 2", vxs_grid_calculate, &self->second_input));
}

#define PAIR_CASE(name, operation, formula)                                                        \
    static vxs_status run_##name(trial *self)                                                      \
    {                                                                                              \
        return vxs_grid_combine(self->input, self->second_input, operation, NULL, &self->result);  \
    }                                                                                              \
    static double expect_##name(const sample *input)                                               \
    {                                                                                              \
        double a = middle(input);                                                                  \
        double b = 1 - a / 2;                                                                      \
        return formula;                                                                            \
    }                                                                                              \
    static bool check_##name(trial *self)                                                          \
    {                                                                                              \
        return check_topology(self) && check_samples(self, 0, expect_##name, rounding);            \
    }

PAIR_CASE(add, VXS_ARITHMETIC_ADD, a + b)
PAIR_CASE(multiply, VXS_ARITHMETIC_MULTIPLY, (a * b))
PAIR_CASE(min, VXS_ARITHMETIC_MIN, fmin(a, b))
PAIR_CASE(max, VXS_ARITHMETIC_MAX, fmax(a, b))

static bool prepare_apart(trial *self)
{
    const bench_inputs *inputs = self->inputs;
    vxs_shape_options options = {.struct_size = sizeof options,
                                 .voxel_size = 1,
                                 .band = SPHERE_BAND,
                                 .center = {inputs->radius / 2.0}};
    vxs_grid *sphere = NULL;
    bool ok = prepare_fog(self) &&
              succeeded(vxs_shape_sphere(inputs->device_mesh, inputs->radius, &options, &sphere));
    vxs_grid_desc fog = describe_grid(self->input);
    ok = ok && succeeded(vxs_grid_relabel(sphere, &fog, &self->second_input));
    vxs_grid_release(sphere);
    return ok;
}

static double expect_sum_apart(const sample *input)
{
    double other = distance_from(input, input->radius / 2.0, input->radius);
    return middle(input) + fmax(-SPHERE_BAND, fmin(other, SPHERE_BAND));
}

static bool check_apart(trial *self)
{
    return check_samples(self, 0, expect_sum_apart, 1e-3);
}

static vxs_status run_calc(trial *self)
{
    return apply(self->input, "v * v + 1", vxs_grid_calculate, &self->result);
}

static double expect_calc(const sample *input)
{
    return middle(input) * middle(input) + 1;
}

static bool check_calc(trial *self)
{
    return check_topology(self) && check_samples(self, 0, expect_calc, rounding);
}

static vxs_status run_heavy(trial *self)
{
    return apply(self->input, "sin(x) * exp(-abs(v))", vxs_grid_calculate, &self->result);
}

static double expect_heavy(const sample *input)
{
    return sin(input->at.x) * exp(-fabs(middle(input)));
}

static bool check_heavy(trial *self)
{
    return check_topology(self) && check_samples(self, 0, expect_heavy, rounding);
}

static vxs_status run_keep(trial *self)
{
    return apply(self->input, "v > 0", vxs_grid_keep, &self->result);
}

static double expect_kept(const sample *input)
{
    return middle(input) > 0 ? middle(input) : SPHERE_BAND;
}

static bool check_keep(trial *self)
{
    return succeeded(vxs_grid_statistics(self->result, &self->statistics)) &&
           (self->statistics.min[0] > 0 || FAIL("wrong result: inside voxels were kept")) &&
           check_samples(self, 0, expect_kept, 0);
}

#define POINTWISE .gpu_radius = 1024, .single_pass = true, .unit = UNIT_COPIES

const bench_case arithmetic_cases[] = {
    {"add", "two fog volumes with the same topology", prepare_alike, run_add, check_add, POINTWISE,
     .channels = 3},
    {"multiply", "the same", prepare_alike, run_multiply, check_multiply, POINTWISE, .channels = 3},
    {"min", "the same", prepare_alike, run_min, check_min, POINTWISE, .channels = 3},
    {"max", "the same", prepare_alike, run_max, check_max, POINTWISE, .channels = 3},
    {"calc", "v * v + 1, classed as fog", prepare_fog, run_calc, check_calc, POINTWISE},
    {"add-apart", "two spheres half a radius apart, classed as fog", prepare_apart, run_add,
     check_apart, .gpu_radius = 1024},
    {"calc-heavy", "sin(x) * exp(-abs(v))", prepare_fog, run_heavy, check_heavy,
     .gpu_radius = 1024},
    {"keep", "v > 0", prepare_fog, run_keep, check_keep, .gpu_radius = 1024},
    {0},
};
