/* Writing triangles and points, and reading them back. */
#include "trimeshes.h"

#include <locale.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* A strip whose vertices are distinct and first used in order, as STL needs. Its bounds are
 * symmetric, so that reading chooses the origin that it is given. */
static vxs_trimesh_data make_strip(uint32_t count, float scale, double origin)
{
    test_random random = {count};
    float *positions = test_alloc(count, 3 * sizeof(float));
    float *normals = test_alloc(count, 3 * sizeof(float));
    float *radii = test_alloc(count, sizeof(float));
    uint32_t *triangles = test_alloc(count, 3 * sizeof(uint32_t));
    for (uint32_t i = 0; i < 3 * count; i++) {
        double position = round(test_random_real(&random, -1, 1) * 0x1p26) * 0x1p-26;
        positions[i] = (i < 3 ? -0.875F : i < 6 ? 0.875F : (float)(0.75 * position)) * scale;
        normals[i] =
            (float)ldexp(test_random_real(&random, -1, 1), test_random_int(&random, -24, 1));
        radii[i / 3] = (float)ldexp(fabs(position), test_random_int(&random, -150, 127));
        triangles[i] = i / 3 + i % 3;
    }
    return SIZED(vxs_trimesh_data, .vertex_count = count, .triangle_count = count - 2,
                 .origin = {origin, 0, origin != 0 ? -origin : 0}, .positions = positions,
                 .triangles = triangles, .normals = normals, .radii = radii);
}

/* Leaves out what the format cannot hold. */
static void check_round_trip(const test_form *form, vxs_trimesh_data data,
                             vxs_device_mesh *device_mesh)
{
    bool is_stl = form->holds == VXS_HOLDS_TRIANGLES, is_xyz = form->holds == VXS_HOLDS_POINTS;
    data.triangle_count = is_xyz ? 0 : data.triangle_count;
    data.radii = is_xyz || strstr(form->path, ".ply") ? data.radii : NULL;
    if (strstr(form->path, ".pts")) {
        data.normals = data.radii = NULL;
    }
    CHECK_OK(test_write_form(form, test_keep_trimesh(device_mesh, &data)));
    test_bytes bytes = test_load(form->path);
    test_record_bytes(bytes.data, bytes.size);
    vxs_trimesh_data read = test_load_trimesh(form->path, device_mesh);
    data.normals = is_stl ? NULL : data.normals;
    test_check_same_data(&read, &data);
}

static void every_form_reads_back_the_same(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    for (const test_form *form = test_forms; form < test_forms + TEST_FORMS; form++) {
        check_round_trip(form, make_strip(50, 1, 0), device_mesh);
    }
}

static void any_scale_origin_or_emptiness_reads_back_the_same(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    for (const test_form *form = test_forms; form < test_forms + TEST_FORMS; form++) {
        for (int exponent = -120; exponent <= 120; exponent += 20) {
            check_round_trip(form, make_strip(40, ldexpf(1, exponent), 0), device_mesh);
        }
        check_round_trip(form, SIZED(vxs_trimesh_data, .vertex_count = 0), device_mesh);
        if (strcmp(form->path, "binary.stl") != 0) {
            check_round_trip(form, make_strip(200, 1, 5648349), device_mesh);
        }
        vxs_trimesh_data points = make_strip(9, 1, 0);
        points.triangle_count = 0;
        if (form->holds & VXS_HOLDS_POINTS) {
            check_round_trip(form, points, device_mesh);
        }
        CHECK_STRING(test_take_warning(), "");
    }
}

/* Reading moves the origin to these vertices, and would see any digits that were left out. */
static void far_floats_without_an_origin_stay_in_place(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    static const float positions[] = {1000.1F, 0, 0, 1000.7F, 0, 0, 1000.3F, 0.9F, 0};
    static const uint32_t triangle[] = {0, 1, 2};
    for (const test_form *form = test_forms; form->holds & VXS_HOLDS_TRIANGLES; form++) {
        vxs_trimesh_data data = SIZED(vxs_trimesh_data, .vertex_count = 3, .triangle_count = 1,
                                      .positions = positions, .triangles = triangle);
        CHECK_OK(test_write_form(form, test_keep_trimesh(device_mesh, &data)));
        data = test_load_trimesh(form->path, device_mesh);
        for (int i = 0; i < 9; i++) {
            CHECK_EXACT(data.origin[i % 3] + data.positions[i], positions[i]);
        }
    }
}

