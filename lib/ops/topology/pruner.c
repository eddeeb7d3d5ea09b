/* Rebuilds a topology from the leaves up, with tiles in place of what is uniform or erased.
 *
 * Each leaf and tile has a set of bits for the kinds of tile that could replace it, and may have
 * the range of its values. A node has the kinds that all its slots share, and whatever has none
 * stays a child. The new index is then marked from the surviving words of the old one. */
#include "ops/topology/pruner.h"

#include "grid/builder.h"
#include "grid/remap.h"

void vxsi_pruner_release(vxsi_pruner *pruner)
{
    if (pruner) {
        for (int level = 0; level < VXSI_LEVELS; level++) {
            vxs_array_release(pruner->children[level]);
            vxs_array_release(pruner->ranges[level]);
            vxs_array_release(pruner->erased[level]);
        }
        vxs_array_release(pruner->tiles);
        free(pruner);
    }
}

vxs_status vxsi_pruner_create(const vxs_grid *grid, vxsi_pruner **pruner)
{
    VXSI_TRY(VXSI_NEW(*pruner, 1));
    (*pruner)->grid = grid;
    (*pruner)->allowed = VXSI_PLAIN_TILE_KINDS;
    return VXS_OK;
}

void vxsi_reads_pruned_channel(vxsi_launch *launch, vxsi_pruned_channel *member,
                               const vxsi_pruner *pruner, uint32_t channel)
{
    *member = (vxsi_pruned_channel){.tolerance = pruner->tolerance,
                                    .size = pruner->grid->desc->element_size,
                                    .number = channel,
                                    .count = pruner->grid->desc->channels};
    vxsi_reads(launch, &member->tiles, pruner->grid->channels[channel].tiles);
}

static void reads_slots(vxsi_launch *launch, vxsi_pruned_slots *member, const vxsi_pruner *pruner,
                        int level)
{
    member->level = level;
    member->deactivates = pruner->deactivates;
    vxsi_reads_index(launch, &member->index, pruner->grid->topology);
    vxsi_reads(launch, &member->children, pruner->children[level]);
    vxsi_reads(launch, &member->tiles, pruner->tiles);
    vxsi_reads(launch, &member->erased, pruner->erased[level]);
}

/* The nodes that are a level's children. */
static vxs_status classify_nodes(vxsi_pruner *pruner, int level)
{
    const vxs_grid *grid = pruner->grid;
    vxs_device_mesh *devices = grid->topology->devices;
    vxsi_shares nodes = vxsi_shares_leader(grid->topology->child_counts[level]);
    bool by_value = pruner->ranges[level + 1];
    VXSI_TRY(vxsi_array_create(devices, nodes, 1, &pruner->children[level]));
    if (by_value) {
        VXSI_TRY(vxsi_array_create(devices, nodes, 2 * vxsi_value_size(grid->desc),
                                   &pruner->ranges[level]));
    }
    for (uint32_t c = 0; c < (by_value ? grid->desc->channels : 1); c++) {
        vxsi_node_tile_kinds_args args = {.allowed = pruner->allowed};
        vxsi_launch launch = VXSI_LAUNCH(node_tile_kinds, &args, devices, nodes);
        reads_slots(&launch, &args.slots, pruner, level + 1);
        vxsi_reads_pruned_channel(&launch, &args.channel, pruner, c);
        vxsi_reads(&launch, &args.child_ranges, pruner->ranges[level + 1]);
        vxsi_writes(&launch, &args.ranges, pruner->ranges[level]);
        vxsi_writes(&launch, &args.kinds, pruner->children[level]);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const vxsi_pruner *pruner = context;
    const vxsi_topology *source = pruner->grid->topology;
    uint64_t items =
        stage->level == VXSI_LEVEL_ROOT ? source->key_count : vxsi_word_count(source, stage->level);
    vxsi_mark_pruned_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(mark_pruned, &args, source->devices, vxsi_shares_leader(items));
    vxsi_writes_marks(&launch, &args.marks, stage);
    reads_slots(&launch, &args.slots, pruner, stage->level);
    vxsi_reads(&launch, &args.nodes, source->nodes[stage->level]);
    return vxsi_run(&launch);
}

vxs_status vxsi_pruner_build(vxsi_pruner *pruner, vxsi_topology **topology)
{
    const vxsi_topology *source = pruner->grid->topology;
    VXSI_TRY(classify_nodes(pruner, VXSI_LEVEL_UPPER));
    VXSI_TRY(classify_nodes(pruner, VXSI_LEVEL_ROOT));
    vxsi_topology_spec spec = {
        .mark = mark, .context = pruner, .value_bytes = vxsi_value_size(pruner->grid->desc)};
    VXSI_TRY(vxsi_topology_build(source->devices, &spec, topology));
    return vxsi_remap_masks(source, *topology, (*topology)->masks);
}

/* Erases voxels or, given kinds, only classifies the leaves by what that would leave. */
static vxs_status run_erasing(const vxs_grid *grid, const vxs_array *erased, vxs_array *kinds)
{
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_erasing_args args = {.element_size = grid->desc->element_size,
                                  .first_channel = c == 0};
        vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(kinds ? VXSI_KERNEL(classify_erased)
                                                            : VXSI_KERNEL(erase_voxels),
                                                      &args, grid->topology);
        vxsi_reads(&launch, &args.erased, erased);
        vxsi_reads(&launch, &args.background, grid->channels[c].tiles);
        if (kinds) {
            vxsi_reads(&launch, &args.masks, grid->topology->masks);
            vxsi_reads(&launch, &args.leaves, grid->channels[c].leaves);
            vxsi_writes(&launch, &args.kinds, kinds);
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

vxs_status vxsi_classify_erased(vxsi_pruner *pruner, const vxs_array *erased)
{
    const vxsi_topology *topology = pruner->grid->topology;
    VXSI_OWNED(vxs_array) kinds = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &kinds));
    VXSI_TRY(run_erasing(pruner->grid, erased, kinds));
    return vxsi_array_gather(kinds, &pruner->children[VXSI_LEVEL_LOWER]);
}
