/* Classifies voxels as inside or outside an iso-value, into one bit each, and finds the tiles that
 * own a cube which the surface cuts. Meshing and ray casting visit only the cubes that leaves own,
 * so they need to know of every such tile. */
#include "field/sides.h"

#include "field/sides_kernels.h"
#include "grid/slots.h"

#include <float.h>
#include <math.h>

vxs_status vxsi_resolve_inside(const vxs_grid *grid, double iso, vxs_inside inside, bool *below)
{
    VXSI_REQUIRE((unsigned)inside <= VXS_INSIDE_ABOVE, "unknown choice of inside");
    VXSI_REQUIRE(fabs(iso) <= (double)FLT_MAX, "the iso-value must be a finite float, not %g", iso);
    *below = inside == VXS_INSIDE_DEFAULT ? grid->desc->grid_class == VXS_CLASS_LEVEL_SET
                                          : inside == VXS_INSIDE_BELOW;
    return VXS_OK;
}

vxs_status vxsi_threshold_sides(const vxs_grid *grid, vxsi_threshold threshold, vxsi_channel *sides)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_channel values = grid->channels[0];
    VXSI_OWNED(vxs_array) of_leaves = NULL;
    VXSI_OWNED(vxs_array) of_tiles = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &of_leaves));
    VXSI_TRY(vxsi_array_create(topology->devices, values.tiles->shares, sizeof(float), &of_tiles));

    vxsi_side_leaves_args leaves = {.threshold = threshold};
    vxsi_launch over_leaves = VXSI_LEAF_LAUNCH(side_leaves, &leaves, topology);
    vxsi_reads(&over_leaves, &leaves.values, values.leaves);
    vxsi_writes(&over_leaves, &leaves.sides, of_leaves);
    VXSI_TRY(vxsi_run(&over_leaves));

    vxsi_side_tiles_args tiles = {.threshold = threshold};
    vxsi_launch over_tiles = VXSI_LAUNCH(side_tiles, &tiles, topology->devices, of_tiles->shares);
    vxsi_reads(&over_tiles, &tiles.values, values.tiles);
    vxsi_writes(&over_tiles, &tiles.sides, of_tiles);
    VXSI_TRY(vxsi_run(&over_tiles));

    vxsi_array_replace(&sides->leaves, &of_leaves);
    vxsi_array_replace(&sides->tiles, &of_tiles);
    return VXS_OK;
}

vxsi_reach vxsi_reads_sides(vxsi_launch *launch, vxsi_side_view *member, vxsi_topology *topology,
                            vxsi_channel sides)
{
    vxsi_reach reach = vxsi_reach_neighbours(launch, topology);
    vxsi_reads(launch, &member->origins, topology->origins);
    vxsi_reads(launch, &member->neighbours, topology->neighbours);
    vxsi_reads_channel(launch, &member->sides, sides, reach);
    return reach;
}

static vxs_status run_into(vxsi_launch *launch, vxsi_cut_cells *member, const vxsi_stage *stage,
                           vxsi_reduction *survey)
{
    if (stage) {
        vxsi_writes_marks(launch, &member->marks, stage);
    } else {
        vxsi_reduces(launch, &member->survey, survey);
    }
    return vxsi_run(launch);
}

vxs_status vxsi_find_cut_tiles(vxsi_topology *topology, vxsi_channel sides, const vxsi_stage *stage,
                               vxsi_reduction *survey)
{
    vxsi_find_leaf_cuts_args leaves = {0};
    vxsi_launch over_leaves = VXSI_LEAF_LAUNCH(find_leaf_cuts, &leaves, topology);
    vxsi_reads_sides(&over_leaves, &leaves.view, topology, sides);
    VXSI_TRY(run_into(&over_leaves, &leaves.cells, stage, survey));

    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_find_tile_cuts_args tiles = {0};
        vxsi_launch over_slots =
            VXSI_LAUNCH(find_tile_cuts, &tiles, topology->devices, (vxsi_shares){0});
        vxsi_reads_sign_changes(&over_slots, &tiles.slots, topology, sides.tiles, level);
        VXSI_TRY(run_into(&over_slots, &tiles.cells, stage, survey));
    }
    return VXS_OK;
}
