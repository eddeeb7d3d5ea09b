#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/query.h"

VXSI_CPU_ENTRIES(query)
