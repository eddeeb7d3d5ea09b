#include "pictures.h"

static const vxs_box brick = {{-3, 10, 100}, {8, 15, 103}};

static float ramp(vxs_coord at)
{
    return (float)(1 + (at.x + 3) + 12 * (at.y - 10) + 72 * (at.z - 100));
}

static bool same_color(rgba a, rgba b)
{
    return a.r == b.r && a.g == b.g && a.b == b.b && a.a == b.a;
}

static float luminance(rgba color)
{
    return 0.2126F * color.r + 0.7152F * color.g + 0.0722F * color.b;
}

/* The colour that a lone voxel gets from a range. */
static rgba color_of(vxs_device_mesh *device_mesh, float value, double low, double high)
{
    return slice(test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, value), .width = 1,
                 .has_range = true, .range = {low, high})
        .pixels[0];
}

static void each_axis_shows_its_plane_the_right_way_up(vxs_device_mesh *device_mesh)
{
    vxs_transform transform = {.matrix = {{2, 0, 0, 0}, {0, 2, 0, -50}, {0, 0, 2, 0}}};
    vxs_grid *grid = grid_of(device_mesh, (vxs_grid_desc){.transform = &transform}, brick, ramp);
    const struct {
        vxs_slice_options options;
        vxs_coord top_left, bottom_right;
    } views[] = {
        {{.width = 12}, {-3, 15, 102}, {8, 10, 102}},
        {{.width = 6, .axis = VXS_SLICE_X, .has_position = true, .position = {-2, true}},
         {-2, 10, 103},
         {-2, 15, 100}},
        {{.height = 8, .axis = VXS_SLICE_Y, .has_position = true, .position = {-28.4, false}},
         {-3, 11, 103},
         {8, 11, 100}}};
    for (size_t i = 0; i < TEST_COUNT(views); i++) {
        test_context("view %zu", i);
        picture image = slice_with(grid, views[i].options);
        CHECK(same_color(pixel_at(image, 0, 0),
                         color_of(device_mesh, ramp(views[i].top_left), 1, 288)));
        CHECK(same_color(pixel_at(image, image.width - 1, image.height - 1),
                         color_of(device_mesh, ramp(views[i].bottom_right), 1, 288)));
    }
    CHECK_STRING(test_take_warnings(), "");
    CHECK_EXACT(mean_of(slice(grid, .width = 4, .transparent = true, .has_position = true)).a, 0);
    CHECK(strstr(test_take_warnings(), "run from 100 to 103"));
}

static void check_size(const vxs_grid *grid, uint32_t given_width, uint32_t width, uint32_t height)
{
    uint32_t size[2];
    CHECK_OK(
        vxs_grid_slice_size(grid, &SIZED(vxs_slice_options, .width = given_width), size, size + 1));
    CHECK_EQUAL(size[0], width);
    CHECK_EQUAL(size[1], height);
}

static void voxels_keep_their_shape(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = grid_of(device_mesh, (vxs_grid_desc){0}, brick, ramp);
    vxs_transform tall = vxs_transform_uniform(0.1);
    tall.matrix[1][1] = -0.4;
    check_size(grid, 0, 12 * 43, 6 * 43);
    check_size(with_transform(grid, tall), 0, 12 * 22, 24 * 22);
    check_size(with_transform(grid, tall), 30, 30, 60);
    check_size(test_model_grid(test_float_model(0), device_mesh), 0, 512, 512);
    const vxs_coord ends[] = {{INT32_MIN, 0, 0}, {INT32_MAX, 0, 0}};
    vxs_grid *pair = MAKE_GRID(vxs_grid_from_voxels, device_mesh, NULL,
                               &SIZED(vxs_voxels, .count = 2, .coords = ends));
    check_size(pair, 0, 2048, 1);
    slice(pair, .width = 8, .height = 8);

    vxs_box box = covered_box(slice(grid, .width = 24, .height = 24, .transparent = true));
    CHECK_BYTES(&box, (&(vxs_box){{0, 6, 0}, {23, 17, 0}}), sizeof box);
}

static float along_x(vxs_coord at)
{
    return (float)at.x;
}

