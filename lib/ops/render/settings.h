/* A render's options, checked and with their defaults, and the lights and glow that follow. */
#ifndef VXSI_OPS_RENDER_SETTINGS_H
#define VXSI_OPS_RENDER_SETTINGS_H

#include "ops/render/fog_kernels.h"

#include <voxspan/render.h>

/* Defaults that depend on the grid's values, and those of the camera's place, stay unset. */
vxs_status vxsi_render_settings(const vxs_grid *grid, const vxs_render_options *theirs,
                                vxs_render_options *options);

/* Gives each step of heat its colour and brightness. hottest is a value of the temperature grid. */
void vxsi_color_glow(const vxs_render_options *options, double hottest, vxsi_glow *glow);

#endif
