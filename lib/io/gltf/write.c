/* Writing glTF: one node, whose translation is the trimesh's origin, and one buffer of positions,
 * normals and indices. A .gltf file holds its buffer as a data URI, so it is one file that appears
 * whole. Every element has 12 bytes, which are 16 letters of base64, so pieces encode on their own.
 * No name from outside goes into the JSON. */
#include "io/gltf/gltf.h"

#ifdef HAVE_GLTF

#include "base/c_locale.h"
#include "base/vector.h"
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

static vxs_status write_buffer(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(vxsi_write_vertices(writer, put_position));
    VXSI_TRY(writer->desc.has_normals ? vxsi_write_vertices(writer, put_normal) : VXS_OK);
    return vxsi_write_triangles(writer, put_triangle);
}

static uint64_t buffer_bytes(const vxsi_trimesh_writer *writer)
{
    return writer->record_count * ELEMENT_BYTES;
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
    /* glTF's default material is a metal, which is black in a viewer without surroundings. */
    VXSI_TRY(vxsi_write_text(
        writer,
        "}],\n\"materials\":[{\"pbrMetallicRoughness\":{\"baseColorFactor\":[0.8,0.8,0.8,1],"
        "\"metallicFactor\":0,\"roughnessFactor\":0.6}}],\n"
        "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0%s},\"material\":0,",
        desc->has_normals ? ",\"NORMAL\":1" : ""));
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
    writer->record_count += writer->desc.has_normals * writer->desc.vertex_count;
    return writer->encoding == VXS_ENCODING_TEXT ? write_json(writer) : write_glb(writer);
}

#define ABILITIES .parse_trimesh = vxsi_gltf_parse, .write_trimesh = write_either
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
