/* The CUDA driver and NCCL are loaded with dlopen into tables of functions, so that Voxspan
 * itself loads without them. */
#include "backend/cuda/driver.h"
#include "base/memory.h"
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

#define SYMBOL(field, symbol, parameters) {#symbol, offsetof(vxsi_driver, field)},

static const vxsi_symbol symbols[] = {VXSI_DRIVER_FUNCTIONS(SYMBOL)};

const char *vxsi_driver_error(const vxsi_driver *driver, CUresult result)
{
    const char *text = NULL;
    return driver->error_string(result, &text) == CUDA_SUCCESS && text ? text : "unknown error";
}

vxs_status vxsi_driver_load(vxsi_driver *driver, bool *has_none)
{
    void *library = NULL;
    int version = 0;
    *has_none = vxsi_library_open("VOXSPAN_CUDA_LIBRARY", "libcuda.so.1", &library) != VXS_OK;
    if (*has_none ||
        vxsi_library_bind(library, symbols, VXSI_COUNT_OF(symbols), driver) != VXS_OK) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the CUDA driver did not load: %s",
                         vxs_last_error());
    }
    CUresult result = driver->version(&version);
    if (result == CUDA_SUCCESS && version / 1000 < CUDA_VERSION / 1000) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "the CUDA driver is too old: it runs CUDA %d.%d, and this build needs %d",
                         version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    }
    if (result == CUDA_SUCCESS) {
        result = driver->init(0);
    }
    if (result != CUDA_SUCCESS) {
        *has_none = result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY;
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the CUDA driver did not start: %s",
                         vxsi_driver_error(driver, result));
    }
    return VXS_OK;
}
