/* Level sets from triangles, lines, points and volumes, and triangles from any iso-surface. */
#ifndef VOXSPAN_SURFACE_H
#define VOXSPAN_SURFACE_H

#include <voxspan/grid.h>
#include <voxspan/trimesh.h>

VXS_BEGIN_DECLS

/* What is inside a trimesh. Its generalised winding number w is 1 in a closed part, 2 where two
 * overlap, 0 in a cavity, and varies smoothly across a hole. */
typedef enum vxs_fill {
    VXS_FILL_SOLID =
        0, /* parts unite, whichever way they face; an inward shell wholly inside one is a cavity */
    VXS_FILL_EVEN_ODD = 1, /* the nearest whole number to w is odd */
    VXS_FILL_OUTSIDE = 2,  /* all parts unite, and every cavity is filled */
    VXS_FILL_WINDING =
        3 /* |w| is more than a half, so an inward shell is subtracted from what it overlaps */
} vxs_fill;

/* What solid points make. */
typedef enum vxs_point_method {
    VXS_POINTS_BALLS = 0, /* the union of their balls */
    /* A liquid, for particles whose radius is half their spacing or more. It is flat where they are
     * level, and a lone particle is its ball. A radius counts as at least half a voxel. */
    VXS_POINTS_SMOOTH = 1
} vxs_point_method;

typedef struct vxs_sdf_options {
    size_t struct_size;
    vxs_progress progress;
    double voxel_size;    /* this or the next is required, so the options may not be NULL */
    double resolution;    /* voxels along the longest side of the input's bounds */
    double band;          /* voxels on each side of the surface, more than 1; 0: three */
    vxs_fill fill;        /* triangles only */
    vxs_length thickness; /* triangles only. If not 0, they are the middle of a sheet this thick */
    vxs_length radius;    /* of points and lines; 0: each vertex's own */
    const char *name;     /* NULL: "surface" */
    vxs_point_method method; /* points only */
} vxs_sdf_options;

/* The exact distance to the boundary of the solid that the triangles enclose. Cracks narrower
 * than a voxel are closed, faces that coincide count once, each patch is turned to bound its solid,
 * holes are capped, and faces inside the solid are ignored. The device mesh's warn function is told
 * of turned faces, of holes, and of walls and gaps too thin for the voxels. A mesh that encloses
 * nothing is an error, unless it has a thickness. Lines that have a radius add their struts. */
VXS_API vxs_status vxs_level_set_from_trimesh(const vxs_trimesh *trimesh,
                                              const vxs_sdf_options *options, vxs_grid **grid);

/* The union of a ball around each vertex, or a liquid. Any triangles and lines are ignored. */
VXS_API vxs_status vxs_level_set_from_points(const vxs_trimesh *points,
                                             const vxs_sdf_options *options, vxs_grid **grid);

/* The union of a strut around each line, which tapers from one vertex's radius to the other's. Any
 * triangles are ignored. If there are none, a vertex of no line is a ball. Struts too thin for the
 * voxels draw a warning, or an error if all are. */
VXS_API vxs_status vxs_level_set_from_lines(const vxs_trimesh *lines,
                                            const vxs_sdf_options *options, vxs_grid **grid);

typedef struct vxs_splat_options {
    size_t struct_size;
    vxs_progress progress;
    double voxel_size; /* this or the next is required, as in vxs_sdf_options */
    double resolution;
    /* How far each point reaches, and at least a voxel. 0: three times its own radius, or two
     * voxels if it has none. */
    vxs_length radius;
} vxs_splat_options;

/* A float grid for each of the named attributes, or "N" for the normals and "pscale" for the radii.
 * A voxel is active if a point reaches it, and holds the mean of such points' values, with weights
 * that fall smoothly to 0. The order of the points plays no part. Colours become linear. */
VXS_API vxs_status vxs_trimesh_splat(const vxs_trimesh *points, size_t count,
                                     const char *const *names, const vxs_splat_options *options,
                                     vxs_grid **grids);

/* Which side of an iso-value is inside. A value equal to it is outside. */
typedef enum vxs_inside {
    VXS_INSIDE_DEFAULT = 0, /* below for a level set, above for any other grid */
    VXS_INSIDE_BELOW = 1,
    VXS_INSIDE_ABOVE = 2
} vxs_inside;

typedef struct vxs_iso_options {
    size_t struct_size;
    vxs_progress progress;
    double iso;
    vxs_inside inside;
    double band; /* as in vxs_sdf_options */
    vxs_edge edge;
} vxs_iso_options;

/* The level set whose surface is where a float grid crosses the iso-value, in leaves or tiles,
 * active or not. A scan's solid ends at its box, and in any other grid the background must be
 * outside. As an exception, if the background and the iso-value are both 0 and inside is below,
 * zeros enclosed by negative values count as inside. That repairs a narrow band saved without its
 * interior. For a level set, an iso-value near or beyond the band's edge is that distance from its
 * surface. */
VXS_API vxs_status vxs_level_set_from_volume(const vxs_grid *volume, const vxs_iso_options *options,
                                             vxs_grid **result);

typedef struct vxs_meshing_options {
    size_t struct_size;
    vxs_progress progress;
    double iso;
    vxs_inside inside;
    bool sharp;   /* keep edges and corners */
    bool normals; /* compute vertex normals */
    vxs_edge edge;
    /* If not 0, the mesh has as few triangles as can stay within this distance of the full one, in
     * both directions. In voxels, it goes by their shortest side. */
    vxs_length tolerance;
    /* If not 0, the mesh has at most this many triangles, and as small an error as can be found. It
     * is an error if no such mesh is found with the same topology, and within the tolerance. */
    uint64_t triangles;
    double *error; /* if not NULL, receives a bound on that distance, in the world */
    /* Grids that become attributes of their names, as by vxs_trimesh_sample_grid. A smaller mesh
     * keeps the vertices that it needs to show the colour among them. */
    size_t attribute_count;
    const vxs_grid *const *attributes;
} vxs_meshing_options;

/* The same surface as triangles: indexed, closed, 2-manifold and facing outward in the world, with
 * no two vertices at one position and no triangle of zero area. */
VXS_API vxs_status vxs_grid_to_trimesh(const vxs_grid *grid, const vxs_meshing_options *options,
                                       vxs_trimesh **trimesh);

VXS_END_DECLS

#endif
