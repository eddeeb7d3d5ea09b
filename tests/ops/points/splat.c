/* Attributes as grids, against sums over every point in doubles. */
#include "clouds.h"

#define SPLAT_OPTIONS(...) (&SIZED(vxs_splat_options, __VA_ARGS__))
#define SPLAT(points, name, ...)                                                                   \
    MAKE_GRID(vxs_trimesh_splat, points, 1, &(const char *){name}, SPLAT_OPTIONS(__VA_ARGS__))
#define CHECK_REFUSED(words, points, name)                                                         \
    CHECK_ERROR(vxs_trimesh_splat(points, 1, &(const char *){name},                                \
                                  SPLAT_OPTIONS(.voxel_size = 1), &(vxs_grid *){NULL}),            \
                VXS_ERROR_ARGUMENT, words)

static vxs_trimesh *with(const vxs_trimesh *points, vxs_attribute attribute, const void *values)
{
    vxs_trimesh *result = NULL;
    attribute.struct_size = sizeof attribute;
    CHECK_OK(vxs_trimesh_set_attribute(points, &attribute, values, VXS_MEMORY_HOST, &result));
    test_defer(release_trimesh, result);
    return result;
}

enum { COUNT = 150, CHANNELS = 4 };

static double weigh(vxs_coord at, const float *positions, const float *radii, const float *values,
                    double means[CHANNELS])
{
    double sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double x = 0.5 * at.x - (double)positions[3 * i],
               y = 0.5 * at.y - (double)positions[3 * i + 1],
               z = 0.5 * at.z - (double)positions[3 * i + 2];
        double reach = fmax(3 * (double)radii[i], 0.5),
               nearness = 1 - (x * x + y * y + z * z) / (reach * reach);
        double weight = nearness > 0 ? nearness * nearness * nearness : 0;
        sum += weight;
        for (size_t c = 0; weight > 0 && c < CHANNELS; c++) {
            means[c] += (weight / sum) * ((double)values[CHANNELS * i + c] - means[c]);
        }
    }
    return sum;
}

static void voxels_hold_the_weighted_means(vxs_device_mesh *device_mesh)
{
    const float *positions = random_numbers(1, 3 * COUNT, -4, 4),
                *radii = random_numbers(2, COUNT, 0, 0.9),
                *values = random_numbers(3, (size_t)CHANNELS * COUNT, -1, 1);
    vxs_grid *grid = SPLAT(with(POINTS(device_mesh, COUNT, .positions = positions, .radii = radii),
                                (vxs_attribute){.name = "a", .channels = CHANNELS}, values),
                           "a", .voxel_size = 0.5);
    CHECK_OK(vxs_grid_validate(grid));
    test_record_grid(grid);
    test_random random = {4};
    for (int i = 0; test_is_first_machine() && i < 2000; i++) {
        vxs_coord at =
            test_box_coord(test_cube(-13, 13), (size_t)test_random_real(&random, 0, 27 * 27 * 27));
        double means[CHANNELS] = {0}, weight = weigh(at, positions, radii, values, means);
        float found[CHANNELS];
        uint8_t is_active = 0;
        CHECK_OK(vxs_grid_get_voxels(grid, 1, &at, found, &is_active, VXS_MEMORY_HOST));
        CHECK(is_active == (weight > 0));
        for (int c = 0; c < CHANNELS; c++) {
            /* Each weight is rounded to 16 bits. */
            CHECK(fabs((double)found[c] - means[c]) <= (weight > 0 ? 1e-5 + 1e-4 / weight : 0));
        }
    }
}

static void a_constant_stays_exact_in_any_crowd(vxs_device_mesh *device_mesh)
{
    enum { CROWD = 70000 };
    const double constants[] = {0.1, -3e38, 1e-40};
    vxs_trimesh *points =
        POINTS(device_mesh, CROWD, .positions = random_numbers(1, 3 * CROWD, 3.9, 4.1));
    for (size_t i = 0; i < TEST_COUNT(constants); i++) {
        vxs_grid *grid = SPLAT(with(points, (vxs_attribute){.name = "a"},
                                    random_numbers(0, CROWD, constants[i], constants[i])),
                               "a", .voxel_size = 1);
        CHECK((float)test_value(grid, 4, 4, 4) == (float)constants[i] &&
              (float)test_value(grid, 5, 5, 4) == (float)constants[i]);
    }
}

static void colours_become_linear_and_groups_shares(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *pair =
        POINTS(device_mesh, 2, .positions = (float[]){-1, 0, 0, 1, 0, 0}, .radii = (float[]){1, 1});
    pair = with(pair,
                (vxs_attribute){
                    .name = "Cd", .type = VXS_TYPE_UINT8, .channels = 3, .role = VXS_ROLE_COLOR},
                (uint8_t[]){255, 128, 0, 0, 128, 0});
    pair = with(pair, (vxs_attribute){.name = "wet", .type = VXS_TYPE_BOOL, .role = VXS_ROLE_GROUP},
                (uint8_t[]){0, 1});
    float colour[3];
    CHECK_OK(vxs_grid_get_voxels(SPLAT(pair, "Cd", .voxel_size = 1), 1, &(vxs_coord){0, 0, 0},
                                 colour, NULL, VXS_MEMORY_HOST));
    CHECK(colour[0] == 0.5F && fabs((double)colour[1] - 0.21586) < 1e-5 && colour[2] == 0);
    CHECK(test_value(SPLAT(pair, "wet", .voxel_size = 1), 0, 1, 0) == 0.5);
    CHECK(test_value(SPLAT(pair, "pscale", .voxel_size = 1), 3, 0, 0) == 1);
}

static void what_has_no_mean_is_named(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *pair = POINTS(device_mesh, 2, .positions = (float[]){-1, 0, 0, 1, 0, 0});
    pair = with(pair, (vxs_attribute){.name = "age"}, (float[]){1, NAN});
    pair = with(pair,
                (vxs_attribute){.name = "tag",
                                .type = VXS_TYPE_UINT32,
                                .role = VXS_ROLE_STRING,
                                .string_count = 1,
                                .strings = &(const char *){"a"}},
                (uint32_t[]){0, 0});
    CHECK_REFUSED("'age' of point 1", pair, "age");
    CHECK_REFUSED("holds strings", pair, "tag");
    CHECK_REFUSED("have: age tag", pair, "N");
}

TEST_MAIN(TEST(voxels_hold_the_weighted_means), TEST_LARGE(a_constant_stays_exact_in_any_crowd),
          TEST(colours_become_linear_and_groups_shares), TEST_LARGE(what_has_no_mean_is_named))
