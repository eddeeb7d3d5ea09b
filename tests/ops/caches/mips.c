/* Mips, against means of a model's voxels and against exact shapes. */
#include "../../support/samples.h"

static vxs_grid **make_mips(const vxs_grid *grid, uint32_t count)
{
    vxs_grid **mips = test_alloc(count, sizeof(vxs_grid *));
    CHECK_OK(vxs_grid_mips(grid, count, NULL, mips));
    for (uint32_t i = 0; i < count; i++) {
        test_record_grid(test_own_grid(mips[i]));
    }
    return mips;
}

static double number_at(const test_model *model, vxs_coord at, uint32_t channel)
{
    return test_model_number(model, test_model_at(model, at).value, channel);
}

/* Of the block's eight voxels or, for a staggered grid, of the four on its low face. */
static double block_mean(const test_model *fine, vxs_coord at, uint32_t channel, bool *active)
{
    bool is_staggered = fine->desc.grid_class == VXS_CLASS_STAGGERED;
    double sum = 0;
    for (int i = 0; i < 8; i++) {
        vxs_coord from = {2 * at.x + (i & 1), 2 * at.y + (i >> 1 & 1), 2 * at.z + (i >> 2)};
        if (!is_staggered || !(i >> channel & 1)) {
            sum += number_at(fine, from, channel);
            *active |= test_model_at(fine, from).active;
        }
    }
    return sum / (is_staggered ? 4 : 8);
}

static void check_means(const vxs_grid *mip, const test_model *fine)
{
    const test_model *coarse = test_model_read(mip);
    vxs_box box = test_cube(-10, 9);
    for (size_t i = 0; test_is_first_machine() && i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        bool active = false;
        for (uint32_t c = 0; c < fine->desc.channels; c++) {
            CHECK_NEAR(number_at(coarse, at, c), block_mean(fine, at, c, &active), 1e-6);
        }
        CHECK_EQUAL(test_model_at(coarse, at).active, active);
    }
}

static void a_voxel_is_the_mean_of_those_that_it_covers(vxs_device_mesh *device_mesh)
{
    for (uint32_t kind = 0; kind < 4; kind++) {
        test_model *model =
            test_model_random(&(test_recipe){.seed = kind,
                                             .type = kind == 3 ? VXS_TYPE_DOUBLE : VXS_TYPE_FLOAT,
                                             .channels = kind % 3 ? 3 : 1,
                                             .active_tiles = 8,
                                             .inactive_tiles = 8});
        model->desc.grid_class = kind == 2 ? VXS_CLASS_STAGGERED : VXS_CLASS_UNKNOWN;
        vxs_grid **mips = make_mips(test_model_grid(model, device_mesh), 2);
        test_context("kind %u", kind);
        CHECK_EQUAL(test_grid_desc(mips[1]).type, model->desc.type);
        check_means(mips[0], model);
        check_means(mips[1], test_model_read(mips[0]));
    }
}

static void tiles_stay_tiles(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0);
    test_model_add_tile(model, (vxs_tile){{-128, 0, 128}, 128, 1}, &(float){3});
    vxs_statistics found =
        test_grid_statistics(make_mips(test_model_grid(model, device_mesh), 2)[1]);
    CHECK_EQUAL(found.leaves, 0);
    CHECK_EQUAL(found.active_voxels, 32 * 32 * 32);
    CHECK_EXACT(found.min[0], 3);
}

static void mips_lie_on_the_original(vxs_device_mesh *device_mesh)
{
    const vxs_transform transforms[] = {
        {VXS_TRANSFORM_AFFINE,
         .matrix = {{0.1, 0.3, 0, 5}, {-0.2, 0.1, 0.1, -7}, {0, 0.1, 0.4, 1}}},
        {VXS_TRANSFORM_FRUSTUM,
         {{2, 0, 0, 1}, {0, 2, 0, 2}, {0, 0, 2, 3}},
         {{-20, -20, -20}, {20, 30, 40}, 0.25, 3}}};
    for (size_t i = 0; i < TEST_COUNT(transforms); i++) {
        test_model *model =
            test_model_random(&(test_recipe){.reach = 1, .transform = &transforms[i]});
        model->desc.name = "heat";
        vxs_grid_desc desc = test_grid_desc(make_mips(test_model_grid(model, device_mesh), 2)[1]);
        CHECK_STRING(desc.name, "heat_mip2");
        double coarse[3], fine[3];
        vxs_transform_to_world(desc.transform, (double[]){1, -2, 3}, coarse);
        vxs_transform_to_world(&transforms[i], (double[]){5.5, -6.5, 13.5}, fine);
        for (int axis = 0; axis < 3; axis++) {
            CHECK_NEAR(coarse[axis], fine[axis], 1e-12);
        }
    }
}

static void a_level_set_stays_the_distance_to_its_surface(vxs_device_mesh *device_mesh)
{
    const vxs_shape_options shape =
        SIZED(vxs_shape_options, .voxel_size = 0.5, .center = {3, 0, 0});
    vxs_grid *mip = make_mips(MAKE_GRID(vxs_shape_sphere, device_mesh, 12, &shape), 2)[1];
    const test_model *model = test_model_read(mip);
    CHECK_EQUAL(model->desc.grid_class, VXS_CLASS_LEVEL_SET);
    CHECK_EXACT(*(const float *)model->desc.background, 6);
    for (int32_t x = -9; x < 12; x++) {
        double distance = hypot(hypot(2 * x + 0.75 - 3, 0.75), 0.75) - 12;
        CHECK_NEAR(test_float_at(model, (vxs_coord){x, 0, 0}), fmax(-6, fmin(6, distance)), 0.1);
    }
}

/* Each label must come from one of the eight voxels around the new centre. */
static void labels_are_picked_at_the_centre(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_random(&(test_recipe){.seed = 5, .type = VXS_TYPE_INT32});
    const test_model *coarse =
        test_model_read(make_mips(test_model_grid(model, device_mesh), 2)[1]);
    vxs_box box = test_cube(-4, 3);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        bool found = false;
        for (int k = 0; k < 8; k++) {
            vxs_coord from = {4 * at.x + 1 + (k & 1), 4 * at.y + 1 + (k >> 1 & 1),
                              4 * at.z + 1 + (k >> 2)};
            found |= number_at(model, from, 0) == number_at(coarse, at, 0);
        }
        CHECK(found);
    }
}

TEST_MAIN(TEST(a_voxel_is_the_mean_of_those_that_it_covers), TEST_LARGE(tiles_stay_tiles),
          TEST_LARGE(mips_lie_on_the_original),
          TEST_LARGE(a_level_set_stays_the_distance_to_its_surface),
          TEST_LARGE(labels_are_picked_at_the_centre))
