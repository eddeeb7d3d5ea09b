/* Writing PLY. */
#include "io/trimesh/ply.h"

#include "io/trimesh/writer.h"

const char *const vxsi_ply_encodings[VXSI_ENCODINGS] = {
    [VXS_ENCODING_TEXT] = "ascii",
    [VXS_ENCODING_BINARY] = "binary_little_endian",
    [VXS_ENCODING_BIG_ENDIAN] = "binary_big_endian"};

static bool needs_doubles(const vxsi_trimesh_writer *writer)
{
    const double *origin = writer->desc.origin;
    return origin[0] != 0 || origin[1] != 0 || origin[2] != 0;
}

static inline char *put_values(const vxsi_trimesh_writer *writer, const void *values, size_t count,
                               size_t size, char *at)
{
    if (!values) {
        return at;
    }
    if (writer->encoding == VXS_ENCODING_BINARY) {
        return mempcpy(at, values, count * size);
    }
    for (size_t i = 0; i < count * size; i++) {
        *at++ = ((const char *)values)[i ^ (size - 1)];
    }
    return at;
}

static char *encode_vertex(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    if (needs_doubles(writer)) {
        for (int axis = 0; axis < 3; axis++) {
            double world = vxsi_world_coordinate(writer, record->position, axis);
            at = put_values(writer, &world, 1, sizeof world, at);
        }
    } else {
        at = put_values(writer, record->position, 3, sizeof(float), at);
    }
    at = put_values(writer, record->normal, 3, sizeof(float), at);
    return put_values(writer, record->radius, 1, sizeof(float), at);
}

static char *encode_face(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    *at = 3;
    return put_values(writer, record->corners, 3, sizeof(uint32_t), at + 1);
}

static char *encode_edge(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    const uint32_t *ends = record->line->vertices;
    return writer->encoding == VXS_ENCODING_TEXT
               ? vxsi_end_line(vxsi_print_integer(ends[1], vxsi_print_integer(ends[0], at)))
               : put_values(writer, ends, 2, sizeof *ends, at);
}

static vxs_status write_header(vxsi_trimesh_writer *writer)
{
    const vxs_trimesh_info *desc = &writer->desc;
    const char *type = needs_doubles(writer) ? "double" : "float";
    VXSI_TRY(vxsi_write_text(
        writer,
        "ply\nformat %s 1.0\nelement vertex %" PRIu64
        "\nproperty %s x\nproperty %s y\nproperty %s z\n%s%s",
        vxsi_ply_encodings[writer->encoding], desc->vertex_count, type, type, type,
        desc->has_normals ? "property float nx\nproperty float ny\nproperty float nz\n" : "",
        desc->has_radii ? "property float radius\n" : ""));
    /* More programs read int than uint. */
    const char *index = desc->vertex_count > INT32_MAX ? "uint" : "int";
    if (desc->triangle_count || !desc->vertex_count) {
        VXSI_TRY(vxsi_write_text(
            writer, "element face %" PRIu64 "\nproperty list uchar %s vertex_indices\n",
            desc->triangle_count, index));
    }
    if (desc->line_count) {
        VXSI_TRY(vxsi_write_text(
            writer, "element edge %" PRIu64 "\nproperty %s vertex1\nproperty %s vertex2\n",
            desc->line_count, index, index));
    }
    return vxsi_write_text(writer, "end_header\n");
}

static vxs_status write_ply(vxsi_trimesh_writer *writer)
{
    bool is_text = writer->encoding == VXS_ENCODING_TEXT;
    VXSI_TRY(write_header(writer));
    VXSI_TRY(vxsi_write_vertices(writer, is_text ? vxsi_print_vertex_line : encode_vertex));
    VXSI_TRY(vxsi_write_triangles(writer, is_text ? vxsi_print_triangle_line : encode_face));
    return vxsi_write_lines(writer, encode_edge);
}

const vxsi_format vxsi_ply_format = {.extension = ".ply",
                                     .magic = "ply\n",
                                     .magic_size = 4,
                                     .holds =
                                         VXS_HOLDS_TRIANGLES | VXS_HOLDS_POINTS | VXS_HOLDS_LINES,
                                     .writes_lines = true,
                                     .holds_radii = true,
                                     .encodings = {[VXS_ENCODING_TEXT] = true,
                                                   [VXS_ENCODING_BINARY] = true,
                                                   [VXS_ENCODING_BIG_ENDIAN] = true},
                                     .parse_trimesh = vxsi_ply_parse,
                                     .write_trimesh = write_ply};
