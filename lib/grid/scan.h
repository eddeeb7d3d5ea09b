/* The rule for scans: inside its box every voxel is data, and outside it there is nothing. A scan
 * is stored sparsely, with the voxels that equal its background inactive. So an operation fills the
 * box if it must, runs as on any grid, and then settles its result into that form again. */
#ifndef VXSI_GRID_SCAN_H
#define VXSI_GRID_SCAN_H

#include "grid/scan_box.h"

typedef struct vxsi_scan {
    bool is_scan; /* if not, the rest is undefined */
    vxs_box box;
    bool is_all_active;
    bool touches_box; /* some voxel on a face of the box is active */
} vxsi_scan;

/* A level set or a mask is no scan, nor is a grid that has active voxels beyond its box. */
vxs_status vxsi_scan_of(const vxs_grid *grid, vxs_edge edge, vxsi_scan *scan);

/* A topology with a leaf at every cell of the box, and active throughout it; or NULL if the grid
 * has tiles, or leaves at less than that share of the cells. */
vxs_status vxsi_scan_leaves_throughout(const vxs_grid *grid, vxs_box box, double least_share,
                                       vxsi_topology **topology);

/* Replaces a scan with one that is active throughout its box, and leaves any other grid. */
vxs_status vxsi_scan_activate(vxs_grid **grid, const vxsi_scan *scan);

/* What a fill puts in the layer of voxels around the box. All but the first two need floats. */
typedef enum vxsi_margin {
    VXSI_NO_MARGIN,
    VXSI_MARGIN_NEAREST,
    VXSI_MARGIN_LINEAR,  /* so that a central difference on a face is the one-sided one */
    VXSI_MARGIN_POSITIVE /* the nearest's magnitude, so that a solid below 0 ends halfway */
} vxsi_margin;

/* Replaces the grid with one that is active throughout the box and its margin, and background
 * beyond. If outside is not NULL, it is the new background of a float scalar. */
vxs_status vxsi_scan_fill(vxs_grid **grid, vxs_box box, vxsi_margin margin, const float *outside);

/* For a surface of a float scalar: leaves nothing inside beyond the box, and the surface halfway to
 * the first voxels there. Does nothing to a grid that is no scan. */
vxs_status vxsi_scan_enclose(vxs_grid **grid, vxs_edge edge, float iso, bool inside_is_below);

/* Replaces the grid with one that is background outside the box, and active just where it is not
 * background. Its leaves must be the caller's alone, and no tile but the background may reach
 * out of the box. Tiles are settled too if they come from a fill, and otherwise stay. */
vxs_status vxsi_scan_settle(vxs_grid **grid, vxs_box box, bool was_filled);

/* The same for any grid, whatever lies beyond the box. */
vxs_status vxsi_scan_crop(vxs_grid **grid, vxs_box box);

#endif
