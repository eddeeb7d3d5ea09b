/* Bringing a second level set into the first one's index space. */
#ifndef VXSI_OPS_LEVELSET_CONFORM_H
#define VXSI_OPS_LEVELSET_CONFORM_H

#include "ops/levelset/band.h"

/* The other solid under the grid's transform, with plain tiles and a band at least as wide. If it
 * matters only near the grid's solid, the rest may be left out. */
vxs_status vxsi_level_set_conform(const vxs_grid *grid, const vxs_grid *other, bool only_nearby,
                                  const vxs_progress *progress, vxs_grid **conformed);

#endif
