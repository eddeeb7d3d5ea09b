#include "machines.h"

#include "../sim/harness.h"

static const int first_gpu[] = {0};

static void use_real_driver(const test_machine *machine)
{
    (void)machine;
    test_use_real_driver();
}

static void start_simulator(const test_machine *machine)
{
    test_simulator_start(machine->simulated);
}

static void check_contracts(const test_machine *machine)
{
    (void)machine;
    test_simulator_check(false);
}

static void check_for_leaks(const test_machine *machine)
{
    (void)machine;
    test_simulator_check(true);
}

#define CPU .backend = VXS_BACKEND_CPU

/* Managed memory can hang a virtualised GPU, so real ones always use peer placement. */
#define GPU                                                                                        \
    .backend = VXS_BACKEND_CUDA, .placement = VXS_PLACEMENT_PEER, .gpu_count = 1, .gpus = first_gpu

#define SIMULATED(settings, ...)                                                                   \
    .simulated = (settings), .set_up = start_simulator, .after_case = check_contracts,             \
    .final_check = check_for_leaks,                                                                \
    .options = {.backend = VXS_BACKEND_CUDA, .min_leaves_per_device = 1, __VA_ARGS__}

#define PEER .placement = VXS_PLACEMENT_PEER
#define MANAGED .placement = VXS_PLACEMENT_MANAGED

const test_machine test_machines[] = {
    {.name = "cpu-1", .options = {CPU}, .runs_large_cases = true},
    {.name = "cpu-1-one-thread", .options = {CPU, .threads = 1}},
    {.name = "cpu-3", .options = {CPU, .split = 3}},
    {.name = "cpu-3-no-p2p",
     .options = {CPU, .split = 3, .no_p2p = true},
     .runs_large_cases = true},
    {.name = "cpu-8", .options = {CPU, .split = 8}},
    {.name = "cuda-1", .set_up = use_real_driver, .options = {GPU}, .runs_large_cases = true},
    {.name = "cuda-3", .set_up = use_real_driver, .options = {GPU, .split = 3}},
    {.name = "cuda-3-no-p2p",
     .set_up = use_real_driver,
     .options = {GPU, .split = 3, .no_p2p = true}},
    {.name = "cuda-8",
     .set_up = use_real_driver,
     .options = {GPU, .split = 8},
     .runs_large_cases = true},
    /* The audit comes first, since a wrong declaration can crash the others. */
    {.name = "sim-2-split", SIMULATED("gpus=2,seed=1,audit=yes", PEER, .split = 2)},
    {.name = "sim-2-unlike",
     SIMULATED("gpus=2,granularity=2048:3072,memory=4096:1024,p2p=none,nccl=missing,"
               "pageable=late",
               PEER)},
    {.name = "sim-2-managed-no-p2p", SIMULATED("gpus=2,p2p=none,seed=2", MANAGED)},
    {.name = "sim-3-overflow",
     SIMULATED("gpus=3,granularity=32:48,memory=1:2:4096", PEER, .device_memory = 3 << 20)},
    {.name = "sim-3-managed", SIMULATED("gpus=3,granularity=64:96,memory=4096:4,seed=3", MANAGED)},
    {.name = "sim-4-pairs", SIMULATED("gpus=4,granularity=64:96,p2p=pairs", PEER)},
    {.name = "sim-8", SIMULATED("gpus=8,granularity=32,seed=4", PEER)},
};

const size_t test_machine_count = sizeof test_machines / sizeof *test_machines;
