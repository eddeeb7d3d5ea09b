/* The library times its polls of a progress callback by the coarse clock. This stands in for that
 * one, so that the number of reports never depends on the machine's speed. */
#include "listeners.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Atomic uint64_t milliseconds, tick;

void test_set_clock_tick(uint64_t tick_milliseconds)
{
    tick = tick_milliseconds;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int clock_gettime(clockid_t which, struct timespec *now)
{
    if (which != CLOCK_MONOTONIC_COARSE) {
        return (int)syscall(SYS_clock_gettime, which, now);
    }
    uint64_t reading = tick ? atomic_fetch_add(&milliseconds, tick) : atomic_load(&milliseconds);
    *now = (struct timespec){(time_t)(reading / 1000), (long)(reading % 1000) * 1000000};
    return 0;
}
