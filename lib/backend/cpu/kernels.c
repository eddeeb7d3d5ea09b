#include "backend/cpu/kernels.h"

#include "kernel/list.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(area, unused) VXSI_CPU_LISTER(area);
VXSI_AREAS(DECLARE, 0)

static vxsi_cpu_kernel tables[2][VXSI_KERNEL_COUNT];

static void list_kernels(void)
{
    for (int wide = 0; wide < 2; wide++) {
        vxsi_cpu_kernel *row = tables[wide];
#define LIST(area, unused) row = vxsi_cpu_list_##area(row, wide);
        VXSI_AREAS(LIST, 0)
        (void)row;
    }
}

const vxsi_cpu_kernel *vxsi_cpu_kernels(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, list_kernels);
#ifdef __x86_64__
    const char *wanted = getenv("VOXSPAN_SIMD");
    if (!(wanted && strcmp(wanted, "baseline") == 0) && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
        return tables[1];
    }
#endif
    return tables[0];
}
