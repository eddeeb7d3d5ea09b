/* What the kernels that make layers share with the host: the stack's cells, and what passes between
 * the stages. */
#ifndef VXSI_OPS_LAYERS_FACET_H
#define VXSI_OPS_LAYERS_FACET_H

#include "kernel/math.h"

/* A cell is a pixel through the thickness of its layer. Rows count from the top. */
typedef struct vxsi_raster {
    double origin[3], scale[3]; /* from the mesh's positions to columns, rows and layers */
    double cut;                 /* where in a layer its contours are, from 0 to 1 */
    uint32_t size[3];
    uint32_t row_words; /* of marks */
} vxsi_raster;

/* A row is cut into groups of pixels, with one mark for each: whether the surface touches it. */
enum { VXSI_GROUP_PIXELS = 8, VXSI_WORD_PIXELS = 64 * VXSI_GROUP_PIXELS };

/* Layers or rows, up to but without the end. */
typedef struct vxsi_cell_run {
    uint32_t first, end;
} vxsi_cell_run;

/* A triangle that needs no other array. */
typedef struct vxsi_layer_facet {
    float corners[3][3];
    uint32_t vertices[3];
} vxsi_layer_facet;

/* A triangle's part of a contour, with the solid on its left. It runs between two of the mesh's
 * edges, each named by its vertices. */
typedef struct vxsi_contour_link {
    uint64_t from, to;
    double start[2]; /* relative to the mesh's origin */
    uint64_t layer;
} vxsi_contour_link;

VXSI_FN double vxsi_in_cells(const vxsi_raster *raster, const float position[3], int axis)
{
    return ((double)position[axis] - raster->origin[axis]) * raster->scale[axis];
}

VXSI_FN double vxsi_within_side(const vxsi_raster *raster, double cell, int axis)
{
    return vxsi_min_double(vxsi_max_double(cell, 0), raster->size[axis]);
}

VXSI_FN vxsi_cell_run vxsi_cell_run_of(uint32_t first, uint32_t end)
{
    vxsi_cell_run extent = {first, end};
    return extent;
}

VXSI_FN vxsi_cell_run vxsi_overlap(vxsi_cell_run a, vxsi_cell_run b)
{
    return vxsi_cell_run_of(a.first > b.first ? a.first : b.first, a.end < b.end ? a.end : b.end);
}

/* The cells that a facet touches along an axis. There is at least one. */
VXSI_FN vxsi_cell_run vxsi_cells_touched(const vxsi_raster *raster, const vxsi_layer_facet *facet,
                                         int axis)
{
    uint32_t least = raster->size[axis] - 1, most = 0;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        double at = vxsi_in_cells(raster, facet->corners[i], axis);
        uint32_t cell = (uint32_t)vxsi_within_side(raster, at, axis);
        least = cell < least ? cell : least;
        most = cell > most ? cell : most;
    }
    return vxsi_cell_run_of(least, most < raster->size[axis] ? most + 1 : most);
}

/* How many layers have their cut at or below a position. */
VXSI_FN uint32_t vxsi_cuts_below(const vxsi_raster *raster, const float position[3])
{
    double height = vxsi_in_cells(raster, position, 2) + 1 - raster->cut;
    return (uint32_t)vxsi_within_side(raster, height, 2);
}

/* The layers whose cuts pass through a facet. */
VXSI_FN vxsi_cell_run vxsi_layers_cut(const vxsi_raster *raster, const vxsi_layer_facet *facet)
{
    vxsi_cell_run layers = {UINT32_MAX, 0};
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        uint32_t below = vxsi_cuts_below(raster, facet->corners[i]);
        layers.first = below < layers.first ? below : layers.first;
        layers.end = below > layers.end ? below : layers.end;
    }
    return layers;
}

#endif
