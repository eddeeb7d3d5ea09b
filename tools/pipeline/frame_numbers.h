/* Numbers that follow the frame's, such as azimuth=#*3+90 or center=#/24,0,1vx. */
#ifndef TOOLS_PIPELINE_FRAME_NUMBERS_H
#define TOOLS_PIPELINE_FRAME_NUMBERS_H

#include "step.h"

/* The first of the step's keys whose value varies, or NULL. */
const key_spec *varying_key(const step *self);

/* Gives such keys their values in the step's frame. Fails as bad usage. */
bool fill_numbers(step *self);

#endif
