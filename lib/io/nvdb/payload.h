/* A buffer's place in its file, and decoding any range of it. */
#ifndef VXSI_IO_NVDB_PAYLOAD_H
#define VXSI_IO_NVDB_PAYLOAD_H

#include "io/inflate.h"
#include "io/nvdb/buffer.h"

enum { VXSI_NVDB_BLOCK_BYTES = 1 << 20 }; /* of a blosc frame, as NanoVDB writes it */

/* The start of a c-blosc frame. The offset of each block follows, unless the bytes are stored. */
typedef struct vxsi_nvdb_frame {
    uint8_t version, codec_version, flags, type_size;
    uint32_t plain_size, block_size, size;
} vxsi_nvdb_frame;

enum { VXSI_NVDB_FRAME_STORED = 2, VXSI_NVDB_FRAME_UNSPLIT = 16 };

/* A payload may hold several buffers in a row. */
typedef struct vxsi_nvdb_payload {
    const vxsi_source *source;
    uint64_t offset, end;
    uint64_t plain_size;
    uint64_t start, size; /* of the buffer, in the decoded payload */
    uint32_t codec;
    const vxsi_nvdb_memory *memory; /* in place of the source, for a buffer with no file */
} vxsi_nvdb_payload;

/* Adds the place of a fault, which is at that offset in the buffer, to the message. */
void vxsi_nvdb_locate_fault(const vxsi_nvdb_payload *payload, uint64_t offset);
#define VXSI_NVDB_DAMAGED(payload, offset, ...)                                                    \
    (vxsi_set_error(__VA_ARGS__), vxsi_nvdb_locate_fault(payload, offset),                         \
     (vxs_status)VXS_ERROR_FORMAT)

static inline bool vxsi_nvdb_holds(const vxsi_nvdb_payload *payload, uint64_t offset, uint64_t size)
{
    return offset <= payload->size && size <= payload->size - offset;
}

/* A zip stream goes on from the last range, and starts again for an earlier one. So it serves one
 * thread at a time, while the other codecs serve any number. */
typedef struct vxsi_nvdb_decoder {
    const vxsi_nvdb_payload *payload;
    vxsi_cursor cursor;
    vxsi_inflater *inflater;
    uint64_t inflated;
    bool is_verified; /* the stream has been read to its checksum */
} vxsi_nvdb_decoder;

/* `VXSI_NVDB_DECODER decoder = {.payload = payload};` is freed when its scope ends. */
#define VXSI_NVDB_DECODER __attribute__((cleanup(vxsi_nvdb_decoder_free))) vxsi_nvdb_decoder
void vxsi_nvdb_decoder_free(vxsi_nvdb_decoder *decoder);

/* Decodes a range that the buffer holds, and as little else as the codec allows. */
vxs_status vxsi_nvdb_decode(vxsi_nvdb_decoder *decoder, uint64_t offset, uint64_t size,
                            void *destination);

/* Checks the codec's own checksum, if one follows this buffer. */
vxs_status vxsi_nvdb_decoder_verify(vxsi_nvdb_decoder *decoder);

#endif
