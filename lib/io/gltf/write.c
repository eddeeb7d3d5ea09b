/* Writing glTF: one node, whose translation is the trimesh's origin, and one buffer of positions,
 * normals, indices and interleaved attributes. A .gltf file holds its buffer as a data URI, so it
 * is one file that appears whole. Every element has a multiple of 12 bytes, which are 16 letters of
 * base64, so pieces encode on their own. Only names of letters, digits and underscores go into the
 * JSON. */
#include "io/gltf/gltf.h"

#ifdef HAVE_GLTF

#include "base/c_locale.h"
#include "base/vector.h"
#include "geometry/color.h"
#include "io/trimesh/writer.h"

enum { ELEMENT_BYTES = 12, VERTEX_TARGET = 34962, INDEX_TARGET = 34963 };

static char *put_element(const vxsi_trimesh_writer *writer, const void *element, char *at)
{
    if (writer->encoding != VXS_ENCODING_TEXT) {
        return mempcpy(at, element, ELEMENT_BYTES);
    }
    const uint8_t *bytes = element;
    for (int i = 0; i < ELEMENT_BYTES; i += 3) {
        uint32_t group = (uint32_t)bytes[i] << 16 | (uint32_t)bytes[i + 1] << 8 | bytes[i + 2];
        for (int shift = 18; shift >= 0; shift -= 6) {
            *at++ = VXSI_BASE64[group >> shift & 63];
        }
    }
    return at;
}

static char *put_position(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    return put_element(writer, record->position, at);
}

/* glTF wants unit normals. Those that are so already keep their bits. */
static char *put_normal(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    vxs_double3 normal = vxs_double3_of(record->normal[0], record->normal[1], record->normal[2]);
    double square = vxsi_length_squared(normal);
    float unit[3] = {0};
    if (isnormal(square)) {
        vxsi_store_floats(unit, fabs(square - 1) < 1e-4 ? normal : vxsi_normalized(normal));
    }
    return put_element(writer, unit, at);
}

static char *put_triangle(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    return put_element(writer, record->corners, at);
}

enum { LONGEST_STRIDE = 252, LONGEST_NAME = 64 };

/* Of a vertex's attributes, which are floats. */
static size_t attribute_bytes(const vxsi_trimesh_writer *writer, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += writer->attributes[i]->desc.channels * sizeof(float);
    }
    return bytes;
}

static size_t attribute_stride(const vxsi_trimesh_writer *writer)
{
    return vxsi_round_up(attribute_bytes(writer, writer->attribute_count), ELEMENT_BYTES);
}

static bool is_plain_name(const char *name)
{
    size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    return !name[length] && length <= LONGEST_NAME;
}

/* Floats would round long integers. Room is always left for the colour. */
static bool holds_attribute(const vxsi_trimesh_writer *writer, const vxsi_attribute *attribute)
{
    const vxs_attribute *desc = &attribute->desc;
    const vxs_type_info *type = vxs_type_info_of(desc->type);
    size_t bytes =
        attribute_bytes(writer, writer->attribute_count) + (desc->channels + 4) * sizeof(float);
    return attribute == vxsi_main_color(writer->trimesh) ||
           ((type->kind == VXS_KIND_REAL || type->size <= 2) && desc->channels <= 4 &&
            bytes <= LONGEST_STRIDE && writer->attribute_count + 1 < VXSI_GLTF_MOST_EXTRAS &&
            is_plain_name(desc->name));
}

static char *put_attributes(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    float row[LONGEST_STRIDE / sizeof(float)] = {0};
    size_t count = 0;
    for (size_t i = 0; i < writer->attribute_count; i++) {
        const vxs_attribute *desc = &writer->attributes[i]->desc;
        size_t size = record->values[i].vertex_bytes / desc->channels;
        for (uint32_t c = 0; c < desc->channels; c++) {
            const uint8_t *own = vxsi_record_values(record, i) + c * size;
            double value = desc->role == VXS_ROLE_COLOR ? vxsi_color_light(own, desc->type, c)
                                                        : vxsi_element_number(own, desc->type);
            row[count++] =
                (float)(writer->attributes[i] == writer->layout ? vxsi_clamp_level(value) : value);
        }
    }
    for (size_t i = 0; i < count; i += 3) {
        at = put_element(writer, row + i, at);
    }
    return at;
}

static vxs_status write_buffer(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(vxsi_write_vertices(writer, put_position));
    VXSI_TRY(writer->desc.has_normals ? vxsi_write_vertices(writer, put_normal) : VXS_OK);
    VXSI_TRY(vxsi_write_triangles(writer, put_triangle));
    return writer->attribute_count ? vxsi_write_vertices_with_attributes(writer, put_attributes)
                                   : VXS_OK;
}

