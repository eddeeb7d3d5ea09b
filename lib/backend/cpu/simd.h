/* Choosing between the two instruction sets that the CPU's kernels are compiled for. */
#ifndef VXSI_BACKEND_CPU_SIMD_H
#define VXSI_BACKEND_CPU_SIMD_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Whether this processor runs the wide entry points, and VOXSPAN_SIMD does not forbid them. */
static inline bool vxsi_cpu_is_wide(void)
{
#ifdef __x86_64__
    const char *wanted = getenv("VOXSPAN_SIMD");
    return !(wanted && strcmp(wanted, "baseline") == 0) && __builtin_cpu_supports("avx2") &&
           __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

#endif
