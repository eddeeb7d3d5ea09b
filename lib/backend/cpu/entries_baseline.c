#define VXSI_CPU_TABLE vxsi_cpu_kernels_baseline
#define VXSI_CPU_TARGET
#include "backend/cpu/entries.h"

#include <stdlib.h>

const vxsi_cpu_kernel *vxsi_cpu_kernels(void)
{
#ifdef __x86_64__
    const char *wanted = getenv("VOXSPAN_SIMD");
    if (!(wanted && strcmp(wanted, "baseline") == 0) && __builtin_cpu_supports("avx2") &&
        __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
        return vxsi_cpu_kernels_avx2;
    }
#endif
    return vxsi_cpu_kernels_baseline;
}
