/* Simple solids as narrow-band level sets. Lengths and positions are in world units. */
#ifndef VOXSPAN_SHAPES_H
#define VOXSPAN_SHAPES_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef struct vxs_shape_options {
    size_t struct_size;
    vxs_progress progress;
    double voxel_size; /* required, so the options may not be NULL */
    double band;       /* voxels on each side of the surface, more than 1; 0: three */
    double center[3];
    const char *name; /* NULL: the shape's, such as "sphere" */
} vxs_shape_options;

/* A ball around the centre. */
VXS_API vxs_status vxs_shape_sphere(vxs_device_mesh *device_mesh, double radius,
                                    const vxs_shape_options *options, vxs_grid **grid);

/* An axis-aligned box with the given full side lengths. */
VXS_API vxs_status vxs_shape_box(vxs_device_mesh *device_mesh, const double size[3],
                                 const vxs_shape_options *options, vxs_grid **grid);

/* A torus around the y axis, with major radius `radius` and minor radius `tube`. */
VXS_API vxs_status vxs_shape_torus(vxs_device_mesh *device_mesh, double radius, double tube,
                                   const vxs_shape_options *options, vxs_grid **grid);

/* All that is within radius of a line segment, whose ends are relative to the centre. */
VXS_API vxs_status vxs_shape_capsule(vxs_device_mesh *device_mesh, const double from[3],
                                     const double to[3], double radius,
                                     const vxs_shape_options *options, vxs_grid **grid);

/* A cylinder with flat ends, which are relative to the centre. Unequal radii make a cone, and one
 * of them may be 0. */
VXS_API vxs_status vxs_shape_cylinder(vxs_device_mesh *device_mesh, const double from[3],
                                      const double to[3], double from_radius, double to_radius,
                                      const vxs_shape_options *options, vxs_grid **grid);

VXS_END_DECLS

#endif
