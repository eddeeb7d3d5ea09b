/* Every voxel in a scan's box is data, wherever the box lies and however the scan is stored. */
#include "../../support/samples.h"

/* No face lies on a leaf's. */
static const vxs_box BOX = {{-13, -3, 121}, {17, 18, 148}};
static const float BACKGROUND = 3;

typedef enum storage { DENSE, SPARSE, TILED, STORAGES } storage;

typedef struct scan {
    float *values;
    vxs_grid *grid;
} scan;

static vxs_grid *scan_grid(vxs_device_mesh *device_mesh, const float *values)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_set(
        metadata, &(vxs_metadata_entry){VXS_DENSE_MIN, "vec3i", &BOX.min, sizeof BOX.min}));
    CHECK_OK(vxs_metadata_set(
        metadata, &(vxs_metadata_entry){VXS_DENSE_MAX, "vec3i", &BOX.max, sizeof BOX.max}));
    return MAKE_GRID(vxs_grid_from_dense, device_mesh,
                     &SIZED(vxs_grid_desc, .background = &BACKGROUND, .metadata = metadata),
                     &SIZED(vxs_dense, .box = BOX), values);
}

/* Whole numbers, of which many are the background. */
static scan random_scan(vxs_device_mesh *device_mesh, storage stored)
{
    test_context("storage %d", stored);
    test_random random = {stored};
    scan made = {test_alloc(test_box_volume(BOX), sizeof(float)), NULL};
    for (size_t i = 0; i < test_box_volume(BOX); i++) {
        vxs_coord at = test_box_coord(BOX, i);
        bool is_plain = stored != DENSE && at.x > -7 && at.y > -2;
        float noise = test_random_int(&random, 0, 2) ? (float)test_random_int(&random, -50, 50) : 3;
        made.values[i] = !is_plain ? noise : stored == TILED && at.z < 140 ? -9 : BACKGROUND;
    }
    made.grid = MAKE_GRID(vxs_grid_prune, scan_grid(device_mesh, made.values), NULL);
    CHECK_EQUAL(test_grid_statistics(made.grid).active_tiles > 0, stored == TILED);
    return made;
}

static int32_t clamped(int32_t at, int32_t low, int32_t high)
{
    return (at < low ? low : at > high ? high : at) - low;
}

static float nearest(const float *values, vxs_coord at, int32_t x, int32_t y, int32_t z)
{
    int32_t row = clamped(at.x + x, BOX.min.x, BOX.max.x) * (BOX.max.y - BOX.min.y + 1) +
                  clamped(at.y + y, BOX.min.y, BOX.max.y);
    return values[row * (BOX.max.z - BOX.min.z + 1) + clamped(at.z + z, BOX.min.z, BOX.max.z)];
}

typedef double reference(const float *values, vxs_coord at, const void *how);

/* Also that the voxels are active just where they are not the background, and none beyond the box.
 */
static void check_scan(const vxs_grid *grid, const scan *source, reference *expected,
                       const void *how, double tolerance)
{
    test_record_grid(grid);
    const test_model *model = test_is_first_machine() ? test_model_read(grid) : NULL;
    uint64_t active = 0;
    for (size_t i = 0; model && i < test_box_volume(BOX); i++) {
        vxs_coord at = test_box_coord(BOX, i);
        double found = vxs_type_to_double(model->desc.type, test_model_at(model, at).value);
        CHECK_NEAR(found, expected(source->values, at, how), tolerance);
        active += test_model_at(model, at).active;
        CHECK(model->desc.channels > 1 ||
              test_model_at(model, at).active ==
                  (found != vxs_type_to_double(model->desc.type, model->desc.background)));
    }
    CHECK(!model || active == test_model_active_voxels(model));
}

typedef struct window {
    vxs_coord radius;
    float rank; /* from 0 for the least to 1 for the greatest, or -1 for the mean */
    int axes;   /* along how many a neighbour may lie */
} window;

