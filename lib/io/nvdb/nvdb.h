/* What listing, reading and writing .nvdb files share. */
#ifndef VXSI_IO_NVDB_NVDB_H
#define VXSI_IO_NVDB_NVDB_H

#include "io/format.h"
#include "io/message.h"
#include "io/nvdb/export.h"
#include "io/nvdb/import.h"

enum {
    VXSI_NVDB_MOST_GRIDS = 1 << 16,
    VXSI_NVDB_MOST_BLINDS = 256,
    VXSI_NVDB_MOST_EXPANSION = 1100, /* deflate reaches 1,032 and LZ4 255 */
    VXSI_NVDB_BLOCK_BYTES = 1 << 20  /* of a blosc frame, as NanoVDB writes it */
};

/* The start of a c-blosc frame. The offset of each block follows, unless the bytes are stored. */
typedef struct vxsi_nvdb_frame {
    uint8_t version, codec_version, flags, type_size;
    uint32_t plain_size, block_size, size;
} vxsi_nvdb_frame;

enum { VXSI_NVDB_FRAME_STORED = 2, VXSI_NVDB_FRAME_UNSPLIT = 16 };

vxs_status vxsi_nvdb_list(vxs_file *file);
vxs_status vxsi_nvdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                          const vxs_read_options *options, vxs_grid **grid);
vxs_status vxsi_nvdb_write(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                           size_t grid_count, const vxs_write_options *options);

/* Where a buffer is in its file. A payload may hold several in a row. */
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

/* Decodes a range that the buffer holds, and as little else as the codec allows. */
vxs_status vxsi_nvdb_decompress(const vxsi_nvdb_payload *payload, const vxsi_threads *threads,
                                uint64_t offset, uint64_t size, void *destination);

/* The file's details are one of these for each listed grid. */
typedef struct vxsi_nvdb_entry {
    vxsi_nvdb_payload payload;
    vxsi_nvdb_contents contents;
    uint32_t unread_blinds;
} vxsi_nvdb_entry;

/* Lists buffers in a row, as far as the grid at that position. The source gives only their size. */
vxs_status vxsi_nvdb_list_memory(vxs_file *file, const vxsi_nvdb_memory *memory, size_t position);

/* Warns of a type or a class that the buffer does not keep. */
void vxsi_nvdb_warn_of_changes(const vxsi_nvdb_export *job);

#endif
