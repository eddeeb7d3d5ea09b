/* The operators against dense differences, and against exact derivatives. */
#include "reference.h"

static vxs_grid *check_random(vxs_device_mesh *device_mesh, test_operator kind, test_recipe recipe,
                              bool staggered)
{
    recipe.channels = test_operator_inputs(kind);
    test_model *model = test_model_random(&recipe);
    model->desc.grid_class = staggered ? VXS_CLASS_STAGGERED : VXS_CLASS_UNKNOWN;
    vxs_grid *grid = MAKE_GRID(test_operate, kind, test_model_grid(model, device_mesh));
    test_record_grid(grid);
    CHECK_EQUAL(test_grid_desc(grid).grid_class,
                kind == TEST_VECTOR_LAPLACIAN ? model->desc.grid_class : VXS_CLASS_UNKNOWN);
    if (test_is_first_machine()) {
        test_check_operator(kind, model, grid, test_cube(-18, 17));
    }
    return grid;
}

/* Between them, these two transforms reach every kernel. */
static void check_random_grids(vxs_device_mesh *device_mesh, bool staggered)
{
    for (test_operator kind = staggered ? TEST_VECTOR_LAPLACIAN : 0; kind < TEST_OPERATORS;
         kind++) {
        test_recipe recipe = {.seed = 1 + kind,
                              .active_tiles = 8,
                              .inactive_tiles = 4096,
                              .transform = &test_transforms[0]};
        check_random(device_mesh, kind, recipe, staggered);
        recipe =
            (test_recipe){.seed = 11 + kind, .transform = &test_transforms[TEST_TRANSFORMS - 1]};
        check_random(device_mesh, kind, recipe, staggered);
    }
}

static void each_matches_dense_differences(vxs_device_mesh *device_mesh)
{
    check_random_grids(device_mesh, false);
}

static void each_matches_them_on_staggered_grids(vxs_device_mesh *device_mesh)
{
    check_random_grids(device_mesh, true);
}

static void a_large_tile_is_split_only_at_its_faces(vxs_device_mesh *device_mesh)
{
    const test_recipe recipe = {.seed = 4, .reach = 1, .active_tiles = 128, .inactive_tiles = 128};
    CHECK(vxs_grid_leaf_count(check_random(device_mesh, TEST_CURL, recipe, true)) <=
          16 * 16 * 16 - 14 * 14 * 14 + 8);
    CHECK(vxs_grid_leaf_count(check_random(device_mesh, TEST_MAGNITUDE, recipe, false)) <= 8);
}

/* Three polynomials of the first or second degree, as their jet at the world's origin. */
static test_jet random_polynomials(uint64_t seed, int degree)
{
    test_random random = {seed};
    test_jet origin = {0};
    for (int i = 0; i < 27; i++) {
        int c = i / 9;
        int a = i / 3 % 3;
        int b = i % 3;
        double number = (double)(test_random_bits(&random) % 17) / 8 - 1;
        origin.value[c] = 3 * number;
        origin.first[c][a] = number + 2;
        origin.second[c][a][b] = origin.second[c][b][a] = degree == 2 ? number / 4 : 0;
    }
    return origin;
}

/* Staggered channels are each taken at their own face. */
static test_jet polynomials_at(const test_jet *origin, const vxs_transform *transform, vxs_coord at,
                               bool staggered)
{
    test_jet field = *origin;
    for (int c = 0; c < 3; c++) {
        double index[] = {at.x, at.y, at.z};
        double world[3];
        index[c] -= staggered ? 0.5 : 0;
        vxs_transform_to_world(transform, index, world);
        for (int a = 0; a < 3; a++) {
            for (int b = 0; b < 3; b++) {
                field.first[c][a] += origin->second[c][a][b] * world[b];
            }
            field.value[c] += (origin->first[c][a] + field.first[c][a]) / 2 * world[a];
        }
    }
    return field;
}

