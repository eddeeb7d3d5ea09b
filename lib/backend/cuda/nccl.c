/* NCCL, with one NCCL rank for each GPU. Communicators are created at first use, which takes
 * about a second. NCCL has no time-out of its own, so they are non-blocking, every wait has a
 * deadline, and any failure aborts all the ranks. */
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

#include <nccl.h>
#include <sched.h>
#include <string.h>

#define FUNCTIONS(F)                                                                               \
    F(ncclGetErrorString)                                                                          \
    F(ncclGetUniqueId)                                                                             \
    F(ncclCommInitRankConfig)                                                                      \
    F(ncclCommGetAsyncError)                                                                       \
    F(ncclCommFinalize)                                                                            \
    F(ncclCommDestroy)                                                                             \
    F(ncclCommAbort)                                                                               \
    F(ncclGroupStart)                                                                              \
    F(ncclGroupEnd)                                                                                \
    F(ncclAllReduce)

#define RANK_FUNCTIONS(F) F(ncclSend) F(ncclRecv)

#define FIELD(name) __typeof__(name) *(name);
#define SYMBOL(name) {#name, offsetof(vxsi_nccl, name)},

struct vxsi_nccl {
    FUNCTIONS(FIELD)
    RANK_FUNCTIONS(FIELD)
    void *library;
    bool spans_processes;
    ncclComm_t ranks[VXSI_MAX_GPUS]; /* all NULL until they are needed, and after an abort */
};

static const vxsi_symbol symbols[] = {FUNCTIONS(SYMBOL)};
static const vxsi_symbol rank_symbols[] = {RANK_FUNCTIONS(SYMBOL)};

vxs_status vxsi_nccl_load(vxsi_cuda *cuda)
{
    if (cuda->nccl) {
        return VXS_OK;
    }
    VXSI_FREED vxsi_nccl *nccl = NULL;
    void *library = NULL;
    VXSI_TRY(VXSI_NEW(nccl, 1));
    if (vxsi_library_open("VOXSPAN_NCCL_LIBRARY", "libnccl.so.2", &library) != VXS_OK ||
        vxsi_library_bind(library, symbols, VXSI_COUNT_OF(symbols), nccl) != VXS_OK) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "NCCL did not load: %s", vxs_last_error());
    }
    nccl->library = library;
    VXSI_MOVE(cuda->nccl, nccl);
    return VXS_OK;
}

static vxs_status check(const vxsi_cuda *cuda, ncclResult_t result)
{
    if (result == ncclSuccess || result == ncclInProgress) {
        return VXS_OK;
    }
    return VXSI_FAIL(VXS_ERROR_DEVICE, "NCCL failed: %s", cuda->nccl->ncclGetErrorString(result));
}

static void abort_ranks(vxsi_cuda *cuda)
{
    vxsi_nccl *nccl = cuda->nccl;
    nccl->ncclGroupStart();
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        if (nccl->ranks[unit]) {
            nccl->ncclCommAbort(nccl->ranks[unit]);
            nccl->ranks[unit] = NULL;
        }
    }
    nccl->ncclGroupEnd();
}

/* Whether NCCL is done with every rank and, if devices are given, their streams are idle. */
static vxs_status query_ranks(vxsi_cuda *cuda, const uint32_t *devices, bool *done)
{
    *done = true;
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        ncclResult_t state = ncclSuccess;
        VXSI_TRY(check(cuda, cuda->nccl->ncclCommGetAsyncError(cuda->nccl->ranks[unit], &state)));
        VXSI_TRY(check(cuda, state));
        *done &= state == ncclSuccess;
    }
    for (uint32_t unit = 0; unit < cuda->base.unit_count && devices && *done; unit++) {
        CUresult state = cuda->driver.stream_query(cuda->base.devices[devices[unit]].stream);
        *done = state != CUDA_ERROR_NOT_READY;
        VXSI_TRY(vxsi_cuda_check(cuda, *done ? state : CUDA_SUCCESS, "stream_query"));
    }
    return VXS_OK;
}

/* Closes a group whose calls gave the status, and waits for them. */
static vxs_status finish_group(vxsi_cuda *cuda, vxs_status status, const uint32_t *devices)
{
    ncclResult_t ended = cuda->nccl->ncclGroupEnd();
    status = status == VXS_OK ? check(cuda, ended) : status;
    double deadline = vxsi_seconds() + cuda->collective_timeout;
    bool done = false;
    while (status == VXS_OK && !done) {
        status = query_ranks(cuda, devices, &done);
        if (status == VXS_OK && !done && vxsi_seconds() > deadline) {
            status = VXSI_FAIL(VXS_ERROR_DEVICE, "NCCL did not finish within %g s, and was aborted",
                               cuda->collective_timeout);
        }
        sched_yield();
    }
    if (status != VXS_OK) {
        abort_ranks(cuda);
    }
    return status;
}

static vxs_status start_ranks(vxsi_cuda *cuda, ncclUniqueId id, uint32_t first_unit,
                              uint32_t all_units)
{
    vxsi_nccl *nccl = cuda->nccl;
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        VXSI_TRY(vxsi_cuda_select(cuda, unit * cuda->base.split));
        VXSI_TRY(check(cuda, nccl->ncclCommInitRankConfig(&nccl->ranks[unit], (int)all_units, id,
                                                          (int)(first_unit + unit), &config)));
    }
    return VXS_OK;
}

/* One process cannot start again what several shared. */
static vxs_status require_unbroken(const vxsi_cuda *cuda)
{
    return cuda->nccl->spans_processes && !cuda->nccl->ranks[0]
               ? VXSI_FAIL(VXS_ERROR_DEVICE, "NCCL was aborted after an earlier failure")
               : VXS_OK;
}

