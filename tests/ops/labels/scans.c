#include "scans.h"

static double *values_in(const vxs_grid *grid, vxs_box box, uint8_t *active)
{
    double *values = test_alloc(test_box_volume(box), sizeof *values);
    CHECK_OK(vxs_grid_to_dense(MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_DOUBLE, NULL),
                               &SIZED(vxs_dense, .box = box), values, active));
    return values;
}

scan scan_of_grid(vxs_grid *grid, vxs_box box)
{
    size_t sides[3] = {(size_t)(box.max.x - box.min.x) + 1, (size_t)(box.max.y - box.min.y) + 1,
                       (size_t)(box.max.z - box.min.z) + 1};
    return (scan){grid,
                  box,
                  test_box_volume(box),
                  {sides[0], sides[1], sides[2]},
                  {sides[1] * sides[2], sides[2], 1},
                  values_in(grid, box, NULL)};
}

vxs_grid *with_box(const vxs_grid *grid, vxs_box box)
{
    const vxs_metadata_entry entries[] = {{VXS_DENSE_MIN, "vec3i", &box.min, sizeof box.min},
                                          {VXS_DENSE_MAX, "vec3i", &box.max, sizeof box.max},
                                          {VXS_DENSE_TYPE, "string", "int16", 5},
                                          {VXS_DENSE_LABELS, "bool", &(uint8_t){1}, 1}};
    vxs_grid_desc desc = test_grid_desc(grid);
    vxs_metadata *metadata = test_make_metadata(NULL);
    for (size_t i = 0; i < TEST_COUNT(entries); i++) {
        CHECK_OK(vxs_metadata_set(metadata, &entries[i]));
    }
    desc.metadata = metadata;
    return MAKE_GRID(vxs_grid_relabel, grid, &desc);
}

scan scan_of_values(vxs_device_mesh *device_mesh, scan_recipe recipe, const double *values)
{
    vxs_grid_desc desc = SIZED(vxs_grid_desc, .type = VXS_TYPE_DOUBLE,
                               .background = &recipe.background, .transform = recipe.transform);
    vxs_grid *doubles = MAKE_GRID(vxs_grid_from_dense, device_mesh, &desc,
                                  &SIZED(vxs_dense, .box = recipe.box), values);
    vxs_grid *grid = MAKE_GRID(vxs_grid_cast, doubles, recipe.type, NULL);
    return recipe.is_unbounded
               ? scan_of_grid(grid, test_box_grown(recipe.box, (vxs_coord){1, 1, 1}))
               : scan_of_grid(with_box(grid, recipe.box), recipe.box);
}

scan random_scan(vxs_device_mesh *device_mesh, scan_recipe recipe)
{
    double *values = test_alloc(test_box_volume(recipe.box), sizeof *values);
    uint32_t block = recipe.block ? (uint32_t)recipe.block : 1;
    for (size_t i = 0; i < test_box_volume(recipe.box); i++) {
        vxs_coord at = test_box_coord(recipe.box, i);
        uint64_t row =
            test_mix(test_mix(recipe.seed + (uint32_t)at.x / block) + (uint32_t)at.y / block);
        test_random random = {test_mix(row + (uint32_t)at.z / block)};
        if (test_random_real(&random, 0, 1) >= recipe.zeros) {
            int32_t value = test_random_int(&random, -recipe.values, recipe.values);
            values[i] = value ? value : 1;
        }
    }
    return scan_of_values(device_mesh, recipe, values);
}

static const vxs_box UNALIGNED = {{-13, -5, -20}, {11, 17, 6}};

static const vxs_transform UNEQUAL = {
    .matrix = {{0, -0.7, 0, 5}, {0.31, 0, 0, -2}, {0, 0, 2.5, 1}}};

static void for_each_type(vxs_device_mesh *device_mesh, void (*check)(const scan *input))
{
    for (vxs_type type = 0; vxs_type_info_of(type); type++) {
        for (int background = 0; background < 2 && type != VXS_TYPE_BYTES; background++) {
            test_context("%s with a background of %d", vxs_type_info_of(type)->name, background);
            scan input =
                random_scan(device_mesh, (scan_recipe){.seed = type,
                                                       .box = UNALIGNED,
                                                       .type = type,
                                                       .is_unbounded = type == VXS_TYPE_MASK,
                                                       .background = background,
                                                       .zeros = 0.6,
                                                       .block = 2,
                                                       .values = 3});
            check(&input);
        }
    }
}

