/* The state between two frames: pairing their grids, and finding the velocity and the duration
 * that between.c moves them by. */
#include "base/options.h"
#include "base/transform.h"
#include "base/vector.h"
#include "ops/caches/between.h"
#include "ops/caches/values.h"

#include <strings.h>
#include <voxspan/caches.h>
#include <voxspan/statistics.h>
#include <voxspan/topology.h>

typedef struct match {
    vxsi_grid_pair grids;
    bool is_steady; /* the same in both frames */
} match;

typedef struct interpolation {
    match *matches;
    size_t count;
    const match *velocity; /* or NULL */
    vxsi_time_step step;
} interpolation;

static void release_interpolation(interpolation *self)
{
    for (size_t i = 0; i < self->count; i++) {
        vxsi_grid_pair_release(&self->matches[i].grids);
    }
    vxsi_grid_pair_release(&self->step.velocities);
    free(self->matches);
}

static const vxs_grid *either(const match *self)
{
    return self->grids.of[!self->grids.of[0]];
}

static bool is_paired(const match *self)
{
    return self->grids.of[0] && self->grids.of[1];
}

/* Frames of one grid each are paired whatever their names. */
static vxs_status pair_by_name(interpolation *self, vxs_frame first, vxs_frame second)
{
    VXSI_TRY(VXSI_NEW(self->matches, first.count + second.count));
    for (; self->count < first.count; self->count++) {
        self->matches[self->count].grids.of[0] = vxs_grid_retain(first.grids[self->count]);
    }
    for (size_t i = 0; i < second.count; i++) {
        match *place = self->matches, *end = self->matches + self->count;
        while (place < end && (first.count > 1 || second.count > 1) &&
               (place->grids.of[1] ||
                strcmp(either(place)->desc->name, second.grids[i]->desc->name) != 0)) {
            place++;
        }
        place->grids.of[1] = vxs_grid_retain(second.grids[i]);
        self->count += place == end;
    }
    return VXS_OK;
}

static vxs_status compare(match *self)
{
    const vxs_grid_desc *a = self->grids.of[0]->desc, *b = self->grids.of[1]->desc;
    VXSI_REQUIRE(a->channels == b->channels && (a->grid_class == VXS_CLASS_LEVEL_SET) ==
                                                   (b->grid_class == VXS_CLASS_LEVEL_SET),
                 "grid '%s' is a %s in only one of the frames", a->name,
                 a->channels == b->channels ? "level set" : "vector");
    vxs_difference difference = {.struct_size = sizeof difference};
    if (a->type == b->type && a->element_size == b->element_size &&
        vxsi_transform_same(a->transform, b->transform)) {
        VXSI_TRY(vxs_grid_compare(self->grids.of[0], self->grids.of[1], &difference));
    }
    self->is_steady = difference.same_bits && !difference.states;
    return VXS_OK;
}

static const match *find_vectors(const interpolation *self, const char *name,
                                 int (*compare_names)(const char *, const char *))
{
    for (const match *next = self->matches; next < self->matches + self->count; next++) {
        if (either(next)->desc->channels == 3 &&
            compare_names(either(next)->desc->name, name) == 0) {
            return next;
        }
    }
    return NULL;
}

static vxs_status find_velocity(interpolation *self, const vxs_interpolate_options *options)
{
    static const char *const usual[] = {"vel", "velocity", "v"};
    if (options->velocity) {
        self->velocity = find_vectors(self, options->velocity, strcmp);
        VXSI_REQUIRE(self->velocity, "neither frame has a vector grid named '%s'",
                     options->velocity);
    }
    for (size_t i = 0; !self->velocity && i < VXSI_COUNT_OF(usual); i++) {
        self->velocity = find_vectors(self, usual[i], strcasecmp);
    }
    VXSI_REQUIRE(
        self->velocity || (options->duration && *options->duration == 0),
        "neither frame has a vector grid named vel, velocity or v; name the velocity "
        "(field-grid=), or give a duration of 0 (duration=0) to blend the frames in place");
    return VXS_OK;
}

