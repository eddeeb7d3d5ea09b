/* Cameras, defaults that suit any grid, and refusals. */
#include "pictures.h"

#define SMALL .width = 40, .samples = 4, .transparent = true, .keep_noise = true

static vxs_grid *ring(vxs_device_mesh *device_mesh)
{
    return MAKE_GRID(vxs_shape_torus, device_mesh, 14, 5,
                     &SIZED(vxs_shape_options, .voxel_size = 1));
}

/* Nothing is cut off, and the grid spans most of the width or the height. */
static void check_framed(picture image)
{
    vxs_box box = covered_box(image);
    int32_t width = (int32_t)image.width;
    int32_t height = (int32_t)image.height;
    CHECK(box.min.x > 0 && box.min.y > 0 && box.max.x < width - 1 && box.max.y < height - 1);
    CHECK(box.max.x - box.min.x > 0.7 * width || box.max.y - box.min.y > 0.7 * height);
}

static void every_machine_gives_the_same_picture(vxs_device_mesh *device_mesh)
{
    vxs_grid *fog = puff_grid(device_mesh);
    check_framed(render(ring(device_mesh), SMALL));
    check_framed(
        render(fog, SMALL, .temperature = with_transform(fog, vxs_transform_uniform(0.7))));
    render(test_model_grid(test_mixed_model(3, 3), device_mesh), .width = 9, .height = 70,
           .samples = 2);
}

static void any_camera_frames_the_grid(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = ring(device_mesh);
    check_framed(render(grid, SMALL, .height = 80));
    check_framed(render(grid, SMALL, .orthographic = true, .up = {0, 0, 1e-200}));
    check_framed(render(grid, SMALL, .field_of_view = 100, .has_elevation = true, .elevation = 90));
    picture aside = render(grid, SMALL, .has_at = true, .at = {-19, 0, 0}, .has_azimuth = true);
    CHECK_NEAR(covered_box(aside).min.x, 20, 1);
    CHECK(covered_box(aside).max.x < 39);

    test_context("from straight above, through the hole");
    picture above = render(grid, SMALL, .has_from = true, .from = {0, 90, 0});
    CHECK(pixel_at(above, 20, 15).a == 0 && pixel_at(above, 29, 15).a == 1);
    test_context("from inside the solid");
    picture inside = render(grid, SMALL, .has_from = true, .from = {14, 0, 0});
    CHECK(mean_of(inside).a > 0.999F && mean_of(inside).r > 0.01F);
}

static void azimuth_and_elevation_go_round_the_up_axis(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = MAKE_GRID(vxs_shape_sphere, device_mesh, 3,
                               &SIZED(vxs_shape_options, .voxel_size = 1, .center = {20, 10, 0}));
    static const struct {
        double up[3], azimuth, elevation;
        int right, above;
    } views[] = {{{0}, 0, 0, 1, 1},       {{0}, 180, 0, -1, 1},     {{0}, 90, 90, 0, -1},
                 {{0, 0, 1}, 0, 0, 1, 0}, {{0, 0, 1}, 90, 0, 1, 0}, {{0, -1, 0}, 0, 0, -1, -1}};
    for (size_t i = 0; i < TEST_COUNT(views); i++) {
        test_context("view %zu", i);
        vxs_render_options options = {SMALL,
                                      .orthographic = true,
                                      .has_at = true,
                                      .has_azimuth = true,
                                      .azimuth = views[i].azimuth,
                                      .has_elevation = true,
                                      .elevation = views[i].elevation};
        memcpy(options.up, views[i].up, sizeof options.up);
        vxs_box box = covered_box(render_with(grid, options));
        CHECK_EQUAL((box.min.x > 20) - (box.max.x < 20), views[i].right);
        CHECK_EQUAL((box.max.y < 15) - (box.min.y > 15), views[i].above);
    }
}

