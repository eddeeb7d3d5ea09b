/* Makes a mesh's faces bound the solid that its author meant, so that their winding number is 1
 * within a part and 0 in a cavity. It drops copies of faces (copies.c), closes cracks (cracks.c,
 * stitch.c), and orients patches (orient.c) and shells (nest.c). A mesh of one patch skips most of
 * that. The first device does all of it. */
#include "ops/trimesh/repair.h"

static bool is_one_patch(const vxsi_repair *work)
{
    return vxsi_array_count(work->patches.groups) <= 1;
}

static bool is_open(const vxsi_repair *work)
{
    return work->connected->edge_counts[VXSI_OPEN_EDGES] > 0;
}

static vxs_status regroup(vxsi_repair *work, bool across_cracks)
{
    VXSI_OWNED(vxsi_rim) rim = NULL;
    VXSI_TRY(across_cracks && is_open(work) ? vxsi_rim_create(work, false, &rim) : VXS_OK);
    VXSI_TRY(vxsi_group_patches(work, rim));
    VXSI_TRY(work->connected->edge_counts[VXSI_MISORIENTED_EDGES] ? vxsi_follow_majority(work)
                                                                  : VXS_OK);
    return is_one_patch(work) ? VXS_OK : vxsi_group_shells(work, rim);
}

static vxs_status drop_copies(vxsi_repair *work, bool of_larger, bool *changed)
{
    uint64_t before = work->dropped_faces;
    if (!is_one_patch(work)) {
        VXSI_TRY(work->bvh ? VXS_OK
                           : vxsi_connected_bvh(work->connected, work->morton, &work->bvh));
        VXSI_TRY(vxsi_drop_copies(work, of_larger));
    }
    *changed = work->dropped_faces > before;
    return *changed ? vxsi_pair_edges(work->connected) : VXS_OK;
}

static vxs_status weld_cracks(vxsi_repair *work, bool *changed)
{
    bool welded = false;
    VXSI_TRY(is_open(work) ? vxsi_weld_cracks(work, &welded) : VXS_OK);
    *changed |= welded;
    return welded ? vxsi_pair_edges(work->connected) : VXS_OK;
}

/* Sides that match are welded first, so that only the others are cut. */
static vxs_status close_cracks(vxsi_repair *work, bool *changed)
{
    bool stitched = false;
    *changed = false;
    VXSI_TRY(weld_cracks(work, changed));
    VXSI_TRY(vxsi_stitch_cracks(work, false, &stitched));
    VXSI_TRY(stitched ? weld_cracks(work, changed) : VXS_OK);
    *changed |= stitched;
    work->is_stitched |= stitched;
    if (*changed) {
        vxsi_bvh_release(work->bvh);
        work->bvh = NULL;
    }
    return VXS_OK;
}

/* A mesh that has no flaw but T-junctions is closed once those are stitched. Of the rest, copies go
 * first, since they would leave a crack's sides no clear match. Closing the cracks may
 * show more of them, and dropping those may open more cracks. */
static vxs_status find_patches(vxsi_repair *work)
{
    bool dropped = false;
    bool welded = false;
    bool stitched = false;
    VXSI_TRY(vxsi_stitch_cracks(work, true, &stitched));
    VXSI_TRY(regroup(work, false));
    VXSI_TRY(drop_copies(work, false, &dropped));
    work->is_stitched = stitched;
    bool is_unsettled = dropped || work->connected->edge_counts[VXSI_UNBALANCED_EDGES];
    for (int round = 0; is_unsettled; round++) {
        VXSI_TRY(close_cracks(work, &welded));
        VXSI_TRY(dropped || welded || !is_one_patch(work) ? regroup(work, true) : VXS_OK);
        VXSI_TRY(round < 2 ? drop_copies(work, true, &dropped) : VXS_OK);
        is_unsettled = dropped && round < 2;
    }
    return is_one_patch(work) || work->bvh
               ? VXS_OK
               : vxsi_connected_bvh(work->connected, work->morton, &work->bvh);
}

static vxs_status find_shells(vxsi_repair *work)
{
    if (is_one_patch(work)) {
        vxs_array *numbers = vxsi_array_retain(work->patches.numbers);
        vxs_array *groups = vxsi_array_retain(work->patches.groups);
        vxsi_array_replace(&work->shells.numbers, &numbers);
        vxsi_array_replace(&work->shells.groups, &groups);
        return VXS_OK;
    }
    if (vxsi_array_count(work->shells.groups) == vxsi_array_count(work->patches.groups)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_vote_on_patches(work));
    return vxsi_sum_shells_again(work);
}

/* Adds the backs of sheets and the repeats of cavities, if there may be any. */
static vxs_status add_faces(vxsi_repair *work, bool *added)
{
    VXSI_OWNED(vxs_array) backs = NULL;
    VXSI_OWNED(vxs_array) repeats = NULL;
    VXSI_OWNED(vxs_array) corners = NULL;
    VXSI_TRY(work->dropped_faces ? vxsi_list_backs(work, &backs) : VXS_OK);
    VXSI_TRY(work->cavity_depths > 1 ? vxsi_repeat_cavities(work, &repeats) : VXS_OK);
    vxs_array *parts[] = {work->connected->corners, backs ? backs : repeats, repeats};
    *added = backs || repeats;
    if (*added) {
        VXSI_TRY(vxsi_array_join(parts, backs && repeats ? 3 : 2, &corners));
        vxsi_array_replace(&work->connected->corners, &corners);
    }
    return VXS_OK;
}

static vxs_status repair(vxsi_repair *work, vxs_fill fill, vxsi_repaired *result)
{
    bool added = false;
    VXSI_TRY(find_patches(work));
    VXSI_TRY(find_shells(work));
    VXSI_TRY(vxsi_nest_shells(work, fill, result));
    VXSI_TRY(add_faces(work, &added));
    result->contact = is_one_patch(work) && work->widest_crack == 0
                          ? VXSI_TOUCH
                          : fmax(vxsi_drift(work), VXSI_COINCIDENT);
    result->has_cavities = work->cavity_depths > 0;
    result->had_copies = work->dropped_faces > 0;
    if (work->turned_faces || added) {
        return vxsi_pair_edges(work->connected);
    }
    VXSI_MOVE(result->bvh, work->bvh);
    return VXS_OK;
}

vxs_status vxsi_repair_mesh(vxsi_connected *connected, vxsi_morton_grid morton, vxs_fill fill,
                            vxsi_repaired *result)
{
    vxsi_repair work = {.connected = connected, .morton = morton};
    vxs_status status = repair(&work, fill, result);
    vxs_array *arrays[] = {work.mates,           work.turned,         work.two_sided,
                           work.patches.numbers, work.patches.groups, work.shells.numbers,
                           work.shells.groups,   work.on_cracks};
    for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
        vxs_array_release(arrays[i]);
    }
    vxsi_bvh_release(work.bvh);
    return status;
}
