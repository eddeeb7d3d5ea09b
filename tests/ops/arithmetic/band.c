/* Arithmetic that moves a level set's surface beyond its band. */
#include "common.h"

enum { RADIUS = 8, REACH = 24 };

typedef double field(double v, double x);

static vxs_grid *ball_at(vxs_device_mesh *device_mesh, double x, double radius)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, radius,
                     &SIZED(vxs_shape_options, .voxel_size = 1, .center = {x}));
}

/* Every voxel, active or not, is on the right side, and those beside the surface have its values.
 */
static void check_surface(const vxs_grid *grid, field *exact)
{
    test_record_grid(grid);
    const test_model *found = test_model_read(grid);
    vxs_box box = test_cube(-REACH, REACH);
    for (size_t i = 0; test_is_first_machine() && i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        double expected = exact(hypot(hypot(at.x, at.y), at.z) - RADIUS, at.x);
        if (fabs(expected) < 0.5) {
            CHECK_NEAR(test_float_at(found, at), expected, 0.25);
        } else {
            CHECK_EQUAL(test_float_at(found, at) < 0, expected < 0);
        }
    }
}

#define FIELDS(DO)                                                                                 \
    DO(egg, v - 5 * (1 + x / 20))                                                                  \
    DO(shrunk, v + 5)                                                                              \
    DO(consumed, v + 1000)                                                                         \
    DO(negated, -v)                                                                                \
    DO(inverted, 6 - v)                                                                            \
    DO(shell, abs(v) - 1)                                                                          \
    DO(far_shell, abs(v - 7) - 1)                                                                  \
    DO(sliced, max(v, sin(x)))                                                                     \
    DO(rippled, v - 4 * sin(x))
#define abs fabs
#define max fmax
#define DEFINE(name, formula)                                                                      \
    static double name(double v, double x)                                                         \
    {                                                                                              \
        (void)x;                                                                                   \
        return formula;                                                                            \
    }
FIELDS(DEFINE)

static void an_expression_gives_its_whole_surface(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = ball_at(device_mesh, 0, RADIUS);
#define CHECK_FIELD(name, formula)                                                                 \
    test_context(#formula);                                                                        \
    check_surface(calculated(ball, #formula), name);
    FIELDS(CHECK_FIELD)
}

static void a_comparison_gives_a_mask(vxs_device_mesh *device_mesh)
{
    vxs_grid *mask = calculated(ball_at(device_mesh, 0, RADIUS), "v < 5.5");
    test_record_grid(mask);
    for (int32_t x = 0; x < REACH; x++) {
        CHECK_EXACT(value_at(mask, (vxs_coord){x, 0, 0}), x < RADIUS + 5.5);
    }
}

static void other_expressions_keep_the_band(vxs_device_mesh *device_mesh)
{
    const char *const texts[] = {"v - 0.1", "v * 2", "v + 0.2 * sin(x)",     "v * sin(x)",
                                 "x",       "1",     "sin(x) * exp(-abs(v))"};
    vxs_grid *ball = ball_at(device_mesh, 0, RADIUS);
    for (size_t i = 0; i < TEST_COUNT(texts); i++) {
        test_context("%s", texts[i]);
        vxs_difference difference = SIZED(vxs_difference, .states = 0);
        CHECK_OK(vxs_grid_compare(calculated(ball, texts[i]),
                                  calculated(classed(ball, VXS_CLASS_UNKNOWN), texts[i]),
                                  &difference));
        CHECK(difference.same_bits && !difference.states);
    }
}

static void a_surface_out_of_reach_is_an_error(vxs_device_mesh *device_mesh)
{
    const char *const texts[] = {"v - 1000", "v - x", "min(v, y)"};
    vxs_grid *ball = ball_at(device_mesh, 0, RADIUS);
    vxs_grid *result = NULL;
    for (size_t i = 0; i < TEST_COUNT(texts); i++) {
        CHECK_ERROR(vxs_grid_calculate(ball, compiled(texts[i]), NULL, &result), VXS_ERROR_ARGUMENT,
                    "--offset");
    }
    vxs_grid *far = test_model_grid(test_float_model(-1000), device_mesh);
    CHECK_ERROR(vxs_grid_combine(ball, far, VXS_ARITHMETIC_ADD, NULL, &result), VXS_ERROR_ARGUMENT,
                "--redistance band=");
}

static vxs_grid *sum(const vxs_grid *a, const vxs_grid *b)
{
    return MAKE_GRID(vxs_grid_combine, a, b, VXS_ARITHMETIC_ADD, NULL);
}

static double between_balls(double v, double x)
{
    (void)x;
    return v + (v + RADIUS - 20);
}

static void a_sum_gives_its_whole_surface(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = ball_at(device_mesh, 0, RADIUS);
    test_model *ones = test_float_model(0);
    vxs_box box = test_cube(-REACH, REACH);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        test_model_set(ones, test_box_coord(box, i), &(float){1}, true);
    }
    vxs_grid *slope = calculated(test_model_grid(ones, device_mesh), "-5 * (1 + x / 20)");
    check_surface(sum(ball, slope), egg);
    check_surface(sum(slope, ball), egg);
    check_surface(sum(ball, test_model_grid(test_float_model(5), device_mesh)), shrunk);
    check_surface(sum(ball, ball_at(device_mesh, 0, 20)), between_balls);
    CHECK_EQUAL(test_grid_statistics(sum(ball, ball)).active_voxels,
                test_grid_statistics(ball).active_voxels);
}

TEST_MAIN(TEST_LARGE(an_expression_gives_its_whole_surface), TEST(a_comparison_gives_a_mask),
          TEST(other_expressions_keep_the_band), TEST_LARGE(a_surface_out_of_reach_is_an_error),
          TEST_LARGE(a_sum_gives_its_whole_surface))