/* The pair that shows the motion best: the density, or else a scalar, or else a vector. */
static const match *find_guide(const interpolation *self)
{
    const match *guide = NULL;
    int best = 0;
    for (const match *next = self->matches; next < self->matches + self->count; next++) {
        const vxs_grid_desc *desc = either(next)->desc;
        int rank = desc->channels == 1 ? 2 + (strcasecmp(desc->name, "density") == 0)
                                       : desc->channels == 3;
        if (is_paired(next) && !next->is_steady && vxsi_can_blend(either(next)) && rank > best) {
            guide = next;
            best = rank;
        }
    }
    return guide;
}

/* How far a grid's active voxels reach beyond the box of a velocity's, in the world. */
static vxs_status find_overhang(const vxs_grid *grid, const vxs_grid *velocity, double *overhang)
{
    vxs_statistics ours = {.struct_size = sizeof ours}, theirs = ours;
    VXSI_TRY(vxs_grid_statistics(grid, &ours));
    VXSI_TRY(vxs_grid_statistics(velocity, &theirs));
    double sides[3];
    vxs_transform_voxel_size(velocity->desc->transform, sides);
    *overhang = 0;
    for (int corner = 0; corner < 8 && ours.active_voxels && theirs.active_voxels; corner++) {
        double at[3];
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = vxsi_coord_along(corner >> axis & 1 ? ours.bbox.max : ours.bbox.min, axis);
        }
        vxs_transform_to_world(grid->desc->transform, at, at);
        vxs_transform_to_index(velocity->desc->transform, at, at);
        for (int axis = 0; axis < 3; axis++) {
            double beyond = fmax(vxsi_coord_along(theirs.bbox.min, axis) - at[axis],
                                 at[axis] - vxsi_coord_along(theirs.bbox.max, axis));
            at[axis] = fmax(beyond, 0) * sides[axis];
        }
        *overhang = fmax(*overhang, vxsi_length(vxsi_load3(at)));
    }
    return VXS_OK;
}

/* One velocity serves both frames. Smoke that has moved out of it would count as still, so it is
 * extended to that smoke. */
static vxs_status share_velocity(vxsi_grid_pair *velocities, const match *guide)
{
    const float *wind = velocities->of[0]->desc->background;
    double overhangs[2] = {0, 0};
    for (int side = 0; side < 2 && guide && wind[0] == 0 && wind[1] == 0 && wind[2] == 0; side++) {
        VXSI_TRY(find_overhang(guide->grids.of[side], velocities->of[side], &overhangs[side]));
    }
    vxs_grid **farther = &velocities->of[overhangs[1] > overhangs[0]];
    const vxs_length distance = {fabs(overhangs[1] - overhangs[0]), false};
    VXSI_OWNED(vxs_grid) extended = NULL;
    if (distance.value > 0) {
        VXSI_TRY(vxs_grid_extend(*farther, distance, NULL, &extended));
        vxsi_grid_replace(farther, &extended);
    }
    return VXS_OK;
}

static vxs_status plan_step(interpolation *self, const double *duration)
{
    const match *velocity = self->velocity, *guide = find_guide(self);
    vxsi_grid_pair *velocities = &self->step.velocities;
    for (int side = 0; side < 2; side++) {
        velocities->of[side] =
            vxs_grid_retain(is_paired(velocity) ? velocity->grids.of[side] : either(velocity));
        VXSI_TRY(vxsi_make_movable(&velocities->of[side]));
    }
    VXSI_TRY(velocity->is_steady || !is_paired(velocity) ? share_velocity(velocities, guide)
                                                         : VXS_OK);
    self->step.duration = duration ? *duration : 0;
    return duration || !guide ? VXS_OK
                              : vxsi_fit_duration(&guide->grids, velocities, &self->step.duration);
}

