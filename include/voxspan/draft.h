/* A draft is a grid under construction. Its topology is fixed; you write its values, and then
 * commit it to get an immutable grid. */
#ifndef VOXSPAN_DRAFT_H
#define VOXSPAN_DRAFT_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef struct vxs_draft vxs_draft;

/* A topology, as lists of leaves and tiles. Everything else is inactive background. */
typedef struct vxs_layout {
    size_t struct_size;
    uint64_t leaf_count;
    const vxs_coord *origins; /* multiples of 8, in tree order (see read.h), with no repeats */
    const vxs_mask *masks;
    uint64_t tile_count;
    const vxs_tile *tiles;   /* in any order; they overlap neither each other nor a leaf */
    const void *tile_values; /* one value a tile */
} vxs_layout;

/* A draft with that topology. Its leaves' values are undefined until you write them. */
VXS_API vxs_status vxs_draft_from_layout(vxs_device_mesh *device_mesh, const vxs_grid_desc *desc,
                                         const vxs_layout *layout, vxs_draft **draft);

/* A draft that shares the grid's topology. With a NULL desc it starts as a copy of the grid.
 * Otherwise it has the channels of desc, and every voxel and tile starts as the background. */
VXS_API vxs_status vxs_draft_from_grid(const vxs_grid *grid, const vxs_grid_desc *desc,
                                       vxs_draft **draft);

/* Writes one channel of count leaves, starting at leaf number first in tree order: 512 elements
 * each, z fastest. */
VXS_API vxs_status vxs_draft_write_values(vxs_draft *draft, uint32_t channel, uint64_t first,
                                          uint64_t count, const void *elements);

/* One device's leaves, for your own kernel. The pointers are in that device's memory. */
typedef struct vxs_leaf_segment {
    size_t struct_size;
    uint64_t first; /* the ordinal of the first leaf */
    uint64_t count;
    const vxs_coord *origins;
    const vxs_mask *masks;
    void *elements; /* 512 a leaf, z fastest */
    void *stream;   /* queue the kernel here; NULL on the CPU, where you write at once */
} vxs_leaf_segment;

/* Fills in segment, whose struct_size you set. */
VXS_API vxs_status vxs_draft_segment(vxs_draft *draft, uint32_t channel, uint32_t device,
                                     vxs_leaf_segment *segment);

/* Turns the draft into a grid. The draft is gone afterwards, even on failure. */
VXS_API vxs_status vxs_draft_commit(vxs_draft *draft, vxs_grid **grid);

/* Abandons a draft. */
VXS_API void vxs_draft_release(vxs_draft *draft);

VXS_END_DECLS

#endif
