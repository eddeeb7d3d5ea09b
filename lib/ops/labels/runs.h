/* A run is a row of adjacent leaves along an axis. The voxels just beyond its ends are 0, or
 * outside the scan, so a distance along that axis depends on nothing further away. */
#ifndef VXSI_OPS_LABELS_RUNS_H
#define VXSI_OPS_LABELS_RUNS_H

#include "kernel/cells.h"

typedef struct vxsi_runs {
    vxsi_index index;
    const vxs_coord *origins;
    const vxsi_ref *neighbours;
    uint64_t first_leaf, leaf_count; /* this device's */
    vxs_box box;
    /* The box along the axis. If there is none, these are beyond the 32-bit range. */
    int64_t low, high;
    int axis;
} vxsi_runs;

/* The cell some cells along the axis from one of this device's leaves. */
VXSI_FN vxsi_ref vxsi_cell_along(const vxsi_runs *runs, uint64_t leaf, int axis, int32_t cells)
{
    if (cells >= -1 && cells <= 1) {
        int32_t stride = axis == 0 ? 9 : axis == 1 ? 3 : 1;
        return runs->neighbours[leaf * VXSI_NEIGHBOURS + (uint32_t)(VXSI_CENTRE + stride * cells)];
    }
    return vxsi_find_cell(&runs->index, runs->origins[leaf], vxsi_axis_step(axis, cells));
}

/* Ordinals rise along a run, so the leaves of it that one device has are adjacent. */
VXSI_FN bool vxsi_is_own_leaf(const vxsi_runs *runs, vxsi_ref ref)
{
    return vxsi_is_leaf(ref) && ref - runs->first_leaf < runs->leaf_count;
}

#endif
