/* Linear pictures against what the transport of light predicts. */
#include "pictures.h"

/* A parallel view down the z axis, a few voxels wide, of unfiltered pixels. */
#define STRAIGHT_DOWN                                                                              \
    .width = 8, .height = 8, .keep_noise = true, .orthographic = true, .has_from = true,           \
    .from = {0, 0, 300}, .has_at = true, .field_of_view = 0.5
#define WHITE_SKY .has_sky = true, .sky = {1, 1, 1}, .has_sun_strength = true
#define DARK .has_sky = true, .has_sun_strength = true

/* Five standard deviations of the mean of that many samples from 0 to 1, at their noisiest. */
static double noise_of(double mean, double samples)
{
    return 5 * sqrt(mean * (1 - mean) / samples);
}

static float one(vxs_coord at)
{
    (void)at;
    return 1;
}

/* Eight tiles of side 128 around the origin: deep and wide, once it is dense. */
static vxs_grid *block_of_tiles(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0);
    for (int i = 0; i < 8; i++) {
        vxs_tile tile = {{i & 4 ? -128 : 0, i & 2 ? -128 : 0, i & 1 ? -128 : 0}, 128, 1};
        test_model_add_tile(model, tile, &(float){1});
    }
    return test_model_grid(model, device_mesh);
}

/* Between trilinear ramps, n voxels are exactly n thick. */
static void a_slab_follows_beer_lambert(vxs_device_mesh *device_mesh)
{
    vxs_transform flattened = vxs_transform_uniform(1);
    flattened.matrix[2][2] = -0.25;
    vxs_grid *leaves = grid_of(device_mesh, (vxs_grid_desc){.transform = &flattened},
                               (vxs_box){{-20, -8, -9}, {20, 8, 10}}, one);
    vxs_grid *tiles = block_of_tiles(device_mesh);
    static const double depths[] = {0.1, 1, 3};
    for (size_t i = 0; i < TEST_COUNT(depths); i++) {
        test_context("optical depth %g", depths[i]);
        double through = exp(-depths[i]);
        rgba seen = mean_of(render(leaves, STRAIGHT_DOWN, WHITE_SKY, .samples = 256,
                                   .has_color = true, .density_scale = depths[i] / 5));
        CHECK_NEAR(seen.g, through, noise_of(through, 64 * 256));
        seen = mean_of(render(tiles, STRAIGHT_DOWN, .samples = 256, .has_color = true,
                              .transparent = true, .density_scale = depths[i] / 256));
        CHECK_NEAR(1 - seen.a, through, noise_of(through, 64 * 256));
    }
    test_context("a path twice as long");
    rgba seen = mean_of(render(leaves, WHITE_SKY, .width = 8, .height = 8, .samples = 256,
                               .has_from = true, .from = {50 * sqrt(3), 0, 50},
                               .field_of_view = 0.5, .has_color = true, .density_scale = 0.1));
    CHECK_NEAR(seen.g, exp(-1), noise_of(exp(-1), 64 * 256));
}

static void a_white_cloud_under_a_uniform_sky_is_invisible(vxs_device_mesh *device_mesh)
{
    vxs_grid *cloud = puff_grid(device_mesh);
    static const double scales[] = {0, 1, 1e30};
    for (size_t i = 0; i < TEST_COUNT(scales); i++) {
        vxs_render_options options = {.width = 12,
                                      .samples = 4,
                                      .density_scale = scales[i],
                                      .has_sun_strength = true,
                                      .has_sky = true,
                                      .sky = {0.25, 0.5, 2},
                                      .has_color = true,
                                      .color = {1, 1, 1},
                                      .has_anisotropy = true,
                                      .anisotropy = 0.6,
                                      .keep_noise = i == 1};
        picture image = render_with(cloud, options);
        for (size_t p = 0; p < (size_t)image.width * image.height; p++) {
            test_context("scale %g, pixel %zu", scales[i], p);
            CHECK_NEAR(image.pixels[p].r, 0.25, 1e-5);
            CHECK_NEAR(image.pixels[p].g, 0.5, 1e-5);
            CHECK_NEAR(image.pixels[p].b, 2, 1e-5);
        }
        options.transparent = true;
        CHECK(pixel_at(render_with(cloud, options), 6, 4).a > 0.9F);
    }
}

