/* A cube of fog with more than 2^32 active voxels, against exact answers. */
#include "field.h"
#include "launch.h"

#include <stdlib.h>

enum { LARGE_SIDE = 1632, SMALL_SIDE = 48, RADIUS = 3, RANDOM_POINTS = 4096 };

/* The ordinal of the first leaf whose elements a 32-bit index cannot reach. */
enum { WRAPPING_LEAF = 1 << 23 };

/* Values are below 1, and each of three passes rounds a few times, by at most 2^-25. */
static const double BLUR_TOLERANCE = 5e-7;

/* The grids are too large to keep until the end of the case, so each gives way to the next. */
typedef struct fog {
    vxs_device_mesh *device_mesh;
    int32_t side, low;
    vxs_grid *grid;
    vxs_draft *draft;
    int32_t radius;             /* of the blur so far */
    double weights[RADIUS + 1]; /* by distance */
} fog;

static void release_fog(void *thing)
{
    fog *cube = thing;
    vxs_grid_release(cube->grid);
    vxs_draft_release(cube->draft);
    cube->grid = NULL;
    cube->draft = NULL;
}

static void replace_grid(fog *cube, vxs_grid *next)
{
    vxs_grid_release(cube->grid);
    cube->grid = next;
}

static uint64_t cubed(int32_t side)
{
    return (uint64_t)side * (uint64_t)side * (uint64_t)side;
}

static bool is_within(const fog *cube, vxs_coord at, int32_t margin)
{
    int32_t low = cube->low - margin;
    int32_t end = cube->low + cube->side + margin;
    return at.x >= low && at.x < end && at.y >= low && at.y < end && at.z >= low && at.z < end;
}

static double expected_at(const fog *cube, vxs_coord at)
{
    vxs_box reach = test_cube(-cube->radius, cube->radius);
    double sum = 0;
    for (size_t i = 0; i < test_box_volume(reach); i++) {
        vxs_coord step = test_box_coord(reach, i);
        vxs_coord from = {at.x + step.x, at.y + step.y, at.z + step.z};
        if (is_within(cube, from, 0)) {
            sum += cube->weights[abs(step.x)] * cube->weights[abs(step.y)] *
                   cube->weights[abs(step.z)] *
                   (double)field_at(from.x - cube->low, from.y - cube->low, from.z - cube->low);
        }
    }
    return sum;
}

static void check_voxel(const fog *cube, vxs_coord at, float value, bool active)
{
    test_context("%u devices, radius %d, voxel (%d, %d, %d)",
                 test_describe(cube->device_mesh).device_count, cube->radius, at.x, at.y, at.z);
    CHECK_EQUAL(active, is_within(cube, at, cube->radius));
    CHECK_NEAR(value, expected_at(cube, at), cube->radius && active ? BLUR_TOLERANCE : 0);
}

/* Each corner, edge and face from both sides, the middle, and random places. */
static void check_points(const fog *cube)
{
    int32_t low = cube->low;
    int32_t high = low + cube->side - 1;
    const int32_t stops[] = {low - 4, low - 3,  low - 1,  low,  low + 2,  low + 3,  -1,
                             0,       high - 3, high - 2, high, high + 1, high + 3, high + 4};
    vxs_box lattice = test_cube(0, (int32_t)TEST_COUNT(stops) - 1);
    size_t count = test_box_volume(lattice) + RANDOM_POINTS;
    vxs_coord *coords = test_alloc(count, sizeof *coords);
    float *values = test_alloc(count, sizeof *values);
    uint8_t *active = test_alloc(count, 1);
    test_random random = {1};
    for (size_t i = 0; i < RANDOM_POINTS; i++) {
        coords[i] = test_random_coord(&random, test_cube(low, high));
    }
    for (size_t i = RANDOM_POINTS; i < count; i++) {
        vxs_coord stop = test_box_coord(lattice, i - RANDOM_POINTS);
        coords[i] = vxs_coord_of(stops[stop.x], stops[stop.y], stops[stop.z]);
    }
    CHECK_OK(vxs_grid_get_voxels(cube->grid, count, coords, values, active, VXS_MEMORY_HOST));
    for (size_t i = 0; i < count; i++) {
        check_voxel(cube, coords[i], values[i], active[i]);
    }
}

