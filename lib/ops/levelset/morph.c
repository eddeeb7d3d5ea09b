/* Morphs a level set into a target. At each voxel, the gap between the two signed distances closes
 * at its own width, or at a top speed if that is less. That has an exact solution, so a step takes
 * a whole unit of time, on bands wide enough for it, and is followed by redistancing.
 *
 * A front never comes to a part of the target, or a cavity, that is apart from the solid. So once
 * no front has a voxel left to go into one side of the target, the rest of that side is seeded: it
 * grows from its deepest point, as an offset of the target, by the same law.
 *
 * No voxel may leave the target's side once it is there, and each whole step must bring another
 * there. The steps therefore end, and one more then covers all the time that is left. */
#include "base/options.h"
#include "device/collective.h"
#include "field/redistance.h"
#include "ops/levelset/conform.h"
#include "ops/levelset/evolve.h"
#include "ops/levelset/morph_kernels.h"

/* In voxels: the band that is kept beyond where a surface can get to, and the depth of the least
 * part that is seeded. */
static const double MARGIN = 2;
static const double LEAST_DEPTH = 0.01;

/* This long after the fronts have come within a voxel, under a hundredth of one is left. */
static const double SETTLING_TIME = 6;

enum { INSIDE, OUTSIDE, SIDES };

typedef struct morphing {
    vxs_evolve_options options;
    const vxs_grid
        *target; /* with a band as wide as the top speed, a step's travel and the margin */
    float voxel, top_speed;
    uint64_t steps;
} morphing;

/* For each side of the target, the greatest depth of a voxel that is not yet on it. */
typedef struct gaps {
    float at_front[SIDES], beyond[SIDES];
} gaps;

