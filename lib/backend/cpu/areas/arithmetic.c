#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/arithmetic.h"

VXSI_CPU_ENTRIES(arithmetic)