/* Chandrasekhar's H function for even scattering, from its integral equation. */
static double h_function(double albedo, double cosine)
{
    enum { STEPS = 100 };
    double h[STEPS + 1];
    for (int i = 0; i <= STEPS; i++) {
        h[i] = 1;
    }
    for (int round = 0; round < 40; round++) {
        for (int i = 0; i <= STEPS; i++) {
            double mu = i < STEPS ? (i + 0.5) / STEPS : cosine;
            double sum = 0;
            for (int k = 0; k < STEPS; k++) {
                sum += h[k] / (mu + (k + 0.5) / STEPS) / STEPS;
            }
            h[i] = 1 / (1 - albedo / 2 * mu * sum);
        }
    }
    return h[STEPS];
}

/* A half-space has exact answers that count every order of scattering. */
static void deep_fog_reflects_as_chandrasekhar_found(vxs_device_mesh *device_mesh)
{
    vxs_grid *deep = block_of_tiles(device_mesh);
    rgba skylit =
        mean_of(render(deep, STRAIGHT_DOWN, WHITE_SKY, .samples = 512, .density_scale = 1,
                       .has_color = true, .color = {0.9, 0.6, 0.3}, .has_anisotropy = true));
    CHECK_NEAR(skylit.r, 1 - sqrt(0.1) * h_function(0.9, 1), 0.012);
    CHECK_NEAR(skylit.g, 1 - sqrt(0.4) * h_function(0.6, 1), 0.006);
    CHECK_NEAR(skylit.b, 1 - sqrt(0.7) * h_function(0.3, 1), 0.003);

    rgba sunlit = mean_of(render(deep, STRAIGHT_DOWN, DARK, .samples = 512, .density_scale = 1,
                                 .sun_strength = 2, .sun = {0, 3, 4}, .has_color = true,
                                 .color = {0.8, 0.8, 0.8}, .has_anisotropy = true));
    CHECK_NEAR(sunlit.g, 2 * 0.8 / 4 * 0.8 / 1.8 * h_function(0.8, 1) * h_function(0.8, 0.8),
               0.012);
}

/* After one bounce, a half-space shows the phase function, and skylight its integral. */
static void one_bounce_follows_the_phase_function(vxs_device_mesh *device_mesh)
{
    vxs_grid *deep = block_of_tiles(device_mesh);
    static const double anisotropies[] = {-0.5, 0.4};
    for (size_t i = 0; i < TEST_COUNT(anisotropies); i++) {
        double g = anisotropies[i];
        test_context("g = %g", g);
        vxs_render_options options = {STRAIGHT_DOWN,          DARK,
                                      .samples = 256,         .density_scale = 1,
                                      .sun_strength = 1,      .sun = {3, 0, 4},
                                      .has_color = true,      .color = {1, 1, 1},
                                      .has_anisotropy = true, .anisotropy = g,
                                      .has_bounces = true,    .bounces = 1};
        double sunlit = (1 - g * g) / pow(1 + g * g + 2 * g * 0.8, 1.5) / 4 * 0.8 / 1.8;
        CHECK_NEAR(mean_of(render_with(deep, options)).g, sunlit, 0.04 * sunlit);

        double skylit = 0;
        for (int k = 0; k < 1000; k++) {
            double mu = (k + 0.5) / 1000;
            skylit += (1 - g * g) / pow(1 + g * g + 2 * g * mu, 1.5) / 2 * mu / (1 + mu) / 1000;
        }
        options.sun_strength = 0;
        options.sky[1] = 1;
        CHECK_NEAR(mean_of(render_with(deep, options)).g, skylit, noise_of(skylit, 64 * 256));
    }
}

static float hot_on_the_right(vxs_coord at)
{
    return at.x >= 0 ? 2 : 1;
}

static void glow_follows_temperature_and_opacity(vxs_device_mesh *device_mesh)
{
    vxs_grid *deep = block_of_tiles(device_mesh);
    vxs_transform coarse = vxs_transform_uniform(20);
    coarse.matrix[0][3] = 10;
    vxs_grid *heat = grid_of(device_mesh, (vxs_grid_desc){.transform = &coarse}, test_cube(-8, 8),
                             hot_on_the_right);
    vxs_render_options options = {STRAIGHT_DOWN,       DARK,
                                  .samples = 64,       .has_color = true,
                                  .temperature = heat, .temperature_scale = 3250,
                                  .density_scale = 1};
    options.from[0] = options.at[0] = 50;
    rgba white = mean_of(render_with(deep, options));
    CHECK(white.r > 1);
    CHECK_NEAR(white.g / white.r, 1, 0.01);
    CHECK_NEAR(white.b / white.r, 1, 0.01);

    options.density_scale = 1.0 / 256;
    options.emission = 3;
    CHECK_NEAR(mean_of(render_with(deep, options)).r / white.r / 3, 1 - exp(-1), 0.02);

    options.from[0] = options.at[0] = -50;
    options.density_scale = options.emission = 1;
    rgba orange = mean_of(render_with(deep, options));
    CHECK_NEAR(orange.r / white.r, 1.0 / 16, 0.002);
    CHECK(orange.g < 0.7F * orange.r && orange.b < 0.6F * orange.g);
}

