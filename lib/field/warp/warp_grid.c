/* Resamples a grid through a warp, with nearest, trilinear or triquadratic interpolation.
 *
 * The new topology is built from the root down. Each new slot looks up the box of source voxels
 * that its samples read, a row of source slots at a time, and becomes a tile if only equal tiles
 * lie there. That box may be too large, but never too small. The leaves are then sampled, on a CPU
 * from a dense copy of what each one reads (window.h), and those that come out uniform become
 * tiles. */
#include "field/warp/topology_kernels.h"
#include "field/warp/values_kernels.h"
#include "field/warp/warp.h"
#include "grid/collapse.h"

/* From this many lower nodes on, the leaves are estimated before their slots are all searched. */
enum { ESTIMATE_FROM_NODES = 1024 };

/* The new root slots that one of the source's may cover. */
static const double MOST_ROOT_SLOTS = 1 << 22;

typedef struct warping {
    const vxs_grid *source;
    vxsi_mark_warped_args marking;
    bool from_faces, to_faces; /* which of the two grids are staggered */
} warping;

static vxs_status require_leaves(const vxs_grid *source, double leaves)
{
    double bytes = leaves * VXS_LEAF_VOXELS * (double)vxsi_value_size(source->desc);
    return vxsi_pool_require_about(source->topology->devices, bytes);
}

static vxs_status run_marking(const vxsi_stage *stage, const warping *work,
                              VXSI_VARIANT(vxsi_mark_warped_args) kernel, vxsi_shares items,
                              const vxs_array *origins, vxs_array *leaf_count)
{
    const vxsi_topology *topology = work->source->topology;
    vxsi_mark_warped_args args = work->marking;
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(kernel, &args, topology->devices, items);
    vxsi_binds_first(&launch, &args.first, &launch.items);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.source.index, topology);
    for (uint32_t c = 0; c < args.source.channel_count; c++) {
        vxsi_reads(&launch, &args.source.tiles[c], work->source->channels[c].tiles);
    }
    vxsi_reads(&launch, &args.origins, origins);
    vxsi_reads(&launch, &args.tiles, topology->tiles);
    vxsi_writes(&launch, &args.leaf_count, leaf_count);
    return vxsi_run(&launch);
}

static vxs_status estimate_leaves(const vxsi_stage *stage, const warping *work, uint64_t nodes)
{
    uint64_t leaves = 0;
    VXSI_OWNED(vxs_array) count = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(stage->topology->devices, vxsi_shares_leader(1),
                                      sizeof leaves, &count));
    VXSI_TRY(run_marking(stage, work, VXSI_KERNEL(estimate_warped_leaves),
                         vxsi_shares_leader(nodes), stage->topology->nodes[VXSI_LEVEL_LOWER],
                         count));
    VXSI_TRY(vxsi_array_download(count, VXSI_LEADER, &leaves));
    return require_leaves(work->source, (double)leaves / 2);
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const warping *work = context;
    const vxsi_topology *source = work->source->topology;
    vxs_device_mesh *devices = source->devices;
    if (stage->level == VXSI_LEVEL_ROOT) {
        VXSI_TRY(run_marking(stage, work, VXSI_KERNEL(check_warped_range), source->leaves,
                             source->origins, NULL));
        VXSI_TRY(run_marking(stage, work, VXSI_KERNEL(check_warped_range),
                             vxsi_shares_even(devices, vxsi_stored_tile_count(source)), NULL,
                             NULL));
        /* Any one root slot marks the whole of a target. */
        uint32_t keys =
            VXSI_MIN(source->key_count, work->marking.source.warp.is_bounded ? 1 : UINT32_MAX);
        return run_marking(stage, work, VXSI_KERNEL(mark_warped_root),
                           vxsi_shares_even(devices, keys), NULL, NULL);
    }
    uint64_t nodes = stage->topology->child_counts[stage->level - 1];
    if (stage->level == VXSI_LEVEL_LOWER && nodes >= ESTIMATE_FROM_NODES) {
        VXSI_TRY(estimate_leaves(stage, work, nodes));
    }
    uint64_t blocks = vxsi_slot_count(stage->topology, stage->level) / VXSI_WARP_BLOCK_SLOTS;
    return run_marking(stage, work, VXSI_KERNEL(mark_warped_slots),
                       vxsi_shares_even(devices, blocks), stage->topology->nodes[stage->level],
                       NULL);
}

