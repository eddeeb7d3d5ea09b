/* Finds the exposed parts of faces that cross each other or a hole's cap: those that bound the
 * solid. The grid bounds the work. Each leaf clips the faces to its own cube, and skips cubes that
 * lie within two or more parts. The first few faces that cross such a facet divide it into cells,
 * and a cell is kept if the winding number is inside on just one side of it. A facet that more
 * faces cross is split with its cube, but never below a voxel. In a leaf that dozens of faces pass
 * through, only those nearest to voxels outside become facets, so the cost does not grow with their
 * square.
 *
 * A leaf's result depends only on the voxels around it and on the BVH, so not on the split. */
#include "device/collective.h"
#include "field/grow.h"
#include "field/redistance.h"
#include "ops/trimesh/exposed_kernels.h"
#include "ops/trimesh/judge_kernels.h"
#include "ops/trimesh/solid.h"

enum { CUBE_SIZES = 4 };

typedef struct exposure {
    const vxsi_solid_mesh *solid;
    const vxs_grid *sides;
    const vxs_array *hops;
    vxs_array *near_shallow, *near_sides[2];
    vxs_array *kept[CUBE_SIZES]; /* on the leader */
} exposure;

static void reads_view(vxsi_launch *launch, vxsi_facet_view *member, const exposure *work)
{
    vxsi_reads_bvh(launch, &member->bvh, work->solid->bvh);
    vxsi_reads(launch, &member->origins, work->sides->topology->origins);
    vxsi_reads(launch, &member->near_sides[0], work->near_sides[0]);
    vxsi_reads(launch, &member->near_sides[1], work->near_sides[1]);
    vxsi_reads(launch, &member->near_shallow, work->near_shallow);
}

static vxs_status find_beside(vxsi_topology *topology, const vxs_array *masks, int32_t radius,
                              vxs_array **beside)
{
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), beside));
    return vxsi_dilate_masks(topology, masks, (vxsi_growth){{radius, radius, radius}, 3, false},
                             false, *beside);
}

static vxs_status find_neighbourhoods(exposure *work)
{
    vxsi_topology *topology = work->sides->topology;
    VXSI_OWNED(vxs_array) shallow = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &shallow));
    vxsi_find_shallow_voxels_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_shallow_voxels, &args, topology);
    vxsi_reads(&launch, &args.sides, work->sides->channels[0].leaves);
    vxsi_writes(&launch, &args.masks, shallow);
    VXSI_TRY(vxsi_run(&launch));
    for (vxsi_side side = VXSI_OUTSIDE; side <= VXSI_INSIDE; side++) {
        VXSI_OWNED(vxs_array) masks = NULL;
        VXSI_TRY(vxsi_band_side(work->sides, side, &masks));
        VXSI_TRY(
            find_beside(topology, masks, side == VXSI_INSIDE ? 2 : 1, &work->near_sides[side]));
    }
    return find_beside(topology, shallow, 1, &work->near_shallow);
}

static vxs_status list_facets(const exposure *work, uint32_t most_hops, vxs_array **facets)
{
    const vxsi_topology *topology = work->sides->topology;
    VXSI_OWNED(vxs_array) crowded = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &crowded));
    vxsi_list_facets_args args = {.most_hops = most_hops};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(list_facets, &args, topology);
    vxsi_writes(&launch, &args.crowded, crowded);
    reads_view(&launch, &args.view, work);
    vxsi_reads(&launch, &args.hops, work->hops);
    return vxsi_run_expanding(&launch, &args.facets, sizeof(vxsi_facet), facets);
}

