/* Expressions that read grids by name. */
#include "common.h"

#include <stdlib.h>

static vxs_grid *named(const vxs_grid *grid, const char *name)
{
    vxs_grid_desc desc = test_grid_desc(grid);
    desc.name = name;
    return MAKE_GRID(vxs_grid_relabel, grid, &desc);
}

static vxs_grid *with_voxel(const vxs_grid *grid, double side)
{
    vxs_transform transform = vxs_transform_uniform(side);
    vxs_grid_desc desc = test_grid_desc(grid);
    desc.transform = &transform;
    return MAKE_GRID(vxs_grid_relabel, grid, &desc);
}

#define SCOPE(...)                                                                                 \
    (&SIZED(vxs_expression_scope, .grids = (const vxs_grid *[]){__VA_ARGS__},                      \
            .grid_count = sizeof((const vxs_grid *[]){__VA_ARGS__}) / sizeof(vxs_grid *)))

static vxs_grid *made(const char *text, const vxs_expression_scope *scope)
{
    return MAKE_GRID(vxs_grid_calculate_new, NULL, compiled_in(text, scope), "made", NULL);
}

static vxs_grid *random_grid(vxs_device_mesh *device_mesh, uint64_t seed, uint32_t channels,
                             uint32_t tiles)
{
    test_recipe recipe = {
        .seed = seed, .channels = channels, .active_tiles = tiles, .inactive_tiles = tiles};
    return test_model_grid(test_model_random(&recipe), device_mesh);
}

static vxs_grid *ball(vxs_device_mesh *device_mesh, double x, double radius)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, radius,
                     &SIZED(vxs_shape_options, .voxel_size = 1, .center = {x}));
}

enum { EVERYWHERE, IN_PLACE };

static bool expect_mixture(const test_model *const inputs[2], int variant, vxs_coord at,
                           float *value)
{
    bool is_active = test_model_at(inputs[0], at).active;
    for (uint32_t c = 0; c < 3; c++) {
        float a = channel_at(inputs[0], at, c), b = channel_at(inputs[1], at, c);
        value[c] = variant == EVERYWHERE || is_active ? a * b - (b + 2) : a;
    }
    return is_active || (variant == EVERYWHERE && test_model_at(inputs[1], at).active);
}

static void check_mixture(const vxs_grid *result, const vxs_grid *a, const vxs_grid *b, int variant)
{
    const test_model *inputs[2] = {NULL, NULL};
    if (test_is_first_machine()) {
        inputs[0] = test_model_read(a);
        inputs[1] = test_model_read(b);
    }
    check_against(result, expect_mixture, inputs, variant);
}

static void a_new_grid_holds_at_every_coordinate(vxs_device_mesh *device_mesh)
{
    static const uint32_t channels[][2] = {{1, 1}, {1, 3}};
    static const uint32_t tiles[][2] = {{4096, 128}, {8, 4096}};
    for (uint32_t i = 0; i < 2; i++) {
        vxs_grid *a = named(random_grid(device_mesh, i + 1, channels[i][0], tiles[i][0]), "a");
        vxs_grid *b = named(random_grid(device_mesh, i + 11, channels[i][1], tiles[i][1]), "b");
        vxs_grid *result = made("a * b - (b + 2)", SCOPE(a, b));
        CHECK_EQUAL(test_grid_desc(result).channels, channels[i][1]);
        CHECK(strcmp(test_grid_desc(result).name, "made") == 0);
        check_mixture(result, a, b, EVERYWHERE);
    }
}

static void in_place_the_others_are_only_read(vxs_device_mesh *device_mesh)
{
    vxs_grid *a = random_grid(device_mesh, 3, 3, 8);
    vxs_grid *b = named(random_grid(device_mesh, 4, 1, 128), "b");
    check_mixture(MAKE_GRID(vxs_grid_calculate, a, compiled_in("v * b - (b + 2)", SCOPE(b)), NULL),
                  a, b, IN_PLACE);
}

/* Each ball's inside has its own power of two, so every overlap of inside tiles has another value.
 */
static void eight_grids_are_read_and_no_more(vxs_device_mesh *device_mesh)
{
    const vxs_grid *balls[9];
    for (int i = 0; i < 9; i++) {
        balls[i] = classed(ball(device_mesh, 8 * i, 21.5), VXS_CLASS_UNKNOWN);
    }
    vxs_expression_scope scope = SIZED(vxs_expression_scope, .grids = balls, .grid_count = 9);
    vxs_grid *result = made(
        "(@0<0) + 2*(@1<0) + 4*(@2<0) + 8*(@3<0) + 16*(@4<0) + 32*(@5<0) + 64*(@6<0) + 128*(@7<0)",
        &scope);
    test_record_grid(result);
    const test_model *model = test_model_read(result);
    for (int x = -30; x < 90; x++) {
        int expected = 0;
        for (int i = 0; i < 8; i++) {
            expected += (abs(x - 8 * i) < 22) << i;
        }
        CHECK_EXACT(test_float_at(model, (vxs_coord){x, 0, 0}), expected);
    }
    CHECK_ERROR(vxs_expression_compile_in("@0+@1+@2+@3+@4+@5+@6+@7+@8", &scope, NULL,
                                          &(vxs_expression *){NULL}),
                VXS_ERROR_ARGUMENT, "at most 8 grids");
}

