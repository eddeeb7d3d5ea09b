#include "io/trimesh/writer.h"

#include "base/c_locale.h"
#include "device/host_memory.h"
#include "io/message.h"
#include "io/tasks.h"
#include "io/trimesh/soup.h"

#include <stdarg.h>
#include <stdio.h>

/* Two batches of pieces of at most this size are on their way at once. */
enum { PIECE_BYTES = 256 << 10, MOST_PIECES = 64, PIECES_UNDER_A_LIMIT = 12 };

typedef struct record_run {
    vxsi_trimesh_writer *writer;
    vxsi_record_encoder *encode;
    uint64_t count;
    bool uses[VXSI_TRIMESH_BUFFERS];
    size_t record_bytes; /* about the most that one takes in the file */
    uint64_t piece_records, batch_first, batch_records;
    uint8_t *batch[VXSI_TRIMESH_BUFFERS];
    vxsi_value_run *values; /* of the batch */
    size_t attribute_count, channel_count;
    bool has_caps;                  /* some line is not round */
    vxsi_zip_sum sums[MOST_PIECES]; /* of the latest batch, in an archive */
} record_run;

static void count_batch(record_run *run)
{
    for (size_t i = 0; run->writer->zip && i < MOST_PIECES; i++) {
        vxsi_zip_count(run->writer->zip, run->sums[i]);
        run->sums[i] = (vxsi_zip_sum){0};
    }
}

static vxs_status load_batch(void *context, uint64_t first_piece)
{
    record_run *run = context;
    const vxsi_trimesh_writer *writer = run->writer;
    count_batch(run);
    run->batch_first = first_piece * run->piece_records;
    double done = (double)(writer->records_done + run->batch_first);
    VXSI_TRY(vxsi_progress_report(writer->progress, done / (double)writer->record_count));
    uint64_t count = VXSI_MIN(run->batch_records, run->count - run->batch_first);
    for (vxs_trimesh_buffer buffer = 0; buffer <= VXS_TRIMESH_LINES; buffer++) {
        if (run->uses[buffer]) {
            VXSI_TRY(vxs_trimesh_read(writer->trimesh, buffer, run->batch_first, count,
                                      run->batch[buffer], VXS_MEMORY_HOST));
        }
    }
    for (size_t i = 0; i < run->attribute_count; i++) {
        VXSI_TRY(vxs_array_read(writer->attributes[i]->values, run->batch_first, count,
                                run->values[i].data, VXS_MEMORY_HOST));
    }
    return VXS_OK;
}

static const void *element(const record_run *run, vxs_trimesh_buffer buffer, uint64_t number)
{
    size_t offset = (number - run->batch_first) * vxsi_trimesh_element_bytes(buffer);
    return run->uses[buffer] ? run->batch[buffer] + offset : NULL;
}

static vxs_status encode_piece(void *context, uint64_t piece, vxsi_bytes *bytes)
{
    record_run *run = context;
    uint64_t end = VXSI_MIN((piece + 1) * run->piece_records, run->count);
    for (uint64_t i = piece * run->piece_records; i < end; i++) {
        vxsi_record record = {element(run, VXS_TRIMESH_POSITIONS, i),
                              element(run, VXS_TRIMESH_NORMALS, i),
                              element(run, VXS_TRIMESH_RADII, i),
                              element(run, VXS_TRIMESH_TRIANGLES, i),
                              element(run, VXS_TRIMESH_LINES, i),
                              run->values,
                              i - run->batch_first};
        if (record.line && (record.line->caps[0] || record.line->caps[1])) {
            __atomic_store_n(&run->has_caps, true, __ATOMIC_RELAXED);
        }
        VXSI_TRY(vxsi_bytes_reserve(bytes, VXSI_LONGEST_RECORD +
                                               run->channel_count * VXSI_LONGEST_NUMBER));
        char *start = (char *)bytes->data + bytes->size;
        bytes->size += (size_t)(run->encode(run->writer, &record, start) - start);
    }
    vxsi_zip_sum *sum = &run->sums[piece - run->batch_first / run->piece_records];
    return run->writer->zip ? vxsi_zip_pack(run->writer->zip, bytes, sum) : VXS_OK;
}

static size_t value_bytes(const record_run *run, size_t attribute)
{
    return vxsi_round_up(run->batch_records * run->values[attribute].vertex_bytes, 8);
}

