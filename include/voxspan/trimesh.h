/* Triangle meshes, lines and sets of points. Like grids, they are immutable and live on a device
 * mesh. */
#ifndef VOXSPAN_TRIMESH_H
#define VOXSPAN_TRIMESH_H

#include <voxspan/array.h>
#include <voxspan/grid.h>

VXS_BEGIN_DECLS

/* Vertices, and triangles and lines that index them. With no triangles, every vertex is a point. */
typedef struct vxs_trimesh vxs_trimesh;

#define VXS_MAX_VERTICES 0xfffffffeU
#define VXS_MAX_TRIANGLES 0x55555555U
#define VXS_MAX_LINES 0x7fffffffU

/* How the strut around a line ends. */
typedef enum vxs_cap {
    VXS_CAP_ROUND = 0, /* at both ends: the strut is swept by a ball. At one end, as the next */
    VXS_CAP_BALL = 1,  /* the strut is a cone, with a ball on this end */
    VXS_CAP_HALF_BALL = 2,
    VXS_CAP_FLAT = 3
} vxs_cap;

/* A straight line. Its vertices' radii make it a strut. */
typedef struct vxs_line {
    uint32_t vertices[2];
    uint16_t caps[2]; /* each a vxs_cap */
} vxs_line;

/* A vertex is at origin + position in the world, so positions far from 0 keep their precision. */
typedef struct vxs_trimesh_data {
    size_t struct_size;
    uint64_t vertex_count;
    uint64_t triangle_count;
    double origin[3];
    const float *positions;    /* three a vertex */
    const uint32_t *triangles; /* three vertices each, from 0, anticlockwise seen from outside */
    const float *normals;      /* three a vertex; may be NULL */
    const float *radii;        /* one a vertex; may be NULL */
    vxs_memory memory;         /* of all the arrays */
    uint64_t line_count;
    const vxs_line *lines;
} vxs_trimesh_data;

/* Copies the data. A position that is not finite, a radius that is negative or not finite, or an
 * index out of range is an error that names the first such element. */
VXS_API vxs_status vxs_trimesh_create(vxs_device_mesh *device_mesh, const vxs_trimesh_data *data,
                                      vxs_trimesh **trimesh);

/* Adds a reference, which you must also release. */
VXS_API vxs_trimesh *vxs_trimesh_retain(const vxs_trimesh *trimesh);

/* Drops one reference. */
VXS_API void vxs_trimesh_release(vxs_trimesh *trimesh);

/* The device mesh that the trimesh lives on. Do not release it. */
VXS_API vxs_device_mesh *vxs_trimesh_device_mesh(const vxs_trimesh *trimesh);

typedef struct vxs_trimesh_info {
    size_t struct_size;
    uint64_t vertex_count;
    uint64_t triangle_count;
    double origin[3];
    bool has_normals;
    bool has_radii;
    uint64_t line_count;
} vxs_trimesh_info;

/* Fills in info, whose struct_size you set. */
VXS_API vxs_status vxs_trimesh_describe(const vxs_trimesh *trimesh, vxs_trimesh_info *info);

/* The arrays of vxs_trimesh_data. An element is all the data of one vertex, triangle or line, such
 * as three floats for a position. */
typedef enum vxs_trimesh_buffer {
    VXS_TRIMESH_POSITIONS = 0,
    VXS_TRIMESH_TRIANGLES = 1,
    VXS_TRIMESH_NORMALS = 2,
    VXS_TRIMESH_RADII = 3,
    VXS_TRIMESH_LINES = 4
} vxs_trimesh_buffer;

/* Copies count elements out, starting at element first. */
VXS_API vxs_status vxs_trimesh_read(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer,
                                    uint64_t first, uint64_t count, void *elements,
                                    vxs_memory memory);

/* Locates one device's segment of a buffer, for a renderer to read in place with work queued on
 * that device's stream. Triangles index the vertices of all devices. Read only. */
VXS_API vxs_status vxs_trimesh_segment(const vxs_trimesh *trimesh, vxs_trimesh_buffer buffer,
                                       uint32_t device, vxs_segment *segment);

/* The same trimesh on another device mesh, copied a piece at a time. */
VXS_API vxs_status vxs_trimesh_copy(const vxs_trimesh *trimesh, vxs_device_mesh *device_mesh,
                                    const vxs_copy_options *options, vxs_trimesh **result);

typedef struct vxs_join_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_join_options;

/* The vertices, triangles and lines of one or more parts, in order, around the origin of the first
 * that has any. An attribute that a part lacks is 0 there, white or the empty string. Normals and
 * radii are dropped unless every part has them. Both draw a warning. */
VXS_API vxs_status vxs_trimesh_join(const vxs_trimesh *const *parts, size_t count,
                                    const vxs_join_options *options, vxs_trimesh **result);

/* Vertices at the same position are welded for these measures, and triangles that then repeat a
 * vertex are ignored. */
typedef struct vxs_trimesh_measures {
    size_t struct_size;
    double min[3], max[3];         /* of the vertices in use, in the world; 0 if there is none */
    uint64_t open_edges;           /* boundary edges: those with one triangle */
    uint64_t non_manifold_edges;   /* with three or more */
    uint64_t misoriented_edges;    /* with two that face opposite ways */
    uint64_t degenerate_triangles; /* with zero area */
    double area;
    double volume; /* signed, and meaningful only for a closed mesh */
} vxs_trimesh_measures;

/* Fills in measures, whose struct_size you set. */
VXS_API vxs_status vxs_trimesh_measure(const vxs_trimesh *trimesh, vxs_trimesh_measures *measures);

/* Counts the shells, which are triangles joined by edges. One that faces inward and lies wholly
 * within a solid is a cavity. Any other is a piece, even if it crosses another. Copies of a shell,
 * and sheets within a solid, are not counted. */
VXS_API vxs_status vxs_trimesh_count_pieces(const vxs_trimesh *trimesh, uint64_t *pieces,
                                            uint64_t *cavities);

VXS_END_DECLS

#endif