static void other_transforms_are_sampled(vxs_device_mesh *device_mesh)
{
    vxs_grid *fog = classed(ball(device_mesh, 0, 5), VXS_CLASS_FOG);
    vxs_grid *fine = named(calculated(fog, "2"), "fine");
    vxs_grid *coarse = named(calculated(with_voxel(fog, 2), "vec(x, y, 1)"), "coarse");
    const vxs_coord at = {5, 3, 1};
    vxs_grid *product = made("coarse.x * fine + coarse.y", SCOPE(coarse, fine));
    test_record_grid(product);
    CHECK_EXACT(test_grid_desc(product).transform->matrix[0][0], 1);
    CHECK_EQUAL(test_grid_desc(product).grid_class, VXS_CLASS_FOG);
    CHECK_EXACT(value_at(product, (vxs_coord){7, 1, 0}), 15);
    CHECK_EXACT(value_at(product, (vxs_coord){11, 1, 0}), 34);
    CHECK_ERROR(vxs_grid_calculate_new(NULL,
                                       compiled_in("@0 * @1", SCOPE(fine, with_voxel(fog, 1e4))),
                                       "vast", NULL, &(vxs_grid *){NULL}),
                VXS_ERROR_MEMORY, "fine voxels of 'fine'");
    vxs_expression *scaled = compiled_in("v * coarse.x", SCOPE(coarse));
    CHECK_EXACT(value_at(MAKE_GRID(vxs_grid_calculate, fine, scaled, NULL), (vxs_coord){7, 1, 0}),
                14);
    vxs_grid *on_coarse =
        MAKE_GRID(vxs_grid_calculate_new, coarse, compiled_in("fine", SCOPE(fine)), "c", NULL);
    CHECK_EXACT(test_grid_desc(on_coarse).transform->matrix[0][0], 2);
    vxs_grid *left =
        MAKE_GRID(vxs_grid_keep, fine, compiled_in("coarse.x > 6", SCOPE(coarse)), NULL);
    CHECK_EXACT(value_at(left, (vxs_coord){7, 1, 0}), 2);
    CHECK_EXACT(value_at(left, at), 3);
}

/* The blend reaches far beyond the bands that were given. */
static void level_sets_are_widened_to_reach_the_surface(vxs_device_mesh *device_mesh)
{
    vxs_grid *blend =
        made("smin(@0, @1, 16) + 0 * x", SCOPE(ball(device_mesh, -9, 6), ball(device_mesh, 9, 6)));
    test_record_grid(blend);
    const test_model *model = test_model_read(blend);
    for (size_t i = 0; i < test_box_volume(test_cube(-20, 20)); i++) {
        vxs_coord at = test_box_coord(test_cube(-20, 20), i);
        double a = hypot(at.x + 9, hypot(at.y, at.z)) - 6,
               b = hypot(at.x - 9, hypot(at.y, at.z)) - 6;
        double exact = fmin(a, b) - pow(fmax(16 - fabs(a - b), 0), 2) / 64;
        double found = (double)test_float_at(model, at);
        CHECK_THAT(fabs(exact) < 1 ? fabs(found - exact) < 0.1 : (found < 0) == (exact < 0),
                   "(%d, %d, %d) is %g, not %g", at.x, at.y, at.z, found, exact);
    }
}

static vxs_device_mesh *one_thread(void)
{
    return test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .threads = 1));
}

static void a_difference_of_distances_is_not_widened_without_end(vxs_device_mesh *device_mesh)
{
    vxs_grid *gap = made("@0 - @1", SCOPE(ball(device_mesh, 0, 6), ball(device_mesh, 0, 7)));
    CHECK(strstr(test_take_warnings(), "beyond its band"));
    CHECK_NEAR(value_at(gap, (vxs_coord){6, 0, 0}), 1, 1e-6);
}

