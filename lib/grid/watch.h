/* Weak references to grids. A watch is a pointer that becomes NULL when its grid, and every grid
 * relabelled from it, has been released. Any thread may use it, through these functions only. */
#ifndef VXSI_GRID_WATCH_H
#define VXSI_GRID_WATCH_H

#include <voxspan/grid.h>

/* Points a watch that is NULL at a grid which no other thread has seen. */
void vxsi_weak_ref_set(vxs_grid **watch, vxs_grid *grid);

/* A new reference to the watched grid, or NULL. */
vxs_grid *vxsi_weak_ref_retain(vxs_grid *const *watch);

/* One of these two comes before the watch, or the grid, is freed. */
void vxsi_weak_ref_clear(vxs_grid **watch);
void vxsi_weak_ref_expire(vxs_grid *grid);

#endif
