/* What the dense formats share. Each only turns its header into a description, and back. */
#ifndef VXSI_IO_DENSE_DENSE_H
#define VXSI_IO_DENSE_DENSE_H

#include "device/device_mesh.h"
#include "io/bytes.h"
#include "io/format.h"
#include "io/message.h"

enum { VXSI_DENSE_MOST_CHANNELS = 3, VXSI_DENSE_MOST_HEADER_BYTES = 1 << 20 };

/* A type of number in a file. The kind is NumPy's letter: b, i, u or f. */
typedef struct vxsi_number_type {
    char kind;
    uint8_t size;
} vxsi_number_type;

static inline bool vxsi_same_number_type(vxsi_number_type a, vxsi_number_type b)
{
    return a.kind == b.kind && a.size == b.size;
}

typedef enum vxsi_packing { VXSI_RAW, VXSI_GZIP, VXSI_TEXT } vxsi_packing;

/* Reading */

typedef struct vxsi_dense_array {
    uint64_t size[3]; /* along the indices i, j and k */
    bool k_fastest;   /* otherwise i is */
    uint32_t channels;
    uint32_t channel_axis; /* how many of the three indices vary faster than the channel */
    vxsi_number_type number;
    bool big_endian;
    bool scaled;
    double slope, intercept;
    vxs_transform transform; /* of (i, j, k); it may be unusable */
    const char *caveat;      /* a warning for whoever reads the values, or NULL */

    vxsi_source detached; /* holds the values, if its size is not 0 */
    vxsi_packing packing;
    uint64_t offset;
    uint64_t skip; /* bytes between there and the values, after inflating */
} vxsi_dense_array;

/* Gives the file its details: one channel, with voxels of side 1. */
vxs_status vxsi_dense_begin(vxs_file *file, vxsi_dense_array **array);

/* The bytes that the values take when raw, or UINT64_MAX. */
uint64_t vxsi_dense_byte_count(const vxsi_dense_array *array);

/* Checks the finished description against the file's size, and lists its grid. */
vxs_status vxsi_dense_list(vxs_file *file);

void vxsi_dense_close(void *details);
vxs_status vxsi_dense_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                           const vxs_read_options *options, vxs_grid **grid);

/* The members that every dense vxsi_format has. */
#define VXSI_DENSE_FORMAT                                                                          \
    .holds = VXS_HOLDS_GRIDS, .encodings = {[VXS_ENCODING_BINARY] = true}, .is_dense = true,       \
    .close = vxsi_dense_close, .read = vxsi_dense_read

/* Writing */

typedef struct vxsi_dense_output {
    const vxsi_format *format;
    const vxs_write_options *options;
    const vxs_grid *grid;
    vxs_grid_desc desc;
    vxs_box box;
    uint64_t size[3];
    vxs_transform transform; /* of the file's indices, which start at 0 */

    /* A format may change these. The number starts as the grid's own, and may become a float. */
    vxsi_number_type number;
    bool k_fastest;
    bool channel_slowest; /* otherwise it is the fastest */
} vxsi_dense_output;

#define VXSI_DENSE_WARN(output, text, ...)                                                         \
    vxsi_warn(vxs_grid_device_mesh((output)->grid), "%s " text, (output)->format->extension,       \
              __VA_ARGS__)

/* Refuses what no dense file can hold, and finds the box. */
vxs_status vxsi_dense_plan(const vxsi_format *format, vxs_grid *const *grids, size_t grid_count,
                           const vxs_write_options *options, vxsi_dense_output *output);

/* Fails for a frustum. */
vxs_status vxsi_dense_require_affine(const vxsi_dense_output *output);

/* Whether a stored transform puts every voxel within a thousandth of a voxel of its place. */
bool vxsi_dense_keeps_place(const vxsi_dense_output *output, const vxs_transform *stored);

/* Appends the prefix and the values, together in one gzip member if the codec is zip. */
vxs_status vxsi_dense_write(vxsi_sink *sink, const vxsi_dense_output *output, const void *prefix,
                            size_t prefix_size);

/* Converting runs of numbers between a file's type and a grid's */

/* For any type but VXS_TYPE_BYTES. */
vxsi_number_type vxsi_number_type_of(vxs_type type);

/* Float or double. */
vxs_type vxsi_dense_grid_type(const vxsi_dense_array *array);

/* The type that vxsi_dense_input gives. */
vxsi_number_type vxsi_dense_input_type(const vxsi_dense_array *array);

/* Puts count numbers in every stride-th element, and returns how many had to be rounded. The
 * numbers are aligned, and are left in the host's byte order. */
uint64_t vxsi_dense_decode(const vxsi_dense_array *array, void *numbers, size_t count,
                           void *elements, size_t stride);

/* The other way, from every stride-th element. Adds to rounded, and fails on overflow. */
vxs_status vxsi_dense_encode(const vxsi_dense_output *output, const void *elements, size_t stride,
                             size_t count, void *numbers, uint64_t *rounded);

#endif
