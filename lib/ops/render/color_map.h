/* Colour maps, and the legend that explains one. */
#ifndef VXSI_OPS_RENDER_COLOR_MAP_H
#define VXSI_OPS_RENDER_COLOR_MAP_H

#include "ops/render/render.h"

enum { VXSI_COLOR_STEPS = 256 };

typedef struct vxsi_color_map {
    vxs_colors kind;
    double low, high;
    vxsi_rgb colors[VXSI_COLOR_STEPS + 1];
} vxsi_color_map;

/* color_map.c */

vxs_status vxsi_check_color_range(bool has_range, const double range[2]);

void vxsi_color_map_fill(vxsi_color_map *map, vxs_colors kind, double low, double high);

/* NaN is magenta. */
vxsi_rgb vxsi_color_of_value(const vxsi_color_map *map, float value);

/* legend.c */

/* The rows that a legend takes at the foot of a picture: none, if it would be too small to read. */
uint32_t vxsi_legend_rows(uint32_t width, uint32_t height);

/* Draws it in those rows, below a picture that was rendered with these options. */
void vxsi_draw_legend(const vxsi_color_map *map, const vxs_render_options *options, uint32_t rows,
                      void *pixels);

#endif
