/* Files of grids, triangles or points. The extension, in any letter case, picks the format. */
#ifndef VOXSPAN_IO_H
#define VOXSPAN_IO_H

#include <voxspan/grid.h>
#include <voxspan/trimesh.h>

VXS_BEGIN_DECLS

/* Flags for what a format can hold. */
enum { VXS_HOLDS_GRIDS = 1, VXS_HOLDS_TRIANGLES = 2, VXS_HOLDS_POINTS = 4, VXS_HOLDS_LINES = 8 };

/* Gives those flags for the format that a path's extension names, without opening the file. */
VXS_API vxs_status vxs_file_format_holds(const char *path, uint32_t *holds);

/* An open file. Opening lists its grids; each is decoded only when you read it. */
typedef struct vxs_file vxs_file;

/* What a file says of one grid. The pointers are valid as long as the file is. */
typedef struct vxs_file_grid_info {
    size_t struct_size;
    const char *name;
    const char *type_name; /* "float", "vec3s", "int32", ..., or the file's own word for it */
    bool readable;         /* false: vxs_file_read_grid would refuse its type */
    vxs_grid_class grid_class;
    const vxs_transform *transform;
    const vxs_metadata *metadata;
    bool is_points; /* a point grid, which is not readable as a volume; see point_grids.h */
} vxs_file_grid_info;

/* Which of a dense array's indices is x. */
typedef enum vxs_axes {
    VXS_AXES_XYZ = 0, /* index [i, j, k] is voxel (i, j, k) */
    VXS_AXES_ZYX = 1  /* it is voxel (k, j, i) */
} vxs_axes;

/* An option that the file's format cannot honour is an error. */
typedef struct vxs_read_options {
    size_t struct_size;
    vxs_progress progress;
    bool ignore_checksum; /* for .nvdb */

    /* For dense formats. Values within the tolerance of the background are made inactive. */
    double background;
    double tolerance;
    const double *voxel_size; /* three lengths that replace the file's; may be NULL */
    const double *origin;     /* where voxel (0, 0, 0) is in the world, likewise */
    vxs_axes axes;

    /* For .raw, which has no header. Its first index varies fastest. */
    const uint64_t *size; /* three lengths */
    const char *type;     /* a name from vxs_type_info_of, or "uint64" */
    bool big_endian;
    uint64_t offset; /* the bytes before the first value */

    /* For tables of points: the columns of x, y and z, from 1 or by name, such as "2,3,4". */
    const char *columns;

    /* For every format of grids. */
    const vxs_grid_class *grid_class; /* if not NULL, it replaces the file's */
    /* The corners of a box, three lengths each; NULL leaves that side open. The grid is the one
     * that vxs_grid_clip would make of the whole, but little outside the box is decoded. So the
     * checksum of an .nvdb grid's nodes, which covers them all, may go unchecked. */
    const vxs_length *min, *max;
    /* Values stay as small as the file has them: a quantised .nvdb grid stays quantised, with the
     * widest codes that any of its leaves has, and half storage in .vdb gives the type half. */
    bool compact;
} vxs_read_options;

/* Fails unless the path's extension names a format that this build can read with these options. */
VXS_API vxs_status vxs_file_check_input(const char *path, const vxs_read_options *options);

/* Opens a file and lists its grids. */
VXS_API vxs_status vxs_file_open(const char *path, vxs_file **file);

/* The same for a file's bytes, which must stay as they are until it is released. The name, such as
 * "smoke.vdb" or just ".vdb", picks the format and appears in messages. No path is ever opened. */
VXS_API vxs_status vxs_file_open_memory(const char *name, size_t size, const void *bytes,
                                        vxs_file **file);

/* The same for an open regular file, with a name as above. The descriptor stays yours. */
VXS_API vxs_status vxs_file_open_descriptor(const char *name, int descriptor, vxs_file **file);

/* Closes it. Grids read from it stay valid. */
VXS_API void vxs_file_release(vxs_file *file);

/* The number of grids, readable or not. */
VXS_API size_t vxs_file_grid_count(const vxs_file *file);

/* The metadata of the file as a whole. It is valid as long as the file is. */
VXS_API const vxs_metadata *vxs_file_metadata(const vxs_file *file);

/* Fills in info, whose struct_size you set. */
VXS_API vxs_status vxs_file_describe_grid(const vxs_file *file, size_t position,
                                          vxs_file_grid_info *info);

/* Decodes one grid onto a device mesh, a batch of leaves at a time. */
VXS_API vxs_status vxs_file_read_grid(const vxs_file *file, size_t position,
                                      vxs_device_mesh *device_mesh, const vxs_read_options *options,
                                      vxs_grid **grid);

