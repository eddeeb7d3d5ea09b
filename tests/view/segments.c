/* A ray's segments: their order, their bounds, and what delta tracking makes of them. */
#include "fields.h"

#include <pthread.h>

enum { SAMPLES_PER_STRETCH = 6 };

static float sample_at(const vxs_view *view, vxs_ray ray, double t)
{
    vxs_accessor accessor = vxs_accessor_of(view);
    return vxs_sample_trilinear(&accessor, 0, vxs_view_locate(view, vxs_ray_at(ray, t)));
}

/* Its ends, just within them, and anywhere between. */
static double share_of_stretch(test_random *random, int i)
{
    const double fixed[] = {0, 1, 0.01, 0.99};
    return i < (int)TEST_COUNT(fixed) ? fixed[i] : test_random_real(random, 0, 1);
}

/* The walk may be a thousandth of a voxel off the exact ray, where values change by up to 2 a voxel
 * along each axis. At its own positions the bounds are exact. */
static const double STRAY = 1e-3;

static void check_gap(const vxs_walk *walk, vxs_ray ray, double from, double to,
                      test_random *random)
{
    CHECK(to >= from - STRAY);
    for (int i = 0; i < SAMPLES_PER_STRETCH && to > from + STRAY; i++) {
        double t = from + share_of_stretch(random, i) * (to - from);
        CHECK_NEAR(sample_at(walk->accessor.view, ray, t), walk->background, 6 * STRAY);
    }
}

static size_t check_walk(const vxs_view *view, vxs_ray ray, test_random *random)
{
    vxs_walk walk;
    vxs_ray_segment segment;
    size_t count = 0;
    double reached = ray.t_min;
    CHECK(vxs_walk_begin(&walk, view, ray));
    for (; vxs_walk_next(&walk, &segment); count++) {
        check_gap(&walk, ray, reached, segment.t, random);
        for (int i = 0; i < SAMPLES_PER_STRETCH; i++) {
            float along = (float)share_of_stretch(random, i) * segment.length;
            vxs_position at = vxs_ray_segment_at(&segment, along);
            float value = vxs_sample_trilinear(&walk.accessor, 0, at);
            CHECK_THAT(value >= segment.minorant && value <= segment.majorant,
                       "%.9g is outside %.9g to %.9g", (double)value, (double)segment.minorant,
                       (double)segment.majorant);
            CHECK_NEAR(test_length(test_moved(vxs_position_index(at), -1,
                                              vxs_ray_at(ray, segment.t + along))),
                       0, 2 * STRAY);
        }
        reached = segment.t + segment.length;
    }
    check_gap(&walk, ray, reached, ray.t_max, random);
    return count;
}

static void no_sample_is_outside_its_bounds(void)
{
    const uint32_t sides[] = {0, 8, 128, 4096};
    vxs_device_mesh *device_mesh = test_cpu(3);
    size_t segments = 0;
    for (uint32_t seed = 0; seed < 16; seed++) {
        test_recipe recipe = {.seed = seed,
                              .reach = 3,
                              .active_tiles = sides[seed % 4],
                              .inactive_tiles = sides[seed / 4],
                              .zero_background = seed % 3 == 0};
        const vxs_view *view = test_view(test_model_grid(test_model_random(&recipe), device_mesh));
        test_random random = {seed};
        for (int i = 0; i < 300; i++) {
            test_context("seed %u, ray %d", seed, i);
            /* Near the origin, where all the levels' borders meet, or in the last layer of a tile.
             */
            double reach = i % 3 ? 26 : i % 2 ? 140 : 4200;
            vxs_double3 through = test_random_point(&random, -reach, reach);
            through.y = i % 5 ? through.y : test_random_int(&random, -3, 1) / 2.0;
            through.z = i % 7 ? through.z : test_random_int(&random, 253, 257) / 2.0;
            vxs_ray ray = {through, test_random_direction(&random), i % 2 ? -9000 : -10,
                           i % 4 > 1 ? 9000 : 10};
            segments += check_walk(view, ray, &random);
        }
    }
    CHECK(segments > 16000);
}

/* One bright voxel at a node's lowest corner lights the seven nodes that touch it there. */
static void bounds_reach_across_the_borders_of_nodes(void)
{
    const int32_t corners[] = {8, 128, 4096, 0, -4096};
    for (size_t i = 0; i < TEST_COUNT(corners); i++) {
        int32_t c = corners[i];
        test_model *model = test_model_create(NULL);
        test_model_set(model, vxs_coord_of(c, c, c), &(float){1}, true);
        const vxs_view *view = test_view(test_model_grid(model, test_cpu(1)));
        test_random random = {i};
        for (int n = 0; n < 300; n++) {
            vxs_ray ray = {test_random_point(&random, c - 0.9, c + 0.9),
                           test_random_direction(&random), -5000, 5000};
            size_t count = check_walk(view, ray, &random);
            CHECK(count >= 1 && count <= 8);
        }
    }
}

static void nan_voxels_give_finite_bounds(void)
{
    test_model *model = test_model_create(NULL);
    test_model_add_tile(model, (vxs_tile){{8, 0, 0}, 8, true}, &(float){NAN});
    test_model_set(model, vxs_coord_of(1, 1, 1), &(float){NAN}, true);
    test_model_set(model, vxs_coord_of(2, 1, 1), &(float){5}, true);
    vxs_walk walk;
    vxs_ray_segment segment;
    vxs_walk_begin(&walk, test_view(test_model_grid(model, test_cpu(1))),
                   (vxs_ray){{0, 1, 1}, {1, 0, 0}, 0, 100});
    CHECK(vxs_walk_next(&walk, &segment));
    CHECK_EXACT(segment.minorant, 0);
    CHECK_EXACT(segment.majorant, 5);
    CHECK(!vxs_walk_next(&walk, &segment));
}

