#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/levelset.h"

VXSI_CPU_ENTRIES(levelset)
