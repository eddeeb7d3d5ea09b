/* A vertex's colour and custom attributes, which glTF holds as floats. */
#ifndef VXSI_IO_GLTF_EXTRAS_H
#define VXSI_IO_GLTF_EXTRAS_H

#include "io/gltf/accessor.h"

#ifdef HAVE_GLTF

/* Gives the soup a column for each that any primitive has, and the scene their width. */
vxs_status vxsi_gltf_list_extras(vxsi_gltf *gltf);

/* A primitive's accessor for each column. One that it lacks has a width of 0. */
typedef struct vxsi_extra_accessors {
    vxsi_accessor accessors[VXSI_GLTF_MOST_EXTRAS];
} vxsi_extra_accessors;

vxs_status vxsi_gltf_open_extras(vxsi_gltf *gltf, const json_t *primitive, uint64_t vertex_count,
                                 vxsi_extra_accessors *extras);

/* Fills in a row of the scene's extras. */
void vxsi_gltf_read_extras(const vxsi_soup *soup, const vxsi_extra_accessors *extras,
                           uint64_t index, float *row);

#endif
#endif
