/* Reading a listed grid: its payload is decompressed, and then imported. Listing needs only a
 * few ranges of a payload, so any range can be decompressed alone. */
#include "io/codec.h"
#include "io/nvdb/nvdb.h"
#include "io/tasks.h"

enum { LARGEST_BLOCK = 2 * VXSI_NVDB_BLOCK_BYTES };

/* The bytes of a payload, or of a frame, from first up to end. */
typedef struct wanted_range {
    uint64_t first, end;
    uint8_t *destination;
} wanted_range;

void vxsi_nvdb_locate_fault(const vxsi_nvdb_payload *payload, uint64_t offset)
{
    offset += payload->start;
    if (payload->codec == VXSI_NVDB_CODEC_NONE) {
        (void)VXSI_FAIL_DAMAGED(payload->offset + offset, "%s", vxs_last_error());
    } else {
        (void)VXSI_FAIL_DAMAGED(payload->offset, "at byte %" PRIu64 " once decompressed, %s",
                                offset, vxs_last_error());
    }
}

static void end_inflating(z_stream *stream)
{
    inflateEnd(stream);
}

static vxs_status refill(z_stream *stream, vxsi_cursor *cursor)
{
    enum { FIRST_BYTES = 1 << 12, LATER_BYTES = 1 << 18 };
    uint64_t size =
        VXSI_MIN(stream->total_in ? LATER_BYTES : FIRST_BYTES, cursor->end - cursor->offset);
    stream->avail_in = (uInt)size;
    return vxsi_cursor_take(cursor, size, &stream->next_in);
}

static vxs_status unzip(vxsi_cursor *cursor, uint64_t total, wanted_range wanted)
{
    uint64_t start = cursor->offset;
    uint64_t stream_size = 0;
    VXSI_TRY(VXSI_READ(cursor, stream_size));
    if (stream_size != cursor->end - cursor->offset) {
        return VXSI_FAIL_DAMAGED(start, "the zip stream's size is not that of the grid's record");
    }
    __attribute__((cleanup(end_inflating))) z_stream stream = {0};
    uint8_t unwanted[1 << 14];
    /* A range that ends the payload goes on to the stream's own checksum. */
    bool to_the_end = wanted.end == total;
    int result = inflateInit(&stream);
    while (result == Z_OK && stream.total_out < wanted.end + to_the_end) {
        VXSI_TRY(stream.avail_in ? VXS_OK : refill(&stream, cursor));
        uint64_t done = stream.total_out;
        bool inside = done >= wanted.first && done < wanted.end;
        stream.next_out = inside ? wanted.destination + (done - wanted.first) : unwanted;
        stream.avail_out = (uInt)(inside ? VXSI_MIN(wanted.end - done, UINT32_MAX)
                                         : VXSI_MIN(wanted.first - done, sizeof unwanted));
        result = inflate(&stream, Z_NO_FLUSH);
    }
    if (result == Z_MEM_ERROR) {
        return VXSI_FAIL_ZLIB_MEMORY;
    }
    if (result != (to_the_end ? Z_STREAM_END : Z_OK) || stream.total_out != wanted.end) {
        return VXSI_FAIL_DAMAGED(
            start, "the zip stream does not decompress to its %" PRIu64 " bytes", total);
    }
    return VXS_OK;
}

typedef struct frame_reader {
    const vxsi_source *source;
    uint64_t offset;
    vxsi_nvdb_frame frame;
    wanted_range wanted;
} frame_reader;

