/* The colour maps of slices and of coloured surfaces. */
#include "ops/render/color_map.h"

enum { STOPS = 9 };

/* The first rises steadily in lightness, and the others fall from their middles, so all read right
 * in grey and to colour-blind eyes. */
static const uint32_t sequential_stops[STOPS] = {0x1c1140, 0x38287c, 0x33509b, 0x26779f, 0x229a94,
                                                 0x4bb877, 0x96cf55, 0xdce04e, 0xfff6ad};
static const uint32_t diverging_stops[STOPS] = {0x16407c, 0x2a6db0, 0x62a0d0, 0xb0d0e6, 0xffffff,
                                                0xfbd5a8, 0xf2a65e, 0xdc752a, 0xa84a12};
static const uint32_t warning_stops[STOPS] = {0xb0101c, 0xe0301e, 0xf56a1e, 0xfbb034, 0xfff0b4,
                                              0xd2e2e6, 0xa4c4dc, 0x7ea6cc, 0x5f88b8};

vxs_status vxsi_check_color_range(bool has_range, const double range[2])
{
    VXSI_REQUIRE(!has_range || (isfinite(range[1] - range[0]) && range[0] != range[1]),
                 "a colour map's range needs two different ends, a finite distance apart");
    return VXS_OK;
}

/* Mixing square roots gives steps that look even. */
static float blend(float a, float b, float share)
{
    float root = sqrtf(a) + share * (sqrtf(b) - sqrtf(a));
    return root * root;
}

void vxsi_color_map_fill(vxsi_color_map *map, vxs_colors kind, double low, double high)
{
    const uint32_t *stops = kind == VXS_COLORS_DIVERGING ? diverging_stops
                            : kind == VXS_COLORS_WARNING ? warning_stops
                                                         : sequential_stops;
    const int apart = VXSI_COLOR_STEPS / (STOPS - 1);
    *map = (vxsi_color_map){.kind = kind, .low = low, .high = high};
    for (int step = 0; step <= VXSI_COLOR_STEPS; step++) {
        vxsi_rgb a = vxsi_rgb_from_hex(stops[step / apart]);
        vxsi_rgb b = vxsi_rgb_from_hex(stops[(step + apart - 1) / apart]);
        float share = (float)(step % apart) / (float)apart;
        map->colors[step] =
            (vxsi_rgb){blend(a.r, b.r, share), blend(a.g, b.g, share), blend(a.b, b.b, share)};
    }
}

/* A diverging map is white at 0 if that lies between its ends. */
vxsi_rgb vxsi_color_of_value(const vxsi_color_map *map, float value)
{
    if (isnan(value)) {
        return (vxsi_rgb){1, 0, 1};
    }
    double share = ((double)value - map->low) / (map->high - map->low);
    if (map->kind == VXS_COLORS_DIVERGING && map->low < 0 && map->high > 0) {
        share = 0.5 + 0.5 * (double)value / (value < 0 ? -map->low : map->high);
    }
    return map->colors[lrint(VXSI_COLOR_STEPS * fmin(fmax(share, 0), 1))];
}
