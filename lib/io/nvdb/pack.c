/* Compressing a buffer. The format wants one zlib stream, or one blosc frame for each GiB, so
 * pieces are compressed in parallel and joined. Their size is fixed, and so are the bytes. */
#include "io/codec.h"
#include "io/nvdb/writer.h"
#include "io/stream.h"
#include "io/zlib_stream.h"

enum { PIECE_BYTES = VXSI_NVDB_BLOCK_BYTES, TYPE_SIZE = 4, SHUFFLED_LZ4 = 0x21 };

/* A stream or a frame. Its last piece takes the remainder. */
typedef struct packer {
    const vxsi_nvdb_export *job;
    uint64_t first, size, piece_count;
    uint32_t *notes; /* each piece's Adler-32, or each block's compressed size */
} packer;

static const uint8_t *piece_start(const packer *pack, uint64_t piece)
{
    return (const uint8_t *)pack->job->memory.start.data + pack->first + piece * PIECE_BYTES;
}

static uint32_t piece_size(const packer *pack, uint64_t piece)
{
    return piece + 1 < pack->piece_count ? PIECE_BYTES
                                         : (uint32_t)(pack->size - piece * PIECE_BYTES);
}

static vxs_status report(void *context, uint64_t piece)
{
    const packer *pack = context;
    double done = (double)(pack->first + piece * PIECE_BYTES) / (double)pack->job->size;
    return vxsi_progress_report(&pack->job->options->progress,
                                pack->job->progress_start + pack->job->progress_share * (1 + done));
}

static vxs_status deflate_piece(void *context, uint64_t piece, vxsi_bytes *bytes)
{
    const packer *pack = context;
    const uint8_t *plain = piece_start(pack, piece);
    uint32_t size = piece_size(pack, piece);
    pack->notes[piece] = (uint32_t)adler32(1, plain, size);
    return vxsi_deflate_piece(plain, size, piece + 1 == pack->piece_count, bytes);
}

/* A block as blosc stores one that it cannot compress. Only a whole block is split. */
static void put_stored_block(vxsi_bytes *bytes, const uint8_t *plain, uint32_t size, bool split)
{
    for (size_t byte = 0; byte < TYPE_SIZE; byte++) {
        if (split || !byte) {
            VXSI_PUT(bytes, uint32_t, split ? size / TYPE_SIZE : size);
        }
        if (vxsi_bytes_reserve(bytes, size / TYPE_SIZE) != VXS_OK) {
            return;
        }
        for (size_t i = byte; i < size; i += TYPE_SIZE) {
            bytes->data[bytes->size++] = plain[i];
        }
    }
}

static vxsi_nvdb_frame frame_for(uint64_t size)
{
    return (vxsi_nvdb_frame){
        2, 1, SHUFFLED_LZ4, TYPE_SIZE, (uint32_t)size, (uint32_t)VXSI_MIN(size, PIECE_BYTES), 0};
}

/* Compresses a piece as a frame of one block, or of two with the remainder, and keeps the blocks.
 */
static vxs_status blosc_piece(void *context, uint64_t piece, vxsi_bytes *bytes)
{
    const packer *pack = context;
    const uint8_t *plain = piece_start(pack, piece);
    uint32_t size = piece_size(pack, piece);
    vxsi_nvdb_frame frame = frame_for(size);
    uint32_t remainder = size - frame.block_size;
    size_t packed = 0;
    VXSI_TRY(vxsi_bytes_reserve(bytes, size));
    VXSI_TRY(vxsi_compress(VXS_CODEC_BLOSC, plain, size, bytes->data, &packed));
    size_t first_block = 0;
    if (packed && memcmp(bytes->data, &frame, offsetof(vxsi_nvdb_frame, size)) == 0) {
        uint32_t starts[2] = {0, (uint32_t)packed};
        memcpy(starts, bytes->data + sizeof frame, remainder ? sizeof starts : sizeof *starts);
        first_block = starts[1] - starts[0];
        bytes->size = packed - starts[0];
        memmove(bytes->data, bytes->data + starts[0], bytes->size);
    } else {
        put_stored_block(bytes, plain, frame.block_size, true);
        first_block = bytes->size;
        if (remainder) {
            put_stored_block(bytes, plain + frame.block_size, remainder, false);
        }
    }
    pack->notes[piece] = (uint32_t)first_block;
    return VXS_OK;
}

