/* One pass of the redistancing equation, which lays the schemes' derivatives bare. */
#include "solids.h"

enum { STENCIL_REACH = 3 };

static const double voxel_size = 0.5;

/* A slope with a ripple along each axis, in voxels. It has one sign, and rises everywhere. */
typedef struct ripple {
    int32_t wavelength;
    double steepness, sign;
} ripple;

static double ripple_at(const ripple *field, vxs_coord at, double *gradient_norm)
{
    const double position[3] = {at.x, at.y, at.z};
    double frequency = 2 * M_PI / field->wavelength;
    double value = 12;
    *gradient_norm = 0;
    for (int axis = 0; axis < 3; axis++) {
        double slope = 0.7 + 0.1 * axis;
        double phase = frequency * position[axis] + axis + 0.4;
        value += slope * position[axis] + field->steepness * sin(phase) / frequency;
        *gradient_norm = hypot(*gradient_norm, slope + field->steepness * cos(phase));
    }
    return field->sign * value;
}

static double after_one_pass(double value, double gradient_norm)
{
    return value - 0.3 * (gradient_norm - 1) * value / hypot(value, gradient_norm);
}

static double gradient_norm_used(double before, double after)
{
    double low = 0;
    double high = 4;
    while (high - low > 1e-8) {
        double middle = (low + high) / 2;
        *(fabs(after_one_pass(before, middle)) > fabs(after) ? &low : &high) = middle;
    }
    return low;
}

/* The mean over one wavelength each way. */
static double gradient_error(vxs_device_mesh *device_mesh, const ripple *field, vxs_scheme scheme)
{
    vxs_box inner = test_cube(0, field->wavelength - 1);
    vxs_box box = test_cube(-STENCIL_REACH, inner.max.x + STENCIL_REACH);
    float *values = test_alloc(test_box_volume(box), sizeof *values);
    double exact = 0;
    for (size_t i = 0; i < test_box_volume(box); i++) {
        values[i] = (float)(voxel_size * ripple_at(field, test_box_coord(box, i), &exact));
    }
    const test_model *labels = test_level_set_model(test_transform(voxel_size, 0, 0), 64);
    vxs_grid *grid = MAKE_GRID(vxs_grid_from_dense, device_mesh, &labels->desc,
                               &SIZED(vxs_dense, .box = box), values);
    vxs_grid *result =
        MAKE_GRID(vxs_level_set_normalize, grid, &SIZED(vxs_normalize_options, .scheme = scheme));
    CHECK_EQUAL(test_difference(grid, result).states, 0);
    size_t count = test_box_volume(inner);
    CHECK_OK(vxs_grid_to_dense(result, &SIZED(vxs_dense, .box = inner), values, NULL));
    test_record_bytes(values, count * sizeof *values);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double before = (double)(float)ripple_at(field, test_box_coord(inner, i), &exact);
        sum += fabs(gradient_norm_used(before, (double)values[i] / voxel_size) - exact);
    }
    return sum / (double)count;
}

static void both_schemes_are_exact_on_a_plane(vxs_device_mesh *device_mesh)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        const ripple plane = {.wavelength = 4, .sign = sign};
        CHECK_NEAR(gradient_error(device_mesh, &plane, VXS_SCHEME_WENO5), 0, 1e-5);
        CHECK_NEAR(gradient_error(device_mesh, &plane, VXS_SCHEME_UPWIND), 0, 1e-5);
    }
}

/* At longer wavelengths, WENO5's error sinks into the rounding of floats. */
static void check_order(vxs_device_mesh *device_mesh, vxs_scheme scheme, double order, double slack)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        double coarse = gradient_error(device_mesh, &(ripple){10, 0.5, sign}, scheme);
        double fine = gradient_error(device_mesh, &(ripple){20, 0.5, sign}, scheme);
        test_note("%s: error %.2e at 10 voxels a wave and %.2e at 20, so order %.2f",
                  sign < 0 ? "inside" : "outside", coarse, fine, log2(coarse / fine));
        CHECK_NEAR(log2(coarse / fine), order, slack);
    }
}

static void weno5_is_of_fifth_order(vxs_device_mesh *device_mesh)
{
    check_order(device_mesh, VXS_SCHEME_WENO5, 5, 0.5);
}

static void upwind_is_of_first_order(vxs_device_mesh *device_mesh)
{
    check_order(device_mesh, VXS_SCHEME_UPWIND, 1, 0.1);
}

static void inactive_voxels_and_tiles_stay(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_solid_model(test_ball(4, 4, 4, 11), test_transform(1, 0, 0), 3);
    vxs_grid *result =
        MAKE_GRID(vxs_level_set_normalize, test_model_grid(model, device_mesh), NULL);
    const test_model *after = test_model_read(result);
    vxs_box box = test_model_box(model);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        bool active = test_model_at(model, at).active;
        CHECK_EQUAL(test_model_at(after, at).active, active);
        CHECK_NEAR(test_float_at(after, at), test_float_at(model, at), active ? 0.1 : 0);
    }
}

TEST_MAIN(TEST(both_schemes_are_exact_on_a_plane), TEST_LARGE(weno5_is_of_fifth_order),
          TEST_LARGE(upwind_is_of_first_order), TEST_LARGE(inactive_voxels_and_tiles_stay))
