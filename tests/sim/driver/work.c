/* Launches, which run the CPU's kernels, and copies. */
#include "simulator.h"

#include "backend/cpu/simd.h"
#include "backend/cuda/blocks.h"

#include <inttypes.h>

/* Kernels load and store this many bytes at once, and so may pass an array's end. */
enum { WIDEST_ACCESS = 16, WARP = 32, MOST_PARAMETER_BYTES = 4096, MOST_AUDITED_BYTES = 16 << 10 };

/* What entries.cuh compiles. A staged stencil has no test of its block against the count. */
static const struct block {
    unsigned threads, threads_per_item;
} block_of[] = {[VXSI_SHAPE_ITEM] = {VXSI_ITEM_THREADS, 1},
                [VXSI_SHAPE_TEAM] = {VXSI_TEAM_THREADS, WARP},
                [VXSI_SHAPE_STENCIL] = {VXSI_STENCIL_THREADS, VXSI_STENCIL_THREADS}};

/* A kernel may cross from a segment's device pages into its host pages. */
static CUresult declare_access(const char *name, CUstream stream, vxsi_access access)
{
    const char *end = (const char *)access.data + access.bytes;
    end += (0 - (uintptr_t)end) % WIDEST_ACCESS;
    for (const char *at = access.data; at < end;) {
        sim_region *region = NULL;
        SIM_TRY(sim_reach(name, stream->object.gpu, (vxsi_access){at, 1, access.writes}, &region));
        const char *stop = VXSI_MIN(end, region->span.data + region->span.bytes);
        SIM_TRY(sim_note_use(name, stream, (vxsi_access){at, (uint64_t)(stop - at), access.writes},
                             region));
        at = stop;
    }
    return CUDA_SUCCESS;
}

static CUresult declare(const char *name, CUstream stream, const vxsi_access *accesses,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        SIM_TRY(declare_access(name, stream, accesses[i]));
    }
    return CUDA_SUCCESS;
}

static bool is_declared(const vxsi_task *task, uintptr_t address, bool as_written)
{
    for (size_t i = 0; i < task->access_count; i++) {
        const vxsi_access *access = &task->accesses[i];
        if (address - (uintptr_t)access->data < access->bytes && (access->writes || !as_written)) {
            return true;
        }
    }
    return false;
}

static CUresult check_pointers(const char *name, const vxsi_task *task)
{
    /* After its target come the bytes to upload, which may be a table of pointers for others. */
    size_t size = strcmp(name, "vxsi_put_bytes") == 0 ? sizeof(char *) : task->args_size;
    for (size_t offset = 0; offset + sizeof(char *) <= size; offset += sizeof(char *)) {
        char *pointer = NULL;
        memcpy(&pointer, (const char *)task->args + offset, sizeof pointer);
        SIM_REQUIRE(!pointer || !sim_range_at(pointer) ||
                        is_declared(task, (uintptr_t)pointer, false),
                    "%s has an undeclared pointer at byte %zu of its arguments", name, offset);
    }
    return CUDA_SUCCESS;
}

/* A fingerprint of the start of each array that the task declared it would only read. */
static uint64_t audit(const vxsi_task *task)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < task->access_count && sim.settings.audits; i++) {
        const char *data = task->accesses[i].data;
        uint64_t bytes = VXSI_MIN(task->accesses[i].bytes, MOST_AUDITED_BYTES);
        bytes = is_declared(task, (uintptr_t)data, true) ? 0 : bytes;
        for (uint64_t word = 0, at = 0; at + sizeof word <= bytes; at += sizeof word) {
            memcpy(&word, data + at, sizeof word);
            hash += word * (2 * at + 1);
        }
    }
    return hash;
}

/* A kernel, and the GPU that it runs on. */
typedef struct queued_kernel {
    vxsi_task task;
    int gpu;
} queued_kernel;

/* Changes, or with -1 restores, the first byte of each array that comes over a bad link. */
static void garble(const queued_kernel *queued, int change)
{
    for (size_t i = 0; i < queued->task.access_count && sim.settings.corrupts; i++) {
        const sim_region *region = sim_region_in(queued->task.accesses[i].data, 1);
        if (sim_corrupts(SIM_CORRUPTS_READS, queued->gpu, region->piece.gpu)) {
            uint8_t *first = (uint8_t *)sim_pointer((uintptr_t)queued->task.accesses[i].data);
            *first = (uint8_t)(*first + change);
        }
    }
}

