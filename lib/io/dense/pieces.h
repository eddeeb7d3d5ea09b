/* The box of an output, cut into pieces in the file's order, and their values as the file has them.
 * A piece is part of a row, some rows or some planes. Its size does not depend on the threads. */
#ifndef VXSI_IO_DENSE_PIECES_H
#define VXSI_IO_DENSE_PIECES_H

#include "io/dense/output.h"

/* A multiple of the channels. */
enum { VXSI_DENSE_BATCH = 384 };

typedef struct vxsi_dense_cutting {
    const vxsi_dense_output *output;
    uint64_t size[3], step[3], steps[3]; /* from the fastest axis to the slowest */
    uint64_t count;
    size_t volumes_at_once, channels_at_once;
    /* Whole planes of one volume, of which later pieces are part. Free it. */
    vxsi_bytes slab;
    vxs_box slab_box;
    size_t slab_volume;
} vxsi_dense_cutting;

vxsi_dense_cutting vxsi_dense_cut(const vxsi_dense_output *output);

/* One grid's part of a piece. */
typedef struct vxsi_dense_part {
    vxs_type type;
    const uint8_t *values; /* with all their channels */
    size_t voxels;
} vxsi_dense_part;

typedef struct vxsi_dense_piece {
    vxsi_bytes values;
    size_t voxels, first_volume, first_channel;
} vxsi_dense_piece;

/* For the calling thread. */
vxs_status vxsi_dense_fetch(vxsi_dense_cutting *cutting, uint64_t number, vxsi_dense_piece *piece);

/* The index counts from the piece's first volume. */
vxsi_dense_part vxsi_dense_part_of(const vxsi_dense_cutting *cutting, const vxsi_dense_piece *piece,
                                   size_t index);

/* Gives up to a batch of a part's elements from the first, turned and scaled for the file. Returns
 * whether a reader would get the same values back from those. */
bool vxsi_dense_load(const vxsi_dense_output *output, vxsi_dense_part part, size_t first,
                     size_t count, double *numbers);

/* Stores a piece as the file's numbers. Adds the reals that were rounded to the count, and fails if
 * one overflows or an integer is rounded. */
vxs_status vxsi_dense_encode(const vxsi_dense_cutting *cutting, const vxsi_dense_piece *piece,
                             uint8_t *numbers, uint64_t *rounded);

#endif
