/* The CPU's entry point for each kernel. */
#ifndef VXSI_BACKEND_CPU_KERNELS_H
#define VXSI_BACKEND_CPU_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct vxsi_cpu_kernel {
    void (*run)(void *args, uint64_t begin, uint64_t end);
    uint32_t grain; /* items worth handing to another thread */
} vxsi_cpu_kernel;

/* Each area has such a function. It writes its rows of the table, and returns their end. */
#define VXSI_CPU_LISTER(area) vxsi_cpu_kernel *vxsi_cpu_list_##area(vxsi_cpu_kernel *row, bool wide)

/* Indexed by vxsi_kernel: the fastest that this processor runs, or the baseline if VOXSPAN_SIMD is
 * "baseline". Both give the same bits. */
const vxsi_cpu_kernel *vxsi_cpu_kernels(void);

#endif
