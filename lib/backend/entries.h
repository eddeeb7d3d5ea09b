/* A folder's generated kernels.c includes this and then its kernels, each of which thereby gets an
 * entry point: on the GPU when nvcc compiles the file, and otherwise on the CPU. */
#ifndef VXSI_BACKEND_ENTRIES_H
#define VXSI_BACKEND_ENTRIES_H

#define VXSI_ENTRY(kind, ...) VXSI_##kind##_ENTRY(__VA_ARGS__)

#ifdef __CUDACC__
#include "backend/cuda/entries.cuh"
#else
#include "backend/cpu/entries.h"
#endif

#endif
