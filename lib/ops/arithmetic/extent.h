/* What intervals tell the host about a solid before it is built. The program reads no grid, and
 * its positions are in terms of the index. */
#ifndef VXSI_OPS_ARITHMETIC_EXTENT_H
#define VXSI_OPS_ARITHMETIC_EXTENT_H

#include "base/status.h"
#include "ops/arithmetic/program.h"

/* A part of the domain that holds all of the solid. */
vxs_box vxsi_solid_extent(const vxsi_program *program, vxs_box domain);

/* About how many leaves the sign may change near. The error falls with the square root of samples.
 */
vxs_status vxsi_estimate_leaves(const vxsi_program *program, vxs_box domain, size_t samples,
                                double *leaves);

#endif
