#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"

#include <math.h>
#include <voxspan/quantize.h>
#include <voxspan/query.h>
#include <voxspan/read.h>

/* The counts are those for a sphere of this radius, and follow its area. */
enum { FULL_RADIUS = 1024, FULL_SAMPLES = 1 << 24, FULL_WIDTH = 1920, FULL_HEIGHT = 1080 };

static uint64_t scaled(const trial *self, uint64_t full)
{
    return (full * (uint64_t)self->inputs->radius + FULL_RADIUS - 1) / FULL_RADIUS;
}

static uint64_t sample_count(const trial *self)
{
    uint64_t count = scaled(self, scaled(self, FULL_SAMPLES));
    uint64_t voxels = self->inputs->statistics.active_voxels;
    return count < voxels ? count : voxels;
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

/* The input becomes the level set's fog, in halves if bits is VXS_QUANTIZE_NONE. The fog's floats
 * stay for the check. */
static bool prepare_compact(trial *self, vxs_quantize bits)
{
    vxs_grid_release(self->input);
    self->input = NULL;
    return succeeded(vxs_level_set_to_fog(self->inputs->grid, NULL, &self->second_input)) &&
           succeeded(bits ? vxs_grid_quantize(self->second_input, bits, NULL, &self->input)
                          : vxs_grid_cast(self->second_input, VXS_TYPE_HALF, NULL, &self->input)) &&
           prepare_samples(self);
}

static bool prepare_halves(trial *self)
{
    return prepare_compact(self, VXS_QUANTIZE_NONE);
}

static bool prepare_16_bits(trial *self)
{
    return prepare_compact(self, VXS_QUANTIZE_16);
}

static bool prepare_8_bits(trial *self)
{
    return prepare_compact(self, VXS_QUANTIZE_8);
}

static bool prepare_4_bits(trial *self)
{
    return prepare_compact(self, VXS_QUANTIZE_4);
}

static vxs_status run_samples(trial *self)
{
    const vxs_sample_options options = {.struct_size = sizeof options, .memory = VXS_MEMORY_DEVICE};
    return vxs_grid_sample(self->input, sample_count(self), data_of(self->from), &options,
                           data_of(self->to), NULL);
}

static double length_of(vxs_double3 vector)
{
    return sqrt(vector.x * vector.x + vector.y * vector.y + vector.z * vector.z);
}

/* From the eight floats around a point, in double precision. */
static bool interpolate(const trial *self, vxs_double3 point, double *value, double *largest)
{
    const double low[3] = {floor(point.x), floor(point.y), floor(point.z)};
    const double share[3] = {point.x - low[0], point.y - low[1], point.z - low[2]};
    vxs_coord corners[8];
    float values[8];
    for (int i = 0; i < 8; i++) {
        corners[i] = vxs_coord_of((int32_t)low[0] + (i & 1), (int32_t)low[1] + (i >> 1 & 1),
                                  (int32_t)low[2] + (i >> 2));
    }
    const vxs_grid *floats = self->second_input ? self->second_input : self->input;
    if (!succeeded(vxs_grid_get_voxels(floats, 8, corners, values, NULL, VXS_MEMORY_HOST))) {
        return false;
    }
    *value = *largest = 0;
    for (int i = 0; i < 8; i++) {
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            weight *= i >> axis & 1 ? share[axis] : 1 - share[axis];
        }
        *value += weight * (double)values[i];
        *largest = fmax(*largest, fabs((double)values[i]));
    }
    return true;
}

/* Half a step of a compact fog, whose values lie from 0 to 1. */
static double rounding_of(const trial *self)
{
    static const double steps[] = {[VXS_QUANTIZE_NONE] = 2048,
                                   [VXS_QUANTIZE_4] = 15,
                                   [VXS_QUANTIZE_8] = 255,
                                   [VXS_QUANTIZE_16] = 65535};
    return self->second_input ? 0.5 / steps[vxs_grid_quantization(self->input)] : 0;
}

