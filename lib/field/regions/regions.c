/* Connected-component labelling, for 6, 18 or 26 neighbours, by parallel union-find on the first
 * device.
 *
 * The members of the sets are not voxels but larger pieces: the connected parts of each leaf, found
 * by a flood fill of its bit mask; runs of tiles along z; and the gaps between root keys, since a
 * cavity can hold a whole root slot that the index leaves out. A region is named by its least
 * member, so the order of the unions cannot change any result. */
#include "field/regions/regions.h"

#include "device/collective.h"
#include "field/regions/regions_kernels.h"

void vxsi_regions_release(vxsi_regions *regions)
{
    if (regions) {
        vxs_array_release(regions->first_parts);
        vxs_array_release(regions->parts);
        vxs_array_release(regions->links);
        vxsi_topology_release(regions->topology);
        free(regions->part_shares);
        free(regions);
    }
}

void vxsi_uses_regions(vxsi_launch *launch, vxsi_members *member, const vxsi_regions *regions)
{
    *member = regions->numbering;
    vxsi_reads_index(launch, &member->index, regions->topology);
    vxsi_reads(launch, &member->first_parts, regions->first_parts);
    vxsi_reads(launch, &member->parts, regions->parts);
    vxsi_writes(launch, &member->links, regions->links);
}

/* Each device splits its own leaves, and the leader gathers the parts. */
static vxs_status split_leaves(vxsi_regions *regions, vxs_array *voxels)
{
    vxs_device_mesh *devices = voxels->devices;
    uint64_t leaves = vxsi_array_count(voxels);
    VXSI_OWNED(vxs_array) starts = NULL;
    VXSI_OWNED(vxs_array) parts = NULL;
    VXSI_TRY(vxsi_array_create(devices, voxels->shares, sizeof(uint64_t), &starts));
    vxsi_split_leaves_args args = {.axes = regions->numbering.axes};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(split_leaves, &args, voxels);
    vxsi_reads(&launch, &args.masks, voxels);
    vxsi_writes(&launch, &args.first_parts, starts);
    VXSI_TRY(vxsi_run(&launch));

    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_leader(leaves + 1), sizeof(uint64_t),
                                      &regions->first_parts));
    VXSI_TRY(
        vxsi_array_get(starts, 0, leaves, vxsi_place_in(regions->first_parts, VXSI_LEADER, 0)));
    VXSI_TRY(vxsi_prefix_sum(regions->first_parts, NULL));
    VXSI_TRY(vxsi_prefix_sum(starts, &regions->part_shares));
    VXSI_TRY(
        vxsi_array_create(devices, vxsi_shares_of(regions->part_shares), sizeof(vxs_mask), &parts));
    vxsi_writes(&launch, &args.parts, parts);
    VXSI_TRY(vxsi_array_count(parts) ? vxsi_run(&launch) : VXS_OK);
    return vxsi_array_gather(parts, &regions->parts);
}

static vxs_status number_members(vxsi_regions *regions)
{
    const vxsi_topology *topology = regions->topology;
    bool has_tiles = regions->numbering.tiles != VXSI_NO_TILES;
    uint64_t count = VXSI_FIRST_GAP + (uint64_t)topology->key_count;
    for (int level = 0; level < VXSI_LEVELS; level++) {
        regions->numbering.first[level] = (uint32_t)count;
        count += has_tiles ? vxsi_slot_count(topology, level) : 0;
    }
    regions->numbering.first[VXSI_LEVELS] = (uint32_t)count;
    count += vxsi_array_count(regions->parts);
    if (count >= VXSI_NO_MEMBER) {
        return VXSI_FAIL(VXS_ERROR_MEMORY,
                         "out of memory: the grid has too many pieces to tell which are connected");
    }
    return vxsi_array_create_zeroed(topology->devices, vxsi_shares_leader(count), sizeof(uint32_t),
                                    &regions->links);
}

static vxs_status join_parts(vxsi_regions *regions)
{
    VXSI_OWNED(vxs_array) origins = NULL;
    VXSI_TRY(vxsi_array_gather(regions->topology->origins, &origins));
    vxsi_join_parts_args args = {0};
    VXSI_REGIONS_LAUNCH(launch, join_parts, &args, regions, vxsi_array_count(origins));
    vxsi_reads(&launch, &args.origins, origins);
    return vxsi_run(&launch);
}

static vxs_status join_tiles(vxsi_regions *regions)
{
    const vxsi_topology *topology = regions->topology;
    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_join_tiles_args args = {.level = level};
        VXSI_REGIONS_LAUNCH(launch, join_tiles, &args, regions, vxsi_slot_count(topology, level));
        vxsi_reads(&launch, &args.nodes, topology->nodes[level]);
        VXSI_TRY(vxsi_run(&launch));
    }
    vxsi_join_gaps_args args = {0};
    VXSI_REGIONS_LAUNCH(launch, join_gaps, &args, regions, topology->key_count);
    return vxsi_run(&launch);
}

