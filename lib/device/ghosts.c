/* Halo exchange, for devices that lack P2P or are on different ranks.
 *
 * Each reader marks the leaves that it needs in a bitmap, whose prefix sums number its ghosts.
 * The owners receive those lists once. For each array they then pack the listed leaves, and one
 * copy for each pair of devices that share any fills the reader's ghost segment. */
#include "device/ghosts.h"

#include "device/collective.h"
#include "device/ghosts_kernels.h"

void vxsi_ghost_plan_release(vxsi_ghost_plan *plan)
{
    if (plan) {
        vxs_array_release(plan->map);
        vxs_array_release(plan->requests);
        free(plan->ghosts);
        free(plan->routes);
        free(plan);
    }
}

vxs_status vxsi_ghost_plan_begin(vxs_device_mesh *devices, const vxsi_shares *leaves,
                                 vxsi_ghost_plan **plan)
{
    VXSI_OWNED(vxsi_ghost_plan) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    uint64_t words = vxsi_shares_total(leaves) / 32 + 1;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, words),
                                      sizeof(vxsi_ghost_word), &created->map));
    VXSI_MOVE(*plan, created);
    return VXS_OK;
}

static vxs_status upload_ends(vxs_device_mesh *devices, const vxsi_shares *leaves,
                              vxs_array **array)
{
    VXSI_FREED uint64_t *ends = NULL;
    VXSI_TRY(VXSI_NEW(ends, devices->count));
    for (uint32_t owner = 0; owner < devices->count; owner++) {
        ends[owner] = vxsi_shares_first(leaves, owner + 1);
    }
    return vxsi_replica_upload(devices, ends, devices->count, sizeof *ends, array);
}

static vxs_status rank_groups(vxsi_ghost_plan *plan, vxs_array **group_ranks)
{
    vxsi_count_ghosts_args args = {.word_count = vxsi_share(&plan->map->shares, VXSI_LEADER)};
    VXSI_TRY(vxsi_replica_create(plan->map->devices,
                                 vxsi_divide_up(args.word_count, VXSI_GHOST_GROUP),
                                 sizeof(uint64_t), group_ranks));
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(count_ghosts, &args, *group_ranks);
    vxsi_writes(&launch, &args.map, plan->map);
    vxsi_writes(&launch, &args.counts, *group_ranks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_prefix_sum(*group_ranks, NULL);
}

/* Waits to learn, for each reader and owner, where the owner's ghosts end. */
static vxs_status find_ends(const vxsi_ghost_plan *plan, const vxsi_shares *leaves,
                            const vxs_array *group_ranks, uint32_t *found)
{
    vxs_device_mesh *devices = plan->map->devices;
    VXSI_OWNED(vxs_array) leaf_ends = NULL;
    VXSI_OWNED(vxs_array) ends = NULL;
    VXSI_TRY(upload_ends(devices, leaves, &leaf_ends));
    VXSI_TRY(vxsi_replica_create(devices, devices->count, sizeof(uint32_t), &ends));
    vxsi_find_ghost_ends_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(find_ghost_ends, &args, ends);
    vxsi_reads(&launch, &args.map, plan->map);
    vxsi_reads(&launch, &args.group_ranks, group_ranks);
    vxsi_reads(&launch, &args.leaf_ends, leaf_ends);
    vxsi_writes(&launch, &args.ghost_ends, ends);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_get(ends, 0, vxsi_array_count(ends),
                          vxsi_place_at(found, 0, VXS_MEMORY_HOST));
}

/* Lists the pairs that exchange anything, and makes room for the owners' requests. */
static vxs_status find_routes(vxsi_ghost_plan *plan, const uint32_t *ends)
{
    vxs_device_mesh *devices = plan->map->devices;
    VXSI_FREED uint64_t *requested = NULL;
    VXSI_TRY(VXSI_NEW(requested, devices->count));
    VXSI_TRY(vxsi_share_table_create(devices, &plan->ghosts));
    for (uint32_t reader = 0; reader < devices->count; reader++) {
        uint32_t first = 0;
        for (uint32_t owner = 0; owner < devices->count; owner++, first = *ends++) {
            if (*ends > first) {
                VXSI_TRY(vxsi_reserve(&plan->routes, &plan->route_capacity, plan->route_count + 1,
                                      sizeof *plan->routes));
                plan->routes[plan->route_count++] =
                    (vxsi_ghost_route){reader, owner, *ends - first, first, requested[owner]};
                requested[owner] += *ends - first;
            }
        }
        vxsi_share_table_add(plan->ghosts, first);
    }
    VXSI_FREED vxsi_share_table *requests = NULL;
    VXSI_TRY(vxsi_share_table_create(devices, &requests));
    for (uint32_t owner = 0; owner < devices->count; owner++) {
        vxsi_share_table_add(requests, requested[owner]);
    }
    return vxsi_array_create(devices, vxsi_shares_of(requests), sizeof(uint32_t), &plan->requests);
}

/* Copies each route's run between an array in the readers' order and one in the owners'. */
static vxs_status exchange(const vxsi_ghost_plan *plan, const vxs_array *at_readers,
                           const vxs_array *at_owners, bool to_owners)
{
    vxs_device_mesh *devices = at_readers->devices;
    VXSI_TRY(vxsi_order_record_all(devices)); /* so that no copy waits for another route's */
    for (size_t i = 0; i < plan->route_count; i++) {
        const vxsi_ghost_route *route = &plan->routes[i];
        vxsi_place here = vxsi_place_in(at_readers, route->reader, route->first_ghost);
        vxsi_place there = vxsi_place_in(at_owners, route->owner, route->first_request);
        VXSI_TRY(vxsi_copy_bytes(devices, to_owners ? there : here, to_owners ? here : there,
                                 route->count * at_readers->element_size));
    }
    return VXS_OK;
}

vxs_status vxsi_ghost_plan_finish(vxsi_ghost_plan *plan, const vxsi_shares *leaves)
{
    vxs_device_mesh *devices = plan->map->devices;
    VXSI_FREED uint32_t *ends = NULL;
    VXSI_TRY(VXSI_NEW(ends, (uint64_t)devices->count * devices->count));
    VXSI_OWNED(vxs_array) group_ranks = NULL;
    VXSI_TRY(rank_groups(plan, &group_ranks));
    VXSI_TRY(find_ends(plan, leaves, group_ranks, ends));
    VXSI_TRY(find_routes(plan, ends));

    VXSI_OWNED(vxs_array) ordinals = NULL;
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_of(plan->ghosts), sizeof(uint32_t), &ordinals));
    vxsi_list_ghosts_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(list_ghosts, &args, devices, plan->map->shares);
    vxsi_writes(&launch, &args.map, plan->map);
    vxsi_reads(&launch, &args.group_ranks, group_ranks);
    vxsi_writes(&launch, &args.ordinals, ordinals);
    VXSI_TRY(vxsi_run(&launch));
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
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_of(plan->ghosts), array->element_size, ghosts));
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
