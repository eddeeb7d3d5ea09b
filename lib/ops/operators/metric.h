/* The weights that a transform gives to differences between voxels. */
#ifndef VXSI_OPS_OPERATORS_METRIC_H
#define VXSI_OPS_OPERATORS_METRIC_H

#include "base/status.h"
#include "ops/operators/operators_kernels.h"

#include <voxspan/transform.h>

/* Refuses a frustum, and voxels whose weights no float holds. The message names the operation. */
vxs_status vxsi_metric_of(const vxs_transform *transform, const char *operation,
                          vxsi_metric *metric);

/* Whether each index axis lies along the world's axis of the same number, in either direction. */
bool vxsi_metric_is_aligned(const vxsi_metric *metric);

#endif
