/* What a parser gathers from a file of faces or points, on its way to a trimesh. */
#ifndef VXSI_IO_TRIMESH_SOUP_H
#define VXSI_IO_TRIMESH_SOUP_H

#include "device/device_mesh.h"
#include "io/bytes.h"
#include "io/format.h"

#include <math.h>

/* The arrays grow as the file is read, so no count in a file is ever allocated for. */
struct vxsi_soup {
    const vxs_file *file;
    vxs_device_mesh *device_mesh;
    const vxs_progress *progress;
    vxsi_bytes positions; /* three doubles a vertex, in the world */
    vxsi_bytes normals;   /* three floats a vertex, or empty */
    vxsi_bytes radii;     /* a float a vertex, or empty */
    /* Three indices a triangle. A polygon's corners wait in the room of its triangles. */
    vxsi_bytes corners;
    vxsi_bytes polygons; /* where those are */
    size_t face_start;   /* in corners, of the face being read */
};

/* Parses the file with its format's parser. */
vxs_status vxsi_read_trimesh(const vxs_file *file, vxs_device_mesh *device_mesh,
                             const vxs_progress *progress, vxs_trimesh **trimesh);

static inline uint64_t vxsi_soup_vertex_count(const vxsi_soup *soup)
{
    return soup->positions.size / (3 * sizeof(double));
}

/* Each of these fails for a value that a trimesh cannot hold. The caller says where it is. */
vxs_status vxsi_soup_add_vertex(vxsi_soup *soup, const double position[3]);
vxs_status vxsi_soup_add_radius(vxsi_soup *soup, double radius);

/* A normal that is not finite stands for an unknown one, and becomes zero. */
vxs_status vxsi_put_normal(vxsi_bytes *normals, const double normal[3]);

/* Fails unless a number from the file is one of count indices, which start at 0. */
vxs_status vxsi_check_index(double index, uint64_t count);

static inline void vxsi_soup_add_corner(vxsi_soup *soup, uint32_t vertex)
{
    VXSI_PUT(&soup->corners, uint32_t, vertex);
}

/* Makes a face of the corners added since the last one. Fewer than three make none. */
vxs_status vxsi_soup_end_face(vxsi_soup *soup);

/* Reports that the parser has come so far in the file. */
vxs_status vxsi_soup_report(const vxsi_soup *soup, uint64_t offset);

#define VXSI_SOUP_WARN(soup, format, ...)                                                          \
    vxsi_warn((soup)->device_mesh, "%s: " format, (soup)->file->path, __VA_ARGS__)

/* The least magnitude that rounds to an infinite float. */
#define VXSI_FLOAT_OVERFLOW 0x1.ffffffp127

enum { VXSI_SOUP_READ_AHEAD = 1 << 18, VXSI_SOUP_ELEMENTS_PER_REPORT = 1 << 14 };

/* Replaces count corners, four or more, by the corners of count - 2 triangles. Every edge of the
 * polygon is an edge of one triangle, in the same direction. If the polygon does not cross itself,
 * seen along its normal, the triangles cover it once. scratch is kept from call to call. */
vxs_status vxsi_triangulate(const double *positions, uint32_t *corners, uint32_t count,
                            vxsi_bytes *scratch);

#endif
