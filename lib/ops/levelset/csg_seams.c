/* Mends the seams of sharp CSG. Where two surfaces coincide on a plane of voxels, they leave a gap
 * or a film with no thickness, which is welded. The values around it would still describe it, so
 * the distances there are measured again, in a patch of the nearby leaves that is cut out and
 * pasted back. Each repair runs only if some leaf has asked for it. */
#include "device/collective.h"
#include "field/distance/raise.h"
#include "field/hops.h"
#include "field/redistance.h"
#include "grid/collapse.h"
#include "ops/levelset/csg.h"
#include "ops/levelset/csg_seams_kernels.h"

/* In voxels. Surfaces closer than the first coincide, and leave no solid or gap between them. */
static const double FILM_THICKNESS = 0.02;
static const double ROUNDING = 1e-4;

/* Deciding and writing are two launches, since a device reads its neighbours' leaves to decide. */
static vxs_status weld(vxs_grid *grid, const vxs_array *zeros, float epsilon)
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) welds = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxsi_welds), &welds));
    vxsi_find_welds_args find = {.epsilon = epsilon};
    vxsi_launch finding = VXSI_LEAF_LAUNCH(find_welds, &find, topology);
    vxsi_reads_channel(&finding, &find.values, grid->channels[0],
                       vxsi_reach_neighbours(&finding, topology));
    vxsi_reads(&finding, &find.neighbours, topology->neighbours);
    vxsi_reads(&finding, &find.zeros, zeros);
    vxsi_writes(&finding, &find.welds, welds);
    VXSI_TRY(vxsi_run(&finding));

    vxsi_apply_welds_args apply = {.epsilon = epsilon};
    vxsi_launch applying = VXSI_LEAF_LAUNCH(apply_welds, &apply, topology);
    vxsi_reads(&applying, &apply.zeros, zeros);
    vxsi_reads(&applying, &apply.welds, welds);
    vxsi_writes(&applying, &apply.leaves, grid->channels[0].leaves);
    return vxsi_run(&applying);
}

static vxsi_side side_of_films(vxs_csg operation)
{
    return operation == VXS_CSG_XOR     ? VXSI_BOTH_SIDES
           : operation == VXS_CSG_UNION ? VXSI_INSIDE
                                        : VXSI_OUTSIDE;
}

/* A result in the making. Its leaves and masks are written in place. */
typedef struct draft {
    vxs_grid *grid;
    vxs_array *leaf_marks, *films, *zeros;
    uint64_t sums[VXSI_CSG_SUMS];
} draft;

static void release_draft(const draft *work)
{
    vxs_grid_release(work->grid);
    vxs_array_release(work->leaf_marks);
    vxs_array_release(work->films);
    vxs_array_release(work->zeros);
}

static vxs_status begin_draft(const vxs_grid *model, vxsi_topology *topology, draft *work)
{
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &work->leaf_marks));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &work->films));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &work->zeros));
    VXSI_TRY(vxsi_grid_derive(model, topology, &work->grid));
    VXSI_TRY(vxsi_grid_create_leaves(work->grid));
    return vxsi_grid_create_tiles(work->grid, NULL);
}

static vxs_status write_leaves(vxsi_launch *launch, vxsi_csg_output *member, draft *work)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(launch->devices, VXSI_CSG_SUMS, 0, &reduction));
    member->film = (float)(FILM_THICKNESS * vxsi_voxel_of(work->grid));
    member->epsilon = (float)(ROUNDING * vxsi_voxel_of(work->grid));
    vxsi_reduces(launch, &member->totals, reduction);
    vxsi_writes(launch, &member->leaves, work->grid->channels[0].leaves);
    vxsi_writes(launch, &member->masks, work->grid->topology->masks);
    vxsi_writes(launch, &member->leaf_marks, work->leaf_marks);
    vxsi_writes(launch, &member->films, work->films);
    vxsi_writes(launch, &member->zeros, work->zeros);
    VXSI_TRY(vxsi_run(launch));
    return vxsi_reduction_end(reduction, work->sums);
}

