/* Finds the leaves that advection may change, before any voxel is traced back.
 *
 * If the top speed covers at most a cell, they are the grid dilated by that much. Otherwise the top
 * speed may belong to one voxel, and says little. A particle then starts from every active voxel
 * and moves forward, a few voxels a round, so that the velocity is extended and fetched only near
 * it. The leaves are those around the cells that the particles pass. Of these, only the ones near
 * where particles end can have more than one value, unless neighbours have parted too far to tell.
 *
 * Leaves lie between all unlike tiles, so a voxel that no particle comes near keeps its value. */
#include "ops/advect/sweep.h"

#include "device/collective.h"
#include "field/grow.h"
#include "grid/builder.h"
#include "ops/advect/sweep_kernels.h"

enum { CELL_VOXELS = 8 };

/* In voxels: how far a particle gets in a round, and how far from its cell's voxels that is. */
static const double ROUND_REACH = (double)(VXSI_ROUND_LEASH + VXSI_STEP_REACH);
static const double ROUND_MARGIN = 6;

void vxsi_sweep_release(vxsi_sweep *sweep)
{
    if (sweep) {
        vxsi_topology_release(sweep->domain);
        vxsi_topology_release(sweep->varied);
        vxsi_topology_release(sweep->landed);
        vxs_grid_release(sweep->field);
        free(sweep);
    }
}

static int32_t whole_voxels(double travel)
{
    return (int32_t)ceil(travel * (1 - VXSI_TRAVEL_SLACK));
}

static vxs_status dilate(const vxs_grid *grid, vxs_coord radius, vxsi_topology **topology)
{
    return vxsi_grow(grid, &(vxsi_grow_job){.growth = {radius, 3, true}}, topology);
}

static vxs_status sweep_by_dilating(const vxs_grid *grid, const vxsi_flow *flow, vxsi_sweep *sweep)
{
    vxs_coord radius = {whole_voxels(flow->travel.x), whole_voxels(flow->travel.y),
                        whole_voxels(flow->travel.z)};
    sweep->has_masks = true;
    sweep->leash = ceil(vxsi_longest_travel(flow));
    VXSI_TRY(dilate(grid, radius, &sweep->domain));
    return vxsi_velocity_around(flow->velocity, sweep->domain, 1, &sweep->field);
}

typedef struct swarm {
    const vxsi_flow *flow;
    const vxsi_topology *seeds;
    vxs_array *particles;
    /* As in vxsi_swarm. */
    bool only_moving;
    float margin;
} swarm;

static void reads_swarm(vxsi_launch *launch, vxsi_swarm *member, const swarm *work)
{
    vxsi_reads(launch, &member->origins, work->seeds->origins);
    vxsi_reads(launch, &member->particles, work->particles);
    member->only_moving = work->only_moving;
    member->margin = work->margin;
}

static vxs_status seed(const vxsi_topology *seeds, vxs_array **particles)
{
    VXSI_TRY(vxsi_array_create(seeds->devices,
                               vxsi_shares_times(&seeds->leaves, VXSI_LEAF_PARTICLES),
                               sizeof(vxsi_particle), particles));
    vxsi_seed_particles_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(seed_particles, &args, *particles);
    vxsi_reads(&launch, &args.masks, seeds->masks);
    vxsi_writes(&launch, &args.particles, *particles);
    return vxsi_run(&launch);
}

static vxs_status mark_particles(const vxsi_stage *stage, const void *context)
{
    const swarm *work = context;
    vxsi_mark_particles_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_particles, &args, work->seeds);
    vxsi_writes_marks(&launch, &args.marks, stage);
    reads_swarm(&launch, &args.swarm, work);
    return vxsi_run(&launch);
}

/* The cells within a margin of the particles, as the leaves of a bare index. */
static vxs_status find_cells(swarm work, bool only_moving, float margin, vxsi_topology **cells)
{
    work.only_moving = only_moving;
    work.margin = margin;
    vxsi_topology_spec spec = {.mark = mark_particles, .context = &work, .index_only = true};
    return vxsi_topology_build(work.seeds->devices, &spec, cells);
}

static vxs_status add_cells(vxsi_topology **all, const vxsi_topology *more)
{
    vxsi_topology *both = NULL;
    vxsi_topology_spec spec = {.sources = {more, *all}, .keep_leaves = true, .index_only = true};
    VXSI_TRY(vxsi_topology_build(more->devices, &spec, &both));
    vxsi_topology_release(*all);
    *all = both;
    return VXS_OK;
}

