/* The limits on time steps, which fog and level sets share. */
#ifndef VXSI_FIELD_STEPPING_H
#define VXSI_FIELD_STEPPING_H

#include "base/status.h"

#include <math.h>

/* Time steps or iterations in one call. Many more would never finish on a real grid. */
enum { VXSI_MAX_STEPS = 100000 };

/* An order or a cfl of 0 stands for the default. */
static inline vxs_status vxsi_check_stepping(double time, uint32_t order, double cfl)
{
    VXSI_REQUIRE(order <= 3, "the order in time must be 1, 2 or 3, not %u", order);
    VXSI_REQUIRE(cfl >= 0 && cfl <= 1, "cfl must be from 0 to 1, not %g", cfl);
    VXSI_REQUIRE(isfinite(time), "the time must be a finite number");
    return VXS_OK;
}

static inline vxs_status vxsi_fail_too_many_steps(void)
{
    return VXSI_FAIL(VXS_ERROR_RANGE,
                     "at this speed the time would take over %d steps, which is the limit",
                     VXSI_MAX_STEPS);
}

#endif
