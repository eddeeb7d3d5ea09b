/* Each function against libm's in doubles, over special values and floats of every size. */
#include "common.h"

#include <float.h>
#include <stdio.h>

enum { SIDE = 32, COUNT = SIDE * SIDE * SIDE };

static const float specials[] = {0,
                                 1,
                                 2,
                                 3,
                                 0.5F,
                                 2.5F,
                                 0.49999997F,
                                 0.99999994F,
                                 1.0000001F,
                                 10,
                                 1000,
                                 8388609,
                                 1e-4F,
                                 88.72283F,
                                 103.9F,
                                 1.5707964F,
                                 3.1415927F,
                                 0x1p50F,
                                 0x1.47d0fep34F,
                                 0x1.f37c8ap95F,
                                 FLT_MIN,
                                 FLT_TRUE_MIN,
                                 FLT_MAX,
                                 INFINITY,
                                 NAN};

static double floored_mod(double a, double b)
{
    double rest = fmod(a, b);
    return rest == 0 ? copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

static double unless_nan(double a, double b, double value)
{
    return isnan(a) || isnan(b) ? (double)NAN : value;
}

/* The text, the reference, and the most that they may differ by, in units in the last place. */
/* clang-format off */
#define FUNCTIONS(DO) \
    DO("sin(v.x)", sin(a), 0.6) DO("cos(v.x)", cos(a), 0.6) DO("tan(v.x)", tan(a), 0.6) \
    DO("asin(v.x)", asin(a), 0.6) DO("acos(v.x)", acos(a), 0.6) DO("atan(v.x)", atan(a), 0.6) \
    DO("atan2(v.x, v.y)", atan2(a, b), 0.6) DO("tanh(v.x)", tanh(a), 0.6) \
    DO("exp(v.x)", exp(a), 0.6) DO("log(v.x)", log(a), 0.6) DO("log2(v.x)", log2(a), 0.6) \
    DO("log10(v.x)", log10(a), 0.6) DO("pow(v.x, v.y)", pow(a, b), 0.6) \
    DO("v.x ^ 2", a * a, 0) DO("v.x ** -3", pow(a, -3), 0.6) \
    DO("hypot(v.x, v.y)", hypot(a, b), 0.6) DO("length(v)", hypot(hypot(a, b), c), 0.6) \
    DO("sqrt(v.x)", sqrt(a), 0) DO("v.x / v.y", a / b, 0) \
    DO("mod(v.x, v.y)", floored_mod(a, b), 0) DO("abs(v.x)", fabs(a), 0) \
    DO("sign(v.x)", a > 0 ? 1 : a < 0 ? -1 : a, 0) DO("floor(v.x)", floor(a), 0) \
    DO("ceil(v.x)", ceil(a), 0) DO("round(v.x)", round(a), 0) \
    DO("fract(v.x)", unless_nan(a, a - floor(a), fmin(a - floor(a), 1 - 0x1p-24)), 0) \
    DO("min(v.x, v.y) + 0", unless_nan(a, b, fmin(a, b) + 0), 0) \
    DO("max(v.x, v.y) + 0", unless_nan(a, b, fmax(a, b) + 0), 0) \
    DO("isnan(v.x)", isnan(a) != 0, 0) DO("isfinite(v.x)", isfinite(a) != 0, 0) \
    DO("v.x ? v.y : v.z", a != 0 ? b : c, 0)
/* clang-format on */

static float *arguments(void)
{
    enum { SIGNED = 2 * TEST_COUNT(specials) };
    float *values = test_alloc(3 * COUNT, sizeof *values);
    uint64_t state = 1;
    for (size_t i = 0; i < 3 * COUNT; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint32_t bits = (uint32_t)(state >> 32);
        size_t voxel = i / 3;
        size_t special = (i % 3 == 0 ? voxel : i % 3 == 1 ? voxel / SIGNED : bits) % SIGNED;
        if (voxel < SIGNED * SIGNED) {
            values[i] = special % 2 ? -specials[special / 2] : specials[special / 2];
        } else if (voxel % 3) {
            values[i] = (float)(int32_t)bits * (voxel % 3 == 1 ? 0x1p-31F : 0x1p-26F);
        } else {
            memcpy(&values[i], &bits, sizeof bits);
        }
    }
    return values;
}

static const float *results_of(const vxs_grid *grid, const char *text)
{
    float *results = test_alloc(COUNT, sizeof *results);
    CHECK_OK(vxs_grid_to_dense(calculated(grid, text),
                               &SIZED(vxs_dense, .box = test_cube(0, SIDE - 1)), results, NULL));
    test_record_bytes(results, COUNT * sizeof *results);
    return results;
}

static void check_result(const float *given, float found, double exact, double ulps)
{
    float rounded = (float)exact;
    bool same =
        isnan(exact) ? isnan(found) : found == rounded && !signbit(found) == !signbit(exact);
    bool near =
        isfinite(rounded) && rounded != 0 &&
        fabs((double)found - exact) <= ulps * ldexp(1, ilogb(fmax(fabs(exact), FLT_MIN)) - 23);
    CHECK_THAT(same || near, "%a and %a give %a, not %a", (double)given[0], (double)given[1],
               (double)found, exact);
}

#define REFERENCE(text, formula, ulps)                                                             \
    if (number-- == 0) {                                                                           \
        return formula;                                                                            \
    }
#define ROW(text, formula, ulps) {text, ulps},

static double exact_value(size_t number, double a, double b, double c)
{
    FUNCTIONS(REFERENCE)
    return 0;
}

static void each_is_within_its_bound(vxs_device_mesh *device_mesh)
{
    static const struct {
        const char *text;
        double ulps;
    } functions[] = {FUNCTIONS(ROW)};
    const float *values = arguments();
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_from_dense, device_mesh,
                  &SIZED(vxs_grid_desc, .channels = 3, .background = (float[]){7, 7, 7}),
                  &SIZED(vxs_dense, .box = test_cube(0, SIDE - 1)), values);
    for (size_t number = 0; number < TEST_COUNT(functions); number++) {
        const float *results = results_of(grid, functions[number].text);
        for (size_t i = 0; i < COUNT && test_is_first_machine(); i++) {
            const float *given = values + 3 * i;
            check_result(given, results[i],
                         exact_value(number, (double)given[0], (double)given[1], (double)given[2]),
                         functions[number].ulps);
        }
    }
}

/* The host folds numbers, and tiles have an interpreter of their own. */
static void numbers_tiles_and_leaves_agree(vxs_device_mesh *device_mesh)
{
    static const char *const names[] = {"sin", "tan", "acos", "exp", "log10", "tanh", "fract"};
    test_model *model = test_float_model(0);
    test_model_set(model, (vxs_coord){-1, 0, 0}, &(float){0.7F}, true);
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 8, 1}, &(float){0.7F});
    vxs_grid *grid = test_model_grid(model, device_mesh);
    for (size_t i = 0; i < TEST_COUNT(names); i++) {
        char text[64];
        snprintf(text, sizeof text, "%s(v) == %s(0.7)", names[i], names[i]);
        CHECK_EQUAL(test_grid_statistics(kept(grid, text)).active_voxels, 513);
    }
}

TEST_MAIN(TEST_LARGE(each_is_within_its_bound), TEST_LARGE(numbers_tiles_and_leaves_agree))
