#include "harness.h"

#include "../support/test.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const sim_control *control;
static char module_path[PATH_MAX];

/* Test programs are built in tests/AREA/, so the module is found wherever the build has moved. */
static void load(void)
{
#ifndef HAVE_CUDA
    test_skip("the simulated driver needs a build with CUDA");
#endif
    char program[PATH_MAX];
    CHECK(realpath("/proc/self/exe", program));
    snprintf(module_path, sizeof module_path, "%s/../sim/simulator.so", dirname(program));
    CHECK_EQUAL(unsetenv("VOXSPAN_SIMULATED_MACHINE"), 0);
    void *module = dlopen(module_path, RTLD_NOW | RTLD_LOCAL);
    CHECK_THAT(module, "the simulated driver did not load: %s", dlerror());
    control = dlsym(module, "sim_controls");
    CHECK(control);
}

const sim_control *test_simulator_start(const char *settings)
{
    if (!control) {
        load();
    }
    const char *nccl = strstr(settings, "nccl=missing") ? "/dev/null/libnccl.so" : module_path;
    CHECK_EQUAL(setenv("VOXSPAN_CUDA_LIBRARY", module_path, 1), 0);
    CHECK_EQUAL(setenv("VOXSPAN_NCCL_LIBRARY", nccl, 1), 0);
    CHECK_THAT(control->configure(settings), "bad settings for the simulator: %s", settings);
    return control;
}

void test_simulator_check(bool at_end)
{
    const char *violation = control->violation(at_end);
    CHECK_THAT(!violation, "the simulator found: %s", violation);
}

void test_use_real_driver(void)
{
    CHECK_EQUAL(unsetenv("VOXSPAN_CUDA_LIBRARY"), 0);
    CHECK_EQUAL(unsetenv("VOXSPAN_NCCL_LIBRARY"), 0);
}
