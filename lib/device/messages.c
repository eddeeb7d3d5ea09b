/* Copies between ranks: gathered into rounds, and carried by NCCL or by the transport. */
#include "device/cluster.h"

static bool is_on_host(const vxs_device_mesh *devices, const vxsi_parcel *parcel)
{
    return parcel->place.device == VXSI_HOST || vxsi_on_cpu(devices);
}

static bool goes_by_nccl(const vxs_device_mesh *devices, const vxsi_parcel *parcel)
{
    return !is_on_host(devices, parcel) && devices->backend->reductions == VXS_REDUCTIONS_NCCL;
}

static bool is_staged(const vxs_device_mesh *devices, const vxsi_parcel *parcel)
{
    return !is_on_host(devices, parcel) && !goes_by_nccl(devices, parcel);
}

typedef struct delivery {
    char *staging;
    vxs_message *messages;
    vxsi_transfer *transfers;
    size_t message_count, transfer_count;
} delivery;

static void free_delivery(delivery *now)
{
    free(now->staging);
    free(now->messages);
    free(now->transfers);
}

/* Copies the parcels that pass through the host: down if they are sent, or else up. */
static vxs_status stage(vxs_device_mesh *devices, char *staging, bool sent)
{
    const vxsi_cluster *cluster = devices->cluster;
    for (size_t i = 0; i < cluster->parcel_count; i++) {
        const vxsi_parcel *parcel = &cluster->parcels[i];
        if (is_staged(devices, parcel)) {
            vxsi_place host = vxsi_place_at(staging, 0, VXS_MEMORY_HOST);
            VXSI_TRY(parcel->is_sent == sent
                         ? vxsi_copy_here(devices, sent ? host : parcel->place,
                                          sent ? parcel->place : host, parcel->bytes)
                         : VXS_OK);
            staging += parcel->bytes;
        }
    }
    return VXS_OK;
}

/* All that can fail on one rank alone comes before the ranks meet. */
static vxs_status prepare(vxs_device_mesh *devices, delivery *now)
{
    const vxsi_cluster *cluster = devices->cluster;
    uint64_t staged = 0;
    for (size_t i = 0; i < cluster->parcel_count; i++) {
        staged += is_staged(devices, &cluster->parcels[i]) ? cluster->parcels[i].bytes : 0;
    }
    VXSI_TRY(VXSI_NEW(now->staging, staged));
    VXSI_TRY(VXSI_NEW(now->messages, cluster->parcel_count));
    VXSI_TRY(VXSI_NEW(now->transfers, cluster->parcel_count));
    staged = 0;
    for (size_t i = 0; i < cluster->parcel_count; i++) {
        const vxsi_parcel *parcel = &cluster->parcels[i];
        if (goes_by_nccl(devices, parcel)) {
            now->transfers[now->transfer_count++] = (vxsi_transfer){
                parcel->place.data, parcel->bytes, parcel->place.device - cluster->first_device,
                devices->backend->devices[parcel->peer].unit, parcel->is_sent};
            continue;
        }
        now->messages[now->message_count++] = (vxs_message){
            is_staged(devices, parcel) ? now->staging + staged : parcel->place.data, parcel->bytes,
            parcel->place.device == VXSI_HOST ? parcel->peer : cluster->ranks[parcel->peer],
            parcel->is_sent};
        staged += is_staged(devices, parcel) ? parcel->bytes : 0;
    }
    VXSI_TRY(stage(devices, now->staging, true));
    /* NCCL's deadline then times nothing else, and no earlier work uses what it writes. */
    return now->transfer_count ? vxsi_order_drain(devices) : VXS_OK;
}

static vxs_status deliver(vxs_device_mesh *devices)
{
    vxsi_cluster *cluster = devices->cluster;
    __attribute__((cleanup(free_delivery))) delivery now = {0};
    VXSI_TRY(prepare(devices, &now));
    VXSI_TRY(vxsi_cluster_barrier(cluster, cluster->signature, VXS_OK));
    VXSI_TRY(vxsi_cluster_exchange(cluster, now.messages, now.message_count));
    VXSI_TRY(now.transfer_count
                 ? cluster->local->ops->transfer(cluster->local, now.transfers, now.transfer_count)
                 : VXS_OK);
    return stage(devices, now.staging, false);
}

void vxsi_round_begin(vxs_device_mesh *devices)
{
    if (devices->cluster) {
        devices->cluster->depth++;
    }
}

