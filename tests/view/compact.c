/* Grids of halves and of codes give what the same values give as floats, through every call. */
#include "fields.h"

enum { POINTS = 400, RAYS = 40, FORMS = 4 };

static const vxs_quantize widths[] = {VXS_QUANTIZE_4, VXS_QUANTIZE_8, VXS_QUANTIZE_16};

/* The last form is halves. */
static vxs_grid *compact(const vxs_grid *grid, int form)
{
    test_context("form %d", form);
    return form < 3 ? MAKE_GRID(vxs_grid_quantize, grid, widths[form], NULL)
                    : MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_HALF, NULL);
}

static vxs_grid *floats_of(const vxs_grid *grid)
{
    return MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_FLOAT, NULL);
}

static test_model *random_model(uint64_t seed, uint32_t channels)
{
    return test_model_random(
        &(test_recipe){.seed = seed, .channels = channels, .active_tiles = 8, .inactive_tiles = 8});
}

static vxs_grid *make_ball(vxs_device_mesh *device_mesh, double radius)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, radius,
                     &SIZED(vxs_shape_options, .voxel_size = 1, .center = {0.3, 0.1, -0.2}));
}

static vxs_ray random_ray(test_random *random)
{
    vxs_double3 direction = test_random_direction(random);
    return vxs_ray_of(test_moved(test_random_point(random, -12, 12), -40, direction), direction);
}

static void check_same_floats(const float *values, const float *expected, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        CHECK_EXACT(values[i], expected[i]);
    }
    test_record_bytes(values, count * sizeof *values);
}

static void check_same_samples(const vxs_grid *grid, const vxs_grid *floats, test_random *random)
{
    size_t count = (size_t)POINTS * test_grid_desc(grid).channels;
    vxs_double3 *points = test_alloc(POINTS, sizeof *points);
    float *values = test_alloc(2 * count, sizeof *values);
    vxs_float3 *slopes = test_alloc(2 * count, sizeof *slopes);
    for (size_t i = 0; i < POINTS; i++) {
        points[i] = test_random_point(random, -18, 18);
    }
    points[0].x = NAN;
    for (int kind = 0; kind < 3; kind++) {
        const vxs_sample_options options = SIZED(vxs_sample_options, .point_type = VXS_TYPE_DOUBLE,
                                                 .interpolation = (vxs_interpolation)kind);
        CHECK_OK(vxs_grid_sample(grid, POINTS, points, &options, values, slopes));
        CHECK_OK(vxs_grid_sample(floats, POINTS, points, &options, values + count, slopes + count));
        check_same_floats(values, values + count, count);
        check_same_floats((const float *)slopes, (const float *)(slopes + count), 3 * count);
    }
}

static void check_same_hits(const vxs_grid *grid, const vxs_grid *floats, test_random *random)
{
    vxs_ray rays[RAYS];
    vxs_hit hits[2][RAYS];
    int count = 0;
    for (int i = 0; i < RAYS; i++) {
        rays[i] = random_ray(random);
    }
    CHECK_OK(vxs_grid_cast_rays(grid, RAYS, rays, NULL, hits[0]));
    CHECK_OK(vxs_grid_cast_rays(floats, RAYS, rays, NULL, hits[1]));
    for (int i = 0; i < RAYS; i++) {
        CHECK_EQUAL(hits[0][i].crossing, hits[1][i].crossing);
        CHECK_EXACT(hits[0][i].t, hits[1][i].t);
        check_same_floats((const float *)&hits[0][i].normal, (const float *)&hits[1][i].normal, 3);
        count += hits[0][i].crossing != 0;
    }
    CHECK(count > RAYS / 4);
}

static void batches_match_the_floats(vxs_device_mesh *device_mesh)
{
    test_random random = {1};
    const vxs_grid *sources[] = {test_model_grid(random_model(1, 3), device_mesh),
                                 test_model_grid(random_model(2, 1), device_mesh),
                                 make_ball(device_mesh, 11)};
    for (size_t source = 0; source < TEST_COUNT(sources); source++) {
        for (int form = 0; form < FORMS; form++) {
            vxs_grid *grid = compact(sources[source], form);
            vxs_grid *floats = floats_of(grid);
            check_same_samples(grid, floats, &random);
            if (source) {
                check_same_hits(grid, floats, &random);
            }
        }
    }
}

