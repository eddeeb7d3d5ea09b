/* Files of triangles and points, as other programs and people write them. */
#include "trimeshes.h"

#include <stdlib.h>

#define BOM "\xEF\xBB\xBF"
#define PLY_XYZ "property float x\nproperty float y\nproperty float z\n"
#define PLY_FACES "element face 2\nproperty list uchar int vertex_indices\n"
#define CORNERS "0 0 0\n1.5 0 0\n1.5 2 0\n0 2 -0.25\n"
#define OBJ_CORNERS "v 0 0 0\nv 1.5 0 0\nv 1.5 2 0\nv 0 2 -0.25\n"
#define FACET_1 "outer loop\nvertex 0 0 0\nvertex 1.5 0 0\nvertex 1.5 2 0\nendloop\nendfacet\n"
#define FACET_2 "outer loop\nvertex -0 0 0\nvertex 1.5 2 0\nvertex 0 2 -.25\nendloop\nendfacet\n"

static const float POSITIONS[] = {0, 0, 0, 1.5F, 0, 0, 1.5F, 2, 0, 0, 2, -0.25F};
static const uint32_t TRIANGLES[] = {0, 1, 2, 0, 2, 3};
static const float NORMALS[] = {0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 0, 1};
static const float RADII[] = {1, 0.5F, 0, 3};

typedef struct sample {
    const char *path, *text;
} sample;

static vxs_trimesh_data expect(uint64_t triangles, const float *normals, const float *radii)
{
    return SIZED(vxs_trimesh_data, .vertex_count = 4, .triangle_count = triangles,
                 .positions = POSITIONS, .triangles = TRIANGLES, .normals = normals,
                 .radii = radii);
}

/* Each sample is also tried with a byte-order mark, other line endings, and none at the end. */
static void check_samples(const sample *samples, size_t count, vxs_trimesh_data expected)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    static const char *const endings[] = {"\n", "\r\n", "\r", " \t\r\r\n"};
    for (size_t i = 0; i < count * 2 * TEST_COUNT(endings); i++) {
        const sample *chosen = &samples[i % count];
        bool marked = i / count % 2;
        char *text = test_alloc(strlen(chosen->text) + 1, 5),
             *end = stpcpy(text, marked ? BOM : "");
        size_t ending = i / count / 2;
        for (const char *at = chosen->text; *at && (at[1] || !marked); at++) {
            bool continued = at > chosen->text && at[-1] == '\\';
            end = *at == '\n' ? stpcpy(end, endings[continued ? ending % 3 : ending])
                              : mempcpy(end, at, 1);
        }
        vxs_trimesh_data data = test_parse_trimesh(chosen->path, text, device_mesh);
        test_check_same_data(&data, &expected);
        CHECK_STRING(test_take_warning(), "");
    }
}

