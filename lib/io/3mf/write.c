/* Writing 3MF: one object in millimetres. No name from outside goes into the XML. */
#include "io/3mf/package.h"

#ifdef HAVE_3MF

#include "base/c_locale.h"
#include "io/codec.h"
#include "io/trimesh/writer.h"

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define PACKAGING "http://schemas.openxmlformats.org/package/2006/"
#define MODEL_PART "3D/3dmodel.model"

static const char content_types[] =
    DECLARATION "<Types xmlns=\"" PACKAGING "content-types\">\n"
                "<Default Extension=\"rels\" "
                "ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>\n"
                "<Default Extension=\"model\" "
                "ContentType=\"application/vnd.ms-package.3dmanufacturing-3dmodel+xml\"/>\n"
                "</Types>\n";

static const char relationships[] =
    DECLARATION "<Relationships xmlns=\"" PACKAGING "relationships\">\n"
                "<Relationship Target=\"/" MODEL_PART "\" Id=\"rel0\" Type=\"" VXSI_3MF_START
                "\"/>\n</Relationships>\n";

/* Slicers hold vertices as floats, so the build's transform carries a mesh that is far from 0. */
static char *print_vertex(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    static const char *const openings[] = {"<vertex x=\"", "\" y=\"", "\" z=\""};
    for (int axis = 0; axis < 3; axis++) {
        at = vxsi_print_coordinate(writer, record->position, axis, writer->reading_origin[axis],
                                   stpcpy(at, openings[axis])) -
             1;
    }
    return stpcpy(at, "\"/>\n");
}

static char *print_triangle(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    if (vxsi_repeats_a_vertex(record->corners)) {
        __atomic_fetch_add(writer->skipped, 1, __ATOMIC_RELAXED);
        return at;
    }
    at = vxsi_print_integer(record->corners[0], stpcpy(at, "<triangle v1=\"")) - 1;
    at = vxsi_print_integer(record->corners[1], stpcpy(at, "\" v2=\"")) - 1;
    at = vxsi_print_integer(record->corners[2], stpcpy(at, "\" v3=\"")) - 1;
    return stpcpy(at, "\"/>\n");
}

static vxs_status write_item(vxsi_trimesh_writer *writer)
{
    const double *origin = writer->reading_origin;
    if (origin[0] == 0 && origin[1] == 0 && origin[2] == 0) {
        return vxsi_write_text(writer, "<item objectid=\"1\"/>\n");
    }
    VXSI_USE_C_LOCALE;
    return vxsi_write_text(
        writer, "<item objectid=\"1\" transform=\"1 0 0 0 1 0 0 0 1 %.17g %.17g %.17g\"/>\n",
        origin[0], origin[1], origin[2]);
}

static vxs_status write_model(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(vxsi_write_text(writer, DECLARATION
                             "<model unit=\"millimeter\" xml:lang=\"en-US\" xmlns=\"" VXSI_3MF_CORE
                             "\">\n<metadata name=\"Application\">Voxspan</metadata>\n"));
    if (!writer->desc.triangle_count) {
        return vxsi_write_text(writer, "<resources/>\n<build/>\n</model>\n");
    }
    VXSI_TRY(vxsi_write_text(
        writer, "<resources>\n<object id=\"1\" type=\"model\">\n<mesh>\n<vertices>\n"));
    VXSI_TRY(vxsi_write_vertices(writer, print_vertex));
    VXSI_TRY(vxsi_write_text(writer, "</vertices>\n<triangles>\n"));
    VXSI_TRY(vxsi_write_triangles(writer, print_triangle));
    VXSI_TRY(vxsi_write_text(writer, "</triangles>\n</mesh>\n</object>\n</resources>\n<build>\n"));
    VXSI_TRY(write_item(writer));
    return vxsi_write_text(writer, "</build>\n</model>\n");
}

static vxs_status write_part(vxsi_zip_writer *zip, const char *name, const char *text)
{
    VXSI_TRY(vxsi_zip_begin_part(zip, name));
    VXSI_TRY(vxsi_zip_append(zip, text));
    return vxsi_zip_end_part(zip);
}

/* A harder search saves a fifth of the bytes, and takes three times as long. */
static int choose_level(const vxsi_trimesh_writer *writer)
{
    enum { MANY_RECORDS = 1 << 17 };
    if (writer->codec == VXS_CODEC_NONE) {
        return 0;
    }
    return writer->record_count < MANY_RECORDS ? Z_DEFAULT_COMPRESSION : Z_BEST_SPEED;
}

static vxs_status write_package(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(write_part(writer->zip, "[Content_Types].xml", content_types));
    VXSI_TRY(write_part(writer->zip, "_rels/.rels", relationships));
    VXSI_TRY(vxsi_zip_begin_part(writer->zip, MODEL_PART));
    VXSI_TRY(write_model(writer));
    VXSI_TRY(vxsi_zip_end_part(writer->zip));
    return vxsi_zip_finish(writer->zip);
}

static vxs_status report_losses(const vxsi_trimesh_writer *writer, bool had_normals)
{
    vxs_device_mesh *devices = vxs_trimesh_device_mesh(writer->trimesh);
    uint64_t skipped = *writer->skipped;
    if (skipped && skipped == writer->desc.triangle_count) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "every triangle repeats a vertex, which 3MF forbids");
    }
    if (skipped) {
        vxsi_warn(devices,
                  "%s: triangles that repeat a vertex are left out, as 3MF requires: %" PRIu64,
                  writer->path, skipped);
    }
    if (had_normals && writer->desc.vertex_count) {
        vxsi_warn(devices, "%s: the normals are left out, because .3mf has none; .glb keeps them",
                  writer->path);
    }
    return VXS_OK;
}

static vxs_status write_3mf(vxsi_trimesh_writer *general)
{
    enum { MARKUP_BYTES = 32 };
    VXSI_OWNED(vxs_trimesh) welded = NULL;
    VXSI_TRY(vxsi_3mf_weld(general->trimesh, &welded));
    vxsi_trimesh_writer writer = *general;
    writer.trimesh = welded;
    writer.desc.vertex_count = vxsi_vertex_count(welded);
    writer.desc.has_normals = false;
    writer.record_count = writer.desc.vertex_count + writer.desc.triangle_count;
    writer.encoding = VXS_ENCODING_TEXT;
    writer.markup_bytes = MARKUP_BYTES;
    writer.skipped = &(uint64_t){0};
    writer.zip = &(vxsi_zip_writer){.sink = writer.stream.sink, .level = choose_level(general)};
    VXSI_TRY(write_package(&writer));
    return report_losses(&writer, general->desc.has_normals);
}

#define ABILITIES .parse_trimesh = vxsi_3mf_parse, .write_trimesh = write_3mf
#else
#define ABILITIES .missing = "3MF needs libzip and expat, and this Voxspan was built without them"
#endif

const vxsi_format vxsi_3mf_format = {.extension = ".3mf",
                                     .magic = "PK\3\4",
                                     .magic_size = 4,
                                     .holds = VXS_HOLDS_TRIANGLES | VXS_HOLDS_LINES,
                                     .encodings = {[VXS_ENCODING_BINARY] = true},
                                     .codecs = {[VXS_CODEC_ZIP] = true},
                                     ABILITIES};
