/* What a picture shows of an item. */
#ifndef TOOLS_STEPS_SUBJECT_H
#define TOOLS_STEPS_SUBJECT_H

#include "../pipeline/step.h"

/* clang-format off */
#define SUBJECT_KEYS \
    {"grid", "the grid to show; by default a level set, else density", .type = KEY_SELECTOR, \
     .kinds = VXS_HOLDS_GRIDS}, \
    {"resolution", "triangles and points: voxels along the longest side", .type = KEY_NUMBER, \
     .range = AT_LEAST(1), .kinds = TRIMESH_KINDS}, \
    {"radius", "points: in place of their own, or else of 2vx", .type = KEY_LENGTH, \
     .range = ABOVE(0), .kinds = VXS_HOLDS_POINTS}
/* clang-format on */

/* The step's resolution=, or else one that suits a picture whose shorter side has these pixels. */
double subject_resolution(const step *self, double pixels);

/* The likeliest of the chosen grids, or a level set of the triangles or points. Release it. */
bool make_subject(const step *self, const item *chosen, double resolution, vxs_grid **subject);

/* The grid that temperature= names, or else a chosen one with a usual name, or else NULL. It stays
 * the item's. */
bool find_temperature(const step *self, const item *chosen, const vxs_grid *subject,
                      const vxs_grid **temperature);

#endif
