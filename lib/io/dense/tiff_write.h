/* Writing a TIFF stack: a header, all the strips in order, and then the pages that point at them.
 */
#ifndef VXSI_IO_DENSE_TIFF_WRITE_H
#define VXSI_IO_DENSE_TIFF_WRITE_H

#include "io/dense/tiff_stack.h"

#ifdef HAVE_TIFF

/* Room for BigTIFF's, since the size that decides is known last. */
enum { VXSI_TIFF_HEADER_BYTES = 16 };

typedef struct vxsi_tiff_output {
    vxsi_dense_output output;
    vxsi_bytes strip_sizes;
    vxsi_bytes description; /* with a zero byte */
    const char *name;
    double pixels_per_unit[2];
    bool wants_big;
} vxsi_tiff_output;

/* Appends the pages, and fills in the header. */
vxs_status vxsi_tiff_write_pages(vxsi_sink *sink, const vxsi_tiff_output *tiff);

#endif
#endif