static uint64_t buffer_bytes(const vxsi_trimesh_writer *writer)
{
    const vxs_trimesh_info *desc = &writer->desc;
    return ((1U + desc->has_normals) * desc->vertex_count + desc->triangle_count) * ELEMENT_BYTES +
           desc->vertex_count * attribute_stride(writer);
}

/* The number of the attributes' view, and of their first accessor. */
static size_t attribute_view(const vxsi_trimesh_writer *writer)
{
    return 1U + writer->desc.has_normals + (writer->desc.triangle_count > 0);
}

static vxs_status write_attribute_names(vxsi_trimesh_writer *writer)
{
    for (size_t i = 0; i < writer->attribute_count; i++) {
        bool is_color = writer->attributes[i] == writer->layout;
        VXSI_TRY(vxsi_write_text(writer, ",\"%s%s\":%zu", is_color ? "COLOR_0" : "_",
                                 is_color ? "" : writer->attributes[i]->desc.name,
                                 attribute_view(writer) + i));
    }
    return vxsi_write_text(writer, "},\"material\":0,");
}

static vxs_status write_mesh(vxsi_trimesh_writer *writer)
{
    const vxs_trimesh_info *desc = &writer->desc;
    VXSI_TRY(vxsi_write_text(writer, ",\n\"scene\":0,\"scenes\":[{\"nodes\":[0]}],\n"
                                     "\"nodes\":[{\"mesh\":0"));
    if (desc->origin[0] != 0 || desc->origin[1] != 0 || desc->origin[2] != 0) {
        VXSI_TRY(vxsi_write_text(writer, ",\"translation\":[%.17g,%.17g,%.17g]", desc->origin[0],
                                 desc->origin[1], desc->origin[2]));
    }
    /* glTF's default material is a metal, which is black in a viewer without surroundings. Vertex
     * colours are multiplied by the material's. */
    VXSI_TRY(vxsi_write_text(
        writer,
        "}],\n\"materials\":[{\"pbrMetallicRoughness\":{\"baseColorFactor\":[%s,1],"
        "\"metallicFactor\":0,\"roughnessFactor\":0.6}}],\n"
        "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0%s",
        writer->layout ? "1,1,1" : "0.8,0.8,0.8", desc->has_normals ? ",\"NORMAL\":1" : ""));
    VXSI_TRY(write_attribute_names(writer));
    return desc->triangle_count ? vxsi_write_text(writer, "\"indices\":%d,\"mode\":%d}]}],\n",
                                                  1 + desc->has_normals, VXSI_GLTF_TRIANGLES)
                                : vxsi_write_text(writer, "\"mode\":%d}]}],\n", VXSI_GLTF_POINTS);
}

static vxs_status write_accessors(vxsi_trimesh_writer *writer)
{
#define ACCESSOR "{\"bufferView\":%d,\"componentType\":%d,\"count\":%" PRIu64 ",\"type\":"
    const vxs_trimesh_info *desc = &writer->desc;
    const double *min = writer->own_bounds.min, *max = writer->own_bounds.max;
    VXSI_TRY(vxsi_write_text(writer,
                             "\"accessors\":[" ACCESSOR
                             "\"VEC3\",\"min\":[%.17g,%.17g,%.17g],\"max\":[%.17g,%.17g,%.17g]}",
                             0, VXSI_GLTF_FLOAT, desc->vertex_count, min[0], min[1], min[2], max[0],
                             max[1], max[2]));
    if (desc->has_normals) {
        VXSI_TRY(vxsi_write_text(writer, ",\n" ACCESSOR "\"VEC3\"}", 1, VXSI_GLTF_FLOAT,
                                 desc->vertex_count));
    }
    if (desc->triangle_count) {
        VXSI_TRY(vxsi_write_text(writer, ",\n" ACCESSOR "\"SCALAR\"}", 1 + desc->has_normals,
                                 VXSI_GLTF_UINT32, 3 * desc->triangle_count));
    }
    for (size_t i = 0; i < writer->attribute_count; i++) {
        VXSI_TRY(vxsi_write_text(writer, ",\n" ACCESSOR "\"%s\",\"byteOffset\":%zu}",
                                 (int)attribute_view(writer), VXSI_GLTF_FLOAT, desc->vertex_count,
                                 vxsi_gltf_type_name(writer->attributes[i]->desc.channels),
                                 attribute_bytes(writer, i)));
    }
    return vxsi_write_text(writer, "],\n");
}

