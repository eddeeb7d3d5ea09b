/* Joining trimeshes. */
#ifndef VXSI_GEOMETRY_JOIN_H
#define VXSI_GEOMETRY_JOIN_H

#include "geometry/attributes.h"

/* The parts that have vertices, and what they become. */
typedef struct vxsi_joining {
    const vxs_trimesh **parts;
    size_t count;
    vxs_trimesh *whole;
} vxsi_joining;

/* Copies all of one segmented array into another, from that element on. */
vxs_status vxsi_put_part(vxs_array *whole, uint64_t first, const vxs_array *part);

/* Gives the whole every attribute that any part has. */
vxs_status vxsi_join_attributes(const vxsi_joining *job);

#endif