static void colours_rise_or_diverge(vxs_device_mesh *device_mesh)
{
    vxs_grid *row =
        grid_of(device_mesh, (vxs_grid_desc){0}, (vxs_box){{1, 0, 0}, {64, 0, 0}}, along_x);
    picture image = slice(row, .width = 64);
    for (uint32_t x = 1; x < 64; x++) {
        CHECK(luminance(image.pixels[x]) > luminance(image.pixels[x - 1]));
    }
    CHECK(same_color(color_of(device_mesh, 99, 0, 1), image.pixels[63]));
    CHECK(same_color(color_of(device_mesh, 1, 1, 0), image.pixels[0]));
    CHECK(same_color(color_of(device_mesh, NAN, 0, 1), (rgba){1, 0, 1, 1}));
    CHECK(same_color(color_of(device_mesh, INFINITY, 0, 1), (rgba){1, 0, 1, 1}));

    vxs_grid *ball =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 20, &SIZED(vxs_shape_options, .voxel_size = 1));
    image = slice(ball, .width = 45);
    rgba inside = pixel_at(image, 22, 22);
    rgba outside = pixel_at(image, 0, 0);
    CHECK(inside.b > 4 * inside.r && outside.r > 4 * outside.b);
    CHECK(same_color(pixel_at(image, 2, 22), (rgba){1, 1, 1, 1}));

    vxs_grid *vector = MAKE_GRID(
        vxs_grid_from_voxels, device_mesh,
        &SIZED(vxs_grid_desc, .type = VXS_TYPE_INT32, .channels = 3),
        &SIZED(vxs_voxels, .count = 1, .coords = &brick.min, .values = (int32_t[3]){2, -3, 6}));
    CHECK(same_color(slice(vector, .width = 1, .has_range = true, .range = {0, 10}).pixels[0],
                     color_of(device_mesh, 7, 0, 10)));
}

static void leaves_take_their_owner_s_colour(vxs_device_mesh *device_mesh)
{
    enum { LEAVES = 40 };
    vxs_grid *row = grid_of(device_mesh, (vxs_grid_desc){0},
                            (vxs_box){{1, 0, 0}, {1, 0, 8 * LEAVES - 1}}, along_x);
    picture image = slice(row, .axis = VXS_SLICE_X, .height = 8 * LEAVES, .devices = true);
    rgba hues[VXS_MAX_DEVICES] = {{0}};
    uint32_t leaf = 0;
    for (uint32_t d = 0; d < test_describe(device_mesh).device_count; d++) {
        vxs_segment segment = {.struct_size = sizeof segment};
        CHECK_OK(vxs_grid_segment(row, 0, d, &segment));

        for (uint64_t i = 0; i < segment.count; i++, leaf++) {
            rgba color = pixel_at(image, 0, 8 * (LEAVES - leaf) - 1);
            float sum = color.r + color.g + color.b;
            hues[d] = i ? hues[d] : (rgba){color.r / sum, color.g / sum, color.b / sum, 1};
            CHECK_NEAR(color.r / sum, hues[d].r, 1e-5);
            CHECK_NEAR(color.g / sum, hues[d].g, 1e-5);
        }
        for (uint32_t other = 0; segment.count && other < d; other++) {
            CHECK(fabsf(hues[other].r - hues[d].r) + fabsf(hues[other].g - hues[d].g) +
                      fabsf(hues[other].b - hues[d].b) >
                  0.1F);
        }
    }
    CHECK_EQUAL(leaf, LEAVES);
}

static void bad_options_are_refused_by_name(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
    const struct {
        vxs_slice_options options;
        const char *words;
    } refused[] = {{{.width = VXS_MAX_IMAGE_SIDE + 1}, "too large"},
                   {{.axis = (vxs_slice_axis)3}, "axis"},
                   {{.has_range = true}, "range"},
                   {{.has_position = true, .position = {.value = NAN}}, "position"},
                   {{.has_position = true, .position = {.value = 3e9}}, "position"}};
    for (size_t i = 0; i < TEST_COUNT(refused); i++) {
        vxs_slice_options options = refused[i].options;
        options.struct_size = sizeof options;
        CHECK_ERROR(vxs_grid_slice(grid, &options, &(rgba){0}), VXS_ERROR_ARGUMENT,
                    refused[i].words);
    }
}

TEST_MAIN(TEST(each_axis_shows_its_plane_the_right_way_up), TEST_LARGE(voxels_keep_their_shape),
          TEST_LARGE(colours_rise_or_diverge), TEST(leaves_take_their_owner_s_colour),
          TEST_LARGE(bad_options_are_refused_by_name))