static void check_exact_files(vxs_device_mesh *device_mesh)
{
    static const float positions[] = {0, -0.0F, 0.1F, 1500, 0, 0.1F, 0, 1.25e-7F, 0.1F};
    static const uint32_t triangle[] = {0, 1, 2};
#define ROWS "0 -0 0.1\n1500 0 0.1\n0 1.25e-07 0.1\n"
#define PLY_HEADER                                                                                 \
    " 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"               \
    "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
#define BYTES(text)                                                                                \
    {                                                                                              \
        text, sizeof text - 1                                                                      \
    }
    static const struct {
        const char *bytes;
        size_t size;
    } starts[TEST_FORMS] = {
        BYTES("# 3 vertices, 1 triangles\nv 0 -0 0.1\nv 1500 0 0.1\nv 0 1.25e-07 0.1\nf 1 2 3\n"),
        BYTES("OFF\n3 1 0\n" ROWS "3 0 1 2\n"),
        BYTES("ply\nformat ascii" PLY_HEADER ROWS "3 0 1 2\n"),
        BYTES("ply\nformat binary_little_endian" PLY_HEADER "\0\0\0\0\0\0\0\x80\xCD\xCC\xCC\x3D"),
        BYTES("ply\nformat binary_big_endian" PLY_HEADER "\0\0\0\0\x80\0\0\0\x3D\xCC\xCC\xCD"),
        BYTES(
            "solid voxspan\nfacet normal 0 0 1\n outer loop\n  vertex 0 -0 0.1\n"
            "  vertex 1500 0 0.1\n  vertex 0 1.25e-07 0.1\n endloop\nendfacet\nendsolid voxspan\n"),
        BYTES("Binary STL from Voxspan\0"),
        BYTES(ROWS),
        BYTES("x,y,z\n0,-0,0.1\n1500,0,0.1\n"),
        BYTES("x\ty\tz\n0\t-0\t0.1\n"),
        BYTES("3\n" ROWS)};
    for (size_t i = 0; i < TEST_FORMS; i++) {
        check_round_trip(&test_forms[i],
                         SIZED(vxs_trimesh_data, .vertex_count = 3, .triangle_count = 1,
                               .positions = positions, .triangles = triangle),
                         device_mesh);
        test_bytes bytes = test_load(test_forms[i].path);
        CHECK(bytes.size >= starts[i].size);
        CHECK_BYTES(bytes.data, starts[i].bytes, starts[i].size);
    }
}

static void files_have_the_expected_bytes(void)
{
    check_exact_files(test_begin_trimesh_case());
}

static void restore_locale(void *unused)
{
    (void)unused;
    setlocale(LC_NUMERIC, "C");
    unsetenv("LOCPATH");
}

static void the_hosts_locale_changes_nothing(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    static const char source[] = "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\n"
                                 "grouping 3\nEND LC_NUMERIC\n";
    test_save("source", source, strlen(source));
    char *const command[] = {"localedef", "--quiet", "-c", "-i", "./source", "./comma", NULL};
    pid_t child = 0;
    if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) == 0) {
        waitpid(child, NULL, 0);
    }
    char folder[4096];
    CHECK(getcwd(folder, sizeof folder) && setenv("LOCPATH", folder, 1) == 0);
    test_defer(restore_locale, folder);
    if (!setlocale(LC_NUMERIC, "comma")) {
        test_skip("localedef cannot make a locale here");
    }
    check_exact_files(device_mesh);
    CHECK_EXACT(test_parse_trimesh("a.xyz", ".5 1 2", device_mesh).origin[0], 0.5);
    CHECK_STRING(localeconv()->decimal_point, ",");
}

