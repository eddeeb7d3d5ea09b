/* The CPU's entry point for each kernel. */
#ifndef VXSI_BACKEND_CPU_KERNELS_H
#define VXSI_BACKEND_CPU_KERNELS_H

#include "kernel/list.h"

#include <stdint.h>

typedef struct vxsi_cpu_kernel {
    void (*run)(void *args, uint64_t begin, uint64_t end);
    uint32_t grain; /* items worth handing to another thread */
} vxsi_cpu_kernel;

/* Tables indexed by vxsi_kernel. All give the same bits. */
extern const vxsi_cpu_kernel vxsi_cpu_kernels_baseline[VXSI_KERNEL_COUNT];
extern const vxsi_cpu_kernel vxsi_cpu_kernels_avx2[VXSI_KERNEL_COUNT];

/* The fastest table that this processor runs, or the baseline if VOXSPAN_SIMD is "baseline". */
const vxsi_cpu_kernel *vxsi_cpu_kernels(void);

#endif
