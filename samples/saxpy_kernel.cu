/* The kernels of saxpy.c. Each works on one run of elements, wherever that lies. */
#include "saxpy.h"

static __device__ uint64_t element(unsigned step)
{
    return ((uint64_t)blockIdx.x * SAXPY_STEPS + step) * SAXPY_THREADS + threadIdx.x;
}

extern "C" __global__ void fill(float *x, float *y, uint64_t count, uint64_t first)
{
    for (unsigned step = 0; step < SAXPY_STEPS && element(step) < count; step++) {
        uint64_t i = element(step);
        x[i] = (float)((first + i) % SAXPY_X_PERIOD);
        y[i] = (float)((first + i) % SAXPY_Y_PERIOD);
    }
}

extern "C" __global__ void saxpy(const float *x, float *y, uint64_t count, float a)
{
    /* All loads come before the stores, so that they are in flight together. */
    float sums[SAXPY_STEPS];
    for (unsigned step = 0; step < SAXPY_STEPS; step++) {
        uint64_t i = element(step);
        sums[step] = i < count ? a * x[i] + y[i] : 0;
    }
    for (unsigned step = 0; step < SAXPY_STEPS; step++) {
        if (element(step) < count) {
            y[element(step)] = sums[step];
        }
    }
}
