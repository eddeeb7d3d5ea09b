/* Where parts touch at T-junctions, their edges lie along each other but share no ends. The two
 * faces of an edge may then belong to different parts, so they must not make one patch, and
 * faces that share no edge may belong to one shell. Open or stitched sides
 * show cheaply whether a mesh has such junctions; only then are all its edges compared. */
#include "device/collective.h"
#include "ops/trimesh/junctions_kernels.h"
#include "ops/trimesh/repair.h"

static vxs_status run(vxsi_launch *launch, const vxsi_repair *work, const vxsi_bvh *bvh)
{
    vxsi_junction_args *args = launch->args;
    vxsi_reads_bvh(launch, &args->bvh, bvh);
    vxsi_reads_welded(launch, &args->welded, work->connected);
    vxsi_reads(launch, &args->on_cracks, work->on_cracks);
    vxsi_writes(launch, &args->mates, work->mates);
    return vxsi_run(launch);
}

static vxs_status find_junctions(const vxsi_repair *work, const vxsi_rim *rim, uint64_t *count)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(work->connected->devices, 1, 0, &reduction));
    vxsi_junction_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(find_junctions, &args, work->mates);
    vxsi_reduces(&launch, &args.totals, reduction);
    VXSI_TRY(run(&launch, work, rim->bvh));
    return vxsi_reduction_end(reduction, count);
}

vxs_status vxsi_part_at_junctions(vxsi_repair *work, const vxsi_rim *rim)
{
    uint64_t count = 0;
    VXSI_TRY(rim ? find_junctions(work, rim, &count) : VXS_OK);
    work->has_junctions = count > 0 || work->is_stitched;
    if (work->has_junctions && !work->bvh) {
        VXSI_TRY(vxsi_connected_bvh(work->connected, work->morton, &work->bvh));
    }
    return vxsi_follow_junctions(work, NULL);
}

vxs_status vxsi_follow_junctions(const vxsi_repair *work, vxs_array *shell_links)
{
    if (!work->has_junctions) {
        return VXS_OK;
    }
    vxsi_junction_args args = {.drift = work->is_stitched && !shell_links ? vxsi_drift(work) : 0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(find_overlaps, &args, work->mates);
    vxsi_writes(&launch, &args.shell_links, shell_links);
    return run(&launch, work, work->bvh);
}
