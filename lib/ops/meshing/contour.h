/* What every meshing kernel uses: the map to the world, the cases of marching cubes, and where the
 * surface crosses an edge. */
#ifndef VXSI_OPS_MESHING_CONTOUR_H
#define VXSI_OPS_MESHING_CONTOUR_H

#include "base/vector.h"
#include "field/cubes.h"
#include "kernel/math.h"

/* x and y are measured from the middle and widened with depth, which leaves an affine map. */
typedef struct vxsi_world_map {
    vxs_double3 middle;
    double growth;       /* 0 unless it is a frustum */
    vxs_double3 axes[3]; /* that map's columns */
    vxs_double3 shift;
    vxs_double3 duals[3]; /* its inverse's rows */
    bool mirrors;
    double ulp;       /* the widest gap between the floats that hold positions */
    double precision; /* in voxels: points this far apart, or off a line, stay so as floats */
    double margin;    /* in voxels: how far crossings keep from the ends of their edges */
} vxsi_world_map;

VXSI_FN double vxsi_world_spread(const vxsi_world_map *map, vxs_double3 index)
{
    return 1 + map->growth * (index.z - map->middle.z);
}

VXSI_FN vxs_double3 vxsi_world_position(const vxsi_world_map *map, vxs_double3 index)
{
    double spread = vxsi_world_spread(map, index);
    vxs_double3 from = vxsi_sub(index, map->middle);
    return vxsi_add(
        vxsi_combination(map->axes, vxs_double3_of(from.x * spread, from.y * spread, from.z)),
        map->shift);
}

VXSI_FN vxs_double3 vxsi_world_gradient(const vxsi_world_map *map, vxs_double3 index,
                                        vxs_double3 gradient)
{
    double narrowing = 1 / vxsi_world_spread(map, index);
    vxs_double3 from = vxsi_sub(index, map->middle);
    double x = gradient.x * narrowing;
    double y = gradient.y * narrowing;
    return vxsi_combination(
        map->duals, vxs_double3_of(x, y, gradient.z - map->growth * (from.x * x + from.y * y)));
}

/* An edge is numbered 8 axis + its lower corner, and a face 2 axis + side. */
VXSI_FN int vxsi_edge_axis(uint32_t edge)
{
    return (int)(edge >> 3);
}

VXSI_FN vxs_coord vxsi_edge_start(vxs_coord cube, uint32_t edge)
{
    return vxsi_coord_sum(cube, vxsi_corner_step(edge));
}

/* In voxels: how far a feature vertex may be from the middle of its cube. A corner may poke through
 * cubes that have no voxel inside. */
#define VXSI_FEATURE_REACH 2.5

enum { VXSI_CUBE_CASES = 256, VXSI_CUBE_EDGES = 12, VXSI_CUBE_LOOPS = 4, VXSI_CUBE_TRIANGLES = 5 };

/* The surface in a cube: loops of cut edges, anticlockwise from outside, and in the same order
 * their triangles. */
typedef struct vxsi_cube_case {
    uint8_t triangle_count;
    uint8_t triangles[VXSI_CUBE_TRIANGLES][3];
    uint8_t places[VXSI_CUBE_TRIANGLES][3]; /* of those corners among the edges */
    uint8_t loop_count;
    uint8_t loop_starts[VXSI_CUBE_LOOPS + 1];
    uint8_t edges[VXSI_CUBE_EDGES];
    uint8_t faces[VXSI_CUBE_EDGES]; /* across which the loop goes on from each edge */
} vxsi_cube_case;

/* What the kernels read. Each launch declares only the spans that it needs. */
typedef struct vxsi_contour {
    vxsi_side_view cubes;
    const vxsi_cube_case *cases;
    vxsi_channel_view values;
    vxsi_span numbers; /* a vxsi_slab_numbers for each slab */
    vxsi_span planes;  /* a vxsi_slab_planes */
    vxsi_span sources; /* a vxsi_slab_sources */
    vxsi_span pieces;  /* a vxsi_slab_pieces */
    vxsi_threshold threshold;
    vxsi_world_map map;
    double swell; /* see vxsi_cut_fraction */
} vxsi_contour;

VXSI_FN const vxsi_cube_case *vxsi_case_of(const vxsi_contour *contour,
                                           const vxsi_slab_cubes *cubes, uint32_t bit)
{
    uint32_t corners = 0;
    VXSI_UNROLL
    for (uint32_t corner = 0; corner < 8; corner++) {
        corners |= (uint32_t)(cubes->inside[corner] >> bit & 1) << corner;
    }
    return &contour->cases[corners];
}

