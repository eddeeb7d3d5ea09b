/* Segmented arrays, and the segments of grids. */
#include "../support/samples.h"

typedef struct segments {
    vxs_segment of[VXS_MAX_DEVICES];
    vxs_device_mesh_info info;
} segments;

static segments array_segments(vxs_device_mesh *device_mesh, vxs_array *array)
{
    segments all = {.info = test_describe(device_mesh)};
    for (uint32_t device = 0; device < all.info.device_count; device++) {
        all.of[device].struct_size = sizeof(vxs_segment);
        CHECK_OK(vxs_array_segment(array, device, &all.of[device]));
    }
    return all;
}

static void check_segments(const segments *all, uint64_t count, uint64_t element_size)
{
    uint64_t page = all->info.page_bytes;
    uint64_t next = 0;
    uint64_t range_end = 0;
    uintptr_t range = 0;
    for (uint32_t device = 0; device < all->info.device_count; device++) {
        const vxs_segment *segment = &all->of[device];
        test_context("device %u", device);
        CHECK_EQUAL(segment->first, next);
        CHECK_EQUAL(segment->data != NULL, segment->count > 0);
        CHECK(segment->bytes >= segment->count * element_size);
        CHECK(segment->host_bytes <= segment->bytes);
        next += segment->count;
        if (segment->shares_page) {
            CHECK(segment->offset == 0 && segment->bytes <= page);
        } else if (segment->count) {
            range = range ? range : (uintptr_t)segment->data - segment->offset;
            CHECK_EQUAL((uintptr_t)segment->data, range + segment->offset);
            CHECK_EQUAL((uintptr_t)segment->data % page, 0);
            CHECK_EQUAL(segment->offset % page, 0);
            CHECK_EQUAL(segment->bytes % page, 0);
            CHECK(segment->offset >= range_end);
            range_end = segment->offset + segment->bytes;
        }
    }
    CHECK_EQUAL(next, count);
}

static void large_arrays_are_whole_pages_in_one_range(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = test_describe(device_mesh);
    uint64_t count = info.device_count * (info.page_bytes / 12 + 1) + 1;
    segments all = array_segments(device_mesh, test_make_array(device_mesh, count, 12, NULL));
    check_segments(&all, count, 12);
    for (uint32_t device = 0; device < info.device_count; device++) {
        CHECK(!all.of[device].shares_page);
        CHECK(all.of[device].count - count / info.device_count <= 1);
        CHECK_EQUAL(all.of[device].bytes, 2 * info.page_bytes);
    }
    CHECK(test_describe(device_mesh).used_bytes >= count * 12);
}

static void small_arrays_share_pages(vxs_device_mesh *device_mesh)
{
    for (uint64_t count = 0; count < 12; count++) {
        segments all = array_segments(device_mesh, test_make_array(device_mesh, count, 3, NULL));
        check_segments(&all, count, 3);
        for (uint32_t device = 0; device < all.info.device_count; device++) {
            CHECK(!all.of[device].count || all.of[device].shares_page);
        }
    }
}

static void a_channel_is_whole_pages_in_one_range(vxs_device_mesh *device_mesh)
{
    enum { LEAF_BYTES = VXS_LEAF_VOXELS * sizeof(float) };
    segments all = {.info = test_describe(device_mesh)};
    size_t leaves = all.info.device_count * (all.info.page_bytes / LEAF_BYTES + 3);
    vxs_grid *grid = test_row_of_leaves(device_mesh, leaves);
    for (uint32_t device = 0; device < all.info.device_count; device++) {
        all.of[device].struct_size = sizeof(vxs_segment);
        CHECK_OK(vxs_grid_segment(grid, 0, device, &all.of[device]));
        CHECK(!all.of[device].shares_page);
    }
    check_segments(&all, leaves, LEAF_BYTES);
    CHECK_ERROR(vxs_grid_segment(grid, 1, 0, all.of), VXS_ERROR_ARGUMENT, "channel");
    CHECK_ERROR(vxs_grid_segment(grid, 0, all.info.device_count, all.of), VXS_ERROR_ARGUMENT,
                "device");
}

static void *random_bytes(uint64_t seed, size_t size)
{
    void *bytes = test_alloc(size, 1);
    test_random_bytes(&(test_random){seed}, bytes, size);
    return bytes;
}

static void check_contents(vxs_array *array, uint64_t count, size_t size, const void *expected)
{
    void *found = test_alloc(count, size);
    CHECK_OK(vxs_array_read(array, 0, count, found, VXS_MEMORY_HOST));
    CHECK_BYTES(found, expected, count * size);
}

