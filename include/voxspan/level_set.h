/* Operations on narrow-band level sets: float grids of class VXS_CLASS_LEVEL_SET, negative inside,
 * whose positive background is the half-width of the band in world units.
 *
 * A result keeps its first operand's name, transform and background, and has a valid band (see
 * vxs_grid_validate) and no empty leaf. Voxel edges must be at right angles. Offsetting, smoothing,
 * advection, morphing and normalising also need cubic voxels; for the others, a length in voxels is
 * measured in the voxel's shortest side. Grids that are used together must be on one device
 * mesh. */
#ifndef VOXSPAN_LEVEL_SET_H
#define VOXSPAN_LEVEL_SET_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

/* How derivatives are taken in space. */
typedef enum vxs_scheme {
    VXS_SCHEME_DEFAULT = 0, /* WENO5, in a form that is stable with the other options */
    VXS_SCHEME_UPWIND = 1,  /* of first order */
    VXS_SCHEME_WENO5 = 2    /* Hamilton-Jacobi WENO, of fifth order */
} vxs_scheme;

typedef struct vxs_redistance_options {
    size_t struct_size;
    vxs_progress progress;
    double band; /* the new half-width in voxels, more than 1; 0: unchanged */
    /* VXS_SCHEME_UPWIND takes no value for a distance, and finds the surface only between them. */
    vxs_scheme scheme;
} vxs_redistance_options;

/* Recomputes the signed distances without moving the surface. The input needs only correct signs:
 * its gradient may have any length, and its band may have holes or active tiles. Values that
 * already are distances keep their bits. */
VXS_API vxs_status vxs_level_set_redistance(const vxs_grid *grid,
                                            const vxs_redistance_options *options,
                                            vxs_grid **result);

typedef struct vxs_closest_point_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_closest_point_options;

/* A grid of three channels with the same active voxels. Each holds the nearest point of the
 * surface, in world coordinates. */
VXS_API vxs_status vxs_level_set_closest_points(const vxs_grid *grid,
                                                const vxs_closest_point_options *options,
                                                vxs_grid **result);

typedef struct vxs_normalize_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_scheme scheme;
} vxs_normalize_options;

/* One pass of the redistancing equation over the active voxels, with no other change. In voxels, a
 * value v with Godunov gradient norm g becomes v - 0.3 (g - 1) v / sqrt(v^2 + g^2). */
VXS_API vxs_status vxs_level_set_normalize(const vxs_grid *grid,
                                           const vxs_normalize_options *options, vxs_grid **result);

typedef enum vxs_csg {
    VXS_CSG_UNION = 0,
    VXS_CSG_INTERSECTION = 1,
    VXS_CSG_DIFFERENCE = 2, /* a without b */
    VXS_CSG_XOR = 3
} vxs_csg;

typedef struct vxs_csg_options {
    size_t struct_size;
    vxs_progress progress;
    /* Rounds the seam where the distances to the two surfaces differ by less than this, moving the
     * surface by up to about a quarter of it. Flush faces stay. Not for VXS_CSG_XOR. */
    vxs_length blend;
} vxs_csg_options;

/* Combines two solids. b is first resampled if its transform differs from a's. */
VXS_API vxs_status vxs_level_set_combine(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                                         const vxs_csg_options *options, vxs_grid **result);

/* The same for one or more solids, each resampled to the first's transform if need be. A difference
 * is the first without all the others, and xor keeps what is inside an odd number of them. A
 * difference, or a union without a blend, takes time in proportion to the sum of their leaves. */
VXS_API vxs_status vxs_level_set_combine_all(const vxs_grid *const *grids, size_t count,
                                             vxs_csg operation, const vxs_csg_options *options,
                                             vxs_grid **result);

typedef struct vxs_offset_options {
    size_t struct_size;
    vxs_progress progress;
    /* For vxs_level_set_offset only: a float grid with any affine transform. Each point of the
     * surface moves along its normal by the distance times the mask's trilinear sample there. */
    const vxs_grid *mask;
} vxs_offset_options;

/* Moves the surface outward by any distance, or inward by a negative one. If nothing is left of the
 * solid, the result is an empty grid, and the device mesh's warn function is called. */
VXS_API vxs_status vxs_level_set_offset(const vxs_grid *grid, vxs_length distance,
                                        const vxs_offset_options *options, vxs_grid **result);

typedef enum vxs_shell_side {
    VXS_SHELL_IN = 0,
    VXS_SHELL_OUT = 1,
    VXS_SHELL_BOTH = 2 /* half the thickness on each side */
} vxs_shell_side;

typedef struct vxs_shell_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_shell_side side;
} vxs_shell_options;

/* A wall of the given thickness along the surface. */
VXS_API vxs_status vxs_level_set_shell(const vxs_grid *grid, vxs_length thickness,
                                       const vxs_shell_options *options, vxs_grid **result);

/* Shrinks, then grows: removes all that a ball of this radius cannot reach from inside. */
VXS_API vxs_status vxs_level_set_open(const vxs_grid *grid, vxs_length radius,
                                      const vxs_offset_options *options, vxs_grid **result);

/* Grows, then shrinks: fills all that a ball of this radius cannot reach from outside. */
VXS_API vxs_status vxs_level_set_close(const vxs_grid *grid, vxs_length radius,
                                       const vxs_offset_options *options, vxs_grid **result);

/* A periodic structure. A cell of it has a corner at the world's origin, and edges along its axes.
 */
