/* Attributes in files. */
#include "../../support/attributes.h"
#include "trimeshes.h"

static vxs_trimesh *load(const char *path, vxs_device_mesh *device_mesh)
{
    return MAKE_TRIMESH(vxs_file_read_trimesh, test_open(path), device_mesh, NULL);
}

static vxs_trimesh *round_trip(const vxs_trimesh *trimesh, const char *path, vxs_encoding encoding)
{
    CHECK_OK(
        vxs_file_write_trimesh(path, trimesh, &SIZED(vxs_write_options, .encoding = encoding)));
    return load(path, vxs_trimesh_device_mesh(trimesh));
}

static vxs_trimesh *random_points(vxs_device_mesh *device_mesh, size_t count)
{
    float *positions = test_alloc(3 * count + 1, sizeof(float));
    test_random random = {count};
    for (size_t i = 0; i < 3 * count; i++) {
        positions[i] = (float)test_random_real(&random, -1, 1);
    }
    return test_points(device_mesh, positions, count);
}

static double light_of(double level)
{
    return level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
}

static void ply_keeps_every_attribute_exactly(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    const size_t counts[] = {0, 1, 2500};
    for (size_t i = 0; i < TEST_COUNT(counts); i++) {
        vxs_trimesh *points = test_with_every_attribute(random_points(device_mesh, counts[i]), i);
        for (vxs_encoding form = VXS_ENCODING_TEXT; form <= VXS_ENCODING_BIG_ENDIAN; form++) {
            test_check_same_attributes(round_trip(points, "a.ply", form), points);
            test_bytes bytes = test_load("a.ply");
            test_record_bytes(bytes.data, bytes.size);
        }
    }
    CHECK_STRING(test_take_warnings(), "");
}

static void ply_keeps_odd_names_and_values(void)
{
    char *long_name = memset(test_alloc(3000, 1), ' ', 2999);
    const char *names[] = {"x",   "NX",         "radius", "pscale", "red",    "green", "blue",
                           "a b", "a_b",        "A_B",    "fx",     "fy",     "fz",    "\n",
                           "%20", "end_header", "a1_x",   "温度",   long_name};
    vxs_trimesh *points = random_points(test_begin_trimesh_case(), 4);
    for (size_t i = 0; i < TEST_COUNT(names); i++) {
        points = test_with_attribute(points, PLAIN(names[i]),
                                     (float[]){(float)i, -0.0F, -INFINITY, NAN});
    }
    points = test_with_attribute(points, VECTOR("f"), (float[12]){1, 2, 3e38F, 1e-44F});
    points = test_with_attribute(points, PLAIN("big", .type = VXS_TYPE_INT64),
                                 (int64_t[]){INT64_MIN, INT64_MAX, -1, 0});
    for (vxs_encoding form = VXS_ENCODING_TEXT; form <= VXS_ENCODING_BIG_ENDIAN; form++) {
        vxs_trimesh *back = round_trip(points, "a.ply", form);
        test_check_same_attributes(back, points);
        CHECK(!test_trimesh_info(back).has_radii);
    }
    CHECK_STRING(test_take_warning(), "");
}

/* Two points with those further properties, which have commas between them, and values. */
static vxs_trimesh *parse_ply(vxs_device_mesh *device_mesh, const char *comments,
                              const char *properties, const char *first, const char *second)
{
    FILE *file = fopen("a.ply", "w");
    CHECK(file);
    fprintf(file,
            "ply\nformat ascii 1.0\n%selement vertex 2\nproperty float x\nproperty float "
            "y\nproperty float z\nproperty ",
            comments);
    for (; *properties; properties++) {
        fputs(*properties == ',' ? "\nproperty" : (char[]){*properties, 0}, file);
    }
    fprintf(file, "\nend_header\n0 0 0 %s\n1 1 1 %s\n", first, second);
    fclose(file);
    return load("a.ply", device_mesh);
}

static void the_parts_of_a_vector_become_one(void)
{
    vxs_device_mesh *cpu = test_begin_trimesh_case();
    const char *spellings[][2] = {
        {"v", "float vx, float vy, float vz"},
        {"v", "float v1, float v2, float v3"},
        {"velocity", "float velocity_x, float velocity_y, float velocity_z"},
        {"Spin", "float Spin.X, float Spin.Y, float Spin.Z"}};
    for (size_t i = 0; i < TEST_COUNT(spellings); i++) {
        vxs_trimesh *points = parse_ply(cpu, "", spellings[i][1], "1 2 3", "4 5 6");
        CHECK_EQUAL(vxs_trimesh_attribute_count(points), 1);
        CHECK_VALUES(points, VECTOR(spellings[i][0]), float, 1, 2, 3, 4, 5, 6);
    }
    vxs_trimesh *points =
        parse_ply(cpu, "", "list uchar double v, float pscale, list uchar int ids",
                  "3 1 2 3 0.5 2 7 8", "3 4 5 6 2 2 9 -1");
    CHECK_VALUES(points, VECTOR("v", .type = VXS_TYPE_DOUBLE), double, 1, 2, 3, 4, 5, 6);
    CHECK_VALUES(points, PLAIN("ids", .type = VXS_TYPE_INT32, .channels = 2), int32_t, 7, 8, 9, -1);
    float radii[2];
    CHECK_OK(vxs_trimesh_read(points, VXS_TRIMESH_RADII, 0, 2, radii, VXS_MEMORY_HOST));
    CHECK(radii[0] == 0.5F && radii[1] == 2 && vxs_trimesh_attribute_count(points) == 2);
}

