/* Solids with sharp edges and exact distances, at any angle. All is in voxels. */
#ifndef TEST_MESHING_PARTS_H
#define TEST_MESHING_PARTS_H

#include "../../support/samples.h"

#define TEST_PART_BAND 3.0

typedef struct test_part test_part;

struct test_part {
    double (*distance)(const test_part *solid, const double local[3]);
    double half[3];
    double radius;
    double centre[3];
    double axes[3][3];
};

/* With its edges rounded by the radius. */
double test_part_box(const test_part *solid, const double at[3]);

/* The box with its quarter of positive x and y cut away. */
double test_part_bracket(const test_part *solid, const double at[3]);

/* The box, tapering along x to an edge. */
double test_part_wedge(const test_part *solid, const double at[3]);

double test_part_cylinder(const test_part *solid, const double at[3]);

/* A ring around z, with a tube of the radius, that reaches half[0]. */
double test_part_torus(const test_part *solid, const double at[3]);

/* Turned and moved at random, unless the seed is 0. */
test_part test_part_placed(test_part solid, uint64_t seed);

double test_part_distance(const test_part *solid, const double world[3]);
vxs_grid *test_part_grid(vxs_device_mesh *device_mesh, const test_part *solid);
vxs_grid *test_band_of_values(vxs_device_mesh *device_mesh, const float *values, vxs_box bounds);
double test_dot(const double a[3], const double b[3]);

#endif
