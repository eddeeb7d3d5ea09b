/* Kernels that find the layers of each triangle, and pick those of a batch. */
#ifndef VXSI_OPS_LAYERS_FACETS_KERNELS_H
#define VXSI_OPS_LAYERS_FACETS_KERNELS_H

#include "grid/ghost_requests.h"
#include "kernel/expansion.h"
#include "kernel/team.h"
#include "kernel/totals.h"
#include "ops/layers/facet.h"

typedef struct vxsi_request_corners_args {
    const uint32_t *corners;
    vxsi_ghost_requests requests;
} vxsi_request_corners_args;

VXSI_ITEM_KERNEL(request_corners, const vxsi_request_corners_args *args, uint64_t corner)
{
    vxsi_request_ghost(&args->requests, args->corners[corner]);
}

typedef struct vxsi_facet_source {
    const uint32_t *corners;
    vxsi_span positions;
} vxsi_facet_source;

VXSI_FN vxsi_layer_facet vxsi_fetch_facet(const vxsi_facet_source *source, uint64_t triangle)
{
    vxsi_layer_facet facet;
    VXSI_UNROLL
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t vertex = facet.vertices[i] = source->corners[3 * triangle + i];
        const float *at = (const float *)vxsi_span_at(&source->positions, vertex, sizeof(float[3]));
        facet.corners[i][0] = at[0];
        facet.corners[i][1] = at[1];
        facet.corners[i][2] = at[2];
    }
    return facet;
}

VXSI_FN bool vxsi_is_flat_along(const vxsi_layer_facet *facet, int axis)
{
    return facet->corners[0][axis] == facet->corners[1][axis] &&
           facet->corners[0][axis] == facet->corners[2][axis];
}

typedef struct vxsi_place_triangles_args {
    vxsi_facet_source source;
    vxsi_raster raster;
    vxsi_cell_run *layers;
    vxsi_totals totals;  /* for contours: the volume */
    double volume_scale; /* from the world's to the total's units */
} vxsi_place_triangles_args;

/* Masks are summed along x, so a facet that is parallel to x adds nothing. */
VXSI_ITEM_KERNEL(place_for_masks, const vxsi_place_triangles_args *args, uint64_t triangle)
{
    vxsi_layer_facet facet = vxsi_fetch_facet(&args->source, triangle);
    bool is_edge_on = vxsi_is_flat_along(&facet, 1) || vxsi_is_flat_along(&facet, 2);
    args->layers[triangle] =
        is_edge_on ? vxsi_cell_run_of(0, 0) : vxsi_cells_touched(&args->raster, &facet, 2);
}

/* Between a facet and the bottom of the stack, and negative if it faces down. */
VXSI_FN double vxsi_volume_under(const vxsi_raster *raster, const vxsi_layer_facet *facet)
{
    const float *a = facet->corners[0], *b = facet->corners[1], *c = facet->corners[2];
    double twice_area = ((double)b[0] - (double)a[0]) * ((double)c[1] - (double)a[1]) -
                        ((double)b[1] - (double)a[1]) * ((double)c[0] - (double)a[0]);
    return twice_area * ((double)a[2] + (double)b[2] + (double)c[2] - 3 * raster->origin[2]) / 6;
}

VXSI_ITEM_KERNEL(place_for_contours, const vxsi_place_triangles_args *args, uint64_t triangle)
{
    vxsi_layer_facet facet = vxsi_fetch_facet(&args->source, triangle);
    vxsi_cell_run layers = vxsi_layers_cut(&args->raster, &facet);
    args->layers[triangle] = layers.first < layers.end ? layers : vxsi_cell_run_of(0, 0);
    double volume = vxsi_volume_under(&args->raster, &facet) * args->volume_scale;
    vxsi_total_add(&args->totals, triangle, 0, (uint64_t)(int64_t)volume);
}

enum { VXSI_PICKED_TOGETHER = 128 };

typedef struct vxsi_pick_facets_args {
    vxsi_facet_source source;
    const vxsi_cell_run *layers;
    uint64_t triangle_count;
    vxsi_cell_run batch;
    vxsi_expansion facets;
} vxsi_pick_facets_args;

VXSI_FN uint32_t vxsi_meets(vxsi_cell_run a, vxsi_cell_run b)
{
    return (uint32_t)(a.first < b.end) & (uint32_t)(a.end > b.first);
}

/* Of 32 triangles from the first, those in the batch. */
VXSI_FN uint32_t vxsi_picked_bits(const vxsi_pick_facets_args *args, uint64_t first)
{
    const vxsi_cell_run *layers = args->layers + first;
    vxsi_cell_run batch = args->batch;
    uint32_t bits = 0;
    if (first + 32 <= args->triangle_count) {
        VXSI_VOTE(bits, i, vxsi_meets(layers[i], batch));
    } else {
        VXSI_VOTE(bits, i, first + i < args->triangle_count && vxsi_meets(layers[i], batch));
    }
    return bits;
}

VXSI_TEAM_KERNEL(pick_facets, const vxsi_pick_facets_args *args, uint64_t item)
{
    uint64_t count = 0, first = item * VXSI_PICKED_TOGETHER, end = first + VXSI_PICKED_TOGETHER;
    for (; first < end && first < args->triangle_count; first += 32) {
        uint32_t bits = vxsi_picked_bits(args, first);
        for (uint32_t own = args->facets.counting ? 0 : vxsi_own_bits(bits); own; own &= own - 1) {
            uint32_t i = vxsi_lowest_bit(own);
            uint64_t at =
                args->facets.offsets[item] + count + vxsi_popcount(bits & ((1U << i) - 1));
            ((vxsi_layer_facet *)args->facets.elements)[at] =
                vxsi_fetch_facet(&args->source, first + i);
        }
        count += vxsi_popcount(bits);
    }
    if (VXSI_LANE == 0) {
        vxsi_emitted(&args->facets, item, count);
    }
}

#endif
