/* Builds what rays need to skip empty space, at a grid's first view; the grid keeps it. Halves
 * and codes are decoded as a sampler decodes them, and never stored as floats. A cube is the space
 * between eight voxels and belongs to the lowest, so a leaf's cubes also read one layer of the
 * leaves or tiles after it.
 *
 * Every such grid gets a box around it, to which rays are clipped, and each leaf's range over its
 * 9^3 values, which gives the majorants of fog. A level set also gets bit masks of the 32-cubes and
 * the cubes that its surface cuts, so that a ray reads no voxel until it is there. Each of its
 * leaves gets a slab, two planes around its surface, without which a third of the tracing time goes
 * to rays that graze it. If a tile owns a cut cube, the masks and slabs are left out, and rays use
 * the ranges alone.
 *
 * All of these must be conservative: they may hold too much, but never miss a surface. */
#include "field/sides.h"
#include "ops/view/acceleration_kernels.h"
#include "ops/view/view.h"

static vxs_status find_extent(const vxsi_topology *topology, vxs_array **extent)
{
    vxs_device_mesh *devices = topology->devices;
    VXSI_OWNED(vxs_array) found = NULL;
    VXSI_TRY(
        vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, 1), sizeof(vxs_box), &found));
    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_widen_extent_args args = {.level = level};
        vxsi_launch launch =
            VXSI_LAUNCH(widen_extent, &args, devices,
                        vxsi_shares_each(devices, vxsi_word_count(topology, level)));
        vxsi_reads_index(&launch, &args.index, topology);
        vxsi_reads(&launch, &args.nodes, topology->nodes[level]);
        vxsi_writes(&launch, &args.reaches, found);
        VXSI_TRY(vxsi_run(&launch));
    }
    vxsi_widen_extent_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(finish_extent, &args, devices, found->shares);
    vxsi_writes(&launch, &args.reaches, found);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_MOVE(*extent, found);
    return VXS_OK;
}

static bool is_float(const vxs_grid *grid)
{
    return vxsi_storage_of(grid) == VXSI_STORED_FLOATS;
}

static void reads_first_channel(vxsi_launch *launch, vxs_view *view, const vxs_grid *grid,
                                vxsi_reach reach)
{
    vxsi_viewed all = vxsi_viewed_of(grid);
    vxsi_reads_viewed(launch, view, grid, &(vxsi_viewed){{all.leaves[0]}, all.masks}, reach);
}

static vxs_status find_tile_values(const vxs_grid *grid, vxs_array **floats)
{
    vxs_array *tiles = grid->channels[0].tiles;
    if (grid->desc->type == VXS_TYPE_FLOAT) {
        *floats = vxsi_array_retain(tiles);
        return VXS_OK;
    }
    VXSI_TRY(vxsi_tiles_create(grid->topology, sizeof(float), floats));
    vxsi_widen_tiles_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(widen_tiles, &args, tiles->devices, tiles->shares);
    vxsi_reads(&launch, &args.halves, tiles);
    vxsi_writes(&launch, &args.floats, *floats);
    return vxsi_run(&launch);
}

static vxs_status find_leaf_bounds(const vxs_grid *grid, const vxs_array *tiles,
                                   vxs_array **replica)
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) bounds = NULL;
    VXSI_TRY(
        vxsi_array_create(topology->devices, topology->leaves, sizeof(vxsi_value_bounds), &bounds));
    vxsi_bound_leaves_args args = {0};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(is_float(grid) ? VXSI_KERNEL(bound_leaves)
                                                            : VXSI_KERNEL(bound_compact_leaves),
                                             &args, topology->devices, topology->leaves);
    vxsi_reads(&launch, &args.neighbours, topology->neighbours);
    reads_first_channel(&launch, &args.view, grid, vxsi_reach_neighbours(&launch, topology));
    vxsi_reads(&launch, &args.view.tile_values, tiles);
    vxsi_writes(&launch, &args.bounds, bounds);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_replicate(bounds, replica);
}

/* Leaves the result NULL if a tile owns a cut cube, which takes a very thin or broken band. */
static vxs_status mask_cut_cubes(vxsi_topology *topology, vxsi_channel sides, vxs_array **masks)
{
    uint64_t found[VXSI_SURVEY_WORDS];
    VXSI_OWNED(vxsi_reduction) survey = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 0, VXSI_SURVEY_WORDS, &survey));
    VXSI_TRY(vxsi_find_cut_tiles(topology, sides, NULL, survey));
    VXSI_TRY(vxsi_reduction_end(survey, found));
    if (found[VXSI_SURVEY_TILE_CUT]) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), masks));
    vxsi_mask_cut_cubes_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(mask_cut_cubes, &args, topology->devices,
                                     vxsi_shares_times(&topology->leaves, 8));
    vxsi_reads_sides(&launch, &args.view, topology, sides);
    vxsi_writes(&launch, &args.slabs, *masks);
    return vxsi_run(&launch);
}

