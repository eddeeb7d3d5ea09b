/* The operators on extreme grids, their results' labels, and what they refuse. */
#include "reference.h"

static test_model *model_for(test_operator kind, const float *background)
{
    return test_model_create(
        &SIZED(vxs_grid_desc, .channels = test_operator_inputs(kind), .background = background));
}

static const float *value_at(const test_model *model, int32_t x, int32_t y, int32_t z)
{
    return test_model_at(model, (vxs_coord){x, y, z}).value;
}

static const float seven[] = {2, -3, 6}; /* long */

static void an_empty_grid_gets_the_backgrounds_value(vxs_device_mesh *device_mesh)
{
    for (test_operator kind = 0; kind < TEST_OPERATORS; kind++) {
        vxs_grid *grid =
            MAKE_GRID(test_operate, kind, test_model_grid(model_for(kind, seven), device_mesh));
        const float background[3] = {kind == TEST_MAGNITUDE ? 7 : 0};
        test_record_grid(grid);
        test_check_grid(
            grid, test_model_create(&SIZED(vxs_grid_desc, .channels = test_operator_outputs(kind),
                                           .background = background)));
    }
}

static uint64_t peak_of(test_operator kind, const test_model *model, vxs_device_mesh *device_mesh,
                        vxs_grid **result)
{
    vxs_grid *grid = test_model_grid(model, device_mesh);
    uint64_t before = test_describe(device_mesh).used_bytes;
    vxs_device_mesh_reset_peak(device_mesh);
    *result = MAKE_GRID(test_operate, kind, grid);
    return test_describe(device_mesh).peak_bytes - before;
}

static void far_voxels_cost_what_near_ones_do(vxs_device_mesh *device_mesh)
{
    for (test_operator kind = 0; kind < TEST_OPERATORS; kind++) {
        test_model *near = model_for(kind, NULL);
        test_model *far = model_for(kind, NULL);
        for (int32_t end = 0; end < 2; end++) {
            test_model_set(near, (vxs_coord){0, 16 * end, 0}, seven, true);
            test_model_set(far, (vxs_coord){0, end ? INT32_MAX : INT32_MIN, 0}, seven, true);
        }
        vxs_grid *apart = NULL;
        vxs_grid *close = NULL;
        CHECK_EQUAL(peak_of(kind, far, device_mesh, &apart),
                    peak_of(kind, near, device_mesh, &close));
        CHECK_EQUAL(vxs_grid_leaf_count(apart), 2);
        const test_model *found = test_model_read(apart);
        const float *lone = value_at(test_model_read(close), 0, 0, 0);
        CHECK_BYTES(value_at(found, 0, INT32_MIN, 0), lone, found->value_size);
        CHECK_BYTES(value_at(found, 0, INT32_MAX, 0), lone, found->value_size);
    }
}

static void huge_tiles_stay_tiles_where_the_result_is_constant(vxs_device_mesh *device_mesh)
{
    for (test_operator kind = 0; kind < TEST_OPERATORS; kind++) {
        test_model *model = model_for(kind, NULL);
        bool active = kind == TEST_MAGNITUDE;
        test_model_add_tile(model, (vxs_tile){{-4096, 0, 0}, 4096, active}, seven);
        test_model_set(model, (vxs_coord){0, 0, 0}, seven, true);
        vxs_grid *grid = NULL;
        CHECK(peak_of(kind, model, device_mesh, &grid) <
              (uint64_t)test_describe(device_mesh).device_count << 24);
        CHECK_EQUAL(vxs_grid_leaf_count(grid), 1);
        test_check_operator(kind, model, grid, test_cube(-2, 1));
    }
}

static void an_active_tile_of_the_background_is_not_split(vxs_device_mesh *device_mesh)
{
    test_model *model = model_for(TEST_CURL, seven);
    test_model_add_tile(model, (vxs_tile){{-128, 0, 0}, 128, true}, seven);
    vxs_grid *grid = MAKE_GRID(vxs_grid_curl, test_model_grid(model, device_mesh), NULL);
    CHECK_EQUAL(vxs_grid_leaf_count(grid), 0);
    test_check_operator(TEST_CURL, model, grid, test_cube(-2, 1));
}

static void a_tile_is_split_for_what_touches_only_its_edge(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_create(
        &SIZED(vxs_grid_desc, .transform = &test_transforms[TEST_TRANSFORMS - 1]));
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 8, true}, &(float){0});
    test_model_add_tile(model, (vxs_tile){{-8, -8, 0}, 8, false}, &(float){1});
    vxs_grid *grid = MAKE_GRID(vxs_grid_laplacian, test_model_grid(model, device_mesh), NULL);
    CHECK(test_float_at(test_model_read(grid), (vxs_coord){0, 0, 3}) != 0);
    test_check_operator(TEST_SCALAR_LAPLACIAN, model, grid, test_cube(-1, 8));
}

