/* Extending values beyond the active set, against a search of every active voxel. */
#include "../../support/samples.h"

typedef struct search {
    const test_model *model;
    double sides[3];
    size_t count;
    vxs_box *boxes; /* the active voxels and tiles */
} search;

static search search_of(const test_model *model)
{
    search all = {.model = model,
                  .boxes =
                      test_alloc(model->leaf_count * 512 + model->tile_count, sizeof(vxs_box))};
    for (int axis = 0; axis < 3; axis++) {
        all.sides[axis] = model->desc.transform ? model->desc.transform->matrix[axis][axis] : 1;
    }
    for (size_t i = 0; i < model->leaf_count * 512; i++) {
        vxs_coord at = test_leaf_coord(model->origins[i / 512], i % 512);
        all.boxes[all.count] = (vxs_box){at, at};
        all.count += test_model_at(model, at).active;
    }
    for (const vxs_tile *tile = model->tiles; tile < model->tiles + model->tile_count; tile++) {
        all.boxes[all.count] = (vxs_box){tile->origin, tile->origin};
        test_box_add_cube(&all.boxes[all.count], tile->origin, tile->side);
        all.count += tile->active;
    }
    return all;
}

static double gap(int32_t at, int32_t low, int32_t high, double side)
{
    return side * (at < low ? low - at : at > high ? at - high : 0);
}

static double squared_distance(const search *all, vxs_coord at, vxs_box box)
{
    double x = gap(at.x, box.min.x, box.max.x, all->sides[0]);
    double y = gap(at.y, box.min.y, box.max.y, all->sides[1]);
    double z = gap(at.z, box.min.z, box.max.z, all->sides[2]);
    return x * x + y * y + z * z;
}

/* Any of several nearest voxels will do, but all channels must come from the same. */
static void check_voxel(const search *all, vxs_coord at, double distance, test_voxel found)
{
    size_t size = all->model->value_size;
    double least = INFINITY;
    bool matches = false;
    for (const vxs_box *box = all->boxes; box < all->boxes + all->count; box++) {
        double squared = squared_distance(all, at, *box);
        if (squared <= least) {
            matches = (matches && squared == least) ||
                      !memcmp(found.value, test_model_at(all->model, box->min).value, size);
            least = squared;
        }
    }
    CHECK_EQUAL(found.active, least <= distance * distance);
    CHECK(found.active ? matches : !memcmp(found.value, test_model_at(all->model, at).value, size));
}

static void check_extended(vxs_device_mesh *device_mesh, const test_model *model, double distance)
{
    vxs_grid *extended = MAKE_GRID(vxs_grid_extend, test_model_grid(model, device_mesh),
                                   (vxs_length){distance, false}, NULL);
    test_record_grid(extended);
    if (!test_is_first_machine()) {
        return;
    }
    const test_model *found = test_model_read(extended);
    search all = search_of(model);
    test_random random = {3};
    for (int i = 0; i < 1500; i++) {
        int32_t reach = (i % 4 ? 18 : 130) + (int32_t)distance;
        vxs_coord at = test_random_coord(&random, test_cube(-reach, reach));
        test_context("type %d, distance %g, voxel %d %d %d", (int)model->desc.type, distance, at.x,
                     at.y, at.z);
        check_voxel(&all, at, distance, test_model_at(found, at));
    }
}

static void floats_take_the_nearest_value(vxs_device_mesh *device_mesh)
{
    static const double distances[] = {0, 0.9, 1, 1.5, 5, 12.3, 30};
    for (size_t i = 0; i < TEST_COUNT(distances); i++) {
        test_recipe recipe = {.seed = i, .active_tiles = 8, .inactive_tiles = i % 2 ? 128 : 8};
        check_extended(device_mesh, test_model_random(&recipe), distances[i]);
    }
}

