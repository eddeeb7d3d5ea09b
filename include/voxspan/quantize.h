/* Quantised grids, which hold each value in 4, 8 or 16 bits, for renderers. See docs/embedding.md.
 *
 * Such a grid is described as one of floats. It can be viewed, sampled, traced, relabelled and
 * cast, and its leaves' origins and masks and its tiles can be read. Other calls fail until
 * vxs_grid_cast has made plain floats of it. */
#ifndef VOXSPAN_QUANTIZE_H
#define VOXSPAN_QUANTIZE_H

#include <voxspan/io.h>

VXS_BEGIN_DECLS

typedef struct vxs_quantize_options {
    size_t struct_size;
    vxs_progress progress;
    double *error; /* if not NULL, receives the largest error of an active value */
} vxs_quantize_options;

/* Quantises a float grid of up to three channels to VXS_QUANTIZE_4, _8 or _16, over each leaf's own
 * range. The values are those of an .nvdb file that is written so. A level set keeps every sign,
 * and tiles stay exact. A NaN or an infinity in a leaf is VXS_ERROR_RANGE. */
VXS_API vxs_status vxs_grid_quantize(const vxs_grid *grid, vxs_quantize bits,
                                     const vxs_quantize_options *options, vxs_grid **result);

/* The bits of a quantised grid, or VXS_QUANTIZE_NONE for any other, and for NULL. */
VXS_API vxs_quantize vxs_grid_quantization(const vxs_grid *grid);

VXS_END_DECLS

#endif
