/* Most solids are smooth almost everywhere, and there a distance needs no search. A cubic is fitted
 * to each leaf, and compared with every voxel of the leaf's block: the leaf and the 3 voxels around
 * it, which hold all the surface that its band can see. If the two agree, and the cubic bends too
 * little to fold back, two or three Newton steps find each voxel's closest point on it. The other
 * leaves are rough, and get the general search.
 *
 * Nothing may depend on whether a cell far from the surface is a leaf or a tile, since that is up
 * to the intervals. So a leaf whose block has one sign is empty, whatever its cubic says. */
#include "ops/arithmetic/smooth.h"

#include "device/collective.h"
#include "field/distance/distance.h"
#include "field/hops.h"
#include "ops/arithmetic/smooth_kernels.h"

/* In a thinner band, a model's error could put a voxel beside the surface outside it. */
bool vxsi_models_serve(double band)
{
    return band >= 1.25 && band <= VXSI_IMPLICIT_REACH;
}

static vxs_status fit(const vxs_grid *grid, vxs_array **models)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_TRY(
        vxsi_array_create(topology->devices, topology->leaves, sizeof(vxsi_leaf_model), models));
    vxsi_fit_leaves_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(fit_leaves, &args, topology);
    vxsi_reads(&launch, &args.leaves, grid->channels[0].leaves);
    vxsi_writes(&launch, &args.models, *models);
    return vxsi_run(&launch);
}

static vxs_status judge(const vxs_grid *grid, vxs_box domain, vxs_box box, vxs_array *models,
                        vxs_array **rough, uint64_t totals[VXSI_JUDGED_TOTALS])
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, rough));
    VXSI_TRY(vxsi_reduction_begin(topology->devices, VXSI_JUDGED_TOTALS, 0, &reduction));
    vxsi_judge_leaves_args args = {.box = box, .domain = domain};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(judge_leaves, &args, topology);
    vxsi_reads_channel(&launch, &args.values, grid->channels[0],
                       vxsi_reach_neighbours(&launch, topology));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.models, models);
    vxsi_writes(&launch, &args.rough, *rough);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, totals);
}

/* The search studies the active voxels, so only those near a rough leaf stay so. */
static vxs_status measure_rough(vxs_grid *grid, const vxs_array *rough)
{
    vxsi_activate_near_args args = {.most_hops = 2};
    VXSI_OWNED(vxs_array) hops = NULL;
    VXSI_TRY(vxsi_count_hops(grid->topology, rough, (uint32_t)args.most_hops, &hops));
    vxsi_launch launch = VXSI_LEAF_LAUNCH(activate_near, &args, grid->topology);
    vxsi_reads(&launch, &args.hops, hops);
    vxsi_writes(&launch, &args.masks, grid->topology->masks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_band_measure_flagged(grid, hops);
}

static vxs_status measure_smooth(vxs_grid *grid, const vxs_array *models, const vxs_array *rough)
{
    vxsi_model_distances_args args = {.units = vxsi_band_units_of(grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(model_distances, &args, grid->topology);
    vxsi_reads(&launch, &args.models, models);
    vxsi_reads(&launch, &args.rough, rough);
    vxsi_writes(&launch, &args.leaves, grid->channels[0].leaves);
    return vxsi_run(&launch);
}

vxs_status vxsi_measure_by_models(vxs_grid **grid, vxs_box domain, vxs_box box,
                                  vxsi_overhang *overhang)
{
    VXSI_OWNED(vxs_array) models = NULL;
    VXSI_OWNED(vxs_array) rough = NULL;
    uint64_t totals[VXSI_JUDGED_TOTALS];
    VXSI_TRY(fit(*grid, &models));
    VXSI_TRY(judge(*grid, domain, box, models, &rough, totals));
    *overhang = totals[VXSI_OPEN_LEAVES]    ? VXSI_OVERHANGS
                : totals[VXSI_OUTER_LEAVES] ? VXSI_MAY_OVERHANG
                                            : VXSI_NO_OVERHANG;
    /* Both work in place, and the search needs the values of the smooth leaves too. */
    VXSI_TRY(totals[VXSI_ROUGH_LEAVES] ? measure_rough(*grid, rough) : VXS_OK);
    VXSI_TRY(measure_smooth(*grid, models, rough));
    return vxsi_band_prune(grid, true);
}
