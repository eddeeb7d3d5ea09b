/* Where the surface crosses an edge, and which way it faces there. */
#ifndef VXSI_OPS_MESHING_CROSSING_H
#define VXSI_OPS_MESHING_CROSSING_H

#include "ops/meshing/contour.h"

/* In voxels. Keeps tiny triangles within reach of tools that weld with a tolerance. */
#define VXSI_LEAST_MARGIN 0x1p-10

/* A voxel's value over the iso-value: negative inside. */
VXSI_FN double vxsi_excess(const vxsi_contour *contour, const vxsi_ref *around, vxs_coord at)
{
    float value = vxsi_cell_value(vxsi_cell_of(&contour->values, vxsi_cell_around(around, at)),
                                  vxs_voxel_offset(at));
    return (double)(value * contour->threshold.sign) - (double)contour->threshold.level;
}

/* A voxel's excess, its gradient, and the sum of the sizes of its second differences. */
typedef struct vxsi_star {
    double excess;
    vxs_double3 gradient;
    double roughness;
} vxsi_star;

VXSI_FN vxsi_star vxsi_star_at(const vxsi_contour *contour, const vxsi_ref *around, vxs_coord at)
{
    vxsi_star star = {vxsi_excess(contour, around, at), {0, 0, 0}, 0};
    double slopes[3];
    VXSI_GPU_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double behind = vxsi_excess(contour, around, vxsi_coord_sum(at, vxsi_axis_step(axis, -1)));
        double ahead = vxsi_excess(contour, around, vxsi_coord_sum(at, vxsi_axis_step(axis, 1)));
        slopes[axis] = (ahead - behind) / 2;
        star.roughness += fabs(ahead + behind - 2 * star.excess);
    }
    star.gradient = vxs_double3_of(slopes[0], slopes[1], slopes[2]);
    return star;
}

/* How far along an edge a linear function with these ends is zero; halfway if they do not say.
 * It keeps a margin from both, so no two vertices meet and no three of a cube's are in line. */
VXSI_FN double vxsi_edge_fraction(const vxsi_contour *contour, double start, double end)
{
    double margin = vxsi_max_double(contour->map.grain, VXSI_LEAST_MARGIN);
    double fraction = isfinite(start - end) ? start / (start - end) : 0.5;
    return vxsi_min_double(vxsi_max_double(fraction, margin), 1 - margin);
}

/* The gradient at a fraction of a cut edge. It is never zero, and leads out along that edge. */
VXSI_FN vxs_double3 vxsi_edge_gradient(vxsi_star start, vxsi_star end, int axis, double fraction)
{
    vxs_double3 gradient =
        vxsi_add(vxsi_scale(start.gradient, 1 - fraction), vxsi_scale(end.gradient, fraction));
    double outward = start.excess < 0 ? 1 : -1;
    double rise = end.excess - start.excess;
    double along = vxsi_component(gradient, axis);
    if (!isfinite(vxsi_length_squared(gradient) + rise)) {
        return vxsi_axis_vector(axis, outward);
    }
    if (along * outward > 0) {
        return gradient;
    }
    return vxsi_add(vxsi_sub(gradient, vxsi_axis_vector(axis, along)),
                    vxsi_axis_vector(axis, rise));
}

/* A vertex in index space. */
typedef struct vxsi_crossing {
    vxs_coord voxel;
    vxs_double3 offset;
    vxs_double3 gradient;
} vxsi_crossing;

/* The same bits from whichever leaf it is seen. */
VXSI_FN vxs_double3 vxsi_index_point(vxs_coord origin, const vxsi_crossing *vertex)
{
    return vxsi_add(vxsi_add(vxsi_coord_vector(origin), vxsi_coord_vector(vertex->voxel)),
                    vertex->offset);
}

VXSI_FN vxsi_crossing vxsi_linear_crossing(const vxsi_contour *contour, const vxsi_ref *around,
                                           vxs_coord start, int axis, bool with_gradient)
{
    vxs_coord end = vxsi_coord_sum(start, vxsi_axis_step(axis, 1));
    double fraction = vxsi_edge_fraction(contour, vxsi_excess(contour, around, start),
                                         vxsi_excess(contour, around, end));
    vxsi_crossing crossing = {start, vxsi_axis_vector(axis, fraction), {0, 0, 0}};
    if (with_gradient) {
        crossing.gradient = vxsi_edge_gradient(vxsi_star_at(contour, around, start),
                                               vxsi_star_at(contour, around, end), axis, fraction);
    }
    return crossing;
}

/* One device's run of a trimesh's vertices. */
typedef struct vxsi_vertex_run {
    float *positions;
    float *normals; /* may be NULL */
    uint64_t first;
} vxsi_vertex_run;

VXSI_FN void vxsi_put_vertex(const vxsi_vertex_run *run, const vxsi_contour *contour, uint64_t slab,
                             uint64_t number, const vxsi_crossing *vertex)
{
    size_t at = 3 * (number - run->first);
    vxs_double3 index = vxsi_index_point(contour->cubes.origins[slab / 8], vertex);
    vxsi_store_floats(run->positions + at, vxsi_world_position(&contour->map, index));
    if (run->normals) {
        vxsi_store_floats(run->normals + at, vxsi_normalized(vxsi_world_gradient(
                                                 &contour->map, index, vertex->gradient)));
    }
}

#endif
