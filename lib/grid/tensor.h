/* What the files that take tensors and dense files share. */
#ifndef VXSI_GRID_TENSOR_H
#define VXSI_GRID_TENSOR_H

#include "base/status.h"

#include <voxspan/tensor.h>

/* Also counts its elements. */
vxs_status vxsi_check_tensor(const vxs_tensor *tensor, uint64_t *count);

/* A "bool" entry of a scan that came from an array of two axes. */
#define VXSI_DENSE_FLAT "dense_flat"

/* Sets each channel of a value to the number, or fails if the type cannot hold it. */
vxs_status vxsi_make_background(double number, vxs_type type, uint32_t channels, void *value);

#endif
