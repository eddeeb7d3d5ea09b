/* Checks a grid's invariants: that its index, origins and neighbour table agree, and that a
 * level set's narrow band is closed. */
#include "device/collective.h"
#include "grid/slots.h"
#include "grid/validate_kernels.h"

#include <inttypes.h>

static const char *const fault_names[VXSI_FAULT_KINDS] = {
    [VXSI_BAD_WORDS] = "the index contradicts itself",
    [VXSI_BAD_ORIGINS] = "leaves are not where the index says",
    [VXSI_BAD_NEIGHBOURS] = "the neighbour table disagrees with the index",
    [VXSI_BAD_ACTIVE_VALUES] = "the level set has active values that are not finite",
    [VXSI_BAD_INACTIVE_VALUES] =
        "the level set has inactive voxels that are not plus or minus the background",
    [VXSI_BAD_TILES] = "the level set has inactive tiles that are not plus or minus the background",
    [VXSI_BAD_SIGNS] = "the level set's band is open: the sign changes at inactive voxels",
};

/* Every device checks its own replica of the index. */
static vxs_status check_structure(const vxsi_topology *topology, vxsi_reduction *faults)
{
    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_check_words_args args = {.count = vxsi_word_count(topology, level),
                                      .child_count = topology->child_counts[level],
                                      .stored_count = topology->first_tile[level + 1] -
                                                      topology->first_tile[level]};
        vxsi_launch launch = VXSI_LAUNCH(check_words, &args, topology->devices,
                                         vxsi_shares_each(topology->devices, args.count));
        vxsi_reduces(&launch, &args.totals, faults);
        vxsi_reads(&launch, &args.words, topology->words[level]);
        VXSI_TRY(vxsi_run(&launch));
    }
    vxsi_check_links_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(check_links, &args, topology);
    vxsi_reduces(&launch, &args.totals, faults);
    vxsi_reads_index(&launch, &args.index, topology);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    vxsi_binds_first(&launch, &args.first, &topology->leaves);
    return vxsi_run(&launch);
}

static vxs_status check_band(const vxs_grid *grid, vxsi_reduction *faults)
{
    vxsi_topology *topology = grid->topology;
    float background = vxsi_background_of(grid);
    if (!(background > 0)) {
        return VXSI_FAIL(VXS_ERROR_INVALID_GRID, "the level set's background, %g, is not positive",
                         (double)background);
    }
    vxsi_check_band_args leaves = {.background = background};
    vxsi_launch over_leaves = VXSI_LEAF_LAUNCH(check_band, &leaves, topology);
    vxsi_reach reach = vxsi_reach_neighbours(&over_leaves, topology);
    vxsi_reduces(&over_leaves, &leaves.totals, faults);
    vxsi_reads_masks(&over_leaves, &leaves.masks, reach);
    vxsi_reads_channel(&over_leaves, &leaves.values, grid->channels[0], reach);
    vxsi_reads(&over_leaves, &leaves.neighbours, topology->neighbours);
    VXSI_TRY(vxsi_run(&over_leaves));
    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_check_band_tiles_args args = {.background = background};
        vxsi_launch launch =
            VXSI_LAUNCH(check_band_tiles, &args, topology->devices, (vxsi_shares){0});
        vxsi_reduces(&launch, &args.totals, faults);
        vxsi_reads_sign_changes(&launch, &args.slots, grid->topology, grid->channels[0].tiles,
                                level);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

vxs_status vxs_grid_validate(const vxs_grid *grid)
{
    VXSI_ENTER_GRID(grid);
    const vxs_grid_desc *desc = grid->desc;
    VXSI_OWNED(vxsi_reduction) faults = NULL;
    VXSI_TRY(vxsi_reduction_begin(grid->topology->devices, VXSI_FAULT_KINDS, 0, &faults));
    VXSI_TRY(check_structure(grid->topology, faults));
    if (vxsi_is_surface(desc) && desc->type == VXS_TYPE_FLOAT) {
        VXSI_TRY(check_band(grid, faults));
    }
    uint64_t counts[VXSI_FAULT_KINDS];
    VXSI_TRY(vxsi_reduction_end(faults, counts));
    for (size_t kind = 0; kind < VXSI_FAULT_KINDS; kind++) {
        if (counts[kind]) {
            return VXSI_FAIL(VXS_ERROR_INVALID_GRID, "%s (%" PRIu64 " found)", fault_names[kind],
                             counts[kind]);
        }
    }
    return VXS_OK;
}
