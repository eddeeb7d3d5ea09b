#include "grid/view.h"

#include "base/options.h"
#include "base/transform.h"
#include "kernel/ray_bounds.h"

static vxs_status find_extent(const vxsi_topology *topology, vxs_array **extent)
{
    vxs_device_mesh *devices = topology->devices;
    VXSI_OWNED(vxs_array) found = NULL;
    VXSI_TRY(
        vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, 1), sizeof(vxs_box), &found));
    for (int level = 0; level < VXS_LEVELS; level++) {
        vxsi_widen_extent_args args = {.level = level};
        vxsi_launch launch =
            VXSI_LAUNCH(widen_extent, &args, devices,
                        vxsi_shares_each(devices, vxsi_word_count(topology, level)));
        vxsi_reads_index(&launch, &args.index, topology);
        vxsi_reads(&launch, &args.nodes, topology->nodes[level]);
        vxsi_writes(&launch, &args.reaches, found);
        VXSI_TRY(vxsi_run(&launch));
    }
    vxsi_finish_extent_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(finish_extent, &args, devices, found->shares);
    vxsi_writes(&launch, &args.reaches, found);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_MOVE(*extent, found);
    return VXS_OK;
}

static vxs_status find_leaf_bounds(const vxs_grid *grid, vxs_array **replica)
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) bounds = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_bounds), &bounds));
    vxsi_bound_leaves_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(bound_leaves, &args, topology);
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_reads_channel(&launch, &args.source, grid->channels[0],
                       vxsi_reach_neighbours(&launch, topology));
    vxsi_writes(&launch, &args.bounds, bounds);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_replicate(bounds, replica);
}

/* Both are kept with the grid, which stays the same to anyone who reads it. */
static vxs_status prepare_for_rays(const vxs_grid *grid)
{
    vxs_grid *cache = (vxs_grid *)grid;
    if (grid->extent || grid->desc->type != VXS_TYPE_FLOAT) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) bounds = NULL;
    VXSI_TRY(find_leaf_bounds(grid, &bounds));
    VXSI_TRY(find_extent(grid->topology, &cache->extent));
    VXSI_MOVE(cache->leaf_bounds, bounds);
    return VXS_OK;
}

void vxsi_reads_values(vxsi_launch *launch, vxs_view *view, const vxs_grid *grid, vxsi_reach reach)
{
    const vxs_grid_desc *desc = grid->desc;
    *view =
        (vxs_view){.channel_count = VXSI_MIN(desc->channels, VXS_VIEW_CHANNELS),
                   .element_size = desc->element_size,
                   .is_staggered = desc->grid_class == VXS_CLASS_STAGGERED && desc->channels == 3,
                   .map = vxsi_transform_map(desc->transform)};
    vxsi_reads_index(launch, &view->index, grid->topology);
    for (uint32_t c = 0; c < view->channel_count; c++) {
        vxsi_reads_channel(launch, &view->channels[c], grid->channels[c], reach);
    }
}

static void reads_for_rays(vxsi_launch *launch, vxs_view *view, const vxs_grid *grid)
{
    vxsi_reads_values(launch, view, grid, (vxsi_reach){grid->topology, NULL});
    vxsi_reads(launch, &view->extent, grid->extent);
    vxsi_reads(launch, &view->leaf_bounds, grid->leaf_bounds);
}

vxs_status vxsi_scene_create(const vxs_grid *grid, vxsi_scene **scene)
{
    VXSI_OWNED(vxsi_scene) made = NULL;
    VXSI_TRY(prepare_for_rays(grid));
    VXSI_TRY(VXSI_NEW(made, 1));
    made->grid = grid;
    for (uint32_t c = 0; c < VXSI_MIN(grid->desc->channels, VXS_VIEW_CHANNELS); c++) {
        if (!vxsi_all_peers(grid->topology->devices)) {
            VXSI_TRY(vxsi_array_gather(grid->channels[c].leaves, &made->gathered[c]));
        }
    }
    VXSI_MOVE(*scene, made);
    return VXS_OK;
}

