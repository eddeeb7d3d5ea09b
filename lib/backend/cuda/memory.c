/* Address ranges from CUDA's virtual memory management: each segment is resident on its GPU, may
 * end in pinned host pages, and is open to the GPUs that have P2P to it. The page size is the
 * least common multiple of the GPUs' allocation granularities. */
#include "base/memory.h"
#include "backend/cuda/cuda_backend.h"

enum { USUAL_PAGE_BYTES = 2 << 20, MOST_NODES = 64 };

static CUmemAllocationProp properties_of(const vxsi_gpu *gpu, bool on_host)
{
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type =
        on_host ? CU_MEM_LOCATION_TYPE_HOST_NUMA : CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = on_host ? gpu->host_node : gpu->handle;
    return properties;
}

static uint64_t least_common_multiple(uint64_t a, uint64_t b)
{
    uint64_t divisor = a;
    for (uint64_t rest = b; rest;) {
        uint64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return a / divisor * b;
}

/* The budget for host pages is the whole machine's, so when the nearest node is full, others serve.
 */
static CUresult create_pages(const vxsi_cuda *cuda, CUmemAllocationProp *properties, uint64_t bytes,
                             CUmemGenericAllocationHandle *handle)
{
    CUresult result = cuda->driver.memory_create(handle, bytes, properties, 0);
    if (result != CUDA_ERROR_OUT_OF_MEMORY ||
        properties->location.type != CU_MEM_LOCATION_TYPE_HOST_NUMA) {
        return result;
    }
    int nearest = properties->location.id;
    for (int node = 0; node < MOST_NODES && result == CUDA_ERROR_OUT_OF_MEMORY; node++) {
        properties->location.id = node;
        result =
            node == nearest ? result : cuda->driver.memory_create(handle, bytes, properties, 0);
    }
    return result == CUDA_SUCCESS ? result : CUDA_ERROR_OUT_OF_MEMORY; /* past the last node */
}

/* A container may forbid host pages, which only making one shows. */
static bool offers_host_pages(const vxsi_cuda *cuda, const vxsi_gpu *gpu, size_t *granularity)
{
    CUmemAllocationProp properties = properties_of(gpu, true);
    CUmemGenericAllocationHandle page = 0;
    CUresult result =
        cuda->driver.granularity(granularity, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    result = result == CUDA_SUCCESS ? create_pages(cuda, &properties, *granularity, &page) : result;
    if (result == CUDA_SUCCESS) {
        cuda->driver.memory_release(page);
    }
    return result == CUDA_SUCCESS || result == CUDA_ERROR_OUT_OF_MEMORY;
}

vxs_status vxsi_cuda_choose_page(vxsi_cuda *cuda)
{
    vxsi_backend *base = &cuda->base;
    base->page_bytes = cuda->has_virtual_memory ? 1 : USUAL_PAGE_BYTES;
    base->can_overflow = cuda->has_virtual_memory;
    for (uint32_t unit = 0; unit < base->unit_count && cuda->has_virtual_memory; unit++) {
        vxsi_gpu *gpu = &cuda->gpus[unit];
        size_t granularity = 0;
        CUmemAllocationProp properties = properties_of(gpu, false);
        VXSI_TRY(VXSI_CUDA(cuda, granularity, &granularity, &properties,
                           CU_MEM_ALLOC_GRANULARITY_MINIMUM));
        base->page_bytes = least_common_multiple(base->page_bytes, granularity);
        /* Drivers before 12.2 know neither of these, and a machine without NUMA gives node -1. */
        cuda->driver.device_attribute(&gpu->host_node, CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID,
                                      gpu->handle);
        gpu->host_node = VXSI_MAX(gpu->host_node, 0);
        if (offers_host_pages(cuda, gpu, &granularity)) {
            base->page_bytes = least_common_multiple(base->page_bytes, granularity);
        } else {
            base->can_overflow = false;
        }
    }
    return VXS_OK;
}

vxs_status vxsi_cuda_free_bytes(vxsi_backend *backend, uint32_t device, uint64_t *bytes)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    VXSI_TRY(VXSI_CUDA(cuda, memory_info, &free_bytes, &total_bytes));
    *bytes = free_bytes;
    return VXS_OK;
}

/* Each segment has two pieces: its device pages, then its host pages. */
static uint64_t piece_bytes(const vxsi_mapping *mapping, uint32_t piece)
{
    vxsi_extent segment = mapping->segments[piece / 2];
    return piece % 2 ? segment.host_bytes : segment.bytes - segment.host_bytes;
}

static vxs_status grant_access(vxsi_cuda *cuda, uint32_t owner, CUmemLocation location,
                               CUdeviceptr address, uint64_t bytes)
{
    CUmemAccessDesc grants[VXSI_MAX_GPUS + 1];
    size_t count = 0;
    for (uint32_t unit = 0; unit < cuda->base.unit_count; unit++) {
        if (cuda->gpus[unit].peers >> owner & 1) {
            grants[count++] = (CUmemAccessDesc){properties_of(&cuda->gpus[unit], false).location,
                                                CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
        }
    }
    if (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA) {
        grants[count++] = (CUmemAccessDesc){location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    }
    return VXSI_CUDA(cuda, set_access, address, bytes, grants, count);
}

static vxs_status map_piece(vxsi_cuda *cuda, uint32_t device, bool on_host, CUdeviceptr address,
                            uint64_t bytes)
{
    uint32_t owner = cuda->base.devices[device].unit;
    CUmemAllocationProp properties = properties_of(&cuda->gpus[owner], on_host);
    CUmemGenericAllocationHandle handle = 0;
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    VXSI_TRY(
        vxsi_cuda_check(cuda, create_pages(cuda, &properties, bytes, &handle), "memory_create"));
    vxs_status status = VXSI_CUDA(cuda, map, address, bytes, 0, handle, 0);
    cuda->driver.memory_release(handle); /* the mapping keeps the memory */
    VXSI_TRY(status);
    status = grant_access(cuda, owner, properties.location, address, bytes);
    if (status != VXS_OK) {
        cuda->driver.unmap(address, bytes);
    }
    return status;
}

static void release_range(vxsi_cuda *cuda, const vxsi_mapping *mapping, uint32_t mapped_pieces)
{
    CUdeviceptr address = vxsi_cuda_address(mapping->base);
    for (uint32_t piece = 0; piece < mapped_pieces; piece++) {
        uint64_t bytes = piece_bytes(mapping, piece);
        if (bytes) {
            cuda->driver.unmap(address, bytes);
        }
        address += bytes;
    }
    cuda->driver.address_free(vxsi_cuda_address(mapping->reservation), mapping->reserved_bytes);
}

vxs_status vxsi_cuda_map_pieces(vxsi_cuda *cuda, vxsi_mapping *mapping)
{
    /* The driver aligns only to powers of two, which a page need not be. */
    uint64_t page = cuda->base.page_bytes;
    uint64_t alignment = page & (0 - page);
    CUdeviceptr address = 0;
    mapping->reserved_bytes = vxsi_mapping_bytes(mapping) + (alignment == page ? 0 : page);
    VXSI_TRY(VXSI_CUDA(cuda, address_reserve, &address, mapping->reserved_bytes, alignment, 0, 0));
    mapping->reservation = vxsi_cuda_pointer(address);
    address = vxsi_round_up(address, page);
    mapping->base = vxsi_cuda_pointer(address);
    for (uint32_t piece = 0; piece < 2 * mapping->count; piece++) {
        uint64_t bytes = piece_bytes(mapping, piece);
        vxs_status status =
            bytes ? map_piece(cuda, mapping->first_device + piece / 2, piece % 2, address, bytes)
                  : VXS_OK;
        if (status != VXS_OK) {
            release_range(cuda, mapping, piece);
            return status;
        }
        address += bytes;
    }
    return VXS_OK;
}

vxs_status vxsi_cuda_map(vxsi_backend *backend, vxsi_mapping *mapping)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    VXSI_TRY(vxsi_cuda_select(cuda, 0));
    /* Oversubscribed managed memory can stall a GPU, so what does not fit is mapped explicitly. */
    if (backend->placement == VXS_PLACEMENT_MANAGED &&
        (!cuda->has_virtual_memory || vxsi_managed_fits(cuda, mapping))) {
        return vxsi_managed_map(cuda, mapping);
    }
    return vxsi_cuda_map_pieces(cuda, mapping);
}

void vxsi_cuda_unmap(vxsi_backend *backend, vxsi_mapping *mapping)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    cuda->driver.context_set(cuda->gpus[0].context);
    vxsi_graphs_forget_copies(cuda);
    if (mapping->managed) {
        vxsi_managed_unmap(cuda, mapping);
    } else {
        release_range(cuda, mapping, 2 * mapping->count);
    }
}
