/* The time of an advection. Every device keeps it, and finds each step's length for itself, so the
 * host can queue several steps without waiting. Those past the end change nothing. */
#ifndef VXSI_OPS_LEVELSET_TIMELINE_H
#define VXSI_OPS_LEVELSET_TIMELINE_H

#include "kernel/portable.h"

enum { VXSI_MOST_STAGES = 3 };

typedef enum vxsi_outcome {
    VXSI_STILL_RUNNING,
    VXSI_TIME_IS_UP,
    VXSI_SPEED_NOT_FINITE,
    VXSI_TOO_MANY_STEPS
} vxsi_outcome;

/* It begins as zeros. */
typedef struct vxsi_timeline {
    double elapsed;
    double longest_step; /* the last that was stable */
    uint32_t steps;      /* that moved something */
    uint32_t queued;     /* all so far; see vxsi_tagged_speed */
    vxsi_outcome outcome;
    /* The present step's: */
    uint32_t moves;
    float times[VXSI_MOST_STAGES]; /* for which each stage follows the flow */
    float gain;                    /* from a speed to its weight in reinitialising */
    float surface_limit;
} vxsi_timeline;

/* A speed's bits, above those of any earlier step, so that the maxima need no clearing. A NaN comes
 * out on top. */
VXSI_FN uint64_t vxsi_tagged_speed(const vxsi_timeline *timeline, uint64_t bits)
{
    return (uint64_t)(timeline->queued + 1) << 32 | bits;
}

#endif
