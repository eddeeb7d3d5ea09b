/* Defines the table VXSI_CPU_TABLE, with every kernel compiled under VXSI_CPU_TARGET. */
#ifndef VXSI_BACKEND_CPU_ENTRIES_H
#define VXSI_BACKEND_CPU_ENTRIES_H

/* A loop that Clang leaves scalar is still right, so that must not fail a strict build. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

#include "backend/cpu/kernels.h"
#include "backend/cpu/stencil.h"
#include "kernel/all.h"

/* The arguments are copied, so the compiler knows that no store in the loop changes them. */
#define VXSI_CPU_LOOP(name, body)                                                                  \
    VXSI_CPU_TARGET static void run_##name(void *shared, uint64_t begin, uint64_t end)             \
    {                                                                                              \
        const vxsi_##name##_args args = *(const vxsi_##name##_args *)shared;                       \
        for (uint64_t item = begin; item < end; item++) {                                          \
            body;                                                                                  \
        }                                                                                          \
    }
#define VXSI_CPU_ITEM(name) VXSI_CPU_LOOP(name, vxsi_##name##_kernel(&args, item))
#define VXSI_CPU_STENCIL(name, radius, shape)                                                      \
    VXSI_CPU_LOOP(name, VXSI_CPU_STENCIL_LEAF(vxsi_##name##_kernel, args, item, radius, shape))
#define VXSI_CPU_LIGHT(name) VXSI_CPU_STENCIL(name, 1, VXSI_CROSS)

VXSI_KERNELS(VXSI_CPU_ITEM, VXSI_CPU_ITEM, VXSI_CPU_LIGHT, VXSI_CPU_STENCIL)

#define VXSI_CPU_ITEM_ROW(name) {run_##name, 512},
#define VXSI_CPU_TEAM_ROW(name) {run_##name, 16},
#define VXSI_CPU_STENCIL_ROW(name, radius, shape) {run_##name, 4},

const vxsi_cpu_kernel VXSI_CPU_TABLE[VXSI_KERNEL_COUNT] = {
    VXSI_KERNELS(VXSI_CPU_ITEM_ROW, VXSI_CPU_TEAM_ROW, VXSI_CPU_TEAM_ROW, VXSI_CPU_STENCIL_ROW)};

#endif
