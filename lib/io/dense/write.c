/* Writing a box of values in pieces, which are converted and deflated in parallel. */
#include "io/codec.h"
#include "io/dense/facts.h"
#include "io/dense/pieces.h"
#include "io/stream.h"
#include "io/tasks.h"

enum { EASY_RATIO = 8 };

typedef struct slot {
    vxsi_bytes numbers;
    uint64_t rounded;
    uint64_t plain_bytes, packed_bytes; /* 0 once the piece has been summed */
    uLong checksum;                     /* of the numbers */
} slot;

typedef struct writer {
    const vxsi_dense_output *output;
    vxsi_dense_cutting cutting;
    vxsi_stream stream;
    uint64_t first; /* of the batch */
    slot slots[VXSI_MOST_BATCH_TASKS];
    uLong checksum;
    uint64_t plain_bytes;
} writer;

static uLong checksum_of(vxsi_packing packing, const void *bytes, size_t size)
{
    return packing == VXSI_GZIP ? crc32_z(0, bytes, size) : adler32_z(1, bytes, size);
}

static void put_start(vxsi_bytes *bytes, vxsi_packing packing)
{
    /* Deflate, with no name, time or system. */
    static const uint8_t gzip[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff};
    static const uint8_t zlib[] = {0x78, 0x9c};
    vxsi_bytes_put(bytes, packing == VXSI_GZIP ? gzip : zlib,
                   packing == VXSI_GZIP ? sizeof gzip : sizeof zlib);
}

static void put_end(vxsi_bytes *bytes, vxsi_packing packing, uLong checksum, uint64_t size)
{
    static const uint8_t empty_last_block[] = {3, 0};
    vxsi_bytes_put(bytes, empty_last_block, sizeof empty_last_block);
    if (packing == VXSI_GZIP) {
        VXSI_PUT(bytes, uint32_t, checksum);
        VXSI_PUT(bytes, uint32_t, size);
    } else {
        VXSI_PUT(bytes, uint32_t, __builtin_bswap32((uint32_t)checksum));
    }
}

/* Takes the finished batch into the checksum and the lengths. */
static void sum_batch(writer *self)
{
    for (slot *done = self->slots; done < self->slots + VXSI_MOST_BATCH_TASKS && done->plain_bytes;
         done++) {
        z_off_t size = (z_off_t)done->plain_bytes;
        self->checksum = self->output->packing == VXSI_GZIP
                             ? crc32_combine(self->checksum, done->checksum, size)
                             : adler32_combine(self->checksum, done->checksum, size);
        self->plain_bytes += done->plain_bytes;
        done->plain_bytes = 0;
        if (self->output->strip_sizes) {
            VXSI_PUT(self->output->strip_sizes, uint64_t, done->packed_bytes);
        }
    }
}

static vxs_status prepare_batch(void *context, uint64_t first)
{
    writer *self = context;
    uint64_t count = self->cutting.count;
    sum_batch(self);
    VXSI_TRY(vxsi_progress_report(&self->output->options->progress, (double)first / (double)count));
    self->first = first;
    VXSI_TRY(vxsi_dense_fetch(&self->cutting, first));
    self->stream.batch = self->cutting.batch_count;
    return VXS_OK;
}

/* A search for matches takes most of the time. It finds none in reals that seldom repeat, and
 * nothing better than runs in empty space. */
static bool needs_no_search(const vxsi_dense_output *output, const uint8_t *numbers, size_t size)
{
    enum { PROBES = 256, FEW_REPEATS = 8 };
    size_t number = output->number.size, stride = number * output->desc.channels, repeats = 0;
    size_t count = size / stride;
    if (output->number.kind != 'f' || number < sizeof(float) || count < PROBES) {
        repeats = PROBES;
    }
    for (size_t i = 0; i < PROBES && repeats < FEW_REPEATS; i++) {
        const uint8_t *probed = numbers + i * (count - 1) / PROBES * stride;
        /* The low bytes are 0 in small whole numbers, which match well. */
        repeats += !memcmp(probed, probed + stride, sizeof(uint16_t));
    }
    return repeats < FEW_REPEATS || !memcmp(numbers, numbers + 1, size - 1);
}

static vxs_status deflate_slot(const vxsi_dense_output *output, slot *own, vxsi_bytes *bytes)
{
    own->checksum = checksum_of(output->packing, own->numbers.data, own->plain_bytes);
    if (output->strip_sizes) {
        put_start(bytes, output->packing);
    }
    /* On noise the usual level takes ten times as long as the fastest, and saves little more. On
     * labels and empty space it is quick, and saves much. */
    size_t start = bytes->size;
    bool is_searched = !needs_no_search(output, own->numbers.data, own->plain_bytes);
    VXSI_TRY(vxsi_deflate_piece(own->numbers.data, own->plain_bytes,
                                is_searched ? Z_BEST_SPEED : VXSI_DEFLATE_RUNS, false, bytes));
    if (is_searched && bytes->size - start < own->plain_bytes / EASY_RATIO) {
        bytes->size = start;
        VXSI_TRY(vxsi_deflate_piece(own->numbers.data, own->plain_bytes, Z_DEFAULT_COMPRESSION,
                                    false, bytes));
    }
    if (output->strip_sizes) {
        put_end(bytes, output->packing, own->checksum, own->plain_bytes);
    }
    return VXS_OK;
}