static vxs_status judge(const exposure *work, const vxs_array *facets, vxs_array *sheets,
                        vxs_array **verdicts)
{
    VXSI_TRY(vxsi_array_create(facets->devices, facets->shares, sizeof(vxsi_verdict), verdicts));
    vxsi_judge_facets_args args = {.rule = work->solid->rule,
                                   .contact = work->solid->contact,
                                   .is_open = work->solid->boundary != NULL};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(judge_facets, &args, facets);
    reads_view(&launch, &args.view, work);
    vxsi_reads(&launch, &args.facets, facets);
    vxsi_reads(&launch, &args.sides, work->sides->channels[0].leaves);
    vxsi_topology *topology = work->sides->topology;
    vxsi_reads_channel(&launch, &args.all_sides, work->sides->channels[0],
                       vxsi_reach_neighbours(&launch, topology));
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_reads(&launch, &args.hops, work->hops);
    vxsi_writes(&launch, &args.verdicts, *verdicts);
    vxsi_writes(&launch, &args.sheets, sheets);
    return vxsi_run(&launch);
}

static vxs_status use_verdicts(const exposure *work, vxsi_launch *launch, const vxs_array *facets,
                               const vxs_array *verdicts, size_t size, vxs_array **result)
{
    vxsi_use_verdicts_args *args = launch->args;
    reads_view(launch, &args->view, work);
    vxsi_reads(launch, &args->facets, facets);
    vxsi_reads(launch, &args->verdicts, verdicts);
    return vxsi_run_expanding(launch, &args->result, size, result);
}

/* Replaces the facets with the parts of those that are split. */
static vxs_status run_round(const exposure *work, vxs_array **facets, vxs_array *sheets,
                            vxs_array **kept)
{
    VXSI_OWNED(vxs_array) verdicts = NULL;
    VXSI_OWNED(vxs_array) faces = NULL;
    VXSI_OWNED(vxs_array) parts = NULL;
    VXSI_TRY(vxsi_progress_report(work->solid->progress, 0.5));
    VXSI_TRY(judge(work, *facets, sheets, &verdicts));
    vxsi_use_verdicts_args args[2] = {0};
    vxsi_launch listing = VXSI_ARRAY_LAUNCH(list_exposed, &args[0], verdicts);
    VXSI_TRY(use_verdicts(work, &listing, *facets, verdicts, sizeof(vxsi_face), &faces));
    VXSI_TRY(vxsi_array_gather(faces, kept));
    vxsi_launch splitting = VXSI_ARRAY_LAUNCH(split_facets, &args[1], verdicts);
    VXSI_TRY(use_verdicts(work, &splitting, *facets, verdicts, sizeof(vxsi_facet), &parts));
    vxsi_array_replace(facets, &parts);
    return VXS_OK;
}

static vxs_status find_exposed(exposure *work, uint32_t most_hops, vxs_array **faces,
                               vxs_array **sheets)
{
    const vxsi_topology *topology = work->sides->topology;
    VXSI_OWNED(vxs_array) facets = NULL;
    VXSI_TRY(
        vxsi_array_create_zeroed(topology->devices, topology->leaves, sizeof(vxs_mask), sheets));
    VXSI_TRY(find_neighbourhoods(work));
    VXSI_TRY(list_facets(work, most_hops, &facets));
    size_t rounds = 0;
    do {
        VXSI_TRY(run_round(work, &facets, *sheets, &work->kept[rounds++]));
    } while (vxsi_array_count(facets));
    return vxsi_array_join(work->kept, rounds, faces);
}

vxs_status vxsi_find_exposed_faces(const vxsi_solid_mesh *solid, const vxs_grid *sides,
                                   const vxs_array *hops, uint32_t most_hops, vxs_array **faces,
                                   vxs_array **sheets)
{
    exposure work = {.solid = solid, .sides = sides, .hops = hops};
    vxs_status status = find_exposed(&work, most_hops, faces, sheets);
    vxs_array_release(work.near_shallow);
    vxs_array_release(work.near_sides[0]);
    vxs_array_release(work.near_sides[1]);
    for (size_t i = 0; i < CUBE_SIZES; i++) {
        vxs_array_release(work.kept[i]);
    }
    return status;
}
