/* NCCL's grouped calls on non-blocking communicators. A call waits until its partners have come,
 * from any thread. */
#include "simulator.h"

#include <pthread.h>

#ifdef HAVE_NCCL
#pragma GCC visibility push(default)
#include <nccl.h>
/* The header gives these two no prototypes. */
ncclResult_t ncclGroupStart(void); /* NOLINT(readability-redundant-declaration) */
ncclResult_t ncclGroupEnd(void);   /* NOLINT(readability-redundant-declaration) */
#pragma GCC visibility pop

enum {
    POLLS_TO_FINISH = 2,
    MOST_GROUPED_CALLS = 256,
    MOST_WAITING_CALLS = MOST_GROUPED_CALLS * SIM_MAX_GPUS
};

#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            sim_violate(__VA_ARGS__);                                                              \
            return ncclInvalidUsage;                                                               \
        }                                                                                          \
    } while (0)

#define TRY_CUDA(call) REQUIRE((call) == CUDA_SUCCESS, "NCCL was misused")

struct ncclComm {
    sim_object object;
    char id[NCCL_UNIQUE_ID_BYTES];
    int rank, rank_count;
    pthread_t process; /* a thread stands for one */
    int waiting_calls;
    int polls_left; /* until its latest group is done; negative: never */
    ncclResult_t error;
    bool finalized;
    bool stuck; /* its kernel waits for ranks that will never come */
};

typedef enum call_kind { INIT, ALL_REDUCE, FINALIZE, TRANSFER } call_kind;

typedef struct call {
    call_kind kind;
    ncclComm_t comm;
    CUstream stream;
    void *data;
    size_t count;
    ncclRedOp_t operation;
    int peer;
    bool sends;
} call;

/* One call on each rank. */
typedef struct collective {
    int count;
    call calls[SIM_MAX_GPUS];
} collective;

static _Thread_local struct {
    int depth;
    int count;
    call calls[MOST_GROUPED_CALLS];
} group;

static struct {
    int count;
    call calls[MOST_WAITING_CALLS];
} waiting;

static ncclResult_t result_of(CUresult outcome)
{
    if (outcome == CUDA_SUCCESS) {
        return ncclSuccess;
    }
    return sim.lost ? ncclUnhandledCudaError : ncclSystemError;
}

#define NCCL_CALL                                                                                  \
    SIM_BEGIN;                                                                                     \
    if (outcome != CUDA_SUCCESS) {                                                                 \
        return result_of(outcome);                                                                 \
    }

const char *ncclGetErrorString(ncclResult_t result)
{
    if (sim.violation[0]) {
        return sim.violation;
    }
    return result == ncclInvalidUsage ? "simulated invalid usage" : "simulated NCCL failure";
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id)
{
    NCCL_CALL
    *id = (ncclUniqueId){{0}};
    memcpy(id->internal, &sim.counters.calls, sizeof sim.counters.calls);
    return ncclSuccess;
}

static ncclResult_t add_to_group(call added)
{
    REQUIRE(group.depth, "one thread drives several ranks of NCCL outside a group");
    REQUIRE(group.count < MOST_GROUPED_CALLS, "a group is too large to simulate");
    REQUIRE(!group.count || group.calls[0].kind == added.kind, "a group mixes kinds of call");
    group.calls[group.count++] = added;
    return ncclSuccess;
}

static ncclResult_t check_idle(ncclComm_t comm)
{
    TRY_CUDA(sim_object_check(comm, "communicator"));
    REQUIRE(comm->error == ncclSuccess, "a communicator that failed is used rather than aborted");
    REQUIRE(!comm->polls_left && !comm->waiting_calls,
            "a communicator is used while it is still in progress");
    return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank,
                                    ncclConfig_t *config)
{
    NCCL_CALL
    TRY_CUDA(sim_check_context());
    REQUIRE(config && config->blocking == 0, "a blocking communicator cannot be aborted safely");
    REQUIRE(rank >= 0 && rank < nranks && nranks <= SIM_MAX_GPUS, "there is no rank %d", rank);
    *comm = sim_object_create("communicator", sim_gpu_of(sim_current), sizeof **comm);
    memcpy((*comm)->id, commId.internal, sizeof commId.internal);
    (*comm)->rank = rank;
    (*comm)->process = pthread_self();
    (*comm)->rank_count = nranks;
    sim.counters.communicators++;
    return add_to_group((call){.kind = INIT, .comm = *comm});
}