static double windowed(const float *values, vxs_coord at, const void *how)
{
    const window *shape = how;
    vxs_box steps = test_box_grown(test_cube(0, 0), shape->radius);
    uint32_t counts[101] = {0};
    double total = 0;
    double sum = 0;
    for (size_t i = 0; i < test_box_volume(steps); i++) {
        vxs_coord step = test_box_coord(steps, i);
        if (!!step.x + !!step.y + !!step.z <= shape->axes) {
            float value = nearest(values, at, step.x, step.y, step.z);
            counts[(int)value + 50]++;
            sum += (double)value;
            total++;
        }
    }
    int bin = 0;
    for (uint32_t below = counts[0]; below <= (double)shape->rank * (total - 1);) {
        below += counts[++bin];
    }
    return shape->rank < 0 ? sum / total : bin - 50;
}

static void filters_repeat_the_faces(vxs_device_mesh *device_mesh)
{
    static const window windows[] = {
        {{1, 1, 1}, 0.5F, 3}, {{2, 2, 2}, 0.5F, 3}, {{2, 0, 2}, 0.5F, 3}, {{1, 0, 3}, 0.5F, 3},
        {{0, 17, 1}, 0, 3},   {{8, 1, 1}, 1, 3},    {{1, 2, 3}, -1, 3}};
    for (storage stored = 0; stored < STORAGES; stored++) {
        scan source = random_scan(device_mesh, stored);
        for (const window *w = windows; w < windows + TEST_COUNT(windows); w++) {
            const vxs_length radii[] = {
                {w->radius.x, true}, {w->radius.y, true}, {w->radius.z, true}};
            vxs_grid *grid =
                MAKE_GRID((w->rank < 0    ? vxs_grid_mean
                           : w->rank == 0 ? vxs_grid_minimum
                           : w->rank == 1 ? vxs_grid_maximum
                                          : vxs_grid_median),
                          source.grid, radii[0], &SIZED(vxs_filter_options, .per_axis = radii));
            check_scan(grid, &source, windowed, w, w->rank < 0 ? 1e-4 : 0);
        }
    }
}

static void morphology_acts_on_the_values_of_any_type(vxs_device_mesh *device_mesh)
{
    static const vxs_type types[] = {VXS_TYPE_FLOAT, VXS_TYPE_INT8, VXS_TYPE_INT64};
    for (int i = 0; i < 3 * STORAGES; i++) {
        scan source = random_scan(device_mesh, (storage)(i / 3));
        vxs_grid *typed = MAKE_GRID(vxs_grid_cast, source.grid, types[(i + i / 3) % 3], NULL);
        vxs_morphology_options options =
            SIZED(vxs_morphology_options, .neighbours = (uint32_t[]){6, 18, 26}[i % 3]);
        vxs_grid *grown = MAKE_GRID(vxs_grid_dilate, typed, 1, &options);
        CHECK_EQUAL(test_grid_desc(grown).type, test_grid_desc(typed).type);
        check_scan(grown, &source, windowed, &(window){{1, 1, 1}, 1, i % 3 + 1}, 0);
        check_scan(MAKE_GRID(vxs_grid_erode, typed, 1, &options), &source, windowed,
                   &(window){{1, 1, 1}, 0, i % 3 + 1}, 0);
    }
}

static void a_nan_spreads_through_the_extrema(vxs_device_mesh *device_mesh)
{
    scan source = random_scan(device_mesh, DENSE);
    source.values[0] = -NAN;
    vxs_grid *grid = scan_grid(device_mesh, source.values);
    const vxs_length one = {1, true};
    vxs_grid *results[] = {MAKE_GRID(vxs_grid_minimum, grid, one, NULL),
                           MAKE_GRID(vxs_grid_maximum, grid, one, NULL)};
    for (size_t i = 0; i < TEST_COUNT(results); i++) {
        test_record_grid(results[i]);
        const test_model *model = test_model_read(results[i]);
        CHECK(isnan(test_float_at(model, (vxs_coord){-12, -2, 122})));
        CHECK(!isnan(test_float_at(model, (vxs_coord){-11, -2, 122})));
    }
}

static double shifted(const float *values, vxs_coord at, const void *by_x)
{
    return (double)nearest(values, at, 0, 0, 0) + 12 + (by_x ? at.x : 0);
}