static vxs_status encode_piece(void *context, uint64_t number, vxsi_bytes *bytes)
{
    writer *self = context;
    const vxsi_dense_output *output = self->output;
    slot *own = &self->slots[number - self->first];
    const vxsi_dense_piece *piece = &self->cutting.batch[number - self->first];
    own->plain_bytes = piece->voxels * self->cutting.volumes_at_once *
                       self->cutting.channels_at_once * output->number.size;
    vxsi_bytes *numbers = output->packing == VXSI_RAW ? bytes : &own->numbers;
    VXSI_TRY(vxsi_bytes_reserve(numbers, own->plain_bytes));
    VXSI_TRY(vxsi_dense_encode(&self->cutting, piece, numbers->data, &own->rounded));
    if (output->packing == VXSI_RAW) {
        bytes->size = own->plain_bytes;
    } else {
        VXSI_TRY(deflate_slot(output, own, bytes));
    }
    own->packed_bytes = bytes->size;
    return VXS_OK;
}

static bool is_one_stream(const vxsi_dense_output *output)
{
    return output->packing != VXSI_RAW && !output->strip_sizes;
}

static vxs_status append_prefix(writer *self, const void *prefix, size_t size)
{
    VXSI_BYTES bytes = {0};
    if (is_one_stream(self->output)) {
        put_start(&bytes, self->output->packing);
        VXSI_TRY(size ? vxsi_deflate_piece(prefix, size, Z_DEFAULT_COMPRESSION, false, &bytes)
                      : VXS_OK);
        self->checksum = checksum_of(self->output->packing, prefix, size);
        self->plain_bytes = size;
    } else {
        vxsi_bytes_put(&bytes, prefix, size);
    }
    return vxsi_stream_append(&self->stream, &bytes);
}

static vxs_status finish(writer *self)
{
    const vxsi_dense_output *output = self->output;
    uint64_t rounded = 0;
    for (size_t i = 0; i < VXSI_MOST_BATCH_TASKS; i++) {
        rounded += self->slots[i].rounded;
    }
    /* Half storage is rounding that was asked for. */
    if (rounded && output->number.size == sizeof(float)) {
        VXSI_DENSE_WARN(output, "holds no doubles; %" PRIu64 " values were rounded", rounded);
    }
    sum_batch(self);
    if (!is_one_stream(output)) {
        return output->strip_sizes ? output->strip_sizes->status : VXS_OK;
    }
    VXSI_BYTES bytes = {0};
    put_end(&bytes, output->packing, self->checksum, self->plain_bytes);
    return vxsi_stream_append(&self->stream, &bytes);
}

static void free_writer(writer *self)
{
    vxsi_dense_cutting_free(&self->cutting);
    for (size_t i = 0; i < VXSI_MOST_BATCH_TASKS; i++) {
        vxsi_bytes_free(&self->slots[i].numbers);
    }
}

vxs_status vxsi_dense_append(vxsi_sink *sink, const vxsi_dense_output *output, const void *prefix,
                             size_t prefix_size)
{
    vxs_device_mesh *devices = vxs_grid_device_mesh(output->grids[0]);
    __attribute__((cleanup(free_writer))) writer self = {.output = output, .stream.sink = sink};
    VXSI_TRY(vxsi_dense_cut(output, &self.cutting));
    /* A batch's numbers, and two batches on their way to the file. */
    VXSI_CLAIM claim = {devices, 0};
    VXSI_TRY(vxsi_claim_scratch(&claim, 3 * self.cutting.longest_batch * self.cutting.piece_bytes));
    vxsi_pieces pieces = {.count = self.cutting.count,
                          .prepare = prepare_batch,
                          .encode = encode_piece,
                          .context = &self};
    VXSI_TRY(append_prefix(&self, prefix, prefix_size));
    VXSI_TRY(vxsi_stream_append_pieces(&self.stream, &devices->threads, &pieces));
    return finish(&self);
}

vxs_status vxsi_dense_write(vxsi_sink *sink, const vxsi_dense_output *output, const void *prefix,
                            size_t prefix_size)
{
    VXSI_TRY(vxsi_dense_append(sink, output, prefix, prefix_size));
    vxsi_warn_of_lost_facts(output);
    return VXS_OK;
}
