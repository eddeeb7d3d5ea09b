/* Graphs. A launch spreads the nodes over streams of the simulator's own, which are ordered by
 * the edges alone, so that a missing edge shows as a race. */
#include "simulator.h"

enum { MOST_EDGES = 64, MOST_CHAINS = 64 };

typedef struct node_work {
    int gpu;
    CUfunction function; /* NULL for a copy */
    vxsi_task *task;
    char *to, *from;
    size_t bytes;
    int to_gpu, from_gpu; /* where that memory was */
} node_work;

struct CUgraphNode_st {
    struct CUgraphNode_st *next;
    CUgraph graph;
    node_work work;
    size_t edge_count;
    CUgraphNode edges[MOST_EDGES];
    uint32_t chain;  /* in the present launch */
    sim_clock clock; /* likewise, after it */
};

struct CUgraph_st {
    sim_object object;
    CUgraphNode first, last;
    CUgraphExec runnable;
};

/* A graph is instantiated only once, so the two share their nodes. */
struct CUgraphExec_st {
    sim_object object;
    CUgraph graph;
};

static struct {
    CUstream streams[MOST_CHAINS];
    size_t runnable_count;
} chains;

void sim_reset_graphs(void)
{
    memset(&chains, 0, sizeof chains);
}

CUresult sim_graph_create(CUgraph *graph, unsigned flags)
{
    SIM_CALL;
    SIM_REQUIRE(!flags, "a graph takes no flags");
    *graph = sim_object_create("graph", SIM_ON_HOST, sizeof **graph);
    return CUDA_SUCCESS;
}

CUresult sim_graph_destroy(CUgraph graph)
{
    SIM_BEGIN;
    SIM_TRY(sim_object_check(graph, "graph"));
    SIM_REQUIRE(!graph->runnable, "a graph is destroyed while its nodes may be updated");
    while (graph->first) {
        CUgraphNode node = graph->first;
        graph->first = node->next;
        free(node->work.task);
        free(node);
    }
    sim_object_destroy(graph);
    return outcome;
}

static CUresult read_launch(const CUDA_KERNEL_NODE_PARAMS *launch, node_work *work)
{
    const vxsi_task *task = NULL;
    SIM_TRY(sim_check_context());
    *work = (node_work){.gpu = sim_gpu_of(sim_current), .function = launch->func};
    SIM_TRY(sim_check_launch(launch, work->gpu, &task));
    work->task = sim_allocate(sim_task_bytes(task));
    sim_copy_task(work->task, task);
    return CUDA_SUCCESS;
}

static CUresult read_copy(const CUDA_MEMCPY3D *copy, CUcontext context, node_work *work)
{
    *work = (node_work){.gpu = sim_gpu_of(context),
                        .to = sim_pointer(copy->dstDevice),
                        .from = sim_pointer(copy->srcDevice),
                        .bytes = copy->WidthInBytes};
    const sim_region *to = sim_region_in(work->to, 1), *from = sim_region_in(work->from, 1);
    SIM_REQUIRE(work->gpu >= 0 && to && from && work->bytes && copy->Height == 1 &&
                    copy->Depth == 1 && copy->srcMemoryType == CU_MEMORYTYPE_UNIFIED &&
                    copy->dstMemoryType == CU_MEMORYTYPE_UNIFIED,
                "a graph's copy needs a context, and one run of the driver's memory");
    work->to_gpu = to->piece.gpu;
    work->from_gpu = from->piece.gpu;
    return CUDA_SUCCESS;
}

static CUresult check_edges(CUgraph graph, const CUgraphNode *edges, size_t count)
{
    SIM_TRY(sim_object_check(graph, "graph"));
    SIM_REQUIRE(!graph->runnable && count <= MOST_EDGES, "a node comes late, or has many edges");
    for (size_t i = 0; i < count; i++) {
        SIM_REQUIRE(edges[i]->graph == graph, "an edge leaves its graph");
        for (size_t earlier = 0; earlier < i; earlier++) {
            SIM_REQUIRE(edges[earlier] != edges[i], "an edge is given twice");
        }
    }
    return CUDA_SUCCESS;
}

static CUgraphNode add_node(CUgraph graph, const CUgraphNode *edges, size_t count, node_work work)
{
    CUgraphNode node = sim_allocate(sizeof *node);
    node->graph = graph;
    node->work = work;
    node->edge_count = count;
    memcpy(node->edges, edges, count * sizeof(CUgraphNode));
    *(graph->first ? &graph->last->next : &graph->first) = node;
    graph->last = node;
    return node;
}

CUresult sim_graph_add_launch(CUgraphNode *node, CUgraph graph, const CUgraphNode *edges,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    SIM_CALL;
    node_work work;
    SIM_TRY(check_edges(graph, edges, count));
    SIM_TRY(read_launch(launch, &work));
    *node = add_node(graph, edges, count, work);
    return CUDA_SUCCESS;
}

CUresult sim_graph_add_copy(CUgraphNode *node, CUgraph graph, const CUgraphNode *edges,
                            size_t count, const CUDA_MEMCPY3D *copy, CUcontext context)
{
    SIM_CALL;
    node_work work;
    SIM_TRY(check_edges(graph, edges, count));
    SIM_TRY(read_copy(copy, context, &work));
    *node = add_node(graph, edges, count, work);
    return CUDA_SUCCESS;
}

