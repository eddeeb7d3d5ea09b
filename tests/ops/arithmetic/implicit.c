/* Solids from expressions, and the intervals that prune them. */
#include "common.h"
#include "ops/arithmetic/expression.h"
#include "ops/arithmetic/extent.h"
#include "ops/arithmetic/interval.h"

#include <stdio.h>

static vxs_implicit_options within(double reach, double voxel)
{
    return SIZED(vxs_implicit_options, .voxel_size = voxel, .min = {-reach, -reach, -reach},
                 .max = {reach, reach, reach});
}

static vxs_grid *solid_of(vxs_device_mesh *device_mesh, const char *text,
                          vxs_implicit_options options)
{
    return MAKE_GRID(vxs_level_set_from_expression, device_mesh, compiled(text), &options);
}

static double volume_of(const vxs_grid *grid)
{
    vxs_level_set_measures measures = {.struct_size = sizeof measures};
    test_record_grid(grid);
    CHECK_OK(vxs_level_set_measure(grid, &measures));
    return measures.volume;
}

static void an_ellipsoid_has_its_volume(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = solid_of(device_mesh, "(x/9)^2 + (y/6)^2 + (z/5)^2 - 1", within(1000, 0.2));
    CHECK_NEAR(volume_of(grid) / (4 * VXSI_HALF_TURN / 3 * 9 * 6 * 5), 1, 0.002);
}

static void a_quadric_becomes_distances(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = solid_of(device_mesh, "1e6 * ((x - 0.3)^2 + y^2 + z^2 - 144)", within(20, 1));
    test_record_grid(grid);
    const test_model *model = test_model_read(grid);
    for (size_t i = 0; i < test_box_volume(test_cube(-16, 16)); i++) {
        vxs_coord at = test_box_coord(test_cube(-16, 16), i);
        double exact = hypot(hypot(at.x - 0.3, at.y), at.z) - 12;
        CHECK_NEAR(test_float_at(model, at), fmin(fmax(exact, -3), 3), 0.1);
    }
}

static void the_box_cuts_the_solid_and_nan_is_outside(vxs_device_mesh *device_mesh)
{
    CHECK_NEAR(volume_of(solid_of(device_mesh, "x + y + z", within(10.3, 0.5))) / pow(20.6, 3), 0.5,
               0.005);
    vxs_grid *dome = solid_of(device_mesh, "abs(z) - sqrt(64 - x^2 - y^2)", within(9, 0.25));
    CHECK_NEAR(volume_of(dome) / (4 * VXSI_HALF_TURN / 3 * 512), 1, 0.01);
}

static float random_number(test_random *random)
{
    static const float special[] = {0,    -0.0F, 1,      -1,     2,        3,        -2,
                                    0.5F, 1e30F, -1e30F, 1e-40F, INFINITY, -INFINITY};
    int32_t choice = test_random_int(random, 0, 3 * (int32_t)TEST_COUNT(special));
    return choice < (int32_t)TEST_COUNT(special) ? special[choice]
                                                 : (float)test_random_real(random, -8, 8);
}

/* An interval, and some number or NaN that it holds. */
static vxsi_interval random_interval(test_random *random, float *member)
{
    float a = random_number(random), b = random_number(random), c = random_number(random);
    int32_t kind = test_random_int(random, 0, 11);
    b = kind < 3 ? a : kind < 6 ? a + b / 16 : b;
    b = isnan(b) ? a : b;
    c = kind < 6 && isfinite(b - a) ? a + (b - a) * (float)test_random_real(random, 0, 1) : c;
    vxsi_interval range = {a < b ? a : b, a < b ? b : a, kind == 11};
    *member = range.has_nan && c > 0 ? NAN
              : c < range.low        ? range.low
              : c > range.high       ? range.high
                                     : c;
    *member = *member == 0 && kind % 2 ? -*member : *member;
    return range;
}

static int operand_count(uint32_t opcode)
{
    static const uint32_t binary[] = {
        VXSI_OP_ADD,    VXSI_OP_MULTIPLY, VXSI_OP_MIN,     VXSI_OP_MAX,   VXSI_OP_SUBTRACT,
        VXSI_OP_DIVIDE, VXSI_OP_LESS,     VXSI_OP_AT_MOST, VXSI_OP_EQUAL, VXSI_OP_UNEQUAL,
        VXSI_OP_AND,    VXSI_OP_OR,       VXSI_OP_MOD,     VXSI_OP_POW,   VXSI_OP_ATAN2};
    for (size_t i = 0; i < TEST_COUNT(binary); i++) {
        if (binary[i] == opcode) {
            return 2;
        }
    }
    return opcode == VXSI_OP_CHOOSE || opcode == VXSI_OP_MIX || opcode == VXSI_OP_SMOOTHSTEP ||
                   opcode == VXSI_OP_HYPOT || opcode == VXSI_OP_SMOOTH_MIN ||
                   opcode == VXSI_OP_SMOOTH_MAX
               ? 3
               : 1;
}

