/* The time between two frames, which no file records. It is the one at which the two, each advected
 * halfway, differ least in the sum of squares. Both are then blurred alike, so blur favours none.
 *
 * The search runs on coarse copies, so its cost is bounded. It starts from the better of two
 * guesses: the time that the centroid needs, which finds a puff however far it has gone, and the
 * best of a doubling series, which suits smoke that swirls or has a source. */
#include "base/transform.h"
#include "base/vector.h"
#include "field/band.h"
#include "ops/caches/between.h"
#include "ops/caches/mips.h"
#include "ops/caches/values.h"

#include <voxspan/operators.h>
#include <voxspan/statistics.h>

enum { MOST_COARSE_VOXELS = 1 << 15, MOST_DOUBLINGS = 8, REFINEMENTS = 4 };

/* The share of the unmoved frames' mismatch that is not worth searching away. */
static const double GOOD_ENOUGH = 2e-3;

typedef struct guess {
    double duration, mismatch;
} guess;

typedef struct search {
    vxsi_grid_pair guides, velocities;
    guess best;
} search;

static void release_search(search *self)
{
    vxsi_grid_pair_release(&self->guides);
    vxsi_grid_pair_release(&self->velocities);
}

/* Over the active voxels, for each channel. */
static vxs_status sum(const vxs_grid *grid, vxs_double3 *sums)
{
    vxs_statistics found = {.struct_size = sizeof found};
    VXSI_TRY(vxs_grid_statistics(grid, &found));
    *sums = found.active_voxels ? vxsi_scale(vxsi_load3(found.mean), (double)found.active_voxels)
                                : (vxs_double3){0, 0, 0};
    return VXS_OK;
}

static vxs_status sum_of(const vxs_grid *grid, const char *text, const vxs_grid *other,
                         vxs_double3 *sums)
{
    VXSI_OWNED(vxs_grid) terms = NULL;
    VXSI_TRY(vxsi_apply_formula(grid, (vxsi_formula){text, other, (double)vxsi_background_of(grid)},
                                &terms));
    return sum(terms, sums);
}

static vxs_status make_scalar_fog(const vxs_grid *grid, vxs_grid **fog)
{
    VXSI_OWNED(vxs_grid) floats = vxs_grid_retain(grid);
    VXSI_TRY(vxsi_make_movable(&floats));
    return grid->desc->grid_class == VXS_CLASS_LEVEL_SET ? vxs_level_set_to_fog(floats, NULL, fog)
           : grid->desc->channels == 3                   ? vxs_grid_magnitude(floats, NULL, fog)
                                                         : vxsi_grid_unchanged(floats, fog);
}

static vxs_status coarsen_guides(vxsi_grid_pair *guides)
{
    for (;;) {
        vxs_statistics found[2] = {{.struct_size = sizeof *found}, {.struct_size = sizeof *found}};
        VXSI_TRY(vxs_grid_statistics(guides->of[0], &found[0]));
        VXSI_TRY(vxs_grid_statistics(guides->of[1], &found[1]));
        if (VXSI_MAX(found[0].active_voxels, found[1].active_voxels) <= MOST_COARSE_VOXELS) {
            return VXS_OK;
        }
        VXSI_TRY(vxsi_halve(&guides->of[0], VXS_EDGE_BACKGROUND));
        VXSI_TRY(vxsi_halve(&guides->of[1], VXS_EDGE_BACKGROUND));
    }
}

/* Means would slow a sparse velocity at its edges, so it is picked from instead. */
static vxs_status prepare(search *self, const vxsi_grid_pair *guides,
                          const vxsi_grid_pair *velocities)
{
    VXSI_TRY(make_scalar_fog(guides->of[0], &self->guides.of[0]));
    VXSI_TRY(make_scalar_fog(guides->of[1], &self->guides.of[1]));
    VXSI_TRY(coarsen_guides(&self->guides));
    for (int side = 0; side < 2; side++) {
        const vxs_grid *velocity = velocities->of[side];
        int level = ilogb(1.01 * vxsi_voxel_of(self->guides.of[side]) / vxsi_voxel_of(velocity));
        VXSI_TRY(vxsi_pick_coarser(velocity, (uint32_t)VXSI_MAX(level, 0), VXS_EDGE_BACKGROUND,
                                   &self->velocities.of[side]));
    }
    return VXS_OK;
}

/* Means over both frames' smoke, where it moves. */
typedef struct drift {
    vxs_double3 shift; /* of the centroid */
    vxs_double3 velocity;
    double speed;
} drift;

