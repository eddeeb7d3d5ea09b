/* NanoVDB's grid buffers in memory: the bytes that a nanovdb::NanoGrid<T> * points at.
 *
 * A buffer in device memory is used only after the work queued on the options' stream, a CUstream
 * of the device mesh's first GPU, or NULL for its default one. The stream is ignored for host
 * memory and on the CPU. Each call has finished with the buffer when it returns. */
#ifndef VOXSPAN_NANOVDB_H
#define VOXSPAN_NANOVDB_H

#include <voxspan/io.h>

VXS_BEGIN_DECLS

typedef struct vxs_to_nanovdb_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_memory memory; /* of the buffer */
    void *stream;
    vxs_quantize quantize; /* this and the next are as in vxs_write_options */
    double max_error;
    double *error; /* if not NULL, receives the largest quantisation error of an active value */
} vxs_to_nanovdb_options;

/* The bytes that vxs_grid_to_nanovdb writes with these options. Only for VXS_QUANTIZE_AUTO does
 * this read the values. */
VXS_API vxs_status vxs_grid_nanovdb_size(const vxs_grid *grid,
                                         const vxs_to_nanovdb_options *options, size_t *size);

/* Writes the grid as it would be inside an uncompressed .nvdb file, with every node's box and
 * statistics. NanoVDB needs the buffer to be aligned to 32 bytes. After a failure its contents are
 * undefined. */
VXS_API vxs_status vxs_grid_to_nanovdb(const vxs_grid *grid, const vxs_to_nanovdb_options *options,
                                       size_t capacity, void *buffer);

typedef struct vxs_from_nanovdb_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_memory memory; /* of the buffer */
    void *stream;
    size_t position; /* among concatenated grids. Each channel of an index grid counts as one */
    bool ignore_checksum;
    bool compact; /* a quantised grid stays so, as with vxs_read_options */
} vxs_from_nanovdb_options;

/* A grid from a buffer, which need not be trusted: a damaged one is VXS_ERROR_FORMAT. */
VXS_API vxs_status vxs_grid_from_nanovdb(vxs_device_mesh *device_mesh, size_t size,
                                         const void *buffer,
                                         const vxs_from_nanovdb_options *options, vxs_grid **grid);

VXS_END_DECLS

#endif
