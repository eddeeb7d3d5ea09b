/* A Gaussian moves a surface by its mean curvature times sigma squared. A sphere of radius R
 * therefore shrinks to the r for which r = R - sigma^2 / r. */
#include "../../support/samples.h"

/* In voxels. The surface's tolerance is well below the shrinkage of any sphere here. */
static const double surface_tolerance = 0.04;
static const double distance_tolerance = 0.2;

static const double center[] = {0.3, -1.6, 2.1};

static vxs_grid *blurred_sphere(vxs_device_mesh *device_mesh, double radius, double sigma,
                                double band, double voxel_size)
{
    vxs_shape_options options =
        SIZED(vxs_shape_options, .voxel_size = voxel_size, .band = band,
              .center = {center[0] * voxel_size, center[1] * voxel_size, center[2] * voxel_size});
    test_context("radius %g, sigma %g, band %g", radius, sigma, band);
    vxs_grid *sphere = MAKE_GRID(vxs_shape_sphere, device_mesh, radius * voxel_size, &options);
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_blur, sphere, (vxs_length){sigma * voxel_size, false}, NULL);
    CHECK_EQUAL(test_grid_desc(grid).grid_class, VXS_CLASS_LEVEL_SET);
    CHECK_BYTES(test_grid_desc(grid).background, test_grid_desc(sphere).background, sizeof(float));
    test_record_grid(grid);
    return grid;
}

static void check_sphere(vxs_device_mesh *device_mesh, double radius, double sigma, double band,
                         double voxel_size)
{
    vxs_grid *grid = blurred_sphere(device_mesh, radius, sigma, band, voxel_size);
    if (!test_is_first_machine()) {
        return;
    }
    const test_model *model = test_model_read(grid);
    double new_radius = (radius + sqrt(radius * radius - 4 * sigma * sigma)) / 2;
    int32_t reach = (int32_t)(radius + band + 3 * sigma) + 4;
    vxs_box box = test_cube(-reach, reach);
    double error_sum = 0;
    double surface_voxels = 0;
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        double distance =
            hypot(hypot(at.x - center[0], at.y - center[1]), at.z - center[2]) - new_radius;
        double value = (double)test_float_at(model, at) / voxel_size;
        bool active = test_model_at(model, at).active;
        CHECK_THAT(fabs(value - (active ? distance : copysign(band, distance))) <=
                           distance_tolerance &&
                       (active ? fabs(value) <= band : fabs(distance) >= band - distance_tolerance),
                   "voxel (%d, %d, %d), %g voxels from the surface, is %g with state %d", at.x,
                   at.y, at.z, distance, value, active);
        if (fabs(distance) < 0.5) {
            error_sum += value - distance;
            surface_voxels++;
        }
    }
    CHECK_NEAR(error_sum / surface_voxels, 0, surface_tolerance);
}

static void a_sphere_shrinks_and_stays_a_distance_field(vxs_device_mesh *device_mesh)
{
    check_sphere(device_mesh, 12, 2, 3, 1);
    check_sphere(device_mesh, 8, 1, 2, 0.01);
}

static void sigma_may_be_wider_or_narrower_than_the_band(vxs_device_mesh *device_mesh)
{
    check_sphere(device_mesh, 24, 5, 3, 0.5);
    check_sphere(device_mesh, 18, 1.5, 9, 4);
}

static void the_result_does_not_depend_on_scale(vxs_device_mesh *device_mesh)
{
    test_model *expected = test_model_read(blurred_sphere(device_mesh, 7, 1, 3, 1));
    const test_model *found = test_model_read(blurred_sphere(device_mesh, 7, 1, 3, 0x1p-20));
    CHECK_EQUAL(found->leaf_count, expected->leaf_count);
    CHECK_BYTES(found->masks, expected->masks, found->leaf_count * sizeof(vxs_mask));
    for (uint32_t i = 0; i < found->leaf_count * VXS_LEAF_VOXELS; i++) {
        CHECK_EXACT(test_model_number(found, found->values, i) * 0x1p20,
                    test_model_number(expected, expected->values, i));
    }
}

static void a_small_sphere_vanishes(vxs_device_mesh *device_mesh)
{
    test_check_grid(blurred_sphere(device_mesh, 1.5, 3, 3, 1), test_float_model(3));
}

static void flat_faces_stay_where_they_are(vxs_device_mesh *device_mesh)
{
    vxs_grid *box = MAKE_GRID(vxs_shape_box, device_mesh, (double[]){40.6, 30, 30},
                              &SIZED(vxs_shape_options, .voxel_size = 1, .band = 5));
    vxs_grid *grid = MAKE_GRID(vxs_grid_blur, box, (vxs_length){1, true}, NULL);
    test_record_grid(grid);
    const test_model *model = test_model_read(grid);
    for (int32_t x = 0; x < 32; x++) {
        CHECK_NEAR(test_float_at(model, (vxs_coord){-x, 0, 0}), fmax(-5, fmin(x - 20.3, 5)),
                   surface_tolerance);
    }
}

TEST_MAIN(TEST(a_sphere_shrinks_and_stays_a_distance_field),
          TEST_LARGE(sigma_may_be_wider_or_narrower_than_the_band),
          TEST(the_result_does_not_depend_on_scale), TEST(a_small_sphere_vanishes),
          TEST(flat_faces_stay_where_they_are))
