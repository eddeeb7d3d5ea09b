/* The CPU as a back end. Work is done when its call returns, so there is nothing to order.
 * Kernels are compiled for the baseline and for AVX2, and the choice is made at run time. */
#include "backend/backend.h"
#include "backend/cpu/simd.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20, COPY_GRAIN_BYTES = 256 << 10 };

typedef struct cpu_backend {
    vxsi_backend base;
    vxsi_threads threads;
    bool wide; /* which of a kernel's two entry points runs; both give the same bits */
} cpu_backend;

static void destroy(vxsi_backend *backend)
{
    free(backend->devices);
    free(backend);
}

static vxs_status enter(vxsi_backend *backend, void **saved)
{
    (void)backend;
    *saved = NULL;
    return VXS_OK;
}

static void leave(vxsi_backend *backend, void *saved)
{
    (void)backend;
    (void)saved;
}

static vxs_status free_bytes(vxsi_backend *backend, uint32_t device, uint64_t *bytes)
{
    (void)backend;
    (void)device;
    *bytes = vxsi_host_available_bytes();
    return VXS_OK;
}

static vxs_status map(vxsi_backend *backend, vxsi_mapping *mapping)
{
    (void)backend;
    uint64_t bytes = vxsi_mapping_bytes(mapping);
    void *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory: the system refused to map %s",
                         vxsi_format_size(bytes).text);
    }
    if (bytes >= HUGE_PAGE_BYTES) {
        madvise(base, bytes, MADV_HUGEPAGE);
    }
    mapping->base = mapping->reservation = base;
    mapping->reserved_bytes = bytes;
    return VXS_OK;
}

static void unmap(vxsi_backend *backend, vxsi_mapping *mapping)
{
    (void)backend;
    munmap(mapping->reservation, mapping->reserved_bytes);
}

static vxs_status launch(vxsi_backend *backend, uint32_t device, const vxsi_task *task)
{
    (void)device;
    /* The items that are worth handing to another thread. */
    static const uint32_t grains[] = {
        [VXSI_SHAPE_ITEM] = 512, [VXSI_SHAPE_TEAM] = 16, [VXSI_SHAPE_STENCIL] = 4};
    const cpu_backend *cpu = (const cpu_backend *)backend;
    return vxsi_cancellable_for(&cpu->threads, task->count, grains[task->kernel->shape],
                                task->kernel->run[cpu->wide], task->args);
}

static void copy_range(void *context, uint64_t begin, uint64_t end)
{
    const vxsi_copy *whole = context;
    memcpy((char *)whole->to + begin, (const char *)whole->from + begin, end - begin);
}

static vxs_status copy(vxsi_backend *backend, const vxsi_copy *request)
{
    vxsi_copy whole = *request;
    vxsi_parallel_for(&((const cpu_backend *)backend)->threads, whole.bytes, COPY_GRAIN_BYTES,
                      copy_range, &whole);
    return VXS_OK;
}

static vxs_status already_done(vxsi_backend *backend, uint32_t device)
{
    (void)backend;
    (void)device;
    return VXS_OK;
}

static vxs_status flush(vxsi_backend *backend)
{
    return already_done(backend, 0);
}

static vxs_status wait(vxsi_backend *backend, uint32_t device, uint32_t recorded_device)
{
    (void)recorded_device;
    return already_done(backend, device);
}

static vxs_status join(vxsi_backend *backend, uint32_t device, void *stream, bool device_waits)
{
    (void)stream;
    (void)device_waits;
    return already_done(backend, device);
}

static vxs_status communicator(vxsi_backend *backend, uint32_t unit, void **result)
{
    (void)backend;
    (void)unit;
    (void)result;
    return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "NCCL needs GPUs, and this device mesh is on the CPU");
}

static const vxsi_backend_ops ops = {
    .destroy = destroy,
    .enter = enter,
    .leave = leave,
    .free_bytes = free_bytes,
    .map = map,
    .unmap = unmap,
    .launch = launch,
    .copy = copy,
    .record = already_done,
    .wait = wait,
    .join = join,
    .flush = flush,
    .synchronize = already_done,
    .communicator = communicator,
};

vxs_status vxsi_cpu_backend_create(const vxs_device_mesh_options *options,
                                   const vxsi_threads *threads, vxsi_backend **backend)
{
    if (options->reductions == VXS_REDUCTIONS_NCCL) {
        return communicator(NULL, 0, NULL);
    }
    VXSI_FREED cpu_backend *cpu = NULL;
    VXSI_TRY(VXSI_NEW(cpu, 1));
    vxsi_backend *base = &cpu->base;
    VXSI_TRY(vxsi_backend_lay_out(base, 1, VXSI_MAX(options->split, 1)));
    base->ops = &ops;
    base->kind = VXS_BACKEND_CPU;
    base->placement = VXS_PLACEMENT_PEER;
    base->reductions = VXS_REDUCTIONS_COPIES;
    base->page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    for (uint32_t d = 0; d < base->device_count; d++) {
        vxsi_device *device = &base->devices[d];
        snprintf(device->name, sizeof device->name, "CPU");
        device->gpu = -1;
        device->links = !options->no_p2p;
    }
    cpu->threads = *threads;
    cpu->wide = vxsi_cpu_is_wide();
    *backend = base;
    cpu = NULL;
    return VXS_OK;
}
