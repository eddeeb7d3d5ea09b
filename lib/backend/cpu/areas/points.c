#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/points.h"

VXSI_CPU_ENTRIES(points)