/* Blocks may run in any order, so here the last ones run first. */
static void run_kernel(void *payload)
{
    const queued_kernel *queued = payload;
    const vxsi_task *task = &queued->task;
    const vxsi_kernel *kernel = task->kernel;
    struct block block = block_of[kernel->shape];
    bool wide = vxsi_cpu_is_wide();
    uint64_t before = audit(task);
    garble(queued, 1);
    for (uint64_t end = task->count; end > 0;) {
        uint64_t begin = end - VXSI_MIN(end, block.threads / block.threads_per_item);
        kernel->run[wide](task->args, begin, end);
        end = begin;
    }
    garble(queued, -1);
    if (audit(task) != before) {
        sim_violate("%s writes an array that it declared as read", kernel->name);
    }
}

static size_t args_offset(const vxsi_task *task)
{
    return vxsi_round_up(sizeof(queued_kernel) + task->access_count * sizeof(vxsi_access),
                         WIDEST_ACCESS);
}

size_t sim_task_bytes(const vxsi_task *task)
{
    return args_offset(task) + task->args_size;
}

void sim_copy_task(void *to, const vxsi_task *task)
{
    vxsi_task *copy = memcpy(to, task, sizeof *task);
    copy->accesses = memcpy((char *)to + sizeof(queued_kernel), task->accesses,
                            task->access_count * sizeof(vxsi_access));
    copy->args = memcpy((char *)to + args_offset(task), task->args, task->args_size);
}

CUresult sim_queue_kernel(CUstream stream, const vxsi_task *task)
{
    SIM_TRY(check_pointers(task->kernel->name, task));
    void *payload = sim_enqueue(stream, run_kernel, sim_task_bytes(task))->payload;
    sim_copy_task(payload, task);
    ((queued_kernel *)payload)->gpu = stream->object.gpu;
    SIM_TRY(declare(task->kernel->name, stream, task->accesses, task->access_count));
    sim.counters.kernels++;
    sim_maybe_run();
    return CUDA_SUCCESS;
}

CUresult sim_check_launch(const CUDA_KERNEL_NODE_PARAMS *launch, int gpu, const vxsi_task **found)
{
    CUfunction function = launch->func;
    void **parameters = launch->kernelParams;
    SIM_REQUIRE(function && parameters && !launch->extra,
                "a launch lacks its function or parameters");
    SIM_TRY(sim_object_check(function->module, "module"));
    const vxsi_task *task = *found = parameters[2];
    const char *name = function->name;
    struct block block = block_of[task->kernel->shape];
    unsigned blocks = launch->gridDimX, threads = launch->blockDimX;
    SIM_REQUIRE(function->module->object.gpu == gpu, "%s was loaded into another context", name);
    SIM_REQUIRE(name == task->kernel->name && function->module->image == task->kernel->fatbin &&
                    parameters[0] == task->args &&
                    *(const uint64_t *)parameters[1] == task->count &&
                    task->args_size + sizeof task->count <= MOST_PARAMETER_BYTES,
                "the launch of %s does not match its task", name);
    SIM_REQUIRE(threads == block.threads && launch->gridDimY == 1 && launch->gridDimZ == 1 &&
                    launch->blockDimY == 1 && launch->blockDimZ == 1 && !launch->sharedMemBytes,
                "%s was compiled for another shape of block", name);
    SIM_REQUIRE(blocks && blocks == vxsi_divide_up(task->count, threads / block.threads_per_item),
                "%u blocks of %s do not cover exactly %" PRIu64 " items", blocks, name,
                task->count);
    return CUDA_SUCCESS;
}

CUresult sim_launch(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                    unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                    CUstream stream, void **parameters, void **extra)
{
    SIM_CALL;
    SIM_TRY(sim_use_stream(&stream));
    CUDA_KERNEL_NODE_PARAMS launch = {function,   blocks,        blocks_y,  blocks_z,
                                      threads,    threads_y,     threads_z, shared_bytes,
                                      parameters, .extra = extra};
    const vxsi_task *task = NULL;
    CUresult result = sim_check_launch(&launch, stream->object.gpu, &task);
    if (result != CUDA_SUCCESS || !task) {
        return result;
    }
    sim.counters.launches++;
    return sim_queue_kernel(stream, task);
}

static void run_user_work(void *payload)
{
    const sim_user_work *work = payload;
    work->run(work->argument);
}

CUresult sim_queue_user_work(CUstream stream, const sim_user_work *work)
{
    SIM_TRY(sim_object_check(stream, "stream"));
    memcpy(sim_enqueue(stream, run_user_work, sizeof *work)->payload, work, sizeof *work);
    return declare("the application's kernel", stream, work->accesses, work->access_count);
}

