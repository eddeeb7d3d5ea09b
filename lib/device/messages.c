/* Copies between ranks. Independent copies are batched into a round, which follows one barrier.
 * Between GPUs they go by NCCL where it is in use; all others go by the transport, staged
 * through the host if need be. Short ones to all ranks are summed with zeros in one all-reduce. */
#include "device/cluster.h"
#include "device/local_copy.h"

#include <string.h>

enum { MOST_SHARED_WORDS = 1 << 18 };

static bool is_on_host(const vxs_device_mesh *devices, const vxsi_endpoint *endpoint)
{
    return endpoint->place.device == VXSI_HOST || vxsi_on_cpu(devices);
}

static bool goes_by_nccl(const vxs_device_mesh *devices, const vxsi_endpoint *endpoint)
{
    return !is_on_host(devices, endpoint) && devices->backend->reductions == VXS_REDUCTIONS_NCCL;
}

static bool is_staged(const vxs_device_mesh *devices, const vxsi_endpoint *endpoint)
{
    return !is_on_host(devices, endpoint) && !goes_by_nccl(devices, endpoint);
}

typedef struct round_buffers {
    char *staging;
    uint64_t *shared;
    vxs_message *messages;
    vxsi_transfer *transfers;
    size_t message_count, transfer_count;
} round_buffers;

static void free_round(round_buffers *buffers)
{
    free(buffers->staging);
    free(buffers->shared);
    free(buffers->messages);
    free(buffers->transfers);
}

/* Copies the endpoints that pass through the host: down if they are sent, or else up. */
static vxs_status stage(vxs_device_mesh *devices, char *staging, bool sent)
{
    const vxsi_cluster *cluster = devices->cluster;
    for (size_t i = 0; i < cluster->endpoint_count; i++) {
        const vxsi_endpoint *endpoint = &cluster->endpoints[i];
        if (is_staged(devices, endpoint)) {
            vxsi_place host = vxsi_place_at(staging, 0, VXS_MEMORY_HOST);
            VXSI_TRY(endpoint->is_sent == sent
                         ? vxsi_copy_here(devices, sent ? host : endpoint->place,
                                          sent ? endpoint->place : host, endpoint->bytes)
                         : VXS_OK);
            staging += endpoint->bytes;
        }
    }
    return VXS_OK;
}

/* Copies the shared endpoints: into the words if they are sent, or else out of them. */
static void share(const vxsi_cluster *cluster, uint64_t *words, bool sent)
{
    for (size_t i = 0; i < cluster->endpoint_count; i++) {
        const vxsi_endpoint *endpoint = &cluster->endpoints[i];
        void *host = endpoint->place.data;
        if (endpoint->is_shared && endpoint->is_sent == sent) {
            memcpy(sent ? words : host, sent ? host : words, endpoint->bytes);
        }
        words += endpoint->is_shared ? vxsi_divide_up(endpoint->bytes, sizeof *words) : 0;
    }
}

/* Whatever can fail on one rank alone comes before the barrier. */
static vxs_status prepare(vxs_device_mesh *devices, round_buffers *buffers)
{
    const vxsi_cluster *cluster = devices->cluster;
    uint64_t staged = 0;
    for (size_t i = 0; i < cluster->endpoint_count; i++) {
        staged += is_staged(devices, &cluster->endpoints[i]) ? cluster->endpoints[i].bytes : 0;
    }
    VXSI_TRY(VXSI_NEW(buffers->staging, staged));
    VXSI_TRY(VXSI_NEW(buffers->shared, cluster->shared_words));
    VXSI_TRY(VXSI_NEW(buffers->messages, cluster->endpoint_count));
    VXSI_TRY(VXSI_NEW(buffers->transfers, cluster->endpoint_count));
    staged = 0;
    for (size_t i = 0; i < cluster->endpoint_count; i++) {
        const vxsi_endpoint *endpoint = &cluster->endpoints[i];
        if (endpoint->is_shared) {
            continue;
        }
        if (goes_by_nccl(devices, endpoint)) {
            buffers->transfers[buffers->transfer_count++] =
                (vxsi_transfer){endpoint->place.data, endpoint->bytes,
                                endpoint->place.device - cluster->first_device,
                                devices->backend->devices[endpoint->peer].unit, endpoint->is_sent};
            continue;
        }
        buffers->messages[buffers->message_count++] = (vxs_message){
            is_staged(devices, endpoint) ? buffers->staging + staged : endpoint->place.data,
            endpoint->bytes,
            endpoint->place.device == VXSI_HOST ? endpoint->peer : cluster->ranks[endpoint->peer],
            endpoint->is_sent};
        staged += is_staged(devices, endpoint) ? endpoint->bytes : 0;
    }
    VXSI_TRY(vxsi_finish_downloads(devices, stage(devices, buffers->staging, true)));
    share(cluster, buffers->shared, true);
    /* NCCL's deadline then times nothing else, and no earlier work uses what it writes. */
    return buffers->transfer_count ? vxsi_order_drain(devices) : VXS_OK;
}

static vxs_status run_round(vxs_device_mesh *devices)
{
    vxsi_cluster *cluster = devices->cluster;
    __attribute__((cleanup(free_round))) round_buffers buffers = {0};
    VXSI_TRY(prepare(devices, &buffers));
    VXSI_TRY(vxsi_cluster_barrier(cluster, cluster->signature, VXS_OK));
    VXSI_TRY(cluster->shared_words ? vxsi_transport_all_reduce(cluster, buffers.shared,
                                                               (uint32_t)cluster->shared_words, 0)
                                   : VXS_OK);
    share(cluster, buffers.shared, false);
    VXSI_TRY(vxsi_transport_exchange(cluster, buffers.messages, buffers.message_count));
    VXSI_TRY(buffers.transfer_count ? cluster->local->ops->transfer(
                                          cluster->local, buffers.transfers, buffers.transfer_count)
                                    : VXS_OK);
    return stage(devices, buffers.staging, false);
}

