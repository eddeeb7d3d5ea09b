/* Writing a zip archive whose parts arrive in pieces, which any thread may pack. libzip would
 * deflate on one thread. Nothing in the archive depends on the time or the machine. */
#ifndef VXSI_IO_ZIP_WRITER_H
#define VXSI_IO_ZIP_WRITER_H

#include "io/bytes.h"
#include "io/sink.h"

/* Of bytes before they were packed. */
typedef struct vxsi_zip_sum {
    uint64_t size;
    uint32_t crc;
} vxsi_zip_sum;

typedef struct vxsi_zip_part {
    const char *name;
    uint64_t offset, packed_size;
    vxsi_zip_sum sum;
} vxsi_zip_part;

enum { VXSI_MOST_ZIP_PARTS = 4 };

typedef struct vxsi_zip_writer {
    vxsi_sink *sink;
    int level; /* zlib's; 0 stores */
    vxsi_zip_part parts[VXSI_MOST_ZIP_PARTS];
    size_t count;
} vxsi_zip_writer;

/* Only the last part may reach 4 GiB. */
vxs_status vxsi_zip_begin_part(vxsi_zip_writer *zip, const char *name);
vxs_status vxsi_zip_end_part(vxsi_zip_writer *zip);

/* Replaces a piece by what goes in the file. The caller appends pieces to the sink, and counts
 * them, in order. */
vxs_status vxsi_zip_pack(const vxsi_zip_writer *zip, vxsi_bytes *piece, vxsi_zip_sum *sum);
void vxsi_zip_count(vxsi_zip_writer *zip, vxsi_zip_sum sum);

/* All three, for a short piece. */
vxs_status vxsi_zip_append(vxsi_zip_writer *zip, const char *text);

vxs_status vxsi_zip_finish(vxsi_zip_writer *zip);

#endif
