/* What a pipeline's stack holds: the grids of one file, or triangles, or points. */
#ifndef TOOLS_PIPELINE_ITEM_H
#define TOOLS_PIPELINE_ITEM_H

#include "../common/selector.h"

#include <voxspan/io.h>

/* All zero is an empty item. */
typedef struct item {
    size_t count;
    vxs_grid **grids;
    vxs_trimesh *trimesh;   /* in place of grids */
    vxs_metadata *metadata; /* of the file as a whole; may be NULL */
} item;

/* As VXS_HOLDS_ bits. */
uint32_t item_kinds(const item *held);

/* Takes over the reference. */
void item_append(item *to, vxs_grid *grid);

/* Appends another reference to each chosen grid. */
void item_append_chosen(item *to, const item *from, const selection *chosen);

/* Copies the entries that the item lacks. */
bool item_inherit_metadata(item *to, const vxs_metadata *from);

/* Into an empty item. The grids and meshes are shared, since nothing changes them. */
bool item_copy(item *to, const item *from);

/* Releases what the item holds, and leaves it empty. */
void item_clear(item *held);

#endif
