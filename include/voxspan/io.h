/* Files of grids, triangles or points. The extension, in any letter case, picks the format. */
#ifndef VOXSPAN_IO_H
#define VOXSPAN_IO_H

#include <voxspan/grid.h>
#include <voxspan/trimesh.h>

VXS_BEGIN_DECLS

/* What a format can hold: a sum of these. */
enum { VXS_HOLDS_GRIDS = 1, VXS_HOLDS_TRIANGLES = 2, VXS_HOLDS_POINTS = 4 };

/* Says that of the format which a path's extension names, without touching the file. */
VXS_API vxs_status vxs_file_format_holds(const char *path, uint32_t *holds);

/* An open file. Opening lists its grids; each is decoded only when you read it. */
typedef struct vxs_file vxs_file;

/* What a file says of one grid. The pointers last as the file does. */
typedef struct vxs_file_entry {
    size_t struct_size;
    const char *name;
    const char *type_name; /* "float", "vec3s", "int32", ..., or the file's own word for it */
    bool readable;         /* false: vxs_file_read_grid would refuse its type */
    vxs_grid_class grid_class;
    const vxs_transform *transform;
    const vxs_metadata *metadata;
} vxs_file_entry;

typedef struct vxs_read_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_read_options;

/* Opens a file and lists its grids. A file of triangles or points has none. */
VXS_API vxs_status vxs_file_open(const char *path, vxs_file **file);

/* Closes it. Grids read from it stay valid. */
VXS_API void vxs_file_release(vxs_file *file);

/* The number of grids, readable or not. */
VXS_API size_t vxs_file_grid_count(const vxs_file *file);

/* The metadata of the file as a whole. It lasts as the file does. */
VXS_API const vxs_metadata *vxs_file_metadata(const vxs_file *file);

/* Fills in entry, whose struct_size you set. */
VXS_API vxs_status vxs_file_describe_grid(const vxs_file *file, size_t position,
                                          vxs_file_entry *entry);

/* Decodes one grid onto a device mesh, a batch of leaves at a time. */
VXS_API vxs_status vxs_file_read_grid(const vxs_file *file, size_t position,
                                      vxs_device_mesh *device_mesh, const vxs_read_options *options,
                                      vxs_grid **grid);

/* Decodes a file of triangles or points. Polygons become triangles. What is skipped is reported
 * to the device mesh's warn callback. */
VXS_API vxs_status vxs_file_read_trimesh(const vxs_file *file, vxs_device_mesh *device_mesh,
                                         const vxs_read_options *options, vxs_trimesh **trimesh);

typedef enum vxs_codec {
    VXS_CODEC_DEFAULT = 0, /* blosc if this build has it, else zip */
    VXS_CODEC_NONE = 1,
    VXS_CODEC_ZIP = 2,
    VXS_CODEC_BLOSC = 3
} vxs_codec;

typedef enum vxs_half {
    VXS_HALF_KEEP = 0, /* as each grid's half_storage says */
    VXS_HALF_YES = 1,  /* a value too large for 16 bits is VXS_ERROR_RANGE */
    VXS_HALF_NO = 2
} vxs_half;

/* For formats with several forms, such as PLY and STL. */
typedef enum vxs_encoding {
    VXS_ENCODING_DEFAULT = 0, /* binary, if the format has that */
    VXS_ENCODING_TEXT = 1,
    VXS_ENCODING_BINARY = 2,
    VXS_ENCODING_BIG_ENDIAN = 3
} vxs_encoding;

typedef struct vxs_write_options {
    size_t struct_size;
    vxs_codec codec;
    vxs_half half;
    vxs_encoding encoding;
    const vxs_metadata *metadata; /* of the file as a whole */
    vxs_progress progress;
} vxs_write_options;

/* Fails unless the path's extension names a format that this build can write with these options. */
VXS_API vxs_status vxs_file_check_output(const char *path, const vxs_write_options *options);

/* Writes the grids. The file appears whole or not at all, and the same grids give the same bytes.
 */
VXS_API vxs_status vxs_file_write(const char *path, vxs_grid *const *grids, size_t grid_count,
                                  const vxs_write_options *options);

/* The same for a trimesh. Radii or precision that the format cannot hold are reported to its device
 * mesh's warn callback. */
VXS_API vxs_status vxs_file_write_trimesh(const char *path, const vxs_trimesh *trimesh,
                                          const vxs_write_options *options);

VXS_END_DECLS

#endif
