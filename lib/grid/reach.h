/* A launch's reach: the leaves that it reads besides its own, that is, its halo. Those that a
 * device cannot read in place are fetched as ghosts. Plans are cached with the topology, and
 * serve all its arrays. */
#ifndef VXSI_GRID_REACH_H
#define VXSI_GRID_REACH_H

#include "grid/ghost_requests.h"
#include "grid/topology.h"

/* The source's leaves that a launch reads. The plan is NULL where all can be read in place. */
typedef struct vxsi_reach {
    const vxsi_topology *source;
    const vxsi_ghost_plan *plan;
} vxsi_reach;

/* For a launch over the domain's leaves that reads the source up to some cells from each. */
vxsi_reach vxsi_reach_around(vxsi_launch *launch, vxsi_topology *domain,
                             const vxsi_topology *source, vxs_coord cells);

/* For a launch over a topology's leaves that reads their neighbours. */
static inline vxsi_reach vxsi_reach_neighbours(vxsi_launch *launch, vxsi_topology *topology)
{
    return vxsi_reach_around(launch, topology, topology, (vxs_coord){1, 1, 1});
}

/* Reaches of other shapes need a kernel that calls vxsi_request_ghost for what the real launch will
 * read. This declares its member, runs it if any device needs ghosts, and makes the plan, or NULL.
 */
vxs_status vxsi_plan_ghosts(vxsi_launch *launch, vxsi_ghost_requests *member,
                            const vxsi_topology *source, vxsi_ghost_plan **plan);

/* The same for a launch over the domain's leaves, which keeps the plan for that shape. */
vxs_status vxsi_plan_reach(vxsi_launch *launch, vxsi_ghost_requests *member, vxsi_topology *domain,
                           const vxsi_reach_shape *shape, vxsi_reach *reach);

static inline void vxsi_reads_masks(vxsi_launch *launch, vxsi_span *member, vxsi_reach reach)
{
    vxsi_reads_span(launch, member, reach.source->masks, reach.plan);
}

/* One channel's values: 512 elements a leaf in segments, and a replica with one for each tile. */
typedef struct vxsi_channel {
    vxs_array *leaves;
    vxs_array *tiles;
} vxsi_channel;

static inline void vxsi_reads_channel(vxsi_launch *launch, vxsi_channel_view *member,
                                      vxsi_channel channel, vxsi_reach reach)
{
    vxsi_reads_span(launch, &member->leaves, channel.leaves, reach.plan);
    vxsi_reads(launch, &member->tiles, channel.tiles);
}

#endif
