/* Files of many pieces, which threads read at once, with records that lie across the cuts. */
#include "trimeshes.h"

#include <stdarg.h>

/* A ladder of unit squares. Every third rung is whole, and the others are two triangles. */
enum { RUNGS = 12000, VERTICES = 2 * (RUNGS + 1), TRIANGLES = 2 * RUNGS };

static const uint32_t QUAD[] = {0, 1, 3, 2}, HALVES[] = {0, 1, 3, 0, 3, 2};

static vxs_trimesh_data ladder(void)
{
    float *positions = test_alloc(VERTICES, 3 * sizeof(float));
    uint32_t *triangles = test_alloc(TRIANGLES, 3 * sizeof(uint32_t));
    for (size_t i = 0; i < VERTICES; i++) {
        positions[3 * i] = (float)(i >> 1);
        positions[3 * i + 1] = (float)(i & 1);
    }
    for (uint32_t i = 0; i < 3 * TRIANGLES; i++) {
        triangles[i] = i / 6 * 2 + HALVES[i % 6];
    }
    return SIZED(vxs_trimesh_data, .vertex_count = VERTICES, .triangle_count = TRIANGLES,
                 .positions = positions, .triangles = triangles);
}

typedef struct draft {
    char *start, *end;
} draft;

static draft begin_draft(void)
{
    char *start = test_alloc(RUNGS, 256);
    return (draft){start, start};
}

__attribute__((format(printf, 2, 3))) static void add(draft *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    file->end += vsprintf(file->end, format, arguments);
    va_end(arguments);
}

static void check_draft(const char *path, draft file, vxs_trimesh_data expected,
                        vxs_device_mesh *device_mesh)
{
    test_context("%s", path);
    test_save(path, file.start, (size_t)(file.end - file.start));
    vxs_trimesh_data data = test_load_trimesh(path, device_mesh);
    test_check_same_data(&data, &expected);
}

/* Vertices come just before their faces, which count back to them. Some are NaN. */
static void obj_with_continued_lines(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    draft file = begin_draft();
    add(&file, "v 0 0 0\nv 0 1 0\nvn 0 0 1\n");
    for (int i = 1; i <= RUNGS; i++) {
        add(&file, "v nan 0 0\r\nv %d \\\r\n0 \\\r\n0\r\nv %d 1 0\r\nvn 0 0 1\r\n", i, i);
        add(&file, "%s",
            i % 3 ? "f -5//-1 -4//1 -1//1\nf -5//1 \\\n-1//-1 \\\n-2//1\n"
                  : "f -5//1 \\\n-4//1 -1//-1 -2//1\n");
    }
    vxs_trimesh_data expected = ladder();
    float *normals = test_alloc(VERTICES, 3 * sizeof(float));
    for (size_t i = 0; i < VERTICES; i++) {
        normals[3 * i + 2] = 1;
    }
    expected.normals = normals;
    check_draft("a.obj", file, expected, device_mesh);
}

static void add_value(draft *file, int value, size_t size, const char *after)
{
    if (after) {
        add(file, "%d%s", value, after);
    } else {
        file->end = mempcpy(file->end, &value, size);
    }
}

/* after is what follows each value as text, or NULL for binary. */
static void add_rows(draft *file, const char *after)
{
    for (int i = 0; i < VERTICES; i++) {
        add_value(file, i / 2, 2, after);
        add_value(file, i % 2, 2, after);
        add_value(file, 0, 2, after ? "\n" : NULL);
    }
    for (int i = 0; i < RUNGS; i++) {
        int corners = i % 3 ? 3 : 4;
        for (int k = 0; k < (i % 3 ? 6 : 4); k++) {
            if (k % corners == 0) {
                add_value(file, corners, 1, after);
            }
            const char *ending = after && k % corners == corners - 1 ? "\n\n" : after;
            add_value(file, 2 * i + (int)(i % 3 ? HALVES[k] : QUAD[k]), 4, ending);
        }
    }
}

static void ply_and_off_with_uneven_rows(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    enum { FACES = RUNGS / 3 * 5 };
    static const char *const afters[] = {" ", "\n", NULL};
    for (size_t i = 0; i < TEST_COUNT(afters); i++) {
        draft file = begin_draft();
        add(&file,
            "ply\nformat %s 1.0\nelement vertex %d\nproperty short x\nproperty short y\nproperty "
            "short z\nelement face %d\nproperty list uchar int vertex_indices\nend_header\n",
            afters[i] ? "ascii" : "binary_little_endian", VERTICES, FACES);
        add_rows(&file, afters[i]);
        check_draft("a.ply", file, ladder(), device_mesh);
    }
    draft file = begin_draft();
    add(&file, "OFF\n%d %d 0\n", VERTICES, FACES);
    add_rows(&file, " ");
    check_draft("a.off", file, ladder(), device_mesh);
}

