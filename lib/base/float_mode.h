/* Renderers flush denormals and may change the rounding; results must not depend on either. */
#ifndef VXSI_BASE_FLOAT_MODE_H
#define VXSI_BASE_FLOAT_MODE_H

#include <fenv.h>

static inline femode_t vxsi_float_mode_enter(void)
{
    femode_t saved;
    fegetmode(&saved);
    fesetmode(FE_DFL_MODE);
    return saved;
}

static inline void vxsi_float_mode_leave(const femode_t *saved)
{
    fesetmode(saved);
}

/* Sets the standard mode until the end of the scope. */
#define VXSI_STANDARD_FLOAT_MODE                                                                   \
    __attribute__((cleanup(vxsi_float_mode_leave), unused)) femode_t vxsi_saved_mode =             \
        vxsi_float_mode_enter()

#endif