static vxs_status stage_batch(record_run *run, vxsi_staging *staging)
{
    size_t offsets[VXSI_TRIMESH_BUFFERS + 1] = {0};
    for (vxs_trimesh_buffer buffer = 0; buffer <= VXS_TRIMESH_LINES; buffer++) {
        offsets[buffer + 1] = offsets[buffer] + run->uses[buffer] * run->batch_records *
                                                    vxsi_trimesh_element_bytes(buffer);
    }
    size_t end = vxsi_round_up(offsets[VXSI_TRIMESH_BUFFERS], 8);
    for (size_t i = 0; i < run->attribute_count; i++) {
        end += value_bytes(run, i);
    }
    VXSI_TRY(vxsi_staging_create(vxs_trimesh_device_mesh(run->writer->trimesh), end, staging));
    for (size_t i = 0; i < run->attribute_count; i++) {
        end -= value_bytes(run, i);
        run->values[i].data = staging->data + end;
    }
    for (int buffer = 0; buffer < VXSI_TRIMESH_BUFFERS; buffer++) {
        run->batch[buffer] = staging->data + offsets[buffer];
    }
    return VXS_OK;
}

static vxs_status write_run(record_run *run)
{
    vxsi_trimesh_writer *writer = run->writer;
    const vxs_device_mesh *devices = vxs_trimesh_device_mesh(writer->trimesh);
    uint64_t most_pieces = devices->options.max_memory ? PIECES_UNDER_A_LIMIT : MOST_PIECES;
    writer->stream.batch = VXSI_MIN(vxsi_batch_tasks(&devices->threads), most_pieces);
    run->piece_records = VXSI_MAX(PIECE_BYTES / (run->record_bytes + writer->markup_bytes), 1U);
    run->batch_records = VXSI_MIN(writer->stream.batch * run->piece_records, run->count);
    VXSI_STAGING staging = {0};
    VXSI_TRY(stage_batch(run, &staging));
    vxsi_pieces pieces = {vxsi_divide_up(run->count, run->piece_records), load_batch, encode_piece,
                          run};
    VXSI_TRY(vxsi_stream_append_pieces(&writer->stream, &devices->threads, &pieces));
    count_batch(run);
    writer->records_done += run->count;
    return VXS_OK;
}

static size_t vertex_bytes(const vxsi_trimesh_writer *writer, size_t channels)
{
    size_t numbers = 3 + 3 * (size_t)writer->desc.has_normals + writer->desc.has_radii + channels;
    return numbers * (writer->encoding == VXS_ENCODING_TEXT ? 18 : sizeof(double));
}

static size_t triangle_bytes(const vxsi_trimesh_writer *writer)
{
    if (writer->encoding != VXS_ENCODING_TEXT) {
        return writer->all_positions ? 50 : 13;
    }
    return writer->all_positions ? 300 : writer->desc.has_normals ? 72 : 36;
}

static vxs_status write_vertices(vxsi_trimesh_writer *writer, vxsi_record_encoder *encode,
                                 size_t attribute_count)
{
    VXSI_FREED vxsi_value_run *values = NULL;
    VXSI_TRY(VXSI_NEW(values, attribute_count));
    size_t channels = 0;
    for (size_t i = 0; i < attribute_count; i++) {
        values[i].vertex_bytes = vxsi_attribute_bytes(&writer->attributes[i]->desc);
        channels += writer->attributes[i]->desc.channels;
    }
    return write_run(&(record_run){.writer = writer,
                                   .encode = encode,
                                   .count = writer->desc.vertex_count,
                                   .record_bytes = vertex_bytes(writer, channels),
                                   .values = values,
                                   .attribute_count = attribute_count,
                                   .channel_count = channels,
                                   .uses = {[VXS_TRIMESH_POSITIONS] = true,
                                            [VXS_TRIMESH_NORMALS] = writer->desc.has_normals,
                                            [VXS_TRIMESH_RADII] = writer->desc.has_radii}});
}

vxs_status vxsi_write_vertices(vxsi_trimesh_writer *writer, vxsi_record_encoder *encode)
{
    return write_vertices(writer, encode, 0);
}

vxs_status vxsi_write_vertices_with_attributes(vxsi_trimesh_writer *writer,
                                               vxsi_record_encoder *encode)
{
    return write_vertices(writer, encode, writer->attribute_count);
}

vxs_status vxsi_write_triangles(vxsi_trimesh_writer *writer, vxsi_record_encoder *encode)
{
    return write_run(&(record_run){.writer = writer,
                                   .encode = encode,
                                   .count = writer->desc.triangle_count,
                                   .record_bytes = triangle_bytes(writer),
                                   .uses = {[VXS_TRIMESH_TRIANGLES] = true}});
}

vxs_status vxsi_write_lines(vxsi_trimesh_writer *writer, vxsi_record_encoder *encode)
{
    record_run run = {.writer = writer,
                      .encode = encode,
                      .count = writer->desc.line_count,
                      .record_bytes = 24,
                      .uses = {[VXS_TRIMESH_LINES] = true}};
    VXSI_TRY(run.count ? write_run(&run) : VXS_OK);
    if (run.has_caps) {
        vxsi_warn(vxs_trimesh_device_mesh(writer->trimesh),
                  "%s: the struts' caps are left out, so all their ends become round",
                  writer->path);
    }
    return VXS_OK;
}

