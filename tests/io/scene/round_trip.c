/* Writing 3MF and glTF, and reading them back. */
#include "../trimesh/trimeshes.h"
#include "io/zip_writer.h"

static const char *const all_paths[] = {"a.3mf", "a.glb", "a.gltf"};

/* The first from this one on that the build has, or NULL. */
static const char *const *built_in(const char *const *path)
{
    while (path < all_paths + TEST_COUNT(all_paths) && vxs_file_check_output(*path, NULL)) {
        path++;
    }
    return path < all_paths + TEST_COUNT(all_paths) ? path : NULL;
}

static const char *const *first_path(void)
{
    if (!built_in(all_paths)) {
        test_skip("built without 3MF and glTF");
    }
    return built_in(all_paths);
}

/* A fan of random vertices. Its bounds are symmetric, so that reading chooses the given origin. */
static vxs_trimesh_data make_fan(uint32_t count, float scale, double origin)
{
    test_random random = {count};
    float *positions = test_alloc(count, 3 * sizeof(float));
    float *normals = test_alloc(count, 3 * sizeof(float));
    uint32_t *triangles = test_alloc(count, 3 * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < 3; axis++) {
            double inner = round(test_random_real(&random, -0.75, 0.75) * 0x1p26) * 0x1p-26;
            positions[3 * i + axis] = (float)(i < 2 ? 1.75 * (double)i - 0.875 : inner) * scale;
            triangles[3 * i + axis] = axis ? (uint32_t)(i + axis) : 0;
        }
        normals[3 * i] = (float)cos((double)i);
        normals[3 * i + 2] = (float)sin((double)i);
    }
    return SIZED(vxs_trimesh_data, .vertex_count = count, .triangle_count = count - 2,
                 .origin = {origin, 0, origin != 0 ? -origin : 0}, .positions = positions,
                 .triangles = triangles, .normals = normals);
}

static void check_round_trip(const char *path, vxs_trimesh_data data, vxs_device_mesh *device_mesh)
{
    test_context("%s with %d vertices", path, (int)data.vertex_count);
    data.normals = strstr(path, "3mf") ? NULL : data.normals;
    CHECK_OK(vxs_file_write_trimesh(path, test_keep_trimesh(device_mesh, &data), NULL));
    test_bytes bytes = test_load(path);
    test_record_bytes(bytes.data, bytes.size);
    vxs_trimesh_data read = test_load_trimesh(path, device_mesh);
    test_check_same_data(&read, &data);
}

static void each_reads_back_the_same(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    for (const char *const *path = first_path(); path; path = built_in(path + 1)) {
        check_round_trip(*path, make_fan(9000, 1, 0), device_mesh);
    }
}

static void any_scale_origin_or_emptiness_reads_back_the_same(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    for (const char *const *path = first_path(); path; path = built_in(path + 1)) {
        for (int exponent = -120; exponent <= 120; exponent += 20) {
            check_round_trip(*path, make_fan(40, ldexpf(1, exponent), 0), device_mesh);
        }
        check_round_trip(*path, SIZED(vxs_trimesh_data, .vertex_count = 0), device_mesh);
        check_round_trip(*path, make_fan(2000, 1, 5648349), device_mesh);
        vxs_trimesh_data points = make_fan(9, 1, 0);
        points.triangle_count = 0;
        if (!strstr(*path, "3mf")) {
            check_round_trip(*path, points, device_mesh);
        }
        CHECK_STRING(test_take_warning(), "");
    }
}

/* Welding these by position would give their shared edge four triangles. */
static void solids_that_touch_stay_apart(void)
{
    static const float positions[] = {0, 0, 0, 1, 0, 0, 0, 1,  0, 0, -0.0F, 1,
                                      0, 0, 0, 1, 0, 0, 0, -1, 0, 0, 0,     -1};
    static const uint32_t triangles[] = {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3,
                                         4, 6, 5, 4, 5, 7, 4, 7, 6, 5, 6, 7};
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    for (const char *const *path = first_path(); path; path = built_in(path + 1)) {
        check_round_trip(*path,
                         SIZED(vxs_trimesh_data, .vertex_count = 8, .triangle_count = 8,
                               .positions = positions, .triangles = triangles),
                         device_mesh);
    }
}