static vxs_status plan_round(const swarm *work, const vxsi_topology *field, vxsi_ghost_plan **plan)
{
    vxsi_request_round_args args = {.to_velocity = work->flow->tracer.to_velocity,
                                    .margin = ROUND_MARGIN,
                                    .field_leaves = vxsi_leaf_count(field)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(request_round, &args, work->seeds);
    reads_swarm(&launch, &args.swarm, work);
    return vxsi_plan_ghosts(&launch, &args.requests, field, plan);
}

static vxs_status take_round(const swarm *work, const vxsi_topology *cells)
{
    VXSI_OWNED(vxs_grid) field = NULL;
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    VXSI_TRY(vxsi_velocity_around(work->flow->velocity, cells, ROUND_MARGIN, &field));
    VXSI_TRY(plan_round(work, field->topology, &plan));
    vxsi_move_particles_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(move_particles, &args, work->seeds);
    vxsi_reads_flow(&launch, &args.tracer, work->flow, 1, field, plan);
    vxsi_reads(&launch, &args.origins, work->seeds->origins);
    vxsi_writes(&launch, &args.particles, work->particles);
    return vxsi_run(&launch);
}

/* Moves the particles for the whole time, and collects the cells from which their rounds start. */
static vxs_status take_rounds(const swarm *work, const vxs_progress *progress,
                              vxsi_topology **passed, uint32_t *rounds)
{
    double most = ceil(vxsi_longest_travel(work->flow) / (double)VXSI_ROUND_LEASH) + 1;
    for (*rounds = 0; *rounds < most; ++*rounds) {
        VXSI_OWNED(vxsi_topology) cells = NULL;
        VXSI_TRY(vxsi_progress_report(progress, *rounds / most / 2));
        VXSI_TRY(find_cells(*work, true, 0, &cells));
        if (!vxsi_leaf_count(cells)) {
            break;
        }
        VXSI_TRY(add_cells(passed, cells));
        VXSI_TRY(take_round(work, cells));
    }
    return VXS_OK;
}

/* The widest gap, along an axis, between two particles that began as neighbours. */
static vxs_status find_gap(const swarm *work, float *gap)
{
    uint64_t bits = 0;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(work->seeds->devices, 0, 1, &reduction));
    vxsi_find_gaps_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_gaps, &args, work->seeds);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.particles, work->particles);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, &bits));
    *gap = vxsi_bits_float((uint32_t)bits);
    return VXS_OK;
}

/* A point is within three half edges of a corner of its cube. Another voxel allows for the error of
 * the steps, which at order 1 may be more. */
static vxs_status find_varied(const swarm *work, float gap, vxsi_topology **varied)
{
    float margin = 1.5F * gap + 1;
    return margin <= CELL_VOXELS && work->flow->tracer.order > 1
               ? find_cells(*work, false, margin, varied)
               : VXS_OK;
}

static vxs_status describe_ends(const swarm *work, vxsi_sweep *sweep)
{
    float gap = 0;
    VXSI_TRY(find_gap(work, &gap));
    VXSI_TRY(find_varied(work, gap, &sweep->varied));
    return gap > VXSI_MOST_STRETCH ? find_cells(*work, false, 0, &sweep->landed) : VXS_OK;
}

static vxs_status mark_around(const vxsi_stage *stage, const void *context)
{
    const vxsi_topology *cells = context;
    vxsi_mark_around_cells_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_around_cells, &args, cells);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.origins, cells->origins);
    return vxsi_run(&launch);
}

static vxs_status follow_swarm(const vxs_grid *grid, const swarm *work,
                               const vxs_progress *progress, vxsi_sweep *sweep)
{
    VXSI_OWNED(vxsi_topology) passed = NULL;
    VXSI_OWNED(vxsi_topology) ends = NULL;
    uint32_t rounds = 0;
    VXSI_TRY(take_rounds(work, progress, &passed, &rounds));
    VXSI_TRY(find_cells(*work, false, 0, &ends));
    VXSI_TRY(add_cells(&passed, ends));
    VXSI_TRY(describe_ends(work, sweep));
    vxsi_topology_spec spec = {.mark = mark_around,
                               .context = passed,
                               .sources = {work->seeds},
                               .keep_leaves = true,
                               .value_bytes = vxsi_value_size(grid->desc)};
    VXSI_TRY(vxsi_topology_build(work->seeds->devices, &spec, &sweep->domain));
    sweep->leash = ceil(fmin(rounds * ROUND_REACH + CELL_VOXELS, vxsi_longest_travel(work->flow)));
    return vxsi_velocity_around(work->flow->velocity, passed, ROUND_MARGIN, &sweep->field);
}

static vxs_status sweep_by_particles(const vxs_grid *grid, const vxsi_flow *flow,
                                     const vxs_progress *progress, vxsi_sweep *sweep)
{
    VXSI_OWNED(vxsi_topology) seeds = NULL;
    VXSI_OWNED(vxs_array) particles = NULL;
    /* A sample reads an active voxel from up to a voxel away. */
    VXSI_TRY(dilate(grid, vxs_coord_of(1, 1, 1), &seeds));
    VXSI_TRY(seed(seeds, &particles));
    return follow_swarm(
        grid, &(swarm){.flow = flow, .seeds = seeds, .particles = particles, .only_moving = true},
        progress, sweep);
}

vxs_status vxsi_sweep_create(const vxs_grid *grid, const vxsi_flow *flow,
                             const vxs_progress *progress, vxsi_sweep **sweep)
{
    VXSI_TRY(VXSI_NEW(*sweep, 1));
    return vxsi_longest_travel(flow) * (1 - VXSI_TRAVEL_SLACK) <= CELL_VOXELS
               ? sweep_by_dilating(grid, flow, *sweep)
               : sweep_by_particles(grid, flow, progress, *sweep);
}
