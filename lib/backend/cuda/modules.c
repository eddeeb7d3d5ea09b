/* Loading each fat binary, and finding each kernel in it, at its first launch on a GPU. */
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

static vxs_status load_module(vxsi_cuda *cuda, uint32_t device, vxsi_loaded *entry)
{
    CUmodule module = NULL;
    CUresult result = cuda->driver.module_load(&module, entry->kernel->fatbin);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "this build has no code for the %s; see configure's --with-cuda-arch",
                         cuda->base.devices[device].name);
    }
    VXSI_TRY(vxsi_cuda_check(cuda, result, "module_load"));
    entry->module = module;
    return VXS_OK;
}

static vxs_status find_function(vxsi_cuda *cuda, uint32_t device, vxsi_loaded *entry)
{
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    vxsi_loaded *owner = entry;
    for (vxsi_loaded *earlier = entry->next; earlier; earlier = earlier->next) {
        owner = earlier->kernel->fatbin == entry->kernel->fatbin ? earlier : owner;
    }
    VXSI_TRY(owner->module ? VXS_OK : load_module(cuda, device, owner));
    return VXSI_CUDA(cuda, module_function, &entry->function, owner->module, entry->kernel->name);
}

vxs_status vxsi_cuda_function(vxsi_cuda *cuda, uint32_t device, const vxsi_kernel *kernel,
                              vxsi_loaded **function)
{
    vxsi_gpu *gpu = &cuda->gpus[cuda->base.devices[device].unit];
    vxsi_loaded *entry = gpu->latest && gpu->latest->kernel == kernel ? gpu->latest : gpu->loaded;
    while (entry && entry->kernel != kernel) {
        entry = entry->next;
    }
    if (!entry) {
        VXSI_TRY(VXSI_NEW(entry, 1));
        *entry = (vxsi_loaded){.next = gpu->loaded, .kernel = kernel};
        gpu->loaded = entry;
    }
    VXSI_TRY(entry->function ? VXS_OK : find_function(cuda, device, entry));
    *function = gpu->latest = entry;
    return VXS_OK;
}

void vxsi_cuda_unload(vxsi_cuda *cuda, vxsi_gpu *gpu)
{
    while (gpu->loaded) {
        vxsi_loaded *entry = gpu->loaded;
        gpu->loaded = entry->next;
        if (entry->module) {
            cuda->driver.module_unload(entry->module);
        }
        free(entry);
    }
}