static void large_tiles_extend_from_their_faces(vxs_device_mesh *device_mesh)
{
    check_extended(device_mesh,
                   test_model_random(&(test_recipe){.active_tiles = 128, .inactive_tiles = 4096}),
                   9);
}

static void vectors_extend_in_world_distance(vxs_device_mesh *device_mesh)
{
    static const vxs_transform slabs = {.matrix = {{1.25, 0, 0, 3}, {0, 0.5, 0, 0}, {0, 0, 3, 1}}};
    test_recipe recipe = {.seed = 5, .channels = 3, .active_tiles = 8, .transform = &slabs};
    check_extended(device_mesh, test_model_random(&recipe), 2.5);
    check_extended(device_mesh, test_model_random(&recipe), 12);
}

static void every_type_extends(vxs_device_mesh *device_mesh)
{
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 8)); i++) {
        check_extended(device_mesh, model, 3);
    }
}

/* The counts of lattice points in a ball. */
static void one_voxel_becomes_a_ball(vxs_device_mesh *device_mesh)
{
    static const uint64_t counts[][2] = {{0, 1}, {1, 7}, {2, 33}, {10, 4169}, {30, 113081}};
    vxs_grid *voxel = test_one_voxel(device_mesh, vxs_coord_of(-4096, 2000000007, 3), 2);
    for (size_t i = 0; i < TEST_COUNT(counts); i++) {
        vxs_statistics found = test_grid_statistics(
            MAKE_GRID(vxs_grid_extend, voxel, (vxs_length){(double)counts[i][0], true}, NULL));
        CHECK_EQUAL(found.active_voxels, counts[i][1]);
        CHECK_EXACT(found.min[0], 2);
    }
}

static void nothing_active_extends_to_nothing(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(3);
    for (int stored = 0; stored < 2; stored++) {
        test_check_grid(MAKE_GRID(vxs_grid_extend, test_model_grid(model, device_mesh),
                                  (vxs_length){1e30, true}, NULL),
                        model);
        test_model_set(model, vxs_coord_of(1, 2, 3), &(float){5}, false);
    }
}

static void bad_requests_are_refused(vxs_device_mesh *device_mesh)
{
    static const vxs_transform skewed = {.matrix = {{1, 0.5, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    vxs_grid *voxel = test_one_voxel(device_mesh, vxs_coord_of(0, 0, 0), 1);
    vxs_grid *last = test_one_voxel(device_mesh, vxs_coord_of(INT32_MAX - 3, 0, 0), 1);
    vxs_grid *sheared = test_model_grid(
        test_model_create(&SIZED(vxs_grid_desc, .transform = &skewed)), device_mesh);
    vxs_grid *result = NULL;
#define EXTEND(grid, voxels) vxs_grid_extend(grid, (vxs_length){voxels, true}, NULL, &result)
    CHECK_ERROR(EXTEND(voxel, -1), VXS_ERROR_ARGUMENT, "negative");
    CHECK_ERROR(EXTEND(voxel, NAN), VXS_ERROR_ARGUMENT, "finite");
    CHECK_ERROR(EXTEND(voxel, INFINITY), VXS_ERROR_ARGUMENT, "finite");
    CHECK_ERROR(EXTEND(voxel, 1e6), VXS_ERROR_MEMORY, "");
    CHECK_ERROR(EXTEND(voxel, 1e30), VXS_ERROR_RANGE, "32-bit");
    CHECK_ERROR(EXTEND(last, 8), VXS_ERROR_RANGE, "32-bit");
    CHECK_ERROR(EXTEND(sheared, 1), VXS_ERROR_ARGUMENT, "right angles");
}

TEST_MAIN(TEST(floats_take_the_nearest_value), TEST_LARGE(large_tiles_extend_from_their_faces),
          TEST(vectors_extend_in_world_distance), TEST_LARGE(every_type_extends),
          TEST(one_voxel_becomes_a_ball), TEST(nothing_active_extends_to_nothing),
          TEST(bad_requests_are_refused))
