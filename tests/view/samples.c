/* Samples and gradients, in batches and through a view. */
#include "fields.h"

enum { POINTS = 600 };

static const vxs_transform sheared = {.matrix = {{0, 2, 0.5, 6}, {4, 0, 1, 8}, {0.25, 0, -0.5, 1}}};
static const vxs_transform frustum = {.kind = VXS_TRANSFORM_FRUSTUM,
                                      .matrix = {{0, 30, 0, 6}, {40, 0, 0, 8}, {0, 0, 20, 1}},
                                      .frustum = {{-200, -200, -200}, {200, 200, 200}, 0.5, 2}};

/* Among the leaves, on the borders of the large tiles, and beyond all. */
static vxs_double3 *random_indices(void)
{
    vxs_double3 *points = test_alloc(POINTS, sizeof *points);
    test_random random = {11};
    for (size_t i = 0; i < POINTS; i++) {
        double reach = i % 4 ? 18 : 140;
        points[i] = test_random_point(&random, -reach, reach);
        points[i].y = i % 8 == 4 ? test_random_real(&random, -1.5, 1.5) : points[i].y;
    }
    return points;
}

static vxs_double3 staggered(vxs_double3 index, uint32_t channel)
{
    return test_moved(index, 0.5, vxs_double3_of(channel == 0, channel == 1, channel == 2));
}

static void check_against_model(vxs_device_mesh *device_mesh, uint32_t channels, bool is_staggered)
{
    test_model *model = test_model_random(&(test_recipe){
        .seed = channels, .channels = channels, .active_tiles = 128, .inactive_tiles = 4096});
    model->desc.grid_class = is_staggered ? VXS_CLASS_STAGGERED : VXS_CLASS_UNKNOWN;
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_double3 *points = random_indices();
    size_t count = (size_t)POINTS * channels;
    float *values = test_alloc(count, sizeof *values);
    vxs_float3 *slopes = test_alloc(count, sizeof *slopes);
    for (vxs_interpolation kind = VXS_INTERPOLATION_TRILINEAR;
         kind <= VXS_INTERPOLATION_TRIQUADRATIC; kind++) {
        CHECK_OK(vxs_grid_sample(grid, POINTS, points,
                                 &SIZED(vxs_sample_options, .interpolation = kind,
                                        .point_type = VXS_TYPE_DOUBLE, .in_index_space = true),
                                 values, slopes));
        test_record_bytes(values, count * sizeof *values);
        test_record_bytes(slopes, count * sizeof *slopes);
        for (size_t i = 0; i < count && test_is_first_machine(); i++) {
            uint32_t c = (uint32_t)(i % channels);
            vxs_double3 at =
                is_staggered ? staggered(points[i / channels], c) : points[i / channels];
            test_context("interpolation %d at %g %g %g", kind, at.x, at.y, at.z);
            CHECK_NEAR(values[i], test_model_sample(model, c, at, kind, -1), 1e-6);
            CHECK_NEAR(slopes[i].x, test_model_sample(model, c, at, kind, 0), 2e-6);
            CHECK_NEAR(slopes[i].y, test_model_sample(model, c, at, kind, 1), 2e-6);
            CHECK_NEAR(slopes[i].z, test_model_sample(model, c, at, kind, 2), 2e-6);
        }
    }
}

static void floats_match_the_model(vxs_device_mesh *device_mesh)
{
    check_against_model(device_mesh, 1, false);
}

static void vectors_match_the_model(vxs_device_mesh *device_mesh)
{
    check_against_model(device_mesh, 3, false);
}

static void staggered_vectors_match_the_model(vxs_device_mesh *device_mesh)
{
    check_against_model(device_mesh, 3, true);
}

static void a_view_gives_the_same_vectors(void)
{
    test_model *model =
        test_model_random(&(test_recipe){.seed = 3, .channels = 3, .active_tiles = 8});
    model->desc.grid_class = VXS_CLASS_STAGGERED;
    vxs_accessor accessor = vxs_accessor_of(test_view(test_model_grid(model, test_cpu(3))));
    vxs_double3 *points = random_indices();
    for (size_t i = 0; i < POINTS; i++) {
        vxs_interpolation kind = (vxs_interpolation)(i % 3);
        vxs_float3 value = vxs_sample_vector(&accessor, vxs_position_of(points[i]), kind);
        vxs_float3 slopes[3];
        vxs_gradient_vector(&accessor, vxs_position_of(points[i]), kind, slopes);
        const float parts[3] = {value.x, value.y, value.z};
        for (uint32_t c = 0; c < 3; c++) {
            vxs_double3 at = staggered(points[i], c);
            CHECK_NEAR(parts[c], test_model_sample(model, c, at, kind, -1), 1e-6);
            CHECK_NEAR(slopes[c].y, test_model_sample(model, c, at, kind, 1), 2e-6);
        }
    }
}