static vxs_status add_drift(const search *self, int side, drift *total)
{
    const vxs_grid *guide = self->guides.of[side];
    VXSI_OWNED(vxs_grid) flow = vxs_grid_retain(self->velocities.of[side]);
    vxs_grid_desc centred = *flow->desc;
    centred.grid_class = VXS_CLASS_UNKNOWN;
    VXSI_TRY(vxsi_relabel(&flow, centred));
    vxs_double3 moment, momentum, masses;
    VXSI_TRY(sum_of(guide, "abs(v - frame) * vec(x, y, z)", NULL, &moment));
    VXSI_TRY(sum_of(guide, "abs(v - frame) * @0", flow, &momentum));
    VXSI_TRY(sum_of(guide, "abs(v - frame) * vec(1, length(@0) > 0, length(@0))", flow, &masses));
    double per_mass = masses.x > 0 ? 1 / masses.x : 0,
           per_moving = masses.y > 0 ? 0.5 / masses.y : 0;
    total->shift = vxsi_add(total->shift, vxsi_scale(moment, side ? per_mass : -per_mass));
    total->velocity = vxsi_add(total->velocity, vxsi_scale(momentum, per_moving));
    total->speed += masses.z * per_moving;
    return VXS_OK;
}

static vxs_status try_duration(search *self, double duration, double *mismatch)
{
    VXSI_GRID_PAIR moved = {
        {vxs_grid_retain(self->guides.of[0]), vxs_grid_retain(self->guides.of[1])}};
    VXSI_OWNED(vxs_grid) squares = NULL;
    vxs_double3 total;
    VXSI_TRY(vxsi_move_together(&(vxsi_time_step){self->velocities, duration, 0.5}, &moved));
    VXSI_TRY(vxsi_unite_by_formula(
        moved.of[0], (vxsi_formula){"(v - @0) * (v - @0)", .other = moved.of[1]}, &squares));
    VXSI_TRY(sum(squares, &total));
    *mismatch = total.x;
    if (total.x < self->best.mismatch) {
        self->best = (guess){duration, total.x};
    }
    return VXS_OK;
}

/* Doubles the duration for as long as that helps. */
static vxs_status try_series(search *self, double duration, double last)
{
    for (int i = 0; i < MOST_DOUBLINGS; i++) {
        double mismatch = 0;
        VXSI_TRY(try_duration(self, ldexp(duration, i), &mismatch));
        if (!(mismatch < last)) {
            break;
        }
        last = mismatch;
    }
    return VXS_OK;
}

/* Tries both sides of the best, closer each time, and ends at the lowest point of a parabola. */
static vxs_status refine(search *self, double step)
{
    guess middle = self->best;
    double below = 0, above = 0;
    for (int i = 0; i < REFINEMENTS; i++) {
        step /= 2;
        middle = self->best;
        VXSI_TRY(try_duration(self, middle.duration - step, &below));
        VXSI_TRY(try_duration(self, middle.duration + step, &above));
    }
    double curvature = below + above - 2 * middle.mismatch;
    return curvature > fabs(below - above) / 4
               ? try_duration(self, middle.duration + step * (below - above) / (2 * curvature),
                              &above)
               : VXS_OK;
}

static vxs_status run_search(search *self, drift found)
{
    double unit = vxsi_voxel_of(self->guides.of[0]) / found.speed / 2;
    double still = 0, squared = vxsi_dot(found.velocity, found.velocity);
    VXSI_TRY(try_duration(self, 0, &still));
    /* The centroid of smoke that only swirls says nothing. */
    if (16 * squared > found.speed * found.speed) {
        VXSI_TRY(try_duration(self, vxsi_dot(found.shift, found.velocity) / squared, &(double){0}));
    }
    if (self->best.mismatch <= GOOD_ENOUGH * still) {
        return VXS_OK;
    }
    VXSI_TRY(try_series(self, unit, still));
    VXSI_TRY(try_series(self, -unit, still));
    return refine(self, fmax(fabs(self->best.duration), unit));
}

vxs_status vxsi_fit_duration(const vxsi_grid_pair *guides, const vxsi_grid_pair *velocities,
                             double *duration)
{
    __attribute__((cleanup(release_search))) search self = {.best = {0, HUGE_VAL}};
    drift found = {.speed = 0};
    VXSI_TRY(prepare(&self, guides, velocities));
    VXSI_TRY(add_drift(&self, 0, &found));
    VXSI_TRY(add_drift(&self, 1, &found));
    VXSI_REQUIRE(isfinite(found.speed), "'%s' or the velocity is NaN or infinite somewhere",
                 guides->of[0]->desc->name);
    VXSI_TRY(found.speed > 0 ? run_search(&self, found) : VXS_OK);
    *duration = self.best.duration;
    return VXS_OK;
}
