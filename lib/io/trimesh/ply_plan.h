/* What a vertex of a PLY file that is being written has after its position, normal and radius. */
#ifndef VXSI_IO_TRIMESH_PLY_PLAN_H
#define VXSI_IO_TRIMESH_PLY_PLAN_H

#include "io/trimesh/ply.h"

/* One property. */
typedef struct vxsi_ply_value {
    char name[80];
    const vxsi_ply_type *type;
    vxs_type own; /* the attribute's */
    uint32_t attribute, channel;
    uint32_t offset; /* among the attribute's bytes for a vertex */
    bool is_preview; /* the sRGB byte of a colour that the file also has as light */
} vxsi_ply_value;

typedef struct vxsi_ply_plan {
    vxsi_ply_value *values;
    size_t count;
} vxsi_ply_plan;

/* Free the values even after a failure. */
vxs_status vxsi_ply_plan_attributes(const vxs_trimesh *trimesh, vxsi_ply_plan *plan);

#endif
