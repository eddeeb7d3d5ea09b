/* NCCL for one thread that drives every rank: grouped calls on non-blocking communicators. */
#include "simulator.h"

#ifdef HAVE_NCCL
#pragma GCC visibility push(default)
#include <nccl.h>
/* The header gives these two no prototypes. */
ncclResult_t ncclGroupStart(void); /* NOLINT(readability-redundant-declaration) */
ncclResult_t ncclGroupEnd(void);   /* NOLINT(readability-redundant-declaration) */
#pragma GCC visibility pop

enum { POLLS_TO_FINISH = 2, MOST_GROUPED_CALLS = 4 * SIM_MAX_GPUS };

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
    int polls_left; /* until its latest group is done; negative: never */
    ncclResult_t error;
    bool finalized;
    bool stuck; /* its kernel waits for ranks that will never come */
};

typedef enum call_kind { INIT, ALL_REDUCE, FINALIZE } call_kind;

typedef struct call {
    call_kind kind;
    ncclComm_t comm;
    CUstream stream;
    uint64_t *words;
    size_t count;
    ncclRedOp_t operation;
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
    REQUIRE(!comm->polls_left, "a communicator is used while it is still in progress");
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
    (*comm)->rank_count = nranks;
    sim.counters.communicators++;
    return add_to_group((call){.kind = INIT, .comm = *comm});
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream)
{
    NCCL_CALL
    REQUIRE(check_idle(comm) == ncclSuccess && !comm->finalized, "a communicator is finalized");
    TRY_CUDA(sim_use_stream(&stream));
    REQUIRE(stream->object.gpu == comm->object.gpu, "a collective is on another GPU's stream");
    REQUIRE(sendbuff == recvbuff && datatype == ncclUint64 && (op == ncclSum || op == ncclMax),
            "only sums and maxima of uint64, in place, are simulated");
    return add_to_group((call){ALL_REDUCE, comm, stream, recvbuff, count, op});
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
            uint64_t word = all->calls[rank].words[i];
            total = all->calls[0].operation == ncclSum ? total + word : VXSI_MAX(total, word);
        }
        for (int rank = 0; rank < all->count; rank++) {
            all->calls[rank].words[i] = total;
        }
    }
}

/* NCCL may read a buffer straight from any peer of its owner. */
static CUresult declare_buffer(const collective *all, const call *own)
{
    vxsi_access access = {own->words, own->count * sizeof(uint64_t), false};
    sim_region *region = NULL;
    for (int i = 0; i < all->count; i++) {
        int gpu = all->calls[i].comm->object.gpu;
        if (sim_has_p2p(gpu, own->comm->object.gpu)) {
            SIM_TRY(sim_reach("a collective", gpu, access, &region));
        }
    }
    access.writes = true;
    SIM_TRY(sim_reach("a collective", own->comm->object.gpu, access, &region));
    return sim_note_use("a collective", own->stream, access, region);
}

static void start_all_reduce(const collective *all, bool complete)
{
    bool fails = sim.settings.nccl == SIM_NCCL_FAILS_COLLECTIVE;
    bool stuck = !complete || fails || sim.settings.nccl == SIM_NCCL_HANGS_COLLECTIVE;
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
        own->stream->communicator = own->comm;
        own->stream->held_by_nccl = true;
        declare_buffer(all, own);
    }
    if (fails) {
        all->calls[all->count - 1].comm->error = ncclRemoteError;
    }
}

/* Takes the first waiting call of each rank that shares the first one's communicator. */
static void take_collective(collective *all)
{
    all->count = 1;
    all->calls[0] = group.calls[0];
    ncclComm_t first = group.calls[0].comm;
    uint32_t ranks = 1U << first->rank;
    int kept = 0;
    for (int i = 1; i < group.count; i++) {
        call next = group.calls[i];
        if (memcmp(next.comm->id, first->id, sizeof first->id) != 0 ||
            ranks >> next.comm->rank & 1) {
            group.calls[kept++] = next;
        } else {
            ranks |= 1U << next.comm->rank;
            all->calls[all->count++] = next;
        }
    }
    group.count = kept;
}

static void start_collective(const collective *all)
{
    const call *first = &all->calls[0];
    bool complete = all->count == first->comm->rank_count;
    sim_nccl_fault hang = first->kind == INIT ? SIM_NCCL_HANGS_INIT : SIM_NCCL_HANGS_FINALIZE;
    bool never_ends = first->kind != ALL_REDUCE && (!complete || sim.settings.nccl == hang);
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
        start_all_reduce(all, complete);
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
    while (group.count) {
        collective all;
        take_collective(&all);
        start_collective(&all);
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
    if (comm->polls_left > 0 && --comm->polls_left == 0) {
        sim_for_each_stream(give_stream_back, comm);
    }
    *asyncError = comm->polls_left ? ncclInProgress : comm->error;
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

static void destroy(ncclComm_t comm)
{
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