/* Looks at the leaves of the grid or the target, whichever is the domain. */
static vxs_status measure_gaps(const vxs_grid *grid, const vxs_grid *target, const vxs_grid *domain,
                               gaps *found)
{
    VXSI_OWNED(vxs_array) others = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_band_values_on(domain == grid ? target : grid, domain, &others));
    VXSI_TRY(vxsi_reduction_begin(domain->topology->devices, 0, 4, &reduction));
    vxsi_measure_gaps_args args = {.front = VXSI_FRONT_VOXELS * (float)vxsi_voxel_of(grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(measure_gaps, &args, domain->topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.values, domain == grid ? grid->channels[0].leaves : others);
    vxsi_reads(&launch, &args.targets, domain == grid ? others : target->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t bits[4] = {0};
    VXSI_TRY(vxsi_reduction_end(reduction, bits));
    for (int side = 0; side < SIDES; side++) {
        found->at_front[side] = vxsi_bits_float((uint32_t)bits[side]);
        found->beyond[side] = vxsi_bits_float((uint32_t)bits[SIDES + side]);
    }
    return VXS_OK;
}

/* A grid like the source, whose leaves are yet to be written. */
static vxs_status create_like(const vxs_grid *source, vxs_grid **grid)
{
    VXSI_TRY(vxsi_grid_derive(source, source->topology, grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    return vxsi_grid_create_tiles(*grid, NULL);
}

static vxsi_approach approach_for(const morphing *work, double time)
{
    return (vxsi_approach){work->top_speed, (float)time, (float)vxsi_exp(-time)};
}

static vxs_status close_gaps(const morphing *work, const vxs_grid *grid, double time,
                             vxs_grid **closer)
{
    VXSI_OWNED(vxs_array) targets = NULL;
    VXSI_TRY(vxsi_band_values_on(work->target, grid, &targets));
    VXSI_TRY(create_like(grid, closer));
    vxsi_close_gaps_args args = {.background = vxsi_background_of(grid),
                                 .approach = approach_for(work, time)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(close_gaps, &args, grid->topology);
    vxsi_reads(&launch, &args.values, grid->channels[0].leaves);
    vxsi_reads(&launch, &args.targets, targets);
    vxsi_writes(&launch, &args.results, (*closer)->channels[0].leaves);
    return vxsi_run(&launch);
}

/* Leaves of one side of the core only what is deeper than the depth. If there is a solid to spare,
 * that adds nothing at its front. */
static vxs_status shrink_side(vxs_grid **core, int side, float depth, const vxs_grid *spared)
{
    VXSI_OWNED(vxs_array) bounds = NULL;
    VXSI_OWNED(vxs_grid) shrunk = NULL;
    VXSI_TRY(spared ? vxsi_band_values_on(spared, *core, &bounds) : VXS_OK);
    VXSI_TRY(create_like(*core, &shrunk));
    vxsi_shrink_side_args args = {.sign = side == INSIDE ? 1 : -1,
                                  .background = vxsi_background_of(*core),
                                  .depth = depth,
                                  .front = VXSI_FRONT_VOXELS * (float)vxsi_voxel_of(*core)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(shrink_side, &args, shrunk->topology);
    vxsi_reads(&launch, &args.values, (*core)->channels[0].leaves);
    vxsi_reads(&launch, &args.bounds, bounds);
    vxsi_writes(&launch, &args.results, shrunk->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_grid_replace(core, &shrunk);
    return VXS_OK;
}

/* What grows in some time from the deepest point of a side that the grid lacks. depth is that
 * point's as far as the target's band shows; the target is peeled until it shows the rest. */
static vxs_status grow_seed(const morphing *work, const vxs_grid *grid, int side, float depth,
                            double time, vxs_grid **seed)
{
    float background = vxsi_background_of(work->target);
    float visible = background - (float)MARGIN * work->voxel;
    float peeled = 0;
    VXSI_TRY(vxsi_grid_unchanged(work->target, seed));
    while (depth >= visible) {
        gaps left;
        VXSI_TRY(shrink_side(seed, side, visible - work->voxel, NULL));
        VXSI_TRY(vxsi_band_rebuild(seed, background));
        VXSI_TRY(measure_gaps(grid, *seed, *seed, &left));
        peeled += visible - work->voxel;
        depth = left.beyond[side];
    }
    float gap = vxsi_gap_after(approach_for(work, time), peeled + depth);
    return shrink_side(seed, side, gap - peeled, grid);
}

static vxs_status add_seed(const morphing *work, const vxs_grid *before, int side, float depth,
                           double time, vxs_grid **grid)
{
    VXSI_OWNED(vxs_grid) seed = NULL;
    VXSI_OWNED(vxs_grid) joined = NULL;
    VXSI_TRY(grow_seed(work, before, side, depth, time, &seed));
    VXSI_TRY(vxs_level_set_combine(
        *grid, seed, side == INSIDE ? VXS_CSG_UNION : VXS_CSG_INTERSECTION, NULL, &joined));
    vxsi_grid_replace(grid, &joined);
    return VXS_OK;
}

typedef struct plan {
    bool settles;             /* nothing has a voxel left to go */
    float seed_depths[SIDES]; /* 0: that side needs no seed now */
} plan;

static vxs_status plan_step(const morphing *work, const vxs_grid *grid, plan *next)
{
    gaps ours;
    gaps theirs;
    VXSI_TRY(measure_gaps(grid, work->target, grid, &ours));
    VXSI_TRY(measure_gaps(grid, work->target, work->target, &theirs));
    next->settles = true;
    for (int side = 0; side < SIDES; side++) {
        bool advances = ours.at_front[side] >= work->voxel;
        bool lacks = theirs.beyond[side] > (float)LEAST_DEPTH * work->voxel;
        next->seed_depths[side] = lacks && !advances ? theirs.beyond[side] : 0;
        next->settles &= !advances && !lacks;
    }
    return VXS_OK;
}

static vxs_status narrow(vxs_grid **grid, float background)
{
    VXSI_TRY(vxsi_band_set_background(*grid, background));
    return vxsi_band_prune(grid, false);
}

static vxs_status take_step(const morphing *work, vxs_grid **grid, const plan *next, double time,
                            float background)
{
    VXSI_OWNED(vxs_grid) closer = NULL;
    VXSI_TRY(close_gaps(work, *grid, time, &closer));
    for (int side = 0; side < SIDES; side++) {
        float depth = next->seed_depths[side];
        VXSI_TRY(depth > 0 ? add_seed(work, *grid, side, depth, time, &closer) : VXS_OK);
    }
    vxsi_grid_replace(grid, &closer);
    /* Between the distances to two surfaces so near each other, the values are distances already.
     */
    bool fits = background >= (float)MARGIN * work->voxel &&
                background + VXSI_FRONT_VOXELS * work->voxel <= vxsi_background_of(*grid);
    return next->settles && fits ? narrow(grid, background) : vxsi_band_rebuild(grid, background);
}

/* Stops early if the time is enough to arrive, and says so. */
static vxs_status take_steps(morphing *work, vxs_grid **grid, double time, float background,
                             bool *arrives)
{
    for (bool last = false; !last; work->steps++) {
        plan next;
        double left = time - (double)work->steps;
        VXSI_TRY(vxsi_progress_report(&work->options.progress, (double)work->steps / time));
        VXSI_TRY(plan_step(work, *grid, &next));
        *arrives = next.settles && left >= SETTLING_TIME;
        if (*arrives) {
            break;
        }
        last = next.settles || left <= 1;
        VXSI_TRY(take_step(work, grid, &next, last ? left : 1,
                           last ? background : vxsi_background_of(*grid)));
    }
    return VXS_OK;
}

/* The target's own values, with the grid's labels and band. */
static vxs_status copy_target(const vxs_grid *grid, const vxs_grid *target, vxs_grid **copy)
{
    VXSI_TRY(vxsi_grid_derive(grid, target->topology, copy));
    VXSI_TRY(vxsi_band_values_on(target, target, &(*copy)->channels[0].leaves));
    VXSI_TRY(vxsi_band_set_background(*copy, vxsi_background_of(target)));
    return vxsi_band_finish(copy, vxsi_background_of(grid));
}

/* The target is in the grid's index space. */
static vxs_status morph(morphing *work, const vxs_grid *grid, const vxs_grid *target, double time,
                        vxs_grid **result)
{
    double speed = VXSI_MIN(VXSI_MAX(vxsi_band_voxels(grid), VXSI_WORKING_BAND),
                            (VXSI_MAX_BAND_VOXELS - MARGIN) / 2);
    double travel = speed * VXSI_MIN(time, 1);
    bool arrives = false;
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_OWNED(vxs_grid) wide = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, travel + MARGIN, &moved));
    /* A copy, so that the plans for reading the wide target are not cached on the caller's grid. */
    VXSI_TRY(vxsi_band_copy(&moved));
    VXSI_TRY(vxsi_band_prepare(target, speed + travel + MARGIN, &wide));
    work->target = wide;
    work->voxel = (float)vxsi_voxel_of(grid);
    work->top_speed = (float)speed * work->voxel;
    VXSI_TRY(take_steps(work, &moved, time, vxsi_background_of(grid), &arrives));
    work->target = NULL;
    return arrives ? copy_target(grid, target, result) : vxsi_grid_unchanged(moved, result);
}

vxs_status vxs_level_set_morph(const vxs_grid *grid, const vxs_grid *target, double time,
                               const vxs_evolve_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_REQUIRE_POINTER(target);
    morphing work = {0};
    VXSI_TRY(vxsi_require_cubic_level_set(grid, "morphing"));
    VXSI_TRY(vxsi_require_level_set(target, "morphing"));
    VXSI_TRY(vxsi_require_field(grid, target, 1, "the target"));
    VXSI_TRY(vxsi_read_evolve_options(&work.options, options, time));
    VXSI_WATCH(work.options.progress);
    VXSI_REQUIRE(time >= 0, "the time of a morph must not be negative");
    VXSI_OWNED(vxs_grid) conformed = NULL;
    VXSI_OWNED(vxs_grid) morphed = NULL;
    VXSI_TRY(vxsi_level_set_conform(grid, target, false, &work.options.progress, &conformed));
    VXSI_TRY(time > 0 ? morph(&work, grid, conformed, time, &morphed)
                      : vxsi_grid_unchanged(grid, &morphed));
    VXSI_TRY(vxsi_progress_report(&work.options.progress, 1));
    if (work.options.steps) {
        *work.options.steps = work.steps;
    }
    VXSI_MOVE(*result, morphed);
    return VXS_OK;
}
