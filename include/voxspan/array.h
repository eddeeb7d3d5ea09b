/* Plain arrays spread over a device mesh, with one contiguous segment per device. */
#ifndef VOXSPAN_ARRAY_H
#define VOXSPAN_ARRAY_H

#include <voxspan/device_mesh.h>

VXS_BEGIN_DECLS

typedef struct vxs_array vxs_array;

/* The contiguous range of an array's elements, or of a channel's leaves, that one device owns. */
typedef struct vxs_segment {
    size_t struct_size;
    void *data;          /* the first element; NULL if it has none */
    uint64_t first;      /* that element's index */
    uint64_t count;      /* elements in the segment */
    uint64_t offset;     /* from the start of the array's address range, in bytes */
    uint64_t bytes;      /* mapped for it: a whole number of pages, unless shares_page */
    uint64_t host_bytes; /* how many of those overflowed to host memory */
    bool shares_page;    /* a small array: it lies in pooled pages, and offset is 0 */
} vxs_segment;

typedef struct vxs_array_options {
    size_t struct_size;
    const uint64_t *counts; /* elements on each device, adding up to the count; NULL: even shares */
} vxs_array_options;

/* An array with undefined contents. Queue your kernels on the stream of a segment's device. */
VXS_API vxs_status vxs_array_create(vxs_device_mesh *device_mesh, uint64_t count,
                                    size_t element_size, const vxs_array_options *options,
                                    vxs_array **array);

/* Frees it. Its memory is reused only after the work already queued on the devices' streams. */
VXS_API void vxs_array_release(vxs_array *array);

/* Locates one device's segment, for you to read or write. Set the segment's struct_size first. */
VXS_API vxs_status vxs_array_segment(vxs_array *array, uint32_t device, vxs_segment *segment);

/* Copies count elements in, starting at element first. */
VXS_API vxs_status vxs_array_write(vxs_array *array, uint64_t first, uint64_t count,
                                   const void *elements, vxs_memory memory);

/* Copies count elements out, starting at element first. */
VXS_API vxs_status vxs_array_read(const vxs_array *array, uint64_t first, uint64_t count,
                                  void *elements, vxs_memory memory);

/* Queues a copy between two arrays of one device mesh with the same count and element size. */
VXS_API vxs_status vxs_array_copy(const vxs_array *from, vxs_array *to);

VXS_END_DECLS

#endif
