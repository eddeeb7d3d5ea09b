/* Filling cavities, against exact solids and a dense flood fill. */
#include "dense.h"

#include "ops/levelset/cavities.h"

static vxs_status fill(vxs_grid *grid, vxs_grid **result)
{
    VXSI_ENTER_GRID(grid);
    *result = vxs_grid_retain(grid);
    return vxsi_fill_cavities(result);
}

static const test_solid *less(const test_solid *a, const test_solid *b)
{
    return test_combined(a, b, VXS_CSG_DIFFERENCE);
}

static void a_thick_wall_gives_the_solid_bit_for_bit(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_ball(20.3, 19.8, 20.1, 15);
    const test_solid *hollow = less(ball, test_ball(20, 20, 20, 8));
    vxs_grid *filled = MAKE_GRID(fill, test_level_set(device_mesh, hollow));
    test_record_level_set(filled);
    test_check_same(filled, test_level_set(device_mesh, ball));
}

static void thin_walls_and_islands_leave_no_trace(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(14);
    const double walls[] = {1.2, 2.5, 5};
    for (size_t i = 0; i < TEST_COUNT(walls); i++) {
        test_context("a wall of %g", walls[i]);
        const test_solid *hollow = test_combined(
            test_wall(ball, -walls[i], 0), test_wall(test_ball(1, 1, 0, 5), -2, 0), VXS_CSG_UNION);
        vxs_grid *filled = MAKE_GRID(fill, test_level_set(device_mesh, hollow));
        test_check_distance(filled, ball, 0.03, 0.1);
    }
}

/* No voxel catches the corners of a slanted cavity, or of a slanted pocket that is open. */
static void sharp_cavities_go_and_sharp_pockets_stay(vxs_device_mesh *device_mesh)
{
    const test_solid *pocketed = less(test_block(0, 0, 0, 30), test_block(13, 12, 11, 14));
    const test_solid *slit = &(test_solid){.center = {0, 0, -9}, .half = {7, 7, 0.3}};
    const test_solid *hollow = less(less(pocketed, test_block(-6, -6, 3, 7)), slit);
    const vxs_transform *slanted = test_transform(1, 0.4, 0.3);
    vxs_grid *filled = MAKE_GRID(fill, test_sampled(device_mesh, hollow, slanted, 3));
    test_record_level_set(filled);
    vxs_difference difference =
        test_difference(filled, test_sampled(device_mesh, pocketed, slanted, 3));
    CHECK_NEAR(difference.max_difference, 0, 0.1);
}

static void an_open_hollow_is_the_same_grid(vxs_device_mesh *device_mesh)
{
    const test_solid *hollow = test_wall(test_ball(20, 20, 20, 9), -3, 0);
    const test_solid *pinhole = &(test_solid){.center = {20, 20, 28}, .half = {0.2, 0.2, 4}};
    vxs_grid *grid = test_level_set(device_mesh, less(hollow, pinhole));
    CHECK(MAKE_GRID(fill, grid) == grid);
    vxs_grid *empty = test_empty_level_set(device_mesh);
    CHECK(MAKE_GRID(fill, empty) == empty);
}

/* Whether each voxel of the cube can be reached from its first corner. */
static bool *flood(const float *values, int32_t side)
{
    size_t count = (size_t)side * (size_t)side * (size_t)side;
    bool *reached = test_alloc(count, sizeof *reached);
    int32_t *queue = test_alloc(count, sizeof *queue);
    reached[0] = true;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        for (int32_t stride = 1; stride <= side * side; stride *= side) {
            for (int32_t way = -1; way <= 1; way += 2) {
                int32_t along = queue[head] / stride % side + way;
                int32_t next = queue[head] + way * stride;
                if (along >= 0 && along < side && !reached[next] && values[next] >= 0) {
                    reached[next] = true;
                    queue[tail++] = next;
                }
            }
        }
    }
    return reached;
}

