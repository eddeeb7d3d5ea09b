/* The GPU's entry point for each shape of kernel. */
#ifndef VXSI_BACKEND_CUDA_ENTRIES_CUH
#define VXSI_BACKEND_CUDA_ENTRIES_CUH

#include "backend/cuda/stencil.cuh"

template <typename Result, typename Args, typename Item>
Args args_of(Result (*)(const Args *, Item));

#define VXSI_ARGS(name) decltype(args_of(vxsi_##name##_kernel))

#define VXSI_GLOBAL(name, threads, blocks)                                                         \
    static_assert(sizeof(VXSI_ARGS(name)) <= 4088, "parameters may take 4 KiB");                   \
    extern "C" __global__ void __launch_bounds__(threads, blocks)                                  \
        vxsi_##name(const __grid_constant__ VXSI_ARGS(name) args, uint64_t count)

VXSI_FN uint64_t thread_number()
{
    return (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

#define VXSI_ITEM_ENTRY(name, parameter, blocks)                                                   \
    VXSI_GLOBAL(name, VXSI_ITEM_THREADS, blocks)                                                   \
    {                                                                                              \
        if (thread_number() < count) {                                                             \
            vxsi_##name##_kernel(&args, thread_number());                                          \
        }                                                                                          \
    }

#define VXSI_TEAM_ENTRY(name, parameter, blocks)                                                   \
    VXSI_GLOBAL(name, VXSI_TEAM_THREADS, blocks)                                                   \
    {                                                                                              \
        if (thread_number() / VXSI_LANES < count) {                                                \
            vxsi_##name##_kernel(&args, thread_number() / VXSI_LANES);                             \
        }                                                                                          \
    }

#define VXSI_AT_VOXEL(name) [&](vxsi_patch patch) { return vxsi_##name##_kernel(&args, patch); }

#define VXSI_CHANNELS(name)                                                                        \
    VXSI_STENCIL_INPUTS(args), VXSI_STENCIL_OUTPUTS(vxsi_##name##_kernel, args)

#define VXSI_LIGHT_ENTRY(name, parameter, radius, shape)                                           \
    VXSI_GLOBAL(name, VXSI_TEAM_THREADS, 0)                                                        \
    {                                                                                              \
        if (thread_number() / VXSI_LANES < count) {                                                \
            light_stencil<VXSI_CHANNELS(name)>((const vxsi_stencil &)args.stencil,                 \
                                               thread_number() / VXSI_LANES, VXSI_AT_VOXEL(name)); \
        }                                                                                          \
    }

#define VXSI_STENCIL_ENTRY(name, parameter, radius, shape)                                         \
    VXSI_GLOBAL(name, VXSI_STENCIL_THREADS, 0)                                                     \
    {                                                                                              \
        staged_stencil<radius, shape, VXSI_CHANNELS(name)>((const vxsi_stencil &)args.stencil,     \
                                                           blockIdx.x, VXSI_AT_VOXEL(name));       \
    }

#endif
