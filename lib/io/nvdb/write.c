/* Writing a .nvdb file: each grid is a segment of its own, exported to the host a batch at a time.
 *
 * The format wants one zlib stream, or one blosc frame for each GiB. To use every thread, pieces
 * are compressed apart and then joined. Their size is fixed, so the file does not depend on the
 * number of threads. */
#include "io/codec.h"
#include "io/intake.h"
#include "io/nvdb/nvdb.h"
#include "io/stream.h"

enum { ZIP_PIECE_BYTES = 256 << 10, TYPE_SIZE = 4, SHUFFLED_LZ4 = 0x21 };

/* A stream or a frame. Its last piece takes the remainder. */
typedef struct packer {
    vxsi_nvdb_export *job;
    uint8_t *staged;
    uint32_t piece_bytes;
    uint64_t batch; /* in pieces */
    uint64_t first, size, piece_count;
    uint32_t *notes; /* each piece's Adler-32, or each block's compressed size */
} packer;

static const uint8_t *piece_start(const packer *pack, uint64_t piece)
{
    return pack->staged + piece % pack->batch * pack->piece_bytes;
}

static uint32_t piece_size(const packer *pack, uint64_t piece)
{
    return piece + 1 < pack->piece_count ? pack->piece_bytes
                                         : (uint32_t)(pack->size - piece * pack->piece_bytes);
}

/* Writing takes as large a share of the progress as the survey did. */
static vxs_status export_batch(void *context, uint64_t piece)
{
    const packer *pack = context;
    vxsi_nvdb_export *job = pack->job;
    uint64_t offset = piece * pack->piece_bytes;
    uint64_t size = piece + pack->batch < pack->piece_count ? pack->batch * pack->piece_bytes
                                                            : pack->size - offset;
    double done = (double)(pack->first + offset) / (double)job->size;
    VXSI_TRY(vxsi_progress_report(&job->options->progress,
                                  job->progress_start + job->progress_share * (1 + done)));
    return vxsi_nvdb_export_range(job, pack->first + offset, size, pack->staged);
}

static vxs_status deflate_piece(void *context, uint64_t piece, vxsi_bytes *bytes)
{
    const packer *pack = context;
    const uint8_t *plain = piece_start(pack, piece);
    uint32_t size = piece_size(pack, piece);
    pack->notes[piece] = (uint32_t)adler32(1, plain, size);
    return vxsi_deflate_piece(plain, size, Z_DEFAULT_COMPRESSION, piece + 1 == pack->piece_count,
                              bytes);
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
    return (vxsi_nvdb_frame){2,
                             1,
                             SHUFFLED_LZ4,
                             TYPE_SIZE,
                             (uint32_t)size,
                             (uint32_t)VXSI_MIN(size, VXSI_NVDB_BLOCK_BYTES),
                             0};
}

/* Compresses a piece as a frame of one block, or two if it has the remainder. Keeps the blocks. */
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
    vxsi_stream stream = {.sink = sink, .batch = pack->batch};
    vxsi_pieces pieces = {pack->piece_count, export_batch, encode, pack};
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
    uint64_t blocks = vxsi_divide_up(pack->size, pack->piece_bytes);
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
static vxs_status store_frame(packer *pack, vxsi_sink *sink)
{
    vxsi_nvdb_frame frame = frame_for(pack->size);
    frame.flags |= VXSI_NVDB_FRAME_STORED;
    frame.size = (uint32_t)(sizeof frame + pack->size);
    VXSI_TRY(export_batch(pack, 0));
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &(uint64_t){0}, sizeof(uint64_t)));
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &frame, sizeof frame));
    return vxsi_sink_write(sink, sink->size, piece_start(pack, 0), pack->size);
}

static vxs_status pack_part(packer *pack, vxsi_sink *sink)
{
    enum { SMALLEST_SPLIT_BLOCK = 128 * TYPE_SIZE };
    uint64_t start = sink->size;
    VXSI_FREED uint32_t *notes = NULL;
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

static vxs_status append_plain(packer *pack, vxsi_sink *sink)
{
    VXSI_TRY(export_batch(pack, 0));
    return vxsi_sink_write(sink, sink->size, pack->staged, pack->size);
}

/* Two batches may be no smaller once compressed, and each thread's codec needs two pieces. */
static uint64_t scratch_bytes(const packer *pack)
{
    uint64_t batch = VXSI_MIN(pack->batch, pack->job->size / pack->piece_bytes);
    uint64_t busy = VXSI_MIN(batch, pack->job->memory.devices->threads.count);
    return pack->job->options->codec == VXS_CODEC_NONE ? 0 : 2 * (batch + busy) * pack->piece_bytes;
}

static vxs_status append_payload(vxsi_nvdb_export *job, vxsi_sink *sink)
{
    vxs_device_mesh *devices = job->memory.devices;
    vxs_codec codec = job->options->codec;
    packer pack = {.job = job,
                   .piece_bytes = codec == VXS_CODEC_ZIP ? ZIP_PIECE_BYTES : VXSI_NVDB_BLOCK_BYTES};
    pack.batch = vxsi_intake_batch(devices, pack.piece_bytes);
    uint64_t room = VXSI_MIN((pack.batch + 1) * pack.piece_bytes, job->size);
    /* The nodes of a buffer that fits in one batch are never cut. */
    uint64_t margin = job->size > pack.batch * pack.piece_bytes ? vxsi_nvdb_export_margin(job) : 0;
    VXSI_CLAIM scratch = {devices, 0};
    VXSI_STAGING staging = {0};
    VXSI_TRY(vxsi_claim_scratch(&scratch, scratch_bytes(&pack)));
    VXSI_TRY(vxsi_staging_create(devices, room + 2 * margin, &staging));
    pack.staged = staging.data + margin;
    uint64_t step = codec == VXS_CODEC_NONE  ? pack.batch * pack.piece_bytes
                    : codec == VXS_CODEC_ZIP ? job->size
                                             : VXSI_NVDB_FRAME_BYTES;
    for (; pack.first < job->size; pack.first += step) {
        pack.size = VXSI_MIN(step, job->size - pack.first);
        pack.piece_count = VXSI_MAX(pack.size / pack.piece_bytes, 1);
        VXSI_TRY(codec == VXS_CODEC_NONE ? append_plain(&pack, sink) : pack_part(&pack, sink));
    }
    return VXS_OK;
}

void vxsi_nvdb_warn_of_changes(const vxsi_nvdb_export *job)
{
    const vxs_device_mesh *device_mesh = vxs_grid_device_mesh(job->grid);
    const vxs_grid_desc *desc = job->grid->desc;
    vxsi_quoted name = vxsi_quote(desc->name);
    if (job->type->element != desc->type) {
        vxsi_warn(device_mesh, ".nvdb has no %s, so grid %s is widened to %s",
                  desc->type == VXS_TYPE_HALF ? "half" : "vectors of integers", name.text,
                  job->type->name);
    }
    if (job->grid_class != desc->grid_class) {
        vxsi_warn(device_mesh, "grid %s loses its class, which .nvdb does not allow for type %s",
                  name.text, job->type->name);
    }
}

static uint64_t hash_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++) {
        hash = hash * 67 + (uint8_t)*name + (hash >> 56);
    }
    return hash;
}

