/* Measuring regions, against sorting the voxels by their values. */
#include "scans.h"

#include "../../support/faults.h"

#include <stdlib.h>

typedef struct labelled {
    double label;
    vxs_coord at;
} labelled;

static int by_label(const void *first, const void *second)
{
    const labelled *a = first;
    const labelled *b = second;
    return (a->label > b->label) - (a->label < b->label);
}

static const vxs_region *measure(const vxs_grid *grid, uint64_t *count)
{
    CHECK_OK(vxs_grid_regions(grid, NULL, 0, NULL, count));
    vxs_region *regions = test_alloc(*count + 1, sizeof *regions);
    CHECK_OK(vxs_grid_regions(grid, NULL, *count, regions, count));
    test_record_bytes(regions, *count * sizeof *regions);
    return regions;
}

static void check_region(const scan *input, const vxs_region *region, const labelled *voxels,
                         size_t count)
{
    const vxs_transform *transform = test_grid_desc(input->grid).transform;
    vxs_box bbox = {voxels->at, voxels->at};
    double sums[3] = {0, 0, 0};
    for (size_t i = 0; i < count; i++) {
        test_box_add_cube(&bbox, voxels[i].at, 1);
        sums[0] += voxels[i].at.x;
        sums[1] += voxels[i].at.y;
        sums[2] += voxels[i].at.z;
    }
    double n = (double)count;
    double centroid[3];
    double sides[3];
    vxs_transform_to_world(transform, (const double[]){sums[0] / n, sums[1] / n, sums[2] / n},
                           centroid);
    vxs_transform_voxel_size(transform, sides);
    CHECK_EXACT(region->label, voxels->label);
    CHECK_EQUAL(region->voxels, count);
    CHECK_NEAR(region->volume, n * sides[0] * sides[1] * sides[2], 1e-15 * region->volume);
    CHECK_BYTES(region->centroid, centroid, sizeof centroid);
    CHECK_BYTES(&region->bbox, &bbox, sizeof bbox);
}

static void check_regions(const scan *input)
{
    uint64_t count = 0;
    const vxs_region *regions = measure(input->grid, &count);
    if (!test_is_first_machine()) {
        return;
    }
    labelled *voxels = test_alloc(input->count, sizeof *voxels);
    size_t length = 0;
    for (size_t i = 0; i < input->count; i++) {
        voxels[length] = (labelled){input->values[i], test_box_coord(input->box, i)};
        length += input->values[i] != 0;
    }
    qsort(voxels, length, sizeof *voxels, by_label);
    uint64_t seen = 0;
    for (size_t first = 0, end = 0; first < length; first = end) {
        while (end < length && voxels[end].label == voxels[first].label) {
            end++;
        }
        CHECK(seen < count);
        check_region(input, &regions[seen++], voxels + first, end - first);
    }
    CHECK_EQUAL(count, seen);
}

static void measures_are_exact(vxs_device_mesh *device_mesh)
{
    for_varied_scans(device_mesh, check_regions);
}

static void many_labels_outgrow_the_table(vxs_device_mesh *device_mesh)
{
    scan input = random_scan(device_mesh, (scan_recipe){.box = test_cube(-18, 21),
                                                        .type = VXS_TYPE_INT32,
                                                        .zeros = 0.1,
                                                        .values = 1000000});
    check_regions(&input);
}

static void no_label_is_rounded(vxs_device_mesh *device_mesh)
{
    const int64_t labels[] = {INT64_MIN, -1, (1LL << 53) + 1, INT64_MAX - 1, INT64_MAX};
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_from_dense, device_mesh, &SIZED(vxs_grid_desc, .type = VXS_TYPE_INT64),
                  &SIZED(vxs_dense, .box = {{0, 0, 0}, {4, 0, 0}}), labels);
    uint64_t count = 0;
    const vxs_region *regions = measure(grid, &count);
    CHECK_EQUAL(count, TEST_COUNT(labels));
    for (size_t i = 0; i < TEST_COUNT(labels); i++) {
        CHECK_EQUAL(regions[i].label, labels[i]);
    }
    vxs_region first[2] = {0};
    CHECK_OK(vxs_grid_regions(grid, NULL, 1, first, &count));
    CHECK(count == TEST_COUNT(labels) && first[0].label == INT64_MIN && !first[1].voxels);
}