static ncclResult_t add_work(call added)
{
    REQUIRE(check_idle(added.comm) == ncclSuccess && !added.comm->finalized,
            "a communicator is finalized");
    TRY_CUDA(sim_use_stream(&added.stream));
    REQUIRE(added.stream->object.gpu == added.comm->object.gpu,
            "NCCL is given another GPU's stream");
    return add_to_group(added);
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream)
{
    NCCL_CALL
    REQUIRE(sendbuff == recvbuff && datatype == ncclUint64 && (op == ncclSum || op == ncclMax),
            "only sums and maxima of uint64, in place, are simulated");
    return add_work((call){ALL_REDUCE, comm, stream, recvbuff, count, .operation = op});
}

ncclResult_t ncclSend(const void *sendbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    NCCL_CALL
    REQUIRE(datatype == ncclUint8, "only messages of bytes are simulated");
    return add_work((call){TRANSFER, comm, stream, sim_pointer((uintptr_t)sendbuff), count,
                           .peer = peer, .sends = true});
}

ncclResult_t ncclRecv(void *recvbuff, size_t count, ncclDataType_t datatype, int peer,
                      ncclComm_t comm, cudaStream_t stream)
{
    NCCL_CALL
    REQUIRE(datatype == ncclUint8, "only messages of bytes are simulated");
    return add_work((call){TRANSFER, comm, stream, recvbuff, count, .peer = peer});
}

ncclResult_t ncclCommFinalize(ncclComm_t comm)
{
    NCCL_CALL
    REQUIRE(check_idle(comm) == ncclSuccess && !comm->finalized, "a communicator is finalized");
    return add_to_group((call){.kind = FINALIZE, .comm = comm});
}

static void run_all_reduce(void *payload)
{
    const collective *all = payload;
    for (size_t i = 0; i < all->calls[0].count; i++) {
        uint64_t total = 0;
        for (int rank = 0; rank < all->count; rank++) {
            uint64_t word = ((uint64_t *)all->calls[rank].data)[i];
            total = all->calls[0].operation == ncclSum ? total + word : VXSI_MAX(total, word);
        }
        for (int rank = 0; rank < all->count; rank++) {
            int gpu =
                all->calls[rank].stream->object.gpu; /* the communicator may have been aborted */
            ((uint64_t *)all->calls[rank].data)[i] =
                total + sim_corrupts(SIM_CORRUPTS_READS | SIM_CORRUPTS_COPIES, gpu,
                                     sim.settings.gpu_count - 1);
        }
    }
}

/* NCCL may read a buffer straight from any peer of its owner in the same process. */
static CUresult declare_buffer(const collective *all, const call *own)
{
    vxsi_access access = {own->data, own->count * sizeof(uint64_t), false};
    sim_region *region = NULL;
    for (int i = 0; i < all->count; i++) {
        int gpu = all->calls[i].comm->object.gpu;
        if (pthread_equal(all->calls[i].comm->process, own->comm->process) &&
            sim_has_p2p(gpu, own->comm->object.gpu)) {
            SIM_TRY(sim_reach("a collective", gpu, access, &region));
        }
    }
    access.writes = true;
    SIM_TRY(sim_reach("a collective", own->comm->object.gpu, access, &region));
    return sim_note_use("a collective", own->stream, access, region);
}

static bool has_fault(sim_nccl_fault fault)
{
    return sim.settings.nccl == fault && sim.counters.collectives >= sim.settings.sound_collectives;
}

