/* Address ranges in managed memory, with each segment advised and prefetched to its GPU. */
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

static uint64_t bytes_on(const vxsi_cuda *cuda, const vxsi_mapping *mapping, uint32_t unit)
{
    vxsi_mapping part = vxsi_mapping_on(mapping, unit * cuda->base.split, cuda->base.split);
    return vxsi_mapping_bytes(&part);
}

/* The driver counts managed pages only once they arrive, so the room is tracked here as well. */
bool vxsi_managed_fits(const vxsi_cuda *cuda, const vxsi_mapping *mapping)
{
    bool fits = !vxsi_mapping_host_bytes(mapping);
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        fits &= bytes_on(cuda, mapping, unit) <= cuda->gpus[unit].managed_room;
    }
    return fits;
}

static vxs_status place_segment(vxsi_cuda *cuda, uint32_t device, CUdeviceptr address,
                                uint64_t bytes)
{
    uint32_t owner = cuda->base.devices[device].unit;
    CUdevice home = cuda->gpus[owner].handle;
    VXSI_TRY(vxsi_cuda_settle(cuda));
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    VXSI_TRY(VXSI_CUDA(cuda, advise, address, bytes, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, home));
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        if (cuda->gpus[unit].peers >> owner & 1) {
            VXSI_TRY(VXSI_CUDA(cuda, advise, address, bytes, CU_MEM_ADVISE_SET_ACCESSED_BY,
                               cuda->gpus[unit].handle));
        }
    }
    VXSI_TRY(VXSI_CUDA(cuda, prefetch, address, bytes, home, cuda->base.devices[device].stream));
    /* Once the pages have arrived, the driver's free bytes count them. */
    return vxsi_cuda_synchronize(&cuda->base, device);
}

vxs_status vxsi_managed_map(vxsi_cuda *cuda, vxsi_mapping *mapping)
{
    if (!vxsi_managed_fits(cuda, mapping)) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "managed memory may not exceed what the GPUs have free");
    }
    /* The spare page, which aligns the range, is never touched and takes no memory. */
    CUdeviceptr address = 0;
    mapping->reserved_bytes = vxsi_mapping_bytes(mapping) + cuda->base.page_bytes;
    VXSI_TRY(
        VXSI_CUDA(cuda, managed_allocate, &address, mapping->reserved_bytes, CU_MEM_ATTACH_GLOBAL));
    mapping->managed = true;
    mapping->reservation = vxsi_cuda_pointer(address);
    address = vxsi_round_up(address, cuda->base.page_bytes);
    mapping->base = vxsi_cuda_pointer(address);
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        cuda->gpus[unit].managed_room -= bytes_on(cuda, mapping, unit);
    }
    for (uint32_t i = 0; i < mapping->count; i++) {
        uint64_t bytes = mapping->segments[i].bytes;
        vxs_status status =
            bytes ? place_segment(cuda, mapping->first_device + i, address, bytes) : VXS_OK;
        if (status != VXS_OK) {
            vxsi_managed_unmap(cuda, mapping);
            return status;
        }
        address += bytes;
    }
    return VXS_OK;
}

void vxsi_managed_unmap(vxsi_cuda *cuda, vxsi_mapping *mapping)
{
    cuda->driver.managed_free(vxsi_cuda_address(mapping->reservation));
    mapping->managed = false;
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        cuda->gpus[unit].managed_room += bytes_on(cuda, mapping, unit);
    }
}
