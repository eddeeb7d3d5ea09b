/* Cutting a polygon into triangles. */
#ifndef VXSI_IO_TRIMESH_POLYGON_H
#define VXSI_IO_TRIMESH_POLYGON_H

#include "io/bytes.h"

/* The scratch that each corner needs. */
enum { VXSI_POLYGON_CORNER_BYTES = 128 };

/* Replaces count corners, four or more, by the corners of count - 2 triangles. Every edge of the
 * polygon is an edge of one triangle, in the same direction. If the polygon does not cross itself,
 * seen along its normal, the triangles cover it once. scratch is kept from call to call. */
vxs_status vxsi_triangulate(const double *positions, uint32_t *corners, uint32_t count,
                            vxsi_bytes *scratch);

#endif