/* Makes a frame of one block alone, so that blocks can be decoded apart and in parallel. */
static vxs_status isolate_block(const frame_reader *reader, uint64_t block, uint32_t plain_size,
                                vxsi_bytes *alone)
{
    vxsi_nvdb_frame frame = reader->frame;
    uint64_t place = reader->offset + sizeof frame + block * sizeof(uint32_t);
    VXSI_CURSOR cursor = vxsi_cursor_at(reader->source, place, reader->offset + frame.size, 0);
    uint32_t starts[2] = {0, 0};
    bool is_last = (block + 1) * frame.block_size >= frame.plain_size;
    VXSI_TRY(vxsi_cursor_read(&cursor, starts, is_last ? sizeof *starts : sizeof starts));
    if (starts[0] >= frame.size) {
        return VXSI_FAIL_DAMAGED(place, "a blosc block lies outside its frame");
    }
    /* Blocks need not be in order. One is no larger than its bytes and the sizes of its splits. */
    uint64_t size = (starts[1] > starts[0] ? starts[1] : frame.size) - starts[0];
    size = VXSI_MIN(size, plain_size + (frame.type_size + 1U) * sizeof(uint32_t));
    const uint8_t *bytes = NULL;
    cursor.offset = reader->offset + starts[0];
    VXSI_TRY(vxsi_cursor_take(&cursor, size, &bytes));

    frame.flags |= plain_size < frame.block_size ? VXSI_NVDB_FRAME_UNSPLIT : 0;
    frame.plain_size = frame.block_size = plain_size;
    frame.size = (uint32_t)(sizeof frame + sizeof(uint32_t) + size);
    vxsi_bytes_put(alone, &frame, sizeof frame);
    VXSI_PUT(alone, uint32_t, sizeof frame + sizeof(uint32_t));
    vxsi_bytes_put(alone, bytes, size);
    return alone->status;
}

static vxs_status decompress_block(void *context, uint64_t number)
{
    const frame_reader *reader = context;
    const wanted_range *wanted = &reader->wanted;
    uint64_t block = wanted->first / reader->frame.block_size + number;
    uint64_t first = block * reader->frame.block_size;
    uint32_t size = (uint32_t)VXSI_MIN(reader->frame.block_size, reader->frame.plain_size - first);
    VXSI_BYTES alone = {0};
    VXSI_TRY(isolate_block(reader, block, size, &alone));
    uint64_t from = VXSI_MAX(first, wanted->first);
    uint64_t count = VXSI_MIN(first + size, wanted->end) - from;
    uint8_t *destination = wanted->destination + (from - wanted->first);
    VXSI_FREED uint8_t *whole = NULL;
    VXSI_TRY(count < size ? VXSI_NEW(whole, size) : VXS_OK);
    VXSI_TRY(vxsi_decompress(VXS_CODEC_BLOSC, alone.data, alone.size, reader->offset,
                             whole ? whole : destination, size));
    if (whole) {
        memcpy(destination, whole + (from - first), count);
    }
    return VXS_OK;
}

static vxs_status decompress_frame(const vxsi_source *source, uint64_t offset, uint64_t size,
                                   uint64_t plain_size, const vxsi_threads *threads,
                                   wanted_range wanted)
{
    frame_reader reader = {.source = source, .offset = offset, .wanted = wanted};
    const vxsi_nvdb_frame *frame = &reader.frame;
    VXSI_CURSOR cursor = vxsi_cursor_at(source, offset, offset + size, 0);
    VXSI_TRY(VXSI_READ(&cursor, reader.frame));
    if (frame->size != size || frame->plain_size != plain_size || !frame->block_size) {
        return VXSI_FAIL_DAMAGED(offset, "a blosc frame's sizes are not those of its grid");
    }
    if (frame->flags & VXSI_NVDB_FRAME_STORED) {
        VXSI_TRY(vxsi_cursor_skip(&cursor, wanted.first));
        return vxsi_cursor_read(&cursor, wanted.destination, wanted.end - wanted.first);
    }
    if (frame->block_size > LARGEST_BLOCK) {
        return VXSI_FAIL_DAMAGED(offset, "blosc blocks of %u bytes; the limit is %d",
                                 frame->block_size, LARGEST_BLOCK);
    }
    VXSI_TRY(vxsi_cursor_expect(&cursor,
                                vxsi_divide_up(plain_size, frame->block_size) * sizeof(uint32_t)));
    uint64_t blocks =
        vxsi_divide_up(wanted.end, frame->block_size) - wanted.first / frame->block_size;
    return vxsi_run_tasks(threads, blocks, decompress_block, &reader);
}

