/* Stanford's PLY: a header that describes elements, then their values as text or binary. */
#ifndef VXSI_IO_TRIMESH_PLY_H
#define VXSI_IO_TRIMESH_PLY_H

#include "io/trimesh/part.h"

/* The format's word for each vxs_encoding. */
extern const char *const vxsi_ply_encodings[VXSI_ENCODINGS];

typedef enum vxsi_ply_kind { VXSI_PLY_SIGNED, VXSI_PLY_UNSIGNED, VXSI_PLY_REAL } vxsi_ply_kind;

typedef struct vxsi_ply_type {
    const char *names;
    vxsi_ply_kind kind;
    size_t size;
} vxsi_ply_type;

/* What a property means to us. Those before the lists are places in a row of values. */
typedef enum vxsi_ply_role {
    VXSI_PLY_POSITION = 0,
    VXSI_PLY_NORMAL = 3,
    VXSI_PLY_RADIUS = 6,
    VXSI_PLY_ENDS,
    VXSI_PLY_FACE = VXSI_PLY_ENDS + 2,
    VXSI_PLY_STRIPS,
    VXSI_PLY_POLYLINE,
    VXSI_PLY_UNUSED
} vxsi_ply_role;

typedef struct vxsi_ply_property {
    const vxsi_ply_type *type;
    const vxsi_ply_type *count_type; /* NULL unless it is a list */
    vxsi_ply_role role;
} vxsi_ply_property;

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
    vxsi_bytes elements, properties;
} vxsi_ply_header;

static inline size_t vxsi_ply_element_count(const vxsi_ply_header *header)
{
    return header->elements.size / sizeof(vxsi_ply_element);
}

static inline vxsi_ply_element *vxsi_ply_element_at(const vxsi_ply_header *header, size_t i)
{
    return (vxsi_ply_element *)(void *)header->elements.data + i;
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

vxs_status vxsi_ply_parse(vxsi_soup *soup);

#endif
