/* What a file format provides. Its messages leave out the path, which file.c adds. */
#ifndef VXSI_IO_FORMAT_H
#define VXSI_IO_FORMAT_H

#include "io/sink.h"
#include "io/source.h"

#include <voxspan/point_grids.h>

typedef struct vxsi_format vxsi_format;
typedef struct vxsi_attribute vxsi_attribute;
typedef struct vxsi_soup vxsi_soup;
typedef struct vxsi_trimesh_writer vxsi_trimesh_writer;

enum { VXSI_ENCODINGS = VXS_ENCODING_BIG_ENDIAN + 1, VXSI_CODECS = VXS_CODEC_BLOSC + 1 };

/* What listing a file finds out about one grid. The file frees the pointers. */
typedef struct vxsi_listed_grid {
    char *name;
    char *type_name;
    bool readable, is_points;
    vxs_grid_class grid_class;
    vxs_transform transform;
    vxs_metadata *metadata;
} vxsi_listed_grid;

struct vxs_file {
    char *path;
    const vxsi_format *format;
    bool in_memory;   /* the path is only a name, and nothing beside it may be opened */
    bool is_numbered; /* the path is a pattern for several files, and the source is not open */
    vxsi_source source;
    vxs_metadata *metadata;
    vxsi_listed_grid *grids;
    size_t grid_count;
    void *details; /* the format's own: one allocation, which the file frees after closing it */
};

VXSI_DEFINE_OWNED(vxs_file, vxs_file_release)

struct vxsi_format {
    const char *extension;
    /* Its usual first bytes, by which a file with the wrong extension is recognised; or NULL. */
    const char *magic;
    size_t magic_size;
    const char *missing; /* if this build lacks the format, why */
    uint32_t holds;

    /* The options that it honours. */
    bool encodings[VXSI_ENCODINGS];
    bool codecs[VXSI_CODECS]; /* beyond none */
    vxs_codec default_codec;  /* if not the best of them that this build has */
    bool always_compressed;
    bool writes_lines; /* 3MF only reads them */
    bool holds_radii, has_columns, holds_half, quantizes, has_checksum;
    bool is_dense;
    bool is_bare;      /* it has no transform */
    bool holds_series; /* of scans, along a fourth axis */

    /* For a format of grids. */

    /* Checks that the file is of this format, and fills in its metadata, grids and details. */
    vxs_status (*list)(vxs_file *file);
    /* Optional. Releases what the details point to, even if listing failed. */
    void (*close)(void *details);
    vxs_status (*read)(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                       const vxs_read_options *options, vxs_grid **grid);
    /* The options have been checked, and name a real codec. */
    vxs_status (*write)(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                        size_t grid_count, const vxs_write_options *options);
    /* If the format can be numbered files, a slice each: writes and commits them. */
    vxs_status (*write_numbered)(const vxsi_format *format, const char *pattern,
                                 vxs_grid *const *grids, size_t grid_count,
                                 const vxs_write_options *options);

    /* For a format of grids that also has point grids. The second replaces write. */

    vxs_status (*read_points)(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                              const vxs_read_options *options, vxs_trimesh **points);
    vxs_status (*write_entries)(vxsi_sink *sink, const char *path, const vxs_file_entry *entries,
                                size_t count, const vxs_write_options *options);

    /* For a format of triangles or points. */

    vxs_status (*parse_trimesh)(vxsi_soup *soup);
    vxs_status (*write_trimesh)(vxsi_trimesh_writer *writer);
    /* Optional. Whether it can also write this one, beside those that the writer has so far. */
    bool (*holds_attribute)(const vxsi_trimesh_writer *writer, const vxsi_attribute *attribute);
};

extern const vxsi_format vxsi_vdb_format, vxsi_nvdb_format, vxsi_npy_format, vxsi_nrrd_format,
    vxsi_nhdr_format, vxsi_vol_format, vxsi_nii_format, vxsi_nii_gz_format, vxsi_mha_format,
    vxsi_mhd_format, vxsi_raw_format, vxsi_obj_format, vxsi_ply_format, vxsi_stl_format,
    vxsi_off_format, vxsi_xyz_format, vxsi_csv_format, vxsi_tsv_format, vxsi_pts_format,
    vxsi_3mf_format, vxsi_glb_format, vxsi_gltf_format;

/* These have several extensions. */
enum { VXSI_MRC_FORMATS = 7, VXSI_TIFF_FORMATS = 6 };
extern const vxsi_format vxsi_mrc_formats[VXSI_MRC_FORMATS], vxsi_tiff_formats[VXSI_TIFF_FORMATS];

/* In any letter case. */
bool vxsi_has_extension(const char *path, const char *extension);

/* The format that a path's extension names. */
vxs_status vxsi_find_format(const char *path, const vxsi_format **format);

/* The same, unless the caller's options name one. */
vxs_status vxsi_find_output_format(const char *path, const vxs_write_options *options,
                                   const vxsi_format **format);

/* Whether the path stands for numbered slices: its format has those, its name has a #, and no file
 * has that very name. */
bool vxsi_is_numbered(const char *path);

/* The same as vxsi_find_format for an open file. If it is plainly something else, the error says
 * what. */
vxs_status vxsi_identify_format(const char *path, const vxsi_source *source,
                                const vxsi_format **format);

enum { VXSI_ANY_TRIMESH = VXS_HOLDS_TRIANGLES | VXS_HOLDS_POINTS };

/* Fails unless the format holds one of the kinds, and names the formats that do. */
vxs_status vxsi_check_holds(const vxsi_format *format, uint32_t kinds);

/* For a format without metadata: warns that some, which belongs to the owner named, is left out. */
void vxsi_warn_of_metadata(const vxsi_format *format, const vxs_grid *grid,
                           const vxs_metadata *metadata, const char *owner);

/* The grid itself, with another reference, unless it has one of the integer types that .vdb and
 * .nvdb lack. It then gets a wider one, and VXS_DENSE_TYPE names its own, or else this entry does.
 * Unlike that one, it does not say that the values are a file's. */
#define VXSI_NARROW_TYPE "file_narrow_type"
vxs_status vxsi_widen_for_tree(const vxs_grid *grid, vxs_grid **wide);

/* These copy the caller's options, check them against the format and replace the defaults. */
vxs_status vxsi_resolve_read_options(const vxsi_format *format, const vxs_read_options *theirs,
                                     vxs_read_options *ours);
vxs_status vxsi_resolve_write_options(const vxsi_format *format, const vxs_write_options *theirs,
                                      vxs_write_options *ours);

#endif
