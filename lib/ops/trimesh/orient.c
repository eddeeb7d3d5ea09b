#include "device/collective.h"
#include "ops/trimesh/connect.h"

/* Joins the two ways of each face into sets, and weighs those. */
static vxs_status weigh(const vxsi_connected *connected, vxs_array *links, vxs_array *weights)
{
    vxsi_join_faces_args join = {0};
    vxsi_launch joining = VXSI_ARRAY_LAUNCH(join_faces, &join, connected->slots);
    vxsi_reads_edges(&joining, &join.edges, connected);
    vxsi_writes(&joining, &join.links, links);
    VXSI_TRY(vxsi_run(&joining));

    vxsi_weigh_faces_args args = {.per_area = connected->area > 0 ? 0x1p62 / connected->area : 0};
    vxsi_launch weighing = VXSI_ARRAY_LAUNCH(weigh_faces, &args, connected->corners);
    vxsi_reads_welded(&weighing, &args.welded, connected);
    vxsi_writes(&weighing, &args.links, links);
    vxsi_writes(&weighing, &args.weights, weights);
    return vxsi_run(&weighing);
}

vxs_status vxsi_orient(vxsi_connected *connected, uint64_t *turned)
{
    *turned = 0;
    if (!connected->edge_counts[VXSI_CLASHING_EDGES]) {
        return VXS_OK;
    }
    vxsi_shares ways = vxsi_shares_times(&connected->corners->shares, 2);
    VXSI_OWNED(vxs_array) links = NULL;
    VXSI_OWNED(vxs_array) weights = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(connected->devices, ways, sizeof(uint32_t), &links));
    VXSI_TRY(vxsi_array_create_zeroed(connected->devices, ways, sizeof(uint64_t), &weights));
    VXSI_TRY(weigh(connected, links, weights));
    VXSI_TRY(vxsi_reduction_begin(connected->devices, 1, 0, &reduction));
    vxsi_turn_faces_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(turn_faces, &args, connected->corners);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_writes(&launch, &args.links, links);
    vxsi_reads(&launch, &args.weights, weights);
    vxsi_writes(&launch, &args.corners, connected->corners);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, turned));
    return vxsi_pair_edges(connected);
}
