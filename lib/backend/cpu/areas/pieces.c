#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/pieces.h"

VXSI_CPU_ENTRIES(pieces)
