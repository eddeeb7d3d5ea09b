/* Keeping a long call cancellable. While a watch is open on a thread, the call's progress callback
 * is also asked, with its latest fraction, whenever it has heard nothing for a while: before each
 * launch, and on the CPU in the middle of one. */
#ifndef VXSI_BASE_WATCH_H
#define VXSI_BASE_WATCH_H

#include "base/status.h"

typedef struct vxsi_watch {
    vxs_progress progress;
    double fraction;
    uint64_t due; /* by vxsi_coarse_clock */
    bool is_cancelled;
} vxsi_watch;

/* Lasts until the scope ends. Within another call's watch, it leaves that one in charge. */
#define VXSI_WATCH(progress)                                                                       \
    __attribute__((cleanup(vxsi_watch_end))) vxsi_watch vxsi_call_watch;                           \
    vxsi_watch_begin(&vxsi_call_watch, progress)

void vxsi_watch_begin(vxsi_watch *watch, vxs_progress progress);
void vxsi_watch_end(vxsi_watch *watch);

/* Nanoseconds, to within a few milliseconds, and cheap enough for a loop. */
uint64_t vxsi_coarse_clock(void);

/* When vxsi_poll should next be called; UINT64_MAX if no callback is watching. */
uint64_t vxsi_poll_due(void);

/* Asks the callback if that is due, and fails with VXS_ERROR_CANCELLED if it says stop. */
vxs_status vxsi_poll(void);

#endif