vxs_status vxsi_cluster_end_round(vxs_device_mesh *devices, vxs_status status)
{
    vxsi_cluster *cluster = devices->cluster;
    status = status == VXS_OK && cluster->signature ? run_round(devices) : status;
    cluster->signature = 0;
    cluster->endpoint_count = 0;
    cluster->shared_words = 0;
    return vxsi_finish_downloads(devices, status);
}

static vxs_status post(vxsi_cluster *cluster, vxsi_endpoint endpoint)
{
    VXSI_TRY(vxsi_reserve(&cluster->endpoints, &cluster->endpoint_capacity,
                          cluster->endpoint_count + 1, sizeof endpoint));
    cluster->endpoints[cluster->endpoint_count++] = endpoint;
    return VXS_OK;
}

/* Every rank hashes every copy into the signature, its own or not. Signatures are odd, unlike
 * other barrier tags. */
static void sign(vxsi_cluster *cluster, uint32_t from, uint32_t to, uint64_t bytes)
{
    uint64_t ends = (uint64_t)from * (VXS_MAX_DEVICES + 1) + to;
    cluster->signature = (cluster->signature + (bytes << 22 ^ ends << 1)) * 0x9e3779b97f4a7c15U | 1;
}

static vxs_status route(vxsi_cluster *cluster, uint32_t from, vxsi_endpoint sent, uint32_t to,
                        vxsi_endpoint received)
{
    sign(cluster, from, to, sent.bytes);
    uint32_t own = cluster->transport.rank;
    return own == from || own == to ? post(cluster, own == from ? sent : received) : VXS_OK;
}

static vxs_status route_host(vxsi_cluster *cluster, uint32_t from, uint32_t to, vxsi_place host,
                             uint64_t bytes)
{
    return route(cluster, from, (vxsi_endpoint){host, bytes, to, .is_sent = true}, to,
                 (vxsi_endpoint){host, bytes, from, .is_sent = false});
}

static vxs_status route_to_all(vxsi_cluster *cluster, uint32_t from, vxsi_place host,
                               uint64_t bytes)
{
    sign(cluster, from, VXS_MAX_DEVICES, bytes);
    uint64_t words = cluster->shared_words + vxsi_divide_up(bytes, sizeof(uint64_t));
    if (bytes && bytes <= VXSI_MOST_SHARED_BYTES && words <= MOST_SHARED_WORDS) {
        cluster->shared_words = words;
        return post(cluster,
                    (vxsi_endpoint){host, bytes, from, cluster->transport.rank == from, true});
    }
    if (cluster->transport.rank != from) {
        return post(cluster, (vxsi_endpoint){host, bytes, from, .is_sent = false});
    }
    for (uint32_t rank = 0; rank < cluster->transport.rank_count; rank++) {
        VXSI_TRY(rank == from ? VXS_OK
                              : post(cluster, (vxsi_endpoint){host, bytes, rank, .is_sent = true}));
    }
    return VXS_OK;
}

vxs_status vxsi_cluster_copy(vxs_device_mesh *devices, vxsi_place to, vxsi_place from,
                             uint64_t bytes)
{
    vxsi_cluster *cluster = devices->cluster;
    uint32_t sender = cluster->ranks[from.device == VXSI_HOST ? to.device : from.device];
    uint32_t receiver = to.device == VXSI_HOST ? sender : cluster->ranks[to.device];
    if (sender != receiver) {
        return route(cluster, sender, (vxsi_endpoint){from, bytes, to.device, .is_sent = true},
                     receiver, (vxsi_endpoint){to, bytes, from.device, .is_sent = false});
    }
    VXSI_TRY(sender == cluster->transport.rank ? vxsi_copy_here(devices, to, from, bytes) : VXS_OK);
    return to.device == VXSI_HOST && !to.is_private ? route_to_all(cluster, sender, to, bytes)
                                                    : VXS_OK;
}

vxs_status vxsi_cluster_broadcast(vxs_device_mesh *devices, uint32_t from, void *data,
                                  uint64_t bytes)
{
    VXSI_ENTER(devices);
    return VXSI_IN_ONE_ROUND(devices, route_to_all(devices->cluster, from,
                                                   vxsi_place_at(data, 0, VXS_MEMORY_HOST), bytes));
}

vxs_status vxsi_cluster_send(vxs_device_mesh *devices, uint32_t from, uint32_t to, void *data,
                             uint64_t bytes)
{
    VXSI_ENTER(devices);
    return VXSI_IN_ONE_ROUND(devices, route_host(devices->cluster, from, to,
                                                 vxsi_place_at(data, 0, VXS_MEMORY_HOST), bytes));
}

void vxsi_rank_share(const vxs_array *array, uint32_t rank, uint64_t *first, uint64_t *end)
{
    const vxsi_cluster *cluster = array->devices->cluster;
    *first = *end = 0;
    for (uint32_t d = 0; d < array->devices->count; d++) {
        uint32_t holder = cluster ? cluster->ranks[d] : 0;
        *first += holder < rank ? vxsi_share(&array->shares, d) : 0;
        *end += holder <= rank ? vxsi_share(&array->shares, d) : 0;
    }
}