static void triangles_read_alike_however_they_are_written(void)
{
    static const sample samples[] = {
        {"a.obj", OBJ_CORNERS "f 1 2 3\nf 1 3 4\n"},
        {"a.OBJ", "V 0 0 0 1\n v\t+1.5 0. 0e0 .2 .3 .4\nv 15E-1 2 0\nF -3 -2 -1\nv 0 2 -.25\n"
                  "f -4/1 -2/1 -1/1 # last\n"},
        {"a.obj", "# C:\\parts\\\nmtllib C:\\parts\\\nv 0 0 \\\n0\ng one \\\n 2\nv 1.5\\\n0 0\n"
                  "v 1.5 2 0\no x\ns off\nvt 0 0\nl 1 2\n" BOM "v 0 2 -0.25\nf 1 2 \\\n3 \\\n 4\n"},
        {"a.obj", "f 1// 2// 3//\nf 1 3 4\n" OBJ_CORNERS},
        {"a.obj", "v 0 0 0\nv 1,5 0 0\nv 1,500 2 0\nv 0 2 -0,25\nf 1 2 3 4\n"},
        {"a.obj", OBJ_CORNERS "vn 0 0 1\nvn 0 1 0\nf 1//1 2//1 3//1\nf 1//2 3//2 4//2\n"},
        {"a.obj",
         "vn -1.#IND00 -1.#IND 1.#QNAN\nvt 1.#QNAN 0\n" OBJ_CORNERS "f 1 2 3#1\nf 1 3 4\n"},
        {"a.ply", "ply\nformat ascii 1.0\nelement vertex 4\n" PLY_XYZ PLY_FACES
                  "end_header\n0\n0\n0\n1.5 0\n\n0\n1.5\n2 0\n0 2 -0.25\n3 0\n1 2\n3 0 2 3\n"},
        {"a.off", "OFF\n4 2 5\n" CORNERS "3 0 1 2\n3 0 2 3\n"},
        {"a.off", "# first\noff4 2\n\n" CORNERS "4 0 1 2 3 1 0 0 # red\n2 0 1\n\n"},
        {"a.off",
         "COFF 4 1 0\n0 0 0 9 9 9\n1.5 0 0 9 9 9\n1.5 2 0 9 9 9\n0 2 -.25 9 9 9\n4 0 1 2 3\n"},
        {"a.off", "4 1 0\n" CORNERS "4 0 1 2 3\n"},
        {"a.ply", "ply\nformat ascii 1.0\nelement vertex 4\n" PLY_XYZ PLY_FACES
                  "end_header\n" CORNERS "3 0 1 2\n3\n0 2 3\n"},
        {"a.ply", "PLY\nFORMAT ASCII 1.0\nMade by hand\nelement nothing 99999999999\n"
                  "element face 1\nproperty list uint8 float32 texcoord\ncomment end_header\n"
                  "property list int32 uint32 vertex_index\nproperty char flags\nobj_info x\n"
                  "element vertex 4\nproperty double Z\nproperty list uchar int w\n"
                  "property int y\nproperty float nx\nproperty float x\nelement other 1\n"
                  "property int x\nend_header\n2 .5 .5 4 0 1 2 3 -1\n0 1 7 0 nan 0\n0 1 7 0 1 1.5\n"
                  "0 1 7 2 1 1.5\n-0.25 1 7 2 1 0\n5\n"},
        {"a.stl",
         "solid\nfacet normal 0 0 1\n" FACET_1 "facet normal nan -1.#IND 0\n" FACET_2 "endsolid\n"},
        {"a.stl",
         "  solid a facet\nfacet\n" FACET_1 "endsolid a\nsolid empty\nendsolid\n"
         "SOLID B\nCOLOR 1 0 0\nFACET NORMAL 0 0 0 OUTER LOOP VERTEX 0 0 0 VERTEX 1.5 2 0\n"
         "VERTEX 0 2 -2.5E-001\nEND LOOP\nEND FACET\nEND SOLID B\n"},
    };
    check_samples(samples, TEST_COUNT(samples), expect(2, NULL, NULL));
}

static void points_read_alike_however_they_are_written(void)
{
    static const sample samples[] = {
        {"a.obj", OBJ_CORNERS "p 1 2 3 4\n"},
        {"a.off", "OFF\n4 0 0\n" CORNERS},
        {"a.ply", "ply\nformat ascii 1.0\nelement vertex 4\n" PLY_XYZ "end_header\n" CORNERS},
        {"a.xyz", CORNERS},
        {"a.xyz", "4\n# scan 1 of 2, 3 4 5\n\n" CORNERS "# end\n"},
        {"a.xyz", "3D scan 2024\nX [m]\tY [m]\tZ [m]\n0\t0\t0\n1.5\t0\t0\n1.5\t2\t0\n0\t2\t-.25\n"},
        {"a.xyz", "0,0,0,9\n1.5, 0, 0, 9\n1.5 ,2 ,0 ,9,\n,,,\n0,2,-0.25,9\n"},
        {"a.xyz", "0, 0, 0\n1.5, 0, 0\n1.5, 2, 0\n0, 2, -0.25\n"},
        {"a.xyz", "sep=;\nx;y;z\n0;0;0\n1,5;0;0\n1,5;2;0\n0;2;-0,25\n"},
        {"a.xyz", "0,0 0,0 0,0\n1,5 0 0\n1,5 2 0\n0 2 -0,25\n"},
        {"a.xyz", "\"x\",\"y\",\"z\"\n\"0\",0,0\n\"1,5\",0,0\n\"1,5\",2,0\n0,2,\"-0,25\"\n"},
        {"a.xyz", "Id,Northing (m),Easting (m),Z,R,Note\n1,0,0,0,255,\"a, b\"\n2,0,1.5,0,255,\n"
                  "3,2,1.5,0,,\n4,2,0,-0.25,255,c\n"},
        {"a.xyz", "//Z,Y,X\n0,0,0\n0,0,1.5\n0,2,1.5\n-.25,2,0\n"},
        {"a.xyz",
         "# rows of x y z with no radius\n0 0 0 old tree\n1.5 0 0\n1.5 2 0 # 7\n0 2 -.25\n"},
        {"a.xyz", "4\nwater\nO 0 0 0\nH 1.5 0 0\nH 1.5 2 0\nH 0 2 -0.25\n"},
    };
    check_samples(samples, TEST_COUNT(samples), expect(0, NULL, NULL));
}

