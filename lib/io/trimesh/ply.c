/* Writing PLY. */
#include "geometry/color.h"
#include "io/trimesh/ply_plan.h"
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

typedef union any_value {
    double real;
    float narrow;
    uint8_t byte;
} any_value;

/* The value in its property's type, which is made in the room if the attribute has another. */
static inline const void *stored_value(const vxsi_ply_value *value, const vxsi_record *record,
                                       any_value *room)
{
    const uint8_t *own = vxsi_record_values(record, value->attribute) + value->offset;
    if (value->is_preview) {
        room->byte = (uint8_t)(255 * vxsi_color_level(own, value->own, value->channel) + 0.5);
    } else if (value->own != value->type->own) {
        vxsi_element_cast(room, value->type->own, own, value->own);
    }
    return value->own == value->type->own ? (const void *)own : room;
}

static char *put_attributes(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    const vxsi_ply_plan *plan = writer->layout;
    for (size_t i = 0; i < plan->count; i++) {
        const void *value = stored_value(&plan->values[i], record, &(any_value){0});
        size_t size = plan->values[i].type->size;
        at = size == 4   ? put_values(writer, value, 1, 4, at)
             : size == 1 ? put_values(writer, value, 1, 1, at)
                         : put_values(writer, value, 1, size, at);
    }
    return at;
}

static char *print_vertex(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    const vxsi_ply_plan *plan = writer->layout;
    at = vxsi_print_vertex_line(writer, record, at);
    at[-1] = ' ';
    for (size_t i = 0; i < plan->count; i++) {
        at = vxsi_print_element(writer, stored_value(&plan->values[i], record, &(any_value){0}),
                                plan->values[i].type->own, at);
    }
    return vxsi_end_line(at);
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
    return put_attributes(writer, record, put_values(writer, record->radius, 1, sizeof(float), at));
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

static vxs_status write_notes(vxsi_trimesh_writer *writer)
{
    const vxsi_ply_plan *plan = writer->layout;
    for (const vxsi_ply_value *value = plan->values; value < plan->values + plan->count;) {
        const vxs_attribute *desc = &writer->trimesh->attributes[value->attribute]->desc;
        VXSI_TRY(value->is_preview ? vxsi_write_text(writer, "comment voxspan preview %s %u\n",
                                                     value->name, desc->channels)
                                   : vxsi_ply_write_note(writer, value->name, desc));
        value += desc->channels;
    }
    return VXS_OK;
}

static vxs_status write_properties(vxsi_trimesh_writer *writer)
{
    const vxsi_ply_plan *plan = writer->layout;
    for (size_t i = 0; i < plan->count; i++) {
        VXSI_TRY(vxsi_write_text(writer, "property %s %s\n", plan->values[i].type->name,
                                 plan->values[i].name));
    }
    return VXS_OK;
}

static vxs_status write_header(vxsi_trimesh_writer *writer)
{
    const vxs_trimesh_info *desc = &writer->desc;
    const char *type = needs_doubles(writer) ? "double" : "float";
    VXSI_TRY(vxsi_write_text(writer, "ply\nformat %s 1.0\n", vxsi_ply_encodings[writer->encoding]));
    VXSI_TRY(write_notes(writer));
    VXSI_TRY(vxsi_write_text(
        writer, "element vertex %" PRIu64 "\nproperty %s x\nproperty %s y\nproperty %s z\n%s%s",
        desc->vertex_count, type, type, type,
        desc->has_normals ? "property float nx\nproperty float ny\nproperty float nz\n" : "",
        desc->has_radii ? "property float radius\n" : ""));
    VXSI_TRY(write_properties(writer));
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

static void free_plan(vxsi_ply_plan *plan)
{
    free(plan->values);
}

static bool holds_attribute(const vxsi_trimesh_writer *writer, const vxsi_attribute *attribute)
{
    (void)writer, (void)attribute;
    return true;
}

static vxs_status write_ply(vxsi_trimesh_writer *writer)
{
    bool is_text = writer->encoding == VXS_ENCODING_TEXT;
    __attribute__((cleanup(free_plan))) vxsi_ply_plan plan = {0};
    VXSI_TRY(vxsi_ply_plan_attributes(writer->trimesh, &plan));
    writer->layout = &plan;
    VXSI_TRY(write_header(writer));
    VXSI_TRY(vxsi_write_vertices_with_attributes(writer, is_text ? print_vertex : encode_vertex));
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
                                     .write_trimesh = write_ply,
                                     .holds_attribute = holds_attribute};
