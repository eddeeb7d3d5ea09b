/* Ranks regions on the leader, largest first, by a stable radix sort of their sizes. Ties go by the
 * first voxel in tree order, so they depend neither on the devices nor on what is stored as tiles.
 */
#include "device/collective.h"
#include "field/regions/ranking_kernels.h"
#include "field/regions/regions.h"

/* A place in tree order has this many bits below its root slot. */
enum { ROOT_SLOT_BITS = 36 };

typedef struct ranking {
    vxs_array *list, *places; /* see vxsi_region_list_args */
    vxs_array *order;         /* places in the list, from the largest region's */
    vxs_array *ranks;         /* the inverse of that, from 1 */
} ranking;

static void ranking_release(const ranking *ranked)
{
    vxs_array_release(ranked->list);
    vxs_array_release(ranked->places);
    vxs_array_release(ranked->order);
    vxs_array_release(ranked->ranks);
}

static vxs_status size_regions(const vxsi_regions *regions, ranking *ranked)
{
    const vxsi_topology *topology = regions->topology;
    vxs_device_mesh *devices = topology->devices;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_leader(regions->count),
                                      sizeof(vxsi_region), &ranked->list));
    VXSI_TRY(vxsi_array_create(devices, regions->links->shares, sizeof(uint64_t), &ranked->places));
    vxsi_region_list_args args = {0};
    VXSI_REGIONS_LAUNCH(flagging, flag_regions, &args, regions, vxsi_array_count(regions->links));
    vxsi_writes(&flagging, &args.places, ranked->places);
    VXSI_TRY(vxsi_run(&flagging));
    VXSI_TRY(vxsi_prefix_sum(ranked->places, NULL));
    int level = regions->numbering.tiles == VXSI_NO_TILES ? VXSI_LEVEL_LOWER : VXSI_LEVEL_ROOT;
    for (; level < VXSI_LEVELS; level++) {
        args = (vxsi_region_list_args){.level = level};
        VXSI_REGIONS_LAUNCH(sizing, size_regions, &args, regions,
                            8 * vxsi_word_count(topology, level));
        vxsi_writes(&sizing, &args.list, ranked->list);
        vxsi_reads(&sizing, &args.places, ranked->places);
        vxsi_reads(&sizing, &args.nodes, topology->nodes[level]);
        VXSI_TRY(vxsi_run(&sizing));
    }
    return VXS_OK;
}

/* No key is above the bound. */
static vxs_status sort_regions(ranking *ranked, bool by_size, uint64_t bound)
{
    VXSI_OWNED(vxs_array) keys = NULL;
    VXSI_TRY(
        vxsi_array_create(ranked->list->devices, ranked->list->shares, sizeof(uint64_t), &keys));
    vxsi_region_keys_args args = {.by_size = by_size};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(region_keys, &args, keys);
    vxsi_reads(&launch, &args.list, ranked->list);
    vxsi_reads(&launch, &args.order, ranked->order);
    vxsi_writes(&launch, &args.keys, keys);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_sort(keys, vxsi_highest_bit(bound | 1) + 1, &ranked->order);
}

static vxs_status order_regions(const vxsi_regions *regions, ranking *ranked)
{
    const vxsi_topology *topology = regions->topology;
    VXSI_TRY(size_regions(regions, ranked));
    /* Without tiles, the least members are in tree order already. */
    if (regions->numbering.tiles == VXSI_NO_TILES) {
        return sort_regions(ranked, true, (uint64_t)vxsi_leaf_count(topology) * VXS_LEAF_VOXELS);
    }
    uint64_t voxels = vxsi_size_product(topology->key_count, (uint64_t)1 << ROOT_SLOT_BITS);
    VXSI_TRY(sort_regions(ranked, false, voxels));
    return sort_regions(ranked, true, voxels);
}

vxs_status vxsi_regions_list(const vxsi_regions *regions, vxsi_claim *claim, vxsi_region **list)
{
    claim->devices = regions->topology->devices;
    VXSI_TRY(vxsi_claim_scratch(claim, regions->count * sizeof **list));
    VXSI_TRY(VXSI_NEW(*list, regions->count + 1));
    if (!regions->count) {
        return VXS_OK;
    }
    __attribute__((cleanup(ranking_release))) ranking ranked = {0};
    VXSI_CLAIM scratch = {claim->devices, 0};
    VXSI_FREED vxsi_region *unsorted = NULL;
    VXSI_FREED uint32_t *order = NULL;
    VXSI_TRY(order_regions(regions, &ranked));
    VXSI_TRY(vxsi_claim_scratch(&scratch, regions->count * (sizeof *unsorted + sizeof *order)));
    VXSI_TRY(VXSI_NEW(unsorted, regions->count));
    VXSI_TRY(VXSI_NEW(order, regions->count));
    VXSI_TRY(vxsi_array_download(ranked.list, VXSI_LEADER, unsorted));
    VXSI_TRY(vxsi_array_download(ranked.order, VXSI_LEADER, order));
    for (uint64_t i = 0; i < regions->count; i++) {
        (*list)[i] = unsorted[order[i]];
    }
    return VXS_OK;
}

