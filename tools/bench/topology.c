#include "bench.h"

#include "../common/console.h"
#include "../grids/describe.h"

#include <math.h>
#include <voxspan/voxspan.h>

enum { FRAGMENTS = 32, FRAGMENT_RADIUS = 2, FRAGMENT_GAP = 16, SMALLEST_RING = 64 };

/* Replaces the grid by the one that a call made, if it did. */
static bool replace(vxs_grid **grid, vxs_status status, vxs_grid *const *made)
{
    if (status == VXS_OK) {
        vxs_grid_release(*grid);
        *grid = *made;
    }
    return succeeded(status);
}

static bool check_alike(const vxs_grid *result, const vxs_grid *expected)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    return succeeded(vxs_grid_compare(result, expected, &difference)) &&
           ((!difference.states && difference.max_difference == 0) ||
            FAIL("wrong result: the voxels are not the expected ones"));
}

static vxs_status run_erode(trial *self)
{
    vxs_morphology_options options = {.struct_size = sizeof options, .neighbours = 26};
    return vxs_grid_erode(self->input, 1, &options, &self->result);
}

static bool check_erode(trial *self)
{
    return check_band_count(self->result, self->inputs->radius, -1);
}

/* The second input is the ball with its tiles. */
static bool prepare_ball(trial *self)
{
    return succeeded(vxs_level_set_to_fog(self->input, NULL, &self->second_input));
}

static bool prepare_ball_of_leaves(trial *self)
{
    vxs_grid *leaves = NULL;
    return prepare_ball(self) &&
           replace(&self->input, vxs_grid_voxelize(self->second_input, NULL, &leaves), &leaves);
}

static vxs_status run_prune(trial *self)
{
    return vxs_grid_prune(self->input, NULL, &self->result);
}

static bool check_prune(trial *self)
{
    return check_alike(self->result, self->second_input) &&
           (vxs_grid_leaf_count(self->result) <= vxs_grid_leaf_count(self->second_input) ||
            FAIL("wrong result: uniform leaves are left"));
}

static vxs_status run_voxelize(trial *self)
{
    return vxs_grid_voxelize(self->second_input, NULL, &self->result);
}

static bool check_voxelize(trial *self)
{
    return check_alike(self->result, self->second_input) &&
           succeeded(vxs_grid_statistics(self->result, &self->statistics)) &&
           (!self->statistics.active_tiles || FAIL("wrong result: active tiles are left"));
}

static vxs_status run_clip(trial *self)
{
    const vxs_length min[3] = {{0, false}, {-HUGE_VAL, false}, {-HUGE_VAL, false}};
    const vxs_length max[3] = {{HUGE_VAL, false}, {HUGE_VAL, false}, {HUGE_VAL, false}};
    return vxs_grid_clip(self->input, min, max, NULL, &self->result);
}

/* The two halves share the plane x = 0. */
static bool check_clip(trial *self)
{
    int64_t outer = self->inputs->radius + SPHERE_BAND;
    int64_t inner = self->inputs->radius - SPHERE_BAND;
    uint64_t both_halves = self->inputs->statistics.active_voxels;
    for (int64_t y = -outer; y <= outer; y++) {
        for (int64_t z = -outer; z <= outer; z++) {
            both_halves += y * y + z * z < outer * outer && y * y + z * z > inner * inner;
        }
    }
    return succeeded(vxs_grid_statistics(self->result, &self->statistics)) &&
           ((2 * self->statistics.active_voxels == both_halves && !self->statistics.bbox.min.x) ||
            FAIL("wrong result: the active voxels are not half of the sphere's"));
}

static bool unite(vxs_grid **grid, const vxs_grid *other)
{
    vxs_grid *both = NULL;
    return replace(grid,
                   vxs_level_set_combine(other, *grid ? *grid : other, VXS_CSG_UNION, NULL, &both),
                   &both);
}

/* Small balls in a ring around the sphere, wide enough that their bands stay apart. */
static bool prepare_fragments(trial *self)
{
    bool ok = true;
    for (int i = 0; ok && i < FRAGMENTS; i++) {
        double angle = 2 * acos(-1) * i / FRAGMENTS;
        double distance = fmax(self->inputs->radius + FRAGMENT_GAP, SMALLEST_RING);
        vxs_shape_options options = {.struct_size = sizeof options,
                                     .voxel_size = 1,
                                     .band = SPHERE_BAND,
                                     .center = {distance * cos(angle), distance * sin(angle), 0}};
        vxs_grid *ball = NULL;
        ok = succeeded(
                 vxs_shape_sphere(self->inputs->device_mesh, FRAGMENT_RADIUS, &options, &ball)) &&
             unite(&self->second_input, ball);
        vxs_grid_release(ball);
    }
    return ok && unite(&self->input, self->second_input);
}

static bool prepare_fog_fragments(trial *self)
{
    return prepare_fragments(self) && prepare_fog(self);
}

static vxs_status run_components(trial *self)
{
    return vxs_grid_keep_components(self->input, NULL, &self->result);
}

static bool check_components(trial *self)
{
    return check_alike(self->result, self->inputs->grid);
}

const bench_case topology_cases[] = {
    {"erode", "one step over 26 neighbours", prepare_fog, run_erode, check_erode,
     .gpu_radius = 1024},
    {"prune", "a ball of fog, from leaves to tiles", prepare_ball_of_leaves, run_prune, check_prune,
     .gpu_radius = 256},
    {"voxelize", "that ball, from tiles to leaves", prepare_ball, run_voxelize, check_voxelize,
     .gpu_radius = 256},
    {"clip", "to one half, classed as fog", prepare_fog, run_clip, check_clip, .gpu_radius = 1024},
    {"components", "dropping 32 fragments, classed as fog", prepare_fog_fragments, run_components,
     check_components, .gpu_radius = 1024},
    {"solids", "the same as a level set", prepare_fragments, run_components, check_components,
     .gpu_radius = 512},
    {0},
};
