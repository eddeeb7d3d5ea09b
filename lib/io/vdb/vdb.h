/* OpenVDB's file format: its constants, and the parts of a file that lie outside the trees. */
#ifndef VXSI_IO_VDB_VDB_H
#define VXSI_IO_VDB_VDB_H

#include "io/bytes.h"
#include "io/format.h"

#define VXSI_VDB_MAGIC " BDV\0\0\0\0"
#define VXSI_VDB_HALF_SUFFIX "_HalfFloat"

enum {
    VXSI_VDB_MAGIC_BYTES = 8,
    VXSI_VDB_UUID_BYTES = 36,
    VXSI_VDB_OLDEST_VERSION = 220,
    VXSI_VDB_REAL_FRUSTUM_VERSION = 221, /* before it, a frustum's box has integers */
    VXSI_VDB_MODES_VERSION = 222,
    VXSI_VDB_POINTS_VERSION = 224, /* leaves are stored in several passes */
    VXSI_VDB_USUAL_VERSION = 224,
    VXSI_VDB_NATIVE_HALF_VERSION = 225,
    VXSI_VDB_NAME_SEPARATOR = 0x1E, /* precedes the number that makes a grid's name unique */
    VXSI_VDB_MOST_ITEMS = 65536,    /* grids in a file, entries in a set, bytes in a name */
    VXSI_VDB_READ_AHEAD = 256 << 10 /* for passes over whole trees */
};

enum { VXSI_VDB_FLAG_ZIP = 1, VXSI_VDB_FLAG_ACTIVE_ONLY = 2, VXSI_VDB_FLAG_BLOSC = 4 };

typedef struct vxsi_vdb_type {
    const char *name;
    vxs_type element;
    uint32_t element_size;
    uint32_t channels;
} vxsi_vdb_type;

/* Such a type's leaves are stored as bits, and its other values as bytes. */
static inline bool vxsi_vdb_is_bits(const vxsi_vdb_type *type)
{
    return type->element == VXS_TYPE_BOOL || type->element == VXS_TYPE_MASK;
}

/* The values of a point grid's tree. */
extern const vxsi_vdb_type vxsi_vdb_points_type;

/* These two return NULL where .vdb and Voxspan have no such type in common. */
const vxsi_vdb_type *vxsi_vdb_type_named(const char *name);
const vxsi_vdb_type *vxsi_vdb_type_of(const vxs_grid_desc *desc);

/* The end of a grid's descriptor: where its flags begin, its leaf buffers begin, and it ends. */
typedef struct vxsi_vdb_offsets {
    uint64_t grid, buffers, end;
} vxsi_vdb_offsets;

/* Where a grid's tree is and how it is stored. */
typedef struct vxsi_vdb_tree {
    const vxsi_vdb_type *type;
    uint32_t flags;
    bool half_suffix;
    bool is_old; /* from before nodes had modes */
    uint64_t offset;
    uint64_t end;
} vxsi_vdb_tree;

typedef struct vxsi_vdb_entry {
    vxsi_vdb_tree tree;
    size_t owner; /* the grid that holds the tree: this one, unless it is an instance */
    bool has_instances;
    vxs_grid *decoded; /* a weak reference to the tree, if it has instances */
    char *fault;       /* damage that listing found, and that concerns this grid alone */
} vxsi_vdb_entry;

/* The details of a listed file. */
typedef struct vxsi_vdb_contents {
    size_t count;
    uint64_t spare_bytes; /* after the last grid */
    vxsi_vdb_entry entries[];
} vxsi_vdb_contents;

/* For a call whose arguments were read at this offset: a bad argument means a damaged file. */
vxs_status vxsi_vdb_as_damage_at(vxs_status status, uint64_t offset);

/* A string with its length in front. The name that you read is yours to free. */
vxs_status vxsi_vdb_read_name(vxsi_cursor *cursor, char **name);
void vxsi_vdb_put_name(vxsi_bytes *bytes, const char *name);

/* Both leave out the types that OpenVDB keeps for itself. */
vxs_status vxsi_vdb_read_metadata(vxsi_cursor *cursor, vxs_metadata *metadata);
vxs_status vxsi_vdb_put_metadata(vxsi_bytes *bytes, const vxs_metadata *metadata);

/* The value of a string entry, or NULL. */
const char *vxsi_vdb_text_entry(const vxs_metadata *metadata, const char *name);
vxs_grid_class vxsi_vdb_class_of(const vxs_metadata *metadata);

/* Removes the entries that describe one stored copy of a grid. */
void vxsi_vdb_remove_storage_entries(vxs_metadata *metadata);

/* What the file_* entries say of a tree. */
typedef struct vxsi_vdb_summary {
    vxs_box active_box;
    uint64_t active_voxels;
    uint64_t memory_bytes; /* about what OpenVDB needs to hold it */
} vxsi_vdb_summary;

/* Makes a grid's metadata true of the grid as it is about to be stored. */
vxs_status vxsi_vdb_update_metadata(vxs_metadata *metadata, const vxs_grid_desc *desc,
                                    const vxsi_vdb_tree *tree, vxsi_vdb_summary summary);

vxs_status vxsi_vdb_read_transform(vxsi_cursor *cursor, uint32_t version, vxs_transform *transform);
void vxsi_vdb_put_transform(vxsi_bytes *bytes, const vxs_transform *transform);

/* Before a grid is read: fails with any damage that listing found, and warns of spare bytes. */
vxs_status vxsi_vdb_check_entry(const vxs_file *file, size_t position,
                                vxs_device_mesh *device_mesh);

/* The members of vxsi_vdb_format. */
vxs_status vxsi_vdb_list(vxs_file *file);
void vxsi_vdb_close(void *details);
vxs_status vxsi_vdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                         const vxs_read_options *options, vxs_grid **grid);
vxs_status vxsi_vdb_read_points(const vxs_file *file, size_t position, vxs_device_mesh *devices,
                                const vxs_read_options *options, vxs_trimesh **points);
vxs_status vxsi_vdb_write(vxsi_sink *sink, const char *path, const vxs_file_entry *entries,
                          size_t grid_count, const vxs_write_options *options);

#endif