static void size_and_place_in_the_world_change_nothing(vxs_device_mesh *device_mesh)
{
    vxs_grid *grids[] = {puff_grid(device_mesh), ring(device_mesh)};
    for (size_t i = 0; i < TEST_COUNT(grids); i++) {
        picture usual = render(grids[i], SMALL);
        vxs_transform tiny = vxs_transform_uniform(0x1p-100);
        vxs_transform far = vxs_transform_uniform(0x1p60);
        far.matrix[1][3] = 0x1p110;
        CHECK_EXACT(difference_of(usual, render(with_transform(grids[i], tiny), SMALL)), 0);
        CHECK_EXACT(difference_of(usual, render(with_transform(grids[i], far), SMALL)), 0);
        vxs_transform skewed = {.matrix = {{-1, 0.5, 0, 7}, {0, 0.3, 2, 0}, {0, 1, 0, 0}}};
        check_framed(render(with_transform(grids[i], skewed), SMALL));
    }
    test_context("a mirrored surface still faces out");
    vxs_transform mirrored = vxs_transform_uniform(1);
    mirrored.matrix[0][0] = -1;
    CHECK_NEAR(
        difference_of(render(grids[1], SMALL), render(with_transform(grids[1], mirrored), SMALL)),
        0, 1e-3);
}

static float faint_puff(vxs_coord at)
{
    return puff(at) * 0x1p-80F;
}

static float puff_among_rubbish(vxs_coord at)
{
    return puff(at) > 0 ? puff(at) : at.x & 1 ? NAN : at.y & 1 ? -1 : -INFINITY;
}

static float puff_in_a_background(vxs_coord at)
{
    return puff(at) > 0 ? puff(at) : 5;
}

static float puff_with_outliers(vxs_coord at)
{
    return at.x || at.y || at.z < 0 || at.z > 1 ? puff(at) : at.z ? INFINITY : 1e20F;
}

static float puff_far_away(vxs_coord at)
{
    return puff((vxs_coord){at.x - 2000000000, at.y, at.z + 2000000000});
}

static void odd_values_leave_the_picture_alone(vxs_device_mesh *device_mesh)
{
    vxs_grid *clean = puff_grid(device_mesh);
    picture usual = render(clean, SMALL);
    CHECK(pixel_at(usual, 20, 15).a > 0.9F && pixel_at(usual, 20, 15).g > 0.2F);
    vxs_grid_desc plain = {0};
    vxs_box box = test_cube(-12, 11);
    vxs_box far = {{2000000000 - 12, -12, -2000000000 - 12},
                   {2000000000 + 11, 11, -2000000000 + 11}};
    vxs_grid *alike[] = {
        grid_of(device_mesh, plain, box, faint_puff),

        grid_of(device_mesh, (vxs_grid_desc){.background = &(float){5}}, box, puff_in_a_background),
        MAKE_GRID(vxs_grid_cast, clean, VXS_TYPE_DOUBLE, NULL),
        grid_of(device_mesh, plain, far, puff_far_away),
        grid_of(device_mesh, plain, box, puff_among_rubbish),
        grid_of(device_mesh, plain, box, puff_with_outliers)};
    /* Other bounds or positions make other paths, which differ as those of another seed do. */
    double noise = difference_of(usual, render(clean, SMALL, .seed = 1));
    for (size_t i = 0; i < TEST_COUNT(alike); i++) {
        test_context("grid %zu", i);
        picture image = render(alike[i], SMALL);
        CHECK_NEAR(difference_of(usual, image), 0, i < 3 ? 1e-6 : noise);
        CHECK_NEAR(mean_of(image).a / mean_of(usual).a, 1, 0.02);
    }
    CHECK(pixel_at(render(MAKE_GRID(vxs_grid_cast, clean, VXS_TYPE_MASK, NULL), SMALL), 20, 15).a >
          0.9F);
    CHECK_STRING(test_take_warnings(), "");
}

static void an_iso_value_shows_fog_as_a_surface(vxs_device_mesh *device_mesh)
{
    vxs_grid *fog = puff_grid(device_mesh);
    static const double levels[] = {0, 0.3};
    for (size_t i = 0; i < TEST_COUNT(levels); i++) {
        picture image = render(fog, SMALL, .has_iso = true, .iso = levels[i]);
        check_framed(image);
        CHECK(pixel_at(image, 20, 15).a == 1 && mean_of(image).r > 0.3F * mean_of(image).a);
    }
    CHECK_EXACT(mean_of(render(fog, SMALL, .has_iso = true, .iso = 2)).a, 0);
    CHECK(strstr(test_take_warnings(), "never crosses"));
}