static vxs_status side_compact_leaves(const vxs_grid *grid, vxs_array **sides)
{
    vxsi_topology *topology = grid->topology;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), sides));
    vxsi_side_compact_leaves_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(side_compact_leaves, &args, topology);
    reads_first_channel(&launch, &args.view, grid, (vxsi_reach){topology, NULL});
    vxsi_writes(&launch, &args.sides, *sides);
    return vxsi_run(&launch);
}

static vxs_status find_cut_cubes(const vxs_grid *grid, vxs_array *tiles, vxs_array **masks)
{
    if (!is_float(grid)) {
        VXSI_OWNED(vxs_array) leaves = NULL;
        VXSI_TRY(side_compact_leaves(grid, &leaves));
        return mask_cut_cubes(grid->topology, (vxsi_channel){leaves, tiles}, masks);
    }
    vxsi_channel sides = {NULL, NULL};
    VXSI_TRY(vxsi_threshold_sides(grid, (vxsi_threshold){1, 0}, &sides));
    vxs_status status = mask_cut_cubes(grid->topology, sides, masks);
    vxs_array_release(sides.leaves);
    vxs_array_release(sides.tiles);
    return status;
}

static vxs_status fit_slabs(const vxs_grid *grid, const vxs_array *cut_cubes, vxs_array **replica)
{
    vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) slabs = NULL;
    VXSI_TRY(
        vxsi_array_create(topology->devices, topology->leaves, sizeof(vxsi_surface_slab), &slabs));
    vxsi_fit_slabs_args args = {0};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(is_float(grid) ? VXSI_KERNEL(fit_slabs)
                                                            : VXSI_KERNEL(fit_compact_slabs),
                                             &args, topology->devices, topology->leaves);
    reads_first_channel(&launch, &args.view, grid, vxsi_reach_neighbours(&launch, topology));
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.cut_cubes, cut_cubes);
    vxsi_writes(&launch, &args.slabs, slabs);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_replicate(slabs, replica);
}

static vxs_status find_cut_blocks(const vxsi_topology *topology, const vxs_array *bounds,
                                  vxs_array **blocks)
{
    vxs_device_mesh *devices = topology->devices;
    vxsi_shares nodes = vxsi_shares_each(devices, topology->child_counts[VXSI_LEVEL_UPPER]);
    VXSI_TRY(vxsi_array_create_zeroed(devices, nodes, sizeof(uint64_t), blocks));
    vxsi_mask_cut_blocks_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(mask_cut_blocks, &args, devices, vxsi_shares_times(&nodes, 64));
    vxsi_reads(&launch, &args.words, topology->words[VXSI_LEVEL_LOWER]);
    vxsi_reads(&launch, &args.bounds, bounds);
    vxsi_writes(&launch, &args.blocks, *blocks);
    return vxsi_run(&launch);
}

static vxs_status build(const vxs_grid *grid, vxsi_acceleration *built)
{
    VXSI_TRY(find_tile_values(grid, &built->tile_values));
    VXSI_TRY(find_leaf_bounds(grid, built->tile_values, &built->leaf_bounds));
    VXSI_TRY(grid->desc->grid_class == VXS_CLASS_LEVEL_SET
                 ? find_cut_cubes(grid, built->tile_values, &built->cut_cubes)
                 : VXS_OK);
    if (built->cut_cubes) {
        VXSI_TRY(fit_slabs(grid, built->cut_cubes, &built->slabs));
        VXSI_TRY(find_cut_blocks(grid->topology, built->leaf_bounds, &built->cut_blocks));
    }
    return find_extent(grid->topology, &built->extent);
}

static void release(void *cache)
{
    vxsi_acceleration *built = cache;
    vxs_array_release(built->tile_values);
    vxs_array_release(built->extent);
    vxs_array_release(built->leaf_bounds);
    vxs_array_release(built->cut_cubes);
    vxs_array_release(built->slabs);
    vxs_array_release(built->cut_blocks);
    free(built);
}

vxs_status vxsi_build_acceleration(const vxs_grid *grid)
{
    if (grid->cache || vxsi_storage_of(grid) == VXSI_STORED_OTHERWISE) {
        return VXS_OK;
    }
    vxsi_acceleration *built = NULL;
    VXSI_TRY(VXSI_NEW(built, 1));
    vxs_status status = build(grid, built);
    if (status != VXS_OK) {
        release(built);
        return status;
    }
    ((vxs_grid *)grid)->cache = built;
    ((vxs_grid *)grid)->release_cache = release;
    return VXS_OK;
}
