/* Calls to the driver, and launches of user_kernels.cu, on a device mesh of one GPU. */
#ifndef TEST_GPU_LAUNCH_H
#define TEST_GPU_LAUNCH_H

#include "gpu.h"

#include "backend/cuda/driver.h"

#define CHECK_CUDA(function, ...) CHECK_EQUAL(test_driver()->function(__VA_ARGS__), CUDA_SUCCESS)

/* Skips the case if there is none. */
const vxsi_driver *test_driver(void);

/* Makes the GPU's context current until the end of the case, and loads the kernel there. */
CUfunction test_load_kernel(vxs_device_mesh *device_mesh, const char *name);

/* Queues at least that many threads. */
void test_launch(CUfunction kernel, void *stream, uint64_t threads, void **arguments);

#endif