static void normals_and_radii_of_vertices_are_kept(void)
{
    static const sample faces[] = {
        {"a.obj", OBJ_CORNERS "vn 1 0 0\nvn 0 1 0\nvn 0 0 1\nvn 0 0 1\n"
                              "f 1/9/3 2/9/2 3/9/1\nf 1//-1 3//1 4//3\n"},
        {"a.off", "STCNOFF\n4 1 0\n0 0 0 0 0 1 9\n1.5 0 0 0 1 0 9\n1.5 2 0 1 0 0 9\n"
                  "0 2 -.25 0 0 1 9\n4 0 1 2 3\n"},
    };
    check_samples(faces, TEST_COUNT(faces), expect(2, NORMALS, NULL));
#define ROWS "1 0 0 0 0 0 1\n.5 1.5 0 0 0 1 0\n0 1.5 2 0 1 0 0\n3 0 2 -.25 0 0 1\n"
    static const sample points[] = {
        {"a.xyz", "Radius x y z nx ny nz\n" ROWS},
        {"a.xyz", "# columns: radius x y z Nx Ny Nz\n# made today\n" ROWS},
        {"a.ply", "ply\nformat ascii 1.0\nelement vertex 4\nproperty float radius\n" PLY_XYZ
                  "property float nx\nproperty float ny\nproperty float nz\nend_header\n" ROWS},
    };
    check_samples(points, TEST_COUNT(points), expect(0, NORMALS, RADII));
}

static void strips_alternate_and_restart(void)
{
    vxs_trimesh_data data = test_parse_trimesh(
        "a.ply",
        "ply\nformat ascii 1.0\nelement vertex 4\n" PLY_XYZ "element tristrips 1\n"
        "property list int int vertex_indices\nend_header\n" CORNERS "9 1 2 0 3 3 -1 3 2 1\n",
        test_begin_trimesh_case());
    static const uint32_t expected[] = {1, 2, 0, 0, 2, 3, 3, 2, 1};
    CHECK_EQUAL(data.triangle_count, 3);
    CHECK_BYTES(data.triangles, expected, sizeof expected);
}

