/* The GPUs, their primary contexts and their modules. */
#include "simulator.h"

#include "kernel/kernel.h"

#include <stdio.h>

int sim_gpu_of(CUcontext context)
{
    for (int gpu = 0; gpu < sim.settings.gpu_count; gpu++) {
        if (context == &sim.gpus[gpu] && context->references) {
            return gpu;
        }
    }
    return -1;
}

CUresult sim_check_gpu(int gpu)
{
    SIM_REQUIRE(sim.started, "the driver is used before cuInit");
    SIM_REQUIRE(gpu >= 0 && gpu < sim.settings.gpu_count, "there is no GPU %d", gpu);
    return CUDA_SUCCESS;
}

CUresult sim_check_context(void)
{
    SIM_REQUIRE(sim_gpu_of(sim_current) >= 0, "the current context is not a GPU's live one");
    return CUDA_SUCCESS;
}

bool sim_has_p2p(int gpu, int owner)
{
    return gpu == owner || sim.settings.p2p == SIM_P2P_FULL ||
           (sim.settings.p2p == SIM_P2P_PAIRS && gpu / 2 == owner / 2);
}

CUresult sim_link(int gpu, int owner)
{
    if (gpu == owner || owner == SIM_ON_HOST) {
        return CUDA_SUCCESS;
    }
    uint32_t ours = sim.gpus[gpu].linked_peers | 1U << owner;
    uint32_t theirs = sim.gpus[owner].linked_peers | 1U << gpu;
    if (VXSI_MAX(vxsi_popcount(ours), vxsi_popcount(theirs)) > sim.settings.most_peers) {
        return CUDA_ERROR_TOO_MANY_PEERS;
    }
    sim.gpus[gpu].linked_peers = ours;
    sim.gpus[owner].linked_peers = theirs;
    return CUDA_SUCCESS;
}

bool sim_corrupts(uint32_t way, int gpu, int owner)
{
    return sim.settings.corrupts & way && gpu != owner && owner == sim.settings.gpu_count - 1 &&
           sim_has_p2p(gpu, owner);
}

bool sim_context_is_excused(void)
{
    const char *failed = sim.counters.failed_call;
    return failed && !sim.failure_is_sticky &&
           (strcmp(failed, "sim_context_get") == 0 || strcmp(failed, "sim_context_set") == 0);
}

CUresult sim_version(int *version)
{
    SIM_CALL;
    *version = sim.settings.version;
    return CUDA_SUCCESS;
}

CUresult sim_init(unsigned flags)
{
    SIM_CALL;
    SIM_REQUIRE(!flags, "cuInit takes no flags");
    sim.started = sim.settings.gpu_count > 0;
    return sim.started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult sim_error_string(CUresult result, const char **text)
{
    switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
        *text = sim.violation[0] ? sim.violation : "simulated sticky error";
        break;
    case CUDA_ERROR_NO_DEVICE:
        *text = "no simulated device";
        break;
    case CUDA_ERROR_OUT_OF_MEMORY:
        *text = "out of simulated memory";
        break;
    default:
        *text = "simulated failure";
    }
    return CUDA_SUCCESS;
}

CUresult sim_device_count(int *count)
{
    SIM_CALL;
    *count = sim.settings.gpu_count;
    return sim_check_gpu(0);
}

CUresult sim_device_get(CUdevice *device, int ordinal)
{
    SIM_CALL;
    *device = ordinal;
    return sim_check_gpu(ordinal);
}

CUresult sim_device_name(char *name, int size, CUdevice device)
{
    SIM_CALL;
    snprintf(name, (size_t)size, "Simulated GPU %d", device);
    return sim_check_gpu(device);
}