static double sample_world(const test_model *model, vxs_double3 world)
{
    double index[3];
    vxs_transform_to_index(model->desc.transform, (double[]){world.x, world.y, world.z}, index);
    return test_model_sample(model, 0, vxs_double3_of(index[0], index[1], index[2]),
                             VXS_INTERPOLATION_TRILINEAR, -1);
}

/* The gradients are compared with differences taken in the world. */
static void world_points_go_through_the_transform(vxs_device_mesh *device_mesh)
{
    const vxs_transform *transforms[] = {&sheared, &frustum};
    for (size_t t = 0; t < TEST_COUNT(transforms); t++) {
        test_model *model =
            test_model_random(&(test_recipe){.seed = 5, .transform = transforms[t]});
        vxs_double3 *indices = random_indices();
        vxs_float3 *points = test_alloc(POINTS, sizeof *points);
        float *values = test_alloc(POINTS, sizeof *values);
        vxs_float3 *slopes = test_alloc(POINTS, sizeof *slopes);
        for (size_t i = 0; i < POINTS; i++) {
            vxs_double3 world = test_to_world(transforms[t], indices[i]);
            points[i] = vxs_float3_of((float)world.x, (float)world.y, (float)world.z);
        }
        CHECK_OK(vxs_grid_sample(test_model_grid(model, device_mesh), POINTS, points, NULL, values,
                                 slopes));
        test_record_bytes(slopes, POINTS * sizeof *slopes);
        for (size_t i = 0; i < POINTS && test_is_first_machine(); i++) {
            vxs_double3 at = vxs_double3_of(points[i].x, points[i].y, points[i].z);
            const float parts[3] = {slopes[i].x, slopes[i].y, slopes[i].z};
            CHECK_NEAR(values[i], sample_world(model, at), 1e-6);
            for (int axis = 0; axis < 3; axis++) {
                vxs_double3 step = vxs_double3_of(axis == 0, axis == 1, axis == 2);
                double rise = sample_world(model, test_moved(at, 1e-7, step)) -
                              sample_world(model, test_moved(at, -1e-7, step));
                CHECK_NEAR(parts[axis], rise / 2e-7, 1e-5);
            }
        }
    }
}

static void a_level_set_has_its_sign_outside_the_band(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 20, &SIZED(vxs_shape_options, .voxel_size = 0.5));
    vxs_double3 *points = test_alloc(POINTS, sizeof *points);
    float *values = test_alloc(POINTS, sizeof *values);
    test_random random = {2};
    for (size_t i = 0; i < POINTS; i++) {
        double radius =
            i % 2 ? test_random_real(&random, 0, 16.5) : test_random_real(&random, 23.5, 90);
        points[i] = test_moved(points[i], radius, test_random_direction(&random));
    }
    for (vxs_interpolation kind = VXS_INTERPOLATION_TRILINEAR;
         kind <= VXS_INTERPOLATION_TRIQUADRATIC; kind++) {
        CHECK_OK(vxs_grid_sample(
            ball, POINTS, points,
            &SIZED(vxs_sample_options, .interpolation = kind, .point_type = VXS_TYPE_DOUBLE),
            values, NULL));
        for (size_t i = 0; i < POINTS; i++) {
            CHECK_EXACT(values[i], i % 2 ? -1.5 : 1.5);
        }
    }
}