static void run_copy(void *payload)
{
    const vxsi_copy *copy = payload;
    memcpy(copy->to, copy->from, copy->bytes);
}

enum { MOST_SOUND_BYTES = 16 << 20 };

static void run_bad_copy(void *payload)
{
    run_copy(payload);
    ++*(uint8_t *)((const vxsi_copy *)payload)->to;
}

static CUresult declare_end(CUstream stream, int gpu, vxsi_access access)
{
    sim_region *region = NULL;
    SIM_TRY(sim_reach("a copy", gpu, access, &region));
    return sim_note_use("a copy", stream, access, region);
}

/* Each end is reached through the given GPU, unless it is the application's host memory. Pageable
 * memory is usually staged at once, and no destination is promised until the host has waited. */
static CUresult enqueue_copy(char *to, int to_gpu, const char *from, int from_gpu, size_t bytes,
                             CUstream stream)
{
    bool to_device = sim_range_at(to);
    bool from_device = sim_range_at(from);
    bool staged = !from_device && !sim.settings.reads_pageable_late &&
                  (uintptr_t)from - (uintptr_t)sim.pinned >= sim.pinned_bytes;
    SIM_REQUIRE(to && from && (to_device || from_device), "a copy has no end in device memory");
    SIM_REQUIRE((uintptr_t)to - (uintptr_t)from >= bytes &&
                    (uintptr_t)from - (uintptr_t)to >= bytes,
                "the ends of a copy overlap");
    vxsi_copy copy = {.to = to, .from = from, .bytes = bytes};
    bool is_bad =
        sim_corrupts(SIM_CORRUPTS_COPIES | (bytes > MOST_SOUND_BYTES ? SIM_CORRUPTS_LARGE : 0),
                     to_gpu, from_gpu);
    char *payload =
        sim_enqueue(stream, is_bad ? run_bad_copy : run_copy, sizeof copy + (staged ? bytes : 0))
            ->payload;
    copy.from = staged ? memcpy(payload + sizeof copy, from, bytes) : from;
    memcpy(payload, &copy, sizeof copy);
    SIM_TRY(to_device ? declare_end(stream, to_gpu, (vxsi_access){to, bytes, true}) : CUDA_SUCCESS);
    SIM_TRY(from_device ? declare_end(stream, from_gpu, (vxsi_access){from, bytes, false})
                        : CUDA_SUCCESS);
    sim_maybe_run();
    return CUDA_SUCCESS;
}

static CUresult enqueue_peer_copy(char *to, int to_gpu, const char *from, int from_gpu,
                                  size_t bytes, CUstream stream)
{
    const sim_region *source = sim_region_in(from, 1);
    SIM_REQUIRE(!source || !source->piece.managed || source->piece.grants >> to_gpu & 1,
                "a peer copy to GPU %d would migrate managed pages of GPU %d", to_gpu, from_gpu);
    sim.counters.peer_copies++;
    return enqueue_copy(to, to_gpu, from, from_gpu, bytes, stream);
}

CUresult sim_queue_copy(CUstream stream, char *to, const char *from, size_t bytes)
{
    const sim_region *source = sim_region_in(from, 1);
    int gpu = stream->object.gpu;
    SIM_REQUIRE(source && sim_range_at(to), "a graph copies memory that is not the driver's");
    return source->piece.gpu == gpu || source->piece.gpu == SIM_ON_HOST
               ? enqueue_copy(to, gpu, from, gpu, bytes, stream)
               : enqueue_peer_copy(to, gpu, from, source->piece.gpu, bytes, stream);
}

CUresult sim_copy(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    SIM_CALL;
    SIM_TRY(sim_use_stream(&stream));
    int gpu = stream->object.gpu;
    sim.counters.launches++;
    return enqueue_copy(sim_pointer(to), gpu, sim_pointer(from), gpu, bytes, stream);
}

CUresult sim_copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                       CUcontext from_context, size_t bytes, CUstream stream)
{
    SIM_CALL;
    SIM_TRY(sim_use_stream(&stream));
    int to_gpu = sim_gpu_of(to_context);
    int from_gpu = sim_gpu_of(from_context);
    SIM_REQUIRE(to_gpu >= 0 && from_gpu >= 0 && sim_range_at(sim_pointer(to)) &&
                    sim_range_at(sim_pointer(from)),
                "a peer copy needs device memory and a context at both ends");
    sim.counters.launches++;
    return enqueue_peer_copy(sim_pointer(to), to_gpu, sim_pointer(from), from_gpu, bytes, stream);
}
