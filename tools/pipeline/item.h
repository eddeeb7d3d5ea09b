/* What a pipeline's stack holds: the grids and point grids of one file, or triangles, or points. */
#ifndef TOOLS_PIPELINE_ITEM_H
#define TOOLS_PIPELINE_ITEM_H

#include "../common/selector.h"

#include <voxspan/point_grids.h>

/* A point grid. Selectors count an item's clouds after its grids. */
typedef struct cloud {
    vxs_trimesh *points;
    size_t place; /* how many grids precede it in a file */
} cloud;

/* All zero is an empty item. */
typedef struct item {
    size_t count;
    vxs_grid **grids;
    vxs_trimesh *trimesh;   /* in place of grids */
    vxs_metadata *metadata; /* of the file as a whole; may be NULL */
    size_t cloud_count;     /* beside the grids; see clouds.h */
    cloud *clouds;
} item;

/* As VXS_HOLDS_ bits. */
uint32_t item_kinds(const item *held);

/* Takes over the reference. */
void item_append(item *to, vxs_grid *grid);

/* Takes over the reference, and puts the cloud after the grids that are there. */
void item_append_cloud(item *to, vxs_trimesh *points);

/* The grids and clouds in the order of a file, for you to free. */
vxs_file_entry *item_entries(const item *held);

/* Appends another reference to each of those. */
void item_append_all(item *to, const item *from);

/* Appends another reference to each chosen grid or cloud. */
void item_append_chosen(item *to, const item *from, const selection *chosen);

/* Copies the entries that the item lacks. */
bool item_inherit_metadata(item *to, const vxs_metadata *from);

/* Into an empty item. The grids and meshes are shared, since nothing changes them. */
bool item_copy(item *to, const item *from);

/* The same onto other devices. */
bool item_copy_onto(item *to, const item *from, vxs_device_mesh *device_mesh);

/* Releases what the item holds, and leaves it empty. */
void item_clear(item *held);

#endif