vxs_status vxsi_write_text(vxsi_trimesh_writer *writer, const char *format, ...)
{
    char text[VXSI_LONGEST_RECORD];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    vxsi_sink *sink = writer->stream.sink;
    return writer->zip ? vxsi_zip_append(writer->zip, text)
                       : vxsi_sink_write(sink, sink->size, text, strlen(text));
}

static vxs_status find_bounds(vxsi_trimesh_writer *writer)
{
    VXSI_ENTER_TRIMESH(writer->trimesh);
    vxsi_bounds *bounds = &writer->bounds;
    VXSI_TRY(vxsi_finish(
        vxs_trimesh_device_mesh(writer->trimesh),
        vxsi_bound_vertices(writer->trimesh->buffers[VXS_TRIMESH_POSITIONS], NULL, NULL, bounds)));
    writer->own_bounds = *bounds;
    for (int axis = 0; axis < 3; axis++) {
        bounds->min[axis] += writer->desc.origin[axis];
        bounds->max[axis] += writer->desc.origin[axis];
        double farthest = VXSI_MAX(-bounds->min[axis], bounds->max[axis]);
        if (farthest >= VXSI_FLOAT_OVERFLOW) {
            return VXSI_FAIL(VXS_ERROR_RANGE, "a coordinate of %g is too large", farthest);
        }
    }
    vxsi_choose_origin(bounds, writer->reading_origin);
    return VXS_OK;
}

/* Struts are part of a solid, which would be wrong without them. */
static vxs_status leave_lines_out(vxsi_trimesh_writer *writer, const vxsi_format *format)
{
    VXSI_REQUIRE(
        !writer->desc.triangle_count || !writer->desc.has_radii,
        "the struts cannot be written as %s; make one level set and a mesh of that, or write .ply",
        format->extension);
    vxsi_warn(vxs_trimesh_device_mesh(writer->trimesh),
              "%s: the lines are left out; .ply and .obj keep them", writer->path);
    writer->desc.line_count = 0;
    return VXS_OK;
}

static void choose_attributes(vxsi_trimesh_writer *writer, const vxsi_format *format)
{
    enum { MOST_NAMED = 8 };
    char names[MOST_NAMED * (sizeof(vxsi_quoted) + 2)] = "", *end = names;
    size_t lost = 0;
    for (size_t i = 0; writer->desc.vertex_count && i < writer->trimesh->attribute_count; i++) {
        const vxsi_attribute *attribute = writer->trimesh->attributes[i];
        if (format->holds_attribute && format->holds_attribute(writer, attribute)) {
            writer->attributes[writer->attribute_count++] = attribute;
        } else if (lost++ < MOST_NAMED) {
            end = stpcpy(stpcpy(end, lost > 1 ? ", " : ""), vxsi_quote(attribute->desc.name).text);
        }
    }
    if (lost) {
        vxsi_warn(vxs_trimesh_device_mesh(writer->trimesh),
                  "%s: %s cannot hold the attribute%s %s%s; .ply keeps all", writer->path,
                  format->extension, lost > 1 ? "s" : "", names,
                  lost > MOST_NAMED ? " and others" : "");
    }
}

vxs_status vxsi_write_trimesh(vxsi_sink *sink, const char *path, const vxsi_format *format,
                              const vxs_trimesh *trimesh, const vxs_write_options *options)
{
    vxsi_trimesh_writer writer = {.path = path,
                                  .trimesh = trimesh,
                                  .desc = {.struct_size = sizeof writer.desc},
                                  .encoding = options->encoding,
                                  .codec = options->codec,
                                  .progress = &options->progress,
                                  .stream = {.sink = sink}};
    VXSI_TRY(vxsi_progress_report(writer.progress, 0));
    VXSI_TRY(vxs_trimesh_describe(trimesh, &writer.desc));
    VXSI_TRY(writer.desc.line_count && !format->writes_lines ? leave_lines_out(&writer, format)
                                                             : VXS_OK);
    VXSI_FREED const vxsi_attribute **attributes =
        vxsi_allocate(trimesh->attribute_count, sizeof(vxsi_attribute *));
    VXSI_TRY(attributes ? VXS_OK : VXS_ERROR_MEMORY);
    writer.attributes = attributes;
    choose_attributes(&writer, format);
    writer.record_count =
        writer.desc.vertex_count + writer.desc.triangle_count + writer.desc.line_count;
    if (writer.desc.has_radii && writer.desc.vertex_count && !format->holds_radii) {
        vxsi_warn(vxs_trimesh_device_mesh(trimesh),
                  "%s: the radii are left out, because %s has none; .ply keeps them", path,
                  format->extension);
        writer.desc.has_radii = false;
    }
    VXSI_TRY(find_bounds(&writer));
    VXSI_TRY(vxsi_c_locale(&writer.locale));
    return format->write_trimesh(&writer);
}