static void start_all_reduce(const collective *all)
{
    bool fails = has_fault(SIM_NCCL_FAILS_COLLECTIVE);
    bool stuck = fails || has_fault(SIM_NCCL_HANGS_COLLECTIVE);
    CUstream leader = all->calls[0].stream;
    if (!stuck) {
        for (int i = 1; i < all->count; i++) {
            sim_stall(leader, all->calls[i].stream);
        }
        memcpy(sim_enqueue(leader, run_all_reduce, sizeof *all)->payload, all, sizeof *all);
        sim.counters.collectives++;
    }
    for (int i = 0; i < all->count; i++) {
        const call *own = &all->calls[i];
        if (stuck) {
            own->comm->stuck = true;
            sim_enqueue(own->stream, NULL, 0)->blocked = &own->comm->stuck;
        } else {
            sim_stall(own->stream, leader);
        }
        declare_buffer(all, own);
    }
    if (fails) {
        all->calls[all->count - 1].comm->error = ncclRemoteError;
    }
}

static void run_transfer(void *payload)
{
    const collective *pair = payload;
    memcpy(pair->calls[1].data, pair->calls[0].data, pair->calls[0].count);
    *(uint8_t *)pair->calls[1].data += has_fault(SIM_NCCL_CORRUPTS_SEND);
}

/* The send comes first. */
static void start_transfer(const collective *pair)
{
    const call *send = &pair->calls[0], *receive = &pair->calls[1];
    if (has_fault(SIM_NCCL_FAILS_SEND)) {
        send->comm->error = receive->comm->error = ncclSystemError;
        return;
    }
    sim_stall(receive->stream, send->stream);
    memcpy(sim_enqueue(receive->stream, run_transfer, sizeof *pair)->payload, pair, sizeof *pair);
    sim_stall(send->stream, receive->stream);
    for (const call *end = send; end <= receive; end++) {
        vxsi_access access = {end->data, end->count, !end->sends};
        sim_region *region = NULL;
        for (const char *at = end->data, *stop = at + end->count; at < stop; at += access.bytes) {
            if (sim_reach("a message", end->comm->object.gpu, (vxsi_access){at, 1, access.writes},
                          &region) != CUDA_SUCCESS) {
                return;
            }
            access.data = at;
            access.bytes =
                (uint64_t)(VXSI_MIN(stop, (const char *)region->span.data + region->span.bytes) -
                           at);
            sim_note_use("a message", end->stream, access, region);
        }
    }
    sim.counters.sends++;
}

static bool are_partners(const call *first, const call *other)
{
    return memcmp(other->comm->id, first->comm->id, sizeof first->comm->id) == 0 &&
           other->kind == first->kind &&
           (first->kind != TRANSFER || (!other->sends && other->comm->rank == first->peer &&
                                        other->peer == first->comm->rank));
}

static void remove_waiting(bool (*goes)(const call *each, const void *context), const void *context)
{
    int kept = 0;
    for (int i = 0; i < waiting.count; i++) {
        if (goes(&waiting.calls[i], context)) {
            waiting.calls[i].comm->waiting_calls--;
        } else {
            waiting.calls[kept++] = waiting.calls[i];
        }
    }
    waiting.count = kept;
}

static bool is_among(const call *each, const void *list)
{
    const call *const *member = list;
    while (*member && *member != each) {
        member++;
    }
    return *member;
}

/* Takes a waiting call, and the first of each partner's, if they have all come. */
static bool take_collective(const call *first, collective *all)
{
    const call *members[SIM_MAX_GPUS + 1] = {first};
    uint32_t ranks = 1U << first->comm->rank;
    all->count = 1;
    all->calls[0] = *first;
    for (const call *next = waiting.calls; next < waiting.calls + waiting.count; next++) {
        if (are_partners(first, next) && !(ranks >> next->comm->rank & 1)) {
            ranks |= 1U << next->comm->rank;
            members[all->count] = next;
            all->calls[all->count++] = *next;
        }
    }
    bool is_complete = first->kind == TRANSFER ? first->sends && all->count == 2
                                               : all->count == first->comm->rank_count;
    if (is_complete) {
        remove_waiting(is_among, (const void *)members);
    }
    return is_complete;
}

