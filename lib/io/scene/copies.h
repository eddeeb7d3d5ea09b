/* A flattened scene: a list of copies of its shapes, each in its place in the world. */
#ifndef VXSI_IO_SCENE_COPIES_H
#define VXSI_IO_SCENE_COPIES_H

#include "io/scene/scene.h"

typedef struct vxsi_instance {
    const vxsi_shape *shape;
    vxsi_pose pose;
    uint64_t first_vertex, first_triangle; /* in the trimesh */
} vxsi_instance;

/* Fills the soup, whose totals are set. Every copy has vertices, and all or none have triangles. */
vxs_status vxsi_join_copies(vxsi_scene *scene, const vxsi_instance *copies, size_t count);

/* Then adds the beams of some copies as lines, each with two vertices of its own. */
vxs_status vxsi_join_lattices(vxsi_scene *scene, const vxsi_instance *copies, size_t count);

#endif
