/* The box of an output, cut into pieces in the file's order, and their values as the file has them.
 * A piece is part of a row, some rows or some planes. Its size does not depend on the threads. */
#ifndef VXSI_IO_DENSE_PIECES_H
#define VXSI_IO_DENSE_PIECES_H

#include "device/host_memory.h"
#include "io/dense/output.h"
#include "io/tasks.h"

/* A multiple of the channels. */
enum { VXSI_DENSE_BATCH = 384 };

typedef struct vxsi_dense_piece {
    const uint8_t *values;
    size_t voxels, first_volume, first_channel;
} vxsi_dense_piece;

typedef struct vxsi_dense_cutting {
    const vxsi_dense_output *output;
    uint64_t size[3], step[3], steps[3]; /* from the fastest axis to the slowest */
    uint64_t count;
    size_t volumes_at_once, channels_at_once;
    size_t value_size;    /* the widest among the grids */
    uint64_t piece_bytes; /* of the largest piece's values */

    /* Pieces are fetched in slabs of several, which fill the staging one after another. */
    vxsi_staging staging;
    uint64_t slab_planes; /* 0 if each slab is one piece */
    vxs_box slab_box;     /* of the last */
    size_t slab_volume, slab_offset, slab_end;

    vxsi_dense_piece batch[VXSI_MOST_BATCH_TASKS];
    uint64_t batch_count, longest_batch;
} vxsi_dense_cutting;

/* Free the cutting even after a failure. */
vxs_status vxsi_dense_cut(const vxsi_dense_output *output, vxsi_dense_cutting *self);
void vxsi_dense_cutting_free(vxsi_dense_cutting *cutting);

/* One grid's part of a piece. */
typedef struct vxsi_dense_part {
    vxs_type type;
    const uint8_t *values; /* with all their channels */
    size_t voxels;
} vxsi_dense_part;

/* For the calling thread. Replaces the batch by one that starts with this piece. */
vxs_status vxsi_dense_fetch(vxsi_dense_cutting *self, uint64_t first);

/* Whether the part's values are floats that the file neither turns nor scales. */
static inline bool vxsi_dense_is_plain_float(const vxsi_dense_output *output, vxsi_dense_part part)
{
    return part.type == VXS_TYPE_FLOAT && !output->frame.turns && !output->scaled;
}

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
