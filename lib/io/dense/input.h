/* A file's values as plain bytes, in order, whether it is raw, gzip or text. */
#ifndef VXSI_IO_DENSE_INPUT_H
#define VXSI_IO_DENSE_INPUT_H

#include "io/codec.h"
#include "io/dense/dense.h"

/* It may not be moved once it has been read from. */
typedef struct vxsi_dense_input {
    vxsi_cursor cursor;
    vxsi_packing packing;
    size_t number_size; /* text gives floats of 4 or 8 bytes */
    z_stream zlib;
    bool inflating, between_members;
} vxsi_dense_input;

vxsi_dense_input vxsi_dense_input_at(const vxsi_source *source, uint64_t offset,
                                     vxsi_packing packing, size_t number_size);
void vxsi_dense_input_close(vxsi_dense_input *input);

vxs_status vxsi_dense_input_read(vxsi_dense_input *input, void *bytes, size_t size);
vxs_status vxsi_dense_input_skip(vxsi_dense_input *input, uint64_t size);

/* Goes to the end, which verifies gzip's checksums, and counts the bytes that were left. */
vxs_status vxsi_dense_input_finish(vxsi_dense_input *input, uint64_t *unused);

#endif
