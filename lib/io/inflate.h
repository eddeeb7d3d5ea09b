/* Reading a gzip or zlib stream from a file. A gzip file may have several members. */
#ifndef VXSI_IO_INFLATE_H
#define VXSI_IO_INFLATE_H

#include "io/source.h"

typedef struct vxsi_inflater vxsi_inflater;

/* Starts where the cursor is, which it does not move. Unless gzip is certain, the first byte
 * decides. */
vxs_status vxsi_inflater_create(const vxsi_cursor *start, bool is_gzip, vxsi_inflater **inflater);
void vxsi_inflater_release(vxsi_inflater *inflater);
VXSI_DEFINE_OWNED(vxsi_inflater, vxsi_inflater_release)

/* Gives fewer than size bytes only after the last member, whose checksum it has then verified. */
vxs_status vxsi_inflate(vxsi_inflater *self, void *bytes, size_t size, size_t *count);

/* Of the first byte of the file that it has not used. */
uint64_t vxsi_inflater_offset(const vxsi_inflater *inflater);

#endif
