/* The points at which winding numbers are sampled. */
#ifndef VXSI_OPS_TRIMESH_SAMPLES_H
#define VXSI_OPS_TRIMESH_SAMPLES_H

#include "geometry/face.h"
#include "kernel/cells.h"

/* A cube of 8 points a side, z fastest. */
typedef struct vxsi_samples {
    vxs_double3 first;
    double spacing; /* a power of two, where faces are counted */
} vxsi_samples;

/* They are moved off the snapped positions, so that no ray hits a vertex. */
VXSI_FN vxsi_samples vxsi_samples_from(vxs_double3 first, double spacing)
{
    vxsi_samples samples = {
        vxsi_add_scaled(first, VXSI_SNAP, vxs_double3_of(0x1.3p-5, 0x1.bp-6, 0x1.1p-6)), spacing};
    return samples;
}

/* Cubes of 8 samples a side: the leaves' voxels, or the middles of one level's slots. */
typedef struct vxsi_cubes {
    const vxs_coord *parents; /* the origins of the leaves or nodes; NULL: the lattice's points */
    vxsi_lattice lattice;
    uint32_t bits;  /* log2 of the cubes along a parent's side */
    uint32_t shift; /* log2 of the samples' spacing */
    uint64_t first;
} vxsi_cubes;

VXSI_FN vxs_coord vxsi_cube_corner(const vxsi_cubes *cubes, uint64_t item)
{
    uint64_t cube = cubes->first + item;
    return cubes->parents ? vxsi_cube_origin(cubes->parents[cube >> 3 * cubes->bits],
                                             (uint32_t)cube, cubes->shift + 3, cubes->bits)
                          : vxsi_lattice_point(&cubes->lattice, cube);
}

VXSI_FN vxsi_samples vxsi_cube_samples(const vxsi_cubes *cubes, uint64_t item)
{
    int32_t spacing = 1 << cubes->shift;
    vxs_coord middle = vxs_coord_of(spacing / 2, spacing / 2, spacing / 2);
    return vxsi_samples_from(
        vxsi_coord_vector(vxsi_coord_sum(vxsi_cube_corner(cubes, item), middle)), spacing);
}

#endif