static void empty_and_scattered_grids_are_quick(vxs_device_mesh *device_mesh)
{
    vxs_grid *empty = test_model_grid(test_float_model(3), device_mesh);
    picture image = render(empty, .width = 4, .has_sky = true, .sky = {1, 2, 3}, .exposure = -1);
    CHECK_BYTES(&image.pixels[5], (&(rgba){0.5F, 1, 1.5F, 1}), sizeof(rgba));
    CHECK(strstr(test_take_warnings(), "the picture is empty"));

    CHECK(pixel_at(render(test_one_voxel(device_mesh, (vxs_coord){7, -1, 0}, 1e-9F), SMALL), 20, 15)
              .a > 0.5F);
    const vxs_coord ends[] = {{INT32_MIN, -1000000000, 5}, {INT32_MAX, 1000000000, 5}};
    vxs_grid *pair = MAKE_GRID(vxs_grid_from_voxels, device_mesh, NULL,
                               &SIZED(vxs_voxels, .count = 2, .coords = ends, .fill = &(float){1}));
    CHECK_EXACT(mean_of(render(pair, SMALL)).a, 0);
    CHECK_EXACT(mean_of(render(pair, SMALL, .has_iso = true, .iso = 0.5)).a, 0);
}

/* Pixels that cannot see the grid are skipped, but only from four samples up. */
static void skipping_empty_pixels_loses_nothing(vxs_device_mesh *device_mesh)
{
    enum { SPECKS = 60 };
    vxs_coord specks[SPECKS];
    for (int32_t i = 0; i < SPECKS; i++) {
        specks[i] = (vxs_coord){i * 8 * 5 % 104 - i % 2, i * 8 * 3 % 88 - i / 2 % 2,
                                i * 8 % 56 - i / 4 % 2};
    }
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_from_voxels, device_mesh, NULL,
                  &SIZED(vxs_voxels, .count = SPECKS, .coords = specks, .fill = &(float){1}));
    vxs_render_options options = {.width = 140,
                                  .samples = 3,
                                  .transparent = true,
                                  .keep_noise = true,
                                  .has_iso = true,
                                  .iso = 0.01};
    picture three = render_with(grid, options);
    options.samples = 4;
    picture four = render_with(grid, options);
    CHECK(mean_of(three).a > 0.005F);
    for (size_t i = 0; i < (size_t)three.width * three.height; i++) {
        CHECK(lrintf(4 * four.pixels[i].a) >= lrintf(3 * three.pixels[i].a));
    }
}

static void the_filter_removes_noise_and_seeds_change_it(vxs_device_mesh *device_mesh)
{
    vxs_grid *fog = puff_grid(device_mesh);
    picture noisy = render(fog, .width = 48, .keep_noise = true);
    picture other = render(fog, .width = 48, .keep_noise = true, .seed = 1);
    picture smooth = render(fog, .width = 48);
    CHECK(difference_of(noisy, other) > 0);
    CHECK(difference_of(smooth, render(fog, .width = 48, .seed = 1)) <
          difference_of(noisy, other) / 2);
    CHECK_NEAR(mean_of(smooth).g, mean_of(noisy).g, 0.04 * mean_of(noisy).g);
}

static void bytes_are_srgb_with_straight_alpha(vxs_device_mesh *device_mesh)
{
    uint8_t bytes[12][16][4];
    vxs_render_options options =
        SIZED(vxs_render_options, .width = 16, .has_sky = true, .sky = {0.2158605, 0, 1e6},
              .has_sun_strength = true, .has_color = true, .color = {1, 1, 1});
    vxs_grid *fog = puff_grid(device_mesh);
    CHECK_OK(vxs_grid_render(fog, &options, bytes));
    CHECK_BYTES(bytes[0][0], ((uint8_t[4]){128, 0, 255, 255}), 4);
    options.transparent = true;
    CHECK_OK(vxs_grid_render(fog, &options, bytes));
    int partial = 0;
    for (int x = 0; x < 16; x++) {
        partial += bytes[6][x][3] > 0 && bytes[6][x][3] < 200;
        CHECK(!bytes[6][x][3] || bytes[6][x][0] == 128);
    }
    CHECK(partial >= 2);
}

static bool stop_past_half(void *user, double fraction)
{
    CHECK(fraction >= *(double *)user);
    *(double *)user = fraction;
    return fraction < 0.5;
}