static void binary_ply_has_every_type_in_both_orders(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    static const struct {
        const char *name, *big_endian;
        size_t size;
        double value;
    } types[] = {{"char", "\xFE", 1, -2},
                 {"uint8", "\x0A", 1, 10},
                 {"uchar", "\xFE", 1, 254},
                 {"short", "\xFE\x0A", 2, -502},
                 {"uint16", "\xFE\x01", 2, 65025},
                 {"int", "\xFF\xFF\xFE\x00", 4, -512},
                 {"uint", "\xFF\x00\x00\x01", 4, 4278190081},
                 {"int64", "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFD", 8, -3},
                 {"uint64", "\0\0\0\1\0\0\0\2", 8, 4294967298},
                 {"float32", "\xC0\x20\0\0", 4, -2.5},
                 {"double", "\x3F\xB9\x99\x99\x99\x99\x99\x9A", 8, 0.1}};
    static const char *const endings[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < 6 * TEST_COUNT(types); i++) {
        const char *name = types[i / 6].name, *ending = endings[i % 3];
        size_t size = types[i / 6].size;
        test_context("%s, form %zu", name, i % 6);
        char file[512], *end = file;
        const char *lines[][3] = {{"ply", "", ""},
                                  {"format binary_", i % 2 ? "big" : "little", "_endian 1.0"},
                                  {"element vertex 1", "", ""},
                                  {"property ", name, " x"},
                                  {"property ", name, " unused"},
                                  {"property ", name, " y"},
                                  {"property ", name, " z"},
                                  {"property list uchar short others", "", ""},
                                  {"end_header", "", ""}};
        for (size_t k = 0; k < TEST_COUNT(lines); k++) {
            end += sprintf(end, "%s%s%s%s", lines[k][0], lines[k][1], lines[k][2], ending);
        }
        for (size_t k = 0; k < 4 * size; k++) {
            *end++ = types[i / 6].big_endian[i % 2 ? k % size : size - 1 - k % size];
        }
        end = stpcpy(end, "\2abcd");
        test_save("a.ply", file, (size_t)(end - file));
        vxs_trimesh_data data = test_load_trimesh("a.ply", device_mesh);
        CHECK_EQUAL(data.vertex_count, 1);
        for (int axis = 0; axis < 3; axis++) {
            CHECK_EXACT(data.origin[axis] + data.positions[axis], types[i / 6].value);
        }
    }
}

static void binary_stl_is_told_from_text(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    vxs_trimesh_data expected = expect(2, NULL, NULL);
    char file[84 + 3 * 50] = "";
    memset(file, ' ', 80);
    *stpcpy(file, "solid part\nfacet normal") = ' ';
    for (size_t i = 0; i < 6; i++) {
        memcpy(file + 96 + i / 3 * 50 + i % 3 * 12, POSITIONS + 3 * (size_t)TRIANGLES[i], 12);
    }
    static const struct {
        char count;
        size_t size;
        const char *warning;
    } cases[] = {{2, 184, ""}, {2, 191, ""}, {2, 234, "is skipped"}, {0, 184, "all are read"}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        file[80] = cases[i].count;
        test_save("a.stl", file, cases[i].size);
        vxs_trimesh_data data = test_load_trimesh("a.stl", device_mesh);
        test_check_same_data(&data, &expected);
        const char *warning = test_take_warning();
        CHECK(strstr(warning, cases[i].warning) && !*warning == !*cases[i].warning);
    }
}

#define SAVE(path, text) test_save(path, text, sizeof(text) - 1)

static void zeros_may_pad_a_name_but_not_hide_data(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    vxs_trimesh_data expected = expect(2, NULL, NULL);
    SAVE("a.stl", "solid a\0\0\nfacet\n" FACET_1 "facet\n" FACET_2 "endsolid a\0\0\n");
    SAVE("a.obj", "g a\0\r\n" OBJ_CORNERS "f 1 2 3 4");
    for (int i = 0; i < 2; i++) {
        vxs_trimesh_data data = test_load_trimesh(i ? "a.obj" : "a.stl", device_mesh);
        test_check_same_data(&data, &expected);
    }
    SAVE("a.obj", "v 1 2 3\nv 1 2 3.\0\0\0");
    CHECK_ERROR(test_try_trimesh("a.obj", device_mesh, NULL), VXS_ERROR_FORMAT, "line 2: a zero");
}

static void utf16_is_read_in_both_orders(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    static const char text[] = "solid\nfacet\n" FACET_1 "facet\n" FACET_2 "endsolid\n";
    vxs_trimesh_data expected = expect(2, NULL, NULL);
    for (size_t big = 0; big < 2; big++) {
        unsigned char wide[2 * sizeof text] = {0};
        wide[big] = 0xFF;
        wide[!big] = 0xFE;
        for (size_t i = 0; text[i]; i++) {
            wide[2 + 2 * i + big] = (unsigned char)text[i];
        }
        test_save("a.stl", wide, sizeof wide);
        vxs_trimesh_data data = test_load_trimesh("a.stl", device_mesh);
        test_check_same_data(&data, &expected);
    }
}

