/* Pointers into a grid for the application's own code. */
#include "base/options.h"
#include "base/transform.h"
#include "grid/grid.h"

static void declare_view(vxsi_launch *launch, const vxs_grid *grid, vxs_view *view)
{
    vxsi_reach in_place = {grid->topology, NULL};
    *view = (vxs_view){.channel_count = VXSI_MIN(grid->desc->channels, VXS_VIEW_CHANNELS),
                       .element_size = grid->desc->element_size};
    vxsi_reads_index(launch, &view->index, grid->topology);
    vxsi_reads_masks(launch, &view->masks, in_place);
    for (uint32_t c = 0; c < view->channel_count; c++) {
        vxsi_reads_channel(launch, &view->channels[c], grid->channels[c], in_place);
    }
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
    vxsi_launch launch = {.devices = devices};
    declare_view(&launch, grid, view);
    memcpy(view->index_to_world, grid->desc->transform->matrix, sizeof view->index_to_world);
    vxsi_transform_invert(grid->desc->transform, view->world_to_index);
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
