#include "backend/cuda/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

vxs_status vxsi_library_open(const char *variable, const char *name, void **library)
{
    const char *chosen = secure_getenv(variable);
    *library = dlopen(chosen && *chosen ? chosen : name, RTLD_NOW | RTLD_LOCAL);
    return *library ? VXS_OK : VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "%s", dlerror());
}

vxs_status vxsi_library_bind(void *library, const vxsi_symbol *symbols, size_t count, void *table)
{
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) {
            return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "it is too old to have %s", symbols[i].name);
        }
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    return VXS_OK;
}
