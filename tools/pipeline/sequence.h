/* Running the frames of a sequence, up to three at once: one is written while the next is processed
 * and a third is read.
 *
 * The result must be that of running them one by one. So a frame prints and writes nothing before
 * its turn, which comes when all earlier frames are done. If by then it has failed, or one of its
 * inputs has changed, its work is thrown away and it runs again. */
#ifndef TOOLS_PIPELINE_SEQUENCE_H
#define TOOLS_PIPELINE_SEQUENCE_H

#include "frames.h"

typedef struct sequence_plan {
    const step_list *pattern;
    frame_range range;
    vxs_device_mesh *device_mesh;
    bool is_serial; /* frames run one at a time, as a memory limit and ranks need */
    bool (*run_steps)(vxs_device_mesh *device_mesh, const step_list *frame);
} sequence_plan;

bool run_frames(const sequence_plan *plan);

/* These take NULL outside a sequence, and fail if the frame is cancelled. */

/* Before any step but reading: waits until the frame before is being written. */
bool await_devices(frame_run *run);

/* Before a file is written. */
bool await_turn(frame_run *run);

#endif
