/* The state between two frames, against puffs and balls whose motion is known. */
#include "../../support/samples.h"

enum { RADIUS = 4, MOST_GRIDS = 6 };

static const float wind[3] = {12, 0, 0};

typedef struct puff {
    vxs_grid *density, *velocity; /* which covers only the density */
} puff;

static double density_at(vxs_coord at, double x)
{
    return fmax(0, 1 - (pow(at.x - x, 2) + at.y * at.y + at.z * at.z) / (RADIUS * RADIUS));
}

static puff puff_at(vxs_device_mesh *device_mesh, int32_t x, vxs_grid_class velocity_class)
{
    test_model *density = test_model_create(&SIZED(vxs_grid_desc, .name = "density"));
    test_model *velocity = test_model_create(
        &SIZED(vxs_grid_desc, .name = "Vel", .grid_class = velocity_class, .channels = 3));
    vxs_box box = {{x - RADIUS, -RADIUS, -RADIUS}, {x + RADIUS, RADIUS, RADIUS}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        if (density_at(at, x) > 0) {
            test_model_set(density, at, &(float){(float)density_at(at, x)}, true);
            test_model_set(velocity, at, wind, true);
        }
    }
    return (puff){test_model_grid(density, device_mesh), test_model_grid(velocity, device_mesh)};
}

#define FRAME(...)                                                                                 \
    ((vxs_frame){(const vxs_grid *[]){__VA_ARGS__},                                                \
                 TEST_COUNT(((const vxs_grid *[]){__VA_ARGS__}))})

typedef struct state {
    vxs_grid *grids[MOST_GRIDS];
    size_t count;
    double duration;
} state;

static state between(vxs_frame first, vxs_frame second, double fraction, const double *duration)
{
    state found = {.count = 0};
    const vxs_interpolate_options options =
        SIZED(vxs_interpolate_options, .duration = duration, .used_duration = &found.duration);
    CHECK_OK(vxs_frames_interpolate(first, second, fraction, &options, found.grids, &found.count));
    for (size_t i = 0; i < found.count; i++) {
        test_record_grid(test_own_grid(found.grids[i]));
    }
    test_record_bytes(&found.duration, sizeof found.duration);
    return found;
}

static double mass_of(const vxs_grid *grid)
{
    vxs_statistics found = test_grid_statistics(grid);
    return found.mean[0] * (double)found.active_voxels;
}

static void check_puff(const vxs_grid *grid, double x, double scale, double tolerance)
{
    const test_model *model = test_model_read(grid);
    vxs_box box = test_box_grown(test_grid_statistics(grid).bbox, (vxs_coord){1, 1, 1});
    CHECK(box.min.x < x && box.max.x > x);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        CHECK_NEAR(test_float_at(model, at), scale * density_at(at, x), tolerance);
    }
}

static void a_fast_puff_is_found_halfway(vxs_device_mesh *device_mesh)
{
    puff a = puff_at(device_mesh, 0, VXS_CLASS_UNKNOWN),
         b = puff_at(device_mesh, 30, VXS_CLASS_UNKNOWN);
    state half = between(FRAME(a.density, a.velocity), FRAME(b.velocity, b.density), 0.5, NULL);
    CHECK_EQUAL(half.count, 2);
    CHECK_NEAR(half.duration, 2.5, 1e-4);
    check_puff(half.grids[0], 15, 1, 1e-3);
    CHECK_NEAR(mass_of(half.grids[0]) / mass_of(a.density), 1, 1e-5);
}

/* A sample between voxels misses the parabola by up to a quarter of its slope at the rim. */
static void the_velocity_moves_too_and_keeps_its_speed(vxs_device_mesh *device_mesh)
{
    puff a = puff_at(device_mesh, 0, VXS_CLASS_STAGGERED),
         b = puff_at(device_mesh, 6, VXS_CLASS_STAGGERED);
    state early =
        between(FRAME(a.density, a.velocity), FRAME(b.density, b.velocity), 0.25, &(double){0.5});
    check_puff(early.grids[0], 1.5, 1, 0.125);
    CHECK_NEAR(mass_of(early.grids[0]) / mass_of(a.density), 1, 1e-5);
    vxs_statistics speeds = test_grid_statistics(early.grids[1]);
    CHECK_NEAR(speeds.min[0], wind[0], 1e-5);
    CHECK_NEAR(speeds.max[0], wind[0], 1e-5);
    CHECK_EQUAL(speeds.bbox.min.x, -2);
    CHECK_EQUAL(speeds.bbox.max.x, 5);
    CHECK_EQUAL(test_grid_desc(early.grids[1]).grid_class, VXS_CLASS_STAGGERED);
}

static void one_velocity_serves_both_frames(vxs_device_mesh *device_mesh)
{
    puff a = puff_at(device_mesh, 0, VXS_CLASS_UNKNOWN),
         b = puff_at(device_mesh, 18, VXS_CLASS_UNKNOWN);
    check_puff(
        between(FRAME(a.density, a.velocity), FRAME(b.density), 0.5, &(double){1.5}).grids[0], 9, 1,
        1e-5);
}

static vxs_grid *calculate(const vxs_grid *grid, const char *text, const char *name)
{
    vxs_expression *expression = NULL;
    CHECK_OK(vxs_expression_compile(text, NULL, &expression));
    vxs_grid *result = NULL;
    vxs_status status = vxs_grid_calculate_new(grid, expression, name, NULL, &result);
    vxs_expression_release(expression);
    CHECK_OK(status);
    return test_own_grid(result);
}