/* The position of the grid with that name. It is an error if there is none, or more than one. */
VXS_API vxs_status vxs_file_find_grid(const vxs_file *file, const char *name, size_t *position);

/* vxs_file_find_grid, and then vxs_file_read_grid. */
VXS_API vxs_status vxs_file_read_named_grid(const vxs_file *file, const char *name,
                                            vxs_device_mesh *device_mesh,
                                            const vxs_read_options *options, vxs_grid **grid);

/* Decodes a file of triangles or points. Polygons become triangles. What is skipped is reported
 * to the device mesh's warn callback. */
VXS_API vxs_status vxs_file_read_trimesh(const vxs_file *file, vxs_device_mesh *device_mesh,
                                         const vxs_read_options *options, vxs_trimesh **trimesh);

typedef enum vxs_codec {
    VXS_CODEC_DEFAULT = 0, /* for .vdb, blosc if built in, else zip; for .nvdb, none */
    VXS_CODEC_NONE = 1,
    VXS_CODEC_ZIP = 2, /* deflate: zlib or gzip, as the format has it */
    VXS_CODEC_BLOSC = 3
} vxs_codec;

typedef enum vxs_half {
    VXS_HALF_KEEP = 0, /* as each grid's half_storage says */
    VXS_HALF_YES = 1,  /* overflow, or flushing the values to zero wholesale, is VXS_ERROR_RANGE */
    VXS_HALF_NO = 2
} vxs_half;

/* For formats with several forms, such as PLY and STL. */
typedef enum vxs_encoding {
    VXS_ENCODING_DEFAULT = 0, /* binary, if the format has that */
    VXS_ENCODING_TEXT = 1,
    VXS_ENCODING_BINARY = 2,
    VXS_ENCODING_BIG_ENDIAN = 3
} vxs_encoding;

/* How many bits a float grid's values take in an .nvdb file. Other types are not quantised. */
typedef enum vxs_quantize {
    VXS_QUANTIZE_NONE = 0,
    VXS_QUANTIZE_4 = 1,
    VXS_QUANTIZE_8 = 2,
    VXS_QUANTIZE_16 = 3,
    VXS_QUANTIZE_AUTO = 4 /* in each leaf, the fewest bits that stay within max_error */
} vxs_quantize;

/* An option that the format cannot honour is an error. */
typedef struct vxs_write_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_codec codec;
    vxs_half half;
    vxs_encoding encoding;
    const vxs_metadata *metadata; /* of the file as a whole */
    vxs_quantize quantize;        /* a level set keeps every sign */
    double max_error; /* the largest error of an active value; VXS_QUANTIZE_AUTO needs it */
    double *errors;   /* if not NULL, receives each grid's largest quantisation error */
    bool active_box;  /* a dense file covers the active voxels, not the grid's recorded box */
    vxs_axes axes;    /* of a dense file, as for reading */
    bool lenient;     /* write a .vdb file although OpenVDB will refuse it */

    const char *format; /* if not NULL, an extension such as ".ply" that stands for the path's */
    /* If not NULL, an empty regular file that is open for writing takes the bytes, and the path
     * only appears in messages. The file is not flushed, and may hold anything after a failure. */
    const int *descriptor;
} vxs_write_options;

/* Fails unless the path's extension names a format that this build can write with these options. */
VXS_API vxs_status vxs_file_check_output(const char *path, const vxs_write_options *options);

/* Writes a file, which appears whole or not at all. The same grids give the same bytes. */
VXS_API vxs_status vxs_file_write_grids(const char *path, size_t grid_count, vxs_grid *const *grids,
                                        const vxs_write_options *options);

/* The same for a trimesh. Radii or precision that the format cannot hold are reported to its device
 * mesh's warn callback. */
VXS_API vxs_status vxs_file_write_trimesh(const char *path, const vxs_trimesh *trimesh,
                                          const vxs_write_options *options);

/* A file in memory. */
typedef struct vxs_bytes {
    void *data;
    size_t size;
} vxs_bytes;

/* The bytes that vxs_file_write_grids would write, for you to release. The name is as for
 * vxs_file_open_memory. After a failure, bytes is empty. */
VXS_API vxs_status vxs_file_write_grids_memory(const char *name, size_t grid_count,
                                               vxs_grid *const *grids,
                                               const vxs_write_options *options, vxs_bytes *bytes);

/* The same for vxs_file_write_trimesh. */
VXS_API vxs_status vxs_file_write_trimesh_memory(const char *name, const vxs_trimesh *trimesh,
                                                 const vxs_write_options *options,
                                                 vxs_bytes *bytes);

/* Frees the data, and leaves the struct empty. */
VXS_API void vxs_bytes_release(vxs_bytes *bytes);

VXS_END_DECLS

#endif
