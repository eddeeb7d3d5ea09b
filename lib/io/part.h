/* Reading the part of a grid that is in a box. A format decodes at least the cells that the box
 * reaches, and file.c clips what it gives. */
#ifndef VXSI_IO_PART_H
#define VXSI_IO_PART_H

#include "ops/topology/clip.h"

#include <voxspan/io.h>

/* Once the options are resolved, they have both corners or neither. */
static inline bool vxsi_reads_part(const vxs_read_options *options)
{
    return options && options->min;
}

/* As vxsi_clip_reach, for a grid as its file describes it. */
static inline vxs_status vxsi_part_reach(const vxs_read_options *options, vxs_grid_desc desc,
                                         const vxs_box *scan, vxsi_clip_box *box)
{
    desc.grid_class = options->grid_class ? *options->grid_class : desc.grid_class;
    return vxsi_clip_reach(&desc, scan, options->min, options->max, box);
}

#endif