static void faces_that_cannot_fit_are_refused(void)
{
    vxs_device_mesh *small = test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .max_memory = 20 << 20));
    test_model *model = model_for(TEST_GRADIENT, NULL);
    for (int32_t i = 0; i < 3; i++) {
        test_model_add_tile(model, (vxs_tile){{256 * i, 0, 0}, 128, true}, seven);
    }
    vxs_grid *grid = test_model_grid(model, small);
    vxs_grid *result = NULL;
    CHECK_ERROR(vxs_grid_gradient(grid, NULL, &result), VXS_ERROR_MEMORY, "limit");
    CHECK(test_describe(small).peak_bytes < 4 << 20);
}

static void an_odd_value_spoils_only_what_depends_on_it(vxs_device_mesh *device_mesh)
{
    const float odd[] = {INFINITY, NAN};
    for (size_t i = 0; i < TEST_COUNT(odd); i++) {
        for (test_operator kind = 0; kind < TEST_OPERATORS; kind++) {
            test_model *model = model_for(kind, NULL);
            test_model_set(model, (vxs_coord){0, 0, 0}, (float[]){odd[i], 0, 0}, true);
            test_model_set(model, (vxs_coord){0, -1, 0}, (float[3]){0}, true);
            vxs_grid *grid = MAKE_GRID(test_operate, kind, test_model_grid(model, device_mesh));
            test_record_grid(grid);
            const float beside[TEST_OPERATORS][3] = {[TEST_GRADIENT] = {0, odd[i], 0},
                                                     [TEST_MEAN_CURVATURE] = {NAN},
                                                     [TEST_SCALAR_LAPLACIAN] = {odd[i]},
                                                     [TEST_VECTOR_LAPLACIAN] = {odd[i]},
                                                     [TEST_CURL] = {0, 0, -odd[i]}};
            const test_model *found = test_model_read(grid);
            for (uint32_t c = 0; c < test_operator_outputs(kind); c++) {
                CHECK_EXACT(value_at(found, 0, -1, 0)[c], beside[kind][c]);
            }
            if (kind == TEST_MAGNITUDE) {
                CHECK_EXACT(*value_at(found, 0, 0, 0), odd[i]);
            }
        }
    }
}

static void an_infinite_tile_gives_what_its_voxels_do(vxs_device_mesh *device_mesh)
{
    for (test_operator kind = 0; kind < TEST_OPERATORS; kind++) {
        test_model *model = model_for(kind, seven);
        for (int32_t i = 0; i < 27; i++) {
            test_model_add_tile(model, (vxs_tile){{i / 9 * 8, i / 3 % 3 * 8, i % 3 * 8}, 8, true},
                                (float[]){INFINITY, 1, 2});
        }
        vxs_grid *tiled = MAKE_GRID(test_operate, kind, test_model_grid(model, device_mesh));
        const test_model *found = test_model_read(tiled);
        CHECK_EQUAL(test_model_at(found, (vxs_coord){8, 8, 8}).side, 8);
        vxs_grid *voxels = MAKE_GRID(vxs_grid_voxelize, test_model_grid(model, device_mesh), NULL);
        test_check_grid(MAKE_GRID(test_operate, kind, voxels), found);
    }
}

/* Scaling values and voxels by powers of two scales the result by one, exactly. */
static void check_scaled(vxs_device_mesh *device_mesh, test_operator kind, int value_power,
                         int side_power)
{
    vxs_transform transform = test_transforms[TEST_TRANSFORMS - 1];
    const test_recipe recipe = {.seed = 7,
                                .reach = 1,
                                .channels = test_operator_inputs(kind),
                                .zero_background = true,
                                .transform = &transform};
    const test_model *plain = test_model_read(
        MAKE_GRID(test_operate, kind, test_model_grid(test_model_random(&recipe), device_mesh)));
    for (int i = 0; i < 9; i++) {
        transform.matrix[i / 3][i % 3] = ldexp(transform.matrix[i / 3][i % 3], side_power);
    }
    test_model *model = test_model_random(&recipe);
    float *values = (void *)model->values;
    for (size_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS * recipe.channels; i++) {
        values[i] = ldexpf(values[i], value_power);
    }
    const test_model *found =
        test_model_read(MAKE_GRID(test_operate, kind, test_model_grid(model, device_mesh)));
    static const int orders[TEST_OPERATORS] = {1, 1, 2, 2, 1, 1, 0};
    int power = (kind == TEST_MEAN_CURVATURE ? 0 : value_power) - orders[kind] * side_power;
    for (uint32_t i = 0; i < plain->leaf_count * VXS_LEAF_VOXELS * plain->desc.channels; i++) {
        CHECK_EXACT(test_model_number(found, found->values, i),
                    ldexp(test_model_number(plain, plain->values, i), power));
    }
}

