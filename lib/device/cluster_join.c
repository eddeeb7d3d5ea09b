/* Starting a cluster: the ranks list their devices, and connect their GPUs by NCCL. */
#include "device/cluster.h"
#include "device/links.h"

#include <string.h>

/* What one rank tells the others. */
typedef struct rank_info {
    vxs_backend kind;
    uint32_t unit_count, split, threads;
    uint64_t capacities[VXSI_MAX_GPUS];
    vxsi_device units[VXSI_MAX_GPUS]; /* the first logical device of each */
} rank_info;

static vxs_status list_devices(const vxsi_cluster *cluster, uint32_t threads, rank_info *own)
{
    vxsi_backend *local = cluster->local;
    *own = (rank_info){.kind = local->kind,
                       .unit_count = local->unit_count,
                       .split = local->split,
                       .threads = threads};
    for (uint32_t unit = 0; unit < local->unit_count; unit++) {
        own->units[unit] = local->devices[(size_t)unit * local->split];
        VXSI_TRY(vxsi_backend_capacity(local, unit, &own->capacities[unit]));
    }
    /* A machine's ranks allocate at the same moment, so each may count only on its share. */
    if (local->kind == VXS_BACKEND_CPU) {
        own->capacities[0] = VXSI_MIN(own->capacities[0], vxsi_host_available_bytes()) /
                             cluster->transport.machine_rank_count;
    }
    return VXS_OK;
}

/* Collective: makes the lists that all the ranks' devices will fill. */
static vxs_status make_room(vxsi_cluster *cluster)
{
    uint64_t counts[] = {cluster->local->device_count, cluster->local->unit_count};
    VXSI_TRY(vxsi_transport_all_reduce(cluster, counts, VXSI_COUNT_OF(counts), 0));
    VXSI_REQUIRE(counts[0] <= VXS_MAX_DEVICES,
                 "the ranks have more than the %d devices that a device mesh holds",
                 VXS_MAX_DEVICES);
    bool has_room = VXSI_NEW(cluster->base.devices, counts[0]) == VXS_OK &&
                    VXSI_NEW(cluster->ranks, counts[0]) == VXS_OK &&
                    VXSI_NEW(cluster->capacities, counts[1]) == VXS_OK;
    return vxsi_cluster_barrier(cluster, VXSI_BARRIER_JOIN, has_room ? VXS_OK : VXS_ERROR_MEMORY);
}

static void add_rank(vxsi_cluster *cluster, uint32_t rank, const rank_info *theirs)
{
    vxsi_backend *all = &cluster->base;
    uint32_t first_unit = all->unit_count;
    uint32_t first = all->device_count;
    bool is_own = rank == cluster->transport.rank;
    all->unit_count += theirs->unit_count;
    all->device_count += theirs->unit_count * theirs->split;
    cluster->first_device = is_own ? first : cluster->first_device;

    memcpy(cluster->capacities + first_unit, theirs->capacities,
           theirs->unit_count * sizeof(uint64_t));
    for (uint32_t d = first; d < all->device_count; d++) {
        vxsi_device *device = &all->devices[d];
        *device = theirs->units[(d - first) / theirs->split];
        device->unit += first_unit;
        device->first_unit = first_unit;
        device->stream = is_own ? cluster->local->devices[d - first].stream : NULL;
        device->context = is_own ? device->context : NULL;
        cluster->ranks[d] = rank;
    }
}

/* An all-gather. Every rank sees the same information, so all succeed or all fail. */
static vxs_status gather_rank_info(vxsi_cluster *cluster, const rank_info *own, uint32_t *threads)
{
    rank_info first = *own;
    for (uint32_t rank = 0; rank < cluster->transport.rank_count; rank++) {
        rank_info theirs = *own;
        VXSI_TRY(vxsi_transport_broadcast(cluster, rank, &theirs, sizeof theirs));
        first = rank ? first : theirs;
        VXSI_REQUIRE(theirs.kind == first.kind,
                     "one of ranks 0 and %u is on GPUs, and the other on the CPU", rank);
        VXSI_REQUIRE(theirs.split == first.split, "ranks 0 and %u split their devices differently",
                     rank);
        add_rank(cluster, rank, &theirs);
        /* Batches follow the thread count, and must be alike. */
        *threads = VXSI_MIN(*threads, theirs.threads);
    }
    return VXS_OK;
}