/* Refuses an enlargement that cannot fit, before any slot is searched. */
static vxs_status check_enlargement(const warping *work)
{
    const vxsi_mark_warped_args *args = &work->marking;
    const vxsi_warp *warp = &args->source.warp;
    const vxsi_topology *topology = work->source->topology;
    vxsi_bbox bbox = warp->tapers ? args->bounds : vxsi_bbox_of_cube((vxs_coord){0}, 4096);
    bbox = vxsi_warp_image(warp, &args->from_source, bbox, args->support);
    double root_slots = 1;
    double growth = warp->tapers ? 0 : 1;
    for (int axis = 0; axis < 3; axis++) {
        root_slots *= (bbox.high[axis] - bbox.low[axis]) / 4096 + 2;
        growth /= vxsi_warp_rate(warp, axis);
    }
    VXSI_TRY(require_leaves(work->source, vxsi_leaf_count(topology) * growth));
    if (topology->key_count && !(root_slots <= MOST_ROOT_SLOTS)) {
        return VXSI_FAIL(VXS_ERROR_MEMORY,
                         "out of memory: the new voxels are millions of times as many as the old");
    }
    return VXS_OK;
}

static vxs_status plan(const vxs_grid *source, const vxsi_warp *warp, const vxs_grid_desc *desc,
                       warping *work)
{
    *work = (warping){.source = source,
                      .marking = {.source = {*warp, .channel_count = source->desc->channels},
                                  .from_source = vxsi_warp_inverse(warp),
                                  .bounds = {{INT32_MIN, INT32_MIN, INT32_MIN},
                                             {INT32_MAX, INT32_MAX, INT32_MAX}}},
                      .from_faces = vxsi_is_staggered(source->desc),
                      .to_faces = vxsi_is_staggered(desc)};
    vxsi_mark_warped_args *args = &work->marking;
    if (!warp->is_bounded) {
        args->source.warp.bounds =
            (vxsi_bbox){{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}, {HUGE_VAL, HUGE_VAL, HUGE_VAL}};
    }
    args->source.warp.slack = work->from_faces || work->to_faces ? 0.5 : 0;
    args->support = warp->interpolation == VXS_INTERPOLATION_NEAREST     ? 0.5
                    : warp->interpolation == VXS_INTERPOLATION_TRILINEAR ? 1
                                                                         : 2;
    args->support += args->source.warp.slack;
    if (warp->tapers) {
        args->support += VXSI_WIDEST_TENT;
        VXSI_TRY(vxsi_frustum_bounds(source, source->desc->transform, &args->bounds));
    }
    return check_enlargement(work);
}

/* A staggered channel lies half a voxel down its own axis. */
static vxsi_warp channel_warp(const warping *work, uint32_t channel)
{
    vxsi_warp warp = work->marking.source.warp;
    warp.slack = 0;
    for (int axis = 0; axis < 3 && work->to_faces; axis++) {
        warp.to_source.rows[axis][3] -= warp.to_source.rows[axis][channel] / 2;
    }
    if (work->from_faces) {
        warp.shift[channel] += 0.5;
    }
    return warp;
}

static vxs_status sample_tiles(const warping *work, uint32_t channel, vxs_grid *grid)
{
    const vxsi_topology *topology = grid->topology;
    vxs_array **tiles = &grid->channels[channel].tiles;
    VXSI_TRY(vxsi_tiles_create(topology, sizeof(float), tiles));
    vxsi_warp_tiles_args args = {.warp = work->marking.source.warp};
    vxsi_launch launch = VXSI_LAUNCH(warp_tiles, &args, topology->devices, (*tiles)->shares);
    vxsi_reads_index(&launch, &args.index, work->source->topology);
    vxsi_reads(&launch, &args.source, work->source->channels[channel].tiles);
    vxsi_reads(&launch, &args.stored, topology->tiles);
    vxsi_writes(&launch, &args.tiles, *tiles);
    return vxsi_run(&launch);
}

