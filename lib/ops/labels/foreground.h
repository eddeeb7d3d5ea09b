/* A grid's foreground: its voxels that are not 0, within its box if it is a scan. */
#ifndef VXSI_OPS_LABELS_FOREGROUND_H
#define VXSI_OPS_LABELS_FOREGROUND_H

#include "grid/scan.h"

/* Fails unless the grid has a foreground; for a level set, the message ends with the advice. If it
 * is no scan, the box is that of all coordinates. */
vxs_status vxsi_foreground_bounds(const vxs_grid *grid, const char *operation, const char *advice,
                                  vxsi_scan *bounds);

typedef enum vxsi_foreground_form {
    VXSI_FOREGROUND_WITH_TILES,
    VXSI_FOREGROUND_IN_LEAVES
} vxsi_foreground_form;

/* A topology in which the foreground is active. Each leaf meets the box, and each stored tile is
 * active. value_bytes is what a voxel of the result will take. */
vxs_status vxsi_foreground(const vxs_grid *grid, vxs_box box, vxsi_foreground_form form,
                           size_t value_bytes, vxsi_topology **foreground);

/* A grid without channels for what is computed from the source: int32 labels, or else floats. */
vxs_status vxsi_foreground_result(const vxs_grid *source, vxsi_topology *foreground, bool is_labels,
                                  vxs_grid **result);

#endif
