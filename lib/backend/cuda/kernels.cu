/* The GPU's entry point for each kernel. */
#define VXSI_KERNEL_CODE
#include "backend/cuda/geometry.h"
#include "backend/cuda/stencil.cuh"
#include "kernel/list.h"

/* The blocks that must fit on a multiprocessor together, or 0. A ray mostly waits, and seldom needs
 * the doubles that it then keeps in memory. */
template <typename Args> constexpr int resident_blocks = 0;
template <> constexpr int resident_blocks<vxsi_cast_rays_args> = 6;

#define ENTRY(name, threads)                                                                       \
    static_assert(sizeof(vxsi_##name##_args) <= 4088, "parameters may take 4 KiB");                \
    extern "C" __global__ void __launch_bounds__(threads, resident_blocks<vxsi_##name##_args>)     \
        vxsi_##name(const __grid_constant__ vxsi_##name##_args args, uint64_t count)

static __device__ __forceinline__ uint64_t thread_number()
{
    return (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

#define ITEM(name)                                                                                 \
    ENTRY(name, VXSI_ITEM_THREADS)                                                                 \
    {                                                                                              \
        if (thread_number() < count) {                                                             \
            vxsi_##name##_kernel(&args, thread_number());                                          \
        }                                                                                          \
    }

#define TEAM(name)                                                                                 \
    ENTRY(name, VXSI_TEAM_THREADS)                                                                 \
    {                                                                                              \
        if (thread_number() / VXSI_LANES < count) {                                                \
            vxsi_##name##_kernel(&args, thread_number() / VXSI_LANES);                             \
        }                                                                                          \
    }

#define VOXEL_FUNCTION(name) [&](vxsi_patch patch) { return vxsi_##name##_kernel(&args, patch); }

#define CHANNELS(name) VXSI_STENCIL_INPUTS(args), VXSI_STENCIL_OUTPUTS(vxsi_##name##_kernel, args)

#define LIGHT(name)                                                                                \
    ENTRY(name, VXSI_TEAM_THREADS)                                                                 \
    {                                                                                              \
        if (thread_number() / VXSI_LANES < count) {                                                \
            light_stencil<CHANNELS(name)>((const vxsi_stencil &)args.stencil,                      \
                                          thread_number() / VXSI_LANES, VOXEL_FUNCTION(name));     \
        }                                                                                          \
    }

#define STENCIL(name, radius, shape)                                                               \
    ENTRY(name, VXSI_STENCIL_THREADS)                                                              \
    {                                                                                              \
        staged_stencil<radius, shape, CHANNELS(name)>((const vxsi_stencil &)args.stencil,          \
                                                      blockIdx.x, VOXEL_FUNCTION(name));           \
    }

VXSI_KERNELS(ITEM, TEAM, LIGHT, STENCIL)
