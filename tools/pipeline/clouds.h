/* Running a step on items that hold clouds, as those from a .vdb file of points do.
 *
 * A step with takes_clouds acts on the grids and the clouds. Any other gets an ordinary item: the
 * grids, while the clouds wait; or one cloud as its trimesh, while the rest waits. */
#ifndef TOOLS_PIPELINE_CLOUDS_H
#define TOOLS_PIPELINE_CLOUDS_H

#include "step.h"

/* Whether an item has clouds, or the step would join grids and points. */
bool meets_clouds(const step *self, const item *items, size_t count);

/* As step_run. */
bool run_with_clouds(const step *self, item *items, size_t count);

#endif
