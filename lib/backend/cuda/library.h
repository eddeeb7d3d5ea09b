/* Tables of functions from a library loaded at run time, so that ours loads without it. */
#ifndef VXSI_BACKEND_CUDA_LIBRARY_H
#define VXSI_BACKEND_CUDA_LIBRARY_H

#include "base/status.h"

typedef struct vxsi_symbol {
    const char *name;
    size_t offset; /* of its pointer in the table */
} vxsi_symbol;

/* Opens the library that the environment variable names, or else the given one. It stays loaded,
 * since neither the driver nor NCCL survives being unloaded. */
vxs_status vxsi_library_open(const char *variable, const char *name, void **library);

vxs_status vxsi_library_bind(void *library, const vxsi_symbol *symbols, size_t count, void *table);

#endif
