/* A cache of CUDA graphs, for the shapes of batch that recur. A shape that comes with several sets
 * of arguments in turn gets a graph for each.
 *
 * A node with new arguments costs the host half of a plain launch, and one with the same arguments
 * next to nothing. Building a node costs three launches, so a shape must be seen a few
 * times first. Whatever the driver refuses here is simply launched plainly. */
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

#include <string.h>

enum { MOST_GRAPHS = 128, KEPT_SIGHTINGS = 256, SIGHTINGS_NEEDED = 3 };
enum { MOST_LANES = 2 * VXSI_MAX_GPUS };

typedef struct graph {
    vxsi_batch batch; /* as it last ran */
    CUgraph source;
    CUgraphExec runnable;
    CUgraphNode *nodes;
    uint64_t last_run; /* 0 for a free place */
    bool has_copies;
} graph;

typedef struct sighting {
    uint64_t hash;
    uint32_t count;
} sighting;

typedef struct sightings {
    sighting latest[KEPT_SIGHTINGS];
    uint32_t oldest;
} sightings;

struct vxsi_graphs {
    graph cached[MOST_GRAPHS];
    sightings shapes, contents;
};

static void destroy_graph(vxsi_cuda *cuda, graph *self)
{
    if (self->runnable) {
        cuda->driver.runnable_destroy(self->runnable);
    }
    if (self->source) {
        cuda->driver.graph_destroy(self->source);
    }
    vxsi_batch_free(&self->batch);
    free(self->nodes);
    *self = (graph){0};
}

void vxsi_graphs_forget_copies(vxsi_cuda *cuda)
{
    for (size_t i = 0; cuda->graphs && i < MOST_GRAPHS; i++) {
        if (cuda->graphs->cached[i].has_copies) {
            destroy_graph(cuda, &cuda->graphs->cached[i]);
        }
    }
}

void vxsi_graphs_destroy(vxsi_cuda *cuda)
{
    for (size_t i = 0; cuda->graphs && i < MOST_GRAPHS; i++) {
        destroy_graph(cuda, &cuda->graphs->cached[i]);
    }
    free(cuda->graphs);
}

static CUDA_MEMCPY3D copy_of(const vxsi_command *command)
{
    return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = vxsi_cuda_address(command->copy.from),
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = vxsi_cuda_address(command->copy.to),
                           .WidthInBytes = command->copy.bytes,
                           .Height = 1,
                           .Depth = 1};
}

/* What the next work on a lane, or after an event, must follow: each lane's latest such node. */
typedef struct frontier {
    uint32_t after[MOST_LANES]; /* its number, plus one */
} frontier;

static vxs_status add_node(vxsi_cuda *cuda, graph *self, const vxsi_batch *batch,
                           const vxsi_command *command, const frontier *before, uint32_t number)
{
    CUgraphNode needed[MOST_LANES], *node = &self->nodes[number];
    size_t count = 0;
    for (uint32_t i = 0; i < MOST_LANES; i++) {
        uint32_t after = before->after[(command->lane + i) % MOST_LANES];
        if (after) {
            needed[count++] = self->nodes[after - 1];
        }
    }
    VXSI_TRY(vxsi_cuda_select(cuda, command->lane));
    if (command->kind == VXSI_COMMAND_COPY) {
        CUDA_MEMCPY3D copy = copy_of(command);
        self->has_copies = true;
        return VXSI_CUDA(cuda, graph_add_copy, node, self->source, needed, count, &copy,
                         vxsi_cuda_context(cuda, command->lane));
    }
    vxsi_task task = vxsi_batch_task(batch, command);
    void *room[3];
    CUDA_KERNEL_NODE_PARAMS launch = vxsi_cuda_launch_of(command->function, &task, room);
    return VXSI_CUDA(cuda, graph_add_launch, node, self->source, needed, count, &launch);
}

/* Records and waits become edges. Empty nodes in their place would run far slower. */
static vxs_status build(vxsi_cuda *cuda, graph *self, const vxsi_batch *batch)
{
    VXSI_FREED frontier *lanes = NULL;
    VXSI_TRY(VXSI_NEW(lanes, (uint64_t)vxsi_cuda_lane_count(cuda) * (1 + VXSI_LANE_EVENTS)));
    frontier *events = lanes + vxsi_cuda_lane_count(cuda);
    VXSI_TRY(VXSI_NEW(self->nodes, batch->node_count));
    VXSI_TRY(VXSI_CUDA(cuda, graph_create, &self->source, 0));
    for (uint32_t i = 0, number = 0; i < batch->count; i++) {
        const vxsi_command *command = &batch->commands[i];
        frontier *lane = &lanes[command->lane];
        if (vxsi_is_node(command)) {
            VXSI_TRY(add_node(cuda, self, batch, command, lane, number));
            *lane = (frontier){0};
            lane->after[command->lane] = ++number;
        } else if (command->kind == VXSI_COMMAND_RECORD) {
            events[command->other] = *lane;
        } else {
            for (uint32_t k = 0; k < MOST_LANES; k++) {
                lane->after[k] = VXSI_MAX(lane->after[k], events[command->other].after[k]);
            }
        }
    }
    VXSI_TRY(vxsi_cuda_select(cuda, 0));
    return VXSI_CUDA(cuda, graph_instantiate, &self->runnable, self->source, 0);
}

static bool same_task(const vxsi_task *a, const vxsi_task *b)
{
    bool same = a->count == b->count && a->access_count == b->access_count &&
                memcmp(a->args, b->args, a->args_size) == 0;
    for (size_t i = 0; i < a->access_count && same; i++) {
        same = a->accesses[i].bytes == b->accesses[i].bytes &&
               a->accesses[i].writes == b->accesses[i].writes;
    }
    return same;
}

