/* The distance transform, against trying every voxel of every line in doubles. */
#include "scans.h"

#include "../../support/faults.h"

/* Each of three passes rounds a weight, a product and a sum to float, and the root halves that. */
static const double TOLERANCE = 4e-7;

static double *least_along(const scan *input, const double *squares, int axis, double side)
{
    double *least = test_alloc(input->count, sizeof *least);
    size_t stride = input->strides[axis];
    for (size_t i = 0; i < input->count; i++) {
        size_t position = i / stride % input->sides[axis];
        const double *line = squares + (i - position * stride);
        least[i] = squares[i];
        for (size_t other = 0; other < input->sides[axis] && least[i] > 0; other++) {
            double length = side * ((double)other - (double)position);
            double square = line[other * stride] + length * length;
            least[i] = square < least[i] ? square : least[i];
        }
    }
    return least;
}

static void check_distances(const scan *input)
{
    const double *distances =
        read_result(input, MAKE_GRID(vxs_grid_distance, input->grid, NULL), VXS_TYPE_FLOAT);
    if (!test_is_first_machine()) {
        return;
    }
    double sides[3];
    vxs_transform_voxel_size(test_grid_desc(input->grid).transform, sides);
    double *squares = test_alloc(input->count, sizeof *squares);
    for (size_t i = 0; i < input->count; i++) {
        squares[i] = input->values[i] != 0 ? HUGE_VAL : 0;
    }
    for (int axis = 2; axis >= 0; axis--) {
        squares = least_along(input, squares, axis, sides[axis]);
    }
    bool is_unit_cube = sides[0] == 1 && sides[1] == 1 && sides[2] == 1;
    for (size_t i = 0; i < input->count; i++) {
        double expected = sqrt(squares[i]);
        if (is_unit_cube || isinf(expected)) {
            CHECK_EXACT(distances[i], (float)expected);
        } else {
            CHECK_NEAR(distances[i], expected, TOLERANCE * expected);
        }
    }
}

static void distances_are_exact(vxs_device_mesh *device_mesh)
{
    for_varied_scans(device_mesh, check_distances);
}

static void thick_solids_are_exact(vxs_device_mesh *device_mesh)
{
    const vxs_transform tall = {.matrix = {{3.1, 0, 0, 0}, {0, 0.9, 0, 0}, {0, 0, 0.37, 0}}};
    const vxs_transform flat = {.matrix = {{40, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1.1, 0}}};
    const scan_recipe recipes[] = {
        {.box = {{-9, -70, -61}, {10, 75, 90}}, .zeros = 2e-5},
        {.box = {{-9, -70, -61}, {10, 75, 90}}, .zeros = 3e-5, .background = 1, .transform = &tall},
        {.box = {{0, -190, -60}, {3, 170, 65}},
         .zeros = 1e-4,
         .is_unbounded = true,
         .transform = &flat},
        {.box = {{-150, -333, 0}, {60, 290, 0}}, .zeros = 1e-4},
        {.box = {{0, -200, -300}, {0, 190, 330}}, .zeros = 0.25, .block = 70},
        {.box = {{0, -200, -300}, {0, 190, 330}},
         .zeros = 0.2,
         .block = 50,
         .is_unbounded = true,
         .transform = &flat},
        {.box = {{2, 3, -2500}, {3, 4, 2000}}, .zeros = 3e-4},
        {.box = {{2, -100, -90}, {3, 100, 90}}},
    };
    for (size_t i = 0; i < TEST_COUNT(recipes); i++) {
        test_context("solid %zu", i);
        scan_recipe recipe = recipes[i];
        recipe.seed = 1000 * i;
        scan input = random_scan(device_mesh, recipe);
        check_distances(&input);
    }
}

static void nan_is_not_zero_and_minus_zero_is(vxs_device_mesh *device_mesh)
{
    const double values[] = {(double)NAN, HUGE_VAL, -0x1p-24, -0.0, 1};
    const vxs_type types[] = {VXS_TYPE_HALF, VXS_TYPE_FLOAT, VXS_TYPE_DOUBLE};
    for (size_t i = 0; i < TEST_COUNT(types); i++) {
        scan_recipe recipe = {.box = {{0, 0, 0}, {0, 0, 4}}, .type = types[i], .background = 1};
        scan input = scan_of_values(device_mesh, recipe, values);
        const double *distances =
            read_result(&input, MAKE_GRID(vxs_grid_distance, input.grid, NULL), VXS_TYPE_FLOAT);
        CHECK_BYTES(distances, ((const double[]){3, 2, 1, 0, 1}), sizeof values);
    }
}

static void an_empty_box_costs_nothing(vxs_device_mesh *device_mesh)
{
    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){INT32_MAX, 0, INT32_MIN}, 7);
    const vxs_grid *grids[] = {voxel, with_box(voxel, test_cube(INT32_MIN, INT32_MAX))};
    for (size_t i = 0; i < TEST_COUNT(grids); i++) {
        vxs_statistics found = test_grid_statistics(MAKE_GRID(vxs_grid_distance, grids[i], NULL));
        CHECK_EQUAL(found.leaves, 1);
        CHECK_EXACT(found.mean[0], 1);
    }
}

static vxs_status try_distance(const vxs_grid *grid)
{
    vxs_grid *result = NULL;
    vxs_status status = vxs_grid_distance(grid, NULL, &result);
    vxs_grid_release(result);
    return status;
}

static void unsuitable_grids_are_refused(vxs_device_mesh *device_mesh)
{
    check_refusals(device_mesh, try_distance, "--redistance");
    const vxs_transform sheared = {.matrix = {{1, 0.1, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    const vxs_transform needles = {.matrix = {{1e10, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    CHECK_ERROR(try_distance(random_scan(device_mesh, (scan_recipe){.transform = &sheared}).grid),
                VXS_ERROR_ARGUMENT, "right angles");
    CHECK_ERROR(try_distance(random_scan(device_mesh, (scan_recipe){.transform = &needles}).grid),
                VXS_ERROR_ARGUMENT, "within a factor");
    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
    TRY(vxs_grid_distance(NEEDED(voxel), OPERATION(vxs_distance_options), MADE_GRID));
}

TEST_MAIN(TEST(distances_are_exact), TEST_LARGE(thick_solids_are_exact),
          TEST(nan_is_not_zero_and_minus_zero_is), TEST(an_empty_box_costs_nothing),
          TEST(unsuitable_grids_are_refused))
