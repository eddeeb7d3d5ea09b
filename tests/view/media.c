/* One walk through several grids, and through a density in motion. */
#include "fields.h"

#include "../support/samples.h"

/* A walk may be a thousandth of a voxel off the exact ray, and random values change quickly. */
static const double STRAY = 0.03;

typedef struct moving_grid {
    const vxs_view *bounds, *view, *velocity; /* the first and last are NULL if it is still */
    double time;
} moving_grid;

typedef struct totals {
    double majorant, value, length; /* the first two are integrals along the rays */
    size_t segments;
} totals;

static vxs_transform turned(double side, double angle, double shift)
{
    double c = side * cos(angle);
    double s = side * sin(angle);
    return (vxs_transform){.matrix = {{c, -s, 0, shift}, {s, c, 0, -shift}, {0, 0, side, shift}}};
}

/* The documented rule, written out in the world. */
static float value_at(moving_grid grid, vxs_double3 point)
{
    if (grid.velocity) {
        vxs_accessor velocity = vxs_accessor_of(grid.velocity);
        vxs_float3 v = vxs_sample_vector(&velocity, vxs_view_locate(grid.velocity, point),
                                         VXS_INTERPOLATION_TRILINEAR);
        point = test_moved(point, -grid.time, vxs_double3_of(v.x, v.y, v.z));
    }
    vxs_accessor accessor = vxs_accessor_of(grid.view);
    return vxs_sample_trilinear(&accessor, 0, vxs_view_locate(grid.view, point));
}

static void check_gap(const moving_grid *grids, uint32_t count, vxs_ray gap, test_random *random)
{
    CHECK(gap.t_max >= gap.t_min - 1e-4);
    for (int n = 0; n < 12 && gap.t_max > gap.t_min + 0.02; n++) {
        vxs_double3 point =
            vxs_ray_at(gap, test_random_real(random, gap.t_min + 0.01, gap.t_max - 0.01));
        for (uint32_t i = 0; i < count; i++) {
            CHECK_NEAR(value_at(grids[i], point), value_at(grids[i], vxs_double3_of(1e7, 0, 0)),
                       1e-3);
        }
    }
}

static float check_samples(const moving_grid *grids, vxs_medium *media, uint32_t count,
                           vxs_double3 point, float along)
{
    float sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        float value = vxs_medium_sample(&media[i], along);
        CHECK_THAT(value <= media[i].majorant, "%.9g is above %.9g", (double)value,
                   (double)media[i].majorant);
        CHECK_NEAR(value, value_at(grids[i], point), STRAY);
        sum += value;
    }
    return sum;
}

static void check_ray(const moving_grid *grids, uint32_t count, vxs_ray ray, test_random *random,
                      totals *sums)
{
    vxs_medium media[3];
    for (uint32_t i = 0; i < count; i++) {
        CHECK(grids[i].bounds ? vxs_medium_begin_moving(&media[i], grids[i].bounds, grids[i].view,
                                                        grids[i].velocity, ray, grids[i].time)
                              : vxs_medium_begin(&media[i], grids[i].view, ray));
    }
    vxs_media_segment segment;
    for (; vxs_media_next(media, count, &segment); sums->segments++) {
        check_gap(grids, count, (vxs_ray){ray.origin, ray.direction, ray.t_min, segment.t}, random);
        for (int n = 0; n < 4; n++) {
            float along =
                segment.length * (n < 2 ? (float)n : (float)test_random_real(random, 0, 1));
            float sum =
                check_samples(grids, media, count, vxs_ray_at(ray, segment.t + along), along);
            CHECK(sum <= segment.majorant);
            sums->value += n < 2 ? 0 : sum * segment.length / 2;
        }
        sums->majorant += segment.majorant * segment.length;
        sums->length += segment.length;
        ray.t_min = segment.t + segment.length;
    }
    CHECK(!vxs_media_next(media, count, &segment));
    check_gap(grids, count, ray, random);
}

static vxs_ray random_ray(test_random *random, double reach, double length)
{
    vxs_double3 through = test_random_point(random, -reach, reach);
    return (vxs_ray){through, test_random_direction(random), -length, length};
}

static void several_grids_share_one_walk(void)
{
    vxs_device_mesh *device_mesh = test_cpu(3);
    totals sums = {0};
    for (uint32_t seed = 0; seed < 4; seed++) {
        const vxs_transform transforms[] = {turned(1, 0, 0), turned(0.6, 1 + seed, 7),
                                            turned(2.5, -0.3, -20)};
        moving_grid grids[3];
        for (uint32_t i = 0; i < 3; i++) {
            test_recipe recipe = {.seed = 3 * seed + i,
                                  .active_tiles = seed % 2 ? 128 : 8,
                                  .zero_background = seed != i,
                                  .transform = &transforms[i]};
            grids[i] = (moving_grid){
                .view = test_view(test_model_grid(test_model_random(&recipe), device_mesh))};
        }
        test_random random = {seed};
        for (int n = 0; n < 120; n++) {
            test_context("seed %u, ray %d", seed, n);
            check_ray(grids, 1 + (uint32_t)n % 3, random_ray(&random, 25, n % 2 ? 400 : 12),
                      &random, &sums);
        }
    }
    CHECK(sums.segments > 1000);
}

