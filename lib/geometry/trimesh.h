/* A trimesh: segmented buffers on a device mesh. */
#ifndef VXSI_GEOMETRY_TRIMESH_H
#define VXSI_GEOMETRY_TRIMESH_H

#include "device/array.h"

#include <voxspan/trimesh.h>

enum { VXSI_TRIMESH_BUFFERS = 5 };

typedef struct vxsi_attribute vxsi_attribute; /* see attributes.h */
typedef struct vxsi_labels vxsi_labels;       /* see labels.h */

struct vxs_trimesh {
    uint32_t references;
    double origin[3];
    /* By vxs_trimesh_buffer. Normals and radii may be NULL, and have the positions' shares.
     * Lines are NULL if there are none. */
    vxs_array *buffers[VXSI_TRIMESH_BUFFERS];
    size_t attribute_count;
    vxsi_attribute **attributes;
    vxsi_labels *labels; /* may be NULL */
};

VXSI_DEFINE_OWNED(vxs_trimesh, vxs_trimesh_release)

/* Begins a public call on a trimesh. */
#define VXSI_ENTER_TRIMESH(trimesh)                                                                \
    VXSI_REQUIRE_POINTER(trimesh);                                                                 \
    VXSI_ENTER(vxs_trimesh_device_mesh(trimesh))

static inline uint64_t vxsi_vertex_count(const vxs_trimesh *trimesh)
{
    return vxsi_array_count(trimesh->buffers[VXS_TRIMESH_POSITIONS]);
}

static inline uint64_t vxsi_triangle_count(const vxs_trimesh *trimesh)
{
    return vxsi_array_count(trimesh->buffers[VXS_TRIMESH_TRIANGLES]);
}

static inline uint64_t vxsi_line_count(const vxs_trimesh *trimesh)
{
    const vxs_array *lines = trimesh->buffers[VXS_TRIMESH_LINES];
    return lines ? vxsi_array_count(lines) : 0;
}

size_t vxsi_trimesh_element_bytes(vxs_trimesh_buffer buffer);

/* A trimesh at origin 0, with undefined positions and triangles. */
vxs_status vxsi_trimesh_create(vxs_device_mesh *devices, vxsi_shares vertices,
                               vxsi_shares triangles, vxs_trimesh **trimesh);

/* Gives it undefined normals or radii. */
vxs_status vxsi_trimesh_add_buffer(vxs_trimesh *trimesh, vxs_trimesh_buffer buffer);

/* Gives it a copy of some lines, unless their count is 0. */
vxs_status vxsi_trimesh_add_lines(vxs_trimesh *trimesh, const vxs_line *lines, uint64_t count,
                                  vxs_memory memory);

typedef struct vxsi_bounds {
    double min[3], max[3];
} vxsi_bounds;

/* The bounds of positions, from their origin, or 0 if there is none: of the balls if there are
 * radii, and of the vertices in use if there are triangles, which must then be on the leader like
 * the positions. */
vxs_status vxsi_bound_vertices(const vxs_array *positions, const vxs_array *radii,
                               const vxs_array *triangles, vxsi_bounds *bounds);

/* The origin for vertices within some bounds in the world: 0, unless floats would lose too much. */
void vxsi_choose_origin(const vxsi_bounds *bounds, double origin[3]);

#endif