/* The sums of these coordinates need more than 64 bits. */
static void far_tiles_in_sheared_voxels_are_exact(vxs_device_mesh *device_mesh)
{
    const vxs_transform sheared = {.matrix = {{2, 0, 0, 0}, {1, 1, 0, 0}, {0, 0, -3, 0}}};
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .transform = &sheared));
    const int32_t far = INT32_MAX - 8191;
    test_model_add_tile(model, (vxs_tile){{far, INT32_MIN, 0}, 4096, 1}, &(float){0x1p40F});
    test_model_add_tile(model, (vxs_tile){{far + 4096, INT32_MIN, 0}, 4096, 0}, &(float){0x1p40F});
    uint64_t count = 0;
    const vxs_region *region = measure(test_model_grid(model, device_mesh), &count);
    CHECK_EQUAL(count, 1);
    CHECK_EQUAL(region->label, 1LL << 40);
    CHECK_EQUAL(region->voxels, 1LL << 37);
    CHECK_EXACT(region->volume, 6 * 0x1p37);
    CHECK_EXACT(region->centroid[0], 2 * (far + 4095.5));
    CHECK_EXACT(region->centroid[1], far + 4095.5 + INT32_MIN + 2047.5);
    CHECK_EXACT(region->centroid[2], -3 * 2047.5);
    CHECK_EQUAL(region->bbox.max.x, INT32_MAX);
    CHECK_EQUAL(region->bbox.min.y, INT32_MIN);
}

static vxs_status try_regions(const vxs_grid *grid)
{
    return vxs_grid_regions(grid, NULL, 0, NULL, &(uint64_t){0});
}

static void values_that_are_no_labels_are_refused(vxs_device_mesh *device_mesh)
{
    const float values[] = {-2.5F, 0x1p63F, INFINITY, NAN};
    const char *const words[] = {"holds -2.5;", "holds 9.2233", "holds inf;", "holds nan;"};
    for (size_t i = 0; i < TEST_COUNT(values); i++) {
        CHECK_ERROR(try_regions(test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, values[i])),
                    VXS_ERROR_ARGUMENT, words[i]);
        vxs_grid *empty = test_model_grid(test_float_model(values[i]), device_mesh);
        CHECK_ERROR(try_regions(with_box(empty, test_cube(0, 7))), VXS_ERROR_ARGUMENT, words[i]);
    }
}

static void unsuitable_grids_are_refused(vxs_device_mesh *device_mesh)
{
    check_refusals(device_mesh, try_regions, "--measure");
    vxs_transform frustum = vxs_transform_uniform(1);
    frustum.kind = VXS_TRANSFORM_FRUSTUM;
    frustum.frustum.max[0] = frustum.frustum.max[1] = frustum.frustum.max[2] = 10;
    frustum.frustum.taper = frustum.frustum.depth = 0.5;
    CHECK_ERROR(try_regions(random_scan(device_mesh, (scan_recipe){.transform = &frustum}).grid),
                VXS_ERROR_ARGUMENT, "frustum");
    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
    vxs_region region;
    uint64_t count = 0;
    TRY(vxs_grid_regions(NEEDED(voxel), OPERATION(vxs_regions_options), 1, NEEDED(&region),
                         NEEDED(&count)));
}

TEST_MAIN(TEST(measures_are_exact), TEST_LARGE(many_labels_outgrow_the_table),
          TEST(no_label_is_rounded), TEST(far_tiles_in_sheared_voxels_are_exact),
          TEST(values_that_are_no_labels_are_refused), TEST(unsuitable_grids_are_refused))
