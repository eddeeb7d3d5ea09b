/* Counts and fills cavities. The outside is split into connected regions, the bounded ones change
 * sign, and the distances around what were their walls are then measured again. */
#include "ops/levelset/cavities.h"

#include "field/distance/raise.h"
#include "field/redistance.h"
#include "field/regions/regions.h"
#include "grid/remap.h"

#include <voxspan/level_set.h>

static vxs_status mark_inside(const vxsi_stage *stage, const void *cavities)
{
    return vxsi_regions_mark_tiles(stage, cavities, VXSI_MARK_INSIDE);
}

static vxs_status flip(vxs_grid **grid, const vxsi_regions *cavities, vxs_array **flipped)
{
    const vxsi_topology *source = (*grid)->topology;
    vxsi_topology_spec spec = {
        .mark = mark_inside, .context = cavities, .sources = {source}, .keep_leaves = true};
    VXSI_OWNED(vxs_grid) solid = NULL;
    VXSI_TRY(vxsi_grid_rebuild(*grid, spec, &solid));

    VXSI_TRY(vxsi_regions_voxels(cavities, solid->topology->leaves, flipped));
    VXSI_TRY(vxsi_band_flip(solid, *flipped));
    vxsi_grid_replace(grid, &solid);
    return VXS_OK;
}

static vxs_status label_side(const vxs_grid *grid, vxsi_side side, int axes, vxsi_regions **regions)
{
    VXSI_OWNED(vxs_array) voxels = NULL;
    VXSI_TRY(vxsi_band_side(grid, side, &voxels));
    return vxsi_regions_label(grid->topology, voxels,
                              side == VXSI_INSIDE ? VXSI_INSIDE_TILES : VXSI_BACKGROUND_TILES, axes,
                              regions);
}

/* As in a mesh, outside voxels also connect across an edge. Otherwise the last voxel in a narrow
 * crevice, as between two struts, would be a cavity. */
static vxs_status count_side(const vxs_grid *grid, vxsi_side side, uint64_t *count)
{
    VXSI_OWNED(vxsi_regions) regions = NULL;
    VXSI_TRY(label_side(grid, side, side == VXSI_INSIDE ? 1 : 2, &regions));
    *count = regions->count;
    return VXS_OK;
}

vxs_status vxs_level_set_count_pieces(const vxs_grid *grid, uint64_t *pieces, uint64_t *cavities)
{
    VXSI_ENTER_GRID(grid);
    VXSI_REQUIRE_POINTER(pieces);
    VXSI_REQUIRE_POINTER(cavities);
    VXSI_TRY(vxsi_require_level_set(grid, "counting pieces"));
    VXSI_OWNED(vxs_grid) prepared = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, 0, &prepared));
    VXSI_TRY(count_side(prepared, VXSI_INSIDE, pieces));
    return count_side(prepared, VXSI_OUTSIDE, cavities);
}

vxs_status vxsi_turn_cavities(vxs_grid **grid, vxs_array *spared, vxs_array **flipped)
{
    VXSI_OWNED(vxsi_regions) cavities = NULL;
    VXSI_TRY(label_side(*grid, VXSI_OUTSIDE, 1, &cavities));
    VXSI_TRY(spared && cavities->count ? vxsi_regions_keep(cavities, spared, false) : VXS_OK);
    return cavities->count ? flip(grid, cavities, flipped) : VXS_OK;
}

vxs_status vxsi_fill_cavities(vxs_grid **grid)
{
    VXSI_OWNED(vxs_array) flipped = NULL;
    VXSI_TRY(vxsi_turn_cavities(grid, NULL, &flipped));
    return flipped ? vxsi_band_erase_traces(grid, VXSI_INSIDE, flipped) : VXS_OK;
}
