/* Which GPUs may map each other's memory. The driver's word is not enough: without NVSwitch a GPU
 * has at most eight peers, and that shows only when a ninth is asked for. */
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

/* A refusal leaves granted false. */
static vxs_status note_grant(vxsi_cuda *cuda, CUresult result, const char *call, bool *granted)
{
    *granted &= result == CUDA_SUCCESS || result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    vxs_status status = *granted ? VXS_OK : vxsi_cuda_check(cuda, result, call);
    return status == VXS_ERROR_DEVICE_LOST ? status : VXS_OK;
}

/* Managed pages are mapped from a peer, rather than moved, only where access is enabled. It stays
 * enabled afterwards, since the application may have come to rely on it. */
static vxs_status ask_for_access(vxsi_cuda *cuda, const vxsi_mapping *pages, uint32_t reader,
                                 uint32_t owner, bool *granted)
{
    const vxsi_backend *base = &cuda->base;
    *granted = true;
    VXSI_TRY(vxsi_cuda_select(cuda, reader * base->split));
    if (base->placement == VXS_PLACEMENT_MANAGED) {
        VXSI_TRY(note_grant(cuda, cuda->driver.enable_peer(cuda->gpus[owner].context, 0),
                            "enable_peer", granted));
    }
    if (!pages->base || !*granted) {
        return VXS_OK;
    }
    CUmemAccessDesc grant = {{CU_MEM_LOCATION_TYPE_DEVICE, cuda->gpus[reader].handle},
                             CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr page = vxsi_cuda_address(pages->base + owner * base->page_bytes);
    return note_grant(cuda, cuda->driver.set_access(page, base->page_bytes, &grant, 1),
                      "set_access", granted);
}

static vxs_status link_gpus(vxsi_cuda *cuda, const vxsi_mapping *pages, uint32_t reader,
                            uint32_t owner, uint32_t *refusals)
{
    int can = 0;
    bool granted = false;
    VXSI_TRY(VXSI_CUDA(cuda, can_access_peer, &can, cuda->gpus[reader].handle,
                       cuda->gpus[owner].handle));
    VXSI_TRY(can ? ask_for_access(cuda, pages, reader, owner, &granted) : VXS_OK);
    cuda->gpus[reader].peers |= (uint32_t)granted << owner;
    *refusals += can && !granted;
    return VXS_OK;
}

/* Neighbours come first, since their segments share the most leaves. */
static vxs_status link_all(vxsi_cuda *cuda, const vxsi_mapping *pages, uint32_t *refusals)
{
    uint32_t count = cuda->base.unit_count;
    for (uint32_t distance = 1; distance < count; distance++) {
        for (uint32_t unit = 0; unit + distance < count; unit++) {
            VXSI_TRY(link_gpus(cuda, pages, unit, unit + distance, refusals));
            VXSI_TRY(link_gpus(cuda, pages, unit + distance, unit, refusals));
        }
    }
    return VXS_OK;
}

/* All the grants are held at once, as they will be. */
static vxs_status try_grants(vxsi_cuda *cuda, const vxs_device_mesh_options *options)
{
    vxsi_backend *base = &cuda->base;
    VXSI_FREED vxsi_extent *segments = NULL;
    VXSI_TRY(VXSI_NEW(segments, base->device_count));
    vxsi_mapping pages = {.count = base->device_count, .segments = segments};
    for (size_t unit = 0; unit < base->unit_count; unit++) {
        segments[unit * base->split].bytes = base->page_bytes;
    }
    vxs_status status = cuda->has_virtual_memory ? vxsi_cuda_map_pieces(cuda, &pages) : VXS_OK;
    if (status == VXS_ERROR_MEMORY) {
        base->doubts_links = true;
        vxsi_backend_warn(options,
                          "a GPU is too full to try P2P, so data will go through the host");
        return VXS_OK;
    }
    VXSI_TRY(status);
    uint32_t refusals = 0;
    status = link_all(cuda, &pages, &refusals);
    if (pages.base) {
        vxsi_cuda_unmap(base, &pages);
    }
    if (status == VXS_OK && refusals) {
        base->doubts_links = true;
        vxsi_backend_warn(options,
                          "the driver refuses %u of the P2P links that it offers, as it does past "
                          "eight peers; their data will go through the host",
                          refusals);
    }
    return status;
}

vxs_status vxsi_cuda_find_peers(vxsi_cuda *cuda, const vxs_device_mesh_options *options)
{
    vxsi_backend *base = &cuda->base;
    for (uint32_t unit = 0; unit < base->unit_count; unit++) {
        cuda->gpus[unit].peers = 1U << unit;
    }
    /* NCCL reads buffers from peers, whatever Voxspan does. */
    bool shuns_peers = options->no_p2p && options->reductions != VXS_REDUCTIONS_NCCL;
    base->doubts_links = shuns_peers && base->unit_count > 1;
    VXSI_TRY(base->unit_count > 1 && !shuns_peers ? try_grants(cuda, options) : VXS_OK);
    for (uint32_t d = 0; d < base->device_count && !options->no_p2p; d++) {
        base->devices[d].links = cuda->gpus[base->devices[d].unit].peers;
    }
    return VXS_OK;
}
