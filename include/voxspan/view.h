/* Reading, sampling and tracing a grid from your own code. See docs/embedding.md.
 *
 * This header and the folder beside it compile as C99, C++ and CUDA, under NVRTC too. They allocate
 * nothing and need no library, not even libm. vxs_grid_acquire_view gives the vxs_view that they
 * work on, which any number of threads may share.
 *
 *     vxs_view view = {.struct_size = sizeof view};
 *     vxs_grid_acquire_view(grid, 0, stream, &view);
 *
 *     vxs_accessor accessor = vxs_accessor_of(&view);
 *     float density = vxs_sample_trilinear(&accessor, 0, vxs_view_locate(&view, point));
 *
 *     vxs_hit hit = vxs_ray_hit(&view, vxs_ray_of(eye, direction), 0);
 *
 * This code is compiled into your program and reads the library's memory directly. The layout may
 * change in any release, so do not store these structs, and compile all code that shares a view,
 * kernels too, against the headers of the library that it runs with. Names that begin with vxsi_ or
 * VXSI_, and members marked private, are not part of the API. */
#ifndef VOXSPAN_VIEW_H
#define VOXSPAN_VIEW_H

#include "view/accessor.h" /* the view, and the value and state of a voxel */
#include "view/hit.h"      /* the first point at which a ray crosses a surface */
#include "view/media.h"    /* one walk through several grids, still or in motion */
#include "view/sample.h"   /* values and gradients between voxels */
#include "view/space.h"    /* from the world to index space, and back */
#include "view/walk.h"     /* the segments of a ray, with bounds for delta tracking */

#endif
