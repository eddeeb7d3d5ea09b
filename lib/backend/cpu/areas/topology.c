#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/topology.h"

VXSI_CPU_ENTRIES(topology)
