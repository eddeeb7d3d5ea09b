/* The cases of marching cubes, and what every meshing kernel reads. An edge is numbered 8 axis +
 * its lower corner, and a face 2 axis + side. */
#ifndef VXSI_OPS_MESHING_CONTOUR_H
#define VXSI_OPS_MESHING_CONTOUR_H

#include "field/cubes.h"
#include "ops/meshing/to_world.h"

VXSI_FN int vxsi_edge_axis(uint32_t edge)
{
    return (int)(edge >> 3);
}

VXSI_FN vxs_coord vxsi_edge_start(vxs_coord cube, uint32_t edge)
{
    return vxsi_coord_sum(cube, vxsi_corner_step(edge));
}

enum { VXSI_CUBE_CASES = 256, VXSI_CUBE_EDGES = 12, VXSI_CUBE_LOOPS = 4, VXSI_CUBE_TRIANGLES = 5 };

/* The surface in a cube: loops of cut edges, anticlockwise from outside, and in the same order
 * their triangles. */
typedef struct vxsi_cube_case {
    uint8_t triangle_count;
    uint8_t triangles[VXSI_CUBE_TRIANGLES][3];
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
    vxsi_span sources; /* a vxsi_slab_sources */
    vxsi_span peaks;   /* a vxsi_slab_peaks */
    double pitch;      /* of the peaks' lattices: a power of two, no finer than the map's grain */
    vxsi_threshold threshold;
    vxsi_world_map map;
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

#endif