static vxs_status flatten(vxsi_regions *regions, const vxs_array *touched, bool keep_touched)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(regions->topology->devices, 1, 0, &reduction));
    vxsi_flatten_regions_args args = {.keep_touched = keep_touched};
    VXSI_REGIONS_LAUNCH(launch, flatten_regions, &args, regions, vxsi_array_count(regions->links));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.touched, touched);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, &regions->count);
}

vxs_status vxsi_regions_label(vxsi_topology *topology, vxs_array *voxels, vxsi_tile_set tiles,
                              int axes, vxsi_regions **regions)
{
    VXSI_OWNED(vxsi_regions) labelled = NULL;
    VXSI_TRY(VXSI_NEW(labelled, 1));
    labelled->topology = vxsi_topology_retain(topology);
    labelled->numbering.tiles = tiles;
    labelled->numbering.axes = axes;
    VXSI_TRY(split_leaves(labelled, voxels));
    VXSI_TRY(number_members(labelled));
    VXSI_TRY(tiles == VXSI_NO_TILES ? VXS_OK : join_tiles(labelled));
    VXSI_TRY(join_parts(labelled));
    VXSI_TRY(flatten(labelled, NULL, false));
    VXSI_MOVE(*regions, labelled);
    return VXS_OK;
}

vxs_status vxsi_regions_keep(vxsi_regions *regions, vxs_array *seeds, bool with_seeds)
{
    VXSI_OWNED(vxs_array) gathered = NULL;
    VXSI_OWNED(vxs_array) touched = NULL;
    VXSI_TRY(vxsi_array_gather(seeds, &gathered));
    VXSI_TRY(vxsi_array_create_zeroed(
        seeds->devices, vxsi_shares_leader(vxsi_divide_up(vxsi_array_count(regions->links), 64)),
        sizeof(uint64_t), &touched));
    vxsi_touch_regions_args args = {0};
    VXSI_REGIONS_LAUNCH(launch, touch_regions, &args, regions, vxsi_array_count(gathered));
    vxsi_reads(&launch, &args.seeds, gathered);
    vxsi_writes(&launch, &args.touched, touched);
    VXSI_TRY(vxsi_run(&launch));
    return flatten(regions, touched, with_seeds);
}

vxs_status vxsi_regions_drop(vxsi_regions *regions, const vxsi_region *list, uint64_t count)
{
    uint64_t words = vxsi_divide_up(vxsi_array_count(regions->links), 64);
    VXSI_FREED uint64_t *bits = NULL;
    VXSI_OWNED(vxs_array) listed = NULL;
    VXSI_TRY(VXSI_NEW(bits, words));
    for (uint64_t i = 0; i < count; i++) {
        bits[list[i].member / 64] |= (uint64_t)1 << list[i].member % 64;
    }
    VXSI_TRY(vxsi_replica_upload(regions->topology->devices, bits, words, sizeof *bits, &listed));
    return flatten(regions, listed, false);
}

vxs_status vxsi_regions_tiles(const vxsi_regions *regions, int level, vxs_array **words)
{
    uint64_t count = vxsi_word_count(regions->topology, level);
    VXSI_TRY(vxsi_array_create(regions->topology->devices, vxsi_shares_leader(count),
                               sizeof(uint64_t), words));
    vxsi_region_tiles_args args = {.level = level};
    VXSI_REGIONS_LAUNCH(launch, region_tiles, &args, regions, count);
    vxsi_writes(&launch, &args.words, *words);
    return vxsi_run(&launch);
}

vxs_status vxsi_regions_voxels(const vxsi_regions *regions, vxsi_shares shares, vxs_array **masks)
{
    uint64_t leaves = vxsi_leaf_count(regions->topology);
    VXSI_OWNED(vxs_array) gathered = NULL;
    VXSI_TRY(vxsi_array_create(regions->topology->devices, vxsi_shares_leader(leaves),
                               sizeof(vxs_mask), &gathered));
    vxsi_region_voxels_args args = {0};
    VXSI_REGIONS_LAUNCH(launch, region_voxels, &args, regions, 8 * leaves);
    vxsi_writes(&launch, &args.words, gathered);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_reshare(gathered, shares, masks);
}

vxs_status vxsi_regions_mark_tiles(const vxsi_stage *stage, const vxsi_regions *regions,
                                   uint32_t mark)
{
    vxsi_mark_region_tiles_args args = {.mark = mark};
    VXSI_REGIONS_LAUNCH(launch, mark_region_tiles, &args, regions,
                        vxsi_slot_count(regions->topology, stage->level));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.nodes, regions->topology->nodes[stage->level]);
    return vxsi_run(&launch);
}