/* Values lie from -1 to 1, so a step is at most 2 over the greatest code. */
static void errors_are_within_half_a_step(vxs_device_mesh *device_mesh)
{
    vxs_grid *source = test_model_grid(random_model(3, 3), device_mesh);
    const test_model *exact = test_model_read(source);
    for (int form = 0; form < 3; form++) {
        double reported = -1;
        double worst = 0;
        double step = 2 / (pow(2, 4 << form) - 1);
        vxs_grid *grid = MAKE_GRID(vxs_grid_quantize, source, widths[form],
                                   &SIZED(vxs_quantize_options, .error = &reported));
        CHECK_EQUAL(vxs_grid_quantization(grid), widths[form]);
        vxs_grid *floats = floats_of(grid);
        CHECK_EQUAL(vxs_grid_quantization(floats), VXS_QUANTIZE_NONE);
        test_record_grid(floats);
        const test_model *read = test_model_read(floats);
        for (size_t i = 0; i < exact->leaf_count * VXS_LEAF_VOXELS * 3; i++) {
            size_t voxel = i / 3;
            double error = fabs((double)((const float *)read->values)[i] -
                                (double)((const float *)exact->values)[i]);
            CHECK(error <= 1.51 * step);
            worst =
                vxs_mask_test(&exact->masks[voxel / 512], voxel % 512) ? fmax(worst, error) : worst;
        }
        CHECK(worst <= step / 2 + 3e-7);
        CHECK_NEAR(reported, worst, 3e-7);
    }
}

static void check_bounds(const vxs_view *view, const vxs_view *floats, test_random *random)
{
    vxs_ray ray = random_ray(random);
    vxs_walk walks[2];
    vxs_ray_segment segment;
    vxs_ray_segment expected;
    CHECK(vxs_walk_begin(&walks[0], view, ray) && vxs_walk_begin(&walks[1], floats, ray));
    while (vxs_walk_next(&walks[0], &segment)) {
        CHECK(vxs_walk_next(&walks[1], &expected));
        CHECK(segment.minorant == expected.minorant && segment.majorant == expected.majorant);
        for (int i = 0; i < 8; i++) {
            vxs_position at = vxs_ray_segment_at(
                &segment, (float)test_random_real(random, -1, segment.length + 1));
            float value = vxs_sample_trilinear(&walks[0].accessor, 0, at);
            CHECK(value >= segment.minorant && value <= segment.majorant);
            CHECK_EXACT(value, vxs_sample_trilinear(&walks[1].accessor, 0, at));
        }
    }
    CHECK(!vxs_walk_next(&walks[1], &expected));
}

/* With three devices, most leaves are another's. */
static void no_sample_is_above_its_majorant(void)
{
    test_random random = {4};
    for (uint32_t split = 1; split <= 3; split += 2) {
        vxs_grid *source = test_model_grid(random_model(split, 1), test_cpu(split));
        for (int form = 0; form < FORMS; form++) {
            vxs_grid *grid = compact(source, form);
            const vxs_view *view = test_view(grid);
            const vxs_view *floats = test_view(floats_of(grid));
            CHECK(view->can_sample && !view->is_float && floats->can_sample);
            for (int i = 0; i < 100; i++) {
                check_bounds(view, floats, &random);
            }
        }
    }
}

static void majorants_hold_in_motion(void)
{
    test_random random = {8};
    vxs_device_mesh *device_mesh = test_cpu(1);
    const test_model *smoke = test_model_random(&(test_recipe){.seed = 8, .zero_background = true});
    for (int form = 0; form < FORMS; form++) {
        vxs_grid *density = compact(test_model_grid(smoke, device_mesh), form);
        vxs_grid *velocity = compact(test_model_grid(random_model(9, 3), device_mesh), form);
        const vxs_view *views[] = {
            test_view(MAKE_GRID(vxs_grid_motion_bounds, density, velocity, -3, 3, NULL)),
            test_view(density), test_view(velocity)};
        int above_zero = 0;
        for (int i = 0; i < 100; i++) {
            vxs_medium medium;
            vxs_media_segment segment;
            CHECK(vxs_medium_begin_moving(&medium, views[0], views[1], views[2],
                                          random_ray(&random), test_random_real(&random, -3, 3)));
            while (vxs_media_next(&medium, 1, &segment)) {
                float value =
                    vxs_medium_sample(&medium, (float)test_random_real(&random, 0, segment.length));
                CHECK(value <= segment.majorant);
                above_zero += value > 0;
            }
        }
        CHECK(above_zero > 20);
    }
}

