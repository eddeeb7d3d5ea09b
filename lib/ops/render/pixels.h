/* The caller's pixels. */
#ifndef VXSI_OPS_RENDER_PIXELS_H
#define VXSI_OPS_RENDER_PIXELS_H

#include "base/status.h"
#include "ops/render/film_kernels.h"

#include <voxspan/render.h>

vxs_status vxsi_check_picture(uint64_t width, uint64_t height, vxs_pixel_format format);

static inline vxsi_rgb vxsi_rgb_from(const double color[3])
{
    return (vxsi_rgb){(float)color[0], (float)color[1], (float)color[2]};
}

/* The light of a colour that is written as 0xRRGGBB in sRGB. */
vxsi_rgb vxsi_rgb_from_hex(uint32_t hex);

/* Stores a linear colour, which is multiplied by alpha. */
void vxsi_store_pixel(void *pixels, vxs_pixel_format format, uint64_t pixel, vxsi_rgb color,
                      float alpha);

#endif