static void losses_are_warned_of(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    vxs_trimesh_data data = make_strip(9, 1, 0);
    CHECK_OK(vxs_file_write_trimesh("a.obj", test_keep_trimesh(device_mesh, &data), NULL));
    CHECK(strstr(test_take_warning(), "a.obj: the radii are left out"));
    data.radii = NULL;
    vxs_trimesh_data points = data;
    points.triangle_count = 0;
    CHECK_OK(vxs_file_write_trimesh("a.pts", test_keep_trimesh(device_mesh, &points), NULL));
    CHECK(strstr(test_take_warning(), "a.pts: the normals are left out"));
    data.origin[0] = 3;
    CHECK_OK(vxs_file_write_trimesh("a.stl", test_keep_trimesh(device_mesh, &data), NULL));
    CHECK_STRING(test_take_warning(), "");
    data.origin[0] = 5648349;
    CHECK_OK(vxs_file_write_trimesh("a.stl", test_keep_trimesh(device_mesh, &data), NULL));
    CHECK(strstr(test_take_warning(), "encoding=text"));
    data.origin[0] = 1e39;
    CHECK_ERROR(vxs_file_write_trimesh("a.stl", test_keep_trimesh(device_mesh, &data), NULL),
                VXS_ERROR_RANGE, "too large");
}

static void a_format_takes_only_what_it_holds(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    uint32_t holds = 0;
    for (const test_form *form = test_forms; form < test_forms + TEST_FORMS; form++) {
        CHECK_OK(vxs_file_format_holds(form->path, &holds));
        CHECK_EQUAL(holds & ~(uint32_t)VXS_HOLDS_LINES, form->holds);
    }
    CHECK(vxs_file_format_holds("a.vdb", &holds) == VXS_OK &&
          holds == (VXS_HOLDS_GRIDS | VXS_HOLDS_POINTS));
    CHECK_ERROR(vxs_file_format_holds("a.fbx", &holds), VXS_ERROR_ARGUMENT, ".obj .ply .stl");

    vxs_grid *grid = test_model_grid(test_one_voxel_model("a"), device_mesh);
    vxs_trimesh_data data = make_strip(4, 1, 0);
    vxs_trimesh *triangles = test_keep_trimesh(device_mesh, &data);
    data.triangle_count = 0;
    CHECK_ERROR(vxs_file_write_grids("a.obj", 1, &grid, NULL), VXS_ERROR_ARGUMENT, "not grids");
    CHECK_ERROR(
        vxs_file_write_trimesh("a.vdb", triangles, NULL), VXS_ERROR_ARGUMENT,
        "a.vdb: .vdb holds grids or points, not triangles; the formats for those are: .obj .ply");
    CHECK_ERROR(vxs_file_write_trimesh("a.xyz", triangles, NULL), VXS_ERROR_ARGUMENT,
                "holds points, not triangles");
    CHECK_ERROR(vxs_file_write_trimesh("a.stl", test_keep_trimesh(device_mesh, &data), NULL),
                VXS_ERROR_ARGUMENT, "holds triangles, not points");
    CHECK_EQUAL(test_count_folder_entries(), 0);

    CHECK_OK(vxs_file_write_grids("a.vdb", 1, &grid, NULL));
    CHECK_ERROR(test_try_trimesh("a.vdb", device_mesh, NULL), VXS_ERROR_ARGUMENT, "holds grids");
    CHECK_OK(vxs_file_write_trimesh("a.ply", triangles, NULL));
    CHECK_EQUAL(vxs_file_grid_count(test_open("a.ply")), 0);
    CHECK_ERROR(vxs_file_read_grid(test_open("a.ply"), 0, device_mesh, NULL, &grid),
                VXS_ERROR_ARGUMENT,
                "holds triangles or points, not grids; vxs_file_read_trimesh reads those");
}

#define CHECK_REFUSED(path, option, words)                                                         \
    CHECK_ERROR(vxs_file_check_output(path, &SIZED(vxs_write_options, option)),                    \
                VXS_ERROR_ARGUMENT, words)

