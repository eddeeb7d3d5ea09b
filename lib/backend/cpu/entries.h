/* VXSI_CPU_ENTRIES compiles an area's kernels, for the baseline and for wider vectors. */
#ifndef VXSI_BACKEND_CPU_ENTRIES_H
#define VXSI_BACKEND_CPU_ENTRIES_H

/* A loop that Clang leaves scalar is still right, so that must not fail a strict build. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#include "backend/cpu/kernels.h"
#include "backend/cpu/stencil.h"

/* The arguments are copied, so the compiler knows that no store in the loop changes them. */
#define VXSI_CPU_FUNCTION(function, name, body)                                                    \
    static void function(void *shared, uint64_t begin, uint64_t end)                               \
    {                                                                                              \
        const vxsi_##name##_args args = *(const vxsi_##name##_args *)shared;                       \
        for (uint64_t item = begin; item < end; item++) {                                          \
            body;                                                                                  \
        }                                                                                          \
    }

/* Without optimisation, off x86, or if the first is wide already, a second copy would gain nothing.
 */
#if defined(__x86_64__) && defined(__OPTIMIZE__) && !(defined(__AVX2__) && defined(__FMA__))
#define VXSI_CPU_LOOP(name, body)                                                                  \
    VXSI_CPU_FUNCTION(run_##name, name, body)                                                      \
    __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))                                            \
    VXSI_CPU_FUNCTION(run_wide_##name, name, body)
#define VXSI_CPU_ROW(name, grain)                                                                  \
    *row++ = (vxsi_cpu_kernel){wide ? run_wide_##name : run_##name, grain};
#else
#define VXSI_CPU_LOOP(name, body) VXSI_CPU_FUNCTION(run_##name, name, body)
#define VXSI_CPU_ROW(name, grain) *row++ = (vxsi_cpu_kernel){run_##name, grain};
#endif

#define VXSI_CPU_ITEM(name) VXSI_CPU_LOOP(name, vxsi_##name##_kernel(&args, item))
#define VXSI_CPU_STENCIL(name, radius, shape)                                                      \
    VXSI_CPU_LOOP(name, VXSI_CPU_STENCIL_LEAF(vxsi_##name##_kernel, args, item, radius, shape))
#define VXSI_CPU_LIGHT(name) VXSI_CPU_STENCIL(name, 1, VXSI_CROSS)

#define VXSI_CPU_ITEM_ROW(name) VXSI_CPU_ROW(name, 512)
#define VXSI_CPU_TEAM_ROW(name) VXSI_CPU_ROW(name, 16)
#define VXSI_CPU_STENCIL_ROW(name, radius, shape) VXSI_CPU_ROW(name, 4)

/* clang-format off */
#define VXSI_CPU_ENTRIES(area) \
    VXSI_KERNELS_##area(VXSI_CPU_ITEM, VXSI_CPU_ITEM, VXSI_CPU_LIGHT, VXSI_CPU_STENCIL) \
    VXSI_CPU_LISTER(area); \
    VXSI_CPU_LISTER(area) \
    { \
        (void)wide; \
        VXSI_KERNELS_##area(VXSI_CPU_ITEM_ROW, VXSI_CPU_TEAM_ROW, VXSI_CPU_TEAM_ROW, \
                            VXSI_CPU_STENCIL_ROW) \
        return row; \
    }
/* clang-format on */

#endif
