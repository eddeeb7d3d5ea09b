/* A grid: a topology, a description and channels, each of which other grids may share. A
 * finished grid is immutable. An operation returns a new one, so a failure loses nothing. */
#ifndef VXSI_GRID_GRID_H
#define VXSI_GRID_GRID_H

#include "grid/desc.h"
#include "grid/reach.h"

/* What a quantised grid has in place of its channels' leaves; see quantize.c. */
typedef struct vxsi_codes {
    uint32_t width; /* log2 of a code's bits, or 0 if the grid is not quantised */
    bool restores_inside;
    vxs_array *leaves[VXS_VIEW_CHANNELS];
    vxs_array *scales[VXS_VIEW_CHANNELS]; /* replicas: the leaves', then the tiles' */
} vxsi_codes;

struct vxs_grid {
    uint32_t references;
    uint32_t open_views; /* each holds one of the references */
    vxsi_topology *topology;
    vxsi_desc *described;
    const vxs_grid_desc *desc; /* inside described */
    vxsi_channel channels[VXS_MAX_CHANNELS];
    vxsi_codes codes;
    /* What a later layer has computed from the grid and keeps with it. Guarded by the lock. */
    void *cache;
    void (*release_cache)(void *cache);
    vxs_grid **weak_ref; /* see weak_ref.h */
    vxs_grid *original;  /* the weakly held grid with these voxels: itself, another, or NULL */
};

VXSI_DEFINE_OWNED(vxs_grid, vxs_grid_release)

/* Begins a public call on a grid, which may be quantised. */
#define VXSI_ENTER_ANY_GRID(grid)                                                                  \
    VXSI_REQUIRE_POINTER(grid);                                                                    \
    VXSI_ENTER((grid)->topology->devices)

/* The same for a call that reads the channels' leaves. */
#define VXSI_ENTER_GRID(grid)                                                                      \
    VXSI_ENTER_ANY_GRID(grid);                                                                     \
    VXSI_TRY(vxsi_require_unquantized(grid))

vxs_status vxsi_require_unquantized(const vxs_grid *grid);

/* Of a float grid's first channel. */
static inline float vxsi_background_of(const vxs_grid *grid)
{
    return *(const float *)grid->desc->background;
}

/* A grid with no arrays in its channels yet. */
vxs_status vxsi_grid_create(vxsi_topology *topology, vxsi_desc *desc, vxs_grid **grid);

/* The same, as the result of an operation: see vxsi_desc_create_changed. */
vxs_status vxsi_grid_create_changed(vxsi_topology *topology, const vxs_grid_desc *desc,
                                    vxs_grid **grid);

/* The same, described as the source is, and for values of the source. */
vxs_status vxsi_grid_derive(const vxs_grid *source, vxsi_topology *topology, vxs_grid **grid);

/* Gives a grid that is being made another's channels. Their topologies differ only in masks. */
void vxsi_grid_share_channels(vxs_grid *grid, const vxs_grid *source);

/* Orders grids so that those which share all their voxels, and only those, compare as equal. */
int vxsi_grid_compare_storage(const vxs_grid *a, const vxs_grid *b);

/* The result of an operation that had nothing to do. */
vxs_status vxsi_grid_unchanged(const vxs_grid *source, vxs_grid **grid);

/* Reports the end of an operation that had this outcome. If that cancels it, the grid goes. */
vxs_status vxsi_grid_deliver(vxs_status status, const vxs_progress *progress, vxs_grid **grid);

/* Releases *grid and puts the replacement, which it takes over, in its place. */
void vxsi_grid_replace(vxs_grid **grid, vxs_grid **replacement);

/* Room for 512 elements in each leaf. */
vxs_status vxsi_leaves_create(const vxsi_topology *topology, size_t element_size,
                              vxs_array **leaves);

/* Room on every device for an element for each tile. */
vxs_status vxsi_tiles_create(const vxsi_topology *topology, size_t element_size, vxs_array **tiles);

/* Gives every channel undefined leaves. */
vxs_status vxsi_grid_create_leaves(vxs_grid *grid);

/* Gives every channel new tiles, from a value for each on the host. values may be NULL if no tile
 * is stored: the two plain ones are then the background and minus the background. */
vxs_status vxsi_grid_create_tiles(vxs_grid *grid, const void *values);

/* The same with the background for every tile, the inside one too. */
vxs_status vxsi_grid_create_blank_tiles(vxs_grid *grid);

/* Sets the leaves' active voxels to a value on the host, or to the background if that is NULL, and
 * their inactive ones to the background. */
vxs_status vxsi_grid_paint(vxs_grid *grid, const void *value);

/* Gives a mask that is being made the values that its states imply, in its own leaves and in new
 * tiles. Leaves a grid of any other type alone. */
vxs_status vxsi_grid_paint_mask(vxs_grid *grid);

vxs_status vxsi_check_channel(const vxs_grid *grid, uint32_t channel);

/* Fails unless the grid's channels are floats. The message names the operation. */
vxs_status vxsi_require_float(const vxs_grid *grid, const char *operation);

/* Fails unless the other grid is of floats, with that many channels, affine, and on the same
 * devices. */
vxs_status vxsi_require_field(const vxs_grid *grid, const vxs_grid *other, uint32_t channels,
                              const char *role);

#endif
