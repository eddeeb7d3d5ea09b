#include "test.h"

#include <stdio.h>
#include <unistd.h>

bool test_watch(void *watcher, double fraction)
{
    test_watcher *seen = watcher;
    seen->was_misled |= !(fraction >= seen->latest && fraction <= 1) || gettid() != getpid();
    seen->saw_middle |= fraction > 0 && fraction < 1;
    seen->latest = fraction;
    return ++seen->calls != seen->cancel_at;
}

static bool count_down(void *reports_left, double fraction)
{
    CHECK(fraction >= 0 && fraction <= 1);
    return (*(int *)reports_left)-- > 0;
}

vxs_progress test_countdown(int *reports_left)
{
    return (vxs_progress){count_down, reports_left};
}

static bool is_at_start(void *unused, double fraction)
{
    (void)unused;
    return fraction == 0;
}

vxs_progress test_cancel_under_way(void)
{
    return (vxs_progress){is_at_start, NULL};
}

static void keep_warning(void *user, const char *message)
{
    test_warnings *warnings = user;
    warnings->count++;
    snprintf(warnings->latest, sizeof warnings->latest, "%s", message);
}

vxs_device_mesh_options test_listening(vxs_device_mesh_options options, test_warnings *warnings)
{
    options.warn = keep_warning;
    options.user = warnings;
    return options;
}

vxs_device_mesh *test_listening_device_mesh(test_warnings **warnings)
{
    *warnings = test_alloc(1, sizeof **warnings);
    vxs_device_mesh_options options =
        test_listening(SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU), *warnings);
    return test_make_device_mesh(&options);
}
