/* The operators that take a level set, across its whole band. */
#ifndef VXSI_OPS_OPERATORS_BAND_H
#define VXSI_OPS_OPERATORS_BAND_H

#include "ops/operators/operators_kernels.h"
#include "ops/operators/result.h"

/* Gives leaves to what vxsi_operator_result made of a level set with a positive background. */
vxs_status vxsi_operate_on_band(const vxs_grid *source, vxsi_operator kind,
                                const vxsi_metric *metric, vxs_grid *result);

#endif
