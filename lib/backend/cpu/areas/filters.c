#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/filters.h"

VXSI_CPU_ENTRIES(filters)
