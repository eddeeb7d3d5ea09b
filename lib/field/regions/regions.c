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

#define LEADER_LAUNCH(launch, name, arguments, regions, count)                                     \
    vxsi_launch launch =                                                                           \
        VXSI_LAUNCH(name, arguments, (regions)->topology->devices, vxsi_shares_leader(count));     \
    vxsi_uses_regions(&(launch), &(arguments)->members, regions)

void vxsi_regions_release(vxsi_regions *regions)
{
    if (regions) {
        vxs_array_release(regions->first_parts);
        vxs_array_release(regions->parts);
        vxs_array_release(regions->links);
        vxsi_topology_release(regions->topology);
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

static vxs_status split_leaves(vxsi_regions *regions, vxs_array *voxels)
{
    vxs_device_mesh *devices = voxels->devices;
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_array_gather(voxels, &masks));
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_leader(vxsi_array_count(masks) + 1),
                                      sizeof(uint64_t), &regions->first_parts));
    vxsi_split_leaves_args args = {.axes = regions->numbering.axes};
    vxsi_launch launch = VXSI_LAUNCH(split_leaves, &args, devices, masks->shares);
    vxsi_reads(&launch, &args.masks, masks);
    vxsi_writes(&launch, &args.first_parts, regions->first_parts);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_shares parts;
    VXSI_TRY(vxsi_prefix_sum(regions->first_parts, &parts));
    VXSI_TRY(vxsi_array_create(devices, parts, sizeof(vxs_mask), &regions->parts));
    vxsi_writes(&launch, &args.parts, regions->parts);
    return vxsi_array_count(regions->parts) ? vxsi_run(&launch) : VXS_OK;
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
    LEADER_LAUNCH(launch, join_parts, &args, regions, vxsi_array_count(origins));
    vxsi_reads(&launch, &args.origins, origins);
    return vxsi_run(&launch);
}

static vxs_status join_tiles(vxsi_regions *regions)
{
    const vxsi_topology *topology = regions->topology;
    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_join_tiles_args args = {.level = level};
        LEADER_LAUNCH(launch, join_tiles, &args, regions, vxsi_slot_count(topology, level));
        vxsi_reads(&launch, &args.nodes, topology->nodes[level]);
        VXSI_TRY(vxsi_run(&launch));
    }
    vxsi_join_gaps_args args = {0};
    LEADER_LAUNCH(launch, join_gaps, &args, regions, topology->key_count);
    return vxsi_run(&launch);
}

static vxs_status flatten(vxsi_regions *regions, const vxs_array *touched, bool keep_touched)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(regions->topology->devices, 1, 0, &reduction));
    vxsi_flatten_regions_args args = {.keep_touched = keep_touched};
    LEADER_LAUNCH(launch, flatten_regions, &args, regions, vxsi_array_count(regions->links));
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
    LEADER_LAUNCH(launch, touch_regions, &args, regions, vxsi_array_count(gathered));
    vxsi_reads(&launch, &args.seeds, gathered);
    vxsi_writes(&launch, &args.touched, touched);
    VXSI_TRY(vxsi_run(&launch));
    return flatten(regions, touched, with_seeds);
}

static int largest_first(const void *first, const void *second)
{
    const vxsi_region *a = first;
    const vxsi_region *b = second;
    if (a->voxels != b->voxels) {
        return a->voxels > b->voxels ? -1 : 1;
    }
    return (a->inverted_first < b->inverted_first) - (a->inverted_first > b->inverted_first);
}

vxs_status vxsi_regions_list(const vxsi_regions *regions, vxsi_region **list)
{
    const vxsi_topology *topology = regions->topology;
    vxs_device_mesh *devices = topology->devices;
    VXSI_TRY(VXSI_NEW(*list, regions->count + 1));
    if (!regions->count) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) found = NULL;
    VXSI_OWNED(vxs_array) end = NULL;
    VXSI_OWNED(vxs_array) places = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_leader(regions->count),
                                      sizeof(vxsi_region), &found));
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_leader(1), sizeof(uint64_t), &end));
    VXSI_TRY(vxsi_array_create(devices, regions->links->shares, sizeof(uint32_t), &places));
    vxsi_region_list_args args = {0};
    LEADER_LAUNCH(numbering, number_regions, &args, regions, vxsi_array_count(regions->links));
    vxsi_writes(&numbering, &args.list, found);
    vxsi_writes(&numbering, &args.end, end);
    vxsi_writes(&numbering, &args.places, places);
    VXSI_TRY(vxsi_run(&numbering));
    for (int level = 0; level < VXSI_LEVELS; level++) {
        args = (vxsi_region_list_args){.level = level};
        LEADER_LAUNCH(sizing, size_regions, &args, regions, vxsi_word_count(topology, level));
        vxsi_writes(&sizing, &args.list, found);
        vxsi_reads(&sizing, &args.places, places);
        vxsi_reads(&sizing, &args.nodes, topology->nodes[level]);
        VXSI_TRY(vxsi_run(&sizing));
    }
    VXSI_TRY(vxsi_array_download(found, VXSI_LEADER, *list));
    qsort(*list, regions->count, sizeof **list, largest_first);
    return VXS_OK;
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
    LEADER_LAUNCH(launch, region_tiles, &args, regions, count);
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
    LEADER_LAUNCH(launch, region_voxels, &args, regions, 8 * leaves);
    vxsi_writes(&launch, &args.words, gathered);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_reshare(gathered, shares, masks);
}

vxs_status vxsi_regions_mark_tiles(const vxsi_stage *stage, const vxsi_regions *regions,
                                   uint32_t mark)
{
    vxsi_mark_region_tiles_args args = {.mark = mark};
    LEADER_LAUNCH(launch, mark_region_tiles, &args, regions,
                  vxsi_slot_count(regions->topology, stage->level));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.nodes, regions->topology->nodes[stage->level]);
    return vxsi_run(&launch);
}
