#include "grid/collapse.h"

#include "device/collective.h"
#include "grid/collapse_kernels.h"
#include "grid/remap.h"

typedef struct marked_leaves {
    const vxsi_topology *topology;
    const vxs_array *leaf_marks;
} marked_leaves;

vxs_status vxsi_apply_leaf_marks(const vxsi_stage *stage, const vxsi_topology *topology,
                                 const vxs_array *leaf_marks)
{
    vxsi_apply_leaf_marks_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(apply_leaf_marks, &args, topology);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.leaf_marks, leaf_marks);
    return vxsi_run(&launch);
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const marked_leaves *leaves = context;
    return vxsi_apply_leaf_marks(stage, leaves->topology, leaves->leaf_marks);
}

/* Each owner writes its collapsed leaves' values into its replica, and the replicas are merged. */
static vxs_status store_collapsed(const vxs_grid *grid, const vxs_array *leaf_marks,
                                  uint32_t channel, vxs_grid *result)
{
    vxs_array *tiles = result->channels[channel].tiles;
    vxsi_store_collapsed_args args = {.element_size = grid->desc->element_size};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(store_collapsed, &args, grid->topology);
    vxsi_reads_index(&launch, &args.index, result->topology);
    vxsi_reads(&launch, &args.origins, grid->topology->origins);
    vxsi_reads(&launch, &args.leaf_marks, leaf_marks);
    vxsi_reads(&launch, &args.leaves, grid->channels[channel].leaves);
    vxsi_writes(&launch, &args.tiles, tiles);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_all_reduce_or(&result->channels[channel].tiles);
}

vxs_status vxsi_grid_collapse(const vxs_grid *grid, const vxs_array *leaf_marks, vxs_grid **result)
{
    vxsi_topology_spec spec = {.mark = mark,
                               .context = &(marked_leaves){grid->topology, leaf_marks},
                               .sources = {grid->topology},
                               .similar = grid->topology};
    VXSI_OWNED(vxs_grid) collapsed = NULL;
    VXSI_TRY(vxsi_grid_rebuild(grid, spec, &collapsed));
    for (uint32_t c = 0; c < grid->desc->channels && vxsi_stored_tile_count(collapsed->topology);
         c++) {
        VXSI_TRY(store_collapsed(grid, leaf_marks, c, collapsed));
    }
    VXSI_MOVE(*result, collapsed);
    return VXS_OK;
}

vxs_status vxsi_grid_collapse_filled(const vxs_grid *grid, const vxsi_topology *original,
                                     vxs_grid **result)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &leaf_marks));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_classify_filled_args args = {.first_channel = c == 0};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(classify_filled, &args, topology);
        vxsi_reads_index(&launch, &args.original, original);
        vxsi_reads(&launch, &args.origins, topology->origins);
        vxsi_reads(&launch, &args.masks, topology->masks);
        vxsi_reads(&launch, &args.leaves, grid->channels[c].leaves);
        vxsi_writes(&launch, &args.leaf_marks, leaf_marks);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_grid_collapse(grid, leaf_marks, result);
}
