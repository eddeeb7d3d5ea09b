#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/space.h"

VXSI_CPU_ENTRIES(space)