/* One that hardly tapers must look as its voxels do without it. */
static void a_frustum_is_resampled(vxs_device_mesh *device_mesh)
{
    vxs_transform frustum = vxs_transform_uniform(32);
    frustum.kind = VXS_TRANSFORM_FRUSTUM;
    frustum.matrix[2][3] = -16;
    for (int axis = 0; axis < 3; axis++) {
        frustum.frustum.min[axis] = -16;
        frustum.frustum.max[axis] = 16;
    }
    frustum.frustum.taper = 1 - 1e-9;
    frustum.frustum.depth = 1;
    vxs_grid *fog = puff_grid(device_mesh);
    picture plain = render(fog, .width = 12, .samples = 2);
    picture tapered = render(with_transform(fog, frustum), .width = 12, .samples = 2);
    CHECK_NEAR(difference_of(plain, tapered), 0, 1e-3);
}

static void bad_options_are_refused_by_name(vxs_device_mesh *device_mesh)
{
    vxs_grid *fog = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
    vxs_grid *bytes = test_model_grid(
        test_model_create(&SIZED(vxs_grid_desc, .type = VXS_TYPE_BYTES, .element_size = 3)),
        device_mesh);
    vxs_grid *elsewhere = test_one_voxel(
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU)),
        (vxs_coord){0, 0, 0}, 1);
    const struct {
        vxs_render_options options;
        const char *words;
    } refused[] = {{{.height = UINT32_MAX}, "too large"},
                   {{.samples = VXS_MAX_RENDER_SAMPLES + 1}, "samples"},
                   {{.format = (vxs_pixel_format)2}, "pixel format"},
                   {{.field_of_view = 180}, "field of view"},
                   {{.has_from = true}, "should look at"},
                   {{.has_from = true, .from = {1e300}}, "too far"},
                   {{.has_from = true, .has_azimuth = true}, "not both"},
                   {{.has_elevation = true, .elevation = 91}, "from -90 to 90"},
                   {{.sun = {0, NAN}}, "sun's direction must be finite"},
                   {{.has_color = true, .color = {0, 0, 1.5}}, "from 0 to 1"},
                   {{.density_scale = -1}, "density scale may not be negative"},
                   {{.has_anisotropy = true, .anisotropy = 1}, "anisotropy"},
                   {{.has_iso = true, .temperature = fog}, "only fog"},
                   {{.temperature = bytes}, "temperature grid holds raw bytes"},
                   {{.temperature = elsewhere}, "another device mesh"}};
    uint8_t pixels[4 * 4 * 3];
    for (size_t i = 0; i < TEST_COUNT(refused); i++) {
        vxs_render_options options = refused[i].options;
        options.struct_size = sizeof options;
        options.width = 4;
        CHECK_ERROR(vxs_grid_render(fog, &options, pixels), VXS_ERROR_ARGUMENT, refused[i].words);
    }
    CHECK_ERROR(vxs_grid_render(bytes, NULL, pixels), VXS_ERROR_ARGUMENT, "raw bytes");
    CHECK_ERROR(vxs_grid_render(fog, NULL, NULL), VXS_ERROR_ARGUMENT, "pixels");

    double reached = 0;
    CHECK_ERROR(vxs_grid_render(fog,
                                &SIZED(vxs_render_options, .width = 4, .samples = 64,
                                       .progress = {stop_past_half, &reached}),
                                pixels),
                VXS_ERROR_CANCELLED, "");
    CHECK_EXACT(reached, 0.5);
}

TEST_MAIN(
    TEST_LARGE(a_frustum_is_resampled), TEST(every_machine_gives_the_same_picture),
    TEST_LARGE(any_camera_frames_the_grid), TEST_LARGE(azimuth_and_elevation_go_round_the_up_axis),
    TEST_LARGE(size_and_place_in_the_world_change_nothing),
    TEST_LARGE(odd_values_leave_the_picture_alone), TEST_LARGE(an_iso_value_shows_fog_as_a_surface),
    TEST(empty_and_scattered_grids_are_quick), TEST_LARGE(skipping_empty_pixels_loses_nothing),
    TEST_LARGE(the_filter_removes_noise_and_seeds_change_it),
    TEST_LARGE(bytes_are_srgb_with_straight_alpha), TEST_LARGE(bad_options_are_refused_by_name))
