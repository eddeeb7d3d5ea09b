/* An open file, with the list of its grids if it is of that kind. */
#ifndef TOOLS_GRIDS_INPUT_H
#define TOOLS_GRIDS_INPUT_H

#include "../common/arguments.h"
#include "../common/streams.h"

#include <voxspan/point_grids.h>

enum {
    TRIMESH_KINDS = VXS_HOLDS_TRIANGLES | VXS_HOLDS_POINTS | VXS_HOLDS_LINES,
    VDB_KINDS = VXS_HOLDS_GRIDS | VXS_HOLDS_POINTS,
    ANY_KIND = VXS_HOLDS_GRIDS | TRIMESH_KINDS,
    MAY_HOLD_CLOUDS = 0x100 /* beside grids; only before the work, when the item is not known */
};

/* The VXS_HOLDS_ bits of a path's format. Opening reports an unknown one, which counts as grids. */
uint32_t file_kinds(const char *path);

bool has_known_format(const char *path);
bool is_dense_file(const char *path);

/* Whether the format keeps any metadata entry that it is given. */
bool keeps_metadata(const char *path);

extern const key_choice checksum_choices[], axes_choices[];

/* clang-format off */
#define CHECKSUM_KEY \
    {"checksum", ".nvdb: read a grid whose checksum is wrong", .type = KEY_CHOICE, \
     .choices = checksum_choices}
/* clang-format on */

typedef struct input_file {
    const char *path; /* as input_name gives it */
    name_buffer name;
    vxs_file *file;
    bool has_trimesh;
    size_t count;
    vxs_file_grid_info *entries;

    /* Set these after opening, if at all. */
    vxs_read_options options; /* a format without checksums takes ignore_checksum too */
    bool only_warns_of_checksum;
} input_file;

/* Fails as bad usage if it is a stream that cannot be read, going by its format or its kind. */
bool check_input_stream(const char *path, const char *format);

/* The format may be NULL. Close it even if this fails. */
bool input_open_as(const char *path, const char *format, input_file *input);

static inline bool input_open(const char *path, input_file *input)
{
    return input_open_as(path, NULL, input);
}

void input_close(input_file *input);

/* The file's word for a grid's type, with "point data" after it if that is what it means. */
short_text type_text(const vxs_file_grid_info *entry);

bool input_read(const input_file *input, size_t position, vxs_device_mesh *device_mesh,
                vxs_grid **grid);

bool input_read_cloud(const input_file *input, size_t position, vxs_device_mesh *device_mesh,
                      vxs_trimesh **points);

/* Whether the file has a point grid, or is a stream that might. */
bool may_hold_clouds(const char *path, const char *format);

bool input_read_trimesh(const input_file *input, vxs_device_mesh *device_mesh,
                        vxs_trimesh **trimesh);

/* A command's files, and its format=, which is for those whose extensions name none. */
typedef struct file_list {
    char **paths; /* they end with NULL */
    const char *format;
} file_list;

/* Takes the words of the form key=value out of a list that ends with NULL. */
bool take_pairs(char **words, arguments *pairs);

/* NULL if the extension stands. */
const char *format_in_list(const file_list *files, const char *path);

bool check_streams_in_list(const file_list *files);

typedef struct data_size {
    double voxels, finest_voxel;
} data_size;

/* Decodes no more than the file's headers. A byte counts as a voxel, but compression can hide a
 * dense file's size, so that counts as at least its boxes. */
void add_file_size(data_size *size, const char *path, const char *format);

#endif
