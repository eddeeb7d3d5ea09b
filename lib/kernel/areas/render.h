/* The kernels that make pictures. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_RENDER_H
#define VXSI_KERNEL_AREAS_RENDER_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/render/field.h"
#include "kernel/render/fog.h"
#include "kernel/render/scout.h"
#include "kernel/render/surface.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_render(ITEM, TEAM, LIGHT, STENCIL) \
    /* field.h */ \
    ITEM(flatten_field) ITEM(survey_field) \
    /* scout.h, fog.h, surface.h */ \
    TEAM(scout_tiles) ITEM(trace_fog) ITEM(trace_surface) \
    /* film.h */ \
    ITEM(develop_film) ITEM(denoise_film)
/* clang-format on */

#endif