static void the_last_voxel_is_its_own_neighbour(void)
{
    test_model *model = test_model_create(NULL);
    for (int i = 0; i < 27; i++) {
        vxs_coord at = {VXS_COORD_MAX - i / 9, VXS_COORD_MAX - i / 3 % 3, VXS_COORD_MAX - i % 3};
        test_model_set(model, at, &(float){(float)i + 1}, true);
    }
    for (int form = 0; form < FORMS; form++) {
        vxs_grid *grid = compact(test_model_grid(model, test_cpu(1)), form);
        vxs_accessor ours = vxs_accessor_of(test_view(grid));
        vxs_accessor floats = vxs_accessor_of(test_view(floats_of(grid)));
        for (int i = 0; i < 8; i++) {
            vxs_position at = {
                {VXS_COORD_MAX - i / 4, VXS_COORD_MAX - i / 2 % 2, VXS_COORD_MAX - i % 2},
                {0.25F, 0.5F, 0.75F}};
            CHECK_EXACT(vxs_sample_trilinear(&ours, 0, at), vxs_sample_trilinear(&floats, 0, at));
            CHECK_EXACT(vxs_sample_triquadratic(&ours, 0, at),
                        vxs_sample_triquadratic(&floats, 0, at));
        }
    }
}

static void release_bytes(void *bytes)
{
    vxs_bytes_release(bytes);
}

static void release_file(void *file)
{
    vxs_file_release(file);
}

static vxs_file *written(const char *name, vxs_grid *grid, const vxs_write_options *options)
{
    vxs_bytes *bytes = test_alloc(1, sizeof *bytes);
    vxs_file *file = NULL;
    CHECK_OK(vxs_file_write_grids_memory(name, 1, &grid, options, bytes));
    test_defer(release_bytes, bytes);
    CHECK_OK(vxs_file_open_memory(name, bytes->size, bytes->data, &file));
    test_defer(release_file, file);
    return file;
}

/* Gives the compact grid, once it is seen to have the bytes of the ordinary one. */
static vxs_grid *read_both_ways(const vxs_file *file, vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = MAKE_GRID(vxs_file_read_grid, file, 0, device_mesh,
                               &SIZED(vxs_read_options, .compact = true));
    vxs_grid *ordinary = MAKE_GRID(vxs_file_read_grid, file, 0, device_mesh, NULL);
    test_check_grid(floats_of(grid), test_model_read(ordinary));
    return grid;
}

static void quantised_files_load_as_they_are(vxs_device_mesh *device_mesh)
{
    vxs_grid *sources[] = {test_model_grid(random_model(5, 1), device_mesh),
                           make_ball(device_mesh, 9)};
    for (size_t i = 0; i < 3 * TEST_COUNT(sources); i++) {
        vxs_quantize bits = widths[i % 3];
        vxs_file *file =
            written(".nvdb", sources[i / 3], &SIZED(vxs_write_options, .quantize = bits));
        vxs_grid *grid = read_both_ways(file, device_mesh);
        CHECK_EQUAL(vxs_grid_quantization(grid), bits);
        test_check_grid(floats_of(compact(sources[i / 3], (int)(i % 3))),
                        test_model_read(floats_of(grid)));
    }
    const double errors[] = {1.1, 0.1, 0.01, 0.001};
    for (size_t i = 0; i < TEST_COUNT(errors); i++) {
        vxs_file *file = written(
            ".nvdb", sources[0],
            &SIZED(vxs_write_options, .quantize = VXS_QUANTIZE_AUTO, .max_error = errors[i]));
        CHECK_EQUAL(vxs_grid_quantization(read_both_ways(file, device_mesh)),
                    widths[i ? i - 1 : 0]);
    }
    CHECK(!vxs_grid_quantization(read_both_ways(written(".nvdb", sources[0], NULL), device_mesh)));
}

