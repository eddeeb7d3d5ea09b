/* What the tests of real GPUs share. Their cases are plain ones that make their own device meshes,
 * since the harness's machines include some that cannot run a user's kernel. */
#ifndef TEST_GPU_GPU_H
#define TEST_GPU_GPU_H

#include "../support/test.h"

/* The first GPU as that many logical devices, in peer placement. */
vxs_device_mesh_options test_gpu_options(uint32_t split);

/* Skips the case if the machine cannot provide it. */
vxs_device_mesh *test_gpu(vxs_device_mesh_options options);

vxs_device_info test_describe_device(vxs_device_mesh *device_mesh, uint32_t device);

#endif
