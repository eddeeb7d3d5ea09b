/* Runs a kernel of one's own, y = a x + y, over arrays that are spread across the GPUs.
 *
 *     saxpy [split=N] [count=N] [managed]
 *
 * It exits with 77 if there is no usable GPU. The driver is loaded at run time so that this builds
 * where none is installed; your program can as well link it, or use the CUDA runtime.
 */
#include "saxpy.h"

#include <voxspan/voxspan.h>

#include <cuda.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { EXIT_USAGE = 2, EXIT_NO_GPU = 77, TIMED_PASSES = 50, A = 2 };

extern const unsigned char saxpy_kernel_fatbin[];

typedef struct device {
    vxs_device_info info;
    CUmodule module;
    CUfunction fill, saxpy;
} device;

/* The elements that one device works on. */
typedef struct run {
    CUdeviceptr x, y;
    uint64_t first, count;
} run;

static vxs_device_mesh *device_mesh;
static device devices[VXS_MAX_DEVICES];
static uint32_t device_count;

static void require(bool holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "saxpy: %s\n", complaint);
        exit(EXIT_FAILURE);
    }
}

static void check(vxs_status status)
{
    require(status == VXS_OK, vxs_last_error());
}

static void *driver_function(const char *name)
{
    static void *driver;
    driver = driver ? driver : dlopen("libcuda.so.1", RTLD_NOW);
    void *function = driver ? dlsym(driver, name) : NULL;
    require(function, dlerror());
    return function;
}

/* cuda.h renames some functions, so the name is expanded before it is quoted. */
#define QUOTE(name) #name
#define DRIVER(name) (__extension__(__typeof__(name) *) driver_function(QUOTE(name)))

static void check_cuda(CUresult result)
{
    if (result != CUDA_SUCCESS) {
        const char *text = NULL;
        DRIVER(cuGetErrorString)(result, &text);
        require(false, text ? text : "unknown CUDA error");
    }
}

#define CUDA(name, ...) check_cuda(DRIVER(name)(__VA_ARGS__))

static void load_kernels(void)
{
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    check(vxs_device_mesh_describe(device_mesh, &info));
    device_count = info.device_count;
    for (uint32_t d = 0; d < device_count; d++) {
        device *member = &devices[d];
        member->info.struct_size = sizeof member->info;
        check(vxs_device_mesh_describe_device(device_mesh, d, &member->info));
        CUDA(cuCtxSetCurrent, member->info.context);
        CUDA(cuModuleLoadData, &member->module, saxpy_kernel_fatbin);
        CUDA(cuModuleGetFunction, &member->fill, member->module, "fill");
        CUDA(cuModuleGetFunction, &member->saxpy, member->module, "saxpy");
    }
}

/* A kernel goes on its device's stream, with that device's context current. */
static void launch(const device *member, CUfunction kernel, run part, void *last_argument)
{
    uint64_t per_block = (uint64_t)SAXPY_THREADS * SAXPY_STEPS;
    unsigned blocks = (unsigned)((part.count + per_block - 1) / per_block);
    void *arguments[] = {&part.x, &part.y, &part.count, last_argument};
    if (blocks) {
        CUDA(cuCtxSetCurrent, member->info.context);
        CUDA(cuLaunchKernel, kernel, blocks, 1, 1, SAXPY_THREADS, 1, 1, 0, member->info.stream,
             arguments, NULL);
    }
}

static double time_passes(const run *runs, uint32_t run_count, int passes)
{
    struct timespec start;
    struct timespec end;
    float a = A;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int pass = 0; pass < passes; pass++) {
        for (uint32_t d = 0; d < run_count; d++) {
            launch(&devices[d], devices[d].saxpy, runs[d], &a);
        }
    }
    check(vxs_device_mesh_synchronize(device_mesh));
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9;
}

static void check_result(const device *member, run part, uint64_t passes)
{
    if (!part.count) {
        return;
    }
    float *y = malloc(part.count * sizeof *y);
    require(y, "out of host memory");
    CUDA(cuCtxSetCurrent, member->info.context);
    CUDA(cuMemcpyDtoH, y, part.y, part.count * sizeof *y);
    for (uint64_t i = 0; i < part.count; i++) {
        uint64_t at = part.first + i;
        uint64_t expected = passes * A * (at % SAXPY_X_PERIOD) + at % SAXPY_Y_PERIOD;
        require(y[i] == (float)expected, "the result is wrong");
    }
    free(y);
}

static void measure(const char *label, run *runs, uint32_t run_count)
{
    uint64_t bytes = 0;
    for (uint32_t d = 0; d < run_count; d++) {
        launch(&devices[d], devices[d].fill, runs[d], &runs[d].first);
        bytes += runs[d].count * 3 * sizeof(float); /* two reads and a write */
    }
    time_passes(runs, run_count, 1);
    double seconds = time_passes(runs, run_count, TIMED_PASSES);
    for (uint32_t d = 0; d < run_count; d++) {
        check_result(&devices[d], runs[d], 1 + TIMED_PASSES);
    }
    printf("%-28s %8.1f GB/s\n", label, (double)bytes * TIMED_PASSES / seconds * 1e-9);
}