static void tiny_and_huge_voxels_lose_nothing(vxs_device_mesh *device_mesh)
{
    for (test_operator kind = 0; kind < TEST_OPERATORS; kind++) {
        check_scaled(device_mesh, kind, -90, -90);
        check_scaled(device_mesh, kind, 90, 90);
    }
    check_scaled(device_mesh, TEST_MEAN_CURVATURE, 90, -90);
    check_scaled(device_mesh, TEST_MEAN_CURVATURE, -90, 90);
}

static const char *vector_type_of(const vxs_grid *grid)
{
    const vxs_metadata_entry *entry =
        vxs_metadata_find(test_grid_desc(grid).metadata, "vector_type");
    return entry ? entry->value : "none";
}

static void labels_stay_true(vxs_device_mesh *device_mesh)
{
    static const char *const types[TEST_OPERATORS] = {
        "covariant", "none", "contravariant relative", "contravariant relative", "none",
        "covariant", "none"};
    static const char positions[] = "contravariant absolute";
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_set(
        metadata, &(vxs_metadata_entry){"vector_type", "string", positions, sizeof positions - 1}));
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){VXS_DENSE_MIN, "vec3i",
                                                              &(vxs_coord){0}, sizeof(vxs_coord)}));
    for (test_operator kind = 0; kind < TEST_OPERATORS; kind++) {
        const test_model *model = test_model_create(
            &SIZED(vxs_grid_desc, .name = "field", .channels = test_operator_inputs(kind),
                   .grid_class = VXS_CLASS_FOG, .metadata = metadata, .half_storage = true));
        vxs_grid *grid = MAKE_GRID(test_operate, kind, test_model_grid(model, device_mesh));
        vxs_grid_desc desc = test_grid_desc(grid);
        CHECK_STRING(desc.name, "field");
        CHECK_STRING(vector_type_of(grid), types[kind]);
        CHECK(desc.grid_class == VXS_CLASS_UNKNOWN && !desc.half_storage);
        CHECK(vxs_metadata_find(desc.metadata, VXS_DENSE_MIN));
    }
}

static void check_refused(vxs_device_mesh *device_mesh, test_operator kind, vxs_grid_desc desc,
                          const char *words)
{
    vxs_grid *grid = test_model_grid(test_model_create(&desc), device_mesh);
    vxs_grid *result = grid;
    CHECK_ERROR(test_operate(kind, grid, &result), VXS_ERROR_ARGUMENT, words);
    CHECK(!result);
}

static void unsuitable_grids_are_refused(vxs_device_mesh *device_mesh)
{
    vxs_transform speck = vxs_transform_uniform(1e-40);
    vxs_transform frustum = vxs_transform_uniform(1);
    frustum.kind = VXS_TRANSFORM_FRUSTUM;
    frustum.frustum.max[0] = frustum.frustum.max[1] = frustum.frustum.max[2] = 10;
    frustum.frustum.taper = frustum.frustum.depth = 0.5;
    for (test_operator kind = 0; kind < TEST_OPERATORS; kind++) {
        uint32_t channels = test_operator_inputs(kind);
        vxs_grid_desc tapered = SIZED(vxs_grid_desc, .channels = channels, .transform = &frustum);
        check_refused(device_mesh, kind,
                      SIZED(vxs_grid_desc, .channels = channels, .type = VXS_TYPE_DOUBLE), "cast");
        if (kind != TEST_SCALAR_LAPLACIAN && kind != TEST_VECTOR_LAPLACIAN) {
            check_refused(device_mesh, kind, SIZED(vxs_grid_desc, .channels = 4 - channels),
                          "channel");
        }
        if (kind == TEST_MAGNITUDE) {
            MAKE_GRID(test_operate, kind,
                      test_model_grid(test_model_create(&tapered), device_mesh));
        } else {
            check_refused(device_mesh, kind, tapered, "resample");
            check_refused(device_mesh, kind,
                          SIZED(vxs_grid_desc, .channels = channels, .transform = &speck), "1e-40");
        }
    }
}

TEST_MAIN(TEST(an_empty_grid_gets_the_backgrounds_value), TEST(far_voxels_cost_what_near_ones_do),
          TEST_LARGE(huge_tiles_stay_tiles_where_the_result_is_constant),
          TEST(an_active_tile_of_the_background_is_not_split),
          TEST(a_tile_is_split_for_what_touches_only_its_edge),
          TEST_PLAIN(faces_that_cannot_fit_are_refused),
          TEST(an_odd_value_spoils_only_what_depends_on_it),
          TEST_LARGE(an_infinite_tile_gives_what_its_voxels_do),
          TEST_LARGE(tiny_and_huge_voxels_lose_nothing), TEST_LARGE(labels_stay_true),
          TEST_LARGE(unsuitable_grids_are_refused))
