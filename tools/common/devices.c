#include "devices.h"

#include "console.h"
#include "interrupt.h"
#include "ranks.h"

#include <ctype.h>
#include <limits.h>
#include <malloc.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_THREADS = 4096 };

const key_choice backend_choices[] = {
    {.word = "auto", .meaning = VXS_BACKEND_AUTO},
    {.word = "cpu", .meaning = VXS_BACKEND_CPU},
    {.word = "cuda", .meaning = VXS_BACKEND_CUDA},
    {0},
};

const key_choice placement_choices[] = {
    {.word = "auto", .meaning = VXS_PLACEMENT_AUTO},
    {.word = "peer", .meaning = VXS_PLACEMENT_PEER},
    {.word = "managed", .meaning = VXS_PLACEMENT_MANAGED},
    {0},
};

const key_spec global_keys[] = {
    {"--devices", "where to work; VOXSPAN_DEVICES also sets it",
     .shown_as = "auto|cpu|cuda|cuda:0,2"},
    {"--split", "logical devices per physical one", .type = KEY_INTEGER,
     .range = BETWEEN(1, VXS_MAX_DEVICES)},
    {"--memory", "how GPUs share a grid: peer access or managed memory", .type = KEY_CHOICE,
     .choices = placement_choices},
    {"--no-p2p", "treat every pair of devices as lacking P2P", .type = KEY_FLAG},
    {"--mpi", "this process is one rank of an MPI job", .type = KEY_FLAG},
    {"--device-memory", "each GPU's memory limit; the excess stays in host memory",
     .type = KEY_SIZE},
    {"--max-memory", "refuse work that would need more", .type = KEY_SIZE},
    {"--threads", "CPU threads", .type = KEY_INTEGER, .range = BETWEEN(1, MAX_THREADS)},
    {"--quiet", "no warnings, notes or progress bar", .type = KEY_FLAG},
    {"--verbose", "report each step's time and peak memory", .type = KEY_FLAG},
    {"--version", "print the version", .type = KEY_FLAG},
    {"--help", "print this text", .type = KEY_FLAG},
    {0},
};

static bool parse_gpu_list(const char *list, int *gpus, uint32_t *count)
{
    while (isdigit((unsigned char)*list) && *count < VXS_MAX_DEVICES) {
        char *end = NULL;
        long ordinal = strtol(list, &end, 10);
        bool usable = ordinal <= INT_MAX;
        for (uint32_t i = 0; i < *count; i++) {
            usable = usable && gpus[i] != ordinal;
        }
        gpus[(*count)++] = (int)ordinal;
        if (!usable || *end != ',') {
            return usable && !*end;
        }
        list = end + 1;
    }
    return false;
}

static bool parse_devices(const arguments *globals, vxs_device_mesh_options *options, int *gpus)
{
    static const char list_prefix[] = "cuda:";
    key_spec key = {"--devices", "or cuda:0,2 for some of the GPUs", .type = KEY_CHOICE,
                    .choices = backend_choices};
    const char *text = argument(globals, key.name)->text;
    if (!text) {
        key.name = "VOXSPAN_DEVICES";
        text = getenv(key.name);
        if (!text || !*text) {
            return true;
        }
    }
    if (strncmp(text, list_prefix, strlen(list_prefix)) == 0) {
        options->backend = VXS_BACKEND_CUDA;
        options->gpus = gpus;
        return parse_gpu_list(text + strlen(list_prefix), gpus, &options->gpu_count) ||
               BAD_USAGE("%s '%s': expected different GPU numbers, as in cuda:0,2", key.name, text);
    }
    key_value value = {0};
    bool known = key_parse(&key, text, &value);
    options->backend = (vxs_backend)value.choice;
    return known;
}

static bool wants_gpus(const vxs_device_mesh_options *options, gpu_rule *needs_gpu, const void *job)
{
    if (!needs_gpu || is_mpi_rank() || options->placement != VXS_PLACEMENT_AUTO ||
        options->device_memory) {
        return true;
    }
    int threads = options->threads ? (int)options->threads : omp_get_max_threads();
    bool wanted = needs_gpu(job, (int)fmin(threads, omp_get_num_procs()));
    print_message(MESSAGE_DETAIL, "%s",
                  wanted ? "the job may be large: looking for GPUs" : "too little work for a GPU");
    return wanted;
}

