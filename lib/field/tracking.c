/* A step dilates the active set by one voxel, moves the values, and trims the band. It changes only
 * masks, within a margin of empty leaves, so the host has nothing to wait for. When the band nears
 * the margin's edge, a new topology is built and shared among the devices again, by the work in its
 * leaves.
 *
 * An empty leaf holds what the tile in its place would, so no result depends on the margin. */
#include "field/tracking.h"

#include "field/grow.h"
#include "field/redistance.h"
#include "field/tracking_kernels.h"
#include "grid/remap.h"

/* About what a step's arrays take. */
enum { STEP_BYTES_A_LEAF = 8 * VXS_LEAF_VOXELS * sizeof(float) };

/* A device's work is estimated from about this many leaves, if it has them. With fewer, a step
 * takes as long however they are shared. */
enum { SAMPLED_LEAVES = 2048, MOST_REBALANCES = 2 };
static const double TOLERATED_IDLE_SHARE = 0.03;

void vxsi_tracker_release(vxsi_tracker *tracker)
{
    free(tracker->ends);
    vxs_grid_release(tracker->grid);
    vxs_array_release(tracker->leaf_marks);
}

static bool is_affordable(const vxsi_topology *topology)
{
    return vxsi_pool_has_plenty(topology->devices,
                                (uint64_t)vxsi_leaf_count(topology) * STEP_BYTES_A_LEAF);
}

static vxs_status add_margin(const vxsi_tracker *tracker, uint32_t margin, vxsi_topology **topology)
{
    const vxsi_topology *source = tracker->grid->topology;
    VXSI_OWNED(vxs_array) wanted = NULL;
    VXSI_TRY(vxsi_array_create(source->devices, source->leaves, sizeof(uint32_t), &wanted));
    vxsi_choose_margin_args args = {.margin = margin};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(choose_margin, &args, source);
    vxsi_reads(&launch, &args.masks, source->masks);
    vxsi_writes(&launch, &args.wanted, wanted);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_add_leaves(source, wanted, tracker->leaf_marks, tracker->ends, topology);
}

static vxs_status rebuild(vxsi_tracker *tracker, uint32_t margin)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    vxs_status status = add_margin(tracker, margin, &topology);
    /* Around droplets a margin has many times the band's leaves. And the band itself may stay
     * within the 32-bit coordinates where its margin does not. */
    if (margin > 1 && (status == VXS_OK ? !is_affordable(topology) : status == VXS_ERROR_RANGE)) {
        vxsi_topology_release(topology);
        topology = NULL;
        tracker->is_cramped = true;
        margin = 1;
        status = add_margin(tracker, margin, &topology);
    }
    VXSI_TRY(status);
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_TRY(vxsi_remap_masks(tracker->grid->topology, topology, topology->masks));
    VXSI_TRY(vxsi_grid_remap(tracker->grid, topology, &moved));
    vxsi_grid_replace(&tracker->grid, &moved);
    vxsi_array_replace(&tracker->leaf_marks, &(vxs_array *){NULL});
    tracker->room = tracker->margin = margin;
    tracker->idle_share = 0;
    return vxsi_submit_step(topology->devices);
}

vxs_status vxsi_tracker_make_room(vxsi_tracker *tracker, uint32_t margin, double steps_left)
{
    margin = (uint32_t)fmin(VXSI_MIN(margin, VXSI_WIDEST_MARGIN), steps_left);
    if (tracker->is_cramped || !is_affordable(tracker->grid->topology)) {
        margin = 1;
    }
    bool has_room = 2 * tracker->room >= margin;
    bool is_uneven = tracker->idle_share > fmax(TOLERATED_IDLE_SHARE, 1 / steps_left) &&
                     tracker->rebalances < MOST_REBALANCES;
    if (has_room && !is_uneven) {
        return VXS_OK;
    }
    tracker->rebalances = has_room ? tracker->rebalances + 1 : 0;
    return rebuild(tracker, margin);
}

