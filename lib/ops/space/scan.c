#include "ops/space/scan.h"

#include "base/boxes.h"
#include "field/grow.h"
#include "field/warp/warp.h"
#include "grid/remap.h"
#include "grid/scan_box.h"
#include "ops/space/scan_kernels.h"

#include <voxspan/topology.h>

/* Beyond this a face's copies would outnumber the voxels of most scans. */
enum { WIDEST_PADDING = 129 };

/* In the source's voxels, or 0. Each halving doubles the reach of the filters and the sample. */
static int32_t padding_for(const vxsi_warp *warp)
{
    double rate = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double *row = warp->to_source.rows[axis];
        double longest = fmax(fabs(row[0]), fmax(fabs(row[1]), fabs(row[2])));
        if (warp->tapers ||
            fabs(row[0]) + fabs(row[1]) + fabs(row[2]) > longest * (1 + VXSI_WARP_SNAP)) {
            return 0;
        }
        rate = fmax(rate, longest);
    }
    int32_t reach = 4;
    while (rate > reach / 2.0 && reach < WIDEST_PADDING - 1) {
        reach *= 2;
    }
    return reach + 1;
}

static vxs_status pad(const vxs_grid *grid, vxs_box box, int32_t width, vxs_grid **padded)
{
    VXSI_OWNED(vxsi_topology) grown = NULL;
    VXSI_OWNED(vxs_grid) made = NULL;
    int32_t cells = (width + 7) / 8;
    VXSI_TRY(
        vxsi_grow(grid, &(vxsi_grow_job){.growth = {{width, width, width}, 3, false}}, &grown));
    VXSI_TRY(vxsi_grid_derive(grid, grown, &made));
    VXSI_TRY(vxsi_grid_create_leaves(made));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_pad_leaves_args args = {.box = box, .width = width};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(pad_leaves, &args, grown);
        vxsi_reach reach =
            vxsi_reach_around(&launch, grown, grid->topology, (vxs_coord){cells, cells, cells});
        vxsi_reads_index(&launch, &args.index, grid->topology);
        vxsi_reads_channel(&launch, &args.source, grid->channels[c], reach);
        vxsi_reads_masks(&launch, &args.states, reach);
        vxsi_reads(&launch, &args.origins, grown->origins);
        vxsi_writes(&launch, &args.leaves, made->channels[c].leaves);
        vxsi_writes(&launch, &args.masks, grown->masks);
        VXSI_TRY(vxsi_run(&launch));
        VXSI_TRY(vxsi_remap_tiles(grid, c, grown, &made->channels[c].tiles));
    }
    VXSI_MOVE(*padded, made);
    return VXS_OK;
}

vxs_status vxsi_pad_scan(const vxs_grid *grid, const vxsi_warp *warp, vxs_grid **padded)
{
    vxs_box box;
    vxs_box active;
    bool has_active = false;
    int32_t width = padding_for(warp);
    if (!width || !vxsi_recorded_scan_box(grid, &box)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_scan_box(grid, true, &active, &has_active));
    return has_active && vxsi_box_contains(box, active) ? pad(grid, box, width, padded) : VXS_OK;
}

vxs_status vxsi_trim_scan(const vxs_grid *grid, vxs_grid **trimmed)
{
    vxs_box box = {{0, 0, 0}, {0, 0, 0}};
    vxsi_recorded_scan_box(grid, &box);
    const vxs_length min[3] = {{box.min.x, true}, {box.min.y, true}, {box.min.z, true}};
    const vxs_length max[3] = {{box.max.x, true}, {box.max.y, true}, {box.max.z, true}};
    return vxs_grid_clip(grid, min, max, NULL, trimmed);
}