static void check_cancelling(const char *path, const vxs_trimesh *trimesh)
{
    test_watcher watcher = {.cancel_at = 3};
    vxs_write_options writing = SIZED(vxs_write_options, .progress = {test_watch, &watcher});
    vxs_read_options reading = SIZED(vxs_read_options, .progress = writing.progress);
    size_t entries = test_count_folder_entries();
    CHECK_ERROR(vxs_file_write_trimesh(path, trimesh, &writing), VXS_ERROR_CANCELLED, "");
    CHECK_EQUAL(test_count_folder_entries(), entries);
    watcher = (test_watcher){0};
    CHECK_OK(vxs_file_write_trimesh(path, trimesh, &writing));
    CHECK(watcher.saw_middle && !watcher.was_misled && watcher.latest == 1);
    vxs_device_mesh *device_mesh = vxs_trimesh_device_mesh(trimesh);
    for (uint64_t report = 2; report < 6; report++) {
        watcher = (test_watcher){.cancel_at = report};
        CHECK_ERROR(test_try_trimesh_with(path, device_mesh, &reading, NULL), VXS_ERROR_CANCELLED,
                    "cancelled");
    }
    watcher = (test_watcher){0};
    CHECK_OK(test_try_trimesh_with(path, device_mesh, &reading, NULL));
    CHECK(watcher.saw_middle && !watcher.was_misled && watcher.latest == 1);
}

static void long_files_can_be_cancelled_and_do_not_depend_on_threads(void)
{
    test_enter_folder();
    vxs_trimesh_data data = make_fan(70000, 1, 0);
    data.normals = NULL;
    vxs_trimesh *trimesh = test_keep_trimesh(test_cpu(1), &data);
    for (const char *const *path = first_path(); path; path = built_in(path + 1)) {
        test_context("%s", *path);
        check_cancelling(*path, trimesh);
        test_bytes first = test_load(*path);
        check_round_trip(*path, data, test_cpu(7));
        CHECK_EQUAL(test_load(*path).size, first.size);
        CHECK_BYTES(test_load(*path).data, first.data, first.size);
    }
}

/* The part only claims its size, and a reader that finds it there has read zip64's records. */
static void a_part_past_4_gib_gets_zip64(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    if (vxs_file_check_input(".3mf", NULL) != VXS_OK) {
        test_skip("built without 3MF");
    }
    vxsi_sink sink = vxsi_sink_in_memory();
    vxsi_zip_writer zip = {.sink = &sink, .level = 1};
    CHECK_OK(vxsi_zip_begin_part(&zip, "3D/3dmodel.model"));
    CHECK_OK(vxsi_zip_append(&zip, "<model/>"));
    vxsi_zip_count(&zip, (vxsi_zip_sum){.size = UINT64_C(5) << 30});
    CHECK_OK(vxsi_zip_end_part(&zip));
    CHECK_OK(vxsi_zip_finish(&zip));
    test_save("a.3mf", sink.memory, sink.size);
    vxsi_sink_close(&sink);
    CHECK_ERROR(test_try_trimesh("a.3mf", device_mesh, NULL), VXS_ERROR_FORMAT, "5368709128 bytes");
}

TEST_MAIN(TEST(each_reads_back_the_same),
          TEST_PLAIN(any_scale_origin_or_emptiness_reads_back_the_same),
          TEST_PLAIN(solids_that_touch_stay_apart),
          TEST_PLAIN(long_files_can_be_cancelled_and_do_not_depend_on_threads),
          TEST_PLAIN(a_part_past_4_gib_gets_zip64))
