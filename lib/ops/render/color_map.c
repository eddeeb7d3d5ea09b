#include "ops/render/color_map.h"

#include "ops/render/pixels.h"

enum { STOPS = 9 };

/* The first rises steadily in lightness, and the second falls from its middle, so both read right
 * in grey and to colour-blind eyes. */
static const uint32_t rising[STOPS] = {0x1c1140, 0x38287c, 0x33509b, 0x26779f, 0x229a94,
                                       0x4bb877, 0x96cf55, 0xdce04e, 0xfff6ad};
static const uint32_t parting[STOPS] = {0x16407c, 0x2a6db0, 0x62a0d0, 0xb0d0e6, 0xffffff,
                                        0xfbd5a8, 0xf2a65e, 0xdc752a, 0xa84a12};

/* Mixing square roots gives steps that look even. */
static float blend(float a, float b, float share)
{
    float root = sqrtf(a) + share * (sqrtf(b) - sqrtf(a));
    return root * root;
}

void vxsi_color_map_fill(vxsi_color_map *map, bool diverging, double low, double high)
{
    const uint32_t *stops = diverging ? parting : rising;
    const int apart = VXSI_COLOR_STEPS / (STOPS - 1);
    *map = (vxsi_color_map){.diverging = diverging, .low = low, .high = high};
    for (int step = 0; step <= VXSI_COLOR_STEPS; step++) {
        vxsi_rgb a = vxsi_rgb_from_hex(stops[step / apart]);
        vxsi_rgb b = vxsi_rgb_from_hex(stops[(step + apart - 1) / apart]);
        float share = (float)(step % apart) / (float)apart;
        map->colors[step] =
            (vxsi_rgb){blend(a.r, b.r, share), blend(a.g, b.g, share), blend(a.b, b.b, share)};
    }
}

vxsi_rgb vxsi_color_of_value(const vxsi_color_map *map, float value)
{
    if (isnan(value)) {
        return (vxsi_rgb){1, 0, 1};
    }
    double share = ((double)value - map->low) / (map->high - map->low);
    if (map->diverging && map->low < 0 && map->high > 0) {
        share = 0.5 + 0.5 * (double)value / (value < 0 ? -map->low : map->high);
    }
    return map->colors[lrint(VXSI_COLOR_STEPS * fmin(fmax(share, 0), 1))];
}

vxsi_rgb vxsi_color_of_device(uint32_t device)
{
    float hue = 3.9F + 2.39996F * (float)device; /* the golden angle */
    float roots[3];
    for (int i = 0; i < 3; i++) {
        roots[i] = 0.58F + 0.36F * cosf(hue - 2.0944F * (float)i);
    }
    return (vxsi_rgb){roots[0] * roots[0], roots[1] * roots[1], roots[2] * roots[2]};
}
