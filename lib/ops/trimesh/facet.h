/* A facet is what lies of one piece of a face within a cube of voxels: a convex polygon, in the
 * piece's own plane coordinates. Faces that cross it draw lines on it, which divide it into cells.
 */
#ifndef VXSI_OPS_TRIMESH_FACET_H
#define VXSI_OPS_TRIMESH_FACET_H

#include "geometry/bvh_walk.h"
#include "kernel/cells.h"

#include <float.h>

typedef struct vxsi_facet {
    uint32_t leaf; /* among its device's */
    uint32_t piece;
    uint16_t corner;    /* of the cube: a voxel of the leaf */
    uint8_t side;       /* 8, 4, 2 or 1 */
    bool is_whole_face; /* it is not confined to its piece */
} vxsi_facet;

/* Cubes start this far past their voxels, where no face is likely to lie. */
#define VXSI_CUBE_SHIFT 0.01371F

enum { VXSI_FACET_LINES = 4, VXSI_POLYGON_CORNERS = 4 + 3 + 6 + VXSI_FACET_LINES };

/* The function a u + b v + c. */
typedef struct vxsi_line {
    float a, b, c;
} vxsi_line;

typedef struct vxsi_polygon {
    uint32_t count;
    float u[VXSI_POLYGON_CORNERS], v[VXSI_POLYGON_CORNERS];
} vxsi_polygon;

VXSI_FN vxsi_line vxsi_line_of(float a, float b, float c)
{
    vxsi_line line = {a, b, c};
    return line;
}

VXSI_FN float vxsi_line_at(vxsi_line line, const vxsi_polygon *polygon, uint32_t corner)
{
    return line.a * polygon->u[corner] + line.b * polygon->v[corner] + line.c;
}

VXSI_FN void vxsi_add_corner(vxsi_polygon *polygon, float u, float v)
{
    if (polygon->count < VXSI_POLYGON_CORNERS) {
        polygon->u[polygon->count] = u;
        polygon->v[polygon->count++] = v;
    }
}

typedef struct vxsi_interval {
    float least, most;
} vxsi_interval;

VXSI_FN vxsi_interval vxsi_interval_over(vxsi_line line, const vxsi_polygon *polygon)
{
    vxsi_interval range = {FLT_MAX, -FLT_MAX};
    VXSI_ROLLED
    for (uint32_t i = 0; i < polygon->count; i++) {
        range.least = vxsi_min(vxsi_line_at(line, polygon, i), range.least);
        range.most = vxsi_max(vxsi_line_at(line, polygon, i), range.most);
    }
    return range;
}

/* Keeps the part where the line's function, times a sign, is positive. */
VXSI_FN void vxsi_clip_polygon(vxsi_polygon *polygon, vxsi_line line, float sign)
{
    line = vxsi_line_of(sign * line.a, sign * line.b, sign * line.c);
    if (vxsi_interval_over(line, polygon).least >= 0) {
        return;
    }
    const vxsi_polygon whole = *polygon;
    polygon->count = 0;
    VXSI_ROLLED
    for (uint32_t from = whole.count - 1, to = 0; to < whole.count; from = to++) {
        float before = vxsi_line_at(line, &whole, from);
        float after = vxsi_line_at(line, &whole, to);
        if ((before > 0) != (after > 0)) {
            float share = before / (before - after);
            vxsi_add_corner(polygon, whole.u[from] + share * (whole.u[to] - whole.u[from]),
                            whole.v[from] + share * (whole.v[to] - whole.v[from]));
        }
        if (after > 0) {
            vxsi_add_corner(polygon, whole.u[to], whole.v[to]);
        }
    }
}

/* Bit i of a cell's number says that it is on the negative side of line i. */
VXSI_FN void vxsi_clip_to_cell(vxsi_polygon *polygon, const vxsi_line *lines, uint32_t line_count,
                               uint32_t cell)
{
    VXSI_ROLLED
    for (uint32_t i = 0; i < line_count; i++) {
        vxsi_clip_polygon(polygon, lines[i], cell >> i & 1 ? -1.0F : 1.0F);
    }
}

/* One coordinate of the plane's points, less an index. */
VXSI_FN vxsi_line vxsi_coordinate_line(const vxsi_face_piece *piece, int axis, int32_t index)
{
    return vxsi_line_of(piece->axes[0][axis], piece->axes[1][axis],
                        (piece->anchor[axis] - (float)index) -
                            piece->anchor_height * piece->axes[2][axis]);
}

/* The part of a piece's whole face that lies within a rectangle. */
VXSI_FN void vxsi_clipped_rectangle(vxsi_polygon *polygon, const vxsi_face_piece *piece,
                                    float least_u, float least_v, float most_u, float most_v)
{
    const vxsi_plane_edge *edges = piece->edges;
    polygon->count = 0;
    VXSI_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        vxsi_add_corner(polygon,
                        i % 3 ? vxsi_min(most_u, edges->end) : vxsi_max(least_u, edges->begin),
                        i / 2 ? most_v : least_v);
    }
    VXSI_ROLLED
    for (int i = 0; i < 3; i++) {
        vxsi_clip_polygon(polygon, vxsi_line_of(-edges[i].dy, edges[i].dx, edges[i].offset), 1);
    }
}