vxs_status vxsi_nccl_unique_id(vxsi_backend *backend, vxsi_nccl_id *shared_id)
{
    _Static_assert(sizeof *shared_id == sizeof(ncclUniqueId), "the ids must be of one size");
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    VXSI_TRY(vxsi_nccl_load(cuda));
    VXSI_TRY(vxsi_library_bind(cuda->nccl->library, rank_symbols, VXSI_COUNT_OF(rank_symbols),
                               cuda->nccl));
    VXSI_TRY(vxsi_cuda_select(cuda, 0));
    return shared_id ? check(cuda, cuda->nccl->ncclGetUniqueId((ncclUniqueId *)shared_id)) : VXS_OK;
}

vxs_status vxsi_nccl_connect(vxsi_backend *backend, const vxsi_nccl_id *shared_id,
                             uint32_t first_unit, uint32_t all_units)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    ncclUniqueId id;
    memcpy(&id, shared_id, sizeof id);
    cuda->nccl->spans_processes = true;
    VXSI_TRY(check(cuda, cuda->nccl->ncclGroupStart()));
    return finish_group(cuda, start_ranks(cuda, id, first_unit, all_units), NULL);
}

/* A GPU's transfers all go on the stream of its first logical device. */
static vxs_status queue_transfer(vxsi_cuda *cuda, const vxsi_transfer *transfer)
{
    const vxsi_nccl *nccl = cuda->nccl;
    uint32_t unit = cuda->base.devices[transfer->device].unit;
    void *stream = cuda->base.devices[(size_t)unit * cuda->base.split].stream;
    int peer = (int)transfer->peer_unit;
    VXSI_TRY(vxsi_cuda_select(cuda, transfer->device));
    return check(cuda, transfer->is_sent
                           ? nccl->ncclSend(transfer->data, transfer->bytes, ncclUint8, peer,
                                            nccl->ranks[unit], stream)
                           : nccl->ncclRecv(transfer->data, transfer->bytes, ncclUint8, peer,
                                            nccl->ranks[unit], stream));
}

vxs_status vxsi_nccl_transfer(vxsi_backend *backend, const vxsi_transfer *transfers, size_t count)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    uint32_t devices[VXSI_MAX_GPUS] = {0};
    for (uint32_t unit = 0; unit < backend->unit_count; unit++) {
        devices[unit] = unit * backend->split;
    }
    VXSI_TRY(require_unbroken(cuda));
    VXSI_TRY(vxsi_cuda_settle(cuda));
    VXSI_TRY(check(cuda, cuda->nccl->ncclGroupStart()));
    vxs_status status = VXS_OK;
    for (size_t i = 0; i < count && status == VXS_OK; i++) {
        status = queue_transfer(cuda, &transfers[i]);
    }
    return finish_group(cuda, status, devices);
}

vxs_status vxsi_nccl_communicator(vxsi_backend *backend, uint32_t unit, void **communicator)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    VXSI_TRY(vxsi_nccl_load(cuda));
    if (!cuda->nccl->ranks[0]) {
        VXSI_TRY(require_unbroken(cuda));
        ncclUniqueId id;
        VXSI_TRY(vxsi_cuda_select(cuda, 0));
        VXSI_TRY(check(cuda, cuda->nccl->ncclGetUniqueId(&id)));
        VXSI_TRY(check(cuda, cuda->nccl->ncclGroupStart()));
        VXSI_TRY(finish_group(cuda, start_ranks(cuda, id, 0, backend->unit_count), NULL));
    }
    *communicator = cuda->nccl->ranks[unit];
    return VXS_OK;
}

static vxs_status queue_all_reduce(vxsi_cuda *cuda, const uint32_t *devices, uint64_t *const *words,
                                   uint32_t first, uint32_t count, ncclRedOp_t operation)
{
    for (uint32_t unit = 0; unit < cuda->base.unit_count && count; unit++) {
        uint64_t *buffer = words[unit] + first;
        VXSI_TRY(vxsi_cuda_select(cuda, devices[unit]));
        VXSI_TRY(check(cuda, cuda->nccl->ncclAllReduce(buffer, buffer, count, ncclUint64, operation,
                                                       cuda->nccl->ranks[unit],
                                                       cuda->base.devices[devices[unit]].stream)));
    }
    return VXS_OK;
}

vxs_status vxsi_nccl_all_reduce(vxsi_backend *backend, const uint32_t *devices,
                                uint64_t *const *words, uint32_t sum_count, uint32_t max_count)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    VXSI_TRY(vxsi_cuda_settle(cuda));
    VXSI_TRY(check(cuda, cuda->nccl->ncclGroupStart()));
    vxs_status status = queue_all_reduce(cuda, devices, words, 0, sum_count, ncclSum);
    if (status == VXS_OK) {
        status = queue_all_reduce(cuda, devices, words, sum_count, max_count, ncclMax);
    }
    return finish_group(cuda, status, devices);
}

static vxs_status finalize_ranks(vxsi_cuda *cuda)
{
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        VXSI_TRY(check(cuda, cuda->nccl->ncclCommFinalize(cuda->nccl->ranks[unit])));
    }
    return VXS_OK;
}

void vxsi_nccl_shut_down(vxsi_cuda *cuda)
{
    vxsi_nccl *nccl = cuda->nccl;
    if (nccl && nccl->ranks[0]) {
        if (cuda->base.lost[0] || nccl->ncclGroupStart() != ncclSuccess) {
            abort_ranks(cuda);
        } else if (finish_group(cuda, finalize_ranks(cuda), NULL) == VXS_OK) {
            for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
                nccl->ncclCommDestroy(nccl->ranks[unit]);
            }
        }
    }
    free(nccl);
    cuda->nccl = NULL;
}
