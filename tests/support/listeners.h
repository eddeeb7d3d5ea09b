/* Callbacks for the library's progress and warnings. */
#ifndef TEST_SUPPORT_LISTENERS_H
#define TEST_SUPPORT_LISTENERS_H

#include <voxspan/device_mesh.h>

/* What test_watch has seen. It cancels at call number cancel_at. */
typedef struct test_watcher {
    size_t cancel_at; /* 0: never */
    size_t calls;
    double latest;
    bool was_misled; /* a fraction went back or past 1, or came on another thread */
    bool saw_middle;
} test_watcher;
bool test_watch(void *watcher, double fraction);

/* Progress that cancels once it has been reported as many times as the counter says. */
vxs_progress test_countdown(int *reports_left);

/* Progress that cancels at the first fraction above 0. */
vxs_progress test_cancel_under_way(void);

/* The library's clock moves on by this much whenever it is read. A case starts with it stopped. */
void test_set_clock_tick(uint64_t tick_milliseconds);

typedef struct test_warnings {
    int count;
    char latest[512];
} test_warnings;

/* The options, with their warnings kept there. */
vxs_device_mesh_options test_listening(vxs_device_mesh_options options, test_warnings *warnings);

/* A device mesh on the CPU, whose warnings are kept until the end of the case. */
vxs_device_mesh *test_listening_device_mesh(test_warnings **warnings);

#endif
