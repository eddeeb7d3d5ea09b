/* Small files of every format. Everything here lasts until the end of the case. */
#ifndef TEST_IO_DAMAGE_SPECIMENS_H
#define TEST_IO_DAMAGE_SPECIMENS_H

#include "../files.h"

typedef struct specimen {
    struct specimen *next;
    char name[48];
    test_bytes bytes;
    /* What our writer made it from. Both are NULL in a file of a form that we only read. */
    vxs_grid *grids[2];
    size_t grid_count;
    vxs_trimesh *trimesh;
    vxs_write_options options;
    size_t
        shortest; /* if not 0, the format lets a cut to this many bytes or more pass for a file */
    bool typical; /* the one of its format and codec or encoding that slower tests use */
    const char *rewritten_as; /* optional: a name for what its own format cannot write */
} specimen;

typedef struct specimens {
    vxs_device_mesh *device_mesh;
    specimen *first, *last;
} specimens;

void add_vdb_specimens(specimens *list);
void add_nvdb_specimens(specimens *list);
void add_dense_specimens(specimens *list);
void add_trimesh_specimens(specimens *list);
void add_scene_specimens(specimens *list);

/* The 3MF files among those, as pack.h takes them. It ends with NULL. */
extern const char *const package_texts[];

/* All five, on the CPU with one thread. */
specimens all_specimens(void);

/* Adds an empty one, named by its number and the suffix. */
specimen *add_specimen(specimens *list, const char *suffix);

void append_bytes(specimen *to, const void *bytes, size_t size);
#define APPEND(to, type, ...) append_bytes(to, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define APPEND_TEXT(to, literal) append_bytes(to, literal, sizeof(literal) - 1)

/* Adds the file that our writer makes of one grid, or two. */
specimen *add_written(specimens *list, const char *suffix, vxs_grid *first, vxs_grid *second,
                      vxs_write_options options);

/* Writes its grids or trimesh to memory, or to the path if bytes is NULL. */
vxs_status write_specimen(const specimen *written, const char *path, vxs_bytes *bytes);

/* The name, bytes and options, without the grids or trimesh. */
specimen copy_of_file(const specimen *source);

/* Reads all that an open file holds into such a copy, which can then be written. Release it even
 * after a failure. Grids after the second are read and dropped. */
vxs_status read_specimen(const vxs_file *file, vxs_device_mesh *device_mesh, specimen *read);
void release_specimen(specimen *read);

/* Stores the bytes that write_specimen gives. */
void fill_specimen(specimen *written);

/* A grid with a tile of each side, metadata and, unless desc has a transform, unit voxels. With
 * leaves it has one node of each level; without, only the root's tile. */
vxs_grid *small_tree(vxs_device_mesh *device_mesh, vxs_grid_desc desc, bool has_leaves);

/* The types that .vdb holds, ending with one of no channels. */
extern const vxs_grid_desc specimen_types[];

/* A rotated, stretched and moved one. */
extern const vxs_transform specimen_transform;

#endif
