/* Layers for a printer: a solid as a stack of grey masks or of contours, one file each. The files
 * are the same on every device mesh.
 *
 * Layers lie along the world's z axis, and are numbered from 0 at the bottom. Each is seen from
 * above, with x to the right and y up, and all show the same rectangle, the plate. */
#ifndef VOXSPAN_LAYERS_H
#define VOXSPAN_LAYERS_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

enum { VXS_MAX_LAYER_SIDE = 65536, VXS_MAX_LAYERS = 1000000 };

/* Lengths in voxels go by their shortest side. */
typedef struct vxs_layers_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_length step;        /* a layer's thickness; required, so the options may not be NULL */
    vxs_length pixel[2];    /* along x and y. 0: for x a voxel, and for y the same as for x */
    uint32_t width, height; /* of the plate in pixels; 0: the solid's, and a black border */
    /* The middle of the plate, at the bottom of layer 0. By default that is the middle of the
     * bottom of the solid's box. Solids with the same base and plate are in register. */
    bool has_base;
    double base[3];
    bool plain;  /* slice the plain mesh, without restoring edges and corners first */
    double unit; /* millimetres in one world unit, for the sizes that files state; 0: one */
} vxs_layers_options;

/* What was written. Lengths are in world units. */
typedef struct vxs_layers_info {
    size_t struct_size;
    uint32_t count, width, height;
    double min[3];  /* the least corner of the stack */
    double cell[3]; /* the sides of a pixel, and the step */
    double volume;  /* what the layers add up to */
} vxs_layers_info;

/* Writes a level set's layers. The last run of # in the pattern's file name stands for a layer's
 * number, and must be long enough for every one. The extension chooses the format:
 *
 *   .png  8-bit grey: the share of the pixel, through the layer's thickness, that is solid
 *   .svg  the closed contours at the middle of the layer
 *
 * It is an error if the solid does not fit on the plate, or if the pattern matches an older file
 * past the last layer. No file is replaced until all are stored. The info may be NULL. */
VXS_API vxs_status vxs_level_set_write_layers(const vxs_grid *level_set, const char *pattern,
                                              const vxs_layers_options *options,
                                              vxs_layers_info *info);

/* Fails as that call would for a fault in the pattern or the options, without touching a file. */
VXS_API vxs_status vxs_layers_check(const char *pattern, const vxs_layers_options *options);

VXS_END_DECLS

#endif
