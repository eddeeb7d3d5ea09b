#include "bench.h"

#include "../common/console.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"

#include <math.h>
#include <stdlib.h>
#include <voxspan/voxspan.h>

enum { FAR_OFFSET_VOXELS = 100, SMOOTH_ITERATIONS = 50, OFF_CENTER = 2000 };

static const double curvature_time = 1.0 / 6;
static const double enright_period = 3;

/* In voxels. */
static const double distance_tolerance = 0.05;

/* A true distance would come back unchanged, so the same values get voxels of half the size. */
static bool prepare_steep(trial *self)
{
    vxs_transform half_size = vxs_transform_uniform(0.5);
    vxs_grid_desc desc = describe_grid(self->inputs->grid);
    desc.transform = &half_size;
    vxs_grid_release(self->input);
    return succeeded(vxs_grid_relabel(self->inputs->grid, &desc, &self->input));
}

static vxs_status run_weno5(trial *self)
{
    return vxs_level_set_normalize(self->input, NULL, &self->result);
}

/* The pass's formula, for a gradient of 2. */
static double expect_weno5(const sample *input)
{
    double voxels = 2 * distance_from(input, 0, input->radius);
    return (voxels - 0.3 * voxels / hypot(voxels, 2)) / 2;
}

static bool check_weno5(trial *self)
{
    return check_topology(self) && check_samples(self, 0, expect_weno5, 0.002);
}

/* Jiang and Peng's derivative, from five differences with the most upwind first. */
static double weno_derivative(const double *d)
{
    const double estimates[3] = {(2 * d[0] - 7 * d[1] + 11 * d[2]) / 6,
                                 (5 * d[2] - d[1] + 2 * d[3]) / 6,
                                 (2 * d[2] + 5 * d[3] - d[4]) / 6};
    const double slopes[3] = {d[0] - 4 * d[1] + 3 * d[2], d[1] - d[3], 3 * d[2] - 4 * d[3] + d[4]};
    const double shares[3] = {1, 6, 3};
    double sum = 0;
    double total = 0;
    for (int i = 0; i < 3; i++) {
        double second = d[i] - 2 * d[i + 1] + d[i + 2];
        double weight =
            shares[i] / pow(13.0 / 12 * second * second + slopes[i] * slopes[i] / 4 + 1e-6, 2);
        sum += weight * estimates[i];
        total += weight;
    }
    return sum / total;
}

/* The pass's formula for any values, in voxels of half the size. */
static double expect_weno5_of_values(const sample *input)
{
    enum { MIDDLE = SAMPLE_REACH };
    double voxels = 2 * (double)input->around[MIDDLE][MIDDLE][MIDDLE];
    double outward = voxels > 0 ? 1 : -1;
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        double line[SAMPLE_SIDE];
        double behind[5];
        double ahead[5];
        for (int i = 0; i < SAMPLE_SIDE; i++) {
            line[i] = 2 * outward *
                      (double)input->around[axis == 0 ? i : MIDDLE][axis == 1 ? i : MIDDLE]
                                           [axis == 2 ? i : MIDDLE];
        }
        for (int i = 0; i < 5; i++) {
            behind[i] = line[i + 1] - line[i];
            ahead[i] = line[6 - i] - line[5 - i];
        }
        squared += pow(fmax(0, fmax(weno_derivative(behind), -weno_derivative(ahead))), 2);
    }
    double sign = voxels == 0 ? 0 : voxels / sqrt(voxels * voxels + squared);
    return (voxels - 0.3 * (sqrt(squared) - 1) * sign) / 2;
}

static bool check_weno5_of_file(trial *self)
{
    return check_topology(self) && check_samples(self, 0, expect_weno5_of_values, 0.002);
}

static vxs_status run_curvature(trial *self)
{
    return vxs_level_set_smooth(self->input, NULL, &self->result);
}

static double radius_after_curvature(double radius)
{
    return sqrt(radius * radius - 4 * curvature_time);
}

static double expect_curvature(const sample *input)
{
    return distance_from(input, 0, radius_after_curvature(input->radius));
}

/* The surface moves by far less than a sample's tolerance, which the volume still shows. */
static bool check_curvature(trial *self)
{
    double radius = self->inputs->radius;
    double expected = pow(radius_after_curvature(radius) / radius, 3) - 1;
    return check_samples(self, 0, expect_curvature, distance_tolerance) &&
           check_volume_change(self, expected, 0.1 * fabs(expected));
}

/* One step moves the surface by a small part of a voxel on average. */
static bool check_curvature_of_file(trial *self)
{
    vxs_level_set_measures before;
    return measure_solid(self->input, &before) &&
           check_volume_change(self, 0, distance_tolerance * before.area / before.volume);
}

