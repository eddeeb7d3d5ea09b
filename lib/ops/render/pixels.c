/* The caller's pixel formats: linear floats, or bytes in sRGB. */
#include "ops/render/render.h"

#include <inttypes.h>

vxs_status vxsi_check_picture(uint64_t width, uint64_t height, vxs_pixel_format format)
{
    VXSI_REQUIRE(width <= VXS_MAX_IMAGE_SIDE && height <= VXS_MAX_IMAGE_SIDE,
                 "a picture of %" PRIu64 " by %" PRIu64 " pixels is too large: a side may have %d",
                 width, height, VXS_MAX_IMAGE_SIDE);
    VXSI_REQUIRE((unsigned)format <= VXS_PIXEL_LINEAR, "there is no pixel format %d", (int)format);
    return VXS_OK;
}

static float decode(uint32_t byte)
{
    float level = (float)(byte & 0xff) / 255;
    return level <= 0.04045F ? level / 12.92F : powf((level + 0.055F) / 1.055F, 2.4F);
}

static uint8_t encode(float light)
{
    light = vxsi_min(vxsi_max(light, 0), 1);
    float level = light <= 0.0031308F ? 12.92F * light : 1.055F * powf(light, 1 / 2.4F) - 0.055F;
    return (uint8_t)lrintf(255 * level);
}

vxsi_rgb vxsi_rgb_from_hex(uint32_t hex)
{
    return (vxsi_rgb){decode(hex >> 16), decode(hex >> 8), decode(hex)};
}

void vxsi_store_pixel(void *pixels, vxs_pixel_format format, uint64_t pixel, vxsi_rgb color,
                      float alpha)
{
    if (format == VXS_PIXEL_LINEAR) {
        const float floats[4] = {color.r, color.g, color.b, alpha};
        memcpy((char *)pixels + pixel * sizeof floats, floats, sizeof floats);
        return;
    }
    float scale = alpha > 0 ? 1 / alpha : 0;
    const uint8_t bytes[4] = {encode(color.r * scale), encode(color.g * scale),
                              encode(color.b * scale), (uint8_t)lrintf(255 * alpha)};
    memcpy((char *)pixels + pixel * sizeof bytes, bytes, sizeof bytes);
}