/* Leaves room for the size, and for that many bytes of a header, before the pieces. */
static vxs_status append_pieces(packer *pack, vxsi_sink *sink, size_t header_size,
                                vxs_status (*encode)(void *, uint64_t, vxsi_bytes *))
{
    VXSI_FREED uint8_t *room = NULL;
    VXSI_TRY(VXSI_NEW(room, sizeof(uint64_t) + header_size));
    VXSI_TRY(vxsi_sink_write(sink, sink->size, room, sizeof(uint64_t) + header_size));
    vxsi_stream stream = {.sink = sink};
    vxsi_pieces pieces = {pack->piece_count, report, encode, pack};
    return vxsi_stream_append_pieces(&stream, &pack->job->memory.devices->threads, &pieces);
}

static vxs_status pack_stream(packer *pack, vxsi_sink *sink)
{
    static const uint8_t zlib_header[2] = {0x78, 0x9C};
    uint64_t start = sink->size;
    VXSI_TRY(append_pieces(pack, sink, sizeof zlib_header, deflate_piece));
    uLong adler = 1;
    for (uint64_t piece = 0; piece < pack->piece_count; piece++) {
        adler = adler32_combine(adler, pack->notes[piece], piece_size(pack, piece));
    }
    uint32_t trailer = __builtin_bswap32((uint32_t)adler);
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &trailer, sizeof trailer));
    return vxsi_sink_write(sink, start + sizeof(uint64_t), zlib_header, sizeof zlib_header);
}

static vxs_status pack_frame(packer *pack, vxsi_sink *sink)
{
    vxsi_nvdb_frame frame = frame_for(pack->size);
    uint64_t blocks = vxsi_divide_up(pack->size, PIECE_BYTES);
    size_t header_size = sizeof frame + blocks * sizeof(uint32_t);
    uint64_t start = sink->size + sizeof(uint64_t);
    VXSI_TRY(append_pieces(pack, sink, header_size, blosc_piece));
    frame.size = (uint32_t)(sink->size - start);
    VXSI_BYTES header = {0};
    vxsi_bytes_put(&header, &frame, sizeof frame);
    for (uint64_t block = 0, offset = header_size; block < blocks; block++) {
        VXSI_PUT(&header, uint32_t, offset);
        offset += block < pack->piece_count ? pack->notes[block] : 0;
    }
    VXSI_TRY(header.status);
    return vxsi_sink_write(sink, start, header.data, header.size);
}

/* For what is too small for blosc to split. */
static vxs_status store_frame(const packer *pack, vxsi_sink *sink)
{
    vxsi_nvdb_frame frame = frame_for(pack->size);
    frame.flags |= VXSI_NVDB_FRAME_STORED;
    frame.size = (uint32_t)(sizeof frame + pack->size);
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &(uint64_t){0}, sizeof(uint64_t)));
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &frame, sizeof frame));
    return vxsi_sink_write(sink, sink->size, piece_start(pack, 0), pack->size);
}

static vxs_status pack_part(packer *pack, vxsi_sink *sink)
{
    enum { SMALLEST_SPLIT_BLOCK = 128 * TYPE_SIZE };
    uint64_t start = sink->size;
    VXSI_FREED uint32_t *notes = NULL;
    pack->piece_count = VXSI_MAX(pack->size / PIECE_BYTES, 1);
    VXSI_TRY(VXSI_NEW(notes, pack->piece_count));
    pack->notes = notes;
    if (pack->job->options->codec == VXS_CODEC_ZIP) {
        VXSI_TRY(pack_stream(pack, sink));
    } else {
        VXSI_TRY(pack->size < SMALLEST_SPLIT_BLOCK ? store_frame(pack, sink)
                                                   : pack_frame(pack, sink));
    }
    uint64_t size = sink->size - start - sizeof size;
    return vxsi_sink_write(sink, start, &size, sizeof size);
}

vxs_status vxsi_nvdb_pack(const vxsi_nvdb_export *job, vxsi_sink *sink)
{
    enum { PLAIN_BYTES = 8 * PIECE_BYTES };
    vxs_codec codec = job->options->codec;
    uint64_t step = codec == VXS_CODEC_NONE  ? PLAIN_BYTES
                    : codec == VXS_CODEC_ZIP ? job->size
                                             : VXSI_NVDB_FRAME_BYTES;
    for (uint64_t first = 0; first < job->size; first += step) {
        packer pack = {.job = job, .first = first, .size = VXSI_MIN(step, job->size - first)};
        VXSI_TRY(report(&pack, 0));
        VXSI_TRY(codec == VXS_CODEC_NONE
                     ? vxsi_sink_write(sink, sink->size, piece_start(&pack, 0), pack.size)
                     : pack_part(&pack, sink));
    }
    return VXS_OK;
}
