#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/describe.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <voxspan/read.h>

enum { SAMPLE_COUNT = 48 };

/* The leaf counts of OpenVDB's spheres. */
static const struct {
    int32_t radius;
    uint64_t leaves;
} known_spheres[] = {{512, 106177}, {1024, 424476}};

/* The voxels whose squared distance is at most limit once each coordinate's magnitude has had
 * shift added to it, stopping at 0. */
static int64_t count_within(int64_t limit, int64_t shift)
{
    int64_t reach = (int64_t)sqrt((double)limit) - shift;
    int64_t count = 0;
    for (int64_t x = 0; x <= reach; x++) {
        for (int64_t y = 0; y <= reach; y++) {
            int64_t u = x + shift > 0 ? x + shift : 0;
            int64_t v = y + shift > 0 ? y + shift : 0;
            int64_t left = limit - u * u - v * v;
            int64_t z = left < 0 ? -1 : (int64_t)sqrt((double)left) - shift;
            count += z < 0 ? 0 : (2 * z + 1) * (x ? 2 : 1) * (y ? 2 : 1);
        }
    }
    return count;
}

/* A voxel is active if the nearest corner of the cube around it is inside the band's outer sphere,
 * unless the farthest is inside the inner one. */
static uint64_t band_voxels(int64_t radius, int64_t growth)
{
    int64_t outer = radius + SPHERE_BAND;
    int64_t inner = radius - SPHERE_BAND;
    return (uint64_t)(count_within(outer * outer - 1, -growth) -
                      count_within(inner * inner, growth));
}

static bool check_count(const char *what, uint64_t count, uint64_t expected)
{
    return count == expected ||
           FAIL("wrong result: %" PRIu64 " %s, not %" PRIu64, count, what, expected);
}

bool check_band_count(const vxs_grid *grid, int32_t radius, int32_t growth)
{
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    return succeeded(vxs_grid_statistics(grid, &statistics)) &&
           check_count("active voxels", statistics.active_voxels, band_voxels(radius, growth));
}

enum { GROWN_REACH = 4, GROWN_SIDE = 2 * (GROWN_REACH + SAMPLE_REACH) + 1 };
typedef uint8_t state_cube[GROWN_SIDE][GROWN_SIDE][GROWN_SIDE];

static vxs_dense cube_around(vxs_coord at, int32_t reach)
{
    return (vxs_dense){.struct_size = sizeof(vxs_dense),
                       .box = {{at.x - reach, at.y - reach, at.z - reach},
                               {at.x + reach, at.y + reach, at.z + reach}}};
}

static bool any_active_within(state_cube states, const int at[3], int reach)
{
    bool any = false;
    for (int x = at[0] - reach; x <= at[0] + reach; x++) {
        for (int y = at[1] - reach; y <= at[1] + reach; y++) {
            any = any || memchr(&states[x][y][at[2] - reach], 1, 2 * (size_t)reach + 1);
        }
    }
    return any;
}

static bool check_growth_near(const trial *self, vxs_coord probe, int32_t growth)
{
    enum { INNER = 2 * GROWN_REACH + 1 };
    const vxs_dense cube = cube_around(probe, GROWN_SIDE / 2);
    state_cube before;
    state_cube after;
    bool ok = succeeded(vxs_grid_to_dense(self->input, &cube, NULL, **before)) &&
              succeeded(vxs_grid_to_dense(self->result, &cube, NULL, **after));
    for (int i = 0; ok && i < INNER * INNER * INNER; i++) {
        const int at[3] = {SAMPLE_REACH + i / INNER / INNER, SAMPLE_REACH + i / INNER % INNER,
                           SAMPLE_REACH + i % INNER};
        ok = after[at[0]][at[1]][at[2]] == any_active_within(before, at, growth) ||
             FAIL("wrong result: the active voxels near (%d, %d, %d)", probe.x, probe.y, probe.z);
    }
    return ok;
}

static vxs_coord probe_for_sample(const trial *self, int number)
{
    return self->inputs->probes[number * PROBE_COUNT / SAMPLE_COUNT];
}

bool check_growth(const trial *self, int32_t growth)
{
    if (!self->inputs->is_file) {
        return check_band_count(self->result, self->inputs->radius, growth);
    }
    bool ok = true;
    for (int number = 0; ok && number < SAMPLE_COUNT; number++) {
        ok = check_growth_near(self, probe_for_sample(self, number), growth);
    }
    return ok;
}

