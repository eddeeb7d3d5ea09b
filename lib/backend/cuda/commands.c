/* Giving the driver one command, or one graph, and keeping the lanes in step with the graphs. */
#include "backend/cuda/blocks.h"
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

static const struct block {
    unsigned threads, items;
} block_of[] = {[VXSI_SHAPE_ITEM] = {VXSI_ITEM_THREADS, VXSI_ITEM_THREADS},
                [VXSI_SHAPE_TEAM] = {VXSI_TEAM_THREADS, VXSI_TEAM_THREADS / 32},
                [VXSI_SHAPE_STENCIL] = {VXSI_STENCIL_THREADS, 1}};

uint64_t vxsi_cuda_blocks(const vxsi_task *task)
{
    return vxsi_divide_up(task->count, block_of[task->kernel->shape].items);
}

CUDA_KERNEL_NODE_PARAMS vxsi_cuda_launch_of(CUfunction function, vxsi_task *task, void *room[3])
{
    /* The driver reads the kernel's two parameters. A checking driver finds the task after them. */
    room[0] = task->args;
    room[1] = &task->count;
    room[2] = task;
    return (CUDA_KERNEL_NODE_PARAMS){.func = function,
                                     .gridDimX = (unsigned)vxsi_cuda_blocks(task),
                                     .gridDimY = 1,
                                     .gridDimZ = 1,
                                     .blockDimX = block_of[task->kernel->shape].threads,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .kernelParams = room};
}

static vxs_status launch(vxsi_cuda *cuda, const vxsi_command *command, CUstream stream)
{
    vxsi_task task = command->task;
    void *room[3];
    CUDA_KERNEL_NODE_PARAMS shape = vxsi_cuda_launch_of(command->function, &task, room);
    return VXSI_CUDA(cuda, launch, shape.func, shape.gridDimX, 1, 1, shape.blockDimX, 1, 1, 0,
                     stream, room, NULL);
}

static vxs_status copy(vxsi_cuda *cuda, const vxsi_command *command, CUstream stream)
{
    CUdeviceptr to = vxsi_cuda_address(command->copy.to);
    CUdeviceptr from = vxsi_cuda_address(command->copy.from);
    CUcontext here = vxsi_cuda_context(cuda, command->lane);
    CUcontext there = vxsi_cuda_context(cuda, command->other);
    return here == there
               ? VXSI_CUDA(cuda, copy, to, from, command->copy.bytes, stream)
               : VXSI_CUDA(cuda, copy_peer, to, here, from, there, command->copy.bytes, stream);
}

vxs_status vxsi_cuda_catch_up(vxsi_cuda *cuda, uint32_t lane)
{
    if (!cuda->lanes[lane].is_behind) {
        return VXS_OK;
    }
    if (!cuda->graph_end.is_recorded) {
        VXSI_TRY(vxsi_cuda_select(cuda, 0));
        VXSI_TRY(VXSI_CUDA(cuda, event_record, cuda->graph_end.handle, cuda->lanes[0].stream));
        cuda->graph_end.is_recorded = true;
    }
    VXSI_TRY(vxsi_cuda_select(cuda, lane));
    VXSI_TRY(VXSI_CUDA(cuda, stream_wait, cuda->lanes[lane].stream, cuda->graph_end.handle, 0));
    cuda->lanes[lane].is_behind = false;
    cuda->lanes[lane].is_ahead = true;
    return VXS_OK;
}

/* The graph's end is recorded before the first lane takes more, so that none waits for that too. */
static vxs_status catch_all_up(vxsi_cuda *cuda)
{
    for (uint32_t lane = 1; lane < vxsi_cuda_lane_count(cuda) && cuda->has_stragglers; lane++) {
        VXSI_TRY(vxsi_cuda_catch_up(cuda, lane));
    }
    cuda->has_stragglers = false;
    return VXS_OK;
}

vxs_status vxsi_cuda_submit(vxsi_cuda *cuda, const vxsi_command *command)
{
    VXSI_TRY(catch_all_up(cuda));
    VXSI_TRY(vxsi_cuda_select(cuda, command->lane));
    vxsi_lane *lane = &cuda->lanes[command->lane];
    lane->is_ahead = true;
    if (vxsi_is_node(command)) {
        return (command->kind == VXSI_COMMAND_LAUNCH ? launch : copy)(cuda, command, lane->stream);
    }
    vxsi_event *event = vxsi_cuda_event(cuda, command->other);
    if (command->kind == VXSI_COMMAND_WAIT) {
        return event->is_recorded ? VXSI_CUDA(cuda, stream_wait, lane->stream, event->handle, 0)
                                  : VXS_OK;
    }
    VXSI_TRY(VXSI_CUDA(cuda, event_record, event->handle, lane->stream));
    event->is_recorded = true;
    return VXS_OK;
}

vxs_status vxsi_cuda_submit_graph(vxsi_cuda *cuda, CUgraphExec graph)
{
    vxsi_lane *first = &cuda->lanes[0], *end = first + vxsi_cuda_lane_count(cuda);
    for (vxsi_lane *lane = first + 1; lane < end; lane++) {
        if (lane->is_ahead) {
            CUevent event = lane->events[VXSI_SPARE_EVENT].handle;
            VXSI_TRY(vxsi_cuda_select(cuda, (uint32_t)(lane - first)));
            VXSI_TRY(VXSI_CUDA(cuda, event_record, event, lane->stream));
            VXSI_TRY(vxsi_cuda_select(cuda, 0));
            VXSI_TRY(VXSI_CUDA(cuda, stream_wait, first->stream, event, 0));
        }
    }
    VXSI_TRY(vxsi_cuda_select(cuda, 0));
    VXSI_TRY(VXSI_CUDA(cuda, graph_launch, graph, first->stream));
    for (vxsi_lane *lane = first; lane < end; lane++) {
        lane->is_ahead = lane == first;
        lane->is_behind = lane != first && lane->stream;
        lane->events[VXSI_DONE_EVENT].is_recorded = false;
        lane->events[VXSI_SPARE_EVENT].is_recorded = false;
    }
    cuda->graph_end.is_recorded = false;
    cuda->has_stragglers = true;
    return VXS_OK;
}