static void other_properties_stay_apart(void)
{
    vxs_device_mesh *cpu = test_begin_trimesh_case();
    const char *lists[] = {"float rot_0, float rot_1, float rot_2, float rot_3",
                           "float qw, float qx, float qy, float qz",
                           "float Sxx, float Sxy, float Sxz, float nx",
                           "float vx, float vy, double vz, float scalar_Intensity",
                           "float radius, float pscale, float s, float t"};
    for (size_t i = 0; i < TEST_COUNT(lists); i++) {
        CHECK_EQUAL(vxs_trimesh_attribute_count(parse_ply(cpu, "", lists[i], "1 2 3 4", "5 6 7 8")),
                    i == 4 ? 3 : 4);
    }
    CHECK_VALUES(
        parse_ply(cpu, "", "float scale_x, float scale_y, float scale_z", "1 2 3", "4 5 6"),
        PLAIN("scale", .channels = 3), float, 1, 2, 3, 4, 5, 6);
}

static void colors_of_any_spelling_become_cd(void)
{
    vxs_device_mesh *cpu = test_begin_trimesh_case();
    CHECK_VALUES(
        parse_ply(cpu, "", "uchar blue, uchar green, uchar red, uchar alpha", "1 2 3 4", "5 6 7 8"),
        COLOR(4, .type = VXS_TYPE_UINT8), uint8_t, 3, 2, 1, 4, 7, 6, 5, 8);
    CHECK_VALUES(parse_ply(cpu, "", "uchar diffuse_red, uchar diffuse_green, uchar diffuse_blue",
                           "1 2 3", "5 6 7"),
                 COLOR(3, .type = VXS_TYPE_UINT8), uint8_t, 1, 2, 3, 5, 6, 7);
    CHECK_VALUES(parse_ply(cpu, "", "float Cd1, float Cd2, float Cd3", "0.5 2 3", "5 6 7"),
                 COLOR(3), float, 0.5F, 2, 3, 5, 6, 7);
    const char *levels[][2] = {{"float r, float g, float b", "0.2 1 0"},
                               {"int red, int green, int blue", "51 255 0"},
                               {"ushort red, ushort green, ushort blue", "13107 65535 0"}};
    for (size_t i = 0; i < TEST_COUNT(levels); i++) {
        const float *color = test_attribute_values(
            parse_ply(cpu, "", levels[i][0], levels[i][1], "0 0 0"), COLOR(3));
        CHECK_NEAR(color[0], light_of(0.2), 1e-7);
        CHECK(color[1] == 1 && color[2] == 0);
    }
}

static void a_faulty_property_is_left_out_by_name(void)
{
    vxs_device_mesh *cpu = test_begin_trimesh_case();
    const char *faults[][3] = {{"uchar bad", "1", "256"},
                               {"int bad", "0.5", "1"},
                               {"float bad", "1", "word"},
                               {"list uchar float bad", "1 1", "2 1 2"},
                               {"list uchar float bad", "0", "1 1"}};
    for (size_t i = 0; i < TEST_COUNT(faults); i++) {
        CHECK_EQUAL(vxs_trimesh_attribute_count(
                        parse_ply(cpu, "", faults[i][0], faults[i][1], faults[i][2])),
                    0);
        CHECK(strstr(test_take_warning(), "\"bad\" is left out"));
    }
    parse_ply(cpu, "comment voxspan attribute s uint32 1 string bad\ncomment voxspan string a\n",
              "uint s", "0", "1");
    CHECK(strstr(test_take_warning(), "\"bad\" is left out"));
}

static void comments_that_no_longer_fit_are_ignored(void)
{
    vxs_device_mesh *cpu = test_begin_trimesh_case();
    const char *comments[] = {
        "comment voxspan attribute gone float 1 plain b\n",
        "comment voxspan attribute a float 2 plain b\n",
        "comment voxspan attribute a int32 1 plain b\n",
        "comment voxspan attribute a float 1 vector b\n",
        "comment voxspan attribute a quad 1 plain b\n",
        "comment voxspan attribute x float 1 plain b\n",
        "comment voxspan more b\ncomment voxspan attribute\ncomment voxspan preview a 1\n"};
    for (size_t i = 0; i < TEST_COUNT(comments); i++) {
        CHECK_VALUES(parse_ply(cpu, comments[i], "float a", "1", "2"), PLAIN("a"), float, 1, 2);
    }
}

