/* The types and codecs of a point grid's attributes, and what reading and writing agree on. */
#ifndef VXSI_IO_VDB_POINT_TYPES_H
#define VXSI_IO_VDB_POINT_TYPES_H

#include "base/threads.h"
#include "io/vdb/nodes.h"

#include <voxspan/attributes.h>

/* Under sanitizers, clang cannot vectorise the loops that ask for it. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/* An array's flags, and the flags for how it is stored. */
enum { VXSI_ARRAY_HIDDEN = 2, VXSI_ARRAY_CONSTANT_STRIDE = 8 };
enum { VXSI_ARRAY_STRIDED = 1, VXSI_ARRAY_UNIFORM = 2, VXSI_ARRAY_PAGED = 8 };

enum {
    VXSI_POINT_OTHER_PASSES = 4, /* beside two for each attribute */
    VXSI_POINT_SHARED_DESCRIPTOR = 1,
    VXSI_POINT_PLAIN_ENDS = 0xFFFF, /* in place of the size of a leaf's compressed voxels */
    VXSI_POINT_ENDS_BYTES = VXS_LEAF_VOXELS * sizeof(uint32_t),
    VXSI_POINT_PIECE_BYTES = 256 << 10,
    VXSI_ARRAY_COUNTED_HEADER = 6, /* an array's size includes this much of its header */
    VXSI_GROUPS_PER_ARRAY = 8
};

/* The entries of an attribute's metadata. */
#define VXSI_POINT_TYPE "vdb_type"
#define VXSI_POINT_CODEC "vdb_codec"
#define VXSI_POINT_HIDDEN "vdb_hidden"
#define VXSI_POINT_DEFAULT "vdb_default"
#define VXSI_POINT_POSITION "vdb_position" /* among the file's attributes */
#define VXSI_POINT_GROUP "vdb_group"       /* a group's name, if an attribute has taken that */

/* The starts of a descriptor's entries. The last is Voxspan's own. */
#define VXSI_POINT_STRING_KEY "string:"
#define VXSI_POINT_DEFAULT_KEY "default:"
#define VXSI_POINT_ROLE_KEY "role:"

typedef enum vxsi_point_method {
    VXSI_POINT_AS_IS,
    VXSI_POINT_BOOL,
    VXSI_POINT_HALF,
    VXSI_POINT_FIXED,          /* from 0 to 1 */
    VXSI_POINT_FIXED_POSITION, /* from -0.5 to 0.5 */
    VXSI_POINT_UNIT_VECTOR,
    VXSI_POINT_GROUPS, /* a byte with a bit for each of eight */
    VXSI_POINT_STRINGS /* 0 for the empty one, or else 1 more than the number in an entry's name */
} vxsi_point_method;

typedef struct vxsi_point_type {
    const char *name, *codec;
    vxs_type element;
    uint32_t element_size;
    uint32_t components;
    uint32_t stored_size; /* of a value, with all its components */
    vxsi_point_method method;
} vxsi_point_type;

static inline size_t vxsi_point_value_size(const vxsi_point_type *type)
{
    return (size_t)type->element_size * type->components;
}

/* NULL unless OpenVDB registers it. */
const vxsi_point_type *vxsi_point_type_named(const char *name, const char *codec);

/* The usual type that holds such values as they are, or NULL. */
const vxsi_point_type *vxsi_point_type_for(vxs_type element, uint32_t channels);

/* The stored side need not be aligned. Encoding says whether every value will decode as it was. */
void vxsi_point_decode(const vxsi_point_type *type, const uint8_t *stored, size_t count,
                       void *values);
bool vxsi_point_encode(const vxsi_point_type *type, const void *values, size_t count,
                       uint8_t *stored);

/* The role that the word names, if there is one and it suits; else that which the name suggests. */
vxs_role vxsi_point_role(vxs_attribute desc, const char *word);

/* The two texts end to end, for you to free; or NULL, with the message set. */
char *vxsi_point_key(const char *start, const char *name);

/* Runs the tasks in batches, and reports the progress from one fraction to another between them. */
vxs_status vxsi_point_tasks(const vxsi_threads *threads, const vxs_progress *progress,
                            const double fractions[2], uint64_t count,
                            vxs_status (*task)(void *context, uint64_t number), void *context);

/* Strings that belong to someone else. Sorting also removes repeats. */
typedef struct vxsi_string_table {
    const char **strings;
    size_t count, capacity;
} vxsi_string_table;

vxs_status vxsi_strings_add(vxsi_string_table *table, const char *string);
void vxsi_strings_sort(vxsi_string_table *table);

/* Of one that the sorted table has. */
uint32_t vxsi_strings_find(const vxsi_string_table *table, const char *string);

#endif
