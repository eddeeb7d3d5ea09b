/* Surfaces that another grid colours, and their legends. */
#include "pictures.h"

enum { SIDE = 40 };

static vxs_grid *slab(vxs_device_mesh *device_mesh)
{
    return MAKE_GRID(vxs_shape_box, device_mesh, ((double[3]){SIDE + 8, SIDE + 8, 4}),
                     &SIZED(vxs_shape_options, .voxel_size = 1));
}

/* Straight down at one world unit a pixel. A white sky and no sun show each colour as it is. */
static vxs_render_options from_above(const vxs_grid *color_by, vxs_colors colors)
{
    return (vxs_render_options){.width = SIDE,
                                .height = SIDE,
                                .orthographic = true,
                                .has_from = true,
                                .from = {0, 0, SIDE / 2.0},
                                .has_at = true,
                                .field_of_view = 90,
                                .has_sun_strength = true,
                                .has_sky = true,
                                .sky = {1, 1, 1},
                                .keep_noise = true,
                                .samples = 16,
                                .color_by = color_by,
                                .colors = colors};
}

static float ramp_with_a_hole(vxs_coord at)
{
    return at.y > 2 ? 0 : (float)(at.x + 100);
}

/* Its voxels are twice the slab's. It rises from 90 to 110 across the picture. */
static vxs_grid *ramp(vxs_device_mesh *device_mesh)
{
    vxs_transform transform = vxs_transform_uniform(2);
    return grid_of(device_mesh, (vxs_grid_desc){.transform = &transform},
                   (vxs_box){{-10, -12, -3}, {10, 12, 3}}, ramp_with_a_hole);
}

static void check_color(rgba found, rgba expected)
{
    CHECK_NEAR(found.r, expected.r, 0.02);
    CHECK_NEAR(found.g, expected.g, 0.02);
    CHECK_NEAR(found.b, expected.b, 0.02);
}

static rgba slice_color(vxs_device_mesh *device_mesh, double value, double low, double high)
{
    return slice(test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, (float)value), .width = 1,
                 .has_range = true, .range = {low, high})
        .pixels[0];
}

static void each_point_has_the_colour_that_a_slice_gives_its_value(vxs_device_mesh *device_mesh)
{
    vxs_render_options options = from_above(ramp(device_mesh), VXS_COLORS_SEQUENTIAL);
    picture image = render_with(slab(device_mesh), options);
    options.has_range = true;
    options.range[0] = 104;
    options.range[1] = 96;
    picture reversed = render_with(slab(device_mesh), options);
    for (uint32_t x = 1; x < SIDE; x += 6) {
        test_context("column %u", x);
        double value = 90 + (x + 0.5) / 2;
        check_color(pixel_at(image, x, 30), slice_color(device_mesh, value, 90, 110));
        check_color(pixel_at(reversed, x, 30), slice_color(device_mesh, value, 104, 96));
        /* Beside inactive voxels only the active ones count, and among them it is plain grey. */
        check_color(pixel_at(image, x, 15), pixel_at(image, x, 30));
        check_color(pixel_at(image, x, 5), (rgba){0.3F, 0.3F, 0.3F, 1});
    }
}

static void a_warning_is_red_at_low_values_and_starts_at_zero(vxs_device_mesh *device_mesh)
{
    vxs_render_options options = from_above(ramp(device_mesh), VXS_COLORS_WARNING);
    rgba from_zero = pixel_at(render_with(slab(device_mesh), options), 2, 30);
    CHECK(from_zero.b > from_zero.r);
    options.has_range = true;
    options.range[0] = 90;
    options.range[1] = 110;
    rgba lowest = pixel_at(render_with(slab(device_mesh), options), 2, 30);
    CHECK(lowest.r > 10 * lowest.b);
}

static void the_legend_shows_the_map_and_has_labels(vxs_device_mesh *device_mesh)
{
    vxs_render_options options = from_above(ramp(device_mesh), VXS_COLORS_SEQUENTIAL);
    options.width = 200;
    options.height = 136;
    options.samples = 1;
    options.transparent = true;
    picture image = render_with(slab(device_mesh), options);
    /* The bar runs from 24 to 176. */
    check_color(pixel_at(image, 62, 111), slice_color(device_mesh, 95.05, 90, 110));
    check_color(pixel_at(image, 138, 111), slice_color(device_mesh, 105.05, 90, 110));
    float ink = 0;
    for (uint32_t x = 88; x < 112; x++) {
        ink += pixel_at(image, x, 126).g;
    }
    CHECK(ink > 2);
    CHECK_EXACT(pixel_at(image, 0, 135).a, 1);
    options.no_legend = true;
    CHECK_EXACT(pixel_at(render_with(slab(device_mesh), options), 0, 135).a, 0);
}

static void bad_colouring_is_refused(vxs_device_mesh *device_mesh)
{
    uint8_t pixels[4 * SIDE * SIDE];
    vxs_render_options options = from_above(ramp(device_mesh), (vxs_colors)3);
    options.struct_size = sizeof options;
    CHECK_ERROR(vxs_grid_render(slab(device_mesh), &options, pixels), VXS_ERROR_ARGUMENT,
                "no colour map 3");
    options.colors = VXS_COLORS_DIVERGING;
    CHECK_ERROR(vxs_grid_render(puff_grid(device_mesh), &options, pixels), VXS_ERROR_ARGUMENT,
                "only a surface");
    options.has_range = true;
    CHECK_ERROR(vxs_grid_render(slab(device_mesh), &options, pixels), VXS_ERROR_ARGUMENT,
                "two different ends");
}

TEST_MAIN(TEST(each_point_has_the_colour_that_a_slice_gives_its_value),
          TEST_LARGE(a_warning_is_red_at_low_values_and_starts_at_zero),
          TEST_LARGE(the_legend_shows_the_map_and_has_labels), TEST_LARGE(bad_colouring_is_refused))
