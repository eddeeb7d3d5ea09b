/* The barrier that keeps ranks in step and spreads their failures.
 *
 * It is one small all-reduce of a failure flag and a tag that identifies the coming
 * communication. A rank that has failed enters the next barrier with its flag set, so the others
 * stop before they post any message, and nothing needs to be cancelled. Tags that differ turn a
 * deadlock into an error. No message may be posted without a barrier before it. */
#include "device/cluster.h"

#include <stdio.h>

static vxs_status disconnect(vxsi_cluster *cluster, vxs_status status)
{
    snprintf(cluster->base.lost, sizeof cluster->base.lost, "%.255s", vxs_last_error());
    cluster->disconnected = status;
    return status;
}

static vxs_status check_transport(vxsi_cluster *cluster, bool ok)
{
    return ok ? VXS_OK
              : disconnect(cluster,
                           VXSI_FAIL(VXS_ERROR_DEVICE_LOST, "the other ranks cannot be reached"));
}

vxs_status vxsi_transport_all_reduce(vxsi_cluster *cluster, uint64_t *words, uint32_t sum_count,
                                     uint32_t max_count)
{
    return check_transport(
        cluster, cluster->transport.reduce(cluster->transport.user, sum_count, max_count, words));
}

vxs_status vxsi_transport_exchange(vxsi_cluster *cluster, const vxs_message *messages, size_t count)
{
    return check_transport(
        cluster, !count || cluster->transport.exchange(cluster->transport.user, count, messages));
}

vxs_status vxsi_transport_broadcast(vxsi_cluster *cluster, uint32_t from, void *data,
                                    uint64_t bytes)
{
    uint32_t own = cluster->transport.rank;
    /* In batches, since reporting a lack of memory must need none. */
    vxs_message messages[32];
    size_t count = 0;
    for (uint32_t rank = 0; rank < cluster->transport.rank_count; rank++) {
        if (rank != own && (own == from || rank == from)) {
            messages[count++] = (vxs_message){data, bytes, rank, own == from};
        }
        if (count == VXSI_COUNT_OF(messages)) {
            VXSI_TRY(vxsi_transport_exchange(cluster, messages, count));
            count = 0;
        }
    }
    return vxsi_transport_exchange(cluster, messages, count);
}

static vxs_status broadcast_failure(vxsi_cluster *cluster, uint32_t rank, vxs_status own)
{
    char message[VXSI_MESSAGE_BYTES] = "";
    snprintf(message, sizeof message, "%s", vxs_last_error());
    VXSI_TRY(vxsi_transport_broadcast(cluster, rank, message, sizeof message));
    return own != VXS_OK ? own : VXSI_FAIL(VXS_ERROR_OTHER_RANK, "rank %u: %s", rank, message);
}

vxs_status vxsi_cluster_barrier(vxsi_cluster *cluster, uint64_t tag, vxs_status status)
{
    if (cluster->disconnected != VXS_OK) {
        return VXSI_FAIL(cluster->disconnected, "%s", cluster->base.lost);
    }
    uint32_t count = cluster->transport.rank_count;
    uint64_t words[] = {status == VXS_OK ? 0 : count - cluster->transport.rank, tag, ~tag};
    VXSI_TRY(vxsi_transport_all_reduce(cluster, words, 0, VXSI_COUNT_OF(words)));
    if (words[0]) {
        status = broadcast_failure(cluster, count - (uint32_t)words[0], status);
    }
    if (words[1] == ~words[2]) {
        return status;
    }
    return disconnect(cluster, words[0] ? status
                                        : VXSI_FAIL(VXS_ERROR_ARGUMENT,
                                                    "the ranks are doing different work; their "
                                                    "calls, options and files must be the same"));
}

vxs_status vxs_device_mesh_agree(vxs_device_mesh *device_mesh, vxs_status status)
{
    VXSI_REQUIRE_POINTER(device_mesh);
    if (device_mesh->cluster) {
        pthread_mutex_lock(&device_mesh->lock); /* a lost device must still be reported */
        status = vxsi_cluster_barrier(device_mesh->cluster, VXSI_BARRIER_AGREE, status);
        pthread_mutex_unlock(&device_mesh->lock);
    }
    return status;
}

vxs_status vxsi_require_one_process(const vxs_device_mesh *devices, const char *work)
{
    return devices->cluster
               ? VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "%s does not work across ranks", work)
               : VXS_OK;
}
