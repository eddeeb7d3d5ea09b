/* How far apart two trimeshes are, for `diff`. */
#ifndef TOOLS_TRIMESHES_DIFFERENCE_H
#define TOOLS_TRIMESHES_DIFFERENCE_H

#include <voxspan/attributes.h>

/* The largest difference in any one number; 0 for what one side lacks. */
typedef struct trimesh_difference {
    double positions, normals, radii;
    bool caps;
} trimesh_difference;

/* Compares as many triangles corner by corner, or as many points one by one, and as many lines end
 * by end. */
bool compare_trimeshes(vxs_trimesh *const sides[2], trimesh_difference *difference);

/* The same for an attribute of each, with the same type, channels and role. Unlike strings, and a
 * NaN and a number, are infinitely far apart. */
bool compare_attribute_values(vxs_trimesh *const sides[2], const size_t positions[2],
                              double *largest);

#endif
