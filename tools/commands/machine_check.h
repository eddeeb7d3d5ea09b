/* `devices --check`: every link, and one job on the first device and on all of them. */
#ifndef TOOLS_COMMANDS_MACHINE_CHECK_H
#define TOOLS_COMMANDS_MACHINE_CHECK_H

#include "../common/devices.h"
#include "../common/json.h"

typedef struct checked_link {
    uint32_t from, to;
    vxs_link_info info;
} checked_link;

typedef struct machine_check {
    checked_link *links; /* to be freed */
    size_t link_count;
    int32_t radius;
    double one_ms, all_ms;
    bool same_bytes;
} machine_check;

/* Fails only if the check cannot be made. A radius of 0 is chosen to suit the devices. */
bool check_machine(vxs_device_mesh *all, const device_choice *choice, int32_t radius,
                   machine_check *check);

void print_machine_check(const machine_check *check);
void json_machine_check(json_writer *json, const machine_check *check);

/* Fails if any data was wrong. */
bool judge_machine(const machine_check *check);

#endif