static void start_collective(const collective *all)
{
    const call *first = &all->calls[0];
    sim_nccl_fault hang = first->kind == INIT ? SIM_NCCL_HANGS_INIT : SIM_NCCL_HANGS_FINALIZE;
    bool never_ends = !first->stream && sim.settings.nccl == hang;
    uint32_t gpus = 0;
    for (int i = 0; i < all->count; i++) {
        const call *own = &all->calls[i];
        own->comm->polls_left = never_ends ? -1 : POLLS_TO_FINISH + i;
        own->comm->finalized = own->kind == FINALIZE;
        if (gpus >> own->comm->object.gpu & 1) {
            own->comm->error = ncclInvalidUsage;
        }
        gpus |= 1U << own->comm->object.gpu;
        if (own->count != first->count || own->operation != first->operation) {
            sim_violate("the ranks of a collective disagree");
        }
    }
    if (first->kind == INIT && sim.settings.nccl == SIM_NCCL_FAILS_INIT) {
        first->comm->error = ncclSystemError;
    } else if (first->kind == ALL_REDUCE) {
        start_all_reduce(all);
    } else if (first->kind == TRANSFER) {
        start_transfer(all);
    }
}

ncclResult_t ncclGroupStart(void)
{
    NCCL_CALL
    group.depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void)
{
    SIM_BEGIN;
    if (!group.depth) {
        return ncclInvalidUsage;
    }
    if (--group.depth || !group.count) {
        return result_of(outcome);
    }
    if (outcome != CUDA_SUCCESS) {
        while (group.count) {
            group.calls[--group.count].comm->error = result_of(outcome);
        }
        return result_of(outcome);
    }
    REQUIRE(waiting.count + group.count <= MOST_WAITING_CALLS, "too many calls wait");
    for (const call *each = group.calls; each < group.calls + group.count; each++) {
        waiting.calls[waiting.count++] = *each;
        each->comm->waiting_calls++;
        if (each->stream) {
            each->stream->communicator = each->comm;
            each->stream->held_by_nccl = true;
        }
    }
    group.count = 0;
    collective all;
    for (int i = 0; i < waiting.count; i++) {
        if (take_collective(&waiting.calls[i], &all)) {
            start_collective(&all);
            i = -1;
        }
    }
    return ncclInProgress;
}

static void give_stream_back(CUstream stream, const void *comm)
{
    stream->held_by_nccl &= stream->communicator != comm;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError)
{
    NCCL_CALL
    TRY_CUDA(sim_object_check(comm, "communicator"));
    if (!comm->waiting_calls && comm->polls_left > 0 && --comm->polls_left == 0) {
        sim_for_each_stream(give_stream_back, comm);
    }
    *asyncError =
        comm->polls_left || (comm->waiting_calls && !comm->error) ? ncclInProgress : comm->error;
    return ncclSuccess;
}

static void forget_communicator(CUstream stream, const void *comm)
{
    give_stream_back(stream, comm);
    stream->communicator = stream->communicator == comm ? NULL : stream->communicator;
    for (sim_work *work = stream->first; work; work = work->next) {
        work->blocked =
            work->blocked == &((const struct ncclComm *)comm)->stuck ? NULL : work->blocked;
    }
}

static bool belongs_to(const call *each, const void *comm)
{
    return each->comm == comm;
}

static void destroy(ncclComm_t comm)
{
    remove_waiting(belongs_to, comm);
    sim_for_each_stream(forget_communicator, comm);
    sim_object_destroy(comm);
}

ncclResult_t ncclCommDestroy(ncclComm_t comm)
{
    SIM_BEGIN;
    REQUIRE(check_idle(comm) == ncclSuccess && comm->finalized && !comm->stuck,
            "a communicator is destroyed before it is finalized");
    destroy(comm);
    return result_of(outcome);
}

ncclResult_t ncclCommAbort(ncclComm_t comm)
{
    SIM_BEGIN;
    TRY_CUDA(sim_object_check(comm, "communicator"));
    REQUIRE(!group.count, "a communicator is aborted while calls wait in a group");
    sim.counters.aborts++;
    destroy(comm);
    return result_of(outcome);
}
#endif

void sim_reset_nccl(void)
{
#ifdef HAVE_NCCL
    waiting.count = 0;
#endif
}
