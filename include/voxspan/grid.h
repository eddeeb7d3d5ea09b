/* Grids: immutable sparse volumes that live on a device mesh. */
#ifndef VOXSPAN_GRID_H
#define VOXSPAN_GRID_H

#include <voxspan/array.h>
#include <voxspan/metadata.h>
#include <voxspan/transform.h>

VXS_BEGIN_DECLS

typedef struct vxs_grid vxs_grid;

enum { VXS_MAX_CHANNELS = 16, VXS_MAX_ELEMENT_SIZE = 1024 };

/* Each channel's type. Operations compute in float; the others are stored, counted and cast. */
typedef enum vxs_type {
    VXS_TYPE_FLOAT = 0,
    VXS_TYPE_DOUBLE = 1,
    VXS_TYPE_HALF = 2,
    VXS_TYPE_INT32 = 3,
    VXS_TYPE_INT64 = 4,
    VXS_TYPE_BOOL = 5,  /* one byte, 0 or 1 */
    VXS_TYPE_BYTES = 6, /* element_size opaque bytes */
    /* One channel of one byte: 1 where active and 0 elsewhere, whatever values it was made from. */
    VXS_TYPE_MASK = 7,
    VXS_TYPE_UINT8 = 8,
    VXS_TYPE_INT8 = 9,
    VXS_TYPE_UINT16 = 10,
    VXS_TYPE_INT16 = 11,
    VXS_TYPE_UINT32 = 12
} vxs_type;

typedef enum vxs_type_kind {
    VXS_KIND_REAL = 0,
    VXS_KIND_INTEGER = 1,
    VXS_KIND_BOOLEAN = 2, /* bool and mask */
    VXS_KIND_BYTES = 3
} vxs_type_kind;

typedef struct vxs_type_info {
    const char *name; /* "float", "int32" and so on */
    vxs_type_kind kind;
    uint32_t size;   /* of one element, in bytes; 0 for VXS_TYPE_BYTES */
    double min, max; /* the least and greatest finite values, rounded to doubles */
} vxs_type_info;

/* Describes a type, or returns NULL if there is no such type. Types are numbered from 0 without
 * gaps, so this can also list them. The result is static; do not free it. */
VXS_API const vxs_type_info *vxs_type_info_of(vxs_type type);

/* The value of one element, which need not be aligned. An int64 beyond 2^53 is rounded. The result
 * is NaN for VXS_TYPE_BYTES, an unknown type or a NULL element. */
VXS_API double vxs_type_to_double(vxs_type type, const void *element);

typedef enum vxs_grid_class {
    VXS_CLASS_UNKNOWN = 0,
    VXS_CLASS_LEVEL_SET = 1,
    VXS_CLASS_FOG = 2,
    VXS_CLASS_STAGGERED = 3
} vxs_grid_class;

/* A grid's properties, apart from its voxels. A channel is one component of its values. Throughout
 * the API, a "value" is one element of each channel, interleaved: three floats for a vector. The
 * default is an unnamed float grid. */
typedef struct vxs_grid_desc {
    size_t struct_size;
    const char *name;
    vxs_grid_class grid_class;
    vxs_type type;
    uint32_t channels;              /* 0: one */
    uint32_t element_size;          /* needed for VXS_TYPE_BYTES only */
    const void *background;         /* a value; NULL: zero */
    const vxs_transform *transform; /* NULL: voxels of side 1 */
    const vxs_metadata *metadata;
    /* Files store 16-bit floats; for the type half, as .vdb's native type. Operations that change
     * the grid clear this. */
    bool half_storage;
} vxs_grid_desc;

/* One value over a whole cube of side 8, 128 or 4096, whose origin is a multiple of that side. */
typedef struct vxs_tile {
    vxs_coord origin;
    uint32_t side;
    uint32_t active; /* 0 or 1 */
} vxs_tile;

