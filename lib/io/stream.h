/* Appending to a file in order, from pieces that are encoded in parallel. */
#ifndef VXSI_IO_STREAM_H
#define VXSI_IO_STREAM_H

#include "base/threads.h"
#include "io/bytes.h"
#include "io/sink.h"

/* Tells files apart. It is no defence against someone who wants a collision. */
typedef struct vxsi_digest {
    uint64_t words[2];
} vxsi_digest;

typedef struct vxsi_stream {
    vxsi_sink *sink;
    bool is_digested;
    vxsi_digest digest; /* of all that was appended, and of where it was cut into pieces */
    uint64_t batch;     /* in pieces: fewer than vxsi_batch_tasks, or 0 for that many */
} vxsi_stream;

/* Appends the bytes as one piece, and empties them. */
vxs_status vxsi_stream_append(vxsi_stream *stream, vxsi_bytes *bytes);

typedef struct vxsi_pieces {
    uint64_t count;
    /* Runs on the calling thread before each batch, and may set the stream's batch for it. */
    vxs_status (*prepare)(void *context, uint64_t first_piece);
    /* Runs on any thread, and adds one piece to empty bytes. */
    vxs_status (*encode)(void *context, uint64_t piece, vxsi_bytes *bytes);
    void *context;
} vxsi_pieces;

/* Each batch is written while the next is encoded. */
vxs_status vxsi_stream_append_pieces(vxsi_stream *stream, const vxsi_threads *threads,
                                     const vxsi_pieces *pieces);

#endif
