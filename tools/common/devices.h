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

typedef struct device_choice {
    vxs_device_mesh_options options;
    int gpus[VXS_MAX_DEVICES];
} device_choice;

/* Only "auto" asks the rule. With NULL it starts the GPUs for any job. */
bool choose_devices(const arguments *globals, gpu_rule *needs_gpu, const void *job,
                    device_choice *choice);
bool start_chosen_devices(const device_choice *choice, vxs_device_mesh **device_mesh);

/* Both in one. */
bool start_devices(const arguments *globals, gpu_rule *needs_gpu, const void *job,
                   vxs_device_mesh **device_mesh);

vxs_device_mesh_info describe_devices(const vxs_device_mesh *device_mesh);

/* Ends a command's use of them. A GPU may be left running, for the system to clear away with the
 * process, which spares undoing each mapping in turn. Takes NULL. */
void stop_devices(vxs_device_mesh *device_mesh);
bool gpus_are_left_running(void);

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