static void a_dropped_point_takes_its_values_along(void)
{
    vxs_device_mesh *cpu = test_begin_trimesh_case();
    const char head[] = "ply\nformat binary_little_endian 1.0\nelement vertex 3\nproperty float "
                        "x\nproperty float y\n"
                        "property float z\nproperty float age\nend_header\n";
    const float rows[] = {0, 0, 0, 1, NAN, 0, 0, 2, 1, 1, 1, 3};
    char file[sizeof head - 1 + sizeof rows];
    memcpy(mempcpy(file, head, sizeof head - 1), rows, sizeof rows);
    test_save("a.ply", file, sizeof file);
    CHECK_VALUES(load("a.ply", cpu), PLAIN("age"), float, 1, 3);
}

static vxs_trimesh *all_greys(vxs_device_mesh *device_mesh)
{
    uint8_t greys[256][3];
    for (int i = 0; i < 256; i++) {
        memset(greys[i], i, 3);
    }
    return test_with_attribute(random_points(device_mesh, 256), COLOR(3, .type = VXS_TYPE_UINT8),
                               greys);
}

/* The bytes for other programs end each row. */
static void check_greys(const vxs_trimesh *points)
{
    const float *light = test_attribute_values(points, COLOR(3));
    CHECK_OK(vxs_file_write_trimesh("a.ply", points, NULL));
    test_bytes bytes = test_load("a.ply");
    const unsigned char *rows =
        bytes.data + test_offset_after(bytes, "property uchar blue\nend_header\n");
    for (size_t i = 0; i < 256; i++) {
        CHECK_NEAR(light[3 * i + 1], light_of((double)i / 255), 3e-7);
        CHECK_EQUAL(rows[27 * i + 26], i);
    }
}

static void obj_keeps_colors(void)
{
    vxs_device_mesh *cpu = test_begin_trimesh_case();
    check_greys(round_trip(all_greys(cpu), "a.obj", VXS_ENCODING_DEFAULT));
    const char some[] = "v 0 0 0\nv 1 0 0 255 0 0\nv 0 1 0 1\nf 1 2 3\n";
    test_save("b.obj", some, strlen(some));
    CHECK_VALUES(load("b.obj", cpu), COLOR(3), float, 1, 1, 1, 1, 0, 0, 1, 1, 1);
}

static void gltf_keeps_colors_and_floats(void)
{
    vxs_device_mesh *cpu = test_begin_trimesh_case();
    if (vxs_file_check_output("a.glb", NULL) != VXS_OK) {
        test_skip("built without glTF");
    }
    check_greys(round_trip(all_greys(cpu), "a.glb", VXS_ENCODING_DEFAULT));
    /* Two triangles that meet along a seam, with a colour each. */
    vxs_trimesh *pair = test_keep_trimesh(
        cpu, &SIZED(vxs_trimesh_data, .vertex_count = 6, .triangle_count = 2,
                    .positions = (float[]){0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0, 1, 0, 0, 1, 1, 0},
                    .triangles = (uint32_t[]){0, 1, 2, 3, 4, 5}));
    pair = test_with_attribute(pair, COLOR(4), (float[24]){1, 0, 0, 1, 1, 0, 0, 0.5F, 1, 0, 0, 1});
    pair = test_with_attribute(pair, VECTOR("v"), (float[18]){-1, 2, 3});
    pair = test_with_attribute(pair, PLAIN("age"), (float[6]){7});
    test_check_same_attributes(round_trip(pair, "a.glb", VXS_ENCODING_DEFAULT), pair);
    CHECK_STRING(test_take_warning(), "");
    vxs_trimesh *more =
        test_with_attribute(pair, PLAIN("id", .type = VXS_TYPE_INT32), (int32_t[6]){0});
    more = test_with_attribute(more, PLAIN("a\"b"), (float[6]){0});
    test_check_same_attributes(round_trip(more, "a.gltf", VXS_ENCODING_DEFAULT), pair);
    CHECK(strstr(test_take_warning(), ".gltf cannot hold the attributes \"id\", \"a"));
}

static void a_format_names_what_it_cannot_hold(void)
{
    vxs_trimesh *points =
        test_with_attribute(all_greys(test_begin_trimesh_case()), PLAIN("age"), (float[256]){0});
    round_trip(points, "a.xyz", VXS_ENCODING_DEFAULT);
    CHECK_STRING(test_take_warning(),
                 "a.xyz: .xyz cannot hold the attributes \"Cd\", \"age\"; .ply keeps all");
    round_trip(points, "a.obj", VXS_ENCODING_DEFAULT);
    CHECK_STRING(test_take_warning(),
                 "a.obj: .obj cannot hold the attribute \"age\"; .ply keeps all");
}

TEST_MAIN(TEST(ply_keeps_every_attribute_exactly), TEST_PLAIN(ply_keeps_odd_names_and_values),
          TEST_PLAIN(the_parts_of_a_vector_become_one), TEST_PLAIN(other_properties_stay_apart),
          TEST_PLAIN(colors_of_any_spelling_become_cd),
          TEST_PLAIN(a_faulty_property_is_left_out_by_name),
          TEST_PLAIN(comments_that_no_longer_fit_are_ignored),
          TEST_PLAIN(a_dropped_point_takes_its_values_along), TEST_PLAIN(obj_keeps_colors),
          TEST_PLAIN(gltf_keeps_colors_and_floats), TEST_PLAIN(a_format_names_what_it_cannot_hold))