/* Ordinary memory, unlike a segment, is closed to other GPUs until they ask. */
static bool open_first_device_to_peers(void)
{
    for (uint32_t d = 1; d < device_count; d++) {
        if (devices[d].info.first_peer || !(devices[d].info.peers & 1)) {
            return false;
        }
        if (devices[d].info.gpu != devices[0].info.gpu) {
            CUDA(cuCtxSetCurrent, devices[d].info.context);
            CUresult result = DRIVER(cuCtxEnablePeerAccess)(devices[0].info.context, 0);
            if (result == CUDA_ERROR_TOO_MANY_PEERS) {
                return false;
            }
            check_cuda(result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED ? CUDA_SUCCESS : result);
        }
    }
    return true;
}

static void measure_contiguous(uint64_t count)
{
    const char *label = "all devices, contiguous";
    run whole = {.count = count};
    CUDA(cuCtxSetCurrent, devices[0].info.context);
    CUDA(cuMemAlloc, &whole.x, count * sizeof(float));
    CUDA(cuMemAlloc, &whole.y, count * sizeof(float));
    measure("one device", &whole, 1);

    if (open_first_device_to_peers()) {
        run runs[VXS_MAX_DEVICES];
        uint64_t share = count / device_count / 32 * 32; /* whole cache lines */
        for (uint32_t d = 0; d < device_count; d++) {
            uint64_t first = d * share;
            runs[d] = (run){whole.x + first * sizeof(float), whole.y + first * sizeof(float), first,
                            d + 1 < device_count ? share : count - first};
        }
        measure(label, runs, device_count);
    } else {
        printf("%-28s skipped: a GPU has no P2P to the first\n", label);
    }
    CUDA(cuCtxSetCurrent, devices[0].info.context);
    CUDA(cuMemFree, whole.x);
    CUDA(cuMemFree, whole.y);
}

static void measure_segments(uint64_t count)
{
    vxs_array *x = NULL;
    vxs_array *y = NULL;
    check(vxs_array_create(device_mesh, count, sizeof(float), NULL, &x));
    check(vxs_array_create(device_mesh, count, sizeof(float), NULL, &y));
    run runs[VXS_MAX_DEVICES];
    for (uint32_t d = 0; d < device_count; d++) {
        vxs_segment of_x = {.struct_size = sizeof of_x};
        vxs_segment of_y = {.struct_size = sizeof of_y};
        check(vxs_array_segment(x, d, &of_x));
        check(vxs_array_segment(y, d, &of_y));
        runs[d] = (run){(uintptr_t)of_x.data, (uintptr_t)of_y.data, of_y.first, of_y.count};
    }
    measure("all devices, segments", runs, device_count);
    vxs_array_release(x);
    vxs_array_release(y);
}

/* Whether the word is the key and then a number from 1 to the limit. */
static bool read_number(const char *word, const char *key, uint64_t limit, uint64_t *number)
{
    char *end = NULL;
    if (strncmp(word, key, strlen(key)) != 0) {
        return false;
    }
    *number = strtoull(word + strlen(key), &end, 10);
    return !*end && *number >= 1 && *number <= limit;
}

int main(int argc, char **argv)
{
    uint64_t split = 1;
    uint64_t count = UINT64_C(1) << 27;
    vxs_device_mesh_options options = {.struct_size = sizeof options,
                                       .backend = VXS_BACKEND_CUDA,
                                       .placement = VXS_PLACEMENT_PEER};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "managed") == 0) {
            options.placement = VXS_PLACEMENT_MANAGED;
        } else if (!read_number(argv[i], "split=", VXS_MAX_DEVICES, &split) &&
                   !read_number(argv[i], "count=", UINT64_C(1) << 40, &count)) {
            fprintf(stderr, "usage: saxpy [split=1..%d] [count=1..2^40] [managed]\n",
                    VXS_MAX_DEVICES);
            return EXIT_USAGE;
        }
    }
    options.split = (uint32_t)split;
    vxs_status status = vxs_device_mesh_create(&options, &device_mesh);
    if (status == VXS_ERROR_UNSUPPORTED) {
        fprintf(stderr, "saxpy: %s\n", vxs_last_error());
        return EXIT_NO_GPU;
    }
    check(status);

    load_kernels();
    printf("%" PRIu64 " floats, devices: %u, first: %s\n", count, device_count,
           devices[0].info.name);
    measure_contiguous(count);
    measure_segments(count);
    puts("the results are right");

    for (uint32_t d = 0; d < device_count; d++) {
        CUDA(cuCtxSetCurrent, devices[d].info.context);
        CUDA(cuModuleUnload, devices[d].module);
    }
    vxs_device_mesh_release(device_mesh);
    return EXIT_SUCCESS;
}
