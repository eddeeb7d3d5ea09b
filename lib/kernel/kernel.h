/* Defining a kernel. A kernel is written once, in the C that both gcc and nvcc compile:
 *
 *     VXSI_ITEM_KERNEL(scale, const vxsi_scale_args *args, uint64_t item)
 *     {
 *         args->values[item] *= args->factor;
 *     }
 *
 * Its first parameter must be named args. Kernels go in a file NAME_kernels.h beside the code that
 * launches them, and no other folder includes that file. The build lists a folder's such files in a
 * generated kernels.c, and compiles that for the CPU and into a fat binary; see backend/entries.h.
 */
#ifndef VXSI_KERNEL_KERNEL_H
#define VXSI_KERNEL_KERNEL_H

#include <stdint.h>

typedef enum vxsi_kernel_shape {
    VXSI_SHAPE_ITEM,
    VXSI_SHAPE_TEAM, /* light stencils too */
    VXSI_SHAPE_STENCIL
} vxsi_kernel_shape;

/* What a back end needs to launch a kernel. */
typedef struct vxsi_kernel {
    const char *name; /* in its fat binary */
    vxsi_kernel_shape shape;
    const unsigned char *fatbin; /* its folder's; NULL in a build without CUDA */
    /* On the CPU, over a range of items: for the baseline, and for wider vectors. */
    void (*run[2])(void *args, uint64_t begin, uint64_t end);
} vxsi_kernel;

/* A kernel as a value: a function from its arguments to its vxsi_kernel, so that the compiler
 * checks their type. Kernels that take the same arguments are variants, and have the same type. */
#define VXSI_KERNEL(name) vxsi_##name##_entry
#define VXSI_VARIANT(args_type) __typeof__(const vxsi_kernel *(*)(const args_type *))

/* Host code sees only a declaration. In kernels.c, a back end defines the entry point instead. */
#ifndef VXSI_ENTRY
#define VXSI_ENTRY(kind, name, parameter, ...) const vxsi_kernel *VXSI_KERNEL(name)(parameter);
#endif

#define VXSI_DEFINE_KERNEL(kind, result, name, first, second, ...)                                 \
    VXSI_FN result vxsi_##name##_kernel(first, second);                                            \
    VXSI_ENTRY(kind, name, first, __VA_ARGS__)                                                     \
    VXSI_FN result vxsi_##name##_kernel(first, second)

/* One GPU thread runs each item. */
#define VXSI_ITEM_KERNEL(name, args, item) VXSI_DEFINE_KERNEL(ITEM, void, name, args, item, 0)

/* One warp runs each item; see team.h. */
#define VXSI_TEAM_KERNEL(name, args, item) VXSI_RESIDENT_TEAM_KERNEL(0, name, args, item)

/* The same, with so few registers that this many blocks fit on a multiprocessor together. */
#define VXSI_RESIDENT_TEAM_KERNEL(blocks, name, args, item)                                        \
    VXSI_DEFINE_KERNEL(TEAM, void, name, args, item, blocks)

/* A function of the VXSI_CROSS or VXSI_BOX of this radius around a voxel; see stencil.h. */
#define VXSI_STENCIL_KERNEL(name, result, shape, radius, args, patch)                              \
    VXSI_DEFINE_KERNEL(STENCIL, result, name, args, patch, radius, shape)

/* The same for a cheap function of 7 points, which a GPU keeps in registers. */
#define VXSI_LIGHT_KERNEL(name, result, args, patch)                                               \
    VXSI_DEFINE_KERNEL(LIGHT, result, name, args, patch, 1, VXSI_CROSS)

#endif
