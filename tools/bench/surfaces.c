#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../trimeshes/summary.h"

#include <math.h>
#include <voxspan/surface.h>

/* That many rings make 998,000 triangles. Spheres below the CPU's default size get fewer. */
enum { USUAL_RINGS = 500, RINGS_PER_VOXEL = 2 };

static uint32_t rings_for(const bench_inputs *inputs)
{
    return (uint32_t)(inputs->triangles ? ceil(sqrt((double)inputs->triangles / 4))
                                        : fmin(RINGS_PER_VOXEL * inputs->radius, USUAL_RINGS));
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
    uint32_t rings = rings_for(self->inputs);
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

static bool prepare_triangles(trial *self)
{
    if (!self->inputs->trimesh) {
        return prepare_globe(self);
    }
    self->input_trimesh = vxs_trimesh_retain(self->inputs->trimesh);
    self->triangles = describe_trimesh(self->input_trimesh).triangle_count;
    return true;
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
    double tolerance = radius * pow(M_PI / rings_for(self->inputs), 2) / 4 + 0.001;
    return check_samples(self, 0, expect_sphere, tolerance) &&
           check_volume_change(self, 0, 3 * tolerance / radius);
}

/* Flat faces across a voxel stay within a tenth of one of the surface, on average. */
static bool check_same_volume(const vxs_grid *level_set, double of_triangles)
{
    vxs_level_set_measures solid;
    return measure_solid(level_set, &solid) &&
           (fabs(solid.volume - of_triangles) <= 0.1 * solid.area ||
            FAIL("wrong result: the level set's volume is %.7g, but the triangles' is %.7g",
                 solid.volume, of_triangles));
}

static bool is_closed(const vxs_trimesh_measures *found)
{
    return !found->open_edges && !found->non_manifold_edges && !found->misoriented_edges;
}

/* Triangles with holes, or with area that is buried, have no volume to compare. But none of their
 * solid lies beyond their box. */
static bool check_sdf_of_file(trial *self)
{
    vxs_trimesh_measures found;
    vxs_level_set_measures solid;
    if (!succeeded(vxs_grid_validate(self->result)) ||
        !measure_trimesh(self->input_trimesh, &found) || !measure_solid(self->result, &solid)) {
        return false;
    }
    double box = (found.max[0] - found.min[0]) * (found.max[1] - found.min[1]) *
                 (found.max[2] - found.min[2]);
    return is_closed(&found) && solid.area > 0.97 * found.area
               ? check_same_volume(self->result, fabs(found.volume))
               : (solid.volume > 0 && solid.volume <= box + 0.1 * solid.area) ||
                     FAIL("wrong result: the volume is %.7g", solid.volume);
}

static vxs_status run_mesh(trial *self)
{
    const vxs_meshing_options options = {.struct_size = sizeof options};
    return vxs_grid_to_trimesh(self->input, &options, &self->result_trimesh);
}

static bool check_closed(trial *self, vxs_trimesh_measures *found)
{
    self->triangles = describe_trimesh(self->result_trimesh).triangle_count;
    if (!measure_trimesh(self->result_trimesh, found)) {
        return false;
    }
    add_figure(&self->summary, "volume", found->volume);
    return (is_closed(found) && !found->degenerate_triangles) ||
           FAIL("wrong result: the triangles are not a closed surface");
}

static bool check_mesh_of_file(trial *self)
{
    vxs_trimesh_measures found;
    return check_closed(self, &found) && check_same_volume(self->input, found.volume);
}

/* Flat faces across a voxel lie up to 3 / (8 radius) inside the sphere. */
static bool check_mesh(trial *self)
{
    vxs_trimesh_measures found;
    if (!check_closed(self, &found)) {
        return false;
    }
    if (2 * describe_trimesh(self->result_trimesh).vertex_count != self->triangles + 4) {
        return FAIL("wrong result: the triangles are not one surface without handles");
    }
    double radius = self->inputs->radius;
    double by_volume = cbrt(found.volume * 3 / 4 / M_PI);
    return fabs(by_volume - radius) <= 0.375 / radius + 0.01 ||
           FAIL("wrong result: the volume is that of radius %.7g, not %g", by_volume, radius);
}

static const double TOLERANCE = 0.2;

static vxs_status run_small_mesh(trial *self)
{
    const vxs_meshing_options options = {.struct_size = sizeof options,
                                         .tolerance = {TOLERANCE, true}};
    return vxs_grid_to_trimesh(self->input, &options, &self->result_trimesh);
}

static bool check_small_mesh(trial *self)
{
    vxs_trimesh_measures found;
    vxs_level_set_measures solid;
    return check_closed(self, &found) && measure_solid(self->input, &solid) &&
           (fabs(found.volume - solid.volume) <= TOLERANCE * solid.area ||
            FAIL("wrong result: the volume is %.7g, not %.7g", found.volume, solid.volume));
}

static bool prepare_surface(trial *self)
{
    return succeeded(vxs_grid_to_trimesh(self->input, NULL, &self->input_trimesh));
}

static vxs_status run_attribute(trial *self)
{
    const vxs_attribute_sampling_options options = {.struct_size = sizeof options, .name = "gap"};
    return vxs_trimesh_sample_grid(self->input_trimesh, self->input, &options,
                                   &self->result_trimesh);
}

/* A level set is about 0 on its own mesh. */
static bool check_attribute(trial *self)
{
    uint64_t count = describe_trimesh(self->result_trimesh).vertex_count;
    float *gaps = allocate(count, sizeof *gaps);
    bool ok = succeeded(
        vxs_trimesh_read_attribute(self->result_trimesh, 0, 0, count, gaps, VXS_MEMORY_HOST));
    for (uint64_t i = 0; ok && i < count; i++) {
        ok = fabsf(gaps[i]) < 0.1F ||
             FAIL("wrong result: a vertex has the distance %g", (double)gaps[i]);
    }
    free(gaps);
    return ok;
}

const bench_case surface_cases[] = {
    {"sdf", "from a sphere of up to a million triangles", prepare_triangles, run_sdf, check_sdf,
     .needs = NEEDS_TRIANGLES, .check_file = check_sdf_of_file, .gpu_radius = 512},
    {"mesh", "to triangles", NULL, run_mesh, check_mesh, .needs = NEEDS_LEVEL_SET,
     .check_file = check_mesh_of_file, .gpu_radius = 512},
    {"small-mesh", "to few triangles, within 0.2 voxel", NULL, run_small_mesh, check_small_mesh,
     .needs = NEEDS_LEVEL_SET, .check_file = check_small_mesh, .gpu_radius = 512},
    {"attribute", "sampled at the vertices of its mesh", prepare_surface, run_attribute,
     check_attribute, .needs = NEEDS_LEVEL_SET, .gpu_radius = 512},
    {0},
};