/* A voxel's value over the iso-value: negative inside. */
VXSI_FN double vxsi_excess(const vxsi_contour *contour, const vxsi_ref *around, vxs_coord at)
{
    float value = vxsi_cell_value(vxsi_cell_of(&contour->values, vxsi_cell_around(around, at)),
                                  vxs_voxel_offset(at));
    return (double)(value * contour->threshold.sign) - (double)contour->threshold.level;
}

/* A voxel's excess, its gradient, and the sums of its second differences and of their sizes. */
typedef struct vxsi_star {
    double excess;
    vxs_double3 gradient;
    double laplacian, roughness;
} vxsi_star;

VXSI_FN vxsi_star vxsi_star_at(const vxsi_contour *contour, const vxsi_ref *around, vxs_coord at)
{
    vxsi_star star = {vxsi_excess(contour, around, at), {0, 0, 0}, 0, 0};
    double slopes[3];
    VXSI_GPU_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double behind = vxsi_excess(contour, around, vxsi_coord_sum(at, vxsi_axis_step(axis, -1)));
        double ahead = vxsi_excess(contour, around, vxsi_coord_sum(at, vxsi_axis_step(axis, 1)));
        slopes[axis] = (ahead - behind) / 2;
        star.laplacian += ahead + behind - 2 * star.excess;
        star.roughness += fabs(ahead + behind - 2 * star.excess);
    }
    star.gradient = vxs_double3_of(slopes[0], slopes[1], slopes[2]);
    return star;
}

/* How far along an edge a linear function with these ends is zero; halfway if they are not finite.
 * It keeps a margin from both, so no two vertices coincide and no three of a cube's are in line. */
VXSI_FN double vxsi_edge_fraction(const vxsi_contour *contour, double start, double end)
{
    double margin = contour->map.margin;
    double fraction = isfinite(start - end) ? start / (start - end) : 0.5;
    return vxsi_min_double(vxsi_max_double(fraction, margin), 1 - margin);
}

/* The Laplacian at a crossing, from those at its edge's ends: its inverse is linear beside a ball
 * or a rod. Ends that disagree are beside a crease or the middle of a thin wall, and give 0. */
VXSI_FN double vxsi_bending(vxsi_star start, vxsi_star end, double fraction)
{
    double a = start.laplacian, b = end.laplacian;
    bool agree = a * b > 0 && fabs(a - b) < 2 * vxsi_min_double(fabs(a), fabs(b));
    return agree ? a * b / ((1 - fraction) * b + fraction * a) : 0;
}

/* Linear crossings, and the flat triangles between them, both fall on the hollow side of a curved
 * surface, by an amount that follows its bending. A swell moves the crossings back by that much. */
VXSI_FN double vxsi_cut_fraction(const vxsi_contour *contour, vxsi_star start, vxsi_star end)
{
    double fraction = vxsi_edge_fraction(contour, start.excess, end.excess);
    double level = contour->swell > 0 ? contour->swell * vxsi_bending(start, end, fraction) : 0;
    return level != 0 ? vxsi_edge_fraction(contour, start.excess - level, end.excess - level)
                      : fraction;
}

/* The gradient at a fraction of a cut edge. It is never zero, and leads out along that edge. */
VXSI_FN vxs_double3 vxsi_edge_gradient(vxsi_star start, vxsi_star end, int axis, double fraction)
{
    vxs_double3 gradient =
        vxsi_add(vxsi_scale(start.gradient, 1 - fraction), vxsi_scale(end.gradient, fraction));
    double outward = start.excess < 0 ? 1 : -1;
    double change = end.excess - start.excess;
    double along = vxsi_component(gradient, axis);
    if (!isfinite(vxsi_length_squared(gradient) + change)) {
        return vxsi_axis_vector(axis, outward);
    }
    if (along * outward > 0) {
        return gradient;
    }
    return vxsi_add(vxsi_sub(gradient, vxsi_axis_vector(axis, along)),
                    vxsi_axis_vector(axis, change));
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
    if (with_gradient || contour->swell > 0) {
        vxsi_star from = vxsi_star_at(contour, around, start),
                  to = vxsi_star_at(contour, around, end);
        fraction = vxsi_cut_fraction(contour, from, to);
        crossing.offset = vxsi_axis_vector(axis, fraction);
        crossing.gradient =
            with_gradient ? vxsi_edge_gradient(from, to, axis, fraction) : crossing.gradient;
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
