/* Building a topology from the slots that a kernel marks; see marks.h. */
#ifndef VXSI_GRID_BUILDER_H
#define VXSI_GRID_BUILDER_H

#include "grid/marks.h"
#include "grid/topology.h"

/* One level in the making. */
typedef struct vxsi_stage {
    const vxsi_topology *topology; /* complete above this level */
    int level;
    uint32_t table_bits;
    vxs_array *marks;
} vxsi_stage;

typedef struct vxsi_topology_spec {
    /* Launches the marking kernels. May be NULL. */
    vxs_status (*mark)(const vxsi_stage *stage, const void *context);
    const void *context;
    /* Topologies whose tiles the new one has, wherever nothing else is marked. */
    const vxsi_topology *sources[2];
    /* Has probably the same root, which saves a wait. The upper level is then marked against that
     * root before it is known to be right, so those marks must be cheap, and go through vxsi_mark
     * or the stage's own slots. May be NULL. */
    const vxsi_topology *similar;
    uint32_t likely_keys; /* spares marking the root again while its table grows */
    bool keep_leaves;     /* it has their leaves too */
    size_t value_bytes;   /* what a voxel will take, to partition by memory and to refuse early */
    const double *ends;   /* see vxsi_shares_of_leaves */
    bool index_only;      /* no masks and no neighbours */
} vxsi_topology_spec;

void vxsi_writes_marks(vxsi_launch *launch, vxsi_marks *member, const vxsi_stage *stage);

/* The masks are left undefined, for the caller to fill in. */
vxs_status vxsi_topology_build(vxs_device_mesh *devices, const vxsi_topology_spec *spec,
                               vxsi_topology **topology);

static inline vxs_status vxsi_fail_beyond_range(void)
{
    return VXSI_FAIL(VXS_ERROR_RANGE, "the result would reach beyond the 32-bit coordinates");
}

#endif