static vxsi_nvdb_segment segment_of(vxs_codec codec, uint16_t grid_count)
{
    static const uint16_t codecs[VXSI_CODECS] = {
        [VXS_CODEC_ZIP] = VXSI_NVDB_CODEC_ZIP, [VXS_CODEC_BLOSC] = VXSI_NVDB_CODEC_BLOSC};
    return (vxsi_nvdb_segment){VXSI_NVDB_MAGIC(0), VXSI_NVDB_WRITTEN_VERSION, grid_count,
                               codecs[codec]};
}

static vxs_status append_segment(vxsi_nvdb_export *job, vxsi_sink *sink)
{
    const vxsi_nvdb_header *header = &job->header;
    const char *name = job->grid->desc->name;
    vxsi_nvdb_segment segment = segment_of(job->options->codec, 1);
    vxsi_nvdb_record record = {.buffer_size = header->size,
                               .name_hash = hash_name(name),
                               .active_voxels = header->tree.active_voxels,
                               .type = header->type,
                               .grid_class = header->grid_class,
                               .box = job->all.box,
                               .name_size = (uint32_t)strlen(name) + 1,
                               .node_counts = {[VXSI_NVDB_ROOT] = 1},
                               .codec = segment.codec,
                               .version = header->version};
    memcpy(record.world_box, header->world_box, sizeof record.world_box);
    memcpy(record.voxel_size, header->voxel_size, sizeof record.voxel_size);
    memcpy(record.node_counts, header->tree.node_counts, sizeof header->tree.node_counts);
    memcpy(record.active_tiles, header->tree.active_tiles, sizeof record.active_tiles);
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &segment, sizeof segment));
    uint64_t record_offset = sink->size;
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &record, sizeof record));
    VXSI_TRY(vxsi_sink_write(sink, sink->size, name, record.name_size));
    uint64_t payload_offset = sink->size;
    VXSI_TRY(append_payload(job, sink));
    record.payload_size = sink->size - payload_offset;
    return vxsi_sink_write(sink, record_offset, &record, sizeof record);
}

static vxs_status write_grid(vxsi_nvdb_export *job, vxsi_sink *sink)
{
    const vxs_grid_desc *desc = job->grid->desc;
    VXSI_TRY(vxsi_nvdb_export_plan(job));
    VXSI_TRY(vxsi_nvdb_export_survey(job));
    VXSI_TRY(append_segment(job, sink));
    VXSI_TRY(vxsi_nvdb_export_check_tiles(job));
    vxsi_nvdb_warn_of_changes(job);
    vxsi_warn_of_metadata(&vxsi_nvdb_format, job->grid, desc->metadata,
                          vxsi_quote(desc->name).text);
    return VXS_OK;
}

vxs_status vxsi_nvdb_write(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                           size_t grid_count, const vxs_write_options *options)
{
    if (!grid_count) {
        vxsi_nvdb_segment empty = segment_of(options->codec, 0);
        return vxsi_sink_write(sink, 0, &empty, sizeof empty);
    }
    if (grid_count > VXSI_NVDB_MOST_GRIDS) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "the limit is %d grids", VXSI_NVDB_MOST_GRIDS);
    }
    /* A grid that cannot be held is refused before any is encoded. */
    for (size_t i = 0; i < grid_count; i++) {
        vxsi_nvdb_export job = {.grid = grids[i], .options = options};
        VXSI_TRY(vxsi_with_grid(vxsi_nvdb_export_describe(&job), i, grids[i]->desc->name));
    }
    for (size_t i = 0; i < grid_count; i++) {
        VXSI_NVDB_EXPORT job = {.grid = grids[i],
                                .options = options,
                                .progress_start = (double)i / (double)grid_count,
                                .progress_share = 0.5 / (double)grid_count};
        VXSI_TRY(vxsi_with_grid(write_grid(&job, sink), i, grids[i]->desc->name));
        if (options->errors) {
            options->errors[i] = job.error;
        }
    }
    vxsi_warn_of_metadata(format, grids[0], options->metadata, "the file");
    return VXS_OK;
}
