/* Fills in a vxs_view, for the library's kernels and for the caller's. A caller's view retains its
 * grid, and its stream is ordered with the library's when it is acquired and when it is
 * released. */
#include "ops/view/view.h"
#include "base/options.h"
#include "device/cluster.h"

static void reads_acceleration(vxsi_launch *launch, vxs_view *view, vxsi_acceleration built)
{
    vxsi_reads(launch, &view->tile_values, built.tile_values);
    vxsi_reads(launch, &view->extent, built.extent);
    vxsi_reads(launch, &view->leaf_bounds, built.leaf_bounds);
    vxsi_reads(launch, &view->slabs, built.slabs);
    vxsi_reads(launch, &view->cut_blocks, built.cut_blocks);
    if (built.cut_cubes) {
        vxsi_reads_span(launch, &view->cut_cubes, built.cut_cubes, NULL);
    }
}

static vxs_status make_readable(vxs_array *array, vxs_array **readable)
{
    if (array && !array->devices->all_peers) {
        return vxsi_array_gather(array, readable);
    }
    *readable = array ? vxsi_array_retain(array) : NULL;
    return VXS_OK;
}

vxs_status vxsi_scene_create(const vxs_grid *grid, vxsi_scene **scene)
{
    VXSI_OWNED(vxsi_scene) made = NULL;
    VXSI_TRY(vxsi_build_acceleration(grid));
    VXSI_TRY(VXSI_NEW(made, 1));
    made->grid = grid;
    vxsi_viewed own = vxsi_viewed_of(grid);
    for (uint32_t c = 0; c < VXS_VIEW_CHANNELS; c++) {
        made->channels[c].tiles = grid->channels[c].tiles;
        VXSI_TRY(make_readable(own.leaves[c], &made->channels[c].leaves));
    }
    VXSI_TRY(make_readable(own.masks, &made->masks));
    VXSI_TRY(make_readable(vxsi_acceleration_of(grid).cut_cubes, &made->cut_cubes));
    VXSI_MOVE(*scene, made);
    return VXS_OK;
}

void vxsi_scene_release(vxsi_scene *scene)
{
    if (scene) {
        for (uint32_t c = 0; c < VXS_VIEW_CHANNELS; c++) {
            vxs_array_release(scene->channels[c].leaves);
        }
        vxs_array_release(scene->masks);
        vxs_array_release(scene->cut_cubes);
        free(scene);
    }
}

vxsi_shares vxsi_scene_shares(const vxsi_scene *scene, uint64_t count)
{
    const vxs_device_mesh *devices = scene->grid->topology->devices;
    return devices->all_peers ? vxsi_shares_even(devices, count) : vxsi_shares_leader(count);
}

void vxsi_reads_scene(vxsi_launch *launch, vxs_view *view, const vxsi_scene *scene)
{
    const vxs_grid *grid = scene->grid;
    vxsi_acceleration built = vxsi_acceleration_of(grid);
    built.cut_cubes = scene->cut_cubes;
    vxsi_viewed arrays = {.masks = scene->masks};
    for (uint32_t c = 0; c < VXS_VIEW_CHANNELS; c++) {
        arrays.leaves[c] = scene->channels[c].leaves;
    }
    vxsi_reads_viewed(launch, view, grid, &arrays, (vxsi_reach){grid->topology, NULL});
    reads_acceleration(launch, view, built);
}

static void declare_view(vxsi_launch *launch, const vxs_grid *grid, vxs_view *view)
{
    vxsi_viewed arrays = vxsi_viewed_of(grid);
    arrays.masks = grid->topology->masks;
    vxsi_reads_viewed(launch, view, grid, &arrays, (vxsi_reach){grid->topology, NULL});
    reads_acceleration(launch, view, vxsi_acceleration_of(grid));
}

vxs_status vxs_grid_acquire_view(const vxs_grid *grid, uint32_t device, void *stream,
                                 vxs_view *view)
{
    VXSI_REQUIRE_POINTER(view);
    VXSI_TRY(vxsi_check_struct_size(view, sizeof *view));
    VXSI_ENTER_ANY_GRID(grid);
    vxs_device_mesh *devices = grid->topology->devices;
    VXSI_TRY(vxsi_require_one_process(devices, "a view"));
    VXSI_TRY(vxsi_check_device(devices, device));
    for (uint32_t d = 0; d < devices->count; d++) {
        if (vxsi_share(&grid->topology->leaves, d) && !vxsi_can_read(devices, device, d)) {
            return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                             "device %u has no P2P to the leaves on device %u; move the grid to a "
                             "device mesh of one device to view it",
                             device, d);
        }
    }
    VXSI_TRY(vxsi_build_acceleration(grid));
    vxsi_launch launch = {.devices = devices};
    declare_view(&launch, grid, view);
    VXSI_TRY(vxsi_launch_prepare_foreign(&launch, device));
    VXSI_TRY(vxsi_order_lead_stream(devices, device, stream));
    __atomic_fetch_add(&vxs_grid_retain(grid)->open_views, 1, __ATOMIC_RELAXED);
    return VXS_OK;
}

static vxs_status follow_view(const vxs_grid *grid, uint32_t device, void *stream)
{
    vxs_device_mesh *devices = grid->topology->devices;
    VXSI_ENTER(devices);
    VXSI_TRY(vxsi_order_follow_stream(devices, device, stream));
    vxs_view view;
    vxsi_launch launch = {.devices = devices};
    declare_view(&launch, grid, &view);
    vxsi_launch_note(&launch, device);
    return VXS_OK;
}

vxs_status vxs_grid_release_view(const vxs_grid *grid, uint32_t device, void *stream)
{
    VXSI_REQUIRE_POINTER(grid);
    VXSI_TRY(vxsi_check_device(grid->topology->devices, device));
    vxs_grid *viewed = (vxs_grid *)grid;
    VXSI_REQUIRE(__atomic_load_n(&viewed->open_views, __ATOMIC_RELAXED), "the grid has no view");
    vxs_status status = follow_view(grid, device, stream);
    /* After a passing failure the stream is not yet followed, so the view stays. */
    if (status == VXS_OK || status == VXS_ERROR_DEVICE_LOST) {
        __atomic_fetch_sub(&viewed->open_views, 1, __ATOMIC_RELAXED);
        vxs_grid_release(viewed);
    }
    return status;
}

vxs_status vxs_grid_segment(const vxs_grid *grid, uint32_t channel, uint32_t device,
                            vxs_segment *segment)
{
    VXSI_REQUIRE_POINTER(grid);
    VXSI_TRY(vxsi_check_channel(grid, channel));
    VXSI_TRY(vxsi_require_unquantized(grid));
    return vxs_array_segment(grid->channels[channel].leaves, device, segment);
}
