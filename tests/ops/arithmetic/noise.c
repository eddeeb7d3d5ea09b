/* Gradient noise, and the intervals that bound it. */
#include "common.h"
#include "ops/arithmetic/interval.h"

enum { SAMPLES = 40000 };

static float noise_at(const float at[3], float seed)
{
    return vxsi_noise(at[0], at[1], at[2], seed);
}

static void choose_point(test_random *random, bool is_whole, float at[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double number = test_random_real(random, -500, 500);
        at[axis] = (float)(is_whole ? round(number) : number);
    }
}

/* The mean product of the noise and another seed's, or its own a step away. */
static double covariance(bool is_whole, const float step[3], float other_seed)
{
    test_random random = {3};
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++) {
        float at[3];
        choose_point(&random, is_whole, at);
        sum += (double)(noise_at(at, 0) *
                        vxsi_noise(at[0] + step[0], at[1] + step[1], at[2] + step[2], other_seed));
    }
    return sum / SAMPLES;
}

static void no_direction_or_whole_coordinate_stands_out(void)
{
    const float none[3] = {0};
    double variance = covariance(false, none, 0);
    CHECK_NEAR(sqrt(variance), 0.27, 0.01);
    CHECK_NEAR(covariance(true, none, 0) / variance, 1, 0.03);
    CHECK_NEAR(covariance(false, none, 1) / variance, 0, 0.02);
    CHECK_NEAR(covariance(false, (float[]){2, 0, 0}, 0) / variance, 0, 0.02);
    double along_x = covariance(false, (float[]){0.3F, 0, 0}, 0);
    CHECK(along_x > 0.3 * variance);
    CHECK_NEAR(covariance(false, (float[]){0, 0, 0.3F}, 0) / along_x, 1, 0.05);
    CHECK_NEAR(covariance(false, (float[]){0.1732F, 0.1732F, -0.1732F}, 0) / along_x, 1, 0.05);
}

static void intervals_hold_the_noise_and_are_tight(void)
{
    test_random random = {5};
    double mean = 0;
    for (int i = 0; i < SAMPLES; i++) {
        float at[3], side = (float)exp2(test_random_real(&random, -12, 1));
        vxsi_interval box[3];
        choose_point(&random, false, at);
        for (int axis = 0; axis < 3; axis++) {
            float reach = i >> axis & 1 ? side : 0;
            box[axis] = vxsi_between(at[axis], at[axis] + reach, false);
            at[axis] += reach * (float)test_random_real(&random, 0, 1);
        }
        vxsi_interval range = vxsi_bound_noise(box, (float)i);
        float value = noise_at(at, (float)i);
        CHECK(!range.has_nan && range.low <= value && value <= range.high);
        CHECK(side > 0.05F || range.high - range.low < 8 * side + 1e-4F);
        mean += (double)value / SAMPLES;
    }
    CHECK_NEAR(mean, 0, 0.005);
    CHECK(
        vxsi_bound_noise((vxsi_interval[]){vxsi_just(NAN), vxsi_just(0), vxsi_just(0)}, 0).has_nan);
    CHECK(isnan(vxsi_noise(INFINITY, 0, 0, 0)));
}

static bool expect_noise(const test_model *const inputs[2], int seed, vxs_coord at, float *value)
{
    bool is_active = test_model_at(inputs[0], at).active;
    for (uint32_t c = 0; c < 3; c++) {
        float own = channel_at(inputs[0], at, c);
        value[c] = is_active ? vxsi_noise(3 * own, own - 1, 0.5F, (float)seed + (float)c) : own;
    }
    return is_active;
}

static void leaves_and_tiles_get_the_bits_of_the_host(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_mixed_model(2, 3);
    vxs_grid *grid =
        calculated(test_model_grid(model, device_mesh), "noise(3 * v, v - 1, 0.5, vec(7, 8, 9))");
    check_against(grid, expect_noise, (const test_model *[]){model, NULL}, 7);
}

TEST_MAIN(TEST_PLAIN(no_direction_or_whole_coordinate_stands_out),
          TEST_PLAIN(intervals_hold_the_noise_and_are_tight),
          TEST(leaves_and_tiles_get_the_bits_of_the_host))