static vxs_grid *ball(vxs_device_mesh *device_mesh, double radius, double x, double z)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, radius,
                     &SIZED(vxs_shape_options, .voxel_size = 1, .center = {x, 0, z}));
}

static void a_ball_is_shaded_by_lambert_s_law(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = ball(device_mesh, 12, 0, 0);
    vxs_render_options options = {STRAIGHT_DOWN,      DARK,
                                  .sun_strength = 1,  .sun = {-1, 0, 0},
                                  .has_color = true,  .color = {0.5, 0.5, 0.5},
                                  .transparent = true};
    options.width = options.height = 32;
    options.field_of_view = 2 * atan(16.0 / 300) * 180 / M_PI;
    picture image = render_with(grid, options);
    CHECK_NEAR(mean_of(image).a * 32 * 32, M_PI * 144, 0.01 * M_PI * 144);
    for (uint32_t x = 5; x < 27; x++) {
        /* This row is clear of the highlight, which is level with the centre. */
        double across = (15.5 - x) / 12;
        if (fabs(across) > 0.15 && fabs(across) < 0.7) {
            test_context("column %u", x);
            CHECK_NEAR(pixel_at(image, x, 9).g, 0.5 * fmax(across, 0), 0.012);
        }
    }
    test_context("nothing hides the sky from a convex solid");
    options.sun_strength = 0;
    options.sky[1] = 1;
    image = render_with(grid, options);
    CHECK_NEAR(mean_of(image).g, 0.5 * mean_of(image).a, 1e-4);
}

static void a_ball_shades_the_floor(vxs_device_mesh *device_mesh)
{
    vxs_grid *floor = MAKE_GRID(vxs_shape_box, device_mesh, ((double[3]){60, 24, 6}),
                                &SIZED(vxs_shape_options, .voxel_size = 1, .center = {0, 0, -3}));
    vxs_grid *both =
        MAKE_GRID(vxs_level_set_combine, floor, ball(device_mesh, 6, -10, 10), VXS_CSG_UNION, NULL);
    vxs_render_options options = {STRAIGHT_DOWN,     DARK,
                                  .sun_strength = 1, .sun = {-1, 0, 1},
                                  .has_color = true, .color = {0.5, 0.5, 0.5},
                                  .samples = 64};
    CHECK_EXACT(mean_of(render_with(both, options)).g, 0);
    double lit = mean_of(render_with(floor, options)).g;
    CHECK_NEAR(lit, 0.5 * sqrt(0.5), 0.005);

    test_context("the shadow's edge is soft");
    options.from[0] = options.at[0] = 6 * sqrt(2);
    picture edge = render_with(both, options);
    for (uint32_t x = 0; x < 8; x++) {
        CHECK(pixel_at(edge, x, 4).g > 0.02 * lit && pixel_at(edge, x, 4).g < 0.98 * lit);
    }

    test_context("a ball hides its radius squared times the cosine over the distance squared");
    options.from[0] = options.at[0] = 0;
    options.sun_strength = 0;
    options.sky[1] = 1;
    double hidden = 36 * sqrt(0.5) / 200;
    CHECK_NEAR(mean_of(render_with(both, options)).g, 0.5 * (1 - hidden * (1 - 0.4 * 0.5)), 0.005);
}

TEST_MAIN(TEST_LARGE(a_slab_follows_beer_lambert),
          TEST_LARGE(a_white_cloud_under_a_uniform_sky_is_invisible),
          TEST_LARGE(deep_fog_reflects_as_chandrasekhar_found),
          TEST_LARGE(one_bounce_follows_the_phase_function),
          TEST_LARGE(glow_follows_temperature_and_opacity),
          TEST_LARGE(a_ball_is_shaded_by_lambert_s_law), TEST_LARGE(a_ball_shades_the_floor))
