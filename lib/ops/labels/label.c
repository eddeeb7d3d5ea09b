/* Numbers the connected regions of a grid's foreground. field/regions finds and ranks them. */
#include "base/options.h"
#include "field/grow.h"
#include "field/regions/regions.h"
#include "ops/labels/foreground.h"

#include <voxspan/labels.h>

#include <inttypes.h>

static vxs_status label(const vxs_grid *grid, int axes, const vxs_progress *progress,
                        vxs_grid **result)
{
    VXSI_OWNED(vxsi_topology) foreground = NULL;
    VXSI_OWNED(vxsi_regions) regions = NULL;
    vxsi_scan bounds;
    VXSI_TRY(
        vxsi_foreground_bounds(grid, "labelling", "--fog makes a mask of its inside", &bounds));
    VXSI_TRY(vxsi_foreground(grid, bounds.box, VXSI_FOREGROUND_WITH_TILES, sizeof(int32_t),
                             &foreground));
    vxsi_tile_set tiles = vxsi_stored_tile_count(foreground) ? VXSI_ACTIVE_TILES : VXSI_NO_TILES;
    VXSI_TRY(vxsi_regions_label(foreground, foreground->masks, tiles, axes, &regions));
    if (regions->count > INT32_MAX) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "%" PRIu64 " regions are more than int32 can number",
                         regions->count);
    }
    VXSI_TRY(vxsi_progress_report(progress, 0.5));
    VXSI_TRY(vxsi_foreground_result(grid, foreground, true, result));
    return vxsi_regions_paint(regions, &(*result)->channels[0]);
}

vxs_status vxs_grid_label(const vxs_grid *grid, const vxs_label_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_label_options, ours, options);
    int axes = 0;
    VXSI_TRY(vxsi_axes_of_neighbours(ours.neighbours, &axes));
    return vxsi_grid_deliver(label(grid, axes, &ours.progress, result), &ours.progress, result);
}