/* Their borders differ only by rounding, so two copies need no more segments than one. */
static void like_grids_make_no_slivers(void)
{
    const vxs_transform transforms[] = {turned(0.3, 1, 0), turned(0.3, 1, 1e-6)};
    vxs_device_mesh *device_mesh = test_cpu(1);
    moving_grid grids[2];
    totals sums[2] = {{0}};
    for (uint32_t i = 0; i < 2; i++) {
        test_recipe recipe = {.seed = 5, .zero_background = true, .transform = &transforms[i]};
        grids[i] = (moving_grid){
            .view = test_view(test_model_grid(test_model_random(&recipe), device_mesh))};
        test_random rays = {1};
        for (int n = 0; n < 100; n++) {
            check_ray(grids, i + 1, random_ray(&rays, 4, 50), &(test_random){2}, &sums[i]);
        }
    }
    CHECK(sums[0].segments > 200 && sums[1].segments <= sums[0].segments * 102 / 100);
    CHECK_NEAR(sums[1].majorant / sums[0].majorant, 2, 1e-3);
}

static vxs_grid *random_velocity(vxs_device_mesh *device_mesh, uint32_t seed)
{
    const vxs_transform transforms[] = {turned(1, 0, 0), turned(3, 0.5, 4), turned(0.4, -1, 1)};
    test_recipe recipe = {.seed = 100 + seed,
                          .channels = 3,
                          .active_tiles = seed % 4 == 1 ? 128 : 8,
                          .zero_background = seed % 4 < 2,
                          .transform = &transforms[seed % 3]};
    vxs_grid *grid = test_model_grid(test_model_random(&recipe), device_mesh);
    vxs_grid_desc desc = test_grid_desc(grid);
    desc.grid_class = seed % 2 ? VXS_CLASS_STAGGERED : desc.grid_class;
    return MAKE_GRID(vxs_grid_relabel, grid, &desc);
}

static vxs_grid *random_density(vxs_device_mesh *device_mesh, uint32_t seed)
{
    vxs_transform transform = seed % 2 ? turned(1, 0, 0) : turned(0.8, 2, -3);
    test_recipe recipe = {.seed = seed,
                          .active_tiles = seed == 3 ? 128 : 8,
                          .zero_background = true,
                          .transform = &transform};
    return test_model_grid(test_model_random(&recipe), device_mesh);
}

static void no_moving_sample_is_above_its_majorant(void)
{
    static const double shutters[][2] = {{-3, 3}, {0, 20}, {-14, -9}, {0, 0.5}, {5, 5}, {-25, 10}};
    vxs_device_mesh *device_mesh = test_cpu(1);
    totals sums = {0};
    for (uint32_t seed = 0; seed < TEST_COUNT(shutters); seed++) {
        const double *times = shutters[seed];
        vxs_grid *density = random_density(device_mesh, seed);
        vxs_grid *velocity = random_velocity(device_mesh, seed);
        vxs_grid *bounds =
            MAKE_GRID(vxs_grid_motion_bounds, density, velocity, times[0], times[1], NULL);
        moving_grid grids[2] = {{test_view(bounds), test_view(density), test_view(velocity), 0}};
        grids[1] = (moving_grid){.view = grids[0].view};
        test_random random = {seed};
        for (int n = 0; n < 150; n++) {
            test_context("seed %u, ray %d", seed, n);
            grids[0].time =
                n % 4 < 2 ? times[n % 4] : test_random_real(&random, times[0], times[1]);
            check_ray(grids, n % 5 ? 1 : 2, random_ray(&random, 30, 150), &random, &sums);
        }
    }
    CHECK(sums.segments > 5000);
}

static void every_machine_gives_the_same_bounds(vxs_device_mesh *device_mesh)
{
    vxs_grid *bounds = MAKE_GRID(vxs_grid_motion_bounds, random_density(device_mesh, 1),
                                 random_velocity(device_mesh, 1), -2, 7, NULL);
    CHECK(test_model_active_voxels(test_model_read(bounds)) > 32 * 32 * 32);
    test_record_grid(bounds);
}

static vxs_grid *wind(vxs_device_mesh *device_mesh, float x, float y, float z)
{
    const float background[] = {x, y, z};
    return test_model_grid(
        test_model_create(&SIZED(vxs_grid_desc, .channels = 3, .background = background)),
        device_mesh);
}

