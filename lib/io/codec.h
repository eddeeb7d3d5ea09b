/* Compressing and decompressing one chunk, on any thread. */
#ifndef VXSI_IO_CODEC_H
#define VXSI_IO_CODEC_H

#include "base/status.h"

#include <voxspan/io.h>

/* Replaces the default by a real codec, and fails if this build lacks it. */
vxs_status vxsi_codec_resolve(vxs_codec *codec);

/* Compresses into room for size bytes. Sets compressed_size to 0 if nothing would be saved. */
vxs_status vxsi_compress(vxs_codec codec, const void *plain, size_t size, void *compressed,
                         size_t *compressed_size);

/* Fails unless the chunk, which lies at offset in its file, gives exactly size bytes. */
vxs_status vxsi_decompress(vxs_codec codec, const void *compressed, size_t compressed_size,
                           uint64_t offset, void *plain, size_t size);

#endif
