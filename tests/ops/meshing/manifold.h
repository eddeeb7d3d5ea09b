/* Checks of trimeshes that use nothing of the library but its calls to read them. */
#ifndef TEST_MESHING_MANIFOLD_H
#define TEST_MESHING_MANIFOLD_H

#include "../../support/test.h"

/* A trimesh on the host, until the end of the case. */
typedef struct test_surface {
    size_t vertex_count, triangle_count;
    double origin[3];
    float (*positions)[3];
    uint32_t (*triangles)[3];
    float (*normals)[3]; /* or NULL */
} test_surface;

test_surface test_surface_of(const vxs_trimesh *trimesh);

/* With the origin added. */
void test_surface_vertex(const test_surface *surface, size_t vertex, double world[3]);

/* As long as twice the triangle's area. */
void test_surface_facing(const test_surface *surface, size_t triangle, double normal[3]);

/* Every edge has one triangle each way, and every vertex one fan of them and a finite position of
 * its own. No triangle lacks area, and any normals are of unit length. */
void test_check_manifold(const vxs_trimesh *trimesh);

/* Positive if it faces outward. */
double test_trimesh_volume(const vxs_trimesh *trimesh);

/* Vertices less edges plus triangles, for a closed manifold. */
int64_t test_euler_characteristic(const vxs_trimesh *trimesh);

/* The case fails unless every machine records the same bits. */
void test_record_trimesh(const vxs_trimesh *trimesh);

/* The grid's mesh, which the harness releases. */
vxs_trimesh *test_mesh_grid(const vxs_grid *grid, const vxs_meshing_options *options);

/* For a case that needs one device mesh only. */
vxs_device_mesh *test_cpu_device_mesh(void);

#endif