static void csv_with_cells_of_two_lines(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    draft file = begin_draft();
    add(&file, "note,z,y,x\n");
    for (int i = 0; i < VERTICES; i++) {
        add(&file, "\"a note that goes on\n7\",0,%d,%d\n", i % 2, i / 2);
    }
    vxs_trimesh_data expected = ladder();
    expected.triangle_count = 0;
    check_draft("a.csv", file, expected, device_mesh);
}

/* Corners are drawn at random from a pool, and numbered here by their first use. */
static vxs_trimesh_data draw_soup(uint32_t triangle_count, int32_t pool)
{
    test_random random = {7};
    uint32_t *numbers = test_alloc((size_t)pool, sizeof *numbers), count = 0;
    uint32_t *corners = test_alloc(triangle_count, 3 * sizeof *corners);
    float *positions = test_alloc((size_t)pool, 3 * sizeof *positions);
    for (size_t i = 0; i < 3 * (size_t)triangle_count; i++) {
        int32_t drawn = test_random_int(&random, 0, pool - 1);
        if (!numbers[drawn]) {
            const float position[3] = {(float)(drawn & 63), (float)(drawn >> 6 & 63),
                                       (float)(drawn >> 12)};
            memcpy(positions + 3 * (size_t)count, position, sizeof position);
            numbers[drawn] = ++count;
        }
        corners[i] = numbers[drawn] - 1;
    }
    return SIZED(vxs_trimesh_data, .vertex_count = count, .triangle_count = triangle_count,
                 .positions = positions, .triangles = corners);
}

/* The larger pool has more vertices than the welder expects, so its table grows. */
static void stl_vertices_are_numbered_by_first_use(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    for (int i = 0; i < 3; i++) {
        test_form form = {"a.stl", i ? VXS_ENCODING_BINARY : VXS_ENCODING_TEXT,
                          VXS_HOLDS_TRIANGLES};
        vxs_trimesh_data soup = draw_soup(i ? 100000 : 25000, i == 2 ? 1 << 20 : 5000);
        CHECK_OK(test_write_form(&form, test_keep_trimesh(device_mesh, &soup)));
        vxs_trimesh_data data = test_load_trimesh(form.path, device_mesh);
        test_check_same_data(&data, &soup);
    }
}

/* Each of these faults is found by an earlier pass than the one before it. */
static void the_first_bad_line_is_named_by_any_threads(void)
{
    static const char *const faults[] = {"f 1 2 0", "v 1 x 3", "f 1 2"};
    static const char *const words[] = {"line 15001: the index 0", "line 30001: \"x\"",
                                        "line 45001: a face needs"};
    test_enter_folder();
    for (int first = 0; first < 3; first++) {
        draft file = begin_draft();
        for (int i = 0; i < 60000; i++) {
            bool is_bad = i % 15000 == 0 && i / 15000 > first;
            add(&file, "%s\n", is_bad ? faults[i / 15000 - 1] : "v 1.25 2.25 3.25");
        }
        test_save("a.obj", file.start, (size_t)(file.end - file.start));
        for (uint32_t threads = 1; threads < 8; threads += 6) {
            CHECK_ERROR(test_try_trimesh("a.obj", test_cpu(threads), NULL), VXS_ERROR_FORMAT,
                        words[first]);
        }
    }
}

static void drop_device_mesh(void *device_mesh)
{
    vxs_device_mesh_release(device_mesh);
}

static vxs_status read_within(const char *path, uint64_t max_memory)
{
    vxs_device_mesh *limited = NULL;
    CHECK_OK(vxs_device_mesh_create(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU,
                                           .threads = 1, .max_memory = max_memory),
                                    &limited));
    test_defer(drop_device_mesh, limited);
    return test_try_trimesh(path, limited, NULL);
}

/* Each trimesh would fit in the lower limit, but not with what reading it holds on the host. */
static void host_buffers_count_against_the_memory_limit(void)
{
    enum { SIZE = 3 << 20 };
    test_enter_folder();
    char *text = test_alloc(SIZE, 1);
    for (size_t i = 0; i < SIZE; i++) {
        text[i] = "1 2 3\n"[i % 6];
    }
    test_save("a.xyz", text, SIZE);
    CHECK_ERROR(read_within("a.xyz", 10 << 20), VXS_ERROR_MEMORY, "under the memory limit");
    CHECK_OK(read_within("a.xyz", 24 << 20));
    test_save("a.obj", memset(text, '#', SIZE), SIZE);
    CHECK_ERROR(read_within("a.obj", 2 << 20), VXS_ERROR_MEMORY, "under the memory limit");
    CHECK_OK(read_within("a.obj", 8 << 20));
}

TEST_MAIN(TEST(obj_with_continued_lines), TEST_LARGE(ply_and_off_with_uneven_rows),
          TEST_LARGE(csv_with_cells_of_two_lines),
          TEST_LARGE(stl_vertices_are_numbered_by_first_use),
          TEST_PLAIN(the_first_bad_line_is_named_by_any_threads),
          TEST_PLAIN(host_buffers_count_against_the_memory_limit))
