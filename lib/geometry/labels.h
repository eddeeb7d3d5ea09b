/* What a trimesh remembers of the point grid that it came from, or will become. */
#ifndef VXSI_GEOMETRY_LABELS_H
#define VXSI_GEOMETRY_LABELS_H

#include "geometry/trimesh.h"

#include <voxspan/point_grids.h>

/* Each trimesh owns its own. Any pointer may be NULL. */
struct vxsi_labels {
    char *name;
    vxs_metadata *metadata;
    bool has_transform;
    vxs_transform transform;
    vxs_metadata *storage[VXSI_TRIMESH_BUFFERS]; /* as an attribute's metadata */
    vxs_metadata *descriptor; /* what the file says of all the attributes together */
    /* Three floats for each vertex: where the file had it in its voxel, which is more than a
     * position can tell. They are a hint, to be used only where they agree with the positions. */
    vxs_array *offsets;
};

void vxsi_labels_release(vxsi_labels *labels);

/* Replaces the name, metadata and transform of a trimesh in the making. */
vxs_status vxsi_trimesh_set_labels(vxs_trimesh *trimesh, const vxs_trimesh_labels *labels);

/* Gives a trimesh in the making the labels, if any, of another with as many vertices. */
vxs_status vxsi_trimesh_copy_labels(const vxs_trimesh *from, vxs_trimesh *to);

#endif
