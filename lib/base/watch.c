#include "base/watch.h"

#include <time.h>

enum { POLL_NANOSECONDS = 100000000 };

static _Thread_local vxsi_watch *current;

uint64_t vxsi_coarse_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void vxsi_watch_begin(vxsi_watch *watch, vxs_progress progress)
{
    if (progress.report && !current) {
        *watch = (vxsi_watch){progress, .due = vxsi_coarse_clock() + POLL_NANOSECONDS};
        current = watch;
    }
}

void vxsi_watch_end(vxsi_watch *watch)
{
    current = current == watch ? NULL : current;
}

/* Library calls that the callback makes are not part of the watched one. */
static bool tell(vxsi_watch *watch, double fraction)
{
    current = NULL;
    watch->is_cancelled =
        watch->is_cancelled || !watch->progress.report(watch->progress.user, fraction);
    current = watch;
    watch->fraction = fraction;
    watch->due = watch->is_cancelled ? 0 : vxsi_coarse_clock() + POLL_NANOSECONDS;
    return !watch->is_cancelled;
}

vxs_status vxsi_progress_report(const vxs_progress *progress, double fraction)
{
    if (!progress || !progress->report) {
        return VXS_OK;
    }
    bool is_watched = current && current->progress.report == progress->report &&
                      current->progress.user == progress->user;
    bool goes_on =
        is_watched ? tell(current, fraction) : progress->report(progress->user, fraction);
    return goes_on ? VXS_OK : VXSI_FAIL(VXS_ERROR_CANCELLED, "cancelled");
}

uint64_t vxsi_poll_due(void)
{
    return current ? current->due : UINT64_MAX;
}

vxs_status vxsi_poll(void)
{
    return current && vxsi_coarse_clock() >= current->due
               ? vxsi_progress_report(&current->progress, current->fraction)
               : VXS_OK;
}
