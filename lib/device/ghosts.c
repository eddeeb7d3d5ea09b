/* Halo exchange, for devices that lack P2P or are on different ranks.
 *
 * Each reader marks the leaves that it needs in a bitmap, whose prefix sums number its ghosts.
 * The owners receive those lists once. For each array they then pack the listed leaves, and one
 * copy for each pair of devices fills the reader's ghost segment. */
#include "device/ghosts.h"

#include "device/collective.h"
#include "device/ghosts_kernels.h"

void vxsi_ghost_plan_release(vxsi_ghost_plan *plan)
{
    if (plan) {
        vxs_array_release(plan->map);
        vxs_array_release(plan->requests);
        free(plan);
    }
}

vxs_status vxsi_ghost_plan_begin(vxs_device_mesh *devices, const vxsi_shares *leaves,
                                 vxsi_ghost_plan **plan)
{
    VXSI_OWNED(vxsi_ghost_plan) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    uint64_t words = vxsi_shares_first(leaves, VXS_MAX_DEVICES) / 32 + 1;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, words),
                                      sizeof(vxsi_ghost_word), &created->map));
    VXSI_MOVE(*plan, created);
    return VXS_OK;
}

/* Fills in the map's ranks, and the plan's counts. */
static vxs_status rank_ghosts(vxsi_ghost_plan *plan, const vxsi_shares *leaves)
{
    vxs_device_mesh *devices = plan->map->devices;
    VXSI_OWNED(vxs_array) ranks = NULL;
    VXSI_TRY(vxsi_array_create(devices, plan->map->shares, sizeof(uint64_t), &ranks));
    vxsi_count_ghosts_args count = {0};
    vxsi_launch counting = VXSI_LAUNCH(count_ghosts, &count, devices, plan->map->shares);
    vxsi_reads(&counting, &count.map, plan->map);
    vxsi_writes(&counting, &count.counts, ranks);
    VXSI_TRY(vxsi_run(&counting));
    VXSI_TRY(vxsi_prefix_sum(ranks, NULL));

    VXSI_OWNED(vxs_array) ends = NULL;
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_each(devices, devices->count), sizeof(uint32_t),
                               &ends));
    vxsi_rank_ghosts_args rank = {.device_count = devices->count};
    for (uint32_t owner = 0; owner < devices->count; owner++) {
        rank.leaf_ends[owner] = (uint32_t)vxsi_shares_first(leaves, owner + 1);
    }
    vxsi_launch ranking = VXSI_LAUNCH(rank_ghosts, &rank, devices, plan->map->shares);
    vxsi_writes(&ranking, &rank.map, plan->map);
    vxsi_reads(&ranking, &rank.ranks, ranks);
    vxsi_writes(&ranking, &rank.ghost_ends, ends);
    VXSI_TRY(vxsi_run(&ranking));

    for (uint32_t reader = 0; reader < devices->count; reader++) {
        uint32_t *counts = plan->counts[reader];
        VXSI_TRY(vxsi_array_download(ends, reader, counts));
        plan->ghosts.counts[reader] = counts[devices->count - 1];
        for (uint32_t owner = devices->count - 1; owner > 0; owner--) {
            counts[owner] -= counts[owner - 1];
        }
    }
    return VXS_OK;
}

/* Copies each pair's run between an array in the readers' order and one in the owners'. */
static vxs_status exchange(const vxsi_ghost_plan *plan, const vxs_array *at_readers,
                           const vxs_array *at_owners, bool to_owners)
{
    vxs_device_mesh *devices = at_readers->devices;
    uint64_t owner_positions[VXS_MAX_DEVICES] = {0};
    VXSI_TRY(vxsi_order_barrier(devices)); /* so that no copy waits for another pair's */
    for (uint32_t reader = 0; reader < devices->count; reader++) {
        uint64_t position = 0;
        for (uint32_t owner = 0; owner < devices->count; owner++) {
            uint64_t count = plan->counts[reader][owner];
            vxsi_place here = vxsi_place_in(at_readers, reader, position);
            vxsi_place there = vxsi_place_in(at_owners, owner, owner_positions[owner]);
            VXSI_TRY(vxsi_copy_bytes(devices, to_owners ? there : here, to_owners ? here : there,
                                     count * at_readers->element_size));
            position += count;
            owner_positions[owner] += count;
        }
    }
    return VXS_OK;
}

vxs_status vxsi_ghost_plan_finish(vxsi_ghost_plan *plan, const vxsi_shares *leaves)
{
    vxs_device_mesh *devices = plan->map->devices;
    VXSI_TRY(rank_ghosts(plan, leaves));

    VXSI_OWNED(vxs_array) ordinals = NULL;
    VXSI_TRY(vxsi_array_create(devices, plan->ghosts, sizeof(uint32_t), &ordinals));
    vxsi_list_ghosts_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(list_ghosts, &args, devices, plan->map->shares);
    vxsi_reads(&launch, &args.map, plan->map);
    vxsi_writes(&launch, &args.ordinals, ordinals);
    VXSI_TRY(vxsi_run(&launch));

    vxsi_shares requests = {{0}};
    for (uint32_t reader = 0; reader < devices->count; reader++) {
        for (uint32_t owner = 0; owner < devices->count; owner++) {
            requests.counts[owner] += plan->counts[reader][owner];
        }
    }
    VXSI_TRY(vxsi_array_create(devices, requests, sizeof(uint32_t), &plan->requests));
    return VXSI_IN_ONE_ROUND(devices, exchange(plan, ordinals, plan->requests, true));
}

vxs_status vxsi_ghosts_fetch(const vxsi_ghost_plan *plan, const vxs_array *array,
                             vxs_array **ghosts)
{
    vxs_device_mesh *devices = array->devices;
    if (!vxsi_array_count(plan->requests)) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) packed = NULL;
    VXSI_TRY(vxsi_array_create(devices, plan->requests->shares, array->element_size, &packed));
    VXSI_TRY(vxsi_array_create(devices, plan->ghosts, array->element_size, ghosts));
    vxsi_pack_ghosts_args args = {.leaf_words =
                                      (uint32_t)(array->element_size / sizeof(vxsi_word))};
    vxsi_launch launch = VXSI_LAUNCH(pack_ghosts, &args, devices, plan->requests->shares);
    vxsi_reads(&launch, &args.ordinals, plan->requests);
    vxsi_reads(&launch, &args.segment, array);
    vxsi_binds_first(&launch, &args.first, &array->shares);
    vxsi_writes(&launch, &args.packed, packed);
    VXSI_TRY(vxsi_run(&launch));
    return VXSI_IN_ONE_ROUND(devices, exchange(plan, *ghosts, packed, false));
}
