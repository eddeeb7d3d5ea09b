#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/describe.h"

#include <math.h>
#include <stdio.h>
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

static vxs_status run_several(trial *self)
{
    const vxs_grid *grids[] = {self->input, self->second_input};
    vxs_expression_scope scope = {sizeof scope, .grids = grids, .grid_count = COUNT_OF(grids)};
    vxs_expression *expression = NULL;
    vxs_status status = vxs_expression_compile_in("@0 + @1", &scope, NULL, &expression);
    status = status == VXS_OK ? vxs_grid_calculate_new(NULL, expression, "sum", NULL, &self->result)
                              : status;
    vxs_expression_release(expression);
    return status;
}

static vxs_status run_noise(trial *self)
{
    return apply(self->input, "noise(x / 20, y / 20, z / 20)", vxs_grid_calculate, &self->result);
}

static bool check_noise(trial *self)
{
    const vxs_statistics *found = &self->statistics;
    return check_topology(self) &&
           succeeded(vxs_grid_statistics(self->result, &self->statistics)) &&
           ((found->min[0] >= -1 && found->min[0] < found->max[0] && found->max[0] <= 1) ||
            FAIL("wrong result: the noise is constant, or beyond 1"));
}

/* The box is four radii wide. */
static vxs_status make_solid(trial *self, const char *text)
{
    double reach = 2.0 * self->inputs->radius;
    vxs_implicit_options options = {.struct_size = sizeof options,
                                    .voxel_size = 1,
                                    .min = {-reach, -reach, -reach},
                                    .max = {reach, reach, reach}};
    vxs_expression *expression = NULL;
    vxs_status status = vxs_expression_compile(text, NULL, &expression);
    status = status == VXS_OK ? vxs_level_set_from_expression(self->inputs->device_mesh, expression,
                                                              &options, &self->result)
                              : status;
    vxs_expression_release(expression);
    return status;
}

static vxs_status run_implicit(trial *self)
{
    char text[100];
    snprintf(text, sizeof text, "x^2 + y^2 + z^2 - %d^2", self->inputs->radius);
    return make_solid(self, text);
}

static bool check_implicit(trial *self)
{
    return check_samples(self, 0, middle, 0.1);
}

static vxs_status run_bumpy(trial *self)
{
    char text[100];
    snprintf(text, sizeof text, "hypot(x, y, z) - %d + noise(x / 40, y / 40, z / 40)",
             self->inputs->radius);
    return make_solid(self, text);
}

/* The noise moves the surface by a voxel at most, and by nothing on average. */
static bool check_bumpy(trial *self)
{
    return check_samples(self, 0, middle, 1.1) &&
           check_volume_change(self, 0, 3.0 / self->inputs->radius);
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
    {"calc-several", "add-apart as an expression over the two", prepare_apart, run_several,
     check_apart, .gpu_radius = 1024},
    {"calc-noise", "noise with features of 20 voxels", prepare_fog, run_noise, check_noise,
     .gpu_radius = 1024},
    {"implicit", "the sphere from a quadric, in a box of twice its width", NULL, run_implicit,
     check_implicit, .gpu_radius = 1024},
    {"implicit-noise", "the same, with bumps of noise", NULL, run_bumpy, check_bumpy,
     .gpu_radius = 1024},
    {"keep", "v > 0", prepare_fog, run_keep, check_keep, .gpu_radius = 1024},
    {0},
};
