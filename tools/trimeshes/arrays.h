/* The work on trimeshes that the command does itself, in host memory. */
#ifndef TOOLS_TRIMESHES_ARRAYS_H
#define TOOLS_TRIMESHES_ARRAYS_H

#include <voxspan/trimesh.h>

/* The vertices, triangles and lines of all the parts, in order, around the origin of the first that
 * has any. Warns of normals or radii that only some have, which are dropped, and of precision lost.
 */
bool join_trimeshes(vxs_trimesh *const *parts, size_t count, vxs_trimesh **joined);

/* Copies a trimesh from a device mesh that is the CPU, unsplit. */
bool upload_trimesh(const vxs_trimesh *trimesh, vxs_device_mesh *device_mesh, vxs_trimesh **copy);

/* The largest difference in any one number; 0 for what one side lacks. */
typedef struct trimesh_difference {
    double positions, normals, radii;
    bool caps;
} trimesh_difference;

/* Compares as many triangles corner by corner, or as many points one by one, and as many lines end
 * by end. */
bool compare_trimeshes(vxs_trimesh *const sides[2], trimesh_difference *difference);

#endif
