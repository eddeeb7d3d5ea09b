/* Writing a box of values in pieces, which are converted and deflated in parallel. */
#include "grid/desc.h"
#include "io/codec.h"
#include "io/dense/dense.h"
#include "io/stream.h"
#include "io/tasks.h"

#include <voxspan/read.h>

/* A piece is part of a row, some rows or some planes. Its size does not depend on the threads. */
enum { PIECE_VOXELS = 1 << 17 };

typedef struct slot {
    vxsi_bytes values, numbers;
    size_t voxels;
    uint64_t rounded;
    uLong checksum; /* of the numbers */
} slot;

typedef struct writer {
    const vxsi_dense_output *output;
    bool deflates;
    uint64_t size[3], step[3], steps[3]; /* from the fastest axis to the slowest */
    uint64_t pieces_per_pass, passes;
    uint64_t batch;
    slot slots[VXSI_MOST_BATCH_TASKS];
    uLong checksum;
    uint64_t plain_bytes;
} writer;

static vxs_status fetch_piece(writer *self, uint64_t piece, slot *into)
{
    const vxsi_dense_output *output = self->output;
    int64_t first[3], last[3];
    into->voxels = 1;
    for (int i = 0; i < 3; piece /= self->steps[i++]) {
        uint64_t start = piece % self->steps[i] * self->step[i];
        uint64_t length = VXSI_MIN(self->step[i], self->size[i] - start);
        int axis = output->k_fastest ? 2 - i : i;
        first[axis] = (int64_t)start;
        last[axis] = (int64_t)(start + length - 1);
        into->voxels *= length;
    }
    vxs_coord min = output->box.min;
    vxs_dense dense = {.struct_size = sizeof dense,
                       .box = {{(int32_t)(min.x + first[0]), (int32_t)(min.y + first[1]),
                                (int32_t)(min.z + first[2])},
                               {(int32_t)(min.x + last[0]), (int32_t)(min.y + last[1]),
                                (int32_t)(min.z + last[2])}},
                       .x_fastest = !output->k_fastest};
    VXSI_TRY(vxsi_bytes_reserve(&into->values, into->voxels * vxsi_value_size(&output->desc)));
    return vxs_grid_to_dense(output->grid, &dense, into->values.data, NULL);
}

/* Takes the finished batch into gzip's checksum and length. */
static void sum_batch(writer *self)
{
    for (slot *done = self->slots; done < self->slots + self->batch && done->numbers.size; done++) {
        self->checksum = crc32_combine(self->checksum, done->checksum, (z_off_t)done->numbers.size);
        self->plain_bytes += done->numbers.size;
        done->numbers.size = 0;
    }
}

static vxs_status prepare_batch(void *context, uint64_t first)
{
    writer *self = context;
    uint64_t count = self->pieces_per_pass * self->passes;
    sum_batch(self);
    VXSI_TRY(vxsi_progress_report(&self->output->options->progress, (double)first / (double)count));
    for (uint64_t piece = first; piece < VXSI_MIN(first + self->batch, count); piece++) {
        VXSI_TRY(fetch_piece(self, piece, &self->slots[piece - first]));
    }
    return VXS_OK;
}

static vxs_status encode_piece(void *context, uint64_t piece, vxsi_bytes *bytes)
{
    writer *self = context;
    const vxsi_dense_output *output = self->output;
    slot *own = &self->slots[piece % self->batch];
    size_t count = own->voxels * output->desc.channels / self->passes;
    size_t size = count * output->number.size;
    size_t channel = piece / self->pieces_per_pass;
    vxsi_bytes *numbers = self->deflates ? &own->numbers : bytes;
    VXSI_TRY(vxsi_bytes_reserve(numbers, size));
    VXSI_TRY(vxsi_dense_encode(output, own->values.data + channel * output->desc.element_size,
                               self->passes, count, numbers->data, &own->rounded));
    numbers->size = size;
    if (!self->deflates) {
        return VXS_OK;
    }
    own->checksum = crc32_z(0, numbers->data, size);
    return vxsi_deflate_piece(numbers->data, size, false, bytes);
}

static void cut_into_pieces(writer *self)
{
    const vxsi_dense_output *output = self->output;
    uint64_t room = PIECE_VOXELS;
    self->passes = output->channel_slowest ? output->desc.channels : 1;
    self->pieces_per_pass = 1;
    for (int i = 0; i < 3; i++) {
        self->size[i] = output->size[output->k_fastest ? 2 - i : i];
        self->step[i] = VXSI_MAX(room, 1U);
        self->steps[i] = vxsi_divide_up(self->size[i], self->step[i]);
        self->pieces_per_pass *= self->steps[i];
        room /= self->size[i];
    }
}

static vxs_status append_prefix(writer *self, vxsi_stream *stream, const void *prefix, size_t size)
{
    /* Deflate, with no name, time or system. */
    static const uint8_t gzip_header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 0xff};
    VXSI_BYTES bytes = {0};
    if (self->deflates) {
        vxsi_bytes_put(&bytes, gzip_header, sizeof gzip_header);
        VXSI_TRY(size ? vxsi_deflate_piece(prefix, size, false, &bytes) : VXS_OK);
        self->checksum = crc32_z(0, prefix, size);
        self->plain_bytes = size;
    } else {
        vxsi_bytes_put(&bytes, prefix, size);
    }
    return vxsi_stream_append(stream, &bytes);
}

static vxs_status append_gzip_trailer(writer *self, vxsi_stream *stream)
{
    static const uint8_t empty_last_block[] = {3, 0};
    VXSI_BYTES bytes = {0};
    sum_batch(self);
    vxsi_bytes_put(&bytes, empty_last_block, sizeof empty_last_block);
    VXSI_PUT(&bytes, uint32_t, self->checksum);
    VXSI_PUT(&bytes, uint32_t, self->plain_bytes);
    return vxsi_stream_append(stream, &bytes);
}

static void free_writer(writer *self)
{
    for (size_t i = 0; i < self->batch; i++) {
        vxsi_bytes_free(&self->slots[i].values);
        vxsi_bytes_free(&self->slots[i].numbers);
    }
}

vxs_status vxsi_dense_write(vxsi_sink *sink, const vxsi_dense_output *output, const void *prefix,
                            size_t prefix_size)
{
    const vxsi_threads *threads = &vxs_grid_device_mesh(output->grid)->threads;
    __attribute__((cleanup(free_writer)))
    writer self = {.output = output,
                   .deflates = output->options->codec == VXS_CODEC_ZIP,
                   .batch = vxsi_batch_tasks(threads)};
    cut_into_pieces(&self);
    vxsi_stream stream = {.sink = sink};
    vxsi_pieces pieces = {.count = self.pieces_per_pass * self.passes,
                          .prepare = prepare_batch,
                          .encode = encode_piece,
                          .context = &self};
    VXSI_TRY(append_prefix(&self, &stream, prefix, prefix_size));
    VXSI_TRY(vxsi_stream_append_pieces(&stream, threads, &pieces));
    uint64_t rounded = 0;
    for (size_t i = 0; i < self.batch; i++) {
        rounded += self.slots[i].rounded;
    }
    /* Half storage is rounding that was asked for. */
    if (rounded && output->number.size == sizeof(float)) {
        VXSI_DENSE_WARN(output, "holds only floats; %" PRIu64 " values were rounded", rounded);
    }
    return self.deflates ? append_gzip_trailer(&self, &stream) : VXS_OK;
}
