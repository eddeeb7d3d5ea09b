/* A weak reference is a pointer that becomes NULL when its grid, and every grid relabelled from
 * it, has been released. Any thread may use it, through these functions only. */
#ifndef VXSI_GRID_WEAK_REF_H
#define VXSI_GRID_WEAK_REF_H

#include <voxspan/grid.h>

/* Points a weak reference that is NULL at a grid which no other thread has seen. */
void vxsi_weak_ref_set(vxs_grid **weak_ref, vxs_grid *grid);

/* A strong reference to the grid, or NULL. */
vxs_grid *vxsi_weak_ref_retain(vxs_grid *const *weak_ref);

/* The first comes before the weak reference is freed, and the second before the grid is. */
void vxsi_weak_ref_clear(vxs_grid **weak_ref);
void vxsi_weak_ref_expire(vxs_grid *grid);

#endif
