#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/grid.h"

VXSI_CPU_ENTRIES(grid)