static vxs_status rank_regions(const vxsi_regions *regions, ranking *ranked)
{
    VXSI_TRY(order_regions(regions, ranked));
    VXSI_TRY(vxsi_array_create(ranked->order->devices, ranked->order->shares, sizeof(int32_t),
                               &ranked->ranks));
    vxsi_rank_regions_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(rank_regions, &args, ranked->order);
    vxsi_reads(&launch, &args.order, ranked->order);
    vxsi_writes(&launch, &args.ranks, ranked->ranks);
    return vxsi_run(&launch);
}

/* Fills in the leader's share of the labels, which are those of the parts or of the tiles. */
static vxs_status label_members(VXSI_VARIANT(vxsi_label_members_args) kernel,
                                const vxsi_regions *regions, const ranking *ranked,
                                vxs_array *labels)
{
    vxsi_label_members_args args = {0};
    vxsi_launch launch =
        VXSI_VARIANT_LAUNCH(kernel, &args, labels->devices,
                            vxsi_shares_leader(vxsi_share(&labels->shares, VXSI_LEADER)));
    vxsi_uses_regions(&launch, &args.members, regions);
    vxsi_reads(&launch, &args.places, ranked->places);
    vxsi_reads(&launch, &args.ranks, ranked->ranks);
    vxsi_reads(&launch, &args.stored, regions->topology->tiles);
    vxsi_writes(&launch, &args.labels, labels);
    return vxsi_run(&launch);
}

/* Each device gets its own leaves' parts back, with their labels. */
static vxs_status paint_parts(const vxsi_regions *regions, vxs_array *labels, vxs_array *leaves)
{
    VXSI_OWNED(vxs_array) starts = NULL;
    VXSI_OWNED(vxs_array) own_parts = NULL;
    VXSI_OWNED(vxs_array) own_labels = NULL;
    VXSI_TRY(vxsi_array_create(leaves->devices, leaves->shares, sizeof(uint64_t), &starts));
    VXSI_TRY(vxsi_array_put(starts, 0, vxsi_array_count(starts),
                            vxsi_place_in(regions->first_parts, VXSI_LEADER, 0)));
    VXSI_TRY(vxsi_array_reshare(regions->parts, vxsi_shares_of(regions->part_shares), &own_parts));
    VXSI_TRY(vxsi_array_reshare(labels, vxsi_shares_of(regions->part_shares), &own_labels));
    vxsi_paint_parts_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(paint_parts, &args, leaves);
    vxsi_reads(&launch, &args.first_parts, starts);
    vxsi_reads(&launch, &args.parts, own_parts);
    vxsi_reads(&launch, &args.labels, own_labels);
    vxsi_binds_count(&launch, &args.leaf_count, &leaves->shares);
    vxsi_binds_count(&launch, &args.part_count, &own_parts->shares);
    vxsi_writes(&launch, &args.leaves, leaves);
    return vxsi_run(&launch);
}

vxs_status vxsi_regions_paint(const vxsi_regions *regions, vxsi_channel *channel)
{
    const vxsi_topology *topology = regions->topology;
    __attribute__((cleanup(ranking_release))) ranking ranked = {0};
    VXSI_OWNED(vxs_array) labels = NULL;
    VXSI_TRY(regions->count ? rank_regions(regions, &ranked) : VXS_OK);
    VXSI_TRY(vxsi_tiles_create(topology, sizeof(int32_t), &channel->tiles));
    VXSI_TRY(label_members(VXSI_KERNEL(label_tiles), regions, &ranked, channel->tiles));
    VXSI_TRY(vxsi_array_broadcast(channel->tiles));
    VXSI_TRY(
        vxsi_array_create(topology->devices, regions->parts->shares, sizeof(int32_t), &labels));
    VXSI_TRY(label_members(VXSI_KERNEL(label_parts), regions, &ranked, labels));
    VXSI_TRY(vxsi_leaves_create(topology, sizeof(int32_t), &channel->leaves));
    return paint_parts(regions, labels, channel->leaves);
}
