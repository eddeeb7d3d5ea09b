/* Compares two grids voxel by voxel over the union of their topologies, so it does not matter
 * whether a region is stored as a tile or as leaves. */
#include "base/options.h"
#include "device/collective.h"
#include "grid/builder.h"
#include "grid/compare_kernels.h"
#include "grid/grid.h"

#include <voxspan/statistics.h>

typedef struct comparing {
    const vxs_grid *grids[2];
    vxsi_topology *both;
    vxsi_reduction *reduction;
} comparing;

static void declare(vxsi_launch *launch, vxsi_comparison *job, const comparing *work,
                    uint32_t channel, bool reads_leaves)
{
    job->type = work->grids[0]->desc->type;
    job->element_size = work->grids[0]->desc->element_size;
    job->count_states = channel == 0;
    vxsi_reduces(launch, &job->totals, work->reduction);
    for (size_t side = 0; side < 2; side++) {
        const vxs_grid *grid = work->grids[side];
        vxsi_reach reach =
            reads_leaves ? vxsi_reach_around(launch, work->both, grid->topology, (vxs_coord){0})
                         : (vxsi_reach){grid->topology, NULL};
        vxsi_reads_index(launch, &job->sides[side].index, grid->topology);
        vxsi_reads_masks(launch, &job->sides[side].masks, reach);
        vxsi_reads_channel(launch, &job->sides[side].channel, grid->channels[channel], reach);
    }
}

static vxs_status compare_channel(const comparing *work, uint32_t channel)
{
    vxsi_topology *both = work->both;
    vxsi_compare_leaves_args leaves = {0};
    vxsi_launch over_leaves = VXSI_LEAF_LAUNCH(compare_leaves, &leaves, both);
    declare(&over_leaves, &leaves.job, work, channel, true);
    vxsi_reads(&over_leaves, &leaves.origins, both->origins);
    VXSI_TRY(vxsi_run(&over_leaves));
    for (int level = 0; level < VXSI_LEVELS; level++) {
        /* The root's launch compares the backgrounds. */
        if (level != VXSI_LEVEL_ROOT && both->is_blank[level]) {
            continue;
        }
        vxsi_compare_tiles_args tiles = {.level = level};
        VXSI_EVEN_LAUNCH(over_tiles, compare_tiles, &tiles, both->devices,
                         vxsi_slot_count(both, level) + (level == VXSI_LEVEL_ROOT));
        declare(&over_tiles, &tiles.job, work, channel, false);
        vxsi_reads_index(&over_tiles, &tiles.index, both);
        vxsi_reads(&over_tiles, &tiles.nodes, both->nodes[level]);
        VXSI_TRY(vxsi_run(&over_tiles));
    }
    return VXS_OK;
}

vxs_status vxs_grid_compare(const vxs_grid *a, const vxs_grid *b, vxs_difference *difference)
{
    VXSI_REQUIRE_POINTER(b);
    VXSI_ENTER_GRID(a);
    vxs_device_mesh *devices = a->topology->devices;
    VXSI_REQUIRE(b->topology->devices == devices, "the grids are on different device meshes");
    VXSI_REQUIRE(a->desc->type == b->desc->type && a->desc->channels == b->desc->channels &&
                     a->desc->element_size == b->desc->element_size,
                 "the grids differ in type or in their number of channels");
    VXSI_OWNED(vxsi_topology) both = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    vxsi_topology_spec spec = {
        .sources = {a->topology, b->topology}, .keep_leaves = true, .index_only = true};
    VXSI_TRY(vxsi_topology_build(devices, &spec, &both));
    VXSI_TRY(vxsi_reduction_begin(devices, 1, VXSI_COMPARE_WORDS - 1, &reduction));
    for (uint32_t c = 0; c < a->desc->channels; c++) {
        VXSI_TRY(compare_channel(&(comparing){{a, b}, both, reduction}, c));
    }
    uint64_t totals[VXSI_COMPARE_WORDS];
    VXSI_TRY(vxsi_reduction_end(reduction, totals));
    vxs_difference ours = {.states = totals[VXSI_COMPARE_STATES],
                           .max_difference = vxsi_bits_double(totals[VXSI_COMPARE_DISTANCE]),
                           .same_bits = !totals[VXSI_COMPARE_BITS]};
    return VXSI_STRUCT_OUT(difference, ours);
}