/* The values are exact in floats, and so are their differences. */
static void check_polynomials(vxs_device_mesh *device_mesh, test_operator kind,
                              const vxs_transform *transform, bool staggered)
{
    test_jet origin = random_polynomials(kind, kind == TEST_MAGNITUDE && staggered ? 1 : 2);
    test_model *model = test_model_create(
        &SIZED(vxs_grid_desc, .channels = test_operator_inputs(kind), .transform = transform,
               .grid_class = staggered ? VXS_CLASS_STAGGERED : VXS_CLASS_UNKNOWN));
    vxs_box box = test_cube(-3, 3);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_jet field = polynomials_at(&origin, transform, at, staggered);
        float value[] = {(float)field.value[0], (float)field.value[1], (float)field.value[2]};
        test_model_set(model, at, value, at.x * at.x < 9 && at.y * at.y < 9 && at.z * at.z < 9);
    }
    const test_model *found =
        test_model_read(MAKE_GRID(test_operate, kind, test_model_grid(model, device_mesh)));
    box = test_cube(-2, 2);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_jet field = polynomials_at(&origin, transform, at, false);
        for (uint32_t c = 0; c < test_operator_outputs(kind); c++) {
            double expected = test_operator_value(kind, &field, c);
            CHECK_NEAR(test_model_number(found, test_model_at(found, at).value, c), expected,
                       2e-6 * (1 + fabs(expected)));
        }
    }
}

static void polynomials_are_exact_under_any_transform(vxs_device_mesh *device_mesh)
{
    for (test_operator kind = 0; kind < TEST_OPERATORS; kind++) {
        for (size_t i = 0; i < TEST_TRANSFORMS; i++) {
            check_polynomials(device_mesh, kind, &test_transforms[i], false);
            if (test_operator_inputs(kind) == 3) {
                check_polynomials(device_mesh, kind, &test_transforms[i], true);
            }
        }
    }
}

static void the_staggered_gradients_divergence_is_the_laplacian(vxs_device_mesh *device_mesh)
{
    const vxs_gradient_options options = SIZED(vxs_gradient_options, .staggered = true);
    const test_model *model = test_model_random(
        &(test_recipe){.seed = 5, .active_tiles = 8, .transform = &test_transforms[0]});
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_grid *gradient = MAKE_GRID(vxs_grid_gradient, grid, &options);
    test_record_grid(gradient);
    CHECK_EQUAL(test_grid_desc(gradient).grid_class, VXS_CLASS_STAGGERED);
    const test_model *faces = test_model_read(gradient);
    const test_model *divergence = test_model_read(MAKE_GRID(vxs_grid_divergence, gradient, NULL));
    const test_model *laplacian = test_model_read(MAKE_GRID(vxs_grid_laplacian, grid, NULL));
    vxs_box box = test_model_box(model);
    size_t compared = 0;
    for (size_t i = 0; test_is_first_machine() && i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        if (test_model_at(faces, at).active &&
            test_model_at(faces, (vxs_coord){at.x + 1, at.y, at.z}).active &&
            test_model_at(faces, (vxs_coord){at.x, at.y + 1, at.z}).active &&
            test_model_at(faces, (vxs_coord){at.x, at.y, at.z + 1}).active) {
            CHECK_NEAR(test_float_at(divergence, at), test_float_at(laplacian, at), 5e-6);
            compared++;
        }
    }
    CHECK(compared > 1000 || !test_is_first_machine());
    for (size_t i = 1; i < TEST_TRANSFORMS; i++) {
        vxs_grid *turned = MAKE_GRID(vxs_grid_relabel, grid,
                                     &SIZED(vxs_grid_desc, .transform = &test_transforms[i]));
        CHECK_ERROR(vxs_grid_gradient(turned, &options, &gradient), VXS_ERROR_ARGUMENT,
                    "neither rotated nor sheared");
    }
}

TEST_MAIN(TEST(each_matches_dense_differences), TEST(each_matches_them_on_staggered_grids),
          TEST_LARGE(a_large_tile_is_split_only_at_its_faces),
          TEST_LARGE(polynomials_are_exact_under_any_transform),
          TEST(the_staggered_gradients_divergence_is_the_laplacian))