/* The result stays NULL if the grid is not there yet, or no longer. */
static vxs_status interpolate_match(const interpolation *self, const match *pair, vxs_grid **result)
{
    const vxs_grid *grid = either(pair), *nearer = pair->grids.of[self->step.fraction > 0.5];
    if (pair->is_steady || (pair == self->velocity && !is_paired(pair))) {
        *result = vxs_grid_retain(grid);
        return VXS_OK;
    }
    if (vxsi_can_blend(grid) &&
        (is_paired(pair) || grid->desc->grid_class != VXS_CLASS_LEVEL_SET)) {
        vxs_status status =
            vxsi_grid_between(&self->step, &pair->grids, pair == self->velocity, result);
        return status == VXS_OK
                   ? VXS_OK
                   : VXSI_FAIL(status, "grid '%s': %s", grid->desc->name, vxs_last_error());
    }
    vxsi_warn(grid->topology->devices, "grid '%s' %s, so it is as in the nearer frame",
              grid->desc->name,
              is_paired(pair) ? "holds values that cannot be blended" : "is in only one frame");
    *result = vxs_grid_retain(nearer);
    return VXS_OK;
}

static vxs_status interpolate(interpolation *self, const vxs_interpolate_options *options,
                              vxs_grid **results, size_t *count)
{
    VXSI_ENTER_GRID(either(self->matches));
    VXSI_TRY(find_velocity(self, options));
    for (size_t i = 0; i < self->count; i++) {
        VXSI_TRY(is_paired(&self->matches[i]) ? compare(&self->matches[i]) : VXS_OK);
    }
    bool moves = !options->duration || *options->duration != 0;
    VXSI_TRY(moves ? plan_step(self, options->duration) : VXS_OK);
    for (size_t i = 0; i < self->count; i++) {
        VXSI_OWNED(vxs_grid) result = NULL;
        VXSI_TRY(vxsi_progress_report(&options->progress, (double)i / (double)self->count));
        VXSI_TRY(interpolate_match(self, &self->matches[i], &result));
        if (result) {
            VXSI_MOVE(results[(*count)++], result);
        }
    }
    return VXS_OK;
}

static vxs_status check_frames(const vxs_frame frames[2])
{
    for (int side = 0; side < 2; side++) {
        VXSI_REQUIRE(frames[side].grids && frames[side].count, "a frame has no grids");
        for (size_t i = 0; i < frames[side].count; i++) {
            VXSI_REQUIRE(frames[side].grids[i], "a frame's grid is NULL");
            VXSI_REQUIRE(frames[side].grids[i]->topology->devices ==
                             frames[0].grids[0]->topology->devices,
                         "a grid is on another device mesh; move it first");
        }
    }
    return VXS_OK;
}

static vxs_status find_state(interpolation *self, const vxs_frame frames[2],
                             const vxs_interpolate_options *options, vxs_grid **results,
                             size_t *count)
{
    double fraction = self->step.fraction;
    if (fraction > 0 && fraction < 1) {
        VXSI_TRY(pair_by_name(self, frames[0], frames[1]));
        VXSI_TRY(interpolate(self, options, results, count));
    } else {
        for (const vxs_frame *frame = &frames[fraction > 0]; *count < frame->count; ++*count) {
            results[*count] = vxs_grid_retain(frame->grids[*count]);
        }
    }
    return vxsi_progress_report(&options->progress, 1);
}

vxs_status vxs_frames_interpolate(vxs_frame first, vxs_frame second, double fraction,
                                  const vxs_interpolate_options *options, vxs_grid **results,
                                  size_t *count)
{
    VXSI_CLEAR_OUTPUT(results);
    VXSI_REQUIRE_POINTER(count);
    *count = 0;
    const vxs_frame frames[2] = {first, second};
    VXSI_TRY(check_frames(frames));
    VXSI_START(vxs_interpolate_options, ours, options);
    VXSI_REQUIRE(fraction >= 0 && fraction <= 1, "the fraction must be from 0 to 1");
    VXSI_REQUIRE(!ours.duration || isfinite(*ours.duration), "the duration must be finite");
    __attribute__((cleanup(release_interpolation)))
    interpolation self = {.step.fraction = fraction};
    vxs_status status = find_state(&self, frames, &ours, results, count);
    while (status != VXS_OK && *count) {
        vxsi_grid_replace(&results[--*count], &(vxs_grid *){NULL});
    }
    if (ours.used_duration) {
        *ours.used_duration = self.step.duration;
    }
    return status;
}