static void check_leaf(const fog *cube, uint64_t ordinal)
{
    vxs_coord origin;
    vxs_mask mask;
    float values[VXS_LEAF_VOXELS];
    CHECK_OK(vxs_grid_read_leaves(cube->grid, ordinal, 1, &origin, &mask));
    CHECK_OK(vxs_grid_read_values(cube->grid, 0, ordinal, 1, values));
    for (uint32_t i = 0; i < VXS_LEAF_VOXELS; i++) {
        check_voxel(cube, test_leaf_coord(origin, i), values[i], vxs_mask_test(&mask, i));
    }
}

/* Both ends of each segment, and both sides of the place where a 32-bit index would wrap. */
static void check_leaves(const fog *cube)
{
    for (uint32_t device = 0; device < test_describe(cube->device_mesh).device_count; device++) {
        vxs_segment segment = {.struct_size = sizeof segment};
        CHECK_OK(vxs_grid_segment(cube->grid, 0, device, &segment));
        CHECK(segment.count > 0);
        check_leaf(cube, segment.first);
        check_leaf(cube, segment.first + segment.count - 1);
    }
    if (vxs_grid_leaf_count(cube->grid) > WRAPPING_LEAF) {
        check_leaf(cube, WRAPPING_LEAF - 1);
        check_leaf(cube, WRAPPING_LEAF);
    }
}

static vxs_statistics check_extent(const fog *cube)
{
    test_context("%u devices, radius %d, statistics", test_describe(cube->device_mesh).device_count,
                 cube->radius);
    vxs_statistics statistics = test_grid_statistics(cube->grid);
    vxs_box box = test_cube(cube->low - cube->radius, cube->low + cube->side - 1 + cube->radius);
    CHECK_EQUAL(statistics.active_voxels, cubed(cube->side + 2 * cube->radius));
    CHECK_EQUAL(statistics.leaves, cubed(cube->side / 8 + (cube->radius ? 2 : 0)));
    CHECK_EQUAL(statistics.active_tiles, 0);
    CHECK_BYTES(&statistics.bbox, &box, sizeof box);
    return statistics;
}

static void fill_and_voxelize(fog *cube, const vxs_grid_desc *desc)
{
    const float density = 0.75F;
    vxs_editor *editor = NULL;
    CHECK_OK(vxs_editor_create(desc, &editor));
    vxs_status status = vxs_editor_fill_box(
        editor, test_cube(cube->low, cube->low + cube->side - 1), &density, true);
    if (status == VXS_OK) {
        status = vxs_editor_to_grid(editor, cube->device_mesh, NULL, &cube->grid);
    }
    vxs_editor_release(editor);
    CHECK_OK(status);

    vxs_grid *voxelized = NULL;
    CHECK_OK(vxs_grid_voxelize(cube->grid, NULL, &voxelized));
    replace_grid(cube, voxelized);
    vxs_statistics statistics = check_extent(cube);
    CHECK_EXACT(statistics.min[0], density);
    CHECK_EXACT(statistics.max[0], density);
    CHECK_EXACT(statistics.mean[0], density);
}

static void paint(fog *cube, const vxs_grid_desc *desc)
{
    vxs_device_mesh_info info = test_describe(cube->device_mesh);
    CUfunction kernel = info.backend == VXS_BACKEND_CUDA
                            ? test_load_kernel(cube->device_mesh, "paint_field")
                            : NULL;
    CHECK_OK(vxs_draft_from_grid(cube->grid, desc, &cube->draft));
    for (uint32_t device = 0; device < info.device_count; device++) {
        vxs_leaf_segment leaves = {.struct_size = sizeof leaves};
        CHECK_OK(vxs_draft_segment(cube->draft, 0, device, &leaves));
        uint64_t count = leaves.count * VXS_LEAF_VOXELS;
        if (kernel) {
            test_launch(kernel, leaves.stream, count,
                        (void *[]){&leaves.origins, &leaves.elements, &count, &cube->low});
        } else {
            for (uint64_t i = 0; i < count; i++) {
                ((float *)leaves.elements)[i] = field_element(leaves.origins, i, cube->low);
            }
        }
    }
    vxs_grid *painted = NULL;
    vxs_status status = vxs_draft_commit(cube->draft, &painted);
    cube->draft = NULL;
    replace_grid(cube, painted);
    CHECK_OK(status);
}

