/* Finds the exposed parts of a self-intersecting or open mesh: those that bound the solid. In each
 * round, a fragment that another face crosses is cut by that face's plane. One that nothing crosses
 * is kept if the winding number is inside on just one side of it. Kept fragments look outward. */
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
static vxs_status emit_fragments(const vxs_array *fragments, const vxs_array *labels,
                                 const vxs_array *cutters, vxs_array **result)
{
    vxsi_emit_fragments_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(emit_fragments, &args, labels);
    vxsi_reads(&launch, &args.fragments, fragments);
    vxsi_reads(&launch, &args.labels, labels);
    vxsi_reads(&launch, &args.cutters, cutters);
    return vxsi_run_expanding(&launch, &args.result, sizeof(vxsi_face), result);
}

static vxs_status run_round(const vxsi_solid_mesh *solid, rounds *done, vxs_array **fragments)
{
    vxs_device_mesh *devices = (*fragments)->devices;
    uint64_t count = (*fragments)->shares.counts[VXSI_LEADER];
    uint64_t most = solid->bvh->piece_count * FRAGMENTS_PER_FACE + SPARE_FRAGMENTS;
    VXSI_OWNED(vxs_array) counts = NULL;
    VXSI_OWNED(vxs_array) labels = NULL;
    VXSI_OWNED(vxs_array) parts = NULL;
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(count), 2 * sizeof(float), &counts));
    VXSI_TRY(vxsi_array_create(devices, counts->shares, sizeof(uint32_t), &labels));
    vxsi_classify_fragments_args args = {.may_cut = done->count + 1 < MOST_ROUNDS &&
                                                    done->kept_count + count < most};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(classify_fragments, &args, labels);
    vxsi_reduces(&launch, &args.totals, done->reduction);
    vxsi_reads_winding(&launch, &args.mesh, solid);
    vxsi_reads(&launch, &args.fragments, *fragments);
    vxsi_writes(&launch, &args.counts, counts);
    vxsi_writes(&launch, &args.labels, labels);
    VXSI_TRY(vxsi_run(&launch));
    vxs_array **kept = &done->kept[done->count++];
    VXSI_TRY(emit_fragments(*fragments, labels, NULL, kept));
    done->kept_count += vxsi_array_count(*kept);
    VXSI_TRY(emit_fragments(*fragments, labels, solid->bvh->faces, &parts));
    vxsi_array_replace(fragments, &parts);
    return VXS_OK;
}

static vxs_status find_kept(const vxsi_solid_mesh *solid, rounds *done, vxsi_exposed_faces *exposed)
{
    VXSI_OWNED(vxs_array) fragments = vxsi_array_retain(solid->bvh->faces);
    vxs_device_mesh *devices = fragments->devices;
    uint64_t sums[VXSI_FRAGMENT_SUMS];
    VXSI_TRY(vxsi_reduction_begin(devices, VXSI_FRAGMENT_SUMS, 0, &done->reduction));
    while (vxsi_array_count(fragments)) {
        VXSI_TRY(vxsi_progress_report(solid->progress, 0.5));
        VXSI_TRY(run_round(solid, done, &fragments));
    }
    VXSI_TRY(vxsi_reduction_end(done->reduction, sums));
    exposed->sheet_area = (double)sums[VXSI_SHEET_AREA] / 256;
    exposed->dropped = sums[VXSI_DROPPED_FRAGMENTS];
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(done->kept_count), sizeof(vxsi_face),
                               &exposed->faces));
    uint64_t first = 0;
    for (size_t i = 0; i < done->count; i++) {
        uint64_t count = vxsi_array_count(done->kept[i]);
        VXSI_TRY(vxsi_array_put(exposed->faces, first, count,
                                vxsi_place_in(done->kept[i], VXSI_LEADER, 0)));
        first += count;
    }
    return VXS_OK;
}

vxs_status vxsi_find_exposed_faces(const vxsi_solid_mesh *solid, vxsi_exposed_faces *exposed)
{
    rounds done = {0};
    vxs_status status = find_kept(solid, &done, exposed);
    vxsi_reduction_release(done.reduction);
    for (size_t i = 0; i < done.count; i++) {
        vxs_array_release(done.kept[i]);
    }
    return status;
}
