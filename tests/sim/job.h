/* What the tests of simulated machines share. Everything here lasts until the end of the case. */
#ifndef TEST_SIM_JOB_H
#define TEST_SIM_JOB_H

#include "../support/samples.h"
#include "harness.h"

enum { KIB = 1 << 10, MIB = 1 << 20, LEAF_BYTES = VXS_LEAF_VOXELS * sizeof(float) };

#ifdef HAVE_NCCL
#define NCCL_IF_BUILT VXS_REDUCTIONS_NCCL
#else
#define NCCL_IF_BUILT VXS_REDUCTIONS_COPIES
#endif

/* Starts a simulated machine, which must have no violation or leak when it ends: with the case, at
 * the next call, or at test_end_simulation. Whatever the harness made in between is released. */
const sim_control *test_simulate(const char *settings);
void test_end_simulation(void);

/* Those of every device mesh made with test_gpu_options since test_simulate. */
extern test_warnings test_warned;

/* The options with a simulated GPU's usual ones added. Fails unless the simulator is in place. */
vxs_device_mesh_options test_gpu_options(vxs_device_mesh_options options);

#define GPU_OPTIONS(...)                                                                           \
    test_gpu_options((vxs_device_mesh_options){.backend = VXS_BACKEND_CUDA, __VA_ARGS__})
#define MAKE_GPUS(...) test_make_gpus(GPU_OPTIONS(__VA_ARGS__))

vxs_device_mesh *test_make_gpus(vxs_device_mesh_options options);
vxs_device_mesh *test_make_cpu(void);

vxs_device_info test_device(vxs_device_mesh *device_mesh, uint32_t device);
vxs_segment test_segment(const vxs_grid *grid, uint32_t device);

/* Builds a row of leaves, dilates and blurs it, takes its statistics and reads it back. It makes no
 * checks, and leaves nothing behind. The fingerprint covers every result. */
vxs_status test_job(vxs_device_mesh *device_mesh, uint32_t leaves, uint64_t *fingerprint);

/* The job must succeed, and give the CPU's bytes. */
void test_check_job(vxs_device_mesh *device_mesh, uint32_t leaves);

#endif
