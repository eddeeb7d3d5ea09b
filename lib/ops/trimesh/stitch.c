/* Gives the two sides of a crack the same vertices, as where CAD patches were triangulated one by
 * one. Each open side is cut at a vertex that lies across the crack, and its face with it. */
#include "device/collective.h"
#include "ops/trimesh/repair.h"
#include "ops/trimesh/stitch_kernels.h"

/* Each halves a side. What is left after them is capped as a hole is. */
enum { MOST_ROUNDS = 24 };

static vxs_status find_cuts(vxsi_repair *work, bool only_exact, vxs_array **cuts)
{
    const vxsi_connected *connected = work->connected;
    VXSI_OWNED(vxsi_rim) rim = NULL;
    VXSI_TRY(vxsi_rim_create(work, only_exact, &rim));
    VXSI_TRY(vxsi_array_create_zeroed(connected->devices, connected->slots->shares,
                                      sizeof(uint32_t), cuts));
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(connected->devices, 0, 1, &reduction));
    vxsi_find_cuts_args args = {.drift = vxsi_drift(work),
                                .widest = only_exact ? 2 * VXSI_TOUCH : VXSI_WIDEST_CRACK};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(find_cuts, &args, rim->sides);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads_bvh(&launch, &args.bvh, rim->bvh);
    vxsi_reads(&launch, &args.rim, rim->sides);
    vxsi_reads(&launch, &args.corners, connected->corners);
    vxsi_writes(&launch, &args.cuts, *cuts);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t widest = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &widest));
    work->widest_crack = fmax(work->widest_crack, (double)vxsi_bits_float((uint32_t)widest));
    return VXS_OK;
}

static vxsi_launch *bound(vxsi_launch *launch, const vxsi_repair *work, const vxs_array *cuts)
{
    vxsi_cut_faces_args *args = launch->args;
    vxsi_reads(launch, &args->cuts, cuts);
    vxsi_reads(launch, &args->two_sided, work->two_sided);
    vxsi_writes(launch, &args->corners, work->connected->corners);
    return launch;
}

#define LAUNCH(name)                                                                               \
    bound(&(vxsi_launch)VXSI_ARRAY_LAUNCH(name, &args, work->connected->corners), work, cuts)

static vxs_status append(vxs_array **array, vxs_array *more)
{
    VXSI_OWNED(vxs_array) whole = NULL;
    VXSI_TRY(vxsi_array_join((vxs_array *[]){*array, more}, 2, &whole));
    vxsi_array_replace(array, &whole);
    return VXS_OK;
}

static vxs_status run_round(vxsi_repair *work, bool only_exact, bool *changed)
{
    VXSI_OWNED(vxs_array) cuts = NULL;
    VXSI_OWNED(vxs_array) offcuts = NULL;
    VXSI_OWNED(vxs_array) backs = NULL;
    vxsi_cut_faces_args args = {0};
    VXSI_TRY(find_cuts(work, only_exact, &cuts));
    VXSI_TRY(vxsi_run_expanding(LAUNCH(list_offcuts), &args.added, sizeof(vxsi_corner_triple),
                                &offcuts));
    *changed = vxsi_array_count(offcuts) > 0;
    if (!*changed) {
        return VXS_OK;
    }
    if (work->two_sided) {
        args = (vxsi_cut_faces_args){0};
        VXSI_TRY(vxsi_run_expanding(LAUNCH(list_offcut_backs), &args.added, 1, &backs));
        VXSI_TRY(append(&work->two_sided, backs));
    }
    args = (vxsi_cut_faces_args){0};
    VXSI_TRY(vxsi_run(LAUNCH(cut_faces)));
    VXSI_TRY(append(&work->connected->corners, offcuts));
    return vxsi_pair_edges(work->connected);
}

vxs_status vxsi_stitch_cracks(vxsi_repair *work, bool only_exact, bool *changed)
{
    const uint64_t *flawed =
        work->connected->edge_counts + (only_exact ? VXSI_UNBALANCED_EDGES : VXSI_OPEN_EDGES);
    bool cut = true;
    *changed = false;
    for (int round = 0; round < MOST_ROUNDS && cut && *flawed; round++) {
        VXSI_TRY(run_round(work, only_exact, &cut));
        *changed |= cut;
    }
    return VXS_OK;
}
