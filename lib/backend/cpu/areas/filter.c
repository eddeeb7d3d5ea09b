#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/filter.h"

VXSI_CPU_ENTRIES(filter)
