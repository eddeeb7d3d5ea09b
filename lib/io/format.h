/* What a file format provides. Its messages leave out the path, which file.c adds. */
#ifndef VXSI_IO_FORMAT_H
#define VXSI_IO_FORMAT_H

#include "io/sink.h"
#include "io/source.h"

#include <voxspan/io.h>

typedef struct vxsi_format vxsi_format;
typedef struct vxsi_soup vxsi_soup;
typedef struct vxsi_trimesh_writer vxsi_trimesh_writer;

enum { VXSI_ENCODINGS = VXS_ENCODING_BIG_ENDIAN + 1 };

/* What listing a file finds out about one grid. The file frees the pointers. */
typedef struct vxsi_listed_grid {
    char *name;
    char *type_name;
    bool readable;
    vxs_grid_class grid_class;
    vxs_transform transform;
    vxs_metadata *metadata;
} vxsi_listed_grid;

struct vxs_file {
    char *path;
    const vxsi_format *format;
    vxsi_source source;
    vxs_metadata *metadata;
    vxsi_listed_grid *grids;
    size_t grid_count;
    void *details; /* the format's own: one allocation, which the file frees */
};

struct vxsi_format {
    const char *extension;
    /* What such a file begins with: always if it holds grids, else often. It may be NULL. */
    const char *magic;
    size_t magic_size;
    uint32_t holds;
    bool holds_radii;
    bool encodings[VXSI_ENCODINGS]; /* those that it can be written in */

    /* For a format of grids. */

    /* Fills in the file's metadata, grids and details. */
    vxs_status (*list)(vxs_file *file);
    vxs_status (*read)(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                       const vxs_read_options *options, vxs_grid **grid);
    /* The options have been checked, and name a real codec. */
    vxs_status (*write)(vxsi_sink *sink, vxs_grid *const *grids, size_t grid_count,
                        const vxs_write_options *options);

    /* For a format of triangles or points. */

    vxs_status (*parse_trimesh)(vxsi_soup *soup);
    vxs_status (*write_trimesh)(vxsi_trimesh_writer *writer);
};

extern const vxsi_format vxsi_vdb_format, vxsi_obj_format, vxsi_ply_format, vxsi_stl_format,
    vxsi_off_format, vxsi_xyz_format;

#endif
