#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/device.h"

VXSI_CPU_ENTRIES(device)
