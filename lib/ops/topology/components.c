/* Lists a grid's connected components, or keeps the largest. field/regions labels them, and the
 * host sorts their sizes.
 *
 * A level set's components are its solids. One that is dropped becomes outside, and the band around
 * it is measured again. The distances that did not depend on it must keep their bits. */
#include "base/options.h"
#include "field/distance/raise.h"
#include "field/grow.h"
#include "field/redistance.h"
#include "field/regions/regions.h"
#include "grid/remap.h"
#include "ops/topology/pruner.h"

#include <voxspan/topology.h>

typedef struct labelling {
    vxs_components_options options;
    vxs_grid *grid; /* for a level set, with plain tiles */
    vxsi_regions *regions;
    vxsi_region *list; /* largest first */
    vxsi_claim claim;
} labelling;

static void labelling_release(labelling *work)
{
    vxs_grid_release(work->grid);
    vxsi_regions_release(work->regions);
    free(work->list);
    vxsi_claim_release(&work->claim);
}

static bool is_solid(const vxs_grid *grid)
{
    return grid->desc->grid_class == VXS_CLASS_LEVEL_SET;
}

static vxs_status label(const vxs_grid *grid, labelling *work)
{
    int axes = 0;
    VXSI_OWNED(vxs_array) voxels = NULL;
    vxsi_tile_set tiles = VXSI_INSIDE_TILES;
    VXSI_TRY(vxsi_axes_of_neighbours(work->options.neighbours, &axes));
    VXSI_TRY(vxsi_progress_report(&work->options.progress, 0));
    if (is_solid(grid)) {
        VXSI_TRY(vxsi_require_level_set(grid, "finding solids"));
        VXSI_TRY(vxsi_band_prepare(grid, 0, &work->grid));
        VXSI_TRY(vxsi_band_side(work->grid, VXSI_INSIDE, &voxels));
    } else {
        VXSI_TRY(vxsi_grid_unchanged(grid, &work->grid));
        voxels = vxsi_array_retain(grid->topology->masks);
        tiles = vxsi_stored_tile_count(grid->topology) ? VXSI_ACTIVE_TILES : VXSI_NO_TILES;
    }
    VXSI_TRY(vxsi_regions_label(work->grid->topology, voxels, tiles, axes, &work->regions));
    VXSI_TRY(vxsi_regions_list(work->regions, &work->claim, &work->list));
    return vxsi_progress_report(&work->options.progress, 0.5);
}

static vxs_status drop_voxels(const labelling *work, vxsi_pruner *pruner, vxs_grid **result)
{
    /* Under a topology of its own, a set of voxels can be remapped as the active ones are. */
    VXSI_OWNED(vxsi_topology) dropped = NULL;
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_topology_with_new_masks(work->grid->topology, &dropped));
    VXSI_TRY(vxsi_regions_voxels(work->regions, dropped->leaves, &masks));
    vxsi_array_replace(&dropped->masks, &masks);
    VXSI_TRY(vxsi_classify_erased(pruner, dropped->masks));

    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_pruner_build(pruner, &topology));
    VXSI_TRY(vxsi_grid_remap(work->grid, topology, result));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &masks));
    VXSI_TRY(vxsi_remap_masks(dropped, topology, masks));
    return vxsi_erase_voxels(*result, masks);
}

/* Whatever is within a band of a solid that stays was within a band of some surface, so the old
 * active set has room for the new one. */
static vxs_status drop_solids(const labelling *work, vxsi_pruner *pruner, vxs_grid **result)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_array) dropped = NULL;
    VXSI_TRY(vxsi_pruner_build(pruner, &topology));
    VXSI_TRY(vxsi_grid_remap(work->grid, topology, result));
    VXSI_TRY(vxsi_regions_voxels(work->regions, topology->leaves, &dropped));
    VXSI_TRY(vxsi_band_flip(*result, dropped));
    return vxsi_band_erase_traces(result, VXSI_OUTSIDE, dropped);
}

static uint64_t count_kept(const labelling *work)
{
    const vxs_components_options *options = &work->options;
    uint64_t most = options->keep ? options->keep : options->min_voxels ? UINT64_MAX : 1;
    uint64_t kept = 0;
    while (kept < VXSI_MIN(most, work->regions->count) &&
           work->list[kept].voxels >= options->min_voxels) {
        kept++;
    }
    return kept;
}

vxs_status vxs_grid_keep_components(const vxs_grid *grid, const vxs_components_options *options,
                                    vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    __attribute__((cleanup(labelling_release))) labelling work = {0};
    VXSI_TRY(VXSI_STRUCT_IN(work.options, options));
    VXSI_WATCH(work.options.progress);
    VXSI_TRY(label(grid, &work));
    uint64_t kept = count_kept(&work);
    if (kept == work.regions->count) {
        VXSI_TRY(vxsi_progress_report(&work.options.progress, 1));
        return vxsi_grid_unchanged(grid, result);
    }
    VXSI_OWNED(vxsi_pruner) pruner = NULL;
    VXSI_OWNED(vxs_grid) rest = NULL;
    VXSI_TRY(vxsi_regions_drop(work.regions, work.list, kept));
    VXSI_TRY(vxsi_pruner_create(work.grid, &pruner));
    for (int level = 0; level < VXSI_LEVELS; level++) {
        VXSI_TRY(vxsi_regions_tiles(work.regions, level, &pruner->erased[level]));
    }
    VXSI_TRY(is_solid(grid) ? drop_solids(&work, pruner, &rest)
                            : drop_voxels(&work, pruner, &rest));
    VXSI_TRY(vxsi_progress_report(&work.options.progress, 1));
    VXSI_MOVE(*result, rest);
    return VXS_OK;
}

vxs_status vxs_grid_components(const vxs_grid *grid, const vxs_components_options *options,
                               uint64_t capacity, uint64_t *sizes, uint64_t *count)
{
    VXSI_ENTER_GRID(grid);
    VXSI_REQUIRE_POINTER(count);
    VXSI_REQUIRE(sizes || !capacity, "%s: sizes is NULL", __func__);
    __attribute__((cleanup(labelling_release))) labelling work = {0};
    VXSI_TRY(VXSI_STRUCT_IN(work.options, options));
    VXSI_WATCH(work.options.progress);
    VXSI_TRY(label(grid, &work));
    *count = work.regions->count;
    for (uint64_t i = 0; i < VXSI_MIN(capacity, *count); i++) {
        sizes[i] = work.list[i].voxels;
    }
    return vxsi_progress_report(&work.options.progress, 1);
}
