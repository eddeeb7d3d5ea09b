/* The colours of slices. */
#ifndef VXSI_OPS_RENDER_COLOR_MAP_H
#define VXSI_OPS_RENDER_COLOR_MAP_H

#include "ops/render/film_kernels.h"

enum { VXSI_COLOR_STEPS = 256 };

typedef struct vxsi_color_map {
    bool diverging;
    double low, high;
    vxsi_rgb colors[VXSI_COLOR_STEPS + 1];
} vxsi_color_map;

/* A diverging map is white at 0 if that lies between its ends. */
void vxsi_color_map_fill(vxsi_color_map *map, bool diverging, double low, double high);

vxsi_rgb vxsi_color_of_value(const vxsi_color_map *map, float value);

/* Devices with neighbouring numbers get colours that are far apart. */
vxsi_rgb vxsi_color_of_device(uint32_t device);

#endif