static double slope_along_x(const float *values, vxs_coord at, const void *how)
{
    (void)how;
    return (double)(nearest(values, at, 1, 0, 0) - nearest(values, at, -1, 0, 0)) /
           (at.x == BOX.min.x || at.x == BOX.max.x ? 1 : 2);
}

static double laplacian(const float *values, vxs_coord at, const void *how)
{
    (void)how;
    return 7 * (windowed(values, at, &(window){{1, 1, 1}, -1, 1}) -
                (double)nearest(values, at, 0, 0, 0));
}

static void release_expression(void *expression)
{
    vxs_expression_release(expression);
}

static vxs_grid *calculated(const vxs_grid *grid, const char *text)
{
    vxs_expression *expression = NULL;
    CHECK_OK(vxs_expression_compile(text, NULL, &expression));
    test_defer(release_expression, expression);
    return MAKE_GRID(vxs_grid_calculate, grid, expression, NULL);
}

static void expressions_and_operators_reach_every_voxel(vxs_device_mesh *device_mesh)
{
    for (storage stored = 0; stored < STORAGES; stored++) {
        scan source = random_scan(device_mesh, stored);
        check_scan(calculated(source.grid, "v + 12"), &source, shifted, NULL, 0);
        check_scan(calculated(source.grid, "v + 12 + x"), &source, shifted, "", 0);
        check_scan(MAKE_GRID(vxs_grid_gradient, source.grid, NULL), &source, slope_along_x, NULL,
                   0);
        check_scan(MAKE_GRID(vxs_grid_laplacian, source.grid, NULL), &source, laplacian, NULL,
                   1e-9);
    }
}

static double a_quarter_along_y(const float *values, vxs_coord at, const void *share)
{
    double own = (double)nearest(values, at, 0, 0, 0);
    return own + *(const double *)share * ((double)nearest(values, at, 0, 1, 0) - own);
}

static void samples_are_clamped_to_the_box(vxs_device_mesh *device_mesh)
{
    vxs_transform onto = vxs_transform_uniform(1);
    onto.matrix[1][3] = 0.25;
    for (storage stored = 0; stored < STORAGES; stored++) {
        scan source = random_scan(device_mesh, stored);
        check_scan(MAKE_GRID(vxs_grid_resample, source.grid, &onto, NULL), &source,
                   a_quarter_along_y, &(double){0.25}, 0);
        for (vxs_type type = VXS_TYPE_DOUBLE; type <= VXS_TYPE_INT64; type++) {
            vxs_grid *picked = MAKE_GRID(
                vxs_grid_resample, MAKE_GRID(vxs_grid_cast, source.grid, type, NULL), &onto,
                &SIZED(vxs_resample_options, .interpolation = VXS_INTERPOLATION_NEAREST));
            CHECK_EQUAL(test_grid_desc(picked).type, type);
            check_scan(picked, &source, a_quarter_along_y, &(double){0}, 0);
        }
    }
}

static void a_side_in_voxels_is_that_of_its_own_axis(void)
{
    const vxs_transform old = {.matrix = {{0, 2, 0, 5}, {-1, 0, 0, 6}, {0, 0, 4, 7}}};
    const vxs_transform expected = {.matrix = {{0, 1, 0, 5}, {-3, 0, 0, 6}, {0, 0, 0.5, 7}}};
    vxs_transform made;
    CHECK_OK(
        vxs_transform_resized(&old, (vxs_length[]){{3, true}, {0.5, true}, {0.5, false}}, &made));
    for (int i = 0; i < 12; i++) {
        CHECK_EXACT(made.matrix[i / 4][i % 4], expected.matrix[i / 4][i % 4]);
    }
}

static void release_trimesh(void *trimesh)
{
    vxs_trimesh_release(trimesh);
}

