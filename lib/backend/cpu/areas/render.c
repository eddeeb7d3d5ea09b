#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/render.h"

VXSI_CPU_ENTRIES(render)
