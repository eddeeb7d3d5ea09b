/* How far each leaf is from a flagged one. */
#ifndef VXSI_FIELD_HOPS_H
#define VXSI_FIELD_HOPS_H

#include "grid/topology.h"

/* A uint32_t for each leaf: the steps to the nearest leaf whose flag is not 0, if that is within
 * the limit, and otherwise more. NULL if none is flagged. */
vxs_status vxsi_count_hops(vxsi_topology *topology, const vxs_array *flags, uint32_t limit,
                           vxs_array **result);

#endif