static void any_range_is_written_and_read(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 1001, SIZE = 7 };
    vxs_array *array = test_make_array(device_mesh, COUNT, SIZE, NULL);
    char *expected = random_bytes(0, COUNT * SIZE);
    CHECK_OK(vxs_array_write(array, 0, COUNT, expected, VXS_MEMORY_HOST));
    test_random random = {1};
    for (uint64_t round = 0; round < 12; round++) {
        vxs_memory memory = round % 2 ? VXS_MEMORY_DEVICE : VXS_MEMORY_HOST;
        int32_t start = test_random_int(&random, 0, COUNT - 1);
        size_t count = (size_t)test_random_int(&random, 1, COUNT - start);
        size_t first = (size_t)start;
        memcpy(expected + first * SIZE, random_bytes(round, count * SIZE), count * SIZE);
        test_buffer in =
            test_buffer_create(device_mesh, memory, expected + first * SIZE, count * SIZE);
        CHECK_OK(vxs_array_write(array, first, count, in.data, memory));
        test_buffer out = test_buffer_create(device_mesh, memory, NULL, count * SIZE);
        CHECK_OK(vxs_array_read(array, first / 2, count, out.data, memory));
        CHECK_BYTES(test_buffer_read(out), expected + first / 2 * SIZE, count * SIZE);
    }
    CHECK_OK(vxs_array_write(array, COUNT, 0, expected, VXS_MEMORY_HOST));
    check_contents(array, COUNT, SIZE, expected);
}

static void copies_cross_between_different_cuts(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = test_describe(device_mesh);
    uint64_t counts[VXS_MAX_DEVICES] = {5};
    counts[info.device_count - 1] += info.page_bytes / 4;
    uint64_t count = 5 + info.page_bytes / 4;
    vxs_array *uneven =
        test_make_array(device_mesh, count, 4, &SIZED(vxs_array_options, .counts = counts));
    segments all = array_segments(device_mesh, uneven);
    check_segments(&all, count, 4);
    for (uint32_t device = 0; device < info.device_count; device++) {
        CHECK_EQUAL(all.of[device].count, counts[device]);
    }
    vxs_array *first = test_make_array(device_mesh, count, 4, NULL);
    vxs_array *last = test_make_array(device_mesh, count, 4, NULL);
    const void *expected = random_bytes(2, count * 4);
    CHECK_OK(vxs_array_write(first, 0, count, expected, VXS_MEMORY_HOST));
    CHECK_OK(vxs_array_copy(first, uneven));
    CHECK_OK(vxs_array_copy(uneven, last));
    /* Overwriting a source must wait for the copy that reads it. */
    CHECK_OK(vxs_array_write(uneven, 0, count, test_alloc(count, 4), VXS_MEMORY_HOST));
    check_contents(last, count, 4, expected);
}

static void bad_arrays_are_refused(vxs_device_mesh *device_mesh)
{
    vxs_array *array = test_alloc(1, 1);
    uint64_t counts[VXS_MAX_DEVICES] = {9};
    CHECK_ERROR(vxs_array_create(device_mesh, 10, 0, NULL, &array), VXS_ERROR_ARGUMENT, "");
    CHECK(!array);
    CHECK_ERROR(
        vxs_array_create(device_mesh, 10, 4, &SIZED(vxs_array_options, .counts = counts), &array),
        VXS_ERROR_ARGUMENT, "count");
    CHECK_ERROR(vxs_array_create(device_mesh, 1ULL << 50, 1, NULL, &array), VXS_ERROR_MEMORY, "");
    CHECK_ERROR(vxs_array_create(device_mesh, 1ULL << 61, 8, NULL, &array), VXS_ERROR_MEMORY, "");
    CHECK_ERROR(vxs_array_create(device_mesh, UINT64_MAX, 1, NULL, &array), VXS_ERROR_MEMORY, "");
}

static void bad_ranges_and_copies_are_refused(vxs_device_mesh *device_mesh)
{
    vxs_array *array = test_make_array(device_mesh, 10, 4, NULL);
    int32_t elements[11] = {0};
    CHECK_ERROR(vxs_array_write(array, 0, 11, elements, VXS_MEMORY_HOST), VXS_ERROR_ARGUMENT, "");
    CHECK_ERROR(vxs_array_read(array, 10, 1, elements, VXS_MEMORY_HOST), VXS_ERROR_ARGUMENT, "");
    CHECK_ERROR(vxs_array_read(array, UINT64_MAX, 2, elements, VXS_MEMORY_HOST), VXS_ERROR_ARGUMENT,
                "");
    CHECK_ERROR(vxs_array_write(array, 0, 1, NULL, VXS_MEMORY_HOST), VXS_ERROR_ARGUMENT, "");
    CHECK_ERROR(vxs_array_segment(array, VXS_MAX_DEVICES, &SIZED(vxs_segment, .count = 0)),
                VXS_ERROR_ARGUMENT, "device");
    vxs_device_mesh *other =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    vxs_array *unlike[] = {test_make_array(device_mesh, 9, 4, NULL),
                           test_make_array(device_mesh, 10, 8, NULL),
                           test_make_array(other, 10, 4, NULL)};
    for (size_t i = 0; i < TEST_COUNT(unlike); i++) {
        CHECK_ERROR(vxs_array_copy(array, unlike[i]), VXS_ERROR_ARGUMENT, "");
    }
}

TEST_MAIN(TEST(large_arrays_are_whole_pages_in_one_range), TEST(small_arrays_share_pages),
          TEST(a_channel_is_whole_pages_in_one_range), TEST(any_range_is_written_and_read),
          TEST(copies_cross_between_different_cuts), TEST(bad_arrays_are_refused),
          TEST(bad_ranges_and_copies_are_refused))
