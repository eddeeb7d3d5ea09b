/* Gathers faces into patches and shells by union-find, and sums up each group. A group's number
 * follows its first face and its sums are integers, so the order of the unions never matters. */
#include "device/collective.h"
#include "ops/trimesh/groups_kernels.h"
#include "ops/trimesh/repair.h"

static void uses_groups(vxsi_launch *launch, vxsi_group_view *member, const vxsi_groups *groups)
{
    vxsi_reads(launch, &member->numbers, groups->numbers);
    vxsi_writes(launch, &member->groups, groups->groups);
}

void vxsi_uses_repair(vxsi_launch *launch, vxsi_repair_view *member, const vxsi_repair *work)
{
    member->per_area = 0x1p61 / fmax(work->connected->area, 1);
    vxsi_reads_welded(launch, &member->welded, work->connected);
    uses_groups(launch, &member->patches, &work->patches);
    uses_groups(launch, &member->shells, &work->shells);
    vxsi_writes(launch, &member->turned, work->turned);
}

/* A union-find with two members for each face. */
static vxs_status create_links(const vxsi_repair *work, vxs_array **links)
{
    return vxsi_array_create_zeroed(work->connected->devices, work->connected->corners->shares,
                                    2 * sizeof(uint32_t), links);
}

static vxs_status find_mates(vxsi_repair *work)
{
    const vxsi_connected *connected = work->connected;
    VXSI_OWNED(vxs_array) mates = NULL;
    VXSI_OWNED(vxs_array) turned = NULL;
    VXSI_TRY(
        vxsi_array_create(connected->devices, connected->slots->shares, sizeof(uint32_t), &mates));
    VXSI_TRY(vxsi_array_create(connected->devices, connected->corners->shares, 1, &turned));
    vxsi_array_replace(&work->mates, &mates);
    vxsi_array_replace(&work->turned, &turned);
    vxsi_find_mates_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(find_mates, &args, work->mates);
    vxsi_reads_welded(&launch, &args.welded, connected);
    vxsi_reads_edges(&launch, &args.edges, connected);
    vxsi_writes(&launch, &args.mates, work->mates);
    return vxsi_run(&launch);
}

static vxs_status number_groups(const vxsi_repair *work, vxs_array *links, vxs_array *turned,
                                vxsi_groups *groups)
{
    vxs_device_mesh *devices = links->devices;
    VXSI_OWNED(vxs_array) numbers = NULL;
    VXSI_OWNED(vxs_array) roots = NULL;
    VXSI_OWNED(vxs_array) list = NULL;
    VXSI_TRY(vxsi_array_create(devices, links->shares, sizeof(uint32_t), &numbers));
    VXSI_TRY(vxsi_array_create(devices, links->shares, sizeof(uint64_t), &roots));
    vxsi_find_roots_args find = {0};
    vxsi_launch finding = VXSI_ARRAY_LAUNCH(find_roots, &find, numbers);
    vxsi_reads(&finding, &find.mates, work->mates);
    vxsi_writes(&finding, &find.links, links);
    vxsi_writes(&finding, &find.numbers, numbers);
    vxsi_writes(&finding, &find.roots, roots);
    vxsi_writes(&finding, &find.turned, turned);
    VXSI_TRY(vxsi_run(&finding));

    VXSI_FREED vxsi_share_table *count = NULL;
    VXSI_TRY(vxsi_prefix_sum(roots, &count));
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_of(count), sizeof(vxsi_group), &list));
    vxsi_number_groups_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(number_groups, &args, numbers);
    vxsi_reads(&launch, &args.roots, roots);
    vxsi_writes(&launch, &args.numbers, numbers);
    vxsi_writes(&launch, &args.groups, list);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(&groups->numbers, &numbers);
    vxsi_array_replace(&groups->groups, &list);
    return VXS_OK;
}

static vxs_status sum_groups(const vxsi_repair *work, bool of_shells)
{
    vxsi_sum_groups_args args = {.of_shells = of_shells,
                                 .face_count = vxsi_array_count(work->turned)};
    vxsi_launch launch =
        VXSI_LAUNCH(sum_groups, &args, work->connected->devices,
                    vxsi_shares_leader(vxsi_divide_up(args.face_count, VXSI_SUMMED_FACES)));
    vxsi_uses_repair(&launch, &args.mesh, work);
    vxsi_reads(&launch, &args.mates, work->mates);
    return vxsi_run(&launch);
}

