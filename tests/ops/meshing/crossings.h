/* How triangles lie to each other, by means that share nothing with the library's. */
#ifndef TEST_MESHING_CROSSINGS_H
#define TEST_MESHING_CROSSINGS_H

#include "manifold.h"

/* The pairs of triangles that have a point in common, besides the corners and edge that they share.
 * The arithmetic is exact. */
size_t test_count_crossings(const test_surface *surface);

void test_check_no_crossings(const vxs_trimesh *trimesh);

/* How far points on one surface, at most the spacing apart, are from the other, which has the same
 * origin. It is infinite if that is beyond the reach. */
double test_farthest_distance(const test_surface *from, const test_surface *to, double spacing,
                              double reach);

#endif