static void half_files_load_as_they_are(vxs_device_mesh *device_mesh)
{
    const vxs_write_options half = SIZED(vxs_write_options, .half = VXS_HALF_YES);
    for (uint32_t channels = 1; channels <= 3; channels += 2) {
        vxs_grid *source = test_model_grid(random_model(6, channels), device_mesh);
        vxs_grid *grid = read_both_ways(written(".vdb", source, &half), device_mesh);
        CHECK_EQUAL(test_grid_desc(grid).type, VXS_TYPE_HALF);
        grid = read_both_ways(written(".vdb", source, NULL), device_mesh);
        CHECK_EQUAL(test_grid_desc(grid).type, VXS_TYPE_FLOAT);
    }
    /* A file does not round a root tile, and no half is 0.1. */
    test_model *model = test_model_create(NULL);
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 4096, 1}, &(float){0.1F});
    vxs_file *file = written(".vdb", test_model_grid(model, device_mesh), &half);
    CHECK_EQUAL(test_grid_desc(read_both_ways(file, device_mesh)).type, VXS_TYPE_FLOAT);
}

static void check_no_number(const vxs_view *view, const vxs_view *floats)
{
    vxs_accessor accessor = vxs_accessor_of(view);
    const vxs_position at = {{1, 2, 3}, {0.5F, 0.25F, 0}};
    CHECK(!view->can_sample);
    CHECK(isnan(vxs_accessor_float(&accessor, 0, at.voxel)));
    CHECK(isnan(vxs_gradient_smooth(&accessor, 0, at).x));
    for (int kind = 0; kind < 3; kind++) {
        vxs_float3 gradients[3];
        vxs_gradient_vector(&accessor, at, (vxs_interpolation)kind, gradients);
        CHECK(isnan(gradients[0].x) && isnan(gradients[2].z));
        CHECK(isnan(vxs_sample(&accessor, 0, at, (vxs_interpolation)kind)));
        CHECK(isnan(vxs_gradient(&accessor, 0, at, (vxs_interpolation)kind).y));
        CHECK(isnan(vxs_sample_vector(&accessor, at, (vxs_interpolation)kind).z));
    }
    vxs_walk walk;
    vxs_ray_segment segment;
    vxs_ray ray = vxs_ray_of(vxs_double3_of(-50, 2, 3), vxs_double3_of(1, 0, 0));
    CHECK(!vxs_walk_begin(&walk, view, ray) && !vxs_walk_next(&walk, &segment));
    CHECK(isnan(walk.background));
    vxs_medium medium;
    vxs_accessor density = vxs_accessor_of(floats);
    CHECK(isnan(vxs_sample_moved(&density, &accessor, at, 1)));
    CHECK(!vxs_medium_begin_moving(&medium, floats, floats, view, ray, 1));
    CHECK(!vxs_medium_begin(&medium, view, ray) && isnan(vxs_medium_sample(&medium, 0)));
    vxs_hit hit = vxs_ray_hit(view, ray, 0);
    CHECK(!hit.crossing && isnan(hit.t) && isnan(hit.normal.x));
}

static void other_types_give_no_number(void)
{
    vxs_device_mesh *device_mesh = test_cpu(1);
    const vxs_ray ray = {.direction = {1, 0, 0}, .t_max = 1};
    vxs_grid *ball = make_ball(device_mesh, 4);
    float values[3];
    vxs_hit hit;
    for (vxs_type type = 0; vxs_type_info_of(type); type++) {
        if (type == VXS_TYPE_FLOAT || type == VXS_TYPE_HALF) {
            continue;
        }
        test_context("%s", vxs_type_info_of(type)->name);
        const test_recipe recipe = {.seed = 7,
                                    .type = type,
                                    .reach = 1,
                                    .channels = type == VXS_TYPE_MASK ? 1 : 3,
                                    .element_size = type == VXS_TYPE_BYTES ? 4 : 0};
        vxs_grid *grid = test_model_grid(test_model_random(&recipe), device_mesh);
        check_no_number(test_view(grid), test_view(ball));
        CHECK_ERROR(vxs_grid_sample(grid, 1, &ray, NULL, values, NULL), VXS_ERROR_ARGUMENT, "cast");
        CHECK_ERROR(vxs_grid_cast_rays(grid, 1, &ray, NULL, &hit), VXS_ERROR_ARGUMENT, "cast");
    }
    vxs_accessor scalars = vxs_accessor_of(test_view(ball));
    vxs_accessor codes = vxs_accessor_of(test_view(compact(ball, 1)));
    const vxs_position at = {{4, 0, 0}, {0, 0, 0}};
    CHECK(isnan(vxs_sample_vector(&scalars, at, VXS_INTERPOLATION_TRILINEAR).x));
    CHECK(!vxs_accessor_element(&codes, 0, at.voxel) && vxs_accessor_is_active(&codes, at.voxel));
}