static bool passes_through(const vxs_view *view, vxs_ray ray, test_random *random)
{
    vxs_walk walk;
    vxs_ray_segment segment;
    vxs_walk_begin(&walk, view, ray);
    while (vxs_walk_next(&walk, &segment)) {
        double along = 0;
        while ((along -= log(test_random_real(random, 1e-30, 1)) / segment.majorant) <
               segment.length) {
            float density =
                vxs_sample_trilinear(&walk.accessor, 0, vxs_ray_segment_at(&segment, (float)along));
            if (test_random_real(random, 0, segment.majorant) < density) {
                return false;
            }
        }
    }
    return true;
}

/* The slab is a large tile, small tiles and leaves: 139 voxels of 0.5 in all. */
static void delta_tracking_follows_beer_and_lambert(void)
{
    enum { PATHS = 20000 };
    const float density = 0.02F;
    vxs_transform transform = vxs_transform_uniform(0.5);
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .transform = &transform));
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 128, true}, &density);
    for (int32_t i = 0; i < 128 * 128; i++) {
        if (i % 8 == 0 && i / 128 % 8 == 0) {
            test_model_add_tile(model, (vxs_tile){{-8, i / 128, i % 128}, 8, true}, &density);
        }
        for (int32_t x = 128; x < 131; x++) {
            test_model_set(model, vxs_coord_of(x, i / 128, i % 128), &density, true);
        }
    }
    const vxs_view *view = test_view(test_model_grid(model, test_cpu(1)));
    test_random random = {8};
    for (int slant = 0; slant < 2; slant++) {
        vxs_double3 direction = slant ? vxs_double3_of(-0.96, 0.28, 0) : vxs_double3_of(1, 0, 0);
        double passed = 0;
        for (int i = 0; i < PATHS; i++) {
            passed += passes_through(
                view, (vxs_ray){test_random_point(&random, 28, 36), direction, -500, 500}, &random);
        }
        double expected = exp(-density * 139 * 0.5 / fabs(direction.x));
        CHECK_NEAR(passed / PATHS, expected, 4 * sqrt(expected * (1 - expected) / PATHS));
    }
}

enum { READERS = 4, READS = 400 };

typedef struct reader {
    vxs_grid *grid;
    float results[READS][3];
    bool failed;
} reader;

static void *read_grid(void *argument)
{
    reader *self = argument;
    vxs_view view = {.struct_size = sizeof view};
    self->failed = vxs_grid_acquire_view(self->grid, 0, NULL, &view) != VXS_OK;
    test_random random = {5};
    for (int i = 0; i < READS && !self->failed; i++) {
        vxs_ray ray = {test_random_point(&random, -16, 16), test_random_direction(&random), 0, 50};
        self->results[i][0] = sample_at(&view, ray, 0);
        self->results[i][1] = (float)vxs_ray_hit(&view, ray, 0.5F).t;
        self->failed = i % 20 == 0 &&
                       vxs_grid_sample(self->grid, 1, &ray.origin,
                                       &SIZED(vxs_sample_options, .point_type = VXS_TYPE_DOUBLE),
                                       &self->results[i][2], NULL) != VXS_OK;
    }
    self->failed = self->failed || vxs_grid_release_view(self->grid, 0, NULL) != VXS_OK;
    return NULL;
}

/* The library keeps to each calling thread here, since ThreadSanitizer cannot follow OpenMP's. */
static void threads_sample_a_grid_while_another_filters_it(void)
{
    vxs_device_mesh *device_mesh = test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .split = 2, .threads = 1));
    test_model *model = test_model_random(&(test_recipe){.seed = 4, .active_tiles = 8});
    vxs_grid *grid = test_model_grid(model, device_mesh);
    reader *readers = test_alloc(READERS + 1, sizeof *readers);
    pthread_t threads[READERS];
    int started = 0;
    for (; started < READERS; started++) {
        readers[started].grid = grid;
        if (pthread_create(&threads[started], NULL, read_grid, &readers[started])) {
            break;
        }
    }
    bool filtered = true;
    for (int i = 0; i < 10; i++) {
        vxs_grid *blurred = NULL;
        filtered &= vxs_grid_blur(grid, (vxs_length){1, true}, NULL, &blurred) == VXS_OK;
        vxs_grid_release(blurred);
    }
    for (int i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
    }
    CHECK(filtered && started == READERS);
    readers[READERS].grid = test_model_grid(model, device_mesh);
    read_grid(&readers[READERS]);
    for (int i = 0; i < READERS; i++) {
        CHECK(!readers[i].failed);
        CHECK_BYTES(readers[i].results, readers[READERS].results, sizeof readers->results);
    }
}

TEST_MAIN(TEST_PLAIN(no_sample_is_outside_its_bounds),
          TEST_PLAIN(bounds_reach_across_the_borders_of_nodes),
          TEST_PLAIN(nan_voxels_give_finite_bounds),
          TEST_PLAIN(delta_tracking_follows_beer_and_lambert),
          TEST_PLAIN(threads_sample_a_grid_while_another_filters_it))