/* Marching cubes cut the box's edges off. */
static void a_solid_ends_at_the_box(vxs_device_mesh *device_mesh)
{
    const double chamfered = 31 * 22 * 28 - 4 * (30 + 21 + 27) / 8.0 - 8 * (1 / 8.0 - 1 / 48.0);
    for (storage stored = 0; stored < STORAGES; stored++) {
        vxs_grid *grid = random_scan(device_mesh, stored).grid;
        vxs_trimesh *trimesh = NULL;
        vxs_trimesh_measures measures = {.struct_size = sizeof measures};
        CHECK_OK(vxs_grid_to_trimesh(grid, &SIZED(vxs_meshing_options, .iso = -60, .normals = true),
                                     &trimesh));
        test_defer(release_trimesh, trimesh);
        CHECK_OK(vxs_trimesh_measure(trimesh, &measures));
        CHECK_EQUAL(measures.open_edges, 0);
        CHECK_NEAR(measures.volume, chamfered, 1e-3);
        vxs_grid *solid = MAKE_GRID(vxs_level_set_from_volume, grid,
                                    &SIZED(vxs_iso_options, .iso = 60, .inside = VXS_INSIDE_BELOW));
        test_record_grid(solid);
        const test_model *model = test_model_read(solid);
        CHECK_NEAR((double)test_float_at(model, (vxs_coord){19, 7, 135}), 1.5, 0.01);
        CHECK_NEAR((double)test_float_at(model, (vxs_coord){2, -2, 135}), -1.5, 0.01);
    }
}

static void labels_are_neither_blended_nor_rounded(vxs_device_mesh *device_mesh)
{
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .type = VXS_TYPE_INT32));
    for (uint32_t i = 0; i < 4; i++) {
        test_model_set(model, (vxs_coord){0, 0, (int32_t)i}, &(uint32_t){(1U << 30) + i}, true);
    }
    vxs_metadata *metadata =
        test_make_metadata(test_grid_desc(random_scan(device_mesh, DENSE).grid).metadata);
    CHECK_OK(vxs_metadata_set(metadata,
                              &(vxs_metadata_entry){VXS_DENSE_MIN, "vec3i", &(vxs_coord){0}, 12}));
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){VXS_DENSE_LABELS, "bool", "\1", 1}));
    vxs_grid *labels = MAKE_GRID(vxs_grid_relabel, test_model_grid(model, device_mesh),
                                 &SIZED(vxs_grid_desc, .metadata = metadata));
    vxs_transform finer = vxs_transform_uniform(0.4);
    const test_model *found = test_model_read(MAKE_GRID(vxs_grid_resample, labels, &finer, NULL));
    CHECK_EQUAL(*(const uint32_t *)test_model_at(found, (vxs_coord){1, 0, 3}).value,
                (1U << 30) + 1);
    CHECK_EQUAL(test_grid_statistics(calculated(labels, "v > 0")).active_voxels, 4);
    CHECK(strstr(test_take_warnings(), "round"));
    const char *const rounding[] = {"v + 0", "v == 1073741825"};
    for (size_t i = 0; i < TEST_COUNT(rounding); i++) {
        vxs_expression *expression = NULL;
        vxs_grid *result = NULL;
        CHECK_OK(vxs_expression_compile(rounding[i], NULL, &expression));
        test_defer(release_expression, expression);
        CHECK_ERROR(vxs_grid_calculate(labels, expression, NULL, &result), VXS_ERROR_ARGUMENT,
                    "labels");
    }
}

/* As a filter with VXS_EDGE_BACKGROUND leaves it. Nothing may be cut off. */
static void a_grid_that_outgrew_its_box_is_no_scan(vxs_device_mesh *device_mesh)
{
    vxs_grid *grown = MAKE_GRID(vxs_grid_dilate, random_scan(device_mesh, DENSE).grid, 1,
                                &SIZED(vxs_morphology_options, .edge = VXS_EDGE_BACKGROUND));
    CHECK_EQUAL(test_grid_statistics(calculated(grown, "v + 1")).active_voxels,
                test_grid_statistics(grown).active_voxels);
}

TEST_MAIN(TEST(filters_repeat_the_faces), TEST(morphology_acts_on_the_values_of_any_type),
          TEST(a_nan_spreads_through_the_extrema),
          TEST(expressions_and_operators_reach_every_voxel), TEST(samples_are_clamped_to_the_box),
          TEST_PLAIN(a_side_in_voxels_is_that_of_its_own_axis), TEST(a_solid_ends_at_the_box),
          TEST(labels_are_neither_blended_nor_rounded),
          TEST(a_grid_that_outgrew_its_box_is_no_scan))
