/* The step --thickness, and the names by which a picture finds its grids. */
#ifndef TOOLS_STEPS_THICKNESS_H
#define TOOLS_STEPS_THICKNESS_H

#include "../pipeline/step.h"

#define THICKNESS_NAME "thickness"

vxs_status measure_thickness(const step *self, const vxs_grid *grid, vxs_grid **result);

/* Gives the item a thickness for each chosen level set, in place of any of the same name. */
bool add_thickness(const step *self, item *top);

/* What a level set's thickness is called if there are several. Free it. */
char *thickness_name_of(const vxs_grid *level_set);

bool is_thickness(const vxs_grid *grid);

#endif
