/* Bad files of triangles and points get an error that says where and why. */
#include "trimeshes.h"

#define OBJ "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
#define OFF "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n"
#define PLY "ply\nformat ascii 1.0\n"
#define XYZ "property float x\nproperty float y\nproperty float z\n"
#define PLY_FACE                                                                                   \
    PLY "element vertex 1\n" XYZ                                                                   \
        "element face 1\nproperty list uchar int vertex_index\nend_header\n"
#define STL "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n"

static void bad_text_is_named_with_its_line(void)
{
    static const struct {
        const char *path, *text, *words;
    } cases[] = {
        {"a.obj", OBJ "f 1 2 4\nf 1 2 3\n", "a.obj: line 4: the index 4 is out of range"},
        {"a.obj", OBJ "f 0 1 2", "line 4: the index 0 is out of range"},
        {"a.obj", OBJ "f 1 2 -4\nv 1 1 1", "line 4: the index -4 is out of range"},
        {"a.obj", OBJ "f 1 2 4294967297", "line 4: the index 4294967297 is out"},
        {"a.obj", OBJ "f 1 2 18446744073709551617", "line 4: \"18446744073709551617\""},
        {"a.obj", OBJ "f 1 2 3.5", "line 4: \"3.5\" is not an index"},
        {"a.obj", OBJ "f 1 2 \\", "line 4: a face needs three corners"},
        {"a.obj", OBJ "v 1 NaN 0\nf 1 2 4",
         "line 5: the face or line has a vertex whose position is NaN"},
        {"a.obj", OBJ "v 1 1 1.#QNAN\nf 1 2 3 4",
         "line 5: the face or line has a vertex whose position is NaN"},
        {"a.obj", OBJ "v 1 1 -1.#INF00", "line 4: a coordinate is infinite"},
        {"a.obj", "f 1 2 9\n" OBJ "v x 0 0\nf 1 2", "line 5: \"x\" is not a number"},
        {"a.obj", "f 1 2 9\n" OBJ "v x 0 0\n", "line 1: the index 9 is out of range"},
        {"a.obj", OBJ "v 1 1e999 0", "line 4: a coordinate is infinite"},
        {"a.obj", OBJ "v 1 1e39 0", "line 4: a coordinate of 1e+39 is too large"},
        {"a.obj", OBJ "v 1 1\nv 2 2 2", "line 4: a number is missing"},
        {"a.obj", OBJ "v 1 1 \x7Fz", "line 4: \"\\x7fz\" is not a number"},
        {"a.obj", OBJ "v1 1 1", "line 4: \"v1\" is not an OBJ statement"},
        {"a.obj", OBJ "v 1,250 2,500 0", "line 4: \"1,250\" is ambiguous"},
        {"a.obj", OBJ "v 1,25 2.5 0", "both decimal commas and decimal points"},
        {"a.obj", "<html>\n", "line 1: \"<html>\" is not an OBJ statement"},
        {"a.obj", "not found\n", "line 1: \"not\" is not an OBJ statement"},
        {"a.obj", "\xFF\xFEv", "UTF-16"},
        {"a.obj", PLY, "this is a .ply file; rename it"},
        {"a.obj", "version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
        {"a.off", OFF "3 0 1 3", "line 6: the index 3 is out of range"},
        {"a.off", OFF "3 0 1 -1", "line 6: the index -1 is out of range"},
        {"a.off", OFF "3 0 1 1.5", "line 6: the index 1.5 is not a whole number"},
        {"a.off", OFF "999999999999 0 1 2", "line 6: a number is missing"},
        {"a.off", OFF, "line 5: truncated: the file ends after 0 of its 1 face lines"},
        {"a.off", OFF "3 0 1 2\n3 2 1 0", "line 7: \"3 2 1 0\" comes after all"},
        {"a.off", "OFF\n99999999999999 0 0\n0 0 0", "truncated"},
        {"a.off", "OFF\n-1 0 0", "line 2: -1 is not a count"},
        {"a.off", OBJ, "not an OFF file"},
        {"a.ply", PLY_FACE "0 0 0\n3 0 0 1", "line 11: face 0: the index 1 is out of range"},
        {"a.ply", PLY_FACE "0 -inf 0\n", "line 10: vertex 0: a coordinate is infinite"},
        {"a.ply", PLY_FACE "0 0\n3 0 0 0", "line 10: vertex 0: a number is missing"},
        {"a.ply", PLY_FACE "0 0 0\n", "truncated"},
        {"a.ply", PLY "element vertex 1\nproperty real x\n", "line 4: \"real\" is not a PLY type"},
        {"a.ply", PLY "element vertex 1\nproperty int x\nend_header\n", "lacks x, y or z"},
        {"a.ply", PLY "element vertex 1\n" XYZ "0 0 0\n", "line 7: \"0\" does not belong"},
        {"a.ply", PLY "element face 1\nproperty list int int v\nend_header\n", "vertex_indices"},
        {"a.ply", PLY "property int x\n", "before any element"},
        {"a.ply", PLY "end_header\n", "0 vertex elements"},
        {"a.ply", "ply\nend_header\n", "no format line"},
        {"a.ply",
         "ply\nformat binary_big_endian 1.0\nelement vertex 9999999999999\n" XYZ "end_header\n",
         "a.ply: vertex 0: truncated"},
        {"a.ply", OBJ, "not a PLY file"},
        {"a.stl", STL "vertex 0 nan 0\n", "line 6: a coordinate is NaN"},
        {"a.stl", STL "endloop\n", "line 6: \"endloop\" is not what STL has here: vertex"},
        {"a.stl", STL "vertex 0 1 0\nendloop\nendfacet\n", "line 8: truncated"},
        {"a.stl", OBJ, "line 1: \"v\" is not what STL has here: solid"},
        {"a.xyz", "1 2 3\n4 5\n", "line 2: a number is missing"},
        {"a.xyz", "1 2\n", "line 1: a number is missing"},
        {"a.xyz", "1x 2 3\n4 5 6\n", "line 1: \"1x\" is not a number"},
        {"a.xyz", "1,2,3\n4,,6\n", "line 2: a number is missing"},
        {"a.xyz", "1,2,3\n#DIV/0!,5,6\n", "line 2: \"#DIV/0!\" is not a number"},
        {"a.xyz", "#N/A\t2\t3\n", "line 1: \"#N/A\" is not a number"},
        {"a.xyz", "1 2 3 9 9 9\n4 5 6", "line 2: 3 columns, but line 1 has 6"},
        {"a.xyz", "3\n1 2 3\n", "line 1: truncated: it counts 3 points, but there are 1"},
        {"a.xyz", "x y z radius\n1 2 3 -1\n", "line 2: the radius -1 is negative"},
        {"a.xyz", "1;2;3\n1,234;5,678;9\n", "line 2: \"1,234\" is ambiguous"},
        {"a.xyz", "1,234.5 2,000.5 3\n", "decimal point and no commas"},
        {"a.xyz", "x,y,z\n1,5,2,5,3,5\n", "6 values under 3 names are ambiguous"},
        {"a.xyz", "1,5,2,5,3,5\n1,2,5,3\n", "decimal commas"},
        {"a.xyz", "id,e,n,h\n1,2,3,4\n", "line 1: it is not certain which columns"},
        {"a.xyz", "not found\n", "not a table of points"},
    };
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        test_context("%s", cases[i].text);
        test_save(cases[i].path, cases[i].text, strlen(cases[i].text));
        CHECK_ERROR(test_try_trimesh(cases[i].path, device_mesh, NULL), VXS_ERROR_FORMAT,
                    cases[i].words);
    }
    test_save("a.xyz", "1\0 \0002\0", 6);
    CHECK_ERROR(test_try_trimesh("a.xyz", device_mesh, NULL), VXS_ERROR_FORMAT, "UTF-16");
    test_save("a.obj", OBJ "surf 0 1 0 1 1 2 3", sizeof OBJ + 17);
    CHECK_ERROR(test_try_trimesh("a.obj", device_mesh, NULL), VXS_ERROR_UNSUPPORTED, "NURBS");
    test_save("a.off", "OFF BINARY\n\0\0\0\3", 15);
    CHECK_ERROR(test_try_trimesh("a.off", device_mesh, NULL), VXS_ERROR_UNSUPPORTED, "only text");
}