/* The topology is the tracker's alone, and keeps its ghost plans this way. */
vxs_status vxsi_tracker_begin_step(vxsi_tracker *tracker)
{
    vxsi_topology *topology = tracker->grid->topology;
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &masks));
    VXSI_TRY(vxsi_dilate_masks(topology, topology->masks, VXSI_GROW_BY_FACES, false, masks));
    vxsi_array_replace(&topology->masks, &masks);
    tracker->room--;
    return VXS_OK;
}

vxs_status vxsi_tracker_end_step(vxsi_tracker *tracker)
{
    vxsi_topology *topology = tracker->grid->topology;
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &masks));
    VXSI_TRY(vxsi_band_trim_leaves(tracker->grid, topology->masks, masks, &tracker->leaf_marks));
    vxsi_array_replace(&topology->masks, &masks);
    return vxsi_submit_step(topology->devices);
}

static vxs_status weigh_shares(vxsi_tracker *tracker, const vxsi_survey *surveys)
{
    const vxsi_topology *topology = tracker->grid->topology;
    const vxs_device_mesh *devices = topology->devices;
    VXSI_FREED uint64_t *work = NULL;
    VXSI_TRY(VXSI_NEW(work, devices->count));
    uint64_t total = 0, most = 0;
    for (uint32_t d = 0; d < devices->count; d++) {
        total += work[d] = surveys[d].work;
        most = VXSI_MAX(most, work[d]);
    }
    tracker->idle_share = 1 - (double)total / devices->count / (double)most;
    VXSI_TRY(tracker->ends ? VXS_OK : VXSI_NEW(tracker->ends, devices->count));
    vxsi_shares_balance(devices, &topology->leaves, work, tracker->ends);
    return VXS_OK;
}

vxs_status vxsi_tracker_survey(vxsi_tracker *tracker, const vxs_array *replica, void *host)
{
    const vxsi_topology *topology = tracker->grid->topology;
    vxs_device_mesh *devices = topology->devices;
    if (tracker->margin == 1) {
        tracker->is_empty = !vxsi_leaf_count(topology);
        return replica ? vxsi_replica_read(replica, host) : VXS_OK;
    }
    VXSI_OWNED(vxs_array) found = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, 1), sizeof(vxsi_survey),
                                      &found));
    uint32_t stride = vxsi_leaf_count(topology) / devices->count / SAMPLED_LEAVES;
    vxsi_survey_margin_args args = {.stride = stride && devices->count > 1 ? stride | 1 : 0,
                                    .works_by_rows = vxsi_on_cpu(devices)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(survey_margin, &args, topology);
    vxsi_reads(&launch, &args.masks, topology->masks);
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_writes(&launch, &args.survey, found);
    VXSI_TRY(vxsi_run(&launch));

    VXSI_FREED vxsi_survey *surveys = NULL;
    VXSI_TRY(VXSI_NEW(surveys, devices->count));
    VXSI_TRY(vxsi_array_get_with(found, 0, devices->count, surveys, replica, host));
    uint64_t worst = 0;
    for (uint32_t d = 0; d < devices->count; d++) {
        worst = VXSI_MAX(worst, surveys[d].crowding);
    }
    tracker->is_empty = !worst;
    tracker->room = VXSI_BEYOND_NEIGHBOURS - (uint32_t)VXSI_MAX(worst, 1);
    return args.stride ? weigh_shares(tracker, surveys) : VXS_OK;
}

vxs_status vxsi_tracker_finish(vxsi_tracker *tracker, float background, vxs_grid **result)
{
    VXSI_TRY(vxsi_band_drop_leaves(&tracker->grid, tracker->leaf_marks));
    VXSI_TRY(background == vxsi_background_of(tracker->grid)
                 ? VXS_OK
                 : vxsi_band_rebuild(&tracker->grid, background));
    VXSI_TRY(vxsi_band_clear_if_consumed(&tracker->grid));
    VXSI_MOVE(*result, tracker->grid);
    return VXS_OK;
}
