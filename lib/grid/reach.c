#include "grid/reach.h"
#include "grid/reach_kernels.h"

static bool needs_ghosts(const vxsi_topology *source)
{
    return vxsi_leaf_count(source) && !source->devices->all_peers;
}

vxs_status vxsi_plan_ghosts(vxsi_launch *launch, vxsi_ghost_requests *member,
                            const vxsi_topology *source, vxsi_ghost_plan **plan)
{
    if (!needs_ghosts(source)) {
        return VXS_OK;
    }
    VXSI_OWNED(vxsi_ghost_plan) created = NULL;
    VXSI_TRY(vxsi_ghost_plan_begin(source->devices, &source->leaves, &created));
    vxsi_reads_index(launch, &member->index, source);
    vxsi_reads_span(launch, &member->leaves, source->origins, NULL);
    vxsi_writes(launch, &member->map, created->map);
    VXSI_TRY(vxsi_run(launch));
    VXSI_TRY(vxsi_ghost_plan_finish(created, &source->leaves));
    VXSI_MOVE(*plan, created);
    return VXS_OK;
}

static bool serves(const vxsi_cached_plan *cached, const vxsi_topology *source,
                   const vxsi_reach_shape *shape)
{
    /* Unlike zeros only cost a plan.
     * NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
    return memcmp(&cached->shape, shape, sizeof *shape) == 0 && cached->plan &&
           cached->source_serial == source->serial;
}

/* Moves the plan to the front of the domain's cache, making it first if it is not there. */
vxs_status vxsi_plan_reach(vxsi_launch *launch, vxsi_ghost_requests *member, vxsi_topology *domain,
                           const vxsi_reach_shape *shape, vxsi_reach *reach)
{
    const vxsi_topology *source = reach->source;
    if (!needs_ghosts(source)) {
        return VXS_OK;
    }
    size_t position = 0;
    while (position < VXSI_CACHED_PLANS - 1 && !serves(&domain->plans[position], source, shape)) {
        position++;
    }
    vxsi_cached_plan cached = domain->plans[position];
    vxsi_ghost_plan *evicted = NULL;
    if (!serves(&cached, source, shape)) {
        evicted = cached.plan;
        cached = (vxsi_cached_plan){source->serial, *shape, NULL};
        VXSI_TRY(vxsi_plan_ghosts(launch, member, source, &cached.plan));
    }
    memmove(domain->plans + 1, domain->plans, position * sizeof cached);
    domain->plans[0] = cached;
    vxsi_ghost_plan_release(evicted); /* only now, or a forked child could find it in the cache */
    reach->plan = cached.plan;
    return VXS_OK;
}

vxsi_reach vxsi_reach_around(vxsi_launch *launch, vxsi_topology *domain,
                             const vxsi_topology *source, vxs_coord cells)
{
    bool own_leaves_only = domain->serial == source->serial && !cells.x && !cells.y && !cells.z;
    vxsi_reach reach = {source, NULL};
    if (launch->status == VXS_OK && needs_ghosts(source) && !own_leaves_only) {
        vxsi_request_around_args args = {.cells = cells};
        vxsi_launch requesting = VXSI_LEAF_LAUNCH(request_around, &args, domain);
        vxsi_reads(&requesting, &args.origins, domain->origins);
        launch->status = vxsi_plan_reach(&requesting, &args.requests, domain,
                                         &(vxsi_reach_shape){.cells = cells}, &reach);
    }
    return reach;
}