vxs_status vxsi_round_end(vxs_device_mesh *devices, vxs_status status)
{
    vxsi_cluster *cluster = devices->cluster;
    if (cluster && --cluster->depth == 0) {
        status = status == VXS_OK && cluster->signature ? deliver(devices) : status;
        cluster->signature = 0;
        cluster->parcel_count = 0;
    }
    return status;
}

static vxs_status post(vxsi_cluster *cluster, vxsi_parcel parcel)
{
    VXSI_TRY(vxsi_reserve(&cluster->parcels, &cluster->parcel_capacity, cluster->parcel_count + 1,
                          sizeof parcel));
    cluster->parcels[cluster->parcel_count++] = parcel;
    return VXS_OK;
}

/* Every rank notes every copy, its own or not. Signatures are odd, unlike the other purposes. */
static vxs_status route(vxsi_cluster *cluster, uint32_t from, vxsi_parcel sent, uint32_t to,
                        vxsi_parcel received)
{
    cluster->signature =
        (cluster->signature + (sent.bytes << 12 ^ from << 7 ^ to << 1)) * 0x9e3779b97f4a7c15U | 1;
    uint32_t own = cluster->transport.rank;
    return own == from || own == to ? post(cluster, own == from ? sent : received) : VXS_OK;
}

static vxs_status route_host(vxsi_cluster *cluster, uint32_t from, uint32_t to, vxsi_place host,
                             uint64_t bytes)
{
    return route(cluster, from, (vxsi_parcel){host, bytes, to, true}, to,
                 (vxsi_parcel){host, bytes, from, false});
}

static vxs_status route_to_all(vxsi_cluster *cluster, uint32_t from, vxsi_place host,
                               uint64_t bytes)
{
    for (uint32_t rank = 0; rank < cluster->transport.rank_count; rank++) {
        VXSI_TRY(rank == from ? VXS_OK : route_host(cluster, from, rank, host, bytes));
    }
    return VXS_OK;
}

static vxs_status add_copy(vxs_device_mesh *devices, vxsi_place to, vxsi_place from, uint64_t bytes)
{
    vxsi_cluster *cluster = devices->cluster;
    uint32_t sender = cluster->ranks[from.device == VXSI_HOST ? to.device : from.device];
    uint32_t receiver = to.device == VXSI_HOST ? sender : cluster->ranks[to.device];
    if (sender != receiver) {
        return route(cluster, sender, (vxsi_parcel){from, bytes, to.device, true}, receiver,
                     (vxsi_parcel){to, bytes, from.device, false});
    }
    VXSI_TRY(sender == cluster->transport.rank ? vxsi_copy_here(devices, to, from, bytes) : VXS_OK);
    return to.device == VXSI_HOST && !to.is_private ? route_to_all(cluster, sender, to, bytes)
                                                    : VXS_OK;
}

vxs_status vxsi_cluster_copy(vxs_device_mesh *devices, vxsi_place to, vxsi_place from,
                             uint64_t bytes)
{
    return VXSI_TOGETHER(devices, add_copy(devices, to, from, bytes));
}

vxs_status vxsi_cluster_broadcast(vxs_device_mesh *devices, uint32_t from, void *data,
                                  uint64_t bytes)
{
    VXSI_ENTER(devices);
    return VXSI_TOGETHER(devices, route_to_all(devices->cluster, from,
                                               vxsi_place_at(data, 0, VXS_MEMORY_HOST), bytes));
}

vxs_status vxsi_cluster_send(vxs_device_mesh *devices, uint32_t from, uint32_t to, void *data,
                             uint64_t bytes)
{
    VXSI_ENTER(devices);
    return VXSI_TOGETHER(devices, route_host(devices->cluster, from, to,
                                             vxsi_place_at(data, 0, VXS_MEMORY_HOST), bytes));
}

void vxsi_rank_share(const vxs_array *array, uint32_t rank, uint64_t *first, uint64_t *end)
{
    const vxsi_cluster *cluster = array->devices->cluster;
    *first = *end = 0;
    for (uint32_t d = 0; d < array->devices->count; d++) {
        uint32_t holder = cluster ? cluster->ranks[d] : 0;
        *first += holder < rank ? array->shares.counts[d] : 0;
        *end += holder <= rank ? array->shares.counts[d] : 0;
    }
}