void vxsi_scene_release(vxsi_scene *scene)
{
    for (uint32_t c = 0; scene && c < VXS_VIEW_CHANNELS; c++) {
        vxs_array_release(scene->gathered[c]);
    }
    free(scene);
}

vxsi_shares vxsi_scene_shares(const vxsi_scene *scene, uint64_t count)
{
    return scene->gathered[0] ? vxsi_shares_leader(count)
                              : vxsi_shares_even(scene->grid->topology->devices, count);
}

void vxsi_reads_scene(vxsi_launch *launch, vxs_view *view, const vxsi_scene *scene)
{
    vxs_grid readable = {.topology = scene->grid->topology,
                         .desc = scene->grid->desc,
                         .leaf_bounds = scene->grid->leaf_bounds,
                         .extent = scene->grid->extent};
    for (uint32_t c = 0; c < VXS_VIEW_CHANNELS; c++) {
        readable.channels[c] = scene->grid->channels[c];
        readable.channels[c].leaves =
            scene->gathered[c] ? scene->gathered[c] : readable.channels[c].leaves;
    }
    reads_for_rays(launch, view, &readable);
}

static void declare_view(vxsi_launch *launch, const vxs_grid *grid, vxs_view *view)
{
    reads_for_rays(launch, view, grid);
    vxsi_reads_masks(launch, &view->masks, (vxsi_reach){grid->topology, NULL});
}

vxs_status vxs_grid_acquire_view(vxs_grid *grid, uint32_t device, void *stream, vxs_view *view)
{
    VXSI_REQUIRE_POINTER(view);
    VXSI_ENTER_GRID(grid);
    vxs_device_mesh *devices = grid->topology->devices;
    vxsi_backend *backend = devices->backend;
    VXSI_TRY(vxsi_check_device(devices, device));
    for (uint32_t d = 0; d < devices->count; d++) {
        if (grid->topology->leaves.counts[d] && !(backend->devices[device].readable >> d & 1)) {
            return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                             "device %u has no P2P to the leaves on device %u; move the grid to a "
                             "device mesh of one device to view it",
                             device, d);
        }
    }
    VXSI_TRY(prepare_for_rays(grid));
    vxsi_launch launch = {.devices = devices};
    declare_view(&launch, grid, view);
    VXSI_TRY(vxsi_launch_prepare_foreign(&launch, device));
    VXSI_TRY(backend->ops->join(backend, device, stream, false));
    vxs_grid_retain(grid);
    return VXS_OK;
}

static vxs_status follow_view(const vxs_grid *grid, uint32_t device, void *stream)
{
    vxs_device_mesh *devices = grid->topology->devices;
    VXSI_ENTER(devices);
    VXSI_TRY(devices->backend->ops->join(devices->backend, device, stream, true));
    vxs_view view;
    vxsi_launch launch = {.devices = devices};
    declare_view(&launch, grid, &view);
    vxsi_launch_note(&launch, device);
    return VXS_OK;
}

vxs_status vxs_grid_release_view(vxs_grid *grid, uint32_t device, void *stream)
{
    VXSI_REQUIRE_POINTER(grid);
    VXSI_TRY(vxsi_check_device(grid->topology->devices, device));
    vxs_status status = follow_view(grid, device, stream);
    /* After a passing failure the stream is not yet followed, so the view stays. */
    if (status == VXS_OK || status == VXS_ERROR_DEVICE_LOST) {
        vxs_grid_release(grid);
    }
    return status;
}

vxs_status vxs_grid_segment(const vxs_grid *grid, uint32_t channel, uint32_t device,
                            vxs_segment *segment)
{
    VXSI_REQUIRE_POINTER(grid);
    VXSI_TRY(vxsi_check_channel(grid, channel));
    return vxs_array_segment(grid->channels[channel].leaves, device, segment);
}