CUresult sim_device_attribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    SIM_CALL;
    SIM_TRY(sim_check_gpu(device));
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
        *value = !(sim.settings.lacks & SIM_LACKS_VMM);
        return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
        *value = !(sim.settings.lacks & SIM_LACKS_MANAGED);
        return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
        *value = sim.settings.reads_pageable_late;
        return CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID:
        *value = -1; /* as on a machine without NUMA */
        return CUDA_SUCCESS;
    default:
        return sim_violate("attribute %d is not simulated", attribute);
    }
}

CUresult sim_can_access_peer(int *can, CUdevice device, CUdevice peer)
{
    SIM_CALL;
    SIM_TRY(sim_check_gpu(device));
    *can = device != peer && sim_has_p2p(device, peer);
    return sim_check_gpu(peer);
}

CUresult sim_context_retain(CUcontext *context, CUdevice device)
{
    SIM_CALL;
    SIM_TRY(sim_check_gpu(device));
    *context = &sim.gpus[device];
    (*context)->references++;
    return CUDA_SUCCESS;
}

CUresult sim_context_release(CUdevice device)
{
    SIM_BEGIN;
    SIM_TRY(sim_check_gpu(device));
    CUcontext context = &sim.gpus[device];
    SIM_REQUIRE(context->references, "the context of GPU %d is released too often", device);
    if (--context->references == 0) {
        context->enabled_peers = 0;
        sim_destroy_default_stream(device);
        for (const sim_object *object = sim.objects; object; object = object->next) {
            SIM_REQUIRE(object->gpu != device, "leak: some %s outlives the context of GPU %d",
                        object->kind, device);
        }
    }
    return outcome;
}

/* A sticky error does not stop these two. */

CUresult sim_context_get(CUcontext *context)
{
    SIM_BEGIN;
    SIM_TRY(sim.lost ? CUDA_SUCCESS : outcome);
    *context = sim_current;
    return CUDA_SUCCESS;
}

CUresult sim_context_set(CUcontext context)
{
    SIM_BEGIN;
    SIM_TRY(sim.lost ? CUDA_SUCCESS : outcome);
    sim_current = context;
    return CUDA_SUCCESS;
}

CUresult sim_enable_peer(CUcontext peer, unsigned flags)
{
    SIM_CALL;
    SIM_TRY(sim_check_context());
    int gpu = sim_gpu_of(sim_current);
    int owner = sim_gpu_of(peer);
    SIM_REQUIRE(!flags && owner >= 0 && owner != gpu && sim_has_p2p(gpu, owner),
                "GPU %d cannot enable access to GPU %d", gpu, owner);
    if (sim_current->enabled_peers >> owner & 1) {
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    }
    SIM_TRY(sim_link(gpu, owner));
    sim_current->enabled_peers |= 1U << owner;
    return CUDA_SUCCESS;
}

CUresult sim_module_load(CUmodule *module, const void *image)
{
    SIM_CALL;
    SIM_TRY(sim_check_context());
    SIM_REQUIRE(image, "a module has no image");
    if (sim.settings.lacks & SIM_LACKS_CODE ||
        sim.settings.unsupported_gpu == (uint64_t)sim_gpu_of(sim_current)) {
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    }
    *module = sim_object_create("module", sim_gpu_of(sim_current), sizeof **module);
    (*module)->image = image;
    return CUDA_SUCCESS;
}

CUresult sim_module_unload(CUmodule module)
{
    SIM_BEGIN;
    SIM_TRY(sim_object_check(module, "module"));
    SIM_REQUIRE(module->object.gpu == sim_gpu_of(sim_current) || sim_context_is_excused(),
                "a module is unloaded from another context");
    sim_object_destroy(module);
    return outcome;
}

CUresult sim_module_function(CUfunction *function, CUmodule module, const char *name)
{
    SIM_CALL;
    SIM_TRY(sim_object_check(module, "module"));
    SIM_REQUIRE(module->function_count < SIM_MAX_FUNCTIONS, "%s is one look-up too many", name);
    *function = &module->functions[module->function_count++];
    **function = (struct CUfunc_st){module, name};
    return CUDA_SUCCESS;
}
