/* The global options, and the device mesh that they describe. */
#ifndef TOOLS_COMMON_DEVICES_H
#define TOOLS_COMMON_DEVICES_H

#include "arguments.h"

#include <voxspan/device_mesh.h>

extern const key_spec global_keys[];
extern const key_choice backend_choices[];
extern const key_choice placement_choices[];

/* Whether a job is too large for that many CPU cores. */
typedef bool gpu_rule(const void *job, int cores);

/* Only "auto" asks the rule. With NULL it starts the GPUs for any job. */
bool start_devices(const arguments *globals, gpu_rule *needs_gpu, const void *job,
                   vxs_device_mesh **device_mesh);

/* Milliseconds on a clock that never goes back. */
double clock_ms(void);

/* A stretch of work, which --verbose reports with its time and peak memory. */
typedef struct stage {
    vxs_device_mesh *device_mesh;
    double start_ms;
} stage;

/* The name is the subject of messages until the stage ends. */
stage stage_begin(vxs_device_mesh *device_mesh, const char *name);

/* Fails if the work did, or if a signal has come. */
bool stage_end(const stage *begun, bool success);

#endif