#define REFUSED(call) CHECK_ERROR(call, VXS_ERROR_ARGUMENT, "cast it to float")

static void other_calls_name_the_cure(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = make_ball(device_mesh, 6);
    vxs_grid_desc desc = test_grid_desc(ball);
    vxs_grid *codes = MAKE_GRID(vxs_grid_relabel, compact(ball, 1), &desc);
    vxs_grid *result = NULL;
    vxs_bytes bytes;
    uint8_t pixels[8 * 8 * 4 * sizeof(float)];
    CHECK_OK(vxs_grid_validate(floats_of(codes)));
    REFUSED(vxs_grid_dilate(codes, 1, NULL, &result));
    REFUSED(vxs_grid_quantize(codes, VXS_QUANTIZE_4, NULL, &result));
    REFUSED(vxs_grid_copy(codes, test_cpu(1), NULL, &result));
    REFUSED(vxs_grid_segment(codes, 0, 0, &SIZED(vxs_segment, .count = 0)));
    REFUSED(vxs_file_write_grids_memory(".vdb", 1, &codes, NULL, &bytes));
    REFUSED(
        vxs_grid_compare(ball, codes, &(vxs_difference){.struct_size = sizeof(vxs_difference)}));
    REFUSED(vxs_grid_combine(ball, codes, VXS_ARITHMETIC_MAX, NULL, &result));
    REFUSED(vxs_level_set_combine(ball, codes, VXS_CSG_UNION, NULL, &result));
    REFUSED(vxs_level_set_combine_all((const vxs_grid *[]){ball, ball, codes}, 3, VXS_CSG_UNION,
                                      NULL, &result));
    REFUSED(vxs_level_set_morph(ball, codes, 1, NULL, &result));
    REFUSED(vxs_grid_render(
        ball, &SIZED(vxs_render_options, .width = 8, .height = 8, .color_by = codes), pixels));
}

static void values_without_codes_are_refused(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_create(NULL);
    vxs_grid *result = NULL;
    vxs_grid *empty = compact(test_model_grid(model, device_mesh), 1);
    CHECK_EQUAL(vxs_grid_leaf_count(floats_of(empty)), 0);
    test_model_set(model, (vxs_coord){0, 0, 0}, &(float){1}, true);
    test_model_set(model, (vxs_coord){17, 0, 0}, &(float){NAN}, true);
    CHECK_ERROR(
        vxs_grid_quantize(test_model_grid(model, device_mesh), VXS_QUANTIZE_8, NULL, &result),
        VXS_ERROR_RANGE, "NaN and infinities cannot be quantised, in the leaf at (16, 0, 0)");
}

/* All that is held once the grid is read and viewed. */
static double bytes_to_view(const vxs_file *file, bool is_compact)
{
    vxs_device_mesh *device_mesh = test_cpu(1);
    test_view(MAKE_GRID(vxs_file_read_grid, file, 0, device_mesh,
                        &SIZED(vxs_read_options, .compact = is_compact)));
    return (double)test_describe(device_mesh).used_bytes;
}

/* Its inside is leaves, as a cloud's is. Tiles would take as much room in both. */
static void a_fog_of_8_bits_takes_a_third_of_the_memory(void)
{
    vxs_grid *fog = MAKE_GRID(vxs_level_set_to_fog, make_ball(test_cpu(1), 80), NULL);
    fog = MAKE_GRID(vxs_grid_voxelize, fog, NULL);
    vxs_file *file = written(".nvdb", fog, &SIZED(vxs_write_options, .quantize = VXS_QUANTIZE_8));
    double share = bytes_to_view(file, true) / bytes_to_view(file, false);
    CHECK_THAT(share > 0.25 && share <= 0.35, "it takes %.3f", share);
}

TEST_MAIN(TEST(batches_match_the_floats), TEST(errors_are_within_half_a_step),
          TEST_PLAIN(no_sample_is_above_its_majorant), TEST_PLAIN(majorants_hold_in_motion),
          TEST_PLAIN(the_last_voxel_is_its_own_neighbour), TEST(quantised_files_load_as_they_are),
          TEST(half_files_load_as_they_are), TEST_PLAIN(other_types_give_no_number),
          TEST(other_calls_name_the_cure), TEST(values_without_codes_are_refused),
          TEST_PLAIN(a_fog_of_8_bits_takes_a_third_of_the_memory))