VXSI_FN void vxsi_clip_to_cube(vxsi_polygon *polygon, const vxsi_face_piece *piece,
                               vxs_coord corner, uint32_t side)
{
    VXSI_ROLLED
    for (int face = 0; face < 6; face++) {
        vxsi_line line = vxsi_coordinate_line(
            piece, face / 2, vxsi_coord_along(corner, face / 2) + (face % 2 ? (int32_t)side : 0));
        line.c -= VXSI_CUBE_SHIFT;
        vxsi_clip_polygon(polygon, line, face % 2 ? -1.0F : 1.0F);
    }
}

VXSI_FN vxs_double3 vxsi_point_of_plane(const vxsi_face_piece *piece, float u, float v)
{
    vxs_double3 point = vxsi_add_scaled(vxsi_piece_vector(piece->anchor), (double)u,
                                        vxsi_piece_vector(piece->axes[0]));
    point = vxsi_add_scaled(point, (double)v, vxsi_piece_vector(piece->axes[1]));
    return vxsi_add_scaled(point, -(double)piece->anchor_height, vxsi_piece_vector(piece->axes[2]));
}

VXSI_FN vxs_double3 vxsi_polygon_middle(const vxsi_polygon *polygon, const vxsi_face_piece *piece)
{
    float u = 0;
    float v = 0;
    VXSI_ROLLED
    for (uint32_t i = 0; i < polygon->count; i++) {
        u += polygon->u[i];
        v += polygon->v[i];
    }
    return vxsi_point_of_plane(piece, u / (float)polygon->count, v / (float)polygon->count);
}

/* Whether a polygon reaches both sides of a line whose slope has a length of 1. */
VXSI_FN bool vxsi_line_splits(vxsi_line line, const vxsi_polygon *polygon)
{
    vxsi_interval range = vxsi_interval_over(line, polygon);
    return vxsi_min(-range.least, range.most) > (float)(VXSI_TOUCH / 2);
}

/* Lowers onto a plane the side of a steep face that hovers within reach of it, as the walls of a
 * part do around its contact with another. */
VXSI_FN void vxsi_settle_on_plane(vxs_double3 local[3], double reach)
{
    vxs_double3 normal = vxsi_area_vector(local[0], local[1], local[2]);
    int near = 0;
    bool hovers = false;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        near += fabs(local[i].z) < reach;
        hovers |= local[i].z > 0 && local[i].z < reach;
    }
    bool settles = near == 2 && hovers && 2 * normal.z * normal.z < vxsi_dot(normal, normal);
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        local[i].z = settles && fabs(local[i].z) < reach ? 0 : local[i].z;
    }
}

/* The chord in which a face crosses a piece's plane or stands on it, with a z of 0. */
VXSI_FN bool vxsi_chord_in_plane(const vxsi_face *face, const vxsi_face_piece *piece,
                                 double contact, vxs_double3 ends[2])
{
    vxs_double3 local[3];
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        vxs_double3 from = vxsi_sub(face->corners[i], vxsi_piece_vector(piece->anchor));
        double height =
            vxsi_dot(from, vxsi_piece_vector(piece->axes[2])) + (double)piece->anchor_height;
        local[i] = vxs_double3_of(vxsi_dot(from, vxsi_piece_vector(piece->axes[0])),
                                  vxsi_dot(from, vxsi_piece_vector(piece->axes[1])),
                                  fabs(height) > VXSI_TOUCH ? height : 0);
    }
    vxsi_settle_on_plane(local, contact);
    int count = 0;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        vxs_double3 from = local[i];
        vxs_double3 to = local[(i + 1) % 3];
        if (from.z == 0 || from.z * to.z < 0) {
            double share = from.z == 0 ? 0 : from.z / (from.z - to.z);
            ends[count++ % 2] = vxsi_add_scaled(from, share, vxsi_sub(to, from));
        }
    }
    return count == 2;
}

/* The line that a face draws through a polygon, if it does. */
VXSI_FN bool vxsi_face_divides(const vxsi_face *face, const vxsi_face_piece *piece,
                               const vxsi_polygon *polygon, double contact, vxsi_line *line)
{
    vxs_double3 ends[2] = {{0, 0, 0}, {0, 0, 0}};
    if (!vxsi_chord_in_plane(face, piece, contact, ends)) {
        return false;
    }
    vxs_double3 way = vxsi_normalized_or_zero(vxsi_sub(ends[1], ends[0]));
    *line =
        vxsi_line_of((float)-way.y, (float)way.x, (float)(way.y * ends[0].x - way.x * ends[0].y));
    if (!vxsi_line_splits(*line, polygon)) {
        return false;
    }
    vxsi_polygon between = *polygon;
    VXSI_ROLLED
    for (int end = 0; end < 2; end++) {
        vxsi_clip_polygon(
            &between, vxsi_line_of((float)way.x, (float)way.y, (float)-vxsi_dot(way, ends[end])),
            end ? -1.0F : 1.0F);
    }
    return vxsi_line_splits(*line, &between);
}

#endif