static vxs_status write_views(vxsi_trimesh_writer *writer)
{
    const vxs_trimesh_info *desc = &writer->desc;
    const uint64_t counts[] = {desc->vertex_count, desc->has_normals * desc->vertex_count,
                               desc->triangle_count};
    for (uint64_t i = 0, before = 0; i < 3; before += counts[i++]) {
        if (counts[i]) {
            VXSI_TRY(vxsi_write_text(writer,
                                     "%s{\"buffer\":0,\"byteOffset\":%" PRIu64
                                     ",\"byteLength\":%" PRIu64 ",\"target\":%d}",
                                     i ? ",\n" : "\"bufferViews\":[", before * ELEMENT_BYTES,
                                     counts[i] * ELEMENT_BYTES,
                                     i < 2 ? VERTEX_TARGET : INDEX_TARGET));
        }
    }
    uint64_t length = desc->vertex_count * attribute_stride(writer);
    if (length) {
        VXSI_TRY(vxsi_write_text(writer,
                                 ",\n{\"buffer\":0,\"byteOffset\":%" PRIu64
                                 ",\"byteLength\":%" PRIu64 ",\"byteStride\":%zu,\"target\":%d}",
                                 buffer_bytes(writer) - length, length, attribute_stride(writer),
                                 VERTEX_TARGET));
    }
    return vxsi_write_text(writer, "],\n\"buffers\":[{\"byteLength\":%" PRIu64,
                           buffer_bytes(writer));
}

/* It ends inside the buffer's object. */
static vxs_status write_description(vxsi_trimesh_writer *writer)
{
    VXSI_USE_C_LOCALE;
    VXSI_TRY(write_mesh(writer));
    VXSI_TRY(write_accessors(writer));
    return write_views(writer);
}

static vxs_status write_json(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(vxsi_write_text(writer, "{\"asset\":{\"version\":\"2.0\",\"generator\":\"Voxspan\"}"));
    if (!writer->desc.vertex_count) {
        return vxsi_write_text(writer, ",\"scene\":0,\"scenes\":[{}]}\n");
    }
    VXSI_TRY(write_description(writer));
    if (writer->encoding == VXS_ENCODING_TEXT) {
        VXSI_TRY(vxsi_write_text(writer, ",\"uri\":\"data:application/octet-stream;base64,"));
        VXSI_TRY(write_buffer(writer));
        VXSI_TRY(vxsi_write_text(writer, "\""));
    }
    return vxsi_write_text(writer, "}]}\n");
}

static vxs_status write_glb(vxsi_trimesh_writer *writer)
{
    vxsi_sink *sink = writer->stream.sink;
    struct {
        vxsi_glb_header file;
        vxsi_glb_chunk json;
    } head = {{{'g', 'l', 'T', 'F'}, 2, 0}, {0, {'J', 'S', 'O', 'N'}}};
    vxsi_glb_chunk binary = {(uint32_t)buffer_bytes(writer), "BIN"};
    VXSI_TRY(vxsi_sink_write(sink, 0, &head, sizeof head));
    VXSI_TRY(write_json(writer));
    VXSI_TRY(vxsi_sink_write(sink, sink->size, "   ", -sink->size % 4));
    uint64_t length =
        sink->size + (writer->record_count ? sizeof binary + buffer_bytes(writer) : 0);
    if (length > UINT32_MAX) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "a .glb file holds at most 4 GiB, and this mesh takes %s",
                         vxsi_format_size(length).text);
    }
    head.file.length = (uint32_t)length;
    head.json.length = (uint32_t)(sink->size - sizeof head);
    VXSI_TRY(vxsi_sink_write(sink, 0, &head, sizeof head));
    if (!writer->record_count) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &binary, sizeof binary));
    return write_buffer(writer);
}

static vxs_status write_either(vxsi_trimesh_writer *writer)
{
    writer->layout = vxsi_main_color(writer->trimesh);
    writer->record_count += ((uint64_t)writer->desc.has_normals + (writer->attribute_count > 0)) *
                            writer->desc.vertex_count;
    return writer->encoding == VXS_ENCODING_TEXT ? write_json(writer) : write_glb(writer);
}

#define ABILITIES                                                                                  \
    .parse_trimesh = vxsi_gltf_parse, .write_trimesh = write_either,                               \
    .holds_attribute = holds_attribute
#else
#define ABILITIES .missing = "glTF needs Jansson, and this Voxspan was built without it"
#endif

const vxsi_format vxsi_glb_format = {.extension = ".glb",
                                     .magic = "glTF\2\0\0",
                                     .magic_size = 8,
                                     .holds = VXSI_ANY_TRIMESH,
                                     .encodings = {[VXS_ENCODING_BINARY] = true},
                                     ABILITIES};

const vxsi_format vxsi_gltf_format = {.extension = ".gltf",
                                      .holds = VXSI_ANY_TRIMESH,
                                      .encodings = {[VXS_ENCODING_TEXT] = true},
                                      ABILITIES};
