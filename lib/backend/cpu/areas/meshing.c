#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/meshing.h"

VXSI_CPU_ENTRIES(meshing)
