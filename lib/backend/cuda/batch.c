/* Collecting a batch, and handing it over; see batch.h. */
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

#include <string.h>

/* The GPUs idle while a batch is collected, which bounds its length. */
enum { MOST_NODES_A_DEVICE = 64, PAYLOAD_ALIGNMENT = 16 };

static size_t access_offset(const vxsi_task *task)
{
    return vxsi_round_up(task->args_size, PAYLOAD_ALIGNMENT);
}

vxsi_task vxsi_batch_task(const vxsi_batch *batch, const vxsi_command *command)
{
    vxsi_task task = command->task;
    char *payload = batch->payload + command->payload_offset;
    task.args = payload;
    task.accesses = (const vxsi_access *)(payload + access_offset(&task));
    return task;
}

void vxsi_batch_free(vxsi_batch *batch)
{
    free(batch->commands);
    free(batch->payload);
    *batch = (vxsi_batch){0};
}

static vxs_status keep_payload(vxsi_batch *batch, vxsi_command *command)
{
    const vxsi_task *task = &command->task;
    size_t access_bytes = task->access_count * sizeof(vxsi_access);
    size_t end =
        batch->payload_bytes + vxsi_round_up(access_offset(task) + access_bytes, PAYLOAD_ALIGNMENT);
    VXSI_TRY(vxsi_reserve(&batch->payload, &batch->payload_capacity, end, 1));
    char *payload = batch->payload + batch->payload_bytes;
    memcpy(payload, task->args, task->args_size);
    memcpy(payload + access_offset(task), task->accesses, access_bytes);
    command->payload_offset = batch->payload_bytes;
    batch->payload_bytes = end;
    return VXS_OK;
}

/* Whether the command is work, or orders any of this batch's. */
static bool note_order(vxsi_cuda *cuda, const vxsi_command *command)
{
    vxsi_lane *lane = &cuda->lanes[command->lane];
    if (command->kind == VXSI_COMMAND_RECORD) {
        vxsi_cuda_event(cuda, command->other)->in_batch = lane->in_batch;
        return lane->in_batch == cuda->batch_number;
    }
    if (command->kind == VXSI_COMMAND_WAIT &&
        vxsi_cuda_event(cuda, command->other)->in_batch != cuda->batch_number) {
        return false;
    }
    lane->in_batch = cuda->batch_number;
    return true;
}

static uint64_t hash_in(uint64_t hash, const vxsi_command *command)
{
    uint64_t place = (uint64_t)command->other << 32 | command->lane << 2 | command->kind;
    hash = (hash + place + 1) * 0x9e3779b97f4a7c15U + (uintptr_t)command->function;
    return hash ^ hash >> 29;
}

vxs_status vxsi_cuda_queue(vxsi_cuda *cuda, const vxsi_command *command)
{
    vxsi_batch *batch = &cuda->batch;
    /* A graph's edges grow with the square of the devices. */
    if (cuda->is_direct || cuda->base.device_count > VXSI_MAX_GPUS) {
        VXSI_TRY(vxsi_cuda_flush(&cuda->base));
        return vxsi_cuda_submit(cuda, command);
    }
    if (vxsi_is_node(command) &&
        batch->node_count == MOST_NODES_A_DEVICE * cuda->base.device_count) {
        VXSI_TRY(vxsi_cuda_flush(&cuda->base));
    }
    VXSI_TRY(vxsi_reserve(&batch->commands, &batch->capacity, batch->count + 1, sizeof *command));
    vxsi_command *kept = &batch->commands[batch->count];
    *kept = *command;
    VXSI_TRY(kept->kind == VXSI_COMMAND_LAUNCH ? keep_payload(batch, kept) : VXS_OK);
    kept->is_moot = !note_order(cuda, kept);
    batch->shape = kept->is_moot ? batch->shape : hash_in(batch->shape, kept);
    batch->node_count += vxsi_is_node(kept);
    batch->count++;
    return VXS_OK;
}

/* A driver that is short of something may have it again once the streams are idle. */
static bool idles_for_retry(vxsi_cuda *cuda)
{
    bool idle = !cuda->base.lost[0];
    for (uint32_t d = 0; d < cuda->base.device_count && idle; d++) {
        idle = cuda->driver.stream_synchronize(cuda->lanes[d].stream) == CUDA_SUCCESS;
    }
    return idle;
}

#define TRY_TWICE(cuda, call)                                                                      \
    ((call) == VXS_OK || (idles_for_retry(cuda) && (call) == VXS_OK) ? VXS_OK                      \
                                                                     : vxsi_cuda_give_up(cuda))

static vxs_status submit_each(vxsi_cuda *cuda, const vxsi_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        vxsi_command command = batch->commands[i];
        if (command.kind == VXSI_COMMAND_LAUNCH) {
            command.task = vxsi_batch_task(batch, &command);
        }
        VXSI_TRY(TRY_TWICE(cuda, vxsi_cuda_submit(cuda, &command)));
    }
    return VXS_OK;
}

vxs_status vxsi_cuda_flush(vxsi_backend *backend)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    vxsi_batch *batch = &cuda->batch;
    if (!batch->count) {
        return VXS_OK;
    }
    vxs_status status = vxsi_graphs_replay(cuda, batch) ? VXS_OK : submit_each(cuda, batch);
    batch->count = batch->payload_bytes = 0;
    batch->node_count = 0;
    batch->shape = 0;
    cuda->batch_number++;
    return status;
}

vxs_status vxsi_cuda_settle(vxsi_cuda *cuda)
{
    VXSI_TRY(vxsi_cuda_flush(&cuda->base));
    for (uint32_t d = 0; d < cuda->base.device_count; d++) {
        VXSI_TRY(TRY_TWICE(cuda, vxsi_cuda_catch_up(cuda, d)));
        cuda->lanes[d].is_ahead = true;
    }
    return VXS_OK;
}
