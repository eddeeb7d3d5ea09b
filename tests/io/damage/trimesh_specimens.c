#include "../trimesh/trimeshes.h"
#include "specimens.h"

#define L_SHAPE "0 0 0\n2 0 0\n2 1 0\n1 1 0\n1 2 0\n0 2 1e-3\n"

static const struct {
    const char *suffix, *text;
} texts[] = {
    {"polygons.obj", "\xEF\xBB\xBF# a\r\nmtllib a\\\r\nv 0 0 0 1\r\nv 2 0 0\r\nv 2 1 0\r\n"
                     "v 1 1 0\r\nv 1 2 0\r\nv 0 2 \\\r\n 0\r\nvt 0 0\r\nvn 0 0 1\r\ng a\r\ns 1\r\n"
                     "f 1/1/1 2//1 3//-1 4//1 5//1 6//1\r\nf -1//1 -2//1 -3//1 -4//1\r\nl 1 2\r\n"},
    {"commas.obj", "v 5000000,5 0 0\rv 5000001,25 0 0\rv 5000000 1 0\rfo 1/1 2/1 3/1\rsurf 0 1\r"},
    {"polygons.off", "# a\nCOFF 6 2 0\n" L_SHAPE "6 0 1 2 3 4 5 1 0 0\n4 0 1 2 3\n"},
    {"bare.off", "6 1\n" L_SHAPE "3 0 1 2\n"},
    {"polygons.ply",
     "ply\nformat ascii 1.0\ncomment a\nelement vertex 6\nproperty double x\nproperty int16 y\n"
     "property float32 z\nelement face 1\nproperty uchar red\nproperty list uchar uint "
     "vertex_index\n"
     "element tristrips 1\nproperty list int int vertex_indices\nelement edge 1\n"
     "property list char int64 ends\nend_header\n" L_SHAPE
     "9 6 0 1 2 3 4 5\n8\n0 1 2 3 -1 3 4 5\n2 0 1\n"},
    {"bytes.ply", "ply\r\nformat binary_big_endian 1.0\r\nelement vertex 2\r\nproperty char x\r\n"
                  "property ushort y\r\nproperty double z\r\nproperty list uchar uint64 other\r\n"
                  "element tristrips 0\r\nend_header\r\n"
                  "abc@1234567\1"
                  "12345678"
                  "\xFF"
                  "bc@1234567\1"
                  "12345678"},
    {"quad.stl", "SOLID a\r\ncolor 1 0 0\r\nfacet normal nan 0 0 outer loop\r\nvertex 0 0 0\r\n"
                 "vertex 1 0 0\r\nvertex 1 1 0\r\nvertex 0 1,5 0\r\nend loop\r\nend facet\r\n"
                 "end solid\r\nsolid b\r\nendsolid b\r\n"},
    {"counted.xyz", "6\ntitle\n" L_SHAPE},
    {"labels.xyz", "// atoms (m)\nC 1 2 3 # a\nH 4 5 6\n"},
    {"sheet.xyz", "id;\"Easting (m)\";northing;elevation;radius\r\n1;5000000,5;2;3;0,25\r\n"},
    {"commas.xyz", "% columns: x, y, z\n1, 2.5, 3e2,\n4, 5, 0x1p-3,\n"},
    {"notes.xyz",
     "Scan 12 05 2024\nname,z_um,y_um,x_um,note\n,m,m,m\n#1,1,2,3,\"a;\n\"\"b\"\"\"\nC,nan,5,6\n"},
    {"names.xyz", "\"x\" \"y\" \"z\"\n\"1\" 1.5 2 3\n\"2\" 4 5 6\n"},
    {"tabs.xyz", "Lon\tLat\tH\n1\t2\t3\n2\t3\t4\n"},
    {"scans.pts", "2\n1 2 3 -9 1 1 1\n4 5 6 -9 1 1 1\n1\n7 8 9 0 1 1 1\n"},
    {"windows.obj", "vn -1.#IND 0 0\nv 1.#QNAN 0 0\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 2//1 3//1 4//1\n"},
    {"edges.ply", "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\n"
                  "property float z\nelement edge 1\nproperty int vertex1\nproperty int vertex2\n"
                  "property list uchar int vertex_index\nend_header\n0 0 0\n1 2 3\n0 1 3 1 0 1\n"},
    {"wrapped.ply", "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\n"
                    "property float z\nproperty float radius\nend_header\n0\n1 2\n3\nnan 0 0 1\n"},
};

/* Enough corners to be sorted before they are clipped. */
static void add_star(specimens *list)
{
    enum { CORNERS = 70 };
    char text[32];
    specimen *added = add_specimen(list, "star.off");
    append_bytes(added, text, (size_t)sprintf(text, "OFF %d 1\n", CORNERS));
    for (int i = 0; i < CORNERS; i++) {
        double angle = 2 * M_PI * i / CORNERS, radius = i % 2 ? 60 : 90;
        append_bytes(
            added, text,
            (size_t)sprintf(text, "%.0f %.0f 0\n", radius * cos(angle), radius * sin(angle)));
    }
    for (int i = CORNERS; i >= 0; i--) {
        append_bytes(added, text, (size_t)sprintf(text, i ? "%d " : "%d\n", i));
    }
    added->shortest = added->bytes.size - 1;
}

/* OBJ and tables may count nothing, and other text may lack the end of its last line. */
static size_t shortest_cut(const test_form *form, test_bytes bytes)
{
    if (strstr(form->path, ".obj") || form->holds == VXS_HOLDS_POINTS) {
        return 1;
    }
    if (form->encoding != VXS_ENCODING_TEXT) {
        return 0;
    }
    return strstr(form->path, ".stl") ? test_offset_after(bytes, "endsolid") : bytes.size - 1;
}

void add_trimesh_specimens(specimens *list)
{
    static const float positions[] = {0, 0, 0, 1.5F, 0, 0, 0, 2, 0, 0, 0, -1e-9F};
    static const float radii[] = {1, 2, 0, 0.5F};
    static const uint32_t triangles[] = {0, 1, 2, 3, 2, 1};
    for (const test_form *form = test_forms; form < test_forms + TEST_FORMS; form++) {
        for (int far = 0; far < 2; far++) {
            specimen *added = add_specimen(list, form->path);
            added->trimesh = test_keep_trimesh(
                list->device_mesh,
                &SIZED(vxs_trimesh_data, .vertex_count = 4, .positions = positions,
                       .origin = {far * 5e6}, .normals = far ? NULL : positions,
                       .radii = far ? radii : NULL, .triangles = triangles,
                       .triangle_count = form->holds & VXS_HOLDS_TRIANGLES ? 2 : 0));
            added->options.encoding = form->encoding;
            added->typical = !far;
            fill_specimen(added);
            added->shortest = shortest_cut(form, added->bytes);
        }
    }
    for (size_t i = 0; i < TEST_COUNT(texts); i++) {
        specimen *added = add_specimen(list, texts[i].suffix);
        append_bytes(added, texts[i].text, strlen(texts[i].text));
        added->shortest = 1;
    }
    add_star(list);
}
