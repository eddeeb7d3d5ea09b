/* A scaling, a rotation and a translation, as the maps that grids and trimeshes follow. */
#ifndef VXSI_OPS_SPACE_MOTION_H
#define VXSI_OPS_SPACE_MOTION_H

#include "base/status.h"
#include "ops/space/motion_kernels.h"

#include <string.h>
#include <voxspan/resample.h>

typedef struct vxsi_placement {
    vxsi_affine points;  /* the whole motion */
    vxsi_affine normals; /* its inverse, transposed */
    double scale;        /* if it is the same along every axis; else 0 */
    bool mirrors;
} vxsi_placement;

/* Copies and checks the caller's motion. */
vxs_status vxsi_place_motion(const vxs_motion *theirs, vxsi_placement *placed);

/* The result may be the transform itself. */
vxs_status vxsi_move_transform(const vxs_transform *transform, const vxsi_placement *placed,
                               vxs_transform *moved);

/* Whether the grid's metadata has an entry with those bytes. */
static inline bool vxsi_has_entry(const vxs_grid_desc *desc, const char *name, const char *bytes)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(desc->metadata, name);
    return entry && entry->size == strlen(bytes) && memcmp(entry->value, bytes, entry->size) == 0;
}

/* The map of values that multiplies one number. */
static inline vxsi_value_map vxsi_scaling(double scale)
{
    return (vxsi_value_map){{{{scale, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, 1, false};
}

#endif
