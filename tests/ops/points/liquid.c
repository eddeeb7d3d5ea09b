/* Liquids from particles that fill known solids, one spacing apart. */
#include "clouds.h"

#define LIQUID(points, ...)                                                                        \
    MAKE_GRID(vxs_level_set_from_points, points, OPTIONS(.method = VXS_POINTS_SMOOTH, __VA_ARGS__))

typedef struct particles {
    float *positions;
    size_t count;
} particles;

/* The middles of the unit cells in the solid, jittered. There is room for one more. */
static particles fill(const test_solid *solid, double jitter, uint64_t seed)
{
    vxs_box box = test_solid_box(solid, test_transform(1, 0, 0), 1);
    particles all = {test_alloc(3 * test_box_volume(box), sizeof(float)), 0};
    test_random random = {seed};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        const double middle[] = {at.x + 0.5, at.y + 0.5, at.z + 0.5};
        for (size_t axis = 0; axis < 3; axis++) {
            all.positions[3 * all.count + axis] =
                (float)(middle[axis] + test_random_real(&random, -jitter, jitter));
        }
        all.count += test_distance(solid, middle) < 0;
    }
    return all;
}

static vxs_grid *liquid_of(vxs_device_mesh *device_mesh, particles all, double voxel)
{
    vxs_grid *grid = LIQUID(POINTS(device_mesh, all.count, .positions = all.positions),
                            .voxel_size = voxel, .radius = WORLD(0.5));
    test_record_level_set(grid);
    return grid;
}

static void check_pieces(const vxs_grid *grid, uint64_t pieces, uint64_t cavities)
{
    uint64_t found[2] = {0, 0};
    CHECK_OK(vxs_level_set_count_pieces(grid, &found[0], &found[1]));
    CHECK_EQUAL(found[0], pieces);
    CHECK_EQUAL(found[1], cavities);
}

static const test_solid POOL = {.center = {0, 0, -5}, .half = {12, 12, 5}};

static void the_top_of_a_jittered_block_is_flat(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    for (uint64_t seed = 0; seed < 4; seed++) {
        double voxel = seed % 2 ? 0.25 : 0.5, low = 1, high = -1;
        particles all = fill(&POOL, 0.25, seed);
        vxs_grid *grid = liquid_of(device_mesh, all, voxel);
        int32_t reach = (int32_t)(8 / voxel);
        vxs_box top = {{-reach, -reach, 0}, {reach, reach, 0}};
        const float *depths = test_dense_values(grid, top);
        for (size_t i = 0; i < test_box_volume(top); i++) {
            low = fmin(low, (double)depths[i]);
            high = fmax(high, (double)depths[i]);
        }
        test_note("seed %d: the top is from %.3f to %.3f", (int)seed, -high, -low);
        CHECK(low > -0.1 && high < 0.1);
        CHECK(fabs(test_measures(grid).volume / (double)all.count - 1) < 0.05);
        check_pieces(grid, 1, 0);
    }
}

static void a_lone_particle_is_its_ball(vxs_device_mesh *device_mesh)
{
    const float centres[] = {0.375F, -0.25F, 0.125F, 60, 0.5F, 0}, radii[] = {2.5F, 7};
    test_check_distance(
        LIQUID(POINTS(device_mesh, 1, .positions = centres), .voxel_size = 0.5, .radius = WORLD(2)),
        test_ball(0.375, -0.25, 0.125, 2), 0.05, 0.15);
    test_check_distance(
        LIQUID(POINTS(device_mesh, 2, .positions = centres, .radii = radii), .voxel_size = 1),
        test_combined(test_ball(0.375, -0.25, 0.125, 2.5), test_ball(60, 0.5, 0, 7), VXS_CSG_UNION),
        0.1, 0.2);
}

static void two_particles_join_or_part_and_leave_no_speck(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    for (int tenths = 5; tenths < 45; tenths += 2) {
        test_context("%d tenths apart", tenths);
        float positions[] = {-0.05F * (float)tenths, 0, 0, 0.05F * (float)tenths, 0, 0};
        check_pieces(liquid_of(device_mesh, (particles){positions, 2}, 0.125), tenths < 22 ? 1 : 2,
                     0);
    }
}

static void a_drop_above_a_pool_stays_whole(vxs_device_mesh *device_mesh)
{
    particles all = fill(&POOL, 0.25, 7);
    memcpy(all.positions + 3 * all.count++, (float[]){0, 0, 2.5F}, 3 * sizeof(float));
    vxs_grid *grid = liquid_of(device_mesh, all, 0.25);
    check_pieces(grid, 2, 0);
    CHECK(fabs(test_value(grid, 2, 0, 10)) < 0.05 && fabs(test_value(grid, 0, 0, 12)) < 0.05);
}

