#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/solids.h"

VXSI_CPU_ENTRIES(solids)
