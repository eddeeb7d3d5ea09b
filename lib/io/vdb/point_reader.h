/* Reading a point grid: the layout of its leaves, the columns that its attributes become, and then
 * their values. */
#ifndef VXSI_IO_VDB_POINT_READER_H
#define VXSI_IO_VDB_POINT_READER_H

#include "geometry/attributes.h"
#include "io/vdb/point_types.h"
#include "io/vdb/reader.h"

typedef struct vxsi_point_column vxsi_point_column;

/* An attribute, as a descriptor lists it. Its place in that list is its slot. */
typedef struct vxsi_point_field {
    char *name, *type_name, *codec;
    const vxsi_point_type *type; /* NULL if it is unknown */
    vxsi_point_column *column;   /* NULL for the groups' arrays */
} vxsi_point_field;

typedef struct vxsi_point_group {
    char *name;
    uint64_t number; /* of its bit, counted through the groups' arrays */
    uint32_t slot;
    vxsi_point_column *column;
} vxsi_point_group;

typedef struct vxsi_point_string {
    uint32_t code;     /* in the file */
    uint32_t position; /* in the cloud's table */
    const char *text;
} vxsi_point_string;

typedef struct vxsi_point_descriptor {
    struct vxsi_point_descriptor *previous;
    uint64_t offset;
    vxsi_point_field *fields;
    vxsi_point_group *groups;   /* by number */
    vxsi_point_string *strings; /* by code, from the empty one */
    uint32_t field_count, group_count, string_count;
    vxs_metadata *metadata;
} vxsi_point_descriptor;

/* Fills in a zeroed one. Free it even after a failure. */
vxs_status vxsi_point_read_descriptor(vxsi_cursor *cursor, vxsi_point_descriptor *descriptor);
void vxsi_point_descriptor_free(vxsi_point_descriptor *descriptor);

/* One attribute of one leaf. */
typedef struct vxsi_point_array {
    uint32_t bytes; /* in the file or in a page, without the flag that may precede them */
    uint32_t length, stride;
    uint8_t flags, storage;
} vxsi_point_array;

typedef struct vxsi_point_leaf {
    vxsi_point_descriptor *descriptor;
    size_t first_array;
    uint64_t ends_offset;
    uint16_t ends_bytes;
    uint32_t first_point, point_count;
} vxsi_point_leaf;

/* A page, or else a run of arrays: those that some leaves have in one slot. */
typedef struct vxsi_point_piece {
    uint32_t slot;
    size_t first_leaf, end_leaf;
    uint64_t offset, bytes;
    uint64_t plain_bytes; /* 0 unless it is compressed as a whole */
} vxsi_point_piece;

typedef struct vxsi_point_layout {
    vxsi_claim claim; /* without a device mesh, nothing is claimed */
    const vxs_progress *progress;
    vxsi_point_descriptor *latest;
    vxsi_point_leaf *leaves;
    size_t leaf_count;
    vxsi_point_array *arrays;
    size_t array_count, array_capacity;
    vxsi_point_piece *pieces;
    size_t piece_count, piece_capacity;
    uint32_t slot_count;
    bool is_paged;
} vxsi_point_layout;

#define VXSI_POINT_LAYOUT __attribute__((cleanup(vxsi_point_layout_free))) vxsi_point_layout
void vxsi_point_layout_free(vxsi_point_layout *layout);

/* Fills in a layout that has its claim, progress and count of leaves, but for the leaves' points.
 * The cursor goes from the end of the topology to the end of the grid. */
vxs_status vxsi_point_read_layout(vxsi_cursor *cursor, vxsi_point_layout *layout);

/* NULL if the leaf has fewer. */
static inline const vxsi_point_array *
vxsi_point_array_of(const vxsi_point_layout *layout, const vxsi_point_leaf *leaf, uint32_t slot)
{
    return slot < leaf->descriptor->field_count ? &layout->arrays[leaf->first_array + slot] : NULL;
}

/* Whether a byte before the array says if it is compressed. */
static inline bool vxsi_point_array_has_flag(const vxsi_point_array *array)
{
    return !(array->storage & (VXSI_ARRAY_PAGED | VXSI_ARRAY_UNIFORM));
}

/* Fails if no codec could make that many bytes of those at an offset. */
vxs_status vxsi_point_check_growth(uint64_t offset, uint64_t bytes, uint64_t plain_bytes);

/* One attribute or group of the whole cloud. The first leaf that has it describes it. */
struct vxsi_point_column {
    const char *name;
    const vxsi_point_type *type;
    const vxsi_point_descriptor *descriptor;
    uint32_t slot, stride;
    bool is_group, is_hidden;
    const char *flaw; /* if it is left out, why */
    uint64_t covered; /* the points whose leaves have it */
    vxs_array *array;
    uint8_t *values; /* on the host: the array's own, if it is there in one piece */
};

typedef struct vxsi_point_reader {
    const vxs_file *file;
    vxsi_vdb_topology topology;
    vxsi_point_layout layout;
    uint64_t point_count;
    vxsi_point_column *columns; /* with room for VXS_MAX_ATTRIBUTES */
    size_t column_count;
    vxsi_point_column *offsets; /* that of P */
    vxsi_point_column positions;
    vxsi_string_table strings;
    bool in_place;
    bool has_inactive;
} vxsi_point_reader;

/* Finds the columns and the strings, and checks each leaf's arrays against its points. */
vxs_status vxsi_point_find_columns(vxsi_point_reader *reader);

/* Gives a trimesh with labels an array for each column, and each column its values. Those that a
 * leaf lacks are filled in. */
vxs_status vxsi_point_create_columns(vxsi_point_reader *reader, vxs_trimesh *trimesh);

/* Decodes the pieces into the columns' values. */
vxs_status vxsi_point_decode_columns(vxsi_point_reader *reader);

/* Then makes N the normals and pscale the radii, if they can be. */
vxs_status vxsi_point_promote_columns(const vxsi_point_reader *reader, vxs_trimesh *trimesh);

#endif
