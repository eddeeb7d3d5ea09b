#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/trimesh.h"

VXSI_CPU_ENTRIES(trimesh)
