#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/level_set.h"

VXSI_CPU_ENTRIES(level_set)
