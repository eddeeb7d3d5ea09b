/* Orients faces consistently, and drops duplicates. Union-find runs over two members a face, one
 * for each orientation, and each face takes that of the heavier set. Weights are integers, so the
 * order of the unions never matters, even on a non-orientable surface. */
#include "device/collective.h"
#include "ops/trimesh/connect.h"
#include "ops/trimesh/orient_kernels.h"

static vxs_status weigh_faces(const vxsi_connected *connected, vxs_array *links, vxs_array *weights)
{
    vxsi_weigh_faces_args args = {.per_area = connected->area > 0 ? 0x1p62 / connected->area : 0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(weigh_faces, &args, connected->corners);
    vxsi_reads_welded(&launch, &args.welded, connected);
    vxsi_writes(&launch, &args.links, links);
    vxsi_writes(&launch, &args.weights, weights);
    return vxsi_run(&launch);
}

static vxs_status weigh_shells(const vxsi_connected *connected, vxs_array *links,
                               vxs_array *weights)
{
    /* No face is more than 2^26 voxels from its apex. */
    vxsi_weigh_shells_args args = {.per_volume =
                                       connected->area > 0 ? 0x1p35 / connected->area : 0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(weigh_shells, &args, connected->corners);
    vxsi_reads_welded(&launch, &args.welded, connected);
    vxsi_reads_edges(&launch, &args.edges, connected);
    vxsi_writes(&launch, &args.links, links);
    vxsi_writes(&launch, &args.weights, weights);
    return vxsi_run(&launch);
}

/* Joins the two orientations of each face into sets, and gives each face the heavier. */
static vxs_status flip(vxsi_connected *connected,
                       vxs_status (*weigh)(const vxsi_connected *, vxs_array *, vxs_array *),
                       uint64_t *flipped)
{
    vxsi_shares orientations = vxsi_shares_times(&connected->corners->shares, 2);
    VXSI_OWNED(vxs_array) links = NULL;
    VXSI_OWNED(vxs_array) weights = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(connected->devices, orientations, sizeof(uint32_t), &links));
    VXSI_TRY(
        vxsi_array_create_zeroed(connected->devices, orientations, sizeof(uint64_t), &weights));
    vxsi_join_faces_args join = {0};
    vxsi_launch joining = VXSI_ARRAY_LAUNCH(join_faces, &join, connected->slots);
    vxsi_reads_edges(&joining, &join.edges, connected);
    vxsi_writes(&joining, &join.links, links);
    VXSI_TRY(vxsi_run(&joining));
    VXSI_TRY(weigh(connected, links, weights));

    VXSI_TRY(vxsi_reduction_begin(connected->devices, 1, 0, &reduction));
    vxsi_flip_faces_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(flip_faces, &args, connected->corners);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_writes(&launch, &args.links, links);
    vxsi_reads(&launch, &args.weights, weights);
    vxsi_writes(&launch, &args.corners, connected->corners);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, flipped);
}

vxs_status vxsi_orient_shells_outward(vxsi_connected *connected)
{
    uint64_t flipped = 0;
    return flip(connected, weigh_shells, &flipped);
}

static vxs_status make_faces_agree(vxsi_connected *connected, uint64_t *flipped)
{
    *flipped = 0;
    VXSI_TRY(connected->edge_counts[VXSI_MISORIENTED_EDGES] ? flip(connected, weigh_faces, flipped)
                                                            : VXS_OK);
    return *flipped ? vxsi_pair_edges(connected) : VXS_OK;
}

static vxs_status drop_duplicates(vxs_array *corners, bool either_side,
                                  uint64_t sums[VXSI_DUPLICATE_SUMS])
{
    vxs_device_mesh *devices = corners->devices;
    VXSI_OWNED(vxs_array) table = NULL;
    VXSI_OWNED(vxs_array) slots = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(
        vxsi_hash_table_create(devices, 2 * vxsi_array_count(corners), sizeof(uint32_t), &table));
    VXSI_TRY(vxsi_array_create(devices, corners->shares, sizeof(uint32_t), &slots));
    vxsi_hash_faces_args hash = {.either_side = either_side,
                                 .last_slot = (uint32_t)(vxsi_array_count(table) - 1)};
    vxsi_launch hashing = VXSI_ARRAY_LAUNCH(hash_faces, &hash, corners);
    vxsi_reads(&hashing, &hash.corners, corners);
    vxsi_writes(&hashing, &hash.table, table);
    vxsi_writes(&hashing, &hash.slots, slots);
    VXSI_TRY(vxsi_run(&hashing));

    VXSI_TRY(vxsi_reduction_begin(devices, VXSI_DUPLICATE_SUMS, 0, &reduction));
    vxsi_drop_duplicates_args drop = {0};
    vxsi_launch dropping = VXSI_ARRAY_LAUNCH(drop_duplicates, &drop, corners);
    vxsi_reduces(&dropping, &drop.totals, reduction);
    vxsi_reads(&dropping, &drop.table, table);
    vxsi_reads(&dropping, &drop.slots, slots);
    vxsi_writes(&dropping, &drop.corners, corners);
    VXSI_TRY(vxsi_run(&dropping));
    return vxsi_reduction_end(reduction, sums);
}

/* Closed parts that touch share faces too, and need them. So duplicates go only if fewer edges are
 * then unbalanced, or if the whole mesh was doubled. */
static vxs_status try_without_duplicates(vxsi_connected *best, const vxs_array *corners,
                                         bool either_side, uint64_t *flipped)
{
    uint64_t sums[VXSI_DUPLICATE_SUMS];
    uint64_t flipped_here = 0;
    VXSI_OWNED(vxsi_connected) trial = NULL;
    VXSI_TRY(VXSI_NEW(trial, 1));
    *trial = (vxsi_connected){
        .devices = best->devices, .points = vxsi_array_retain(best->points), .area = best->area};
    VXSI_TRY(vxsi_array_clone(corners, &trial->corners));
    VXSI_TRY(drop_duplicates(trial->corners, either_side, sums));
    if (!sums[VXSI_DUPLICATES]) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_pair_edges(trial));
    VXSI_TRY(make_faces_agree(trial, &flipped_here));
    uint64_t unbalanced = trial->edge_counts[VXSI_UNBALANCED_EDGES];
    if (unbalanced < best->edge_counts[VXSI_UNBALANCED_EDGES] ||
        (either_side && sums[VXSI_DUPLICATES] >= sums[VXSI_ORIGINALS] &&
         !trial->edge_counts[VXSI_NON_MANIFOLD_EDGES])) {
        vxsi_array_replace(&best->corners, &trial->corners);
        vxsi_array_replace(&best->table, &trial->table);
        vxsi_array_replace(&best->slots, &trial->slots);
        memcpy(best->edge_counts, trial->edge_counts, sizeof best->edge_counts);
        *flipped = flipped_here;
    }
    return VXS_OK;
}

vxs_status vxsi_orient(vxsi_connected *connected, uint64_t *flipped)
{
    VXSI_OWNED(vxs_array) given = NULL;
    VXSI_TRY(connected->edge_counts[VXSI_NON_MANIFOLD_EDGES]
                 ? vxsi_array_clone(connected->corners, &given)
                 : VXS_OK);
    VXSI_TRY(make_faces_agree(connected, flipped));
    VXSI_TRY(given ? try_without_duplicates(connected, given, false, flipped) : VXS_OK);
    return given ? try_without_duplicates(connected, given, true, flipped) : VXS_OK;
}