static void the_ends_of_the_range_do_not_meet(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .background = &(float){7}));
    test_model_set(model, vxs_coord_of(INT32_MIN, 0, 0), &(float){1}, true);
    test_model_set(model, vxs_coord_of(INT32_MAX, 0, 0), &(float){3}, true);
    const vxs_double3 points[] = {
        {INT32_MIN, 0, 0}, {INT32_MIN + 0.25, 0, 0}, {INT32_MAX, 0, 0}, {INT32_MAX - 0.5, 0, 0},
        {1e30, 0, 0},      {-INFINITY, 0, 0},        {NAN, 0, 0}};
    const float expected[] = {1, 2.5F, 3, 5, 7, 7, 7};
    float values[TEST_COUNT(points)];
    vxs_float3 slopes[TEST_COUNT(points)];
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_sample_options options = SIZED(vxs_sample_options, .point_type = VXS_TYPE_DOUBLE);
    CHECK_OK(vxs_grid_sample(grid, TEST_COUNT(points), points, &options, values, NULL));
    CHECK_BYTES(values, expected, sizeof values);
    options.interpolation = VXS_INTERPOLATION_NEAREST;
    CHECK_OK(vxs_grid_sample(grid, TEST_COUNT(points), points, &options, NULL, slopes));
    CHECK_EXACT(slopes[0].x, 3);
    CHECK_EXACT(slopes[2].x, -2);
    CHECK_EXACT(slopes[6].x, 0);
}

static void bad_requests_are_refused(void)
{
    vxs_device_mesh *device_mesh = test_cpu(1);
    vxs_grid *floats = test_model_grid(test_model_create(NULL), device_mesh);
    vxs_grid *wide =
        test_model_grid(test_model_create(&SIZED(vxs_grid_desc, .channels = 4)), device_mesh);
    vxs_grid *curved = test_model_grid(
        test_model_create(&SIZED(vxs_grid_desc, .transform = &frustum)), device_mesh);
    vxs_grid *integers = MAKE_GRID(vxs_grid_cast, floats, VXS_TYPE_INT32, NULL);
    float values[4] = {0};
    CHECK_OK(vxs_grid_sample(floats, 0, NULL, NULL, NULL, NULL));
    CHECK_ERROR(vxs_grid_sample(floats, 1, NULL, NULL, values, NULL), VXS_ERROR_ARGUMENT, "points");
    CHECK_ERROR(vxs_grid_sample(wide, 1, values, NULL, values, NULL), VXS_ERROR_ARGUMENT, "has 4");
    CHECK_ERROR(vxs_grid_sample(integers, 1, values, NULL, values, NULL), VXS_ERROR_ARGUMENT,
                "float");
    CHECK_ERROR(vxs_grid_sample(floats, 1, values, &SIZED(vxs_sample_options, .interpolation = 3),
                                values, NULL),
                VXS_ERROR_ARGUMENT, "interpolation");
    CHECK_ERROR(vxs_grid_sample(floats, 1, values,
                                &SIZED(vxs_sample_options, .point_type = VXS_TYPE_HALF), values,
                                NULL),
                VXS_ERROR_ARGUMENT, "floats or doubles");

    vxs_ray ray = vxs_ray_of(vxs_double3_of(0, 0, 0), vxs_double3_of(1, 0, 0));
    vxs_hit hit;
    vxs_walk walk;
    CHECK_ERROR(vxs_grid_cast_rays(floats, 1, &ray, NULL, NULL), VXS_ERROR_ARGUMENT, "NULL");
    CHECK_ERROR(vxs_grid_cast_rays(wide, 1, &ray, NULL, &hit), VXS_ERROR_ARGUMENT, "one channel");
    CHECK_ERROR(vxs_grid_cast_rays(curved, 1, &ray, NULL, &hit), VXS_ERROR_ARGUMENT, "frustum");
    CHECK_ERROR(vxs_grid_cast_rays(floats, 1, &ray, &SIZED(vxs_ray_options, .iso = NAN), &hit),
                VXS_ERROR_ARGUMENT, "iso");
    CHECK(vxs_walk_begin(&walk, test_view(floats), ray));
    CHECK(!vxs_walk_begin(&walk, test_view(curved), ray));
    CHECK(!vxs_walk_begin(&walk, test_view(integers), ray));
}

TEST_MAIN(TEST(floats_match_the_model), TEST(vectors_match_the_model),
          TEST(staggered_vectors_match_the_model), TEST_PLAIN(a_view_gives_the_same_vectors),
          TEST(world_points_go_through_the_transform),
          TEST(a_level_set_has_its_sign_outside_the_band), TEST(the_ends_of_the_range_do_not_meet),
          TEST_PLAIN(bad_requests_are_refused))