CUresult sim_graph_instantiate(CUgraphExec *runnable, CUgraph graph, unsigned long long flags)
{
    SIM_CALL;
    SIM_TRY(sim_check_context());
    SIM_TRY(sim_object_check(graph, "graph"));
    SIM_REQUIRE(!flags && !graph->runnable, "a graph is instantiated twice, or with flags");
    if (sim.settings.lacks & SIM_LACKS_GRAPHS) {
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    *runnable = sim_object_create("runnable graph", sim_gpu_of(sim_current), sizeof **runnable);
    (*runnable)->graph = graph;
    graph->runnable = *runnable;
    chains.runnable_count++;
    sim.counters.graphs++;
    return CUDA_SUCCESS;
}

CUresult sim_runnable_destroy(CUgraphExec runnable)
{
    SIM_BEGIN;
    SIM_TRY(sim_object_check(runnable, "runnable graph"));
    runnable->graph->runnable = NULL;
    sim_object_destroy(runnable);
    chains.runnable_count--;
    for (size_t i = 0; i < MOST_CHAINS && chains.streams[i] && !chains.runnable_count; i++) {
        SIM_TRY(sim_destroy_stream(chains.streams[i]));
        chains.streams[i] = NULL;
    }
    return outcome;
}

static CUresult check_node(CUgraphExec runnable, CUgraphNode node)
{
    SIM_TRY(sim_object_check(runnable, "runnable graph"));
    SIM_REQUIRE(node->graph == runnable->graph, "a node of another graph is updated");
    sim.counters.updates++;
    return CUDA_SUCCESS;
}

CUresult sim_runnable_set_launch(CUgraphExec runnable, CUgraphNode node,
                                 const CUDA_KERNEL_NODE_PARAMS *launch)
{
    SIM_CALL;
    SIM_TRY(check_node(runnable, node));
    SIM_REQUIRE(launch->func == node->work.function, "an update changes a node's function");
    node_work work;
    SIM_TRY(read_launch(launch, &work));
    free(node->work.task);
    node->work = work;
    return CUDA_SUCCESS;
}

/* The driver refuses to move either end to another GPU, or to or from the host. */
CUresult sim_runnable_set_copy(CUgraphExec runnable, CUgraphNode node, const CUDA_MEMCPY3D *copy,
                               CUcontext context)
{
    SIM_CALL;
    SIM_TRY(check_node(runnable, node));
    node_work work;
    SIM_TRY(read_copy(copy, context, &work));
    SIM_REQUIRE(!node->work.function && work.gpu == node->work.gpu,
                "an update changes a node's kind or context");
    if (work.to_gpu != node->work.to_gpu || work.from_gpu != node->work.from_gpu) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    node->work = work;
    return CUDA_SUCCESS;
}

/* A node goes on from the end of a chain that it follows, or else begins one. */
static CUresult choose_chain(CUgraphNode node, CUgraphNode *ends, CUstream launcher)
{
    for (size_t i = 0; i < node->edge_count; i++) {
        node->chain = node->edges[i]->chain;
        if (ends[node->chain] == node->edges[i]) {
            return CUDA_SUCCESS;
        }
    }
    for (node->chain = 0; ends[node->chain]; node->chain++) {
        SIM_REQUIRE(node->chain + 1 < MOST_CHAINS, "a graph is too wide to simulate");
    }
    CUstream *stream = &chains.streams[node->chain];
    SIM_TRY(*stream ? CUDA_SUCCESS : sim_create_stream(node->work.gpu, stream));
    sim_follow(*stream, launcher->slot, &launcher->clock);
    return CUDA_SUCCESS;
}

static CUresult queue_node(CUgraphNode node)
{
    const node_work *work = &node->work;
    CUstream stream = chains.streams[node->chain];
    stream->object.gpu = work->gpu;
    for (size_t i = 0; i < node->edge_count; i++) {
        sim_follow(stream, chains.streams[node->edges[i]->chain]->slot, &node->edges[i]->clock);
    }
    SIM_TRY(work->function ? sim_queue_kernel(stream, work->task)
                           : sim_queue_copy(stream, work->to, work->from, work->bytes));
    node->clock = stream->clock;
    return CUDA_SUCCESS;
}

CUresult sim_graph_launch(CUgraphExec runnable, CUstream stream)
{
    SIM_CALL;
    SIM_TRY(sim_use_stream(&stream));
    SIM_TRY(sim_object_check(runnable, "runnable graph"));
    sim.counters.launches++;
    CUgraphNode ends[MOST_CHAINS] = {NULL};
    for (CUgraphNode node = runnable->graph->first; node; node = node->next) {
        SIM_TRY(choose_chain(node, ends, stream));
        SIM_TRY(queue_node(node));
        ends[node->chain] = node;
    }
    for (size_t i = 0; i < MOST_CHAINS && ends[i]; i++) {
        sim_follow(stream, chains.streams[i]->slot, &ends[i]->clock);
        chains.streams[i]->object.gpu = SIM_ON_HOST;
    }
    return CUDA_SUCCESS;
}
