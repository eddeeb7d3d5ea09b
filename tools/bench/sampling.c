/* Cases that sample one grid onto another: fog advection, resampling and transforms. */
#include "bench.h"

#include "../common/console.h"
#include "../grids/describe.h"

#include <math.h>
#include <voxspan/advect.h>
#include <voxspan/draft.h>
#include <voxspan/voxspan.h>

static const float wind[3] = {0.75F, 0.5F, 0.25F};

/* The wind is the same everywhere, but is stored in as many leaves as the fog. */
static bool prepare_wind(trial *self)
{
    const vxs_grid_desc desc = {.struct_size = sizeof desc, .channels = 3, .background = wind};
    vxs_draft *draft = NULL;
    return prepare_fog(self) && succeeded(vxs_draft_from_grid(self->input, &desc, &draft)) &&
           succeeded(vxs_draft_commit(draft, &self->second_input));
}

static vxs_status run_advect(trial *self)
{
    return vxs_grid_advect(self->input, self->second_input, 1, NULL, &self->result);
}

static double expect_advected(const sample *input)
{
    double sum = 0;
    for (int i = 0; i < 8; i++) {
        const int back[3] = {i >> 2, i >> 1 & 1, i & 1};
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            weight *= back[axis] ? wind[axis] : 1 - wind[axis];
        }
        sum +=
            weight *
            input->around[SAMPLE_REACH - back[0]][SAMPLE_REACH - back[1]][SAMPLE_REACH - back[2]];
    }
    return sum;
}

static bool check_advect(trial *self)
{
    return check_samples(self, 0, expect_advected, 1e-5);
}

enum { PROBES = 64 };

static vxs_status resample_to(trial *self, double voxel)
{
    vxs_transform cubes = vxs_transform_uniform(voxel);
    return vxs_grid_resample(self->input, &cubes, NULL, &self->result);
}

static vxs_status run_finer(trial *self)
{
    return resample_to(self, 0.75);
}

static vxs_status run_shrink(trial *self)
{
    return resample_to(self, 2);
}

static vxs_status run_transform(trial *self)
{
    const vxs_motion turn = {.struct_size = sizeof turn, .rotate = {0, 30, 0}};
    return vxs_grid_transform(self->input, &turn, describe_grid(self->input).transform, NULL,
                              &self->result);
}

/* The voxels nearest to the surface are active, and hold their distances from it. Samples of a
 * curved surface are a little too great, and a filter feels the edge of the band. */
static bool check_distances(trial *self)
{
    double radius = self->inputs->radius;
    double voxel = shortest_voxel_side(describe_grid(self->result).transform);
    double tolerance = (voxel > 1 ? 0.1 : 0.02) + voxel / radius;
    for (int probe = 0; probe < PROBES; probe++) {
        double latitude = asin(2 * (probe + 0.5) / PROBES - 1);
        double ring = radius / voxel * cos(latitude);
        vxs_coord at = {(int32_t)lround(ring * cos(probe)), (int32_t)lround(ring * sin(probe)),
                        (int32_t)lround(radius / voxel * sin(latitude))};
        double expected = voxel * hypot(hypot(at.x, at.y), at.z) - radius;
        float value = 0;
        uint8_t active = 0;
        if (!succeeded(
                vxs_grid_get_voxels(self->result, 1, &at, &value, &active, VXS_MEMORY_HOST))) {
            return false;
        }
        if (!active || !(fabs((double)value - expected) <= tolerance)) {
            return FAIL("wrong result: voxel (%d, %d, %d) is not active with the value %g", at.x,
                        at.y, at.z, expected);
        }
    }
    return succeeded(vxs_grid_validate(self->result));
}

const bench_case sampling_cases[] = {
    {"resample", "to voxels of 0.75, classed as fog", prepare_fog, run_finer, check_distances,
     .gpu_radius = 512},
    {"shrink", "the same to voxels of 2, with its filter", prepare_fog, run_shrink, check_distances,
     .gpu_radius = 512},
    {"resample-level-set", "to voxels of 0.75, with the band rebuilt", NULL, run_finer,
     check_distances, .gpu_radius = 512},
    {"transform", "turned by 30 degrees onto its own voxels, classed as fog", prepare_fog,
     run_transform, check_distances, .gpu_radius = 512},
    {"advect-fog", "one midpoint step, classed as fog", prepare_wind, run_advect, check_advect,
     .gpu_radius = 512},
    {0},
};