static void empty_space_has_one_value_or_stays_empty(void)
{
    static const struct {
        const char *text;
        float background;
    } cases[] = {{"@0 + @1 + 5", 5},
                 {"@0 / @1", 0},
                 {"@0 + @1 + (y < 1)", 0},
                 {"7 + @0 * @1 * noise(x, y, z)", 7},
                 {"@0 + 5", 0}};
    vxs_device_mesh *cpu = one_thread();
    const vxs_expression_scope *scope =
        SCOPE(test_one_voxel(cpu, (vxs_coord){0}, 3), test_one_voxel(cpu, (vxs_coord){9, 0, 0}, 4));
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        vxs_grid *result = made(cases[i].text, scope);
        CHECK_EXACT(*(const float *)test_grid_desc(result).background, cases[i].background);
        CHECK_EXACT(value_at(result, (vxs_coord){1, 0, 0}), cases[i].background);
        CHECK_EXACT(value_at(result, (vxs_coord){1, 900, 0}), cases[i].background);
    }
}

static void any_name_and_type_can_be_read(vxs_device_mesh *device_mesh)
{
    static const char *const names[] = {"density", "my gr\u00efd", "x",    "vel.x",
                                        "length",  "twin",         "twin", ""};
    static const vxs_type types[] = {VXS_TYPE_DOUBLE, VXS_TYPE_HALF, VXS_TYPE_INT32,
                                     VXS_TYPE_UINT8};
    static const struct {
        const char *text;
        float value;
    } values[] = {{"density + @density", 2},
                  {"@\"my gr\u00efd\" * @'x'", 6},
                  {"@x * 10 + x", 30},
                  {"vel.x + @vel.x", 8},
                  {"length + length(vec(density, 0, 0))", 6},
                  {"@6 * @7 + frame", 66}};
    static const struct {
        const char *text, *words;
    } faults[] = {
        {"1 + densty", "column 5: unknown name 'densty'; did you mean 'density'?"},
        {"@'my gr\u00efd' + smoke",
         "column 14: unknown name 'smoke'; the grids are density, @\"my gr\u00efd\", @x,"},
        {"twin", "@5 or @6"},
        {"@8", "unknown name '@8'"},
        {"@\"my", "needs a grid"},
        {"density.x", "needs a vector"},
        {"Pi", "mean 'pi'"}};
    const vxs_grid *grids[TEST_COUNT(names)];
    for (size_t i = 0; i < TEST_COUNT(names); i++) {
        grids[i] = named(MAKE_GRID(vxs_grid_cast,
                                   test_one_voxel(device_mesh, (vxs_coord){0}, (float)i + 1),
                                   types[i % 4], NULL),
                         names[i]);
    }
    vxs_expression_scope scope =
        SIZED(vxs_expression_scope, .grids = grids, .grid_count = TEST_COUNT(grids),
              .has_frame = true, .frame = 10);
    for (size_t i = 0; i < TEST_COUNT(values); i++) {
        CHECK_EXACT(value_at(made(values[i].text, &scope), (vxs_coord){0}), values[i].value);
    }
    CHECK(strstr(test_take_warnings(), "write @x"));
    for (size_t i = 0; i < TEST_COUNT(faults); i++) {
        CHECK_ERROR(
            vxs_expression_compile_in(faults[i].text, &scope, NULL, &(vxs_expression *){NULL}),
            VXS_ERROR_ARGUMENT, faults[i].words);
    }
    vxs_expression *open =
        compiled_in("any.x + length(other)", &SIZED(vxs_expression_scope, .is_open = true));
    CHECK_ERROR(vxs_grid_calculate_new(grids[0], open, "a", NULL, &(vxs_grid *){NULL}),
                VXS_ERROR_ARGUMENT, "open scope");
    CHECK_ERROR(vxs_grid_calculate_new(NULL, compiled("v"), "a", NULL, &(vxs_grid *){NULL}),
                VXS_ERROR_ARGUMENT, "needs a grid");
}

static vxs_status calculate_both(const vxs_grid *a, const vxs_grid *b,
                                 const vxs_arithmetic_options *options, vxs_grid **result)
{
    vxs_expression *expression = NULL;
    CHECK_OK(vxs_expression_compile_in("@0 * @1.y", SCOPE(a, b), NULL, &expression));
    vxs_status status = vxs_grid_calculate_new(NULL, expression, "both", options, result);
    vxs_expression_release(expression);
    return status;
}

static void a_lack_of_memory_and_cancelling_leave_nothing(void)
{
    check_memory_limits(calculate_both);
    check_cancelling(one_thread(), calculate_both);
}

TEST_MAIN(TEST(a_new_grid_holds_at_every_coordinate), TEST(in_place_the_others_are_only_read),
          TEST_LARGE(eight_grids_are_read_and_no_more), TEST(other_transforms_are_sampled),
          TEST_LARGE(level_sets_are_widened_to_reach_the_surface),
          TEST_LARGE(a_difference_of_distances_is_not_widened_without_end),
          TEST_PLAIN(empty_space_has_one_value_or_stays_empty),
          TEST_LARGE(any_name_and_type_can_be_read),
          TEST_PLAIN(a_lack_of_memory_and_cancelling_leave_nothing))