static void options_that_a_format_cannot_honour_are_refused(void)
{
    CHECK_REFUSED("a.obj", .encoding = VXS_ENCODING_BINARY, ".obj has no binary encoding");
    CHECK_REFUSED("a.stl", .encoding = VXS_ENCODING_BIG_ENDIAN, "no big-endian encoding");
    CHECK_REFUSED("a.vdb", .encoding = VXS_ENCODING_TEXT, "no text encoding");
    CHECK_REFUSED("a.ply", .encoding = (vxs_encoding)4, "not an encoding");
    CHECK_REFUSED("a.ply", .codec = VXS_CODEC_ZIP, "no codec");
    CHECK_REFUSED("a.ply", .half = VXS_HALF_YES, "no half storage");
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(vxs_file_check_output("a.xyz", &SIZED(vxs_write_options, .metadata = metadata)));
    CHECK_OK(vxs_metadata_set(
        metadata,
        &(vxs_metadata_entry){.name = "author", .type = "string", .value = "me", .size = 2}));
    CHECK_REFUSED("a.xyz", .metadata = metadata, "no metadata");
}

static void check_watched(const test_watcher *watcher)
{
    CHECK(watcher->saw_middle && !watcher->was_misled && watcher->latest == 1);
}

static void long_files_report_progress_and_can_be_cancelled(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(1), *threaded = test_cpu(7);
    vxs_trimesh_data data = make_strip(90000, 1, 0);
    data.normals = data.radii = NULL;
    vxs_trimesh *trimesh = test_keep_trimesh(device_mesh, &data), *read = NULL;
    static const char *const paths[] = {"a.obj", "a.ply", "a.stl"};
    for (size_t i = 0; i < TEST_COUNT(paths); i++) {
        test_context("%s", paths[i]);
        test_watcher watcher = {.cancel_at = 3};
        vxs_write_options writing = SIZED(vxs_write_options, .progress = {test_watch, &watcher});
        vxs_read_options reading = SIZED(vxs_read_options, .progress = writing.progress);
        CHECK_ERROR(vxs_file_write_trimesh(paths[i], trimesh, &writing), VXS_ERROR_CANCELLED, "");
        CHECK_EQUAL(test_count_folder_entries(), i);
        watcher = (test_watcher){0};
        CHECK_OK(vxs_file_write_trimesh(paths[i], trimesh, &writing));
        check_watched(&watcher);

        vxs_file *file = test_open(paths[i]);
        watcher = (test_watcher){.cancel_at = 4};
        CHECK_ERROR(vxs_file_read_trimesh(file, device_mesh, &reading, &read), VXS_ERROR_CANCELLED,
                    "cancelled");
        watcher = (test_watcher){0};
        CHECK_OK(vxs_file_read_trimesh(file, threaded, &reading, &read));
        check_watched(&watcher);
        test_bytes first = test_load(paths[i]);
        vxs_status status = vxs_file_write_trimesh(paths[i], read, NULL);
        vxs_trimesh_release(read);
        test_bytes second = test_load(paths[i]);
        CHECK(status == VXS_OK && second.size == first.size);
        CHECK_BYTES(second.data, first.data, first.size);
        vxs_trimesh_data loaded = test_load_trimesh(paths[i], device_mesh);
        test_check_same_data(&loaded, &data);
    }
}

TEST_MAIN(TEST(every_form_reads_back_the_same),
          TEST_PLAIN(any_scale_origin_or_emptiness_reads_back_the_same),
          TEST_PLAIN(far_floats_without_an_origin_stay_in_place),
          TEST_PLAIN(files_have_the_expected_bytes), TEST_PLAIN(the_hosts_locale_changes_nothing),
          TEST_PLAIN(losses_are_warned_of), TEST_PLAIN(a_format_takes_only_what_it_holds),
          TEST_PLAIN(options_that_a_format_cannot_honour_are_refused),
          TEST_PLAIN(long_files_report_progress_and_can_be_cancelled))