static vxs_status decompress_frames(vxsi_cursor *cursor, uint64_t total,
                                    const vxsi_threads *threads, wanted_range wanted)
{
    for (uint64_t first = 0; first < wanted.end; first += VXSI_NVDB_FRAME_BYTES) {
        uint64_t plain_size = VXSI_MIN(total - first, VXSI_NVDB_FRAME_BYTES);
        uint64_t size = 0;
        VXSI_TRY(VXSI_READ(cursor, size));
        VXSI_TRY(vxsi_cursor_skip(cursor, size));
        uint64_t from = VXSI_MAX(first, wanted.first);
        uint64_t end = VXSI_MIN(first + plain_size, wanted.end);
        if (from < end) {
            wanted_range part = {from - first, end - first,
                                 wanted.destination + (from - wanted.first)};
            VXSI_TRY(decompress_frame(cursor->source, cursor->offset - size, size, plain_size,
                                      threads, part));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_decompress(const vxsi_nvdb_payload *payload, const vxsi_threads *threads,
                                uint64_t offset, uint64_t size, void *destination)
{
    if (payload->memory) {
        return vxsi_nvdb_get(payload->memory, payload->start + offset, size, destination);
    }
    VXSI_CURSOR cursor = vxsi_cursor_at(payload->source, payload->offset, payload->end, 0);
    wanted_range wanted = {payload->start + offset, payload->start + offset + size, destination};
    switch (payload->codec) {
    case VXSI_NVDB_CODEC_ZIP:
        return unzip(&cursor, payload->plain_size, wanted);
    case VXSI_NVDB_CODEC_BLOSC:
        return decompress_frames(&cursor, payload->plain_size, threads, wanted);
    default:
        VXSI_TRY(vxsi_cursor_skip(&cursor, wanted.first));
        return vxsi_cursor_read(&cursor, destination, size);
    }
}

vxs_status vxsi_nvdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                          const vxs_read_options *options, vxs_grid **grid)
{
    const vxsi_listed_grid *listed = &file->grids[position];
    const vxsi_nvdb_entry *entry = (const vxsi_nvdb_entry *)file->details + position;
    const vxsi_nvdb_contents *contents = &entry->contents;
    const vxsi_nvdb_payload *payload = &entry->payload;
    if (!listed->readable) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "Voxspan cannot read %s of type \"%s\"%s",
                         contents->value_type == contents->tree_type ? "grids" : "channels",
                         listed->type_name,
                         contents->tree_type->code == VXSI_NVDB_POINT_INDEX ? " (point data)" : "");
    }
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    vxsi_nvdb_request request = {.size = payload->size,
                                 .contents = *contents,
                                 .desc = {sizeof request.desc, listed->name, listed->grid_class,
                                          .transform = &listed->transform},
                                 .progress = &options->progress,
                                 .ignore_checksum = options->ignore_checksum};
    VXSI_CURSOR cursor =
        vxsi_cursor_at(payload->source, payload->offset + payload->start, payload->end, 0);
    VXSI_FREED uint8_t *decompressed = NULL;
    if (payload->memory) {
        request.memory =
            (vxsi_nvdb_memory){device_mesh, vxsi_nvdb_place(payload->memory, payload->start)};
    } else if (payload->codec == VXSI_NVDB_CODEC_NONE) {
        const uint8_t *buffer = NULL;
        VXSI_TRY(vxsi_cursor_take(&cursor, payload->size, &buffer));
        request.memory = vxsi_nvdb_memory_at(device_mesh, buffer, VXS_MEMORY_HOST);
    } else {
        VXSI_TRY(VXSI_NEW(decompressed, payload->size));
        VXSI_TRY(
            vxsi_nvdb_decompress(payload, &device_mesh->threads, 0, payload->size, decompressed));
        request.memory = vxsi_nvdb_memory_at(device_mesh, decompressed, VXS_MEMORY_HOST);
    }
    uint64_t damage = 0;
    vxs_status status = vxsi_nvdb_import_grid(&request, &damage, grid);
    if (status == VXS_ERROR_FORMAT) {
        vxsi_nvdb_locate_fault(payload, damage);
    } else if (status == VXS_OK && entry->unread_blinds) {
        vxsi_warn(device_mesh, "%s%sthe blind data of grid %s is not read",
                  file->path ? file->path : "", file->path ? ": " : "",
                  vxsi_quote(listed->name).text);
    }
    return status;
}
