#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../trimeshes/summary.h"

#include <math.h>
#include <voxspan/surface.h>

/* That many rings make 998,000 triangles. Spheres below the CPU's default size get fewer. */
enum { MOST_RINGS = 500, RINGS_PER_VOXEL = 2 };

static uint32_t rings_for(int32_t radius)
{
    return (uint32_t)fmin(RINGS_PER_VOXEL * radius, MOST_RINGS);
}

/* Each pole is one vertex, and the circles of latitude lie between them. */
static uint32_t vertex_at(uint32_t rings, uint32_t circle, uint32_t meridian)
{
    uint32_t meridians = 2 * rings;
    return circle ? 1 + (circle - 1) * meridians + (circle < rings ? meridian % meridians : 0) : 0;
}

static void place_vertices(uint32_t rings, double radius, float (*positions)[3])
{
    for (uint32_t circle = 0; circle <= rings; circle++) {
        double distance = circle % rings ? radius * sin(M_PI * circle / rings) : 0;
        for (uint32_t meridian = 0; meridian < 2 * rings; meridian++) {
            float *position = positions[vertex_at(rings, circle, meridian)];
            position[0] = (float)(distance * cos(M_PI * meridian / rings));
            position[1] = (float)(distance * sin(M_PI * meridian / rings));
            position[2] = (float)(radius * cos(M_PI * circle / rings));
        }
    }
}

/* Each edge of a circle has a triangle to its north and one to its south. */
static void connect_vertices(uint32_t rings, uint32_t *corners)
{
    for (uint32_t circle = 1; circle < rings; circle++) {
        for (uint32_t meridian = 0; meridian < 2 * rings; meridian++) {
            uint32_t west = vertex_at(rings, circle, meridian);
            uint32_t east = vertex_at(rings, circle, meridian + 1);
            *corners++ = west;
            *corners++ = east;
            *corners++ = vertex_at(rings, circle - 1, meridian);
            *corners++ = east;
            *corners++ = west;
            *corners++ = vertex_at(rings, circle + 1, meridian + 1);
        }
    }
}

static bool prepare_globe(trial *self)
{
    uint32_t rings = rings_for(self->inputs->radius);
    vxs_trimesh_data data = {.struct_size = sizeof data,
                             .vertex_count = vertex_at(rings, rings, 0) + 1,
                             .triangle_count = UINT64_C(4) * rings * (rings - 1)};
    float(*positions)[3] = allocate(data.vertex_count, sizeof *positions);
    uint32_t *corners = allocate(data.triangle_count, 3 * sizeof *corners);
    place_vertices(rings, self->inputs->radius, positions);
    connect_vertices(rings, corners);
    data.positions = *positions;
    data.triangles = corners;
    bool ok = succeeded(vxs_trimesh_create(self->inputs->device_mesh, &data, &self->input_trimesh));
    self->triangles = data.triangle_count;
    free(positions);
    free(corners);
    return ok;
}

static vxs_status run_sdf(trial *self)
{
    const vxs_sdf_options options = {
        .struct_size = sizeof options, .voxel_size = 1, .band = SPHERE_BAND};
    return vxs_level_set_from_trimesh(self->input_trimesh, &options, &self->result);
}

static double expect_sphere(const sample *input)
{
    return distance_from(input, 0, input->radius);
}

/* The middle of the largest face sags below the sphere, and distances are exact to 0.001 voxel. */
static bool check_sdf(trial *self)
{
    double radius = self->inputs->radius;
    double tolerance = radius * pow(M_PI / rings_for(self->inputs->radius), 2) / 4 + 0.001;
    return check_samples(self, 0, expect_sphere, tolerance) &&
           check_volume_change(self, 0, 3 * tolerance / radius);
}

static vxs_status run_mesh(trial *self)
{
    const vxs_meshing_options options = {.struct_size = sizeof options};
    return vxs_grid_to_trimesh(self->input, &options, &self->result_trimesh);
}

/* Flat faces across a voxel lie up to 3 / (8 radius) inside the sphere. */
static bool check_mesh(trial *self)
{
    vxs_trimesh_info desc = describe_trimesh(self->result_trimesh);
    vxs_trimesh_measures found;
    self->triangles = desc.triangle_count;
    if (!measure_trimesh(self->result_trimesh, &found)) {
        return false;
    }
    if (found.open_edges || found.non_manifold_edges || found.misoriented_edges ||
        found.degenerate_triangles || 2 * desc.vertex_count != desc.triangle_count + 4) {
        return FAIL("wrong result: the triangles are not one closed surface without handles");
    }
    double radius = self->inputs->radius;
    double by_volume = cbrt(found.volume * 3 / 4 / M_PI);
    return fabs(by_volume - radius) <= 0.375 / radius + 0.01 ||
           FAIL("wrong result: the volume is that of radius %.7g, not %g", by_volume, radius);
}

const bench_case surface_cases[] = {
    {"sdf", "from a sphere of up to a million triangles", prepare_globe, run_sdf, check_sdf,
     .gpu_radius = 512, .target = 50},
    {"mesh", "to triangles", NULL, run_mesh, check_mesh, .gpu_radius = 512, .target = 5},
    {0},
};
