/* Work for the streams is held back in a batch until the host waits or the call ends, so that a
 * batch which recurs can go to the driver as one CUDA graph. Either way, each stream's work runs in
 * order, and after the events that it waits for. */
#ifndef VXSI_BACKEND_CUDA_BATCH_H
#define VXSI_BACKEND_CUDA_BATCH_H

#include "backend/backend.h"
#include "backend/cuda/driver.h"

typedef struct vxsi_cuda vxsi_cuda;
typedef struct vxsi_graphs vxsi_graphs;

/* A lane's events. The second serves copies through the host, and joining other streams. */
enum { VXSI_DONE_EVENT, VXSI_SPARE_EVENT, VXSI_LANE_EVENTS };

typedef struct vxsi_event {
    CUevent handle;
    bool is_recorded;  /* not so if the last record fell within a graph */
    uint64_t in_batch; /* the last batch in which it came after any work */
} vxsi_event;

/* A stream: first each logical device's, and then each GPU's for sending through the host. */
typedef struct vxsi_lane {
    CUstream stream;
    uint32_t unit;
    vxsi_event events[VXSI_LANE_EVENTS];
    uint64_t in_batch; /* the last batch in which it had, or waited for, any work */
    /* Graphs run on the first lane, and stand for work on all. */
    bool is_ahead;  /* it may have work that neither the host nor a graph has waited for */
    bool is_behind; /* it has yet to wait for the last graph */
} vxsi_lane;

typedef enum vxsi_command_kind {
    VXSI_COMMAND_LAUNCH,
    VXSI_COMMAND_COPY,
    VXSI_COMMAND_RECORD,
    VXSI_COMMAND_WAIT
} vxsi_command_kind;

typedef struct vxsi_command {
    vxsi_command_kind kind;
    uint32_t lane;
    uint32_t other; /* the event, counted through all lanes, or the lane that a copy is from */
    bool is_moot;   /* it orders only work from before the batch, which a graph follows anyway */
    CUfunction function;
    union {
        vxsi_task task; /* in a batch, its arguments and then its accesses are in the payload */
        vxsi_copy copy;
    };
    size_t payload_offset;
} vxsi_command;

typedef struct vxsi_batch {
    vxsi_command *commands;
    size_t count, capacity;
    char *payload;
    size_t payload_bytes, payload_capacity;
    uint32_t node_count; /* launches and copies */
    uint64_t shape;      /* a hash of all but the arguments, counts and addresses */
    uint64_t content;    /* and of those too, once it is complete */
} vxsi_batch;

static inline bool vxsi_is_node(const vxsi_command *command)
{
    return command->kind == VXSI_COMMAND_LAUNCH || command->kind == VXSI_COMMAND_COPY;
}

/* batch.c */

/* Holds the command back, unless the back end is direct for now. */
vxs_status vxsi_cuda_queue(vxsi_cuda *cuda, const vxsi_command *command);

/* Hands the batch to the driver. The callers of its commands have moved on, so a failure ends the
 * device mesh. */
vxs_status vxsi_cuda_flush(vxsi_backend *backend);

/* The same, before the streams are used in some other way: each then holds all its own work. */
vxs_status vxsi_cuda_settle(vxsi_cuda *cuda);

/* The task of a launch in a batch. */
vxsi_task vxsi_batch_task(const vxsi_batch *batch, const vxsi_command *command);

void vxsi_batch_free(vxsi_batch *batch);

/* commands.c */

/* A launch as the driver takes it. The pointers last as long as the task, and the room for them. */
CUDA_KERNEL_NODE_PARAMS vxsi_cuda_launch_of(CUfunction function, vxsi_task *task, void *room[3]);

/* Gives one command to its stream. */
vxs_status vxsi_cuda_submit(vxsi_cuda *cuda, const vxsi_command *command);

/* Makes a lane that is behind wait for the last graph. */
vxs_status vxsi_cuda_catch_up(vxsi_cuda *cuda, uint32_t lane);

/* Runs a graph after the work of all the lanes so far. */
vxs_status vxsi_cuda_submit_graph(vxsi_cuda *cuda, CUgraphExec graph);

/* graphs.c */

/* If a batch of this shape has recurred, runs it as a graph, and leaves other commands in its
 * place. False if nothing was run. */
bool vxsi_graphs_replay(vxsi_cuda *cuda, vxsi_batch *batch);

/* Before memory is unmapped: a graph's copies may hold on to more than its addresses. */
void vxsi_graphs_forget_copies(vxsi_cuda *cuda);

void vxsi_graphs_destroy(vxsi_cuda *cuda);

#endif
