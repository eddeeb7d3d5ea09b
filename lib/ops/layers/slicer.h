/* Slicing a solid, a batch of layers at a time. Its surface is meshed once, and stays divided among
 * the devices. No result depends on where batches begin. */
#ifndef VXSI_OPS_LAYERS_SLICER_H
#define VXSI_OPS_LAYERS_SLICER_H

#include "device/collective.h"
#include "device/ghosts.h"
#include "device/host_memory.h"
#include "geometry/trimesh.h"
#include "ops/layers/facet.h"

#include <voxspan/layers.h>

enum { VXSI_BATCH_LAYERS = 64 };

typedef struct vxsi_slicer {
    vxs_device_mesh *devices;
    vxs_trimesh *surface;
    vxsi_ghost_plan *ghosts; /* of its positions */
    vxs_array *layers;       /* a vxsi_cell_run for each triangle */
    vxs_layers_info stack;
    vxsi_raster raster;
    double voxel;     /* its shortest side */
    double precision; /* of the surface's positions */
    double volume;    /* only for contours */
} vxsi_slicer;

/* stack.c */

vxs_status vxsi_check_layers_options(const vxs_layers_options *options);

/* Sets the slicer's stack, raster and precision from its surface and voxel. */
vxs_status vxsi_lay_out_stack(vxsi_slicer *slicer, const vxs_layers_options *options);

/* slicer.c */

vxs_status vxsi_slicer_create(const vxs_grid *level_set, const vxs_layers_options *options,
                              bool for_contours, vxsi_slicer **slicer);
void vxsi_slicer_release(vxsi_slicer *slicer);
VXSI_DEFINE_OWNED(vxsi_slicer, vxsi_slicer_release)

/* A batch on the host. Layer layers.first + i has the elements from starts[i] to starts[i + 1]. */
typedef struct vxsi_layer_batch {
    vxsi_cell_run layers;
    double load; /* its size over the most that is allowed. Above 1, it was not made */
    uint64_t starts[VXSI_BATCH_LAYERS + 1];
    /* Masks: a word of greys for each mark. Other pixels repeat the one before, and rows start
     * black. Contours: links. */
    void *elements;
    uint64_t *marks;
    vxsi_claim claim;
} vxsi_layer_batch;

void vxsi_layer_batch_free(vxsi_layer_batch *batch);

/* Fills in an empty batch for its layers, from their facets, unless it finds them too many. */
typedef vxs_status vxsi_batch_maker(const vxsi_slicer *slicer, vxs_array *facets,
                                    vxsi_layer_batch *batch);

/* Replaces a batch, which starts zeroed, by the next one. */
vxs_status vxsi_next_batch(const vxsi_slicer *slicer, vxsi_batch_maker *make,
                           vxsi_layer_batch *batch);

/* Notes that the batch needs this many of something. One layer is never too much. */
bool vxsi_batch_holds(vxsi_layer_batch *batch, uint64_t count, uint64_t most);

/* vxsi_run_expanding, but the array stays NULL unless the batch holds so many elements. */
vxs_status vxsi_expand_in_batch(vxsi_launch *launch, vxsi_expansion *member, size_t element_size,
                                vxsi_layer_batch *batch, vxs_array **elements);

/* masks.c and links.c */

vxsi_batch_maker vxsi_make_masks, vxsi_make_links;

#endif
