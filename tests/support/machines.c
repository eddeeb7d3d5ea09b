#include "machines.h"

static const int first_gpu[] = {0};

#define CPU .backend = VXS_BACKEND_CPU

/* Managed memory can hang a virtualised GPU, so real ones always use peer placement. */
#define GPU                                                                                        \
    .backend = VXS_BACKEND_CUDA, .placement = VXS_PLACEMENT_PEER, .gpu_count = 1, .gpus = first_gpu

const test_machine test_machines[] = {
    {.name = "cpu-1", .options = {CPU}, .runs_large_cases = true},
    {.name = "cpu-1-one-thread", .options = {CPU, .threads = 1}},
    {.name = "cpu-3", .options = {CPU, .split = 3}},
    {.name = "cpu-3-no-p2p",
     .options = {CPU, .split = 3, .no_p2p = true},
     .runs_large_cases = true},
    {.name = "cpu-8", .options = {CPU, .split = 8}},
    {.name = "cuda-1", .options = {GPU}, .runs_large_cases = true},
    {.name = "cuda-3", .options = {GPU, .split = 3}},
    {.name = "cuda-3-no-p2p", .options = {GPU, .split = 3, .no_p2p = true}},
    {.name = "cuda-8", .options = {GPU, .split = 8}, .runs_large_cases = true},
};

const size_t test_machine_count = sizeof test_machines / sizeof *test_machines;