static bool check_sample_of_voxels(const trial *self, vxs_double3 point, double value)
{
    double expected = 0;
    double largest = 0;
    return interpolate(self, point, &expected, &largest) &&
           (fabs(value - expected) <= 1e-5 * largest + rounding_of(self) ||
            FAIL("wrong result: a sample is %g, not %g", value, expected));
}

/* Interpolation is exact to 1 / (4 radius), as long as no corner is beyond the band. */
static bool check_sample_of_sphere(const trial *self, vxs_double3 point, double value)
{
    double radius = self->inputs->radius;
    double distance = length_of(point) - radius;
    return (fabs(distance) < SPHERE_BAND - sqrt(3) ? fabs(value - distance) < 0.5 / radius + 1e-4
                                                   : value * distance > 0) ||
           FAIL("wrong result: a sample %g from the surface is %g", distance, value);
}

static bool check_sampled(trial *self)
{
    uint64_t count = sample_count(self);
    vxs_float3 *points = allocate(count, sizeof *points);
    float *values = allocate(count, sizeof *values);
    bool ok = succeeded(vxs_array_read(self->from, 0, count, points, VXS_MEMORY_HOST)) &&
              succeeded(vxs_array_read(self->to, 0, count, values, VXS_MEMORY_HOST));
    double squares = 0;
    for (uint64_t i = 0; ok && i < count; i++) {
        vxs_double3 point = vxs_double3_of(points[i].x, points[i].y, points[i].z);
        squares += (double)values[i] * (double)values[i];
        ok = self->inputs->is_file || self->second_input
                 ? i >= PROBE_COUNT || check_sample_of_voxels(self, point, values[i])
                 : check_sample_of_sphere(self, point, values[i]);
    }
    add_figure(&self->summary, "samples", (double)count);
    add_figure(&self->summary, "rms", sqrt(squares / (double)count));
    free(points);
    free(values);
    return ok;
}

static uint64_t ray_count(const trial *self)
{
    return scaled(self, FULL_WIDTH) * scaled(self, FULL_HEIGHT);
}

/* Three radii from the middle of the box, whose longest side is a diameter and the band. */
static vxs_double3 eye_of(const vxs_box *box)
{
    const double min[3] = {box->min.x, box->min.y, box->min.z};
    const double max[3] = {box->max.x, box->max.y, box->max.z};
    double radius =
        fmax(max[0] - min[0], fmax(max[1] - min[1], max[2] - min[2])) / 2 + 1 - SPHERE_BAND;
    return vxs_double3_of((min[0] + max[0]) / 2, (min[1] + max[1]) / 2,
                          (min[2] + max[2]) / 2 + 3 * radius);
}

/* Through an image that is 0.8 high at distance 1, a row at a time. */
static vxs_ray ray_at(const trial *self, uint64_t pixel)
{
    uint64_t width = scaled(self, FULL_WIDTH);
    uint64_t row = pixel / width;
    double height = (double)scaled(self, FULL_HEIGHT);
    double x = ((double)(pixel % width) + 0.5 - (double)width / 2) * 0.8 / height;
    double y = ((double)row + 0.5 - height / 2) * 0.8 / height;
    return vxs_ray_of(eye_of(&self->inputs->statistics.bbox), vxs_double3_of(x, y, -1));
}

static bool prepare_rays(trial *self)
{
    vxs_ray *rays = allocate(ray_count(self), sizeof *rays);
    for (uint64_t i = 0; i < ray_count(self); i++) {
        rays[i] = ray_at(self, i);
    }
    return upload(self, ray_count(self), rays, sizeof *rays, sizeof(vxs_hit));
}

static bool prepare_8_bit_rays(trial *self)
{
    self->second_input = self->input;
    self->input = NULL;
    return succeeded(vxs_grid_quantize(self->second_input, VXS_QUANTIZE_8, NULL, &self->input)) &&
           prepare_rays(self);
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
    vxs_status status = vxs_grid_describe(self->inputs->grid, &desc);
    status = status == VXS_OK ? vxs_grid_relabel(self->inputs->grid, &desc, &self->input) : status;
    return status == VXS_OK ? run_rays(self) : status;
}

