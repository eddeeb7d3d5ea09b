#include "backend/cpu/kernels.h"

#ifdef __x86_64__
#define VXSI_CPU_TABLE vxsi_cpu_kernels_avx2
#define VXSI_CPU_TARGET __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#include "backend/cpu/entries.h"
#endif
