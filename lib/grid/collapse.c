#include "grid/collapse.h"

#include "device/collective.h"
#include "grid/carry.h"
#include "grid/collapse_kernels.h"

typedef struct judged {
    const vxsi_topology *topology;
    const vxs_array *verdicts;
} judged;

vxs_status vxsi_mark_verdicts(const vxsi_stage *stage, const vxsi_topology *topology,
                              const vxs_array *verdicts)
{
    vxsi_mark_verdicts_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(mark_verdicts, &args, topology);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.verdicts, verdicts);
    return vxsi_run(&launch);
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const judged *leaves = context;
    return vxsi_mark_verdicts(stage, leaves->topology, leaves->verdicts);
}

/* Each owner writes its collapsed leaves' values into its replica, and the replicas are merged. */
static vxs_status store_collapsed(const vxs_grid *grid, const vxs_array *verdicts, uint32_t channel,
                                  vxs_grid *result)
{
    vxs_array *tiles = result->channels[channel].tiles;
    vxsi_store_collapsed_args args = {.element_size = grid->desc->element_size};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(store_collapsed, &args, grid->topology);
    vxsi_reads_index(&launch, &args.index, result->topology);
    vxsi_reads(&launch, &args.origins, grid->topology->origins);
    vxsi_reads(&launch, &args.verdicts, verdicts);
    vxsi_reads(&launch, &args.leaves, grid->channels[channel].leaves);
    vxsi_writes(&launch, &args.tiles, tiles);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_merge(tiles, vxsi_shares_leader(vxsi_tile_count(result->topology))));
    return vxsi_array_broadcast(tiles);
}

vxs_status vxsi_grid_collapse(const vxs_grid *grid, const vxs_array *verdicts, vxs_grid **result)
{
    vxsi_blueprint blueprint = {
        .mark = mark, .context = &(judged){grid->topology, verdicts}, .sources = {grid->topology}};
    VXSI_OWNED(vxs_grid) collapsed = NULL;
    VXSI_TRY(vxsi_grid_rebuild(grid, blueprint, &collapsed));
    for (uint32_t c = 0; c < grid->desc->channels && vxsi_stored_tile_count(collapsed->topology);
         c++) {
        VXSI_TRY(store_collapsed(grid, verdicts, c, collapsed));
    }
    VXSI_MOVE(*result, collapsed);
    return VXS_OK;
}

vxs_status vxsi_grid_collapse_filled(const vxs_grid *grid, const vxsi_topology *original,
                                     vxs_grid **result)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) verdicts = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &verdicts));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_judge_filled_args args = {.first_channel = c == 0};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(judge_filled, &args, topology);
        vxsi_reads_index(&launch, &args.original, original);
        vxsi_reads(&launch, &args.origins, topology->origins);
        vxsi_reads(&launch, &args.masks, topology->masks);
        vxsi_reads(&launch, &args.leaves, grid->channels[c].leaves);
        vxsi_writes(&launch, &args.verdicts, verdicts);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_grid_collapse(grid, verdicts, result);
}