/* About a third of the voxels are outside, where chance regions are at their most tangled. */
static void random_sponges_match_a_flood_fill(vxs_device_mesh *device_mesh)
{
    vxs_box box = test_cube(-13, 12);
    vxs_box around = test_cube(-16, 15);
    test_random random = {5};
    float *noise = test_alloc(test_box_volume(box), sizeof *noise);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        noise[i] =
            test_random_int(&random, 0, 20) ? (float)test_random_real(&random, -0.7, 0.3) : 0;
    }
    vxs_grid *sponge = MAKE_GRID(vxs_level_set_redistance,
                                 MAKE_GRID(vxs_grid_from_dense, device_mesh,
                                           &SIZED(vxs_grid_desc, .grid_class = VXS_CLASS_LEVEL_SET,
                                                  .background = &(float){3}),
                                           &SIZED(vxs_dense, .box = box), noise),
                                 NULL);
    vxs_grid *filled = MAKE_GRID(fill, sponge);
    test_record_level_set(filled);
    const float *before = test_dense_values(sponge, around);
    const float *after = test_dense_values(filled, around);
    const bool *reached = flood(before, 32);
    size_t turned = 0;
    for (size_t i = 0; i < test_box_volume(around); i++) {
        turned += before[i] >= 0 && !reached[i];
        CHECK_THAT(reached[i] ? after[i] == before[i] : after[i] < 0 && after[i] <= before[i],
                   "voxel %zu went from %g to %g", i, (double)before[i], (double)after[i]);
    }
    CHECK(turned > 500);
}

/* Inside tiles on the faces of a cube of 5 by 5 by 5, with a door in one face or none. */
static vxs_grid *room_of_tiles(vxs_device_mesh *device_mesh, int32_t side, int door)
{
    test_model *model = test_level_set_model(NULL, 3);
    vxs_box room = test_cube(-2, 2);
    for (size_t i = 0; i < test_box_volume(room); i++) {
        vxs_coord at = test_box_coord(room, i);
        int32_t along[] = {at.x, at.y, at.z};
        bool is_wall = abs(at.x) == 2 || abs(at.y) == 2 || abs(at.z) == 2;
        bool is_door = door >= 0 && along[door / 2] == (door % 2 ? 2 : -2) &&
                       along[(door / 2 + 1) % 3] == 1 && along[(door / 2 + 2) % 3] == -1;
        if (is_wall && !is_door) {
            vxs_tile tile = {{at.x * side, at.y * side, at.z * side}, (uint32_t)side, false};
            test_model_add_tile(model, tile, &(float){-3});
        }
    }
    /* A speck in the room, which meets it through nodes of every level. */
    test_model_set(model, (vxs_coord){4, 4, 4}, &(float){-0.5F}, true);
    return test_model_grid(model, device_mesh);
}

static void regions_connect_through_tiles_of_every_size(vxs_device_mesh *device_mesh)
{
    for (int32_t side = 8; side <= 4096; side *= side == 8 ? 16 : 32) {
        test_context("tiles of side %d", side);
        vxs_grid *filled = MAKE_GRID(fill, room_of_tiles(device_mesh, side, -1));
        CHECK_EQUAL(vxs_grid_leaf_count(filled), 0);
        vxs_box room = test_cube(-3, 3);
        for (size_t i = 0; i < test_box_volume(room); i += 3) {
            vxs_coord at = test_box_coord(room, i);
            bool within = abs(at.x) < 3 && abs(at.y) < 3 && abs(at.z) < 3;
            CHECK_EXACT(test_value(filled, at.x * side, at.y * side, at.z * side), within ? -3 : 3);
        }
        for (int door = 0; door < 6 && test_is_first_machine(); door++) {
            vxs_grid *open = room_of_tiles(device_mesh, side, door);
            CHECK(MAKE_GRID(fill, open) == open);
        }
    }
}

static void solids_far_apart_cost_what_they_hold(vxs_device_mesh *device_mesh)
{
    test_model *model = test_level_set_model(NULL, 3);
    vxs_box cube = test_cube(0, 2);
    const int32_t ends[] = {INT32_MIN, INT32_MAX - 2};
    for (size_t end = 0; end < 2; end++) {
        for (size_t i = 0; i < test_box_volume(cube); i++) {
            vxs_coord at = test_box_coord(cube, i);
            test_model_set(model, (vxs_coord){at.x, at.y, at.z + ends[end]},
                           &(float){i == 13 ? 0.5F : -0.5F}, true);
        }
    }
    vxs_grid *filled = MAKE_GRID(fill, test_model_grid(model, device_mesh));
    CHECK(test_value(filled, 1, 1, INT32_MIN + 1) < 0 &&
          test_value(filled, 1, 1, INT32_MAX - 1) < 0);
    CHECK_EXACT(test_value(filled, 1, 1, 0), 3);
}

TEST_MAIN(TEST_LARGE(a_thick_wall_gives_the_solid_bit_for_bit),
          TEST_LARGE(thin_walls_and_islands_leave_no_trace),
          TEST_LARGE(sharp_cavities_go_and_sharp_pockets_stay),
          TEST_LARGE(an_open_hollow_is_the_same_grid), TEST(random_sponges_match_a_flood_fill),
          TEST_LARGE(regions_connect_through_tiles_of_every_size),
          TEST_LARGE(solids_far_apart_cost_what_they_hold))