/* Two puffs on opposite sides of a vortex, so that the centroid stays where it is. */
static void the_duration_of_a_swirl_is_found(void)
{
    vxs_device_mesh *cpu =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    test_model *room = test_float_model(0);
    vxs_box box = {{-14, -14, 0}, {14, 14, 1}};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        test_model_set(room, test_box_coord(box, i), &(float){1}, true);
    }
    vxs_grid *air = test_model_grid(room, cpu),
             *velocity = calculate(air, "vec(-y, x, 0) * 10", "v");
    vxs_grid *a = calculate(air, "exp(-((abs(x) - 7)^2 + y^2) / 8)", "density");
    vxs_grid *b = calculate(
        air,
        "exp(-((abs(x * cos(0.4) + y * sin(0.4)) - 7)^2 + (y * cos(0.4) - x * sin(0.4))^2) / 8)",
        "density");
    CHECK_NEAR(between(FRAME(a, velocity), FRAME(b, velocity), 0.5, NULL).duration, 0.04, 0.001);
    CHECK_NEAR(between(FRAME(b, velocity), FRAME(a, velocity), 0.5, NULL).duration, -0.04, 0.001);
}

/* Advection alone would lose much of a puff that the flow squeezes. */
static void fog_has_the_blend_of_the_masses(vxs_device_mesh *device_mesh)
{
    puff a = puff_at(device_mesh, 0, VXS_CLASS_UNKNOWN);
    vxs_grid *inward = calculate(a.velocity, "v * 0 - vec(x, y, z)", "v");
    vxs_grid *denser = calculate(a.density, "3 * v", "density");
    state early = between(FRAME(a.density, inward), FRAME(denser, inward), 0.25, &(double){0.5});
    CHECK_NEAR(mass_of(early.grids[0]) / mass_of(a.density), 1.5, 1e-5);
}

static vxs_grid *ball(vxs_device_mesh *device_mesh, double radius, double x)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, radius,
                     &SIZED(vxs_shape_options, .voxel_size = 1, .center = {x}));
}

static void check_ball(const vxs_grid *grid, double radius, double x)
{
    const test_model *model = test_model_read(grid);
    CHECK_EQUAL(model->desc.grid_class, VXS_CLASS_LEVEL_SET);
    for (int32_t i = -20; i < 20; i++) {
        CHECK_NEAR(test_float_at(model, (vxs_coord){i, 0, 0}),
                   fmax(-3, fmin(3, fabs(i - x) - radius)), 0.1);
    }
}

static void a_level_set_moves_and_grows(vxs_device_mesh *device_mesh)
{
    vxs_grid *gale = test_model_grid(
        test_model_create(&SIZED(vxs_grid_desc, .name = "v", .channels = 3, .background = wind)),
        device_mesh);
    state half = between(FRAME(ball(device_mesh, 5, 0), gale), FRAME(ball(device_mesh, 7, 4), gale),
                         0.5, &(double){4.0 / 12});
    check_ball(half.grids[0], 6, 2);
    CHECK(half.grids[1] == gale);
    check_ball(
        between(FRAME(ball(device_mesh, 4, 0)), FRAME(ball(device_mesh, 12, 0)), 0.25, &(double){0})
            .grids[0],
        6, 0);
}

static void odd_grids_fade_or_stay(vxs_device_mesh *device_mesh)
{
    puff a = puff_at(device_mesh, 0, VXS_CLASS_UNKNOWN),
         b = puff_at(device_mesh, 4, VXS_CLASS_UNKNOWN);
    vxs_grid *flame = MAKE_GRID(vxs_grid_edit_metadata, b.density, "name", NULL, "flame");
    vxs_grid *masks[] = {MAKE_GRID(vxs_grid_cast, a.density, VXS_TYPE_MASK, NULL),
                         MAKE_GRID(vxs_grid_cast, b.density, VXS_TYPE_MASK, NULL)};
    vxs_grid *wall = ball(device_mesh, 3, 0);
    state late = between(FRAME(masks[0], a.velocity, wall), FRAME(flame, wall, masks[1]), 0.75,
                         &(double){4.0 / 12});
    CHECK_EQUAL(late.count, 4);
    CHECK(late.grids[0] == masks[1] && late.grids[2] == wall);
    CHECK(strstr(test_take_warnings(), "nearer frame"));
    check_puff(late.grids[3], 3, 0.75, 1e-5);
}

static void the_ends_are_the_frames_and_need_no_velocity(vxs_device_mesh *device_mesh)
{
    vxs_grid *a = test_row_of_leaves(device_mesh, 1), *b = test_row_of_leaves(device_mesh, 2);
    CHECK(between(FRAME(a), FRAME(b), 0, NULL).grids[0] == a);
    CHECK(between(FRAME(a), FRAME(b), 1, NULL).grids[0] == b);
    state none;
    CHECK_ERROR(vxs_frames_interpolate(FRAME(a), FRAME(b), 0.5, NULL, none.grids, &none.count),
                VXS_ERROR_ARGUMENT, "duration=0");
    CHECK_ERROR(vxs_frames_interpolate(FRAME(a), FRAME(b), 1.5, NULL, none.grids, &none.count),
                VXS_ERROR_ARGUMENT, "from 0 to 1");
}

TEST_MAIN(TEST_LARGE(a_fast_puff_is_found_halfway),
          TEST(the_velocity_moves_too_and_keeps_its_speed),
          TEST_LARGE(one_velocity_serves_both_frames), TEST_PLAIN(the_duration_of_a_swirl_is_found),
          TEST_LARGE(fog_has_the_blend_of_the_masses), TEST_LARGE(a_level_set_moves_and_grows),
          TEST_LARGE(odd_grids_fade_or_stay),
          TEST_LARGE(the_ends_are_the_frames_and_need_no_velocity))