static void nan_vertices_are_dropped_and_counted(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    vxs_trimesh_data data = test_parse_trimesh(
        "a.obj", "v nan 0 0\nv 0 0 0\nv 1.5 0 0\nv 0 0 -1.#IND\nv 1.5 2 0\nv 0 2 -.25\nf 2 3 5 6",
        device_mesh);
    vxs_trimesh_data expected = expect(2, NULL, NULL);
    test_check_same_data(&data, &expected);
    CHECK(strstr(test_take_warning(), "2 of 6 vertices are NaN"));
    data = test_parse_trimesh(
        "a.xyz", "radius x y z nx ny nz\nnan nan nan nan 1 1 1\n" ROWS "-1 0 NaN inf 0 0 0",
        device_mesh);
    expected = expect(0, NORMALS, RADII);
    test_check_same_data(&data, &expected);
    CHECK(strstr(test_take_warning(), "2 of 6 points are NaN"));
    CHECK_EQUAL(test_parse_trimesh("a.xyz", "nan nan nan", device_mesh).vertex_count, 0);
}

static void what_is_skipped_is_named(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    CHECK_EQUAL(test_parse_trimesh("a.obj", OBJ_CORNERS "vc 1\n", device_mesh).vertex_count, 4);
    CHECK(strstr(test_take_warning(), "a.obj: line 5: \"vc\""));
    CHECK(!test_parse_trimesh("a.obj", OBJ_CORNERS "vn 0 0 1\nf 1//1 2//1 3//2", device_mesh)
               .normals);
    CHECK(strstr(test_take_warning(), "normals are left out"));
    CHECK_EXACT(test_parse_trimesh("a.xyz", "1,5,2,5,3,5", device_mesh).origin[1], 5);
    CHECK(strstr(test_take_warning(), "decimal commas"));
}

/* A lone point is its own origin, which shows every bit of the number read. */
static void numbers_are_rounded_as_strtod_does(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    static const char *const ties[] = {"9007199254740993", "4503599627370497.5",
                                       "1125899906842624.125"};
    test_random random = {1};
    for (int i = 0; i < 1500; i++) {
        char words[3][64], line[200];
        for (int axis = 0; axis < 3; axis++) {
            double value =
                test_random_real(&random, -1, 1) * pow(10, test_random_int(&random, -12, 20));
            int digits = test_random_int(&random, 0, 22);
            snprintf(words[axis], sizeof words[axis], axis ? "%.*e" : "%.*f", digits, value);
            if (i == 0) {
                snprintf(words[axis], sizeof words[axis], "%s", ties[axis]);
            }
        }
        snprintf(line, sizeof line, "%s %s %s", words[0], words[1], words[2]);
        vxs_trimesh_data data = test_parse_trimesh("a.xyz", line, device_mesh);
        for (int axis = 0; axis < 3; axis++) {
            CHECK_EXACT(data.origin[axis], strtod(words[axis], NULL));
        }
    }
}

static void far_coordinates_keep_their_precision(void)
{
    vxs_trimesh_data data = test_parse_trimesh(
        "a.obj",
        "v 0 0 0\nv 665187.501 5648349.002 7\nv 665188 5648349 7\nv 665188 5648350 7\nf 2 3 4",
        test_begin_trimesh_case());
    CHECK_NEAR(data.origin[0] + data.positions[3], 665187.501, 1e-7);
    CHECK_NEAR(data.origin[1] + data.positions[4], 5648349.002, 1e-7);
}