static vxs_status update_node(vxsi_cuda *cuda, const graph *self, const vxsi_command *old,
                              const vxsi_batch *batch, const vxsi_command *fresh, CUgraphNode node)
{
    if (fresh->kind == VXSI_COMMAND_COPY) {
        if (old->copy.to == fresh->copy.to && old->copy.from == fresh->copy.from &&
            old->copy.bytes == fresh->copy.bytes) {
            return VXS_OK;
        }
        CUDA_MEMCPY3D copy = copy_of(fresh);
        VXSI_TRY(vxsi_cuda_select(cuda, fresh->lane));
        return VXSI_CUDA(cuda, runnable_set_copy, self->runnable, node, &copy,
                         vxsi_cuda_context(cuda, fresh->lane));
    }
    vxsi_task before = vxsi_batch_task(&self->batch, old), task = vxsi_batch_task(batch, fresh);
    if (same_task(&before, &task)) {
        return VXS_OK;
    }
    void *room[3];
    CUDA_KERNEL_NODE_PARAMS launch = vxsi_cuda_launch_of(fresh->function, &task, room);
    VXSI_TRY(vxsi_cuda_select(cuda, fresh->lane));
    return VXSI_CUDA(cuda, runnable_set_launch, self->runnable, node, &launch);
}

/* The next command that counts, from this one on, or the end. */
static const vxsi_command *skip_moot(const vxsi_batch *batch, const vxsi_command *command)
{
    while (command < batch->commands + batch->count && command->is_moot) {
        command++;
    }
    return command;
}

/* Equal hashes do not prove equal shapes, so this also compares those. */
static bool update(vxsi_cuda *cuda, const graph *self, const vxsi_batch *batch)
{
    const vxsi_command *old = self->batch.commands, *fresh = batch->commands;
    for (uint32_t number = 0; number < batch->node_count; old++, fresh++) {
        old = skip_moot(&self->batch, old);
        fresh = skip_moot(batch, fresh);
        if (old->kind != fresh->kind || old->lane != fresh->lane || old->other != fresh->other ||
            old->function != fresh->function) {
            return false;
        }
        if (vxsi_is_node(fresh) &&
            update_node(cuda, self, old, batch, fresh, self->nodes[number++]) != VXS_OK) {
            return false;
        }
    }
    return true;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash << 5 | hash >> 59) + word * 0x9e3779b97f4a7c15U;
}

static uint64_t hash_content(const vxsi_batch *batch)
{
    uint64_t hash = batch->shape;
    for (const vxsi_command *each = batch->commands; each < batch->commands + batch->count;
         each++) {
        if (each->kind == VXSI_COMMAND_COPY) {
            hash = mix(mix(mix(hash, (uintptr_t)each->copy.to), (uintptr_t)each->copy.from),
                       each->copy.bytes);
        } else if (each->kind == VXSI_COMMAND_LAUNCH) {
            hash = mix(hash, each->task.count);
            for (uint64_t word = 0, at = 0; at + sizeof word <= each->task.args_size;
                 at += sizeof word) {
                memcpy(&word, batch->payload + each->payload_offset + at, sizeof word);
                hash = mix(hash, word);
            }
        }
    }
    return hash ^ hash >> 32;
}

/* Of the graphs of the batch's shape: the one with its content, or else the one that has rested
 * longest, or NULL. */
static graph *find_alike(vxsi_graphs *graphs, const vxsi_batch *batch)
{
    graph *found = NULL;
    for (graph *next = graphs->cached; next < graphs->cached + MOST_GRAPHS; next++) {
        if (next->batch.shape == batch->shape && next->batch.node_count == batch->node_count) {
            if (next->batch.content == batch->content) {
                return next;
            }
            found = found && found->last_run < next->last_run ? found : next;
        }
    }
    return found;
}

static graph *make_place(vxsi_cuda *cuda)
{
    graph *oldest = cuda->graphs->cached;
    for (graph *next = oldest; next < cuda->graphs->cached + MOST_GRAPHS; next++) {
        oldest = next->last_run < oldest->last_run ? next : oldest;
    }
    destroy_graph(cuda, oldest);
    return oldest;
}

/* It must recur afresh after its graph has gone, so no graph is built over and over. */
static bool has_recurred(sightings *all, uint64_t hash)
{
    for (sighting *seen = all->latest; seen < all->latest + KEPT_SIGHTINGS; seen++) {
        if (seen->hash == hash) {
            return ++seen->count % SIGHTINGS_NEEDED == 0;
        }
    }
    all->latest[all->oldest++ % KEPT_SIGHTINGS] = (sighting){hash, 1};
    return false;
}

bool vxsi_graphs_replay(vxsi_cuda *cuda, vxsi_batch *batch)
{
    if (batch->node_count < 2 || (!cuda->graphs && VXSI_NEW(cuda->graphs, 1) != VXS_OK)) {
        return false;
    }
    batch->content = hash_content(batch);
    graph *self = find_alike(cuda->graphs, batch);
    bool is_new = self ? self->batch.content != batch->content &&
                             has_recurred(&cuda->graphs->contents, batch->content)
                       : has_recurred(&cuda->graphs->shapes, batch->shape);
    self = is_new ? make_place(cuda) : self;
    if (!self) {
        return false;
    }
    bool is_ready = is_new ? build(cuda, self, batch) == VXS_OK : update(cuda, self, batch);
    if (!is_ready || vxsi_cuda_submit_graph(cuda, self->runnable) != VXS_OK) {
        destroy_graph(cuda, self);
        return false;
    }
    vxsi_batch spare = self->batch;
    self->batch = *batch;
    self->last_run = cuda->batch_number;
    *batch = spare;
    return true;
}
