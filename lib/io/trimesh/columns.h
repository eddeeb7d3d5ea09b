/* The attributes of a soup's vertices, which wait on the host until all are read. */
#ifndef VXSI_IO_TRIMESH_COLUMNS_H
#define VXSI_IO_TRIMESH_COLUMNS_H

#include "geometry/attributes.h"
#include "io/trimesh/soup.h"

struct vxsi_column {
    vxsi_attribute *attribute; /* without its array */
    size_t vertex_bytes;
    uint8_t *values;
    /* A colour of floats that holds the file's sRGB levels for now, on whatever scale. A level that
     * is not finite is a missing one. */
    bool holds_levels;
    const char *fault; /* why it is left out, or NULL. Any thread may set it */
};

/* Adds a column, which has no room for values yet. Earlier ones may move. */
vxs_status vxsi_soup_add_column(vxsi_soup *soup, const vxs_attribute *desc);

/* Gives every column zeros for the total of vertices. */
vxs_status vxsi_soup_allocate_columns(vxsi_soup *soup);

static inline void vxsi_column_spoil(vxsi_column *column, const char *fault)
{
    __atomic_store_n(&column->fault, fault, __ATOMIC_RELAXED);
}

/* Makes attributes of the trimesh from the columns, once it has its positions. */
vxs_status vxsi_soup_place_columns(vxsi_soup *soup);

void vxsi_soup_free_columns(vxsi_soup *soup);

#endif
