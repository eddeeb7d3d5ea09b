#include "ops/topology/fates.h"

#include "grid/builder.h"
#include "grid/remap.h"

void vxsi_fates_release(vxsi_fates *fates)
{
    if (fates) {
        for (int level = 0; level < VXSI_LEVELS; level++) {
            vxs_array_release(fates->children[level]);
            vxs_array_release(fates->ends[level]);
            vxs_array_release(fates->erased[level]);
        }
        vxs_array_release(fates->tiles);
        free(fates);
    }
}

vxs_status vxsi_fates_create(const vxs_grid *grid, vxsi_fates **fates)
{
    VXSI_TRY(VXSI_NEW(*fates, 1));
    (*fates)->grid = grid;
    (*fates)->allowed = VXSI_PLAIN_FATES;
    return VXS_OK;
}

void vxsi_reads_pruned_channel(vxsi_launch *launch, vxsi_pruned_channel *member,
                               const vxsi_fates *fates, uint32_t channel)
{
    *member = (vxsi_pruned_channel){.tolerance = fates->tolerance,
                                    .size = fates->grid->desc->element_size,
                                    .number = channel,
                                    .count = fates->grid->desc->channels};
    vxsi_reads(launch, &member->tiles, fates->grid->channels[channel].tiles);
}

static void reads_slots(vxsi_launch *launch, vxsi_fated_slots *member, const vxsi_fates *fates,
                        int level)
{
    member->level = level;
    member->deactivates = fates->deactivates;
    vxsi_reads_index(launch, &member->index, fates->grid->topology);
    vxsi_reads(launch, &member->children, fates->children[level]);
    vxsi_reads(launch, &member->tiles, fates->tiles);
    vxsi_reads(launch, &member->erased, fates->erased[level]);
}

/* The nodes that are a level's children. */
static vxs_status classify_nodes(vxsi_fates *fates, int level)
{
    const vxs_grid *grid = fates->grid;
    vxs_device_mesh *devices = grid->topology->devices;
    vxsi_shares nodes = vxsi_shares_leader(grid->topology->child_counts[level]);
    bool by_value = fates->ends[level + 1];
    VXSI_TRY(vxsi_array_create(devices, nodes, 1, &fates->children[level]));
    if (by_value) {
        VXSI_TRY(vxsi_array_create(devices, nodes, 2 * vxsi_value_size(grid->desc),
                                   &fates->ends[level]));
    }
    for (uint32_t c = 0; c < (by_value ? grid->desc->channels : 1); c++) {
        vxsi_node_fates_args args = {.allowed = fates->allowed};
        vxsi_launch launch = VXSI_LAUNCH(node_fates, &args, devices, nodes);
        reads_slots(&launch, &args.slots, fates, level + 1);
        vxsi_reads_pruned_channel(&launch, &args.channel, fates, c);
        vxsi_reads(&launch, &args.child_ends, fates->ends[level + 1]);
        vxsi_writes(&launch, &args.ends, fates->ends[level]);
        vxsi_writes(&launch, &args.fates, fates->children[level]);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const vxsi_fates *fates = context;
    const vxsi_topology *source = fates->grid->topology;
    uint64_t items =
        stage->level == VXSI_LEVEL_ROOT ? source->key_count : vxsi_word_count(source, stage->level);
    vxsi_mark_fates_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(mark_fates, &args, source->devices, vxsi_shares_leader(items));
    vxsi_writes_marks(&launch, &args.marks, stage);
    reads_slots(&launch, &args.slots, fates, stage->level);
    vxsi_reads(&launch, &args.nodes, source->nodes[stage->level]);
    return vxsi_run(&launch);
}

vxs_status vxsi_fates_apply(vxsi_fates *fates, vxsi_topology **topology)
{
    const vxsi_topology *source = fates->grid->topology;
    VXSI_TRY(classify_nodes(fates, VXSI_LEVEL_UPPER));
    VXSI_TRY(classify_nodes(fates, VXSI_LEVEL_ROOT));
    vxsi_topology_spec spec = {
        .mark = mark, .context = fates, .value_bytes = vxsi_value_size(fates->grid->desc)};
    VXSI_TRY(vxsi_topology_build(source->devices, &spec, topology));
    return vxsi_remap_masks(source, *topology, (*topology)->masks);
}

/* With somewhere to write fates, the grid is only read. */
static vxs_status run_erasing(const vxs_grid *grid, const vxs_array *erased, vxs_array *fates)
{
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_erasing_args args = {.element_size = grid->desc->element_size,
                                  .first_channel = c == 0};
        vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(fates ? VXSI_KERNEL(classify_erased)
                                                            : VXSI_KERNEL(erase_voxels),
                                                      &args, grid->topology);
        vxsi_reads(&launch, &args.erased, erased);
        vxsi_reads(&launch, &args.background, grid->channels[c].tiles);
        if (fates) {
            vxsi_reads(&launch, &args.masks, grid->topology->masks);
            vxsi_reads(&launch, &args.leaves, grid->channels[c].leaves);
            vxsi_writes(&launch, &args.fates, fates);
        } else {
            vxsi_writes(&launch, &args.masks, grid->topology->masks);
            vxsi_writes(&launch, &args.leaves, grid->channels[c].leaves);
        }
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

vxs_status vxsi_erase_voxels(vxs_grid *grid, const vxs_array *erased)
{
    return run_erasing(grid, erased, NULL);
}

vxs_status vxsi_classify_erased(vxsi_fates *fates, const vxs_array *erased)
{
    const vxsi_topology *topology = fates->grid->topology;
    VXSI_OWNED(vxs_array) judged = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &judged));
    VXSI_TRY(run_erasing(fates->grid, erased, judged));
    return vxsi_array_gather(judged, &fates->children[VXSI_LEVEL_LOWER]);
}
