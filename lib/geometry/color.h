/* Colours as light, and as the sRGB levels that bytes and most files hold. */
#ifndef VXSI_GEOMETRY_COLOR_H
#define VXSI_GEOMETRY_COLOR_H

#include "kernel/element.h"
#include "kernel/math.h"

enum { VXSI_ALPHA = 3 };

VXSI_FN double vxsi_light_of_level(double level)
{
    if (!(level > 0.04045) || level == 1 || level > 1e12) {
        return level >= 1 ? level : level / 12.92;
    }
    return vxsi_exp(2.4 * (double)vxsi_log((float)((level + 0.055) / 1.055)));
}

/* From 0 to 1. NaN gives 0. */
VXSI_FN double vxsi_clamp_level(double level)
{
    return vxsi_min_double(vxsi_max_double(level, 0), 1);
}

/* The level is from 0 to 1. */
VXSI_FN double vxsi_level_of_light(double light)
{
    if (!(light > 0.0031308) || light >= 1) {
        return vxsi_clamp_level(12.92 * light);
    }
    return 1.055 * vxsi_exp((double)vxsi_log((float)light) / 2.4) - 0.055;
}

/* One channel of a colour of any type, as light. Alpha is linear in every type. */
VXSI_FN double vxsi_color_light(const void *element, vxs_type type, uint32_t channel)
{
    double number = vxsi_element_number(element, type);
    if (type != VXS_TYPE_UINT8) {
        return number;
    }
    return channel == VXSI_ALPHA ? number / 255 : vxsi_light_of_level(number / 255);
}

/* The same as a level. */
VXSI_FN double vxsi_color_level(const void *element, vxs_type type, uint32_t channel)
{
    double number = vxsi_element_number(element, type);
    if (type == VXS_TYPE_UINT8) {
        return number / 255;
    }
    return channel == VXSI_ALPHA ? vxsi_clamp_level(number) : vxsi_level_of_light(number);
}

#endif
