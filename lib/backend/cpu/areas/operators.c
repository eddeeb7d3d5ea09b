#define VXSI_KERNEL_CODE
#include "backend/cpu/entries.h"

#include "kernel/areas/operators.h"

VXSI_CPU_ENTRIES(operators)
