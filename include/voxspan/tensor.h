/* Arrays of any numeric type and any strides, as NumPy, PyTorch and their like hold them. */
#ifndef VOXSPAN_TENSOR_H
#define VOXSPAN_TENSOR_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

enum { VXS_TENSOR_AXES = 4 };

/* Types that a tensor may have, but no grid. The first is written only up to INT64_MAX, and the
 * second can only be read. */
enum { VXS_TENSOR_UINT64 = 64, VXS_TENSOR_BFLOAT16 = 65 };

typedef struct vxs_tensor {
    void *data; /* the element whose indices are all 0 */
    vxs_memory memory;
    int type; /* one of those two, or a vxs_type other than bytes and mask */
    uint32_t axes;
    uint64_t shape[VXS_TENSOR_AXES];
    int64_t strides[VXS_TENSOR_AXES]; /* in elements; they may be 0 or negative */
} vxs_tensor;

typedef struct vxs_tensor_copy_options {
    size_t struct_size;
    vxs_progress progress;
    double offset; /* is added to each element */
} vxs_tensor_copy_options;

/* Copies between two tensors of the same shape and memory, which must not overlap, converting as
 * vxs_grid_cast does. Sets is_exact, which may be NULL, to whether every value survived that. */
VXS_API vxs_status vxs_tensor_copy(vxs_device_mesh *device_mesh, const vxs_tensor *from,
                                   const vxs_tensor *to, const vxs_tensor_copy_options *options,
                                   bool *is_exact);

typedef struct vxs_from_tensor_options {
    size_t struct_size;
    vxs_progress progress;
    const char *name; /* NULL: "density", or "vector" with several channels */
    vxs_grid_class grid_class;
    const vxs_transform *transform; /* NULL: voxels of side 1 */
    double background;              /* of every channel */
    double tolerance;               /* values this close to the background become inactive */
    bool no_box;                    /* do not record the box, so that the grid is no scan */
} vxs_from_tensor_options;

/* The scan that a .npy file of this array would give. Its axes are x and y, then any z, then any
 * channels. Doubles stay doubles. The rest become floats, but for integers that floats would round.
 */
VXS_API vxs_status vxs_grid_from_tensor(vxs_device_mesh *device_mesh, const vxs_tensor *tensor,
                                        const vxs_from_tensor_options *options, vxs_grid **grid);

/* The array that holds a grid, for vxs_grid_to_dense. */
typedef struct vxs_tensor_form {
    size_t struct_size;
    vxs_box box;  /* holds any recorded box and the active voxels; else min is above max */
    int type;     /* that a scan had at first, or else the grid's own */
    bool is_flat; /* it came from an array without a z axis, and still has one slice */
} vxs_tensor_form;

/* Fills in form, whose struct_size you set. */
VXS_API vxs_status vxs_grid_tensor_form(const vxs_grid *grid, vxs_tensor_form *form);

VXS_END_DECLS

#endif
