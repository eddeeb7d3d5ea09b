/* The CPU's entry point for each shape of kernel, and the kernel's description. */
#ifndef VXSI_BACKEND_CPU_ENTRIES_H
#define VXSI_BACKEND_CPU_ENTRIES_H

/* A loop that Clang leaves scalar is still right, so that must not fail a strict build. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#include "backend/cpu/stencil.h"

#ifdef HAVE_CUDA
extern const unsigned char VXSI_FATBIN[];
#else
#undef VXSI_FATBIN
#define VXSI_FATBIN NULL
#endif

/* The arguments are copied, so the compiler knows that no store in the loop changes them. */
#define VXSI_CPU_LOOP(function, parameter, body)                                                   \
    static void function(void *shared, uint64_t begin, uint64_t end)                               \
    {                                                                                              \
        parameter = shared;                                                                        \
        const __typeof__(*args) own = *args;                                                       \
        for (uint64_t item = begin; item < end; item++) {                                          \
            body;                                                                                  \
        }                                                                                          \
    }

/* A second copy gains nothing without optimisation, off x86, or if the first is wide already. */
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !(defined(__AVX2__) && defined(__FMA__))
#define VXSI_WIDE(name) run_wide_##name
#define VXSI_WIDE_LOOP(name, parameter, body)                                                      \
    __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))                                            \
    VXSI_CPU_LOOP(VXSI_WIDE(name), parameter, body)
#else
#define VXSI_WIDE(name) run_##name
#define VXSI_WIDE_LOOP(name, parameter, body)
#endif

#define VXSI_CPU_ENTRY(shape, name, parameter, body)                                               \
    VXSI_CPU_LOOP(run_##name, parameter, body)                                                     \
    VXSI_WIDE_LOOP(name, parameter, body)                                                          \
    const vxsi_kernel *VXSI_KERNEL(name)(parameter);                                               \
    const vxsi_kernel *VXSI_KERNEL(name)(parameter)                                                \
    {                                                                                              \
        static const vxsi_kernel kernel = {                                                        \
            "vxsi_" #name, shape, VXSI_FATBIN, {run_##name, VXSI_WIDE(name)}};                     \
        (void)args;                                                                                \
        return &kernel;                                                                            \
    }

#define VXSI_ITEM_ENTRY(name, parameter, blocks)                                                   \
    VXSI_CPU_ENTRY(VXSI_SHAPE_ITEM, name, parameter, vxsi_##name##_kernel(&own, item))
#define VXSI_TEAM_ENTRY(name, parameter, blocks)                                                   \
    VXSI_CPU_ENTRY(VXSI_SHAPE_TEAM, name, parameter, vxsi_##name##_kernel(&own, item))
#define VXSI_LIGHT_ENTRY(name, parameter, radius, shape)                                           \
    VXSI_CPU_ENTRY(VXSI_SHAPE_TEAM, name, parameter,                                               \
                   VXSI_CPU_STENCIL_LEAF(vxsi_##name##_kernel, own, item, radius, shape))
#define VXSI_STENCIL_ENTRY(name, parameter, radius, shape)                                         \
    VXSI_CPU_ENTRY(VXSI_SHAPE_STENCIL, name, parameter,                                            \
                   VXSI_CPU_STENCIL_LEAF(vxsi_##name##_kernel, own, item, radius, shape))

#endif
