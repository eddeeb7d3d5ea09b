/* Particles: a jittered ball of them, in no order, with a radius of half their spacing. */
#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"

#include <math.h>
#include <voxspan/attributes.h>
#include <voxspan/read.h>
#include <voxspan/surface.h>

/* In voxels. */
enum { SPACING = 4 };

static double next_share(uint64_t *state)
{
    *state = *state * 0x9e3779b97f4a7c15U + 1;
    return (double)(*state >> 40) * 0x1p-24;
}

/* Each new particle changes places with an earlier one. */
static uint64_t scatter(int32_t radius, float (*positions)[3])
{
    int64_t side = 2 * (radius / SPACING) + 1;
    uint64_t count = 0, state = 1;
    for (int64_t i = 0; i < side * side * side; i++) {
        const int64_t cell[] = {i % side - side / 2, i / side % side - side / 2,
                                i / side / side - side / 2};
        if (SPACING * hypot(hypot((double)cell[0], (double)cell[1]), (double)cell[2]) < radius) {
            uint64_t other = (uint64_t)(next_share(&state) * (double)(count + 1));
            for (int axis = 0; axis < 3; axis++) {
                positions[count][axis] = positions[other][axis];
                positions[other][axis] =
                    (float)(SPACING * ((double)cell[axis] + next_share(&state) / 2 - 0.25));
            }
            count++;
        }
    }
    return count;
}

/* A particle's velocity is its position. */
static bool prepare_particles(trial *self)
{
    size_t side = 2 * (size_t)(self->inputs->radius / SPACING) + 1;
    float(*positions)[3] = allocate(side * side * side, sizeof *positions);
    const vxs_trimesh_data data = {.struct_size = sizeof data,
                                   .vertex_count = scatter(self->inputs->radius, positions),
                                   .positions = *positions};
    const vxs_attribute velocity = {
        .struct_size = sizeof velocity, .name = "v", .channels = 3, .role = VXS_ROLE_VECTOR};
    vxs_trimesh *points = NULL;
    bool ok = succeeded(vxs_trimesh_create(self->inputs->device_mesh, &data, &points)) &&
              succeeded(vxs_trimesh_set_attribute(points, &velocity, positions, VXS_MEMORY_HOST,
                                                  &self->input_trimesh));
    vxs_trimesh_release(points);
    free(positions);
    return ok;
}

static vxs_status run_liquid(trial *self)
{
    const vxs_sdf_options options = {.struct_size = sizeof options,
                                     .voxel_size = 1,
                                     .radius = {SPACING / 2.0, true},
                                     .method = VXS_POINTS_SMOOTH};
    return vxs_level_set_from_points(self->input_trimesh, &options, &self->result);
}

/* The surface is within a quarter of the spacing of the sphere's, and a small ball is lumpy. */
static bool check_liquid(trial *self)
{
    double radius = self->inputs->radius;
    return check_volume_change(self, 0, 0.75 * SPACING / radius + 16 / (radius * radius));
}

static vxs_status run_splat(trial *self)
{
    const vxs_splat_options options = {
        .struct_size = sizeof options, .voxel_size = SPACING, .radius = {2, true}};
    return vxs_trimesh_splat(self->input_trimesh, 1, &(const char *){"v"}, &options, &self->result);
}

/* Within the ball, the mean position is near the voxel's own. */
static bool check_splat(trial *self)
{
    const vxs_coord at = {self->inputs->radius / SPACING / 3, 0, 0};
    float mean[3];
    return succeeded(vxs_grid_get_voxels(self->result, 1, &at, mean, NULL, VXS_MEMORY_HOST)) &&
           (hypot(hypot((double)mean[0] - SPACING * at.x, (double)mean[1]), (double)mean[2]) <
                SPACING / 4.0 ||
            FAIL("wrong result: a mean is %g, not near %d", (double)mean[0], SPACING * at.x));
}

const bench_case particle_cases[] = {
    {"liquid", "the surface of a ball of particles, 4 voxels apart", prepare_particles, run_liquid,
     check_liquid, .gpu_radius = 536},
    {"splat", "their velocities to a grid of that spacing", prepare_particles, run_splat,
     check_splat, .gpu_radius = 536},
    {0},
};
