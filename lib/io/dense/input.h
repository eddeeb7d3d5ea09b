/* A file's values as plain bytes, in order, however they are packed. */
#ifndef VXSI_IO_DENSE_INPUT_H
#define VXSI_IO_DENSE_INPUT_H

#include "io/dense/dense.h"
#include "io/inflate.h"

typedef struct vxsi_dense_input {
    vxsi_cursor cursor;
    vxsi_packing packing;
    size_t number_size; /* text gives floats of this size */
    vxsi_inflater *inflater;
    /* With a selection: the bytes of a run, those left of this one, those between two runs, and
     * those after the last. */
    uint64_t run, left, gap, tail;
} vxsi_dense_input;

#define VXSI_DENSE_INPUT __attribute__((cleanup(vxsi_dense_input_close))) vxsi_dense_input

vxsi_dense_input vxsi_dense_input_at(const vxsi_source *source, uint64_t offset,
                                     vxsi_packing packing, size_t number_size);
void vxsi_dense_input_close(vxsi_dense_input *input);

vxs_status vxsi_dense_input_read(vxsi_dense_input *input, void *bytes, size_t size);
vxs_status vxsi_dense_input_skip(vxsi_dense_input *input, uint64_t size);

/* From here on, count volumes take turns, with run bytes each. Only the chosen one is given. */
vxs_status vxsi_dense_input_select(vxsi_dense_input *input, uint64_t run, uint64_t chosen,
                                   uint64_t count);

/* Inflates all that is left, and counts its bytes. */
vxs_status vxsi_dense_input_count(vxsi_dense_input *input, uint64_t *size);

/* Goes to the end, which verifies gzip's checksums, and counts the bytes that were left. */
vxs_status vxsi_dense_input_finish(vxsi_dense_input *input, uint64_t *unused);

#endif
