/* The options that advection and morphing share. */
#ifndef VXSI_OPS_LEVELSET_EVOLVE_H
#define VXSI_OPS_LEVELSET_EVOLVE_H

#include <voxspan/level_set.h>

/* Checks the caller's options and time, and fills in the defaults. */
vxs_status vxsi_read_evolve_options(vxs_evolve_options *ours, const vxs_evolve_options *options,
                                    double time);

#endif