/* The file is read in pieces of 128 KiB. */
static void a_line_ending_may_lie_across_blocks(void)
{
    enum { BLOCK = 1 << 17 };
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    char *text = test_alloc(BLOCK + 64, 1);
    for (size_t length = BLOCK - 16; length < BLOCK + 2; length++) {
        memset(text, '#', length);
        char *end = stpcpy(text + length, "\r\nv 1 2 \\\r\n3\r\nv 1 x 3");
        test_save("a.obj", text, (size_t)(end - text));
        CHECK_ERROR(test_try_trimesh("a.obj", device_mesh, NULL), VXS_ERROR_FORMAT,
                    "line 4: \"x\" is not a number");
    }
}

static vxs_trimesh_data load_from_corpus(const char *name, vxs_device_mesh *device_mesh)
{
    const char *corpus = getenv("VOXSPAN_CORPUS");
    if (!corpus || !*corpus) {
        test_skip("VOXSPAN_CORPUS is not set");
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", corpus, name);
    test_context("%s", path);
    return test_load_trimesh(path, device_mesh);
}

static void the_corpus_has_its_counts(void)
{
    static const struct {
        const char *name;
        uint64_t triangles;
        bool closed;
    } files[] = {
        {"mesh/bunny.ply", 16301, false},         {"mesh/fandisk.obj", 5750, true},
        {"mesh/teapot.stl", 894, false},          {"mesh/suzanne.ply", 32 + 2 * 468, false},
        {"mesh/plate_holes.stl", 1252, true},     {"mesh/featuretype.stl", 3476, false},
        {"mesh/cube_comments.off", 12, true},     {"mesh/quadknot.obj", 2880, true},
        {"mesh/negative_indices.obj", 12, true},  {"mesh/multibody.stl", 32, true},
        {"mesh/wallhole.obj", 92 - 2 * 13, false}};
    vxs_device_mesh *device_mesh = test_cpu(0);
    for (size_t i = 0; i < TEST_COUNT(files); i++) {
        vxs_trimesh_data data = load_from_corpus(files[i].name, device_mesh);
        CHECK_EQUAL(data.triangle_count, files[i].triangles);
        uint64_t unpaired = 0;
        for (uint64_t k = 0; k < 3 * data.triangle_count; k++) {
            unpaired ^= test_mix(test_mix(data.triangles[k] + 1) +
                                 test_mix(data.triangles[k / 3 * 3 + (k + 1) % 3] + 1));
        }
        CHECK_EQUAL(unpaired == 0, files[i].closed);
    }
    /* The wall's vertices carry their polygons' normals. */
    vxs_trimesh_data wall = load_from_corpus("mesh/wallhole.obj", device_mesh);
    for (uint64_t i = 0; i < wall.triangle_count; i++) {
        const float *normal = wall.normals + 3 * (size_t)wall.triangles[3 * i];
        double area[3];
        test_area_vector(&wall, i, area);
        CHECK(area[0] * normal[0] + area[1] * normal[1] + area[2] * normal[2] > 0);
    }
    vxs_trimesh_data points = load_from_corpus("points/agisoft_utm.xyz", device_mesh);
    CHECK(points.vertex_count == 100 && !points.triangle_count && !points.normals);
    CHECK_NEAR(points.origin[1] + points.positions[1], 5648349.895035, 2e-6);
}

TEST_MAIN(TEST_PLAIN(triangles_read_alike_however_they_are_written),
          TEST_PLAIN(points_read_alike_however_they_are_written),
          TEST_PLAIN(normals_and_radii_of_vertices_are_kept),
          TEST_PLAIN(strips_alternate_and_restart),
          TEST_PLAIN(binary_ply_has_every_type_in_both_orders),
          TEST_PLAIN(binary_stl_is_told_from_text), TEST_PLAIN(what_is_skipped_is_named),
          TEST_PLAIN(zeros_may_pad_a_name_but_not_hide_data),
          TEST_PLAIN(utf16_is_read_in_both_orders),
          TEST_PLAIN(nan_vertices_are_dropped_and_counted),
          TEST_PLAIN(numbers_are_rounded_as_strtod_does),
          TEST_PLAIN(far_coordinates_keep_their_precision),
          TEST_PLAIN(a_line_ending_may_lie_across_blocks), TEST_PLAIN(the_corpus_has_its_counts))
