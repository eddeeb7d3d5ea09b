/* Makes faces that coincide count once, whatever their direction or triangulation. Each face looks
 * in the BVH for a face of another patch that passes through its centre. A patch is a copy if all
 * its faces find one in an earlier patch of the same size, so the first stays, with its direction.
 */
#include "device/collective.h"
#include "ops/trimesh/copies_kernels.h"
#include "ops/trimesh/repair.h"

static vxs_status find_lone_patches(const vxsi_repair *work, bool of_larger)
{
    vxs_array *patches = work->patches.groups;
    VXSI_OWNED(vxs_array) counts = NULL;
    VXSI_TRY(vxsi_hash_table_create(patches->devices,
                                    VXSI_MIN(128 * vxsi_array_count(patches), 1U << 22),
                                    sizeof(uint64_t), &counts));
    vxsi_hash_patches_args args = {.last_slot = vxsi_array_count(counts) - 1,
                                   .spares_unbalanced = of_larger};
    vxsi_launch launches[] = {
        VXSI_LAUNCH(hash_patches, &args, patches->devices, vxsi_shares_times(&patches->shares, 8)),
        VXSI_ARRAY_LAUNCH(find_lone_patches, &args, patches)};
    for (size_t i = 0; i < VXSI_COUNT_OF(launches); i++) {
        vxsi_writes(&launches[i], &args.patches, patches);
        vxsi_writes(&launches[i], &args.counts, counts);
        VXSI_TRY(vxsi_run(&launches[i]));
    }
    return VXS_OK;
}

static vxs_status find_copies(vxsi_repair *work, bool of_larger)
{
    vxs_device_mesh *devices = work->turned->devices;
    VXSI_OWNED(vxs_array) backed = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, work->turned->shares, 1, &backed));
    vxsi_find_copies_args args = {.of_larger = of_larger, .widest_crack = work->widest_crack};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(find_copies, &args, backed);
    vxsi_uses_repair(&launch, &args.mesh, work);
    vxsi_reads_bvh(&launch, &args.bvh, work->bvh);
    vxsi_writes(&launch, &args.backed, backed);
    VXSI_TRY(vxsi_run(&launch));

    VXSI_TRY(work->two_sided
                 ? VXS_OK
                 : vxsi_array_create_zeroed(devices, backed->shares, 1, &work->two_sided));
    vxsi_note_two_sided_args note = {0};
    vxsi_launch noting = VXSI_ARRAY_LAUNCH(note_two_sided, &note, backed);
    vxsi_uses_repair(&noting, &note.mesh, work);
    vxsi_reads_bvh(&noting, &note.bvh, work->bvh);
    vxsi_reads(&noting, &note.backed, backed);
    vxsi_writes(&noting, &note.two_sided, work->two_sided);
    return vxsi_run(&noting);
}

vxs_status vxsi_drop_copies(vxsi_repair *work, bool of_larger)
{
    VXSI_TRY(find_lone_patches(work, of_larger));
    VXSI_TRY(find_copies(work, of_larger));
    vxsi_choose_copies_args args = {0};
    vxsi_launch launches[] = {VXSI_ARRAY_LAUNCH(flag_single_shells, &args, work->patches.groups),
                              VXSI_ARRAY_LAUNCH(choose_copies, &args, work->patches.groups)};
    for (size_t i = 0; i < VXSI_COUNT_OF(launches); i++) {
        vxsi_uses_repair(&launches[i], &args.mesh, work);
        VXSI_TRY(vxsi_run(&launches[i]));
    }
    return vxsi_apply_to_groups(work, &work->patches);
}

vxs_status vxsi_list_backs(vxsi_repair *work, vxs_array **faces)
{
    /* A curved sheet may be the lid of a hole, as an eye is of a head. */
    vxsi_list_backs_args args = {.least_flatness = work->has_holes ? 0.8 : VXSI_SHEET_FLATNESS};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(list_backs, &args, work->two_sided);
    vxsi_uses_repair(&launch, &args.mesh, work);
    vxsi_reads(&launch, &args.two_sided, work->two_sided);
    return vxsi_run_expanding(&launch, &args.faces, sizeof(vxsi_corner_triple), faces);
}
