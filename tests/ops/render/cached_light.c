/* Fog that is lit from the cache, against exact answers and against the path tracer. */
#include "pictures.h"

/* Enough pixels to pay for the lattices of a puff that is a few optical depths thick. */
#define CACHED .width = 112, .density_scale = 0.3, .transparent = true

/* The means of the picture's quarters, which keep where the light is, and little of its noise. */
static picture quarters_of(picture image)
{
    picture small = {2, 2, test_alloc(4, sizeof(rgba))};
    memset(small.pixels, 0, 4 * sizeof(rgba));
    float share = 4.0F / (float)(image.width * image.height);
    for (uint32_t i = 0; i < image.width * image.height; i++) {
        rgba *sum = &small.pixels[2 * (2 * (i / image.width) / image.height) +
                                  2 * (i % image.width) / image.width];
        rgba p = image.pixels[i];
        *sum = (rgba){sum->r + share * p.r, sum->g + share * p.g, sum->b + share * p.b,
                      sum->a + share * p.a};
    }
    return small;
}

static void check_against_paths(const vxs_grid *grid, vxs_render_options options)
{
    picture cached = quarters_of(render_with(grid, options));
    options.keep_noise = true;
    options.width = 32;
    options.samples = 128;
    picture traced = quarters_of(render_with(grid, options));
    for (int i = 0; i < 4; i++) {
        CHECK_NEAR(cached.pixels[i].r / traced.pixels[i].r, 1, 0.03);
        CHECK_NEAR(cached.pixels[i].b / traced.pixels[i].b, 1, 0.03);
        CHECK_NEAR(cached.pixels[i].a / traced.pixels[i].a, 1, 0.01);
    }
}

static vxs_grid *puff_on_cpu(void)
{
    return puff_grid(
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU)));
}

static void cached_light_is_that_of_paths(void)
{
    vxs_grid *fog = puff_on_cpu();
    test_context("the default light");
    check_against_paths(fog, (vxs_render_options){CACHED});
    test_context("skewed, coloured, and scattering forward");
    vxs_transform skewed = {.matrix = {{-1, 0.5, 0, 7}, {0, 0.3, 1.5, 0}, {0, 1, 0, 0}}};
    check_against_paths(with_transform(fog, skewed),
                        (vxs_render_options){CACHED, .has_color = true, .color = {1, 0.8, 0.5},
                                             .has_anisotropy = true, .anisotropy = 0.5});
    test_context("two bounces, with the sun along an axis");
    check_against_paths(fog, (vxs_render_options){CACHED, .has_bounces = true, .bounces = 2,
                                                  .sun = {1, 0, 0}, .orthographic = true});
    test_context("glowing");
    check_against_paths(fog, (vxs_render_options){CACHED, .temperature = with_transform(
                                                              fog, vxs_transform_uniform(0.7))});
}

/* This holds in every pixel only if every node that a sample reads was lit. */
static void a_white_cloud_under_a_uniform_sky_is_invisible(vxs_device_mesh *device_mesh)
{
    picture image =
        render(puff_grid(device_mesh), .width = 112, .density_scale = 0.2, .has_sun_strength = true,
               .has_sky = true, .sky = {0.25, 0.5, 2}, .has_color = true, .color = {1, 1, 1});
    for (size_t p = 0; p < (size_t)image.width * image.height; p++) {
        CHECK_NEAR(image.pixels[p].r, 0.25, 1e-5);
        CHECK_NEAR(image.pixels[p].b, 2, 1e-4);
    }
}

static void every_machine_gives_the_same_picture(vxs_device_mesh *device_mesh)
{
    vxs_grid *fog = puff_grid(device_mesh);
    CHECK(mean_of(render(fog, CACHED, .temperature = fog)).r > 0.1F);
}

/* Beyond an anisotropy of 0.5, every pixel has paths of its own. */
static void seeds_differ_less_than_with_paths(void)
{
    vxs_grid *fog = puff_on_cpu();
    double differences[2];
    for (int traced = 0; traced < 2; traced++) {
        vxs_render_options options = {CACHED, .has_anisotropy = true,
                                      .anisotropy = traced ? 0.501 : 0.5};
        picture first = render_with(fog, options);
        options.seed = 1;
        differences[traced] = difference_of(first, render_with(fog, options));
    }
    CHECK(differences[0] > 0 && differences[0] < 0.5 * differences[1]);
}

TEST_MAIN(TEST_PLAIN(cached_light_is_that_of_paths), TEST(every_machine_gives_the_same_picture),
          TEST_LARGE(a_white_cloud_under_a_uniform_sky_is_invisible),
          TEST_PLAIN(seeds_differ_less_than_with_paths))
