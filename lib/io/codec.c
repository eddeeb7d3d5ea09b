#include "io/codec.h"

#include "io/message.h"

#ifdef HAVE_BLOSC
#include <blosc.h>

static const vxs_codec default_codec = VXS_CODEC_BLOSC;

/* The settings are OpenVDB's, whose type size is 4 for every type. */
static size_t compress_blosc(const void *plain, size_t size, void *compressed)
{
    if (size <= BLOSC_MAX_OVERHEAD) {
        return 0;
    }
    int result = blosc_compress_ctx(9, BLOSC_SHUFFLE, 4, size, plain, compressed, size,
                                    BLOSC_LZ4_COMPNAME, size, 1);
    return result > 0 ? (size_t)result : 0;
}

static bool decompress_blosc(const void *compressed, size_t compressed_size, void *plain,
                             size_t size)
{
    size_t declared = 0;
    return blosc_cbuffer_validate(compressed, compressed_size, &declared) == 0 &&
           declared == size && blosc_decompress_ctx(compressed, plain, size, 1) == (int)size;
}
#else
static const vxs_codec default_codec = VXS_CODEC_ZIP;
#endif

vxs_status vxsi_codec_resolve(vxs_codec *codec)
{
    VXSI_REQUIRE((unsigned)*codec <= VXS_CODEC_BLOSC, "%d is not a codec", (int)*codec);
    if (*codec == VXS_CODEC_DEFAULT) {
        *codec = default_codec;
    }
#ifndef HAVE_BLOSC
    if (*codec == VXS_CODEC_BLOSC) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "blosc compression is needed, and this Voxspan was built without c-blosc");
    }
#endif
    return VXS_OK;
}

vxs_status vxsi_compress(vxs_codec codec, const void *plain, size_t size, void *compressed,
                         size_t *compressed_size)
{
    uLongf length = 0;
    if (codec == VXS_CODEC_ZIP && size) {
        length = size;
        int result = compress2(compressed, &length, plain, size, Z_DEFAULT_COMPRESSION);
        if (result == Z_MEM_ERROR) {
            return VXSI_FAIL_ZLIB_MEMORY;
        }
        length = result == Z_OK ? length : 0;
    }
#ifdef HAVE_BLOSC
    if (codec == VXS_CODEC_BLOSC) {
        length = compress_blosc(plain, size, compressed);
    }
#endif
    *compressed_size = length < size ? length : 0;
    return VXS_OK;
}

vxs_status vxsi_decompress(vxs_codec codec, const void *compressed, size_t compressed_size,
                           uint64_t offset, void *plain, size_t size)
{
    VXSI_TRY(vxsi_codec_resolve(&codec));
    bool whole = false;
    if (codec == VXS_CODEC_ZIP) {
        uLongf length = size;
        int result = uncompress(plain, &length, compressed, compressed_size);
        if (result == Z_MEM_ERROR) {
            return VXSI_FAIL_ZLIB_MEMORY;
        }
        whole = result == Z_OK && length == size;
    }
#ifdef HAVE_BLOSC
    if (codec == VXS_CODEC_BLOSC) {
        whole = decompress_blosc(compressed, compressed_size, plain, size);
    }
#endif
    return whole ? VXS_OK
                 : VXSI_FAIL_DAMAGED(offset, "a %s chunk does not decompress to its %zu bytes",
                                     codec == VXS_CODEC_ZIP ? "zip" : "blosc", size);
}

enum { MEMORY_LEVEL = 8, FLUSH_BYTES = 16 };

static void *allocate_for_zlib(void *unused, uInt count, uInt size)
{
    (void)unused;
    return vxsi_allocate(count, size);
}

static void free_for_zlib(void *unused, void *memory)
{
    (void)unused;
    free(memory);
}

z_stream vxsi_zlib_stream(void)
{
    return (z_stream){.zalloc = allocate_for_zlib, .zfree = free_for_zlib};
}

vxs_status vxsi_deflate_piece(const void *plain, size_t size, int level, bool is_last,
                              vxsi_bytes *bytes)
{
    size_t room = compressBound(size) + FLUSH_BYTES;
    VXSI_TRY(vxsi_bytes_reserve(bytes, room));
    z_stream zlib = vxsi_zlib_stream();
    bool runs_only = level == VXSI_DEFLATE_RUNS;
    if (deflateInit2(&zlib, runs_only ? Z_BEST_SPEED : level, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     runs_only ? Z_RLE : Z_DEFAULT_STRATEGY) != Z_OK) {
        return VXSI_FAIL_ZLIB_MEMORY;
    }
    zlib.next_in = plain;
    zlib.avail_in = (uInt)size;
    zlib.next_out = bytes->data + bytes->size;
    zlib.avail_out = (uInt)room;
    bool whole = is_last ? deflate(&zlib, Z_FINISH) == Z_STREAM_END
                         : deflate(&zlib, Z_SYNC_FLUSH) == Z_OK && zlib.avail_out;
    bytes->size += room - zlib.avail_out;
    deflateEnd(&zlib);
    return whole ? VXS_OK : VXSI_FAIL(VXS_ERROR_MEMORY, "zlib exceeded its own bound");
}
