/* Converting runs of numbers between a file's type and a grid's. */
#ifndef VXSI_IO_DENSE_NUMBERS_H
#define VXSI_IO_DENSE_NUMBERS_H

#include "io/dense/dense.h"

/* Float or double. */
vxs_type vxsi_dense_grid_type(const vxsi_dense_array *array);

/* The type that vxsi_dense_input gives. */
vxsi_number_type vxsi_dense_input_type(const vxsi_dense_array *array);

/* Puts count numbers in every stride-th element, and returns how many had to be rounded. The
 * numbers are aligned, and are left in the host's byte order. */
uint64_t vxsi_dense_decode(const vxsi_dense_array *array, void *numbers, size_t count,
                           void *elements, size_t stride);

/* The other way, from every stride-th element. Adds to rounded, and fails on overflow. */
vxs_status vxsi_dense_encode(const vxsi_dense_output *output, const void *elements, size_t stride,
                             size_t count, void *numbers, uint64_t *rounded);

#endif
