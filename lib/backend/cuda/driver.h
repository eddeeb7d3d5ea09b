/* The CUDA driver's functions. Each is bound by its versioned symbol, whose signature never
 * changes, so the table means the same under the headers of CUDA 12 and 13. */
#ifndef VXSI_BACKEND_CUDA_DRIVER_H
#define VXSI_BACKEND_CUDA_DRIVER_H

#include "base/status.h"

#include <cuda.h>

/* A newer driver has these, whatever the header. */
#if CUDA_VERSION < 12020
#define CU_MEM_LOCATION_TYPE_HOST_NUMA ((CUmemLocationType)3)
#define CU_DEVICE_ATTRIBUTE_HOST_NUMA_ID ((CUdevice_attribute)134)
#endif

/* clang-format off */
#define VXSI_DRIVER_FUNCTIONS(F) \
    F(version, cuDriverGetVersion, (int *)) \
    F(init, cuInit, (unsigned)) \
    F(error_string, cuGetErrorString, (CUresult, const char **)) \
    F(device_count, cuDeviceGetCount, (int *)) \
    F(device_get, cuDeviceGet, (CUdevice *, int)) \
    F(device_name, cuDeviceGetName, (char *, int, CUdevice)) \
    F(device_attribute, cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice)) \
    F(can_access_peer, cuDeviceCanAccessPeer, (int *, CUdevice, CUdevice)) \
    F(context_retain, cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice)) \
    F(context_release, cuDevicePrimaryCtxRelease_v2, (CUdevice)) \
    F(context_get, cuCtxGetCurrent, (CUcontext *)) \
    F(context_set, cuCtxSetCurrent, (CUcontext)) \
    F(enable_peer, cuCtxEnablePeerAccess, (CUcontext, unsigned)) \
    F(module_load, cuModuleLoadData, (CUmodule *, const void *)) \
    F(module_unload, cuModuleUnload, (CUmodule)) \
    F(module_function, cuModuleGetFunction, (CUfunction *, CUmodule, const char *)) \
    F(launch, cuLaunchKernel, (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, \
                               unsigned, unsigned, CUstream, void **, void **)) \
    F(stream_create, cuStreamCreate, (CUstream *, unsigned)) \
    F(stream_destroy, cuStreamDestroy_v2, (CUstream)) \
    F(stream_synchronize, cuStreamSynchronize, (CUstream)) \
    F(stream_query, cuStreamQuery, (CUstream)) \
    F(stream_wait, cuStreamWaitEvent, (CUstream, CUevent, unsigned)) \
    F(event_create, cuEventCreate, (CUevent *, unsigned)) \
    F(event_destroy, cuEventDestroy_v2, (CUevent)) \
    F(event_record, cuEventRecord, (CUevent, CUstream)) \
    F(copy, cuMemcpyAsync, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
    F(copy_peer, cuMemcpyPeerAsync, (CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t, \
                                     CUstream)) \
    F(graph_create, cuGraphCreate, (CUgraph *, unsigned)) \
    F(graph_destroy, cuGraphDestroy, (CUgraph)) \
    F(graph_add_launch, cuGraphAddKernelNode_v2, (CUgraphNode *, CUgraph, const CUgraphNode *, \
                                                  size_t, const CUDA_KERNEL_NODE_PARAMS *)) \
    F(graph_add_copy, cuGraphAddMemcpyNode, (CUgraphNode *, CUgraph, const CUgraphNode *, size_t, \
                                             const CUDA_MEMCPY3D *, CUcontext)) \
    F(graph_instantiate, cuGraphInstantiateWithFlags, (CUgraphExec *, CUgraph, \
                                                       unsigned long long)) \
    F(graph_launch, cuGraphLaunch, (CUgraphExec, CUstream)) \
    F(runnable_set_launch, cuGraphExecKernelNodeSetParams_v2, (CUgraphExec, CUgraphNode, \
                                                               const CUDA_KERNEL_NODE_PARAMS *)) \
    F(runnable_set_copy, cuGraphExecMemcpyNodeSetParams, (CUgraphExec, CUgraphNode, \
                                                          const CUDA_MEMCPY3D *, CUcontext)) \
    F(runnable_destroy, cuGraphExecDestroy, (CUgraphExec)) \
    F(memory_info, cuMemGetInfo_v2, (size_t *, size_t *)) \
    F(granularity, cuMemGetAllocationGranularity, (size_t *, const CUmemAllocationProp *, \
                                                   CUmemAllocationGranularity_flags)) \
    F(address_reserve, cuMemAddressReserve, (CUdeviceptr *, size_t, size_t, CUdeviceptr, \
                                             unsigned long long)) \
    F(address_free, cuMemAddressFree, (CUdeviceptr, size_t)) \
    F(memory_create, cuMemCreate, (CUmemGenericAllocationHandle *, size_t, \
                                   const CUmemAllocationProp *, unsigned long long)) \
    F(memory_release, cuMemRelease, (CUmemGenericAllocationHandle)) \
    F(map, cuMemMap, (CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, \
                      unsigned long long)) \
    F(unmap, cuMemUnmap, (CUdeviceptr, size_t)) \
    F(set_access, cuMemSetAccess, (CUdeviceptr, size_t, const CUmemAccessDesc *, size_t)) \
    F(host_allocate, cuMemHostAlloc, (void **, size_t, unsigned)) \
    F(host_free, cuMemFreeHost, (void *)) \
    F(managed_allocate, cuMemAllocManaged, (CUdeviceptr *, size_t, unsigned)) \
    F(managed_free, cuMemFree_v2, (CUdeviceptr)) \
    F(advise, cuMemAdvise, (CUdeviceptr, size_t, CUmem_advise, CUdevice)) \
    F(prefetch, cuMemPrefetchAsync, (CUdeviceptr, size_t, CUdevice, CUstream))
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define VXSI_DRIVER_FIELD(field, symbol, parameters) CUresult(*field) parameters;

typedef struct vxsi_driver {
    VXSI_DRIVER_FUNCTIONS(VXSI_DRIVER_FIELD)
} vxsi_driver;

typedef struct vxsi_symbol {
    const char *name;
    size_t offset; /* of its pointer in the table */
} vxsi_symbol;

/* Opens the library that the environment variable names, or else the given one. It stays loaded,
 * since neither the driver nor NCCL survives being unloaded. */
vxs_status vxsi_library_open(const char *variable, const char *name, void **library);

vxs_status vxsi_library_bind(void *library, const vxsi_symbol *symbols, size_t count, void *table);

/* Loads and initialises the driver: libcuda.so.1, or what VOXSPAN_CUDA_LIBRARY names. Sets
 * has_none if there is no driver, or it has no GPU. */
vxs_status vxsi_driver_load(vxsi_driver *driver, bool *has_none);

const char *vxsi_driver_error(const vxsi_driver *driver, CUresult result);

#endif
