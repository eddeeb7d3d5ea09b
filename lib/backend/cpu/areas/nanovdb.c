#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/nanovdb.h"

VXSI_CPU_ENTRIES(nanovdb)