static bool check_ray_of_sphere(const trial *self, vxs_ray ray, const vxs_hit *hit)
{
    double radius = self->inputs->radius;
    double closest_t = ray.origin.z / pow(length_of(ray.direction), 2);
    double distance = length_of(vxs_ray_at(ray, hit->crossing ? hit->t : closest_t)) - radius;
    bool first = hit->t < closest_t || length_of(vxs_ray_at(ray, closest_t)) > radius - 0.05;
    return (distance > -0.05 && (!hit->crossing || (distance < 0.05 && first))) ||
           FAIL("wrong result: a ray %s %g from the surface", hit->crossing ? "hit" : "passed",
                distance);
}

static bool check_hit_of_file(const trial *self, vxs_ray ray, const vxs_hit *hit)
{
    double distance = 0;
    double largest = 0;
    return interpolate(self, vxs_ray_at(ray, hit->t), &distance, &largest) &&
           (fabs(distance) < 0.05 || FAIL("wrong result: a ray hit %g from the surface", distance));
}

static bool check_rays(trial *self)
{
    uint64_t count = ray_count(self);
    vxs_hit *hits = allocate(count, sizeof *hits);
    bool ok = succeeded(vxs_array_read(self->to, 0, count, hits, VXS_MEMORY_HOST));
    uint64_t hit_count = 0;
    for (uint64_t i = 0; ok && i < count; i++) {
        if (!self->inputs->is_file) {
            ok = check_ray_of_sphere(self, ray_at(self, i), &hits[i]);
        } else if (hits[i].crossing && hit_count % (count / PROBE_COUNT + 1) == 0) {
            ok = check_hit_of_file(self, ray_at(self, i), &hits[i]);
        }
        hit_count += hits[i].crossing != 0;
    }
    add_figure(&self->summary, "width", (double)scaled(self, FULL_WIDTH));
    add_figure(&self->summary, "height", (double)scaled(self, FULL_HEIGHT));
    add_figure(&self->summary, "hits", (double)hit_count);
    free(hits);
    return ok;
}

const bench_case query_cases[] = {
    {"sample", "trilinear, at up to 2^24 random active voxels", prepare_samples, run_samples,
     check_sampled, .needs = NEEDS_GRID, .gpu_radius = FULL_RADIUS},
    {"sample-half", "the same points, in its fog as halves", prepare_halves, run_samples,
     check_sampled, .needs = NEEDS_LEVEL_SET, .gpu_radius = FULL_RADIUS},
    {"sample-16", "the same, quantised to 16 bits", prepare_16_bits, run_samples, check_sampled,
     .needs = NEEDS_LEVEL_SET, .gpu_radius = FULL_RADIUS},
    {"sample-8", "the same, to 8 bits", prepare_8_bits, run_samples, check_sampled,
     .needs = NEEDS_LEVEL_SET, .gpu_radius = FULL_RADIUS},
    {"sample-4", "the same, to 4 bits", prepare_4_bits, run_samples, check_sampled,
     .needs = NEEDS_LEVEL_SET, .gpu_radius = FULL_RADIUS},
    {"rays", "surface hits with normals, for up to 1920x1080 pixels", prepare_rays, run_rays,
     check_rays, .needs = NEEDS_LEVEL_SET, .gpu_radius = FULL_RADIUS},
    {"first-rays", "the same on a new grid, whose bounds are found first", prepare_rays,
     run_first_rays, check_rays, .needs = NEEDS_LEVEL_SET, .gpu_radius = FULL_RADIUS},
    {"rays-8", "rays, in the level set quantised to 8 bits", prepare_8_bit_rays, run_rays,
     check_rays, .needs = NEEDS_LEVEL_SET, .gpu_radius = FULL_RADIUS},
    {0},
};