static vxs_status connect_gpus(vxsi_cluster *cluster)
{
    vxsi_backend *local = cluster->local;
    vxsi_nccl_id shared_id = {{0}};
    uint32_t first = cluster->first_device / local->split, all = cluster->base.unit_count;
    VXSI_TRY(vxsi_cluster_barrier(
        cluster, VXSI_BARRIER_JOIN,
        local->doubts_links
            ? VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "NCCL would take a P2P link that is not to be used")
            : local->ops->unique_id(local, cluster->transport.rank == 0 ? &shared_id : NULL)));
    VXSI_TRY(vxsi_transport_broadcast(cluster, 0, &shared_id, sizeof shared_id));
    VXSI_TRY(vxsi_cluster_barrier(cluster, VXSI_BARRIER_JOIN,
                                  local->ops->connect(local, &shared_id, first, all)));
    return vxsi_cluster_barrier(cluster, VXSI_BARRIER_JOIN,
                                vxsi_prove_nccl(local, NULL, first, all));
}

/* Falls back to the transport, unless NCCL was asked for by name. */
static vxs_status choose_nccl_or_transport(vxs_device_mesh *devices, vxsi_cluster *cluster)
{
    vxs_reductions wanted = devices->options.reductions;
    if (cluster->base.kind == VXS_BACKEND_CPU || wanted == VXS_REDUCTIONS_COPIES ||
        (wanted == VXS_REDUCTIONS_AUTO && cluster->base.unit_count == 1)) {
        return VXS_OK;
    }
    vxs_status status = connect_gpus(cluster);
    if (status == VXS_OK) {
        cluster->base.reductions = VXS_REDUCTIONS_NCCL;
        devices->has_proven_nccl = true;
    } else if (wanted == VXS_REDUCTIONS_AUTO && cluster->disconnected == VXS_OK) {
        vxsi_warn(devices, "%s; the ranks will exchange data through the host", vxs_last_error());
        return VXS_OK;
    }
    return status;
}

static vxs_status assemble(vxs_device_mesh *devices, vxsi_cluster *cluster)
{
    vxsi_backend *local = cluster->local;
    cluster->base = (vxsi_backend){.ops = &vxsi_cluster_ops,
                                   .kind = local->kind,
                                   .placement = local->placement,
                                   .reductions = VXS_REDUCTIONS_COPIES,
                                   .split = local->split,
                                   .page_bytes = local->page_bytes,
                                   .can_overflow = local->can_overflow};
    rank_info own;
    VXSI_TRY(vxsi_cluster_barrier(cluster, VXSI_BARRIER_JOIN,
                                  list_devices(cluster, devices->threads.count, &own)));
    VXSI_TRY(make_room(cluster));
    VXSI_TRY(gather_rank_info(cluster, &own, &devices->threads.count));
    return choose_nccl_or_transport(devices, cluster);
}

vxs_status vxsi_cluster_join(vxs_device_mesh *devices, const vxs_transport *transport,
                             vxs_status started)
{
    VXSI_OWNED(vxsi_cluster) cluster = NULL;
    vxsi_backend *local = devices->backend;
    void *context = NULL;
    started = started == VXS_OK ? VXSI_NEW(cluster, 1) : started;
    started = started == VXS_OK ? local->ops->enter(local, &context) : started;
    if (started != VXS_OK) {
        vxsi_cluster_barrier(&(vxsi_cluster){.transport = *transport}, VXSI_BARRIER_JOIN, started);
        return started;
    }
    cluster->local = local;
    cluster->transport = *transport;
    vxs_status status = assemble(devices, cluster);
    local->ops->leave(local, context);
    VXSI_TRY(status);
    devices->backend = &cluster->base;
    devices->first_local = cluster->first_device;
    VXSI_MOVE(devices->cluster, cluster);
    return VXS_OK;
}
