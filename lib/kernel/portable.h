/* The few words in which the C of gcc and of nvcc differ. */
#ifndef VXSI_KERNEL_PORTABLE_H
#define VXSI_KERNEL_PORTABLE_H

#include "kernel/kernel.h"

#include <voxspan/view/accessor.h>

#include <stdbool.h>
#include <string.h>

#ifdef __CUDACC__
#define VXSI_FN static __device__ __forceinline__
#define VXSI_UNROLL _Pragma("unroll")
#define VXSI_GPU_UNROLL _Pragma("unroll")
#define VXSI_ROLLED _Pragma("unroll 1")
#define VXSI_SIMD _Pragma("unroll")
#else
/* Always inlined, so that each kernel takes the instruction set of its entry point. */
#define VXSI_FN VXSI_INLINE
/* Unrolling would only slow a sanitised build, and an unoptimised one warns of it. */
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define VXSI_UNROLL _Pragma("GCC unroll 27")
#define VXSI_ROLLED _Pragma("GCC unroll 1")
#else
#define VXSI_UNROLL
#define VXSI_ROLLED
#endif
#define VXSI_GPU_UNROLL
#define VXSI_SIMD _Pragma("omp simd")
#endif

/* Sixteen aligned bytes: the widest load or store of a GPU thread. */
typedef struct VXSI_ALIGNED(16) __attribute__((may_alias)) vxsi_quad {
    float at[4];
} vxsi_quad;

VXSI_FN vxsi_quad vxsi_quad_of(float value)
{
    vxsi_quad quad = {{value, value, value, value}};
    return quad;
}

VXSI_FN vxsi_quad vxsi_quad_load(const void *from)
{
#ifdef __CUDACC__
    float4 loaded = *(const float4 *)from;
    vxsi_quad quad = {{loaded.x, loaded.y, loaded.z, loaded.w}};
    return quad;
#else
    return *(const vxsi_quad *)from;
#endif
}

VXSI_FN void vxsi_quad_store(void *to, vxsi_quad quad)
{
#ifdef __CUDACC__
    *(float4 *)to = make_float4(quad.at[0], quad.at[1], quad.at[2], quad.at[3]);
#else
    *(vxsi_quad *)to = quad;
#endif
}

/* Element i comes from the first quad if bit i is set. */
VXSI_FN vxsi_quad vxsi_quad_select(uint32_t bits, vxsi_quad set, vxsi_quad clear)
{
    VXSI_SIMD
    for (int i = 0; i < 4; i++) {
        clear.at[i] = bits & 1U << i ? set.at[i] : clear.at[i];
    }
    return clear;
}

/* The position of the lowest set bit, of which there must be one. */
VXSI_FN uint32_t vxsi_lowest_bit(uint64_t bits)
{
#ifdef __CUDACC__
    return (uint32_t)__ffsll((long long)bits) - 1;
#else
    return (uint32_t)__builtin_ctzll(bits);
#endif
}

VXSI_FN uint32_t vxsi_highest_bit(uint64_t bits)
{
#ifdef __CUDACC__
    return 63 - (uint32_t)__clzll((long long)bits);
#else
    return 63 - (uint32_t)__builtin_clzll(bits);
#endif
}

#endif
