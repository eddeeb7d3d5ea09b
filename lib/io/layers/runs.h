/* A zlib stream made straight from runs of one byte, at a cost that follows the runs. */
#ifndef VXSI_IO_LAYERS_RUNS_H
#define VXSI_IO_LAYERS_RUNS_H

#include "io/bytes.h"

enum { VXSI_DEFLATE_SYMBOLS = 286 };

typedef struct vxsi_run_stream {
    vxsi_bytes *bytes;
    uint64_t bits;
    uint32_t bit_count;
    uint8_t value; /* of the run that is still open */
    uint64_t length;
    uint64_t adler[2];
    uint64_t total; /* of the bytes in closed runs */
    uint16_t codes[VXSI_DEFLATE_SYMBOLS];
    uint8_t code_lengths[VXSI_DEFLATE_SYMBOLS];
} vxsi_run_stream;

void vxsi_runs_begin(vxsi_run_stream *stream, vxsi_bytes *bytes);
void vxsi_runs_close(vxsi_run_stream *stream);
void vxsi_runs_end(vxsi_run_stream *stream);

static inline void vxsi_runs_add(vxsi_run_stream *stream, uint8_t value, uint64_t length)
{
    if (value != stream->value) {
        vxsi_runs_close(stream);
        stream->value = value;
    }
    stream->length += length;
}

#endif