/* Adds a reference, which you must also release. */
VXS_API vxs_grid *vxs_grid_retain(const vxs_grid *grid);

/* Drops one reference. */
VXS_API void vxs_grid_release(vxs_grid *grid);

/* The device mesh that the grid lives on. Do not release it. */
VXS_API vxs_device_mesh *vxs_grid_device_mesh(const vxs_grid *grid);

/* Fills in every field of desc, whose struct_size you set. Its pointers are valid as long as the
 * grid is. */
VXS_API vxs_status vxs_grid_describe(const vxs_grid *grid, vxs_grid_desc *desc);

/* The number of 8x8x8 leaves. */
VXS_API uint64_t vxs_grid_leaf_count(const vxs_grid *grid);

/* A grid that shares this one's voxels under the name, class, transform, metadata and half storage
 * of desc. Its other fields are ignored. Zero is the default here too, not the old value, so start
 * from vxs_grid_describe. */
VXS_API vxs_status vxs_grid_relabel(const vxs_grid *grid, const vxs_grid_desc *desc,
                                    vxs_grid **result);

/* A grid that shares this one's voxels, with one entry changed as by vxs_metadata_edit. The entries
 * "name" and "class" change the grid's name and class. */
VXS_API vxs_status vxs_grid_edit_metadata(const vxs_grid *grid, const char *name, const char *type,
                                          const char *text, vxs_grid **result);

typedef struct vxs_copy_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_copy_options;

/* The same grid on another device mesh, copied a piece at a time. */
VXS_API vxs_status vxs_grid_copy(const vxs_grid *grid, vxs_device_mesh *device_mesh,
                                 const vxs_copy_options *options, vxs_grid **result);

typedef struct vxs_cast_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_cast_options;

/* Converts each element to another numeric type. Integers round toward zero and saturate, with NaN
 * as 0; floats overflow to infinity; a bool is true unless the element is 0. A level set that
 * becomes integers or bools loses its class. A mask keeps only the active states, in one channel,
 * and has no class. The result is never quantised. */
VXS_API vxs_status vxs_grid_cast(const vxs_grid *grid, vxs_type type,
                                 const vxs_cast_options *options, vxs_grid **result);

/* Locates one device's leaves of a channel, for reading only. Each element of the segment is a
 * whole leaf of 512 values. */
VXS_API vxs_status vxs_grid_segment(const vxs_grid *grid, uint32_t channel, uint32_t device,
                                    vxs_segment *segment);

/* The fraction of leaves that have a neighbouring leaf on another device. */
VXS_API vxs_status vxs_grid_border_fraction(const vxs_grid *grid, double *fraction);

/* Checks the grid's structure and, for a level set, that its band is closed: inactive values are
 * plus or minus the background, and the sign changes only between active voxels. Fails with
 * VXS_ERROR_INVALID_GRID, naming the fault. */
VXS_API vxs_status vxs_grid_validate(const vxs_grid *grid);

/* Fills in a view, whose struct_size you set, of the grid's first three channels. It is for view.h,
 * in code that runs on the given device.
 *
 * On a GPU, work queued on stream (a CUstream of that GPU) after this call sees the finished grid.
 * The device must be able to read every segment. The view keeps the grid alive. The first view of a
 * grid that can be sampled builds acceleration data for rays: 8 bytes per leaf on each device. For
 * a level set it is 24 bytes, plus 64 on the device that owns the leaf, and the call blocks until
 * the devices finish. */
VXS_API vxs_status vxs_grid_acquire_view(const vxs_grid *grid, uint32_t device, void *stream,
                                         vxs_view *view);

/* Ends a view. The grid's memory is reused only after the work queued on stream so far. If the
 * driver fails to set up that wait, the view stays open and you may call again. It fails if the
 * grid has no view. */
VXS_API vxs_status vxs_grid_release_view(const vxs_grid *grid, uint32_t device, void *stream);

VXS_END_DECLS

#endif
