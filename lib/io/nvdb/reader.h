/* Finding and decoding a grid's buffer. */
#ifndef VXSI_IO_NVDB_READER_H
#define VXSI_IO_NVDB_READER_H

#include "io/message.h"
#include "io/nvdb/import.h"
#include "io/nvdb/nvdb.h"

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
vxs_status vxsi_nvdb_unpack(const vxsi_nvdb_payload *payload, const vxsi_threads *threads,
                            uint64_t offset, uint64_t size, void *destination);

/* The file's details are one of these for each listed grid. */
typedef struct vxsi_nvdb_entry {
    vxsi_nvdb_payload payload;
    vxsi_nvdb_contents contents;
    uint32_t unread_blinds;
} vxsi_nvdb_entry;

/* Lists buffers in a row, as far as the grid at that position. The source gives only their size. */
vxs_status vxsi_nvdb_list_memory(vxs_file *file, const vxsi_nvdb_memory *memory, size_t position);

#endif
