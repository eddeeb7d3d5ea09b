/* The parts of the faces that bound the solid. Each round cuts what other faces cross. */
#include "device/collective.h"
#include "ops/trimesh/fragments_kernels.h"
#include "ops/trimesh/solid.h"

/* Past these, a fragment is kept or dropped whole, as its middle is. */
enum { MOST_ROUNDS = 64, FRAGMENTS_PER_FACE = 16, SPARE_FRAGMENTS = 1 << 22 };

typedef struct rounds {
    size_t count;
    vxs_array *kept[MOST_ROUNDS];
    uint64_t kept_count;
    vxsi_reduction *reduction;
} rounds;

/* The kept fragments or, given the cutters, the parts of the cut ones. */
static vxs_status sort_out(const vxs_array *fragments, const vxs_array *fates,
                           const vxs_array *cutters, vxs_array **result)
{
    vxsi_sort_fragments_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(sort_fragments, &args, fates);
    vxsi_reads(&launch, &args.fragments, fragments);
    vxsi_reads(&launch, &args.fates, fates);
    vxsi_reads(&launch, &args.cutters, cutters);
    return vxsi_run_expanding(&launch, &args.result, sizeof(vxsi_face), result);
}

static vxs_status run_round(const vxsi_solid_mesh *solid, rounds *done, vxs_array **fragments)
{
    vxs_device_mesh *devices = (*fragments)->devices;
    uint64_t count = (*fragments)->shares.counts[VXSI_LEADER];
    uint64_t most = solid->tree->piece_count * FRAGMENTS_PER_FACE + SPARE_FRAGMENTS;
    VXSI_OWNED(vxs_array) counts = NULL;
    VXSI_OWNED(vxs_array) fates = NULL;
    VXSI_OWNED(vxs_array) parts = NULL;
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(count), 2 * sizeof(float), &counts));
    VXSI_TRY(vxsi_array_create(devices, counts->shares, sizeof(uint32_t), &fates));
    vxsi_classify_fragments_args args = {.may_cut = done->count + 1 < MOST_ROUNDS &&
                                                    done->kept_count + count < most};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(classify_fragments, &args, fates);
    vxsi_reduces(&launch, &args.totals, done->reduction);
    vxsi_reads_winder(&launch, &args.winder, solid);
    vxsi_reads(&launch, &args.fragments, *fragments);
    vxsi_writes(&launch, &args.counts, counts);
    vxsi_writes(&launch, &args.fates, fates);
    VXSI_TRY(vxsi_run(&launch));
    vxs_array **kept = &done->kept[done->count++];
    VXSI_TRY(sort_out(*fragments, fates, NULL, kept));
    done->kept_count += vxsi_array_count(*kept);
    VXSI_TRY(sort_out(*fragments, fates, solid->tree->faces, &parts));
    vxsi_array_replace(fragments, &parts);
    return VXS_OK;
}

static vxs_status find_kept(const vxsi_solid_mesh *solid, rounds *done, vxsi_boundary *boundary)
{
    VXSI_OWNED(vxs_array) fragments = vxsi_array_retain(solid->tree->faces);
    vxs_device_mesh *devices = fragments->devices;
    uint64_t sums[VXSI_FRAGMENT_SUMS];
    VXSI_TRY(vxsi_reduction_begin(devices, VXSI_FRAGMENT_SUMS, 0, &done->reduction));
    while (vxsi_array_count(fragments)) {
        VXSI_TRY(vxsi_progress_report(solid->progress, 0.5));
        VXSI_TRY(run_round(solid, done, &fragments));
    }
    VXSI_TRY(vxsi_reduction_end(done->reduction, sums));
    boundary->bare_area = (double)sums[VXSI_BARE_AREA] / 256;
    boundary->dropped = sums[VXSI_DROPPED_FRAGMENTS];
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(done->kept_count), sizeof(vxsi_face),
                               &boundary->faces));
    uint64_t first = 0;
    for (size_t i = 0; i < done->count; i++) {
        uint64_t count = vxsi_array_count(done->kept[i]);
        VXSI_TRY(vxsi_array_put(boundary->faces, first, count,
                                vxsi_place_in(done->kept[i], VXSI_LEADER, 0)));
        first += count;
    }
    return VXS_OK;
}

vxs_status vxsi_find_boundary(const vxsi_solid_mesh *solid, vxsi_boundary *boundary)
{
    rounds done = {0};
    vxs_status status = find_kept(solid, &done, boundary);
    vxsi_reduction_release(done.reduction);
    for (size_t i = 0; i < done.count; i++) {
        vxs_array_release(done.kept[i]);
    }
    return status;
}
