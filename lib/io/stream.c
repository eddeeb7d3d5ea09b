/* A pipeline of two batches: one thread appends the last batch of pieces while the others encode
 * the next. Pieces are appended in order, so the file does not depend on the number of threads. */
#include "io/stream.h"

#include "io/tasks.h"

typedef struct piece_batch {
    vxsi_bytes bytes[VXSI_MOST_BATCH_TASKS];
    vxsi_digest digests[VXSI_MOST_BATCH_TASKS];
    uint64_t first, count;
} piece_batch;

typedef struct pipeline {
    vxsi_stream *stream;
    const vxsi_pieces *pieces;
    piece_batch batches[2];
    int encoding; /* the other batch is being written */
} pipeline;

/* Every step can be undone, so a change in one word always changes the digest. */
static vxsi_digest absorb(vxsi_digest state, vxsi_digest input)
{
    uint64_t first = (state.words[0] ^ input.words[0]) * 0x9E3779B97F4A7C15U;
    uint64_t second = (state.words[1] ^ input.words[1]) * 0xB504F333F9DE6485U;
    first ^= first >> 29;
    second ^= second >> 31;
    return (vxsi_digest){{first + second, first + 1}};
}

static vxsi_digest digest_of(const vxsi_stream *stream, const vxsi_bytes *bytes)
{
    vxsi_digest state = {{bytes->size, 0}};
    if (!stream->is_digested) {
        return state;
    }
    vxsi_digest input;
    size_t done = 0;
    for (; bytes->size - done >= sizeof input; done += sizeof input) {
        memcpy(&input, bytes->data + done, sizeof input);
        state = absorb(state, input);
    }
    input = (vxsi_digest){{0, 0}};
    if (done < bytes->size) {
        memcpy(&input, bytes->data + done, bytes->size - done);
    }
    return absorb(state, input);
}

static vxs_status append(vxsi_stream *stream, vxsi_bytes *bytes, vxsi_digest digest)
{
    VXSI_TRY(bytes->status);
    VXSI_TRY(vxsi_sink_write(stream->sink, stream->sink->size, bytes->data, bytes->size));
    stream->digest = absorb(stream->digest, digest);
    bytes->size = 0;
    return VXS_OK;
}

vxs_status vxsi_stream_append(vxsi_stream *stream, vxsi_bytes *bytes)
{
    return append(stream, bytes, digest_of(stream, bytes));
}

static vxs_status append_batch(vxsi_stream *stream, piece_batch *batch)
{
    for (uint64_t i = 0; i < batch->count; i++) {
        VXSI_TRY(append(stream, &batch->bytes[i], batch->digests[i]));
    }
    return VXS_OK;
}

static vxs_status write_or_encode(void *context, uint64_t number)
{
    pipeline *line = context;
    if (number == 0) {
        return append_batch(line->stream, &line->batches[!line->encoding]);
    }
    piece_batch *batch = &line->batches[line->encoding];
    uint64_t i = number - 1;
    /* A copy, because neighbours in the array share a cache line. */
    vxsi_bytes bytes = batch->bytes[i];
    vxs_status status = line->pieces->encode(line->pieces->context, batch->first + i, &bytes);
    batch->bytes[i] = bytes;
    batch->digests[i] = digest_of(line->stream, &bytes);
    return status == VXS_OK ? bytes.status : status;
}

static void free_pipeline(pipeline *line)
{
    for (size_t i = 0; i < VXSI_MOST_BATCH_TASKS; i++) {
        vxsi_bytes_free(&line->batches[0].bytes[i]);
        vxsi_bytes_free(&line->batches[1].bytes[i]);
    }
}

vxs_status vxsi_stream_append_pieces(vxsi_stream *stream, const vxsi_threads *threads,
                                     const vxsi_pieces *pieces)
{
    __attribute__((cleanup(free_pipeline))) pipeline line = {.stream = stream, .pieces = pieces};
    for (uint64_t first = 0, count = 0; first < pieces->count; first += count) {
        VXSI_TRY(pieces->prepare(pieces->context, first));
        count = VXSI_MIN(stream->batch ? stream->batch : vxsi_batch_tasks(threads),
                         pieces->count - first);
        piece_batch *batch = &line.batches[line.encoding];
        batch->first = first;
        batch->count = count;
        VXSI_TRY(vxsi_run_tasks(threads, 1 + batch->count, write_or_encode, &line));
        line.encoding = !line.encoding;
    }
    return append_batch(stream, &line.batches[!line.encoding]);
}