/* A centred sphere would be cut along the faces of nodes, which flatters several devices. */
static bool prepare_smooth(trial *self)
{
    const vxs_shape_options options = {.struct_size = sizeof options,
                                       .voxel_size = 1,
                                       .band = SPHERE_BAND,
                                       .center = {OFF_CENTER, OFF_CENTER, OFF_CENTER}};
    vxs_grid_release(self->input);
    return succeeded(
        vxs_shape_sphere(self->inputs->device_mesh, self->inputs->radius, &options, &self->input));
}

static vxs_status run_smooth(trial *self)
{
    const vxs_smooth_options options = {.struct_size = sizeof options,
                                        .iterations = SMOOTH_ITERATIONS};
    return vxs_level_set_smooth(self->input, &options, &self->result);
}

static bool check_smooth(trial *self)
{
    double square = (double)self->inputs->radius * self->inputs->radius;
    double expected = pow(1 - 4 * SMOOTH_ITERATIONS * curvature_time / square, 1.5) - 1;
    return check_volume_change(self, expected, 0.1 * fabs(expected));
}

static vxs_status run_offset(trial *self)
{
    return vxs_level_set_offset(self->input, (vxs_length){OFFSET_VOXELS, .in_voxels = true}, NULL,
                                &self->result);
}

static double expect_offset(const sample *input)
{
    return distance_from(input, 0, input->radius + OFFSET_VOXELS);
}

static bool check_offset(trial *self)
{
    return succeeded(vxs_grid_validate(self->result)) &&
           check_samples(self, OFFSET_VOXELS, expect_offset, distance_tolerance);
}

/* The volume grows by the integral of the area, which the trapezoid rule comes near. */
static bool check_offset_of_file(trial *self)
{
    vxs_level_set_measures before;
    vxs_level_set_measures after;
    if (!measure_solid(self->input, &before) || !measure_solid(self->result, &after)) {
        return false;
    }
    double growth = OFFSET_VOXELS * (before.area + after.area) / 2 / before.volume;
    return check_volume_change(self, growth, 0.1 * growth);
}

static vxs_status run_far_offset(trial *self)
{
    return vxs_level_set_offset(self->input, (vxs_length){FAR_OFFSET_VOXELS, .in_voxels = true},
                                NULL, &self->result);
}

static double expect_far_offset(const sample *input)
{
    return distance_from(input, 0, input->radius + FAR_OFFSET_VOXELS);
}

static bool check_far_offset(trial *self)
{
    return succeeded(vxs_grid_validate(self->result)) &&
           check_samples(self, FAR_OFFSET_VOXELS, expect_far_offset, distance_tolerance);
}

/* The solid's box grows by the offset on every side. */
static bool check_far_offset_of_file(trial *self)
{
    vxs_statistics after = {.struct_size = sizeof after};
    const vxs_box *before = &self->inputs->statistics.bbox;
    if (!succeeded(vxs_grid_validate(self->result)) ||
        !succeeded(vxs_grid_statistics(self->result, &after))) {
        return false;
    }
    int32_t growth = (after.bbox.max.x - after.bbox.min.x) - (before->max.x - before->min.x);
    return abs(growth - 2 * FAR_OFFSET_VOXELS) <= 2 ||
           FAIL("wrong result: the box grew by %d voxels", growth);
}

/* A quarter of the width further along x, in whole leaves. */
static bool prepare_shifted_copy(trial *self)
{
    const vxs_box *box = &self->inputs->statistics.bbox;
    const vxs_motion shift = {.struct_size = sizeof shift,
                              .translate = {floor((1.0 + box->max.x - box->min.x) / 4 / 8) * 8}};
    return succeeded(vxs_grid_transform(self->input, &shift, describe_grid(self->input).transform,
                                        NULL, &self->second_input));
}

static bool prepare_union(trial *self)
{
    const bench_inputs *inputs = self->inputs;
    if (inputs->is_file) {
        return prepare_shifted_copy(self);
    }
    vxs_shape_options options = {.struct_size = sizeof options,
                                 .voxel_size = 1,
                                 .band = SPHERE_BAND,
                                 .center = {inputs->radius / 2.0}};
    return succeeded(
        vxs_shape_sphere(inputs->device_mesh, inputs->radius, &options, &self->second_input));
}

static vxs_status run_union(trial *self)
{
    return vxs_level_set_combine(self->input, self->second_input, VXS_CSG_UNION, NULL,
                                 &self->result);
}

static double expect_union(const sample *input)
{
    return fmax(-SPHERE_BAND, fmin(distance_from(input, 0, input->radius),
                                   distance_from(input, input->radius / 2.0, input->radius)));
}

/* Two balls half a radius apart have 81/128 of each in common. */
static bool check_union(trial *self)
{
    return check_samples(self, 0, expect_union, distance_tolerance) &&
           check_volume_change(self, 1 - 81.0 / 128, 0.003);
}

