/* Stanford's PLY: a header that describes elements, then their values as text or binary. */
#ifndef VXSI_IO_TRIMESH_PLY_H
#define VXSI_IO_TRIMESH_PLY_H

#include "io/trimesh/columns.h"
#include "io/trimesh/part.h"

/* The most properties of a vertex that are searched for attributes, or written. */
enum { VXSI_PLY_MOST_VALUES = 4096 };

/* The format's word for each vxs_encoding. */
extern const char *const vxsi_ply_encodings[VXSI_ENCODINGS];

typedef enum vxsi_ply_kind { VXSI_PLY_SIGNED, VXSI_PLY_UNSIGNED, VXSI_PLY_REAL } vxsi_ply_kind;

typedef struct vxsi_ply_type {
    const char *name, *alias;
    size_t size;
    vxsi_ply_kind kind;
    vxs_type own; /* of an attribute that is read from it */
} vxsi_ply_type;

/* The type that holds all the values of one of ours, or NULL. */
const vxsi_ply_type *vxsi_ply_type_for(vxs_type type);

/* What a property means to us. Those before the lists are places in a row of values. */
typedef enum vxsi_ply_role {
    VXSI_PLY_POSITION = 0,
    VXSI_PLY_NORMAL = 3,
    VXSI_PLY_RADIUS = 6,
    VXSI_PLY_ENDS,
    VXSI_PLY_FACE = VXSI_PLY_ENDS + 2,
    VXSI_PLY_STRIPS,
    VXSI_PLY_POLYLINE,
    VXSI_PLY_UNUSED,
    VXSI_PLY_SKIPPED, /* on purpose */
    VXSI_PLY_ATTRIBUTE
} vxsi_ply_role;

typedef struct vxsi_ply_property {
    const vxsi_ply_type *type;
    const vxsi_ply_type *count_type; /* NULL unless it is a list */
    size_t name;                     /* its offset in the header's names */
    uint64_t length;                 /* of a vertex's list, in the first row */
    vxsi_ply_role role;
    uint32_t column, channel; /* of an attribute */
} vxsi_ply_property;

/* What one of our comments says of some properties; see ply_notes.c. */
typedef struct vxsi_ply_note {
    vxs_attribute desc; /* without its pointers */
    size_t first_word;  /* in noted_words: the first property's name, its own, then its strings */
    bool is_preview;
} vxsi_ply_note;

typedef struct vxsi_ply_element {
    char name[32]; /* a known one, or else "element" and its place */
    uint64_t count;
    uint64_t first_row, end_row; /* through all elements */
    size_t first_property, property_count;
    bool has_lists;
    uint64_t row_bytes; /* as binary; with lists, only a guess */
    uint32_t roles;     /* a bit for each that it has */
} vxsi_ply_element;

typedef struct vxsi_ply_header {
    vxs_encoding encoding;
    uint64_t vertex_count, row_count;
    bool has_wide_positions; /* which floats may not hold */
    bool is_measuring;       /* the vertices' lists, on one thread */
    vxsi_bytes elements, properties, names;
    vxsi_bytes notes, noted_words;
} vxsi_ply_header;

static inline size_t vxsi_ply_element_count(const vxsi_ply_header *header)
{
    return header->elements.size / sizeof(vxsi_ply_element);
}

static inline vxsi_ply_element *vxsi_ply_element_at(const vxsi_ply_header *header, size_t i)
{
    return (vxsi_ply_element *)(void *)header->elements.data + i;
}

static inline vxsi_ply_property *vxsi_ply_properties(const vxsi_ply_header *header,
                                                     const vxsi_ply_element *element)
{
    return (vxsi_ply_property *)(void *)header->properties.data + element->first_property;
}

static inline bool vxsi_ply_has(const vxsi_ply_element *element, vxsi_ply_role first, int count)
{
    uint32_t wanted = ((1U << count) - 1) << first;
    return (element->roles & wanted) == wanted;
}

static inline bool vxsi_ply_has_edges(const vxsi_ply_element *element)
{
    return vxsi_ply_has(element, VXSI_PLY_ENDS, 2) || vxsi_ply_has(element, VXSI_PLY_POLYLINE, 1);
}

/* Reads up to and including end_header, into the soup's layout. Free the header's bytes even after
 * a failure. */
vxs_status vxsi_ply_read_header(vxsi_soup *soup, vxsi_text *text);

/* Reads the rest of a comment's line. Only ours mean anything. */
vxs_status vxsi_ply_read_comment(vxsi_text *text, vxsi_ply_header *header);

vxs_status vxsi_ply_write_note(vxsi_trimesh_writer *writer, const char *property,
                               const vxs_attribute *desc);

/* After the survey, makes attributes of the properties that have no other role. */
vxs_status vxsi_ply_add_columns(vxsi_soup *soup, const vxsi_ply_element *vertices);

vxs_status vxsi_ply_parse(vxsi_soup *soup);

#endif
