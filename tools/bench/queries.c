#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"

#include <math.h>
#include <voxspan/query.h>

/* The counts are those for a sphere of this radius, and follow its area. */
enum { FULL_RADIUS = 1024, FULL_SAMPLES = 1 << 24, FULL_WIDTH = 1920, FULL_HEIGHT = 1080 };

static uint64_t scaled(const trial *self, uint64_t full)
{
    return (full * (uint64_t)self->inputs->radius + FULL_RADIUS - 1) / FULL_RADIUS;
}

static uint64_t sample_count(const trial *self)
{
    return scaled(self, scaled(self, FULL_SAMPLES));
}

static void *data_of(vxs_array *array)
{
    vxs_segment segment = {.struct_size = sizeof segment};
    return vxs_array_segment(array, 0, &segment) == VXS_OK ? segment.data : NULL;
}

/* Takes over the inputs, and makes room for a result each. */
static bool upload(trial *self, uint64_t count, void *inputs, size_t input_size, size_t result_size)
{
    const uint64_t counts[VXS_MAX_DEVICES] = {count};
    const vxs_array_options options = {sizeof options, counts};
    vxs_device_mesh *device_mesh = self->inputs->device_mesh;
    bool ok = succeeded(vxs_array_create(device_mesh, count, input_size, &options, &self->from)) &&
              succeeded(vxs_array_create(device_mesh, count, result_size, &options, &self->to)) &&
              succeeded(vxs_array_write(self->from, 0, count, inputs, VXS_MEMORY_HOST));
    free(inputs);
    return ok;
}

static bool prepare_samples(trial *self)
{
    uint64_t count = sample_count(self);
    vxs_coord *voxels = allocate(count, sizeof *voxels);
    vxs_float3 *points = allocate(count, sizeof *points);
    bool ok = need_shuffled_voxels(self->inputs) &&
              succeeded(vxs_array_read(self->inputs->coords, 0, count, voxels, VXS_MEMORY_HOST));
    for (uint64_t i = 0; i < count; i++) {
        points[i] = vxs_float3_of((float)voxels[i].x + (float)(i % 13) / 13,
                                  (float)voxels[i].y + (float)(i % 17) / 17,
                                  (float)voxels[i].z + (float)(i % 19) / 19);
    }
    free(voxels);
    return upload(self, count, points, sizeof *points, sizeof(float)) && ok;
}

static vxs_status run_samples(trial *self)
{
    const vxs_sample_options options = {.struct_size = sizeof options, .memory = VXS_MEMORY_DEVICE};
    return vxs_grid_sample(self->input, sample_count(self), data_of(self->from), &options,
                           data_of(self->to), NULL);
}

static double length_of(vxs_double3 vector)
{
    return hypot(hypot(vector.x, vector.y), vector.z);
}

/* Interpolation is exact to 1 / (4 radius), as long as no corner is beyond the band. */
static bool check_samples_of_sphere(trial *self)
{
    uint64_t count = sample_count(self);
    vxs_float3 *points = allocate(count, sizeof *points);
    float *values = allocate(count, sizeof *values);
    bool ok = succeeded(vxs_array_read(self->from, 0, count, points, VXS_MEMORY_HOST)) &&
              succeeded(vxs_array_read(self->to, 0, count, values, VXS_MEMORY_HOST));
    double radius = self->inputs->radius;
    for (uint64_t i = 0; ok && i < count; i++) {
        double distance = length_of(vxs_double3_of(points[i].x, points[i].y, points[i].z)) - radius;
        ok = (fabs(distance) < SPHERE_BAND - sqrt(3)
                  ? fabs(values[i] - distance) < 0.5 / radius + 1e-4
                  : values[i] * distance > 0) ||
             FAIL("wrong result: a sample %g from the surface is %g", distance, (double)values[i]);
    }
    free(points);
    free(values);
    return ok;
}

static uint64_t ray_count(const trial *self)
{
    return scaled(self, FULL_WIDTH) * scaled(self, FULL_HEIGHT);
}

/* From three radii away, through an image that is 0.8 high at distance 1, a row at a time. */
static vxs_ray ray_at(const trial *self, uint64_t pixel)
{
    uint64_t width = scaled(self, FULL_WIDTH);
    uint64_t row = pixel / width;
    double height = (double)scaled(self, FULL_HEIGHT);
    double x = ((double)(pixel % width) + 0.5 - (double)width / 2) * 0.8 / height;
    double y = ((double)row + 0.5 - height / 2) * 0.8 / height;
    return vxs_ray_of(vxs_double3_of(0, 0, 3.0 * self->inputs->radius), vxs_double3_of(x, y, -1));
}

static bool prepare_rays(trial *self)
{
    vxs_ray *rays = allocate(ray_count(self), sizeof *rays);
    for (uint64_t i = 0; i < ray_count(self); i++) {
        rays[i] = ray_at(self, i);
    }
    return upload(self, ray_count(self), rays, sizeof *rays, sizeof(vxs_hit));
}

static vxs_status run_rays(trial *self)
{
    const vxs_ray_options options = {.struct_size = sizeof options, .memory = VXS_MEMORY_DEVICE};
    return vxs_grid_cast_rays(self->input, ray_count(self), data_of(self->from), &options,
                              data_of(self->to));
}

/* A new grid over the same voxels has no bounds for rays yet. */
static vxs_status run_first_rays(trial *self)
{
    vxs_grid_desc desc = {.struct_size = sizeof desc};
    vxs_grid_release(self->input);
    self->input = NULL;
    vxs_status status = vxs_grid_describe(self->inputs->sphere, &desc);
    status =
        status == VXS_OK ? vxs_grid_relabel(self->inputs->sphere, &desc, &self->input) : status;
    return status == VXS_OK ? run_rays(self) : status;
}

static bool check_rays(trial *self)
{
    vxs_hit *hits = allocate(ray_count(self), sizeof *hits);
    bool ok = succeeded(vxs_array_read(self->to, 0, ray_count(self), hits, VXS_MEMORY_HOST));
    double radius = self->inputs->radius;
    for (uint64_t i = 0; ok && i < ray_count(self); i++) {
        vxs_ray ray = ray_at(self, i);
        double closest_t = ray.origin.z / pow(length_of(ray.direction), 2);
        double distance =
            length_of(vxs_ray_at(ray, hits[i].crossing ? hits[i].t : closest_t)) - radius;
        bool first = hits[i].t < closest_t || length_of(vxs_ray_at(ray, closest_t)) > radius - 0.05;
        ok = (distance > -0.05 && (!hits[i].crossing || (distance < 0.05 && first))) ||
             FAIL("wrong result: a ray %s %g from the surface", hits[i].crossing ? "hit" : "passed",
                  distance);
    }
    free(hits);
    return ok;
}

const bench_case query_cases[] = {
    {"sample", "trilinear, at up to 2^24 random active voxels", prepare_samples, run_samples,
     check_samples_of_sphere, .gpu_radius = FULL_RADIUS, .target = 1.7},
    {"rays", "surface hits with normals, for up to 1920x1080 pixels", prepare_rays, run_rays,
     check_rays, .gpu_radius = FULL_RADIUS, .target = 1.4},
    {"first-rays", "the same on a new grid, whose bounds are found first", prepare_rays,
     run_first_rays, check_rays, .gpu_radius = FULL_RADIUS},
    {0},
};
