#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/sampling.h"

VXSI_CPU_ENTRIES(sampling)
