/* A thread that decodes the first inputs on the CPU while a GPU starts.
 *
 * It prints nothing. Its warnings are given when the input is taken, and an input that it has not
 * read is read by its step, which reports any fault. */
#ifndef TOOLS_PIPELINE_EARLY_READ_H
#define TOOLS_PIPELINE_EARLY_READ_H

#include "../common/devices.h"
#include "step.h"

typedef struct early_read early_read;

/* Starts the devices. Any step whose input is read meanwhile gets its member `early`. The steps
 * must outlive the reader, which you release even if this fails. */
bool start_devices_and_read(const device_choice *choice, step_list *list,
                            vxs_device_mesh **device_mesh, early_read **reader);

/* Takes NULL. */
void early_read_release(early_read *reader);

/* What a step's load function gives: the item that was read early, if there is one. */
bool load_item(const step *self, item *result);

#endif