/* Otherwise malloc keeps many MiB for each thread, which no limit counts. */
static void return_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 512 << 10);
    mallopt(M_TRIM_THRESHOLD, 512 << 10);
}

bool choose_devices(const arguments *globals, gpu_rule *needs_gpu, const void *job,
                    device_choice *choice)
{
    vxs_device_mesh_options options = {
        .struct_size = sizeof options,
        .placement = (vxs_placement)argument(globals, "--memory")->choice,
        .split = (uint32_t)argument(globals, "--split")->integer,
        .device_memory = (uint64_t)argument(globals, "--device-memory")->integer,
        .max_memory = (uint64_t)argument(globals, "--max-memory")->integer,
        .no_p2p = argument(globals, "--no-p2p")->given,
        .threads = (uint32_t)argument(globals, "--threads")->integer,
        .warn = print_library_warning,
    };
    if (options.max_memory) {
        return_freed_memory();
    }
    console_set_subject(NULL);
    if (!parse_devices(globals, &options, choice->gpus)) {
        return false;
    }
    if (options.backend == VXS_BACKEND_AUTO && !wants_gpus(&options, needs_gpu, job)) {
        options.backend = VXS_BACKEND_CPU;
    }
    choice->options = options;
    return true;
}

vxs_device_mesh_info describe_devices(const vxs_device_mesh *device_mesh)
{
    /* This can fail only for NULL, which is then all zero. */
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    (void)vxs_device_mesh_describe(device_mesh, &info);
    return info;
}

bool start_chosen_devices(const device_choice *choice, vxs_device_mesh **device_mesh)
{
    double start_ms = clock_ms();
    if (!create_device_mesh(&choice->options, device_mesh)) {
        return false;
    }
    vxs_device_mesh_info info = describe_devices(*device_mesh);
    print_message(MESSAGE_DETAIL, "started %s in %.1f ms; devices: %u, threads: %u",
                  choice_word(backend_choices, (int)info.backend), clock_ms() - start_ms,
                  info.device_count, info.threads);
    return true;
}

bool start_devices(const arguments *globals, gpu_rule *needs_gpu, const void *job,
                   vxs_device_mesh **device_mesh)
{
    device_choice choice;
    return choose_devices(globals, needs_gpu, job, &choice) &&
           start_chosen_devices(&choice, device_mesh);
}

static bool leaves_gpus_running;

/* NCCL and other ranks need an orderly end, and so may a stand-in for the driver. */
void stop_devices(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = describe_devices(device_mesh);
    leaves_gpus_running = info.backend == VXS_BACKEND_CUDA &&
                          info.reductions != VXS_REDUCTIONS_NCCL && !is_mpi_rank() &&
                          !getenv("VOXSPAN_CUDA_LIBRARY");
    vxs_device_mesh_release(leaves_gpus_running ? NULL : device_mesh);
}

bool gpus_are_left_running(void)
{
    return leaves_gpus_running;
}

double clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

stage stage_begin(vxs_device_mesh *device_mesh, const char *name)
{
    console_set_subject(name);
    if (console_is_verbose()) {
        vxs_device_mesh_reset_peak(device_mesh);
    }
    return (stage){device_mesh, clock_ms()};
}

static bool report_stage(const stage *begun)
{
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    if (!succeeded(vxs_device_mesh_synchronize(begun->device_mesh)) ||
        !succeeded(vxs_device_mesh_describe(begun->device_mesh, &info))) {
        return false;
    }
    print_message(MESSAGE_DETAIL, "%.1f ms, peak memory %s", clock_ms() - begun->start_ms,
                  bytes_text(info.peak_bytes).text);
    return true;
}

bool stage_end(const stage *begun, bool success)
{
    erase_progress_bar();
    success = ranks_agree(begun->device_mesh, success && not_interrupted()) &&
              (!console_is_verbose() || report_stage(begun));
    console_set_subject(NULL);
    return success;
}