static test_bytes write_small_file(const test_form *form, vxs_device_mesh *device_mesh)
{
    static const float positions[] = {0, 0, 0, 1.5F, 0, 0, 0, 2, 0, 0, 0, -1e-9F};
    static const uint32_t triangles[] = {0, 1, 2, 3, 2, 1};
    vxs_trimesh_data data =
        SIZED(vxs_trimesh_data, .vertex_count = 4, .positions = positions, .normals = positions,
              .triangle_count = form->holds & VXS_HOLDS_TRIANGLES ? 2 : 0, .triangles = triangles);
    CHECK_OK(test_write_form(form, test_keep_trimesh(device_mesh, &data)));
    return test_load(form->path);
}

static void bad_binary_values_are_named_with_their_element(void)
{
    vxs_device_mesh *device_mesh = test_begin_trimesh_case();
    static const struct {
        test_form form;
        size_t from_end;
        const char *words;
    } cases[] = {
        {{"a.stl", 0, VXS_HOLDS_TRIANGLES}, 6, "a.stl: triangle 1: a coordinate is NaN"},
        {{"a.ply", 0, VXS_HOLDS_TRIANGLES}, 4, "a.ply: face 1: the index -1 is out of range"},
        {{"a.ply", 0, VXS_HOLDS_TRIANGLES},
         2 * 13 + 24,
         "a.ply: face 1: the face or line has a vertex whose"}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        test_bytes bytes = write_small_file(&cases[i].form, device_mesh);
        memset(bytes.data + bytes.size - cases[i].from_end, 0xFF, 4);
        test_save(cases[i].form.path, bytes.data, bytes.size);
        CHECK_ERROR(test_try_trimesh(cases[i].form.path, device_mesh, NULL), VXS_ERROR_FORMAT,
                    cases[i].words);
    }
}

TEST_MAIN(TEST_PLAIN(bad_text_is_named_with_its_line),
          TEST_PLAIN(bad_binary_values_are_named_with_their_element))