static vxs_status sample_leaves(const warping *work, uint32_t channel, vxsi_reach reach,
                                bool with_states, vxs_grid *grid)
{
    static const VXSI_VARIANT(vxsi_warp_leaves_args)
        kernels[] = {[VXS_INTERPOLATION_NEAREST] = VXSI_KERNEL(warp_nearest),
                     [VXS_INTERPOLATION_TRILINEAR] = VXSI_KERNEL(warp_trilinear),
                     [VXS_INTERPOLATION_TRIQUADRATIC] = VXSI_KERNEL(warp_triquadratic)};
    vxsi_warp_leaves_args args = {.warp = channel_warp(work, channel), .adds_states = channel != 0};
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(
        args.warp.tapers ? VXSI_KERNEL(warp_frustum) : kernels[args.warp.interpolation], &args,
        grid->topology);
    vxsi_reads_index(&launch, &args.index, reach.source);
    vxsi_reads_channel(&launch, &args.source, work->source->channels[channel], reach);
    vxsi_reads(&launch, &args.origins, grid->topology->origins);
    vxsi_writes(&launch, &args.leaves, grid->channels[channel].leaves);
    if (with_states && (channel == 0 || work->from_faces || work->to_faces)) {
        vxsi_reads_masks(&launch, &args.source_masks, reach);
        vxsi_writes(&launch, &args.masks, grid->topology->masks);
    }
    return vxsi_run(&launch);
}

static vxs_status sample(const vxs_grid *source, const vxsi_warp *warp, const vxs_grid_desc *desc,
                         bool with_states, vxs_grid **result)
{
    warping work;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) sampled = NULL;
    vxsi_topology_spec spec = {.mark = mark,
                               .context = &work,
                               .likely_keys = 4 * source->topology->key_count,
                               .value_bytes = vxsi_value_size(source->desc)};
    VXSI_TRY(plan(source, warp, desc, &work));
    VXSI_TRY(vxsi_topology_build(source->topology->devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_create_changed(topology, desc, &sampled));
    VXSI_TRY(vxsi_grid_create_leaves(sampled));

    VXSI_OWNED(vxsi_ghost_plan) ghosts = NULL;
    vxsi_request_warped_args request = {.warp = work.marking.source.warp};
    vxsi_launch requesting = VXSI_LEAF_LAUNCH(request_warped, &request, topology);
    vxsi_reads(&requesting, &request.origins, topology->origins);
    VXSI_TRY(vxsi_plan_ghosts(&requesting, &request.requests, source->topology, &ghosts));
    for (uint32_t c = 0; c < source->desc->channels; c++) {
        VXSI_TRY(sample_tiles(&work, c, sampled));
        VXSI_TRY(
            sample_leaves(&work, c, (vxsi_reach){source->topology, ghosts}, with_states, sampled));
    }
    VXSI_MOVE(*result, sampled);
    return VXS_OK;
}

vxs_status vxsi_warp_values(const vxs_grid *source, const vxsi_warp *warp,
                            const vxs_grid_desc *desc, vxs_grid **result)
{
    return sample(source, warp, desc, false, result);
}

vxs_status vxsi_warp_grid(const vxs_grid *source, const vxsi_warp *warp, const vxs_grid_desc *desc,
                          vxs_grid **result)
{
    VXSI_OWNED(vxs_grid) sampled = NULL;
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_TRY(sample(source, warp, desc, true, &sampled));
    const vxsi_topology *topology = sampled->topology;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &leaf_marks));
    for (uint32_t c = 0; c < source->desc->channels; c++) {
        vxsi_classify_warped_args args = {.box = warp->target, .first_channel = c == 0};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(classify_warped, &args, topology);
        vxsi_reads(&launch, &args.masks, topology->masks);
        vxsi_reads(&launch, &args.leaves, sampled->channels[c].leaves);
        vxsi_reads(&launch, &args.tiles, sampled->channels[c].tiles);
        vxsi_reads(&launch, &args.origins, warp->is_bounded ? topology->origins : NULL);
        vxsi_writes(&launch, &args.leaf_marks, leaf_marks);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_grid_collapse(sampled, leaf_marks, result);
}
