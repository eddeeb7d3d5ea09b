#include "../support/test.h"

static void check_vector(const double found[3], double x, double y, double z)
{
    CHECK_NEAR(found[0], x, 1e-11);
    CHECK_NEAR(found[1], y, 1e-11);
    CHECK_NEAR(found[2], z, 1e-11);
}

static void check_maps(const vxs_transform *transform, const double index[3], double x, double y,
                       double z)
{
    double found[3];
    test_context("index (%g, %g, %g)", index[0], index[1], index[2]);
    CHECK_OK(vxs_transform_check(transform));
    vxs_transform_to_world(transform, index, found);
    check_vector(found, x, y, z);
    vxs_transform_to_index(transform, (double[]){x, y, z}, found);
    check_vector(found, index[0], index[1], index[2]);
}

static void check_voxel_size(const vxs_transform *transform, double x, double y, double z)
{
    double size[3];
    vxs_transform_voxel_size(transform, size);
    check_vector(size, x, y, z);
}

static void a_uniform_transform_scales(void)
{
    vxs_transform transform = vxs_transform_uniform(0.25);
    CHECK_EQUAL(transform.kind, VXS_TRANSFORM_AFFINE);
    check_maps(&transform, (double[]){0, 0, 0}, 0, 0, 0);
    check_maps(&transform, (double[]){4, -8, 0.5}, 1, -2, 0.125);
    check_voxel_size(&transform, 0.25, 0.25, 0.25);
}

static void an_affine_transform_may_shear_and_mirror(void)
{
    vxs_transform transform = {.matrix = {{3, 0, 1, 10}, {4, 5, 2, 20}, {0, 12, -2, 30}}};
    check_maps(&transform, (double[]){0, 0, 0}, 10, 20, 30);
    check_maps(&transform, (double[]){1, 2, 3}, 16, 40, 48);
    check_maps(&transform, (double[]){-1, 0.5, 0}, 7, 18.5, 36);
    check_voxel_size(&transform, 5, 13, 3);
}

/* Before the matrix, the near face is 1 wide and centred on the z axis at z = 0, and the far one is
 * 1 / taper wide at z = depth. */
static vxs_transform frustum(void)
{
    return (vxs_transform){
        .kind = VXS_TRANSFORM_FRUSTUM,
        .matrix = {{2, 0, 0, 1}, {0, 2, 0, 2}, {0, 0, 2, 3}},
        .frustum = {.min = {10, -20, 5}, .max = {110, 30, 45}, .taper = 0.25, .depth = 8}};
}

static void a_frustum_widens_with_depth(void)
{
    vxs_transform transform = frustum();
    check_maps(&transform, (double[]){60, 5, 5}, 1, 2, 3);
    check_maps(&transform, (double[]){10, -20, 5}, 0, 1.5, 3);
    check_maps(&transform, (double[]){110, 30, 45}, 5, 4, 19);
    check_maps(&transform, (double[]){110, -20, 25}, 3.5, 0.75, 11);
    check_voxel_size(&transform, 0.05, 0.05, 0.4);
}

static void check_refused(vxs_transform transform)
{
    CHECK_ERROR(vxs_transform_check(&transform), VXS_ERROR_ARGUMENT, "");
}

static void singular_transforms_are_refused(void)
{
    check_refused(vxs_transform_uniform(0));
    check_refused((vxs_transform){.matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 0, 0}}});
    check_refused((vxs_transform){.matrix = {{1, 2, 3, 0}, {4, 5, 6, 0}, {7, 8, 9, 0}}});
    vxs_transform unknown = vxs_transform_uniform(1);
    unknown.kind = (vxs_transform_kind)2;
    check_refused(unknown);
}

static void no_entry_may_be_nan_or_infinite(void)
{
    for (int entry = 0; entry < 24; entry++) {
        vxs_transform transform = vxs_transform_uniform(1);
        test_context("entry %d", entry);
        transform.matrix[entry / 8][entry / 2 % 4] = entry % 2 ? (double)NAN : HUGE_VAL;
        check_refused(transform);
    }
}

static void degenerate_frustums_are_refused(void)
{
    static const double bad[] = {0, (double)NAN, HUGE_VAL};
    for (int i = 0; i < 3; i++) {
        test_context("value %g, axis %d", bad[i], i);
        vxs_transform transform = frustum();
        transform.frustum.taper = bad[i];
        check_refused(transform);
        transform = frustum();
        transform.frustum.depth = bad[i];
        check_refused(transform);
        transform = frustum();
        transform.frustum.max[i] = transform.frustum.min[i];
        check_refused(transform);
        transform.frustum.min[i] = (double)NAN;
        check_refused(transform);
    }
}

static void very_small_and_very_large_voxels_are_fine(void)
{
    vxs_transform small = vxs_transform_uniform(0x1p-40);
    vxs_transform large = vxs_transform_uniform(0x1p40);
    check_maps(&small, (double[]){1, 2, -4}, 0x1p-40, 0x1p-39, -0x1p-38);
    check_maps(&large, (double[]){1, 2, -4}, 0x1p40, 0x1p41, -0x1p42);
}

static void world_lengths_convert_per_axis(void)
{
    vxs_transform transform = {.matrix = {{0, 2, 0, 7}, {-0.5, 0, 0, 7}, {0, 0, 4, 7}}};
    double voxels[3];
    vxs_transform_length(&transform, (vxs_length){3, false}, voxels);
    check_vector(voxels, 6, 1.5, 0.75);
    vxs_transform_length(&transform, (vxs_length){3, true}, voxels);
    check_vector(voxels, 3, 3, 3);
}

static double in_voxels(double voxel_size, vxs_length length)
{
    vxs_transform transform = vxs_transform_uniform(voxel_size);
    double voxels[3];
    vxs_transform_length(&transform, length, voxels);
    CHECK_EXACT(voxels[1], voxels[0]);
    CHECK_EXACT(voxels[2], voxels[0]);
    return voxels[0];
}

static void only_world_lengths_snap(void)
{
    CHECK_EXACT(in_voxels(0.1, (vxs_length){0.3, false}), 3);
    CHECK_EXACT(in_voxels((double)0.1F, (vxs_length){0.2, false}), 2);
    CHECK_EXACT(in_voxels(1, (vxs_length){1.000009, false}), 1);
    CHECK_EXACT(in_voxels(1, (vxs_length){-0.999991, false}), -1);
    CHECK_EXACT(in_voxels(1, (vxs_length){1.00002, false}), 1.00002);
    CHECK_EXACT(in_voxels(0.5, (vxs_length){1.000001, true}), 1.000001);
}

TEST_MAIN(TEST_PLAIN(a_uniform_transform_scales),
          TEST_PLAIN(an_affine_transform_may_shear_and_mirror),
          TEST_PLAIN(a_frustum_widens_with_depth), TEST_PLAIN(singular_transforms_are_refused),
          TEST_PLAIN(no_entry_may_be_nan_or_infinite), TEST_PLAIN(degenerate_frustums_are_refused),
          TEST_PLAIN(very_small_and_very_large_voxels_are_fine),
          TEST_PLAIN(world_lengths_convert_per_axis), TEST_PLAIN(only_world_lengths_snap))