bool check_topology(trial *self)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    return succeeded(vxs_grid_compare(self->inputs->grid, self->result, &difference)) &&
           (!difference.states || FAIL("wrong result: the active voxels are not the input's"));
}

bool check_sphere_statistics(const vxs_statistics *statistics, int32_t radius)
{
    bool ok = check_count("active voxels", statistics->active_voxels, band_voxels(radius, 0));
    for (size_t i = 0; ok && i < COUNT_OF(known_spheres); i++) {
        ok = known_spheres[i].radius != radius ||
             check_count("leaves", statistics->leaves, known_spheres[i].leaves);
    }
    int32_t extent = radius + SPHERE_BAND - 1;
    const vxs_box *box = &statistics->bbox;
    bool box_is_right = box->min.x == -extent && box->min.y == -extent && box->min.z == -extent &&
                        box->max.x == extent && box->max.y == extent && box->max.z == extent;
    bool values_fill_band =
        statistics->min[0] > -SPHERE_BAND && statistics->min[0] <= 1 - SPHERE_BAND &&
        statistics->max[0] < SPHERE_BAND && statistics->max[0] >= SPHERE_BAND - 1;
    return ok && ((box_is_right && values_fill_band) ||
                  FAIL("wrong result: the box or the extrema are not the sphere's"));
}

/* A spiral from pole to pole, up to two voxels off the surface, which stays in the band. */
static vxs_coord sample_position(int32_t radius, int number)
{
    double height = 2 * (number + 0.5) / SAMPLE_COUNT - 1;
    double distance = radius + number % 5 - 2;
    double ring = distance * sqrt(1 - height * height);
    return vxs_coord_of((int32_t)lround(ring * cos(2.4 * number)),
                        (int32_t)lround(distance * height),
                        (int32_t)lround(ring * sin(2.4 * number)));
}

/* The range of the input's values, as a multiple of the sphere's. */
static double value_scale(const bench_inputs *inputs)
{
    double background = element_at(VXS_TYPE_FLOAT, describe_grid(inputs->grid).background, 0);
    double largest =
        fmax(fabs(background), fmax(-inputs->statistics.min[0], inputs->statistics.max[0]));
    return largest / SPHERE_BAND;
}

bool check_samples(const trial *self, int32_t growth, double (*expect)(const sample *input),
                   double tolerance)
{
    tolerance *= self->inputs->is_file ? value_scale(self->inputs) : 1;
    for (int number = 0; number < SAMPLE_COUNT; number++) {
        vxs_coord at = self->inputs->is_file
                           ? probe_for_sample(self, number)
                           : sample_position(self->inputs->radius + growth, number);
        sample input = {.at = at, .radius = self->inputs->radius};
        const vxs_dense cube = cube_around(at, SAMPLE_REACH);
        float value = 0;
        if (!succeeded(vxs_grid_to_dense(self->input, &cube, input.around, NULL)) ||
            !succeeded(vxs_grid_get_voxels(self->result, 1, &at, &value, NULL, VXS_MEMORY_HOST))) {
            return false;
        }
        if (!(fabs((double)value - expect(&input)) <= tolerance)) {
            return FAIL("wrong result: %s at (%d, %d, %d), not %s", float_text(value).text, at.x,
                        at.y, at.z, number_text(expect(&input)).text);
        }
    }
    return true;
}

double distance_from(const sample *input, double center_x, double radius)
{
    return hypot(hypot(input->at.x - center_x, input->at.y), input->at.z) - radius;
}

bool measure_solid(const vxs_grid *level_set, vxs_level_set_measures *measures)
{
    *measures = (vxs_level_set_measures){.struct_size = sizeof *measures};
    return succeeded(vxs_level_set_measure(level_set, measures));
}

bool check_volume_change(trial *self, double expected, double tolerance)
{
    vxs_level_set_measures before;
    vxs_level_set_measures after;
    if (!succeeded(vxs_grid_validate(self->result)) || !measure_solid(self->input, &before) ||
        !measure_solid(self->result, &after)) {
        return false;
    }
    self->volume_change = after.volume / before.volume - 1;
    return fabs(self->volume_change - expected) <= tolerance ||
           FAIL("wrong result: the volume changed by %.4g%%, not %.4g%%", 100 * self->volume_change,
                100 * expected);
}
