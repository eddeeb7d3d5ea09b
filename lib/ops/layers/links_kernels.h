/* The kernel that cuts facets into the links of contours. A vertex in a cut's plane counts as above
 * it, so each edge is either cut or not, and both its triangles agree. */
#ifndef VXSI_OPS_LAYERS_LINKS_KERNELS_H
#define VXSI_OPS_LAYERS_LINKS_KERNELS_H

#include "kernel/expansion.h"
#include "ops/layers/facet.h"

typedef struct vxsi_cut_facets_args {
    const vxsi_layer_facet *facets;
    vxsi_raster raster;
    vxsi_cell_run batch;
    vxsi_expansion links;
} vxsi_cut_facets_args;

VXSI_FN void vxsi_cut_edge(const vxsi_raster *raster, const float below[3], const float above[3],
                           uint32_t layer, double at[2])
{
    double low = vxsi_in_cells(raster, below, 2), high = vxsi_in_cells(raster, above, 2);
    double share =
        vxsi_min_double(vxsi_max_double((layer + raster->cut - low) / (high - low), 0), 1);
    for (int axis = 0; axis < 2; axis++) {
        at[axis] = (double)below[axis] + share * ((double)above[axis] - (double)below[axis]);
    }
}

/* From the edge that runs down through the cut to the one that runs up. */
VXSI_FN vxsi_contour_link vxsi_link_of(const vxsi_raster *raster, const vxsi_layer_facet *facet,
                                       uint32_t layer)
{
    vxsi_contour_link link = {0, 0, {0, 0}, layer};
    VXSI_UNROLL
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3;
        bool starts_above = vxsi_cuts_below(raster, facet->corners[a]) > layer;
        bool ends_above = vxsi_cuts_below(raster, facet->corners[b]) > layer;
        if (starts_above && !ends_above) {
            link.from = (uint64_t)facet->vertices[b] << 32 | facet->vertices[a];
            vxsi_cut_edge(raster, facet->corners[b], facet->corners[a], layer, link.start);
        } else if (ends_above && !starts_above) {
            link.to = (uint64_t)facet->vertices[a] << 32 | facet->vertices[b];
        }
    }
    return link;
}

VXSI_ITEM_KERNEL(cut_facets, const vxsi_cut_facets_args *args, uint64_t item)
{
    vxsi_layer_facet facet = args->facets[item];
    vxsi_cell_run layers = vxsi_overlap(vxsi_layers_cut(&args->raster, &facet), args->batch);
    uint64_t count = 0;
    for (uint32_t layer = layers.first; layer < layers.end; layer++) {
        VXSI_EMIT(args->links, item, count, vxsi_contour_link,
                  vxsi_link_of(&args->raster, &facet, layer));
    }
    vxsi_emitted(&args->links, item, count);
}

#endif