static void blur(fog *cube)
{
    vxs_grid *blurred = NULL;
    test_context("blurring");
    CHECK_OK(
        vxs_grid_blur(cube->grid, (vxs_length){.value = 1, .in_voxels = true}, NULL, &blurred));
    replace_grid(cube, blurred);
    cube->radius = RADIUS;
    double total = 1 + 2 * (exp(-0.5) + exp(-2) + exp(-4.5));
    for (int distance = 0; distance <= RADIUS; distance++) {
        cube->weights[distance] = exp(-0.5 * distance * distance) / total;
    }
}

/* Returns the blurred mean, in which every voxel counts, for comparing device meshes. */
static double check_fog(vxs_device_mesh *device_mesh, int32_t side)
{
    const vxs_grid_desc desc = SIZED(vxs_grid_desc, .grid_class = VXS_CLASS_FOG);
    fog *cube = test_alloc(1, sizeof *cube);
    *cube = (fog){.device_mesh = device_mesh, .side = side, .low = -side / 2, .weights = {1}};
    test_defer(release_fog, cube);
    fill_and_voxelize(cube, &desc);

    paint(cube, &desc);
    double mean = (1 + 3.0 * (side - 1) + FIELD_CHECKER / 2.0) / FIELD_SCALE;
    vxs_statistics statistics = check_extent(cube);
    CHECK_EXACT(statistics.min[0], field_at(0, 0, 0));
    CHECK_EXACT(statistics.max[0], field_at(side - 1, side - 1, side - 1));
    CHECK_EXACT(statistics.mean[0], mean);
    check_points(cube);
    check_leaves(cube);

    blur(cube);
    statistics = check_extent(cube);
    /* A blur spreads the same total over more voxels. */
    CHECK_NEAR(statistics.mean[0], mean * (double)cubed(side) / (double)cubed(side + 2 * RADIUS),
               BLUR_TOLERANCE);
    check_points(cube);
    check_leaves(cube);

    release_fog(cube);
    CHECK_OK(vxs_device_mesh_trim(device_mesh));
    return statistics.mean[0];
}

static double check_small_fog_on_the_cpu(void)
{
    return check_fog(test_make_device_mesh(
                         &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .split = 8)),
                     SMALL_SIDE);
}

static void a_small_fog_is_right_on_the_cpu(void)
{
    check_small_fog_on_the_cpu();
}

static void a_small_fog_is_right_on_the_gpu(void)
{
    double mean = check_fog(test_gpu(test_gpu_options(8)), SMALL_SIDE);
    CHECK_EXACT(mean, check_small_fog_on_the_cpu());
}

static void a_fog_beyond_32_bits_is_right_on_1_and_8_devices(void)
{
    vxs_device_mesh *whole = test_gpu(test_gpu_options(1));
    /* A blur holds its input and two more copies; the rest is for masks and growth. */
    if (test_describe_device(whole, 0).free_bytes < cubed(LARGE_SIDE) * sizeof(float) * 7 / 2) {
        test_skip("the GPU has less than 57 GiB free");
    }
    CHECK(cubed(LARGE_SIDE) > UINT32_MAX);
    double mean = check_fog(whole, LARGE_SIDE);
    double split_mean = check_fog(test_gpu(test_gpu_options(8)), LARGE_SIDE);
    CHECK_EXACT(split_mean, mean);
}

TEST_MAIN(TEST_PLAIN(a_small_fog_is_right_on_the_cpu), TEST_PLAIN(a_small_fog_is_right_on_the_gpu),
          TEST_PLAIN(a_fog_beyond_32_bits_is_right_on_1_and_8_devices))