static bool check_union_of_file(trial *self)
{
    const vxs_grid *grids[3] = {self->input, self->second_input, self->result};
    float values[3][PROBE_COUNT];
    bool ok = succeeded(vxs_grid_validate(self->result));
    for (int i = 0; ok && i < 3; i++) {
        ok = succeeded(vxs_grid_get_voxels(grids[i], PROBE_COUNT, self->inputs->probes, values[i],
                                           NULL, VXS_MEMORY_HOST));
    }
    for (int i = 0; ok && i < PROBE_COUNT; i++) {
        /* Inside, faces that meet leave no trace, so a value may be deeper. */
        float least = fminf(values[0][i], values[1][i]);
        double excess = (double)(values[2][i] - least);
        ok = (least < 0 ? excess : fabs(excess)) <= distance_tolerance ||
             FAIL("wrong result: a value is not the lesser of the two");
    }
    return ok;
}

static vxs_status run_thickness(trial *self)
{
    return vxs_level_set_thickness(self->input, NULL, &self->result);
}

static double expect_diameter(const sample *input)
{
    return 2.0 * input->radius;
}

static bool check_thickness(trial *self)
{
    return check_topology(self) && check_samples(self, 0, expect_diameter, 0.5);
}

/* No wall is thicker than the solid's box. */
static bool check_thickness_of_file(trial *self)
{
    vxs_statistics walls = {.struct_size = sizeof walls};
    const vxs_box *box = &self->inputs->statistics.bbox;
    double side = fmin((double)box->max.x - box->min.x,
                       fmin((double)box->max.y - box->min.y, (double)box->max.z - box->min.z));
    return succeeded(vxs_grid_statistics(self->result, &walls)) &&
           ((walls.min[0] > 0 && walls.max[0] <= side) ||
            FAIL("wrong result: walls from %g to %g in a box of %g", walls.min[0], walls.max[0],
                 side));
}

static vxs_status advect_enright(trial *self, double time)
{
    const vxs_flow flow = {.struct_size = sizeof flow, .kind = VXS_FLOW_ENRIGHT};
    const vxs_evolve_options options = {
        .struct_size = sizeof options, .steps = &self->steps, .progress = cancellable_progress()};
    return vxs_level_set_advect(self->input, &flow, time, &options, &self->result);
}

/* A few steps warm the devices up for the one run that is timed. */
static bool prepare_enright(trial *self)
{
    bool ok = succeeded(advect_enright(self, 2.0 / self->inputs->resolution));
    vxs_grid_release(self->result);
    self->result = NULL;
    return ok;
}

static vxs_status run_enright(trial *self)
{
    vxs_status status = advect_enright(self, enright_period);
    erase_progress_bar();
    return status;
}

/* The flow brings the sphere back, less what got thinner than a voxel on the way. A coarser grid
 * may lose everything. */
static bool check_enright(trial *self)
{
    int32_t resolution = self->inputs->resolution;
    return check_volume_change(self, 0, resolution >= 256 ? 0.015 : resolution >= 128 ? 0.15 : 1);
}

const bench_case level_set_cases[] = {
    {"weno5", "one WENO5 redistancing pass", prepare_steep, run_weno5, check_weno5,
     .needs = NEEDS_LEVEL_SET, .check_file = check_weno5_of_file, .gpu_radius = 1024,
     .single_pass = true},
    {"curvature", "one mean-curvature step, band kept valid", NULL, run_curvature, check_curvature,
     .needs = NEEDS_LEVEL_SET, .check_file = check_curvature_of_file, .gpu_radius = 512},
    {"smooth", "50 such steps, on a sphere that is off centre", prepare_smooth, run_smooth,
     check_smooth, .gpu_radius = 512},
    {"offset", "outward by 5 voxels", NULL, run_offset, check_offset, .needs = NEEDS_LEVEL_SET,
     .check_file = check_offset_of_file, .gpu_radius = 512},
    {"offset-far", "outward by 100 voxels", NULL, run_far_offset, check_far_offset,
     .needs = NEEDS_LEVEL_SET, .check_file = check_far_offset_of_file, .gpu_radius = 512},
    {"union", "of two spheres half a radius apart", prepare_union, run_union, check_union,
     .needs = NEEDS_LEVEL_SET, .check_file = check_union_of_file, .gpu_radius = 512},
    {"thickness", "the wall's thickness, which is the sphere's diameter", NULL, run_thickness,
     check_thickness, .needs = NEEDS_LEVEL_SET, .check_file = check_thickness_of_file,
     .gpu_radius = 512},
    {"enright", "the Enright test to t = 3, run once", prepare_enright, run_enright, check_enright,
     .gpu_resolution = 256},
    {0},
};
