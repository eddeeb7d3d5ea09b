/* A machine is a named way to make a device mesh. */
#ifndef TEST_SUPPORT_MACHINES_H
#define TEST_SUPPORT_MACHINES_H

#include <voxspan/device_mesh.h>

typedef struct test_machine test_machine;

/* The hooks are optional, and may use the harness's checks and test_skip. */
struct test_machine {
    const char *name;
    vxs_device_mesh_options options; /* the harness sets struct_size */
    bool runs_large_cases;
    const char *simulated; /* settings for the simulated driver, if the GPUs are not real */
    void (*set_up)(const test_machine *machine);      /* before the device mesh is made */
    void (*after_case)(const test_machine *machine);  /* once its handles are released */
    void (*final_check)(const test_machine *machine); /* after it is released */
};

extern const test_machine test_machines[];
extern const size_t test_machine_count;

#endif
