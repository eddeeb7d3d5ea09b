/* A thread that decodes a later frame's inputs while the present frame is processed.
 *
 * A device mesh serialises its calls, so grids wait on one of their own, on the CPU. Triangles and
 * points are parsed before any device is needed, and go straight to the one in use.
 *
 * The thread prints nothing. Its warnings are given when the input is taken, and an input that it
 * could not read is read again by its step, which reports the cause. */
#ifndef TOOLS_PIPELINE_READ_AHEAD_H
#define TOOLS_PIPELINE_READ_AHEAD_H

#include "step.h"

typedef struct read_ahead read_ahead;

/* Starts on the inputs of the later frame that no step before them writes. Its steps must outlive
 * the result, and not run until read_ahead_wait. */
read_ahead *read_ahead_start(step_list *later, const step_list *present, vxs_device_mesh *staging,
                             vxs_device_mesh *device_mesh);

/* These two take NULL. Releasing cancels the thread if it is still at work. */
void read_ahead_wait(read_ahead *reader);
void read_ahead_release(read_ahead *reader);

/* What a step's load function gives: the item that was read ahead, unless its file has changed. */
bool load_item(const step *self, item *result);

#endif
