/* A device mesh over several ranks.
 *
 * Every rank runs the same host code over all the devices, but has memory and runs kernels only
 * on its own, so operations know nothing of ranks. A copy from the host is local, a copy between
 * ranks becomes a message, and a copy to the host is broadcast. All hosts therefore hold the
 * same data and take the same branches. */
#ifndef VXSI_DEVICE_CLUSTER_H
#define VXSI_DEVICE_CLUSTER_H

#include "device/array.h"

#include <voxspan/transport.h>

/* This rank's end of a copy between ranks. */
typedef struct vxsi_endpoint {
    vxsi_place place;
    uint64_t bytes;
    uint32_t peer; /* a device, or for a place on the host, a rank */
    bool is_sent;
    bool is_shared; /* with all ranks, in the round's one all-reduce */
} vxsi_endpoint;

/* Host memory up to this size goes to all ranks that way, and not as a message to each. */
enum { VXSI_MOST_SHARED_BYTES = 16 << 10 };

struct vxsi_cluster {
    vxsi_backend base; /* all the ranks' devices; work for another rank's does nothing */
    vxsi_backend *local;
    vxs_transport transport;
    uint32_t first_device;
    uint32_t *ranks;         /* of each device */
    uint64_t *capacities;    /* of each unit, at the start */
    vxs_status disconnected; /* why the ranks can no longer communicate, or VXS_OK */

    uint64_t signature; /* of the round's copies on all ranks; 0 if it has none */
    vxsi_endpoint *endpoints;
    size_t endpoint_count, endpoint_capacity;
    uint64_t shared_words; /* of the round's endpoints that are shared */
};

/* cluster_join.c */

/* Collective: puts a cluster in place of the rank's own back end, whose start gave the status. */
vxs_status vxsi_cluster_join(vxs_device_mesh *devices, const vxs_transport *transport,
                             vxs_status started);

/* cluster_backend.c */

extern const vxsi_backend_ops vxsi_cluster_ops;

/* Frees it, but not the rank's own back end or the transport. */
void vxsi_cluster_free(vxsi_cluster *cluster);
VXSI_DEFINE_OWNED(vxsi_cluster, vxsi_cluster_free)

/* cluster.c */

/* Barrier tags. They are even; the tag of a round of copies is its signature, which is odd. */
enum {
    VXSI_BARRIER_AGREE = 0,
    VXSI_BARRIER_JOIN = 2,
    VXSI_BARRIER_COMMIT = 4,
    VXSI_BARRIER_REDUCE = 6
};

/* Fails on all ranks if any passes a failure, or if their tags differ. */
vxs_status vxsi_cluster_barrier(vxsi_cluster *cluster, uint64_t tag, vxs_status status);

/* The transport's two calls. They may only follow a barrier. */
vxs_status vxsi_transport_all_reduce(vxsi_cluster *cluster, uint64_t *words, uint32_t sum_count,
                                     uint32_t max_count);
vxs_status vxsi_transport_exchange(vxsi_cluster *cluster, const vxs_message *messages,
                                   size_t count);

/* Likewise: copies one rank's host memory to all the others'. */
vxs_status vxsi_transport_broadcast(vxsi_cluster *cluster, uint32_t from, void *data,
                                    uint64_t bytes);

static inline bool vxsi_is_first_rank(const vxs_device_mesh *devices)
{
    return vxsi_is_local(devices, VXSI_LEADER);
}

/* Fails, naming the work, on a device mesh of ranks. */
vxs_status vxsi_require_one_process(const vxs_device_mesh *devices, const char *work);

/* messages.c */

/* Exchanges the round's copies, unless its work has failed. */
vxs_status vxsi_cluster_end_round(vxs_device_mesh *devices, vxs_status status);

/* vxsi_copy_bytes, for places on any ranks, and within a round. */
vxs_status vxsi_cluster_copy(vxs_device_mesh *devices, vxsi_place to, vxsi_place from,
                             uint64_t bytes);

/* Collective: copies one rank's host memory to all the others'. */
vxs_status vxsi_cluster_broadcast(vxs_device_mesh *devices, uint32_t from, void *data,
                                  uint64_t bytes);

/* Collective: copies one rank's host memory to another's. */
vxs_status vxsi_cluster_send(vxs_device_mesh *devices, uint32_t from, uint32_t to, void *data,
                             uint64_t bytes);

/* The run of a segmented array's elements that a rank holds. */
void vxsi_rank_share(const vxs_array *array, uint32_t rank, uint64_t *first, uint64_t *end);

static inline void vxsi_own_share(const vxs_array *array, uint64_t *first, uint64_t *end)
{
    const vxsi_cluster *cluster = array->devices->cluster;
    vxsi_rank_share(array, cluster ? cluster->transport.rank : 0, first, end);
}

#endif