/* Deep enough that the inner particles are left out, and make tiles. */
static void a_large_ball_keeps_its_radius_and_a_large_bubble(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *ball = test_ball(0.3, 0.2, 0.1, 24);
    vxs_grid *grid = liquid_of(device_mesh, fill(ball, 0.25, 1), 0.5);
    test_gap gap = test_surface_gap(grid, ball);
    test_note("the ball is off by %.3f voxels, and %.3f at most", gap.mean, gap.largest);
    /* The cells that were filled stray from the sphere by half a spacing. */
    CHECK(fabs(gap.mean) < 0.2 && gap.largest < 1);
    check_pieces(grid, 1, 0);
    check_pieces(liquid_of(device_mesh, fill(test_wall(test_central_ball(4), 0, 9), 0.25, 2), 0.75),
                 1, 1);
}

static void a_sheet_and_a_gap_stay(vxs_device_mesh *device_mesh)
{
    const test_solid sheet = {.center = {0, 0, 4.5}, .half = {12, 12, 0.5}};
    vxs_grid *grid =
        liquid_of(device_mesh, fill(test_combined(&POOL, &sheet, VXS_CSG_UNION), 0.15, 3), 0.25);
    check_pieces(grid, 2, 0);
    vxs_box middle = {{-40, -40, 18}, {40, 40, 18}};
    const float *values = test_dense_values(grid, middle);
    for (size_t i = 0; i < test_box_volume(middle); i++) {
        CHECK(values[i] < 0);
    }
}

static void the_order_of_the_particles_plays_no_part(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 6000 };
    const float *positions = random_numbers(1, 3 * COUNT, -6, 6),
                *radii = random_numbers(2, COUNT, 0.3, 0.9);
    float *reversed = test_alloc(3 * COUNT, sizeof(float)),
          *reversed_radii = test_alloc(COUNT, sizeof(float));
    for (size_t i = 0; i < COUNT; i++) {
        memcpy(reversed + 3 * i, positions + 3 * (COUNT - 1 - i), 3 * sizeof(float));
        reversed_radii[i] = radii[COUNT - 1 - i];
    }
    vxs_grid *grid = LIQUID(POINTS(device_mesh, COUNT, .positions = positions, .radii = radii),
                            .voxel_size = 0.7);
    test_record_level_set(grid);
    test_check_same(
        grid, LIQUID(POINTS(device_mesh, COUNT, .positions = reversed, .radii = reversed_radii),
                     .voxel_size = 0.7));
}

/* Their sums would overflow in the integers of a short list. */
static void a_heap_of_particles_at_one_point_is_one_ball(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 9000 };
    vxs_grid *grid =
        LIQUID(POINTS(device_mesh, COUNT, .positions = test_alloc(3 * COUNT, sizeof(float))),
               .voxel_size = 1, .radius = WORLD(2.4));
    test_check_surface(grid, test_ball(0, 0, 0, 2.4), 0.1);
}

static float *usual_radii(size_t count)
{
    float *radii = test_alloc(count, sizeof(float));
    for (size_t i = 0; i < count; i++) {
        radii[i] = 0.5F;
    }
    return radii;
}

/* It floats half sunk, and reaches all of the pool. */
static void a_large_particle_eats_no_holes_among_small_ones(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    particles all = fill(&POOL, 0.25, 4);
    float *radii = usual_radii(all.count + 1);
    memset(all.positions + 3 * all.count, 0, 3 * sizeof(float));
    radii[all.count] = 6;
    vxs_grid *grid =
        LIQUID(POINTS(device_mesh, all.count + 1, .positions = all.positions, .radii = radii),
               .voxel_size = 0.5);
    test_record_level_set(grid);
    check_pieces(grid, 1, 0);
    double half_ball = 2.0944 * 6 * 6 * 6;
    CHECK(fabs(test_measures(grid).volume / ((double)all.count + half_ball) - 1) < 0.05);
}

static void particles_with_no_radius_are_left_out(vxs_device_mesh *device_mesh)
{
    const float centres[] = {9, 0, 0, 0, 0, 0, 2, 0, 0}, radii[] = {0, 2, 0};
    test_check_same(
        LIQUID(POINTS(device_mesh, 3, .positions = centres, .radii = radii), .voxel_size = 1),
        LIQUID(POINTS(device_mesh, 1, .positions = centres + 3, .radii = radii + 1),
               .voxel_size = 1));
    vxs_grid *grid = NULL;
    CHECK_ERROR(
        vxs_level_set_from_points(POINTS(device_mesh, 1, .positions = centres, .radii = radii),
                                  OPTIONS(.method = VXS_POINTS_SMOOTH, .voxel_size = 1), &grid),
        VXS_ERROR_ARGUMENT, "radius is 0");
}

TEST_MAIN(TEST_LARGE(the_top_of_a_jittered_block_is_flat), TEST(a_lone_particle_is_its_ball),
          TEST_LARGE(two_particles_join_or_part_and_leave_no_speck),
          TEST_LARGE(a_drop_above_a_pool_stays_whole),
          TEST_LARGE(a_large_ball_keeps_its_radius_and_a_large_bubble),
          TEST_LARGE(a_sheet_and_a_gap_stay), TEST(the_order_of_the_particles_plays_no_part),
          TEST_LARGE(a_large_particle_eats_no_holes_among_small_ones),
          TEST(particles_with_no_radius_are_left_out),
          TEST_LARGE(a_heap_of_particles_at_one_point_is_one_ball))
