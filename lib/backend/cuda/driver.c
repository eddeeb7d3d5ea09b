/* The CUDA driver and NCCL are loaded with dlopen into tables of functions, so that Voxspan
 * itself loads without them. */
#include "backend/cuda/driver.h"
#include "base/fork.h"
#include "base/memory.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* The process in which we started CUDA, or 0. Its children must not call the driver at all. */
static pid_t starter;

static vxs_status refuse_child(bool *has_none)
{
    *has_none = true;
    return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                     "this process was forked from one that had started CUDA; " VXSI_FORK_CURE);
}

static vxs_status start(const vxsi_driver *driver, CUresult result, bool *has_none)
{
    if (result == CUDA_SUCCESS) {
        __atomic_store_n(&starter, getpid(), __ATOMIC_RELAXED);
        result = driver->init(0);
    }
    if (result == CUDA_SUCCESS) {
        return VXS_OK;
    }
    if (result == CUDA_ERROR_NOT_INITIALIZED && vxsi_is_forked()) {
        return refuse_child(has_none); /* another library started it */
    }
    *has_none = result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY;
    if (*has_none) {
        __atomic_store_n(&starter, 0, __ATOMIC_RELAXED);
    }
    return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the CUDA driver did not start: %s",
                     vxsi_driver_error(driver, result));
}

vxs_status vxsi_driver_load(vxsi_driver *driver, bool *has_none)
{
    pid_t started_in = __atomic_load_n(&starter, __ATOMIC_RELAXED);
    if (started_in && started_in != getpid()) {
        return refuse_child(has_none);
    }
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
    return start(driver, result, has_none);
}