static void for_each_shape(vxs_device_mesh *device_mesh, void (*check)(const scan *input))
{
    const vxs_box last = test_cube(INT32_MAX - 20, INT32_MAX);
    const vxs_box first = test_cube(INT32_MIN, INT32_MIN + 20);
    const scan_recipe recipes[] = {
        {.box = UNALIGNED, .zeros = 0.75, .values = 200, .transform = &UNEQUAL},
        {.box = UNALIGNED, .zeros = 0.01, .is_unbounded = true, .transform = &UNEQUAL},
        {.box = UNALIGNED, .zeros = 1},
        {.box = UNALIGNED, .zeros = 1, .background = -1024},
        {.box = test_cube(-30, 33), .zeros = 0.7, .block = 11, .values = 2, .is_unbounded = true},
        {.box = test_cube(-30, 33), .zeros = 0.3, .block = 13, .background = 1},
        {.box = {{-70, -45, 3}, {66, 50, 3}}, .zeros = 0.4, .transform = &UNEQUAL},
        {.box = {{-70, -9, -45}, {66, -9, 50}}, .zeros = 0.002, .background = 1},
        {.box = {{0, 0, 0}, {0, 99, 140}}, .zeros = 0.5, .block = 3, .values = 5},
        {.box = {{-300, 7, 7}, {300, 7, 7}}, .zeros = 0.02},
        {.box = {{5, 5, 5}, {5, 5, 5}}},
        {.box = {{4090, 120, -4100}, {4101, 135, -4090}}, .zeros = 0.2, .values = 1},
        {.box = last, .zeros = 0.1, .values = 2},
        {.box = first, .zeros = 0.5, .background = 1},
    };
    for (size_t i = 0; i < TEST_COUNT(recipes); i++) {
        test_context("shape %zu", i);
        scan_recipe recipe = recipes[i];
        recipe.seed = 100 * i;
        scan input = random_scan(device_mesh, recipe);
        check(&input);
    }
}

/* These have values in inactive voxels and tiles, and the scans beyond their boxes too. */
static void for_each_model(vxs_device_mesh *device_mesh, void (*check)(const scan *input))
{
    for (uint32_t seed = 0; seed < 6; seed++) {
        test_context("model %u", seed);
        bool is_scan = seed < 4;
        test_model *model =
            test_model_random(&(test_recipe){.seed = seed,
                                             .type = seed % 2 ? VXS_TYPE_BOOL : VXS_TYPE_INT32,
                                             .active_tiles = is_scan ? 0 : 8,
                                             .inactive_tiles = is_scan ? 4096 : 8,
                                             .zero_background = seed > 1});
        if (is_scan) {
            memset(model->masks, 0, model->leaf_count * sizeof *model->masks);
        }
        /* The others have active voxels beyond the box, which therefore does not count. */
        const vxs_box box = {{-29, -3, -35}, {26, 30, 12}};
        scan input = scan_of_grid(with_box(test_model_grid(model, device_mesh), box),
                                  is_scan ? box : test_cube(-33, 32));
        check(&input);
    }
}

void for_varied_scans(vxs_device_mesh *device_mesh, void (*check)(const scan *input))
{
    for_each_type(device_mesh, check);
    for_each_shape(device_mesh, check);
    for_each_model(device_mesh, check);
}

static void check_description(const vxs_grid *input, const vxs_grid *result, vxs_type type)
{
    vxs_grid_desc before = test_grid_desc(input);
    vxs_grid_desc after = test_grid_desc(result);
    CHECK_EQUAL(after.type, type);
    CHECK_BYTES(after.transform->matrix, before.transform->matrix, sizeof before.transform->matrix);
    CHECK(!vxs_metadata_find(after.metadata, VXS_DENSE_TYPE));
    CHECK_EQUAL(vxs_metadata_find(after.metadata, VXS_DENSE_LABELS) != NULL,
                type == VXS_TYPE_INT32);
    CHECK_EQUAL(vxs_metadata_find(after.metadata, VXS_DENSE_MAX) != NULL,
                vxs_metadata_find(before.metadata, VXS_DENSE_MAX) != NULL);
}

const double *read_result(const scan *input, vxs_grid *result, vxs_type type)
{
    test_record_grid(result);
    check_description(input->grid, result, type);
    uint8_t *active = test_alloc(input->count, 1);
    const double *values = values_in(result, input->box, active);
    uint64_t foreground = 0;
    for (size_t i = 0; i < input->count; i++) {
        CHECK_EQUAL(active[i], input->values[i] != 0);
        foreground += active[i];
    }
    CHECK_EQUAL(test_grid_statistics(result).active_voxels, foreground);
    return values;
}

void check_refusals(vxs_device_mesh *device_mesh, vxs_status (*operation)(const vxs_grid *grid),
                    const char *step_for_level_sets)
{
    vxs_grid *ball =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 4, &SIZED(vxs_shape_options, .voxel_size = 1));
    vxs_grid *endless = test_model_grid(test_float_model(2), device_mesh);
    test_model *bytes =
        test_model_create(&SIZED(vxs_grid_desc, .type = VXS_TYPE_BYTES, .element_size = 4));
    CHECK_ERROR(operation(ball), VXS_ERROR_ARGUMENT, step_for_level_sets);
    CHECK_ERROR(operation(endless), VXS_ERROR_ARGUMENT, "a background of 0");
    CHECK_ERROR(operation(with_box(endless, test_cube(INT32_MIN, INT32_MAX))), VXS_ERROR_MEMORY,
                "box is too large");
    CHECK_ERROR(operation(test_model_grid(test_mixed_model(1, 3), device_mesh)), VXS_ERROR_ARGUMENT,
                "one channel");
    CHECK_ERROR(operation(test_model_grid(bytes, device_mesh)), VXS_ERROR_ARGUMENT, "numbers");
}