/* A voxel at the end of a node, blown across the border of the root's slots, and diagonally. */
static void a_voxel_leaves_a_narrow_trail(void)
{
    vxs_device_mesh *device_mesh = test_cpu(1);
    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){3967, 200, 200}, 3);
    vxs_grid *velocity = wind(device_mesh, 100, -100, 50);
    vxs_grid *bounds = MAKE_GRID(vxs_grid_motion_bounds, voxel, velocity, 0, 2, NULL);
    vxs_accessor majorants = vxs_accessor_of(test_view(bounds));
    vxs_accessor density = vxs_accessor_of(test_view(voxel));
    vxs_accessor velocities = vxs_accessor_of(test_view(velocity));
    for (int32_t i = 0; i <= 100; i++) {
        vxs_position at = {{3967 + 2 * i, 200 - 2 * i, 200 + i}, {0, 0, 0}};
        CHECK_NEAR(vxs_sample_moved(&density, &velocities, at, i / 50.0), 3, 1e-5);
        CHECK_EXACT(vxs_accessor_float(&majorants, 0, at.voxel), 3);
    }
    /* The box around the trail has 4 million voxels. */
    CHECK(test_model_active_voxels(test_model_read(bounds)) < 200000);
}

static vxs_grid *soft_ball(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0);
    for (int32_t i = 0; i < 64 * 64 * 64; i++) {
        vxs_coord at = {i / 4096 - 32, i / 64 % 64 - 32, i % 64 - 32};
        float value = 1 - (float)(at.x * at.x + at.y * at.y + at.z * at.z) / 1024;
        if (value > 0) {
            test_model_set(model, at, &value, true);
        }
    }
    return test_model_grid(model, device_mesh);
}

/* A coarse swirl of up to 4 voxels, and a jet of 300 that is far from the ball. */
static vxs_grid *swirl_and_jet(vxs_device_mesh *device_mesh)
{
    vxs_transform coarse = vxs_transform_uniform(4);
    test_model *model =
        test_model_create(&SIZED(vxs_grid_desc, .channels = 3, .transform = &coarse));
    for (int32_t i = 0; i < 24 * 24 * 24; i++) {
        vxs_coord at = {i / 576 - 12, i / 24 % 24 - 12, i % 24 - 12};
        test_model_set(model, at, (float[]){(float)-at.y / 2, (float)at.x / 2, 1}, true);
    }
    test_model_set(model, (vxs_coord){0, 200, 0}, (float[]){300, 0, 0}, true);
    return test_model_grid(model, device_mesh);
}

static void majorants_follow_the_local_speed(void)
{
    vxs_device_mesh *device_mesh = test_cpu(1);
    vxs_grid *ball = soft_ball(device_mesh);
    vxs_grid *velocity = swirl_and_jet(device_mesh);
    vxs_grid *bounds = MAKE_GRID(vxs_grid_motion_bounds, ball, velocity, -0.5, 0.5, NULL);
    const moving_grid grids[] = {{.view = test_view(ball)},
                                 {test_view(bounds), test_view(ball), test_view(velocity), 0.4}};
    totals sums[2] = {{0}};
    for (int i = 0; i < 2; i++) {
        test_random rays = {7};
        test_random random = {8};
        for (int n = 0; n < 150; n++) {
            check_ray(&grids[i], 1, random_ray(&rays, 25, 400), &random, &sums[i]);
        }
    }
    CHECK(sums[1].majorant < 1.6 * sums[0].majorant && sums[1].length < 1.4 * sums[0].length);
    CHECK(sums[1].value > 0.4 * sums[1].majorant);
}

static void impossible_motion_is_refused(void)
{
    vxs_device_mesh *device_mesh = test_cpu(1);
    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
    vxs_grid *breeze = wind(device_mesh, 0, -10, 0);
    const struct {
        vxs_grid *density, *velocity;
        double open, close;
        const char *words;
    } refused[] = {
        {voxel, breeze, 1, 0, "close before"},
        {voxel, breeze, 0, NAN, "finite"},
        {voxel, breeze, -201, 0, "2010 voxels"},
        {voxel, wind(device_mesh, INFINITY, 0, 0), 0, 0, "clamp the velocity"},
        {voxel, voxel, 0, 1, "three channels"},
        {breeze, breeze, 0, 1, "one channel"},
        {voxel, wind(test_cpu(1), 0, 0, 1), 0, 1, "another device mesh"},
        {test_model_grid(test_float_model(2), device_mesh), breeze, 0, 1, "background of 0"}};
    for (size_t i = 0; i < TEST_COUNT(refused); i++) {
        vxs_grid *bounds = NULL;
        CHECK_ERROR(vxs_grid_motion_bounds(refused[i].density, refused[i].velocity, refused[i].open,
                                           refused[i].close, NULL, &bounds),
                    VXS_ERROR_ARGUMENT, refused[i].words);
    }
    vxs_grid *empty = test_model_grid(test_float_model(0), device_mesh);
    CHECK_EQUAL(test_model_active_voxels(
                    test_model_read(MAKE_GRID(vxs_grid_motion_bounds, empty, breeze, 0, 1, NULL))),
                0);
}

TEST_MAIN(TEST_PLAIN(several_grids_share_one_walk), TEST_PLAIN(like_grids_make_no_slivers),
          TEST_PLAIN(no_moving_sample_is_above_its_majorant),
          TEST_LARGE(every_machine_gives_the_same_bounds),
          TEST_PLAIN(a_voxel_leaves_a_narrow_trail), TEST_PLAIN(majorants_follow_the_local_speed),
          TEST_PLAIN(impossible_motion_is_refused))