typedef enum vxs_infill {
    VXS_INFILL_GYROID = 0, /* sheets around triply periodic surfaces */
    VXS_INFILL_SCHWARZ = 1,
    VXS_INFILL_DIAMOND = 2,
    VXS_INFILL_CUBIC = 3, /* struts along the cells' edges */
    VXS_INFILL_OCTET = 4  /* struts between neighbours in a face-centred lattice */
} vxs_infill;

typedef struct vxs_infill_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_length skin; /* if not 0, a wall this thick stays along the solid's surface */
    /* A float grid with any affine transform. Its trilinear samples scale the wall, though not to
     * less than the voxels can hold. Where they are 0 or less, there is no lattice. */
    const vxs_grid *mask;
} vxs_infill_options;

/* The part of a lattice that is inside the solid. The wall is a sheet's true thickness, or a
 * strut's diameter. It is an error if the voxels cannot hold the walls or the pores, or if none of
 * the lattice is inside. */
VXS_API vxs_status vxs_level_set_infill(const vxs_grid *grid, vxs_infill pattern, vxs_length cell,
                                        vxs_length wall, const vxs_infill_options *options,
                                        vxs_grid **result);

typedef enum vxs_smoothing {
    /* The surface moves at the sum of its principal curvatures, for a time of 1/6 voxel^2 per
     * iteration. A sphere then follows r^2 = r0^2 - 4 t. */
    VXS_SMOOTH_CURVATURE = 0,
    VXS_SMOOTH_LAPLACIAN = 1, /* the heat equation, for the same time */
    VXS_SMOOTH_GAUSSIAN = 2,  /* a blur with a sigma of one voxel */
    VXS_SMOOTH_MEDIAN = 3     /* of each voxel's 3x3x3 neighbourhood */
} vxs_smoothing;

typedef struct vxs_smooth_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_smoothing method;
    uint32_t iterations; /* 0: one */
    /* A float grid with any affine transform. Its trilinear samples, clamped to [0, 1], scale each
     * iteration's change. Where they are 0, values keep their bits. */
    const vxs_grid *mask;
} vxs_smooth_options;

/* Smooths the surface. */
VXS_API vxs_status vxs_level_set_smooth(const vxs_grid *grid, const vxs_smooth_options *options,
                                        vxs_grid **result);

typedef enum vxs_flow_kind {
    VXS_FLOW_VELOCITY = 0, /* field has three channels: a velocity in world axes and units */
    VXS_FLOW_NORMAL = 1,   /* outward at speed, plus the one channel of field if that is set */
    VXS_FLOW_ENRIGHT = 2   /* the deformation test on the unit cube, which returns at time 3 */
} vxs_flow_kind;

typedef struct vxs_flow {
    size_t struct_size;
    vxs_flow_kind kind;
    /* A float grid with any affine transform, sampled trilinearly. In a grid of class
     * VXS_CLASS_STAGGERED, each component lies half a voxel back along its own index axis. */
    const vxs_grid *field;
    double speed;
    double start_time; /* matters only to the Enright field */
} vxs_flow;

typedef struct vxs_evolve_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_scheme scheme;
    /* The Runge-Kutta order: 1, 2 or 3; 0: three. With the default scheme, order 1 has a
     * Lax-Wendroff correction. With VXS_SCHEME_WENO5 it would be unstable, and is refused. */
    uint32_t time_order;
    double cfl;      /* the time step over the largest stable one, up to 1; 0: one */
    uint64_t *steps; /* if not NULL, receives the number of steps taken */
} vxs_evolve_options;

/* Advects the surface by a flow for the given time, or backward if that is negative. Where the
 * flow is still, values keep their bits. */
VXS_API vxs_status vxs_level_set_advect(const vxs_grid *grid, const vxs_flow *flow, double time,
                                        const vxs_evolve_options *options, vxs_grid **result);

/* Moves the surface toward the target's, along its normal. Its speed is its distance to the target,
 * or the band's half-width if that is less, so it arrives exponentially. Parts that do not overlap
 * the target shrink away, and the target's other parts and cavities grow from their deepest points.
 * Once it has arrived, the result is the target, and more time costs nothing. The steps are solved
 * exactly, so scheme, time_order and cfl have no effect. */
VXS_API vxs_status vxs_level_set_morph(const vxs_grid *grid, const vxs_grid *target, double time,
                                       const vxs_evolve_options *options, vxs_grid **result);

typedef struct vxs_level_set_measures {
    size_t struct_size;
    double area; /* in world units */
    double volume;
} vxs_level_set_measures;

/* Fills in measures, whose struct_size you set. They are those of the surface that interpolates
 * the voxels linearly, so the grid need not be a distance. */
VXS_API vxs_status vxs_level_set_measure(const vxs_grid *grid, vxs_level_set_measures *measures);

/* Counts the separate solids, and the spaces that they seal in. As in a mesh, inside voxels
 * connect by their faces, and outside ones by their edges too. */
VXS_API vxs_status vxs_level_set_count_pieces(const vxs_grid *grid, uint64_t *pieces,
                                              uint64_t *cavities);

typedef struct vxs_fog_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_fog_options;

/* A fog that is active inside the surface, and rises from 0 there to 1 at the band's inner edge.
 * The interior beyond is active tiles. */
VXS_API vxs_status vxs_level_set_to_fog(const vxs_grid *grid, const vxs_fog_options *options,
                                        vxs_grid **result);

VXS_END_DECLS

#endif
