/* Points the library at the simulated driver and NCCL, or back at the real ones. */
#ifndef TEST_SIM_HARNESS_H
#define TEST_SIM_HARNESS_H

#include "control.h"

/* Device meshes made from now on are on that machine. Ends the case unless the simulator loads, so
 * call it before making any that could use managed memory. */
const sim_control *test_simulator_start(const char *settings);

/* Fails on any broken contract and, with at_end, on any leak. */
void test_simulator_check(bool at_end);

void test_use_real_driver(void);

#endif
