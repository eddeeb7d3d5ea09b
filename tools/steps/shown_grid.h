/* Which grid of an item a picture shows. */
#ifndef TOOLS_STEPS_SHOWN_GRID_H
#define TOOLS_STEPS_SHOWN_GRID_H

#include "../pipeline/step.h"

/* clang-format off */
#define SHOWN_GRID_KEYS \
    {"grid", "the grid to show; by default a level set, else density", .type = KEY_SELECTOR, \
     .kinds = VXS_HOLDS_GRIDS}, \
    {"resolution", "triangles and points: voxels along the longest side", .type = KEY_NUMBER, \
     .range = AT_LEAST(1), .kinds = TRIMESH_KINDS}, \
    {"radius", "points and lines: the radius; by default their own, else 2vx", .type = KEY_LENGTH, \
     .range = ABOVE(0), .kinds = VXS_HOLDS_POINTS | VXS_HOLDS_LINES}
/* clang-format on */

/* The step's resolution=, or else one that suits a picture whose shorter side has these pixels. */
double picture_resolution(const step *self, double pixels);

/* The likeliest of the chosen grids, or a level set of the triangles or points. Release it. */
bool make_shown_grid(const step *self, const item *chosen, double resolution, vxs_grid **shown);

/* The grid that temperature= names, or else a chosen one with a usual name, or else NULL. It stays
 * the item's. */
bool find_temperature(const step *self, const item *chosen, const vxs_grid *shown,
                      const vxs_grid **temperature);

/* The grid that color-by= names or else, without color=, a chosen one that --thickness made, or
 * else NULL. It stays the item's. */
bool find_coloring(const step *self, const item *chosen, const vxs_grid *shown,
                   const vxs_grid **coloring);

#endif