static vxs_status join_patches(const vxsi_repair *work, vxs_array **links)
{
    VXSI_OWNED(vxs_array) fresh = NULL;
    VXSI_TRY(create_links(work, &fresh));
    vxsi_array_replace(links, &fresh);
    vxsi_join_patches_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(join_patches, &args, work->mates);
    vxsi_reads(&launch, &args.mates, work->mates);
    vxsi_writes(&launch, &args.links, *links);
    return vxsi_run(&launch);
}

static vxs_status untwist_patches(const vxsi_repair *work, vxs_array **links)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(work->connected->devices, 1, 0, &reduction));
    vxsi_untwist_patches_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(untwist_patches, &args, work->mates);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.corners, work->connected->corners);
    vxsi_reads(&launch, &args.on_cracks, work->on_cracks);
    vxsi_writes(&launch, &args.links, *links);
    vxsi_writes(&launch, &args.mates, work->mates);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t parted = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &parted));
    return parted ? join_patches(work, links) : VXS_OK;
}

vxs_status vxsi_group_patches(vxsi_repair *work, const vxsi_rim *rim)
{
    VXSI_OWNED(vxs_array) links = NULL;
    work->turned_faces = 0;
    VXSI_TRY(find_mates(work));
    VXSI_TRY(vxsi_part_at_junctions(work, rim));
    VXSI_TRY(join_patches(work, &links));
    VXSI_TRY(work->on_cracks ? untwist_patches(work, &links) : VXS_OK);
    VXSI_TRY(number_groups(work, links, work->turned, &work->patches));
    return sum_groups(work, false);
}

vxs_status vxsi_group_shells(vxsi_repair *work, const vxsi_rim *rim)
{
    const vxsi_connected *connected = work->connected;
    VXSI_OWNED(vxs_array) edge_faces = NULL;
    VXSI_OWNED(vxs_array) links = NULL;
    VXSI_TRY(create_links(work, &links));
    VXSI_TRY(rim ? vxsi_join_across_cracks(rim, links) : VXS_OK);
    VXSI_TRY(vxsi_follow_junctions(work, links));
    VXSI_TRY(vxsi_array_create_zeroed(connected->devices, connected->table->shares,
                                      sizeof(uint32_t), &edge_faces));
    vxsi_join_shells_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(join_shells, &args, work->turned);
    vxsi_reads(&launch, &args.mates, work->mates);
    vxsi_reads(&launch, &args.slots, connected->slots);
    vxsi_writes(&launch, &args.edge_faces, edge_faces);
    uses_groups(&launch, &args.patches, &work->patches);
    vxsi_writes(&launch, &args.links, links);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(number_groups(work, links, NULL, &work->shells));
    return sum_groups(work, true);
}

vxs_status vxsi_sum_shells_again(vxsi_repair *work)
{
    vxsi_clear_groups_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(clear_groups, &args, work->shells.groups);
    vxsi_writes(&launch, &args.groups, work->shells.groups);
    VXSI_TRY(vxsi_run(&launch));
    return sum_groups(work, true);
}

vxs_status vxsi_apply_to_groups(vxsi_repair *work, const vxsi_groups *groups)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(work->connected->devices, 2, 0, &reduction));
    vxsi_apply_to_faces_args faces = {0};
    vxsi_launch over_faces = VXSI_ARRAY_LAUNCH(apply_to_faces, &faces, work->turned);
    vxsi_reduces(&over_faces, &faces.totals, reduction);
    uses_groups(&over_faces, &faces.view, groups);
    vxsi_writes(&over_faces, &faces.turned, work->turned);
    vxsi_writes(&over_faces, &faces.corners, work->connected->corners);
    VXSI_TRY(vxsi_run(&over_faces));

    vxsi_apply_to_groups_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(apply_to_groups, &args, groups->groups);
    vxsi_writes(&launch, &args.groups, groups->groups);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t sums[2];
    VXSI_TRY(vxsi_reduction_end(reduction, sums));
    work->turned_faces = sums[0];
    work->dropped_faces += sums[1];
    return VXS_OK;
}