static vxs_status cut_patch(const vxs_grid *grid, const vxs_array *hops, uint32_t most_hops,
                            vxs_grid **patch)
{
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_TRY(vxsi_array_create(hops->devices, hops->shares, 1, &leaf_marks));
    vxsi_choose_patch_args args = {.most_hops = most_hops};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(choose_patch, &args, hops);
    vxsi_reads(&launch, &args.hops, hops);
    vxsi_writes(&launch, &args.leaf_marks, leaf_marks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_grid_collapse(grid, leaf_marks, patch);
}

static vxs_status flag_patch(const vxsi_topology *whole, const vxs_array *hops,
                             vxsi_topology *patch, vxs_array **films)
{
    VXSI_TRY(vxsi_array_create(patch->devices, patch->leaves, 1, films));
    vxsi_flag_patch_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(flag_patch, &args, patch);
    vxsi_reads_index(&launch, &args.whole, whole);
    vxsi_reads_span(&launch, &args.hops, hops,
                    vxsi_reach_around(&launch, patch, whole, (vxs_coord){0}).plan);
    vxsi_reads(&launch, &args.origins, patch->origins);
    vxsi_writes(&launch, &args.films, *films);
    return vxsi_run(&launch);
}

static vxs_status paste_patch(const vxs_grid *patch, const vxs_array *hops, draft *work)
{
    vxsi_topology *whole = work->grid->topology;
    vxsi_paste_patch_args args = {.most_hops = vxsi_raised_hops(patch),
                                  .background = vxsi_background_of(patch)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(paste_patch, &args, whole);
    vxsi_reads_index(&launch, &args.index, patch->topology);
    vxsi_reads_channel(&launch, &args.patch, patch->channels[0],
                       vxsi_reach_around(&launch, whole, patch->topology, (vxs_coord){0}));
    vxsi_reads(&launch, &args.origins, whole->origins);
    vxsi_reads(&launch, &args.hops, hops);
    return write_leaves(&launch, &args.out, work);
}

static vxs_status erase_films(draft *work, vxsi_side side)
{
    uint32_t read_hops = 2 * vxsi_raised_hops(work->grid) + 1;
    VXSI_OWNED(vxs_array) hops = NULL;
    VXSI_OWNED(vxs_array) films = NULL;
    VXSI_OWNED(vxs_grid) patch = NULL;
    VXSI_TRY(vxsi_count_hops(work->grid->topology, work->films, read_hops, &hops));
    VXSI_TRY(cut_patch(work->grid, hops, read_hops, &patch));
    VXSI_TRY(flag_patch(work->grid->topology, hops, patch->topology, &films));
    VXSI_TRY(vxsi_band_erase_films(&patch, side, films));
    return paste_patch(patch, hops, work);
}

vxs_status vxsi_run_csg(vxsi_launch *launch, vxsi_csg_output *member, const vxs_grid *model,
                        vxsi_topology *topology, vxs_csg operation, vxs_grid **result)
{
    __attribute__((cleanup(release_draft))) draft work = {0};
    const uint64_t *sums = work.sums;
    VXSI_TRY(begin_draft(model, topology, &work));
    VXSI_TRY(write_leaves(launch, member, &work));
    VXSI_TRY(sums[VXSI_ZERO_LEAVES] ? weld(work.grid, work.zeros, member->epsilon) : VXS_OK);
    VXSI_TRY(sums[VXSI_FILM_LEAVES] ? erase_films(&work, side_of_films(operation)) : VXS_OK);
    VXSI_TRY(sums[VXSI_EMPTY_LEAVES] ? vxsi_band_drop_leaves(&work.grid, work.leaf_marks) : VXS_OK);
    VXSI_MOVE(*result, work.grid);
    return operation == VXS_CSG_UNION ? VXS_OK : vxsi_band_clear_if_consumed(result);
}
