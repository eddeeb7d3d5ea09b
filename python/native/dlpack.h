/* Lending arrays to other libraries, and borrowing theirs, by the DLPack protocol. */
#ifndef PYTHON_NATIVE_DLPACK_H
#define PYTHON_NATIVE_DLPACK_H

#include <voxspan/tensor.h>

/* Keeps some memory alive, for Python and for each borrower. */
typedef struct vxsp_keeper vxsp_keeper;

/* Takes over the array, and retains the grid; either may be NULL. The context is that of the GPU
 * which has the memory, or NULL. */
VXS_API vxsp_keeper *vxsp_keep(vxs_array *array, const vxs_grid *grid, void *context);

/* For any thread, with or without the interpreter's lock. */
VXS_API void vxsp_drop(vxsp_keeper *keeper);

/* A new capsule. The GPU is -1 for the host, and the flags are DLPack's. The caller holds the
 * interpreter's lock. */
VXS_API void *vxsp_lend(vxsp_keeper *keeper, const vxs_tensor *tensor, int gpu, bool is_versioned,
                        uint64_t flags);

/* Describes a capsule's array, which lasts as long as the capsule, or says why it cannot. The
 * caller holds the interpreter's lock. */
VXS_API const char *vxsp_borrow(void *capsule, vxs_tensor *tensor);

#endif