static void intervals_hold_every_result(void)
{
    test_random random = {1};
    for (uint32_t i = 0; i < 400000; i++) {
        uint32_t opcode = i % (VXSI_OP_HYPOT + 1);
        float at[3];
        vxsi_interval operands[3];
        for (int k = 0; k < 3; k++) {
            operands[k] = random_interval(&random, &at[k]);
        }
        /* An operand that is not used is 0. */
        for (int k = operand_count(opcode); k < 3; k++) {
            operands[k] = vxsi_just(0);
        }
        float value = vxsi_operate(opcode, at[0], at[1], at[2]);
        const vxsi_interval a = operands[0], b = operands[1];
        vxsi_interval range = opcode == VXSI_OP_POSITION || opcode == VXSI_OP_NOISE
                                  ? vxsi_anything()
                                  : vxsi_bound_operation(opcode, operands);
        CHECK_THAT(
            isnan(value) ? range.has_nan : range.low <= value && value <= range.high,
            "operation %u of %g in [%g, %g], %g in [%g, %g] and %g gives %g, not in [%g, %g]",
            opcode, (double)at[0], (double)a.low, (double)a.high, (double)at[1], (double)b.low,
            (double)b.high, (double)at[2], (double)value, (double)range.low, (double)range.high);
    }
}

static void check_pruning(vxs_device_mesh *device_mesh, uint64_t seed)
{
    static const char *const terms[] = {"sin(x / 9)",
                                        "(y / 20)^2",
                                        "hypot(x, z) / 15",
                                        "abs(z - y) / 17",
                                        "exp(x / 30)",
                                        "sqrt(y / 9 + 2)",
                                        "atan2(z, x)",
                                        "(x > y ? 1 : z / 20)",
                                        "mod(z, 37) / 20",
                                        "9 / (x - 0.5)",
                                        "min(x, y, 7) / 11",
                                        "x * z / 300",
                                        "3 * noise(x / 90, y / 90, z / 90, 4)",
                                        "smin(x, z - y, 25) / 11",
                                        "smax(y, 3, 9 + x) / 14"};
    test_random random = {seed};
    const char *chosen[3];
    for (size_t i = 0; i < TEST_COUNT(chosen); i++) {
        chosen[i] = terms[test_random_int(&random, 0, TEST_COUNT(terms) - 1)];
    }
    chosen[2] = terms[(seed + 12) % TEST_COUNT(terms)]; /* so that each has a turn */
    char text[200], unpruned[300];
    snprintf(text, sizeof text, "%s * %s + %s - %.3f", chosen[0], chosen[1], chosen[2],
             test_random_real(&random, 0, 1.5));
    test_context("%s", text);
    /* No voxel takes the first branch, but every interval does. */
    snprintf(unpruned, sizeof unpruned, "fract(i / 2) == 0.25 ? sin(99 * x) : %s", text);
    vxs_grid *grid = solid_of(device_mesh, text, within(24, 1));
    test_record_grid(grid);
    test_check_grid(solid_of(device_mesh, unpruned, within(24, 1)), test_model_read(grid));
}

static void pruning_changes_no_bit(void)
{
    vxs_device_mesh *cpu =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    for (uint64_t seed = 1; seed < 16; seed++) {
        check_pruning(cpu, seed);
    }
}

static void every_machine_prunes_alike(vxs_device_mesh *device_mesh)
{
    check_pruning(device_mesh, 0);
}

static void check_refused(vxs_device_mesh *device_mesh, const char *text,
                          vxs_implicit_options options, vxs_status status, const char *words)
{
    CHECK_ERROR(
        vxs_level_set_from_expression(device_mesh, compiled(text), &options, &(vxs_grid *){NULL}),
        status, words);
}

static void what_is_no_solid_is_refused(vxs_device_mesh *device_mesh)
{
    check_refused(device_mesh, "v - 1", within(1, 1), VXS_ERROR_ARGUMENT, "no grid");
    check_refused(device_mesh, "vec(x, y, z)", within(1, 1), VXS_ERROR_ARGUMENT, "one number");
    check_refused(device_mesh, "x < y", within(1, 1), VXS_ERROR_ARGUMENT, "a - b");
    check_refused(device_mesh, "x", within(-1, 1), VXS_ERROR_ARGUMENT, "below its max");
    check_refused(device_mesh, "x", within(1, 0), VXS_ERROR_ARGUMENT, "voxel");
    check_refused(device_mesh, "x", within(1, 1e-9), VXS_ERROR_RANGE, "larger voxels");
    check_refused(device_mesh, "sin(x) + sin(y) + sin(z)", within(1e5, 1), VXS_ERROR_MEMORY,
                  "a smaller box");
    check_refused(device_mesh, "x + y", within(1e6, 1), VXS_ERROR_MEMORY, "a smaller box");
}

static void a_small_solid_is_found_in_a_vast_box(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = solid_of(device_mesh, "hypot(x - 409600, y + 70000, z) - 10", within(1e6, 1));
    CHECK_NEAR(volume_of(grid) / (4 * VXSI_HALF_TURN / 3 * 1000), 1, 0.01);
}

static void the_leaves_of_a_sphere_are_estimated(void)
{
    vxsi_program program = compiled("hypot(i, j, k) - 3000")->programs[0];
    double leaves = 0;
    CHECK_OK(vxsi_estimate_leaves(&program, test_cube(-9000, 9000), 1024, &leaves));
    /* A cube of side 13 is, on average, 1.5 times that thick. */
    CHECK_NEAR(leaves / (4 * VXSI_HALF_TURN * 3000 * 3000 * 19.5 / 512), 1, 0.1);
}

TEST_MAIN(TEST_LARGE(an_ellipsoid_has_its_volume), TEST(a_quadric_becomes_distances),
          TEST_LARGE(the_box_cuts_the_solid_and_nan_is_outside),
          TEST_PLAIN(intervals_hold_every_result), TEST_PLAIN(pruning_changes_no_bit),
          TEST_LARGE(every_machine_prunes_alike), TEST_LARGE(what_is_no_solid_is_refused),
          TEST_LARGE(a_small_solid_is_found_in_a_vast_box),
          TEST_PLAIN(the_leaves_of_a_sphere_are_estimated))
