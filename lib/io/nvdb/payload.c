#include "io/nvdb/payload.h"

#include "base/watch.h"
#include "io/codec.h"
#include "io/message.h"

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

void vxsi_nvdb_decoder_free(vxsi_nvdb_decoder *decoder)
{
    vxsi_inflater_release(decoder->inflater);
    vxsi_cursor_free(&decoder->cursor);
}

static vxs_status restart_zip(vxsi_nvdb_decoder *decoder)
{
    const vxsi_nvdb_payload *payload = decoder->payload;
    vxsi_nvdb_decoder_free(decoder);
    decoder->cursor = vxsi_cursor_at(payload->source, payload->offset, payload->end, 0);
    decoder->inflater = NULL;
    decoder->inflated = 0;
    uint64_t stream_size = 0;
    VXSI_TRY(VXSI_READ(&decoder->cursor, stream_size));
    if (stream_size != payload->end - decoder->cursor.offset) {
        return VXSI_FAIL_DAMAGED(payload->offset,
                                 "the zip stream's size is not that of the grid's record");
    }
    return vxsi_inflater_create(&decoder->cursor, false, &decoder->inflater);
}

/* Asks for size bytes, and fails unless the stream gives as many as are expected. */
static vxs_status inflate_next(vxsi_nvdb_decoder *decoder, void *to, size_t size, size_t expected)
{
    size_t count = 0;
    vxs_status status = vxsi_inflate(decoder->inflater, to, size, &count);
    decoder->inflated += count;
    if (status == VXS_ERROR_FORMAT || (status == VXS_OK && count != expected)) {
        return VXSI_FAIL_DAMAGED(decoder->payload->offset,
                                 "the zip stream does not decompress to its %" PRIu64 " bytes",
                                 decoder->payload->plain_size);
    }
    return status;
}

static vxs_status unzip(vxsi_nvdb_decoder *decoder, wanted_range wanted)
{
    VXSI_TRY(!decoder->inflater || decoder->inflated > wanted.first ? restart_zip(decoder)
                                                                    : VXS_OK);
    uint8_t unwanted[1 << 15];
    while (decoder->inflated < wanted.first) {
        size_t size = VXSI_MIN(wanted.first - decoder->inflated, sizeof unwanted);
        VXSI_TRY(vxsi_poll());
        VXSI_TRY(inflate_next(decoder, unwanted, size, size));
    }
    VXSI_TRY(inflate_next(decoder, wanted.destination, wanted.end - wanted.first,
                          wanted.end - wanted.first));
    if (wanted.end < decoder->payload->plain_size) {
        return VXS_OK;
    }
    /* A range that ends the payload goes on to the stream's own checksum. */
    decoder->is_verified = true;
    return inflate_next(decoder, unwanted, 1, 0);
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

static vxs_status decompress_block(const frame_reader *reader, uint64_t block)
{
    const wanted_range *wanted = &reader->wanted;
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
                                   uint64_t plain_size, wanted_range wanted)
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
    for (uint64_t block = wanted.first / frame->block_size; block * frame->block_size < wanted.end;
         block++) {
        VXSI_TRY(decompress_block(&reader, block));
    }
    return VXS_OK;
}

static vxs_status decompress_frames(vxsi_cursor *cursor, uint64_t total, wanted_range wanted)
{
    for (uint64_t first = 0, plain_size = 0; first < wanted.end; first += plain_size) {
        uint64_t size = 0;
        VXSI_TRY(VXSI_READ(cursor, size));
        VXSI_TRY(vxsi_cursor_skip(cursor, size));
        /* Warp writes one frame, however large. */
        bool is_last = cursor->offset == cursor->end;
        plain_size = is_last ? total - first : VXSI_MIN(total - first, VXSI_NVDB_FRAME_BYTES);
        uint64_t from = VXSI_MAX(first, wanted.first);
        uint64_t end = VXSI_MIN(first + plain_size, wanted.end);
        if (from < end) {
            wanted_range part = {from - first, end - first,
                                 wanted.destination + (from - wanted.first)};
            VXSI_TRY(
                decompress_frame(cursor->source, cursor->offset - size, size, plain_size, part));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_decode(vxsi_nvdb_decoder *decoder, uint64_t offset, uint64_t size,
                            void *destination)
{
    const vxsi_nvdb_payload *payload = decoder->payload;
    wanted_range wanted = {payload->start + offset, payload->start + offset + size, destination};
    if (payload->codec == VXSI_NVDB_CODEC_ZIP) {
        return unzip(decoder, wanted);
    }
    if (!size) {
        return VXS_OK;
    }
    if (payload->codec == VXSI_NVDB_CODEC_BLOSC) {
        VXSI_CURSOR cursor = vxsi_cursor_at(payload->source, payload->offset, payload->end, 0);
        return decompress_frames(&cursor, payload->plain_size, wanted);
    }
    return payload->memory ? vxsi_nvdb_get(payload->memory, wanted.first, size, destination)
                           : vxsi_source_read(payload->source, payload->offset + wanted.first,
                                              destination, size);
}

vxs_status vxsi_nvdb_decoder_verify(vxsi_nvdb_decoder *decoder)
{
    const vxsi_nvdb_payload *payload = decoder->payload;
    return decoder->is_verified || payload->start + payload->size < payload->plain_size
               ? VXS_OK
               : vxsi_nvdb_decode(decoder, payload->size, 0, NULL);
}
