/* Ctrl-C during the calls of the public API that Python makes itself. */
#include "native.h"

#include "../../tools/common/devices.h"

#include <string.h>

/* Each poll must wait for the interpreter's lock. */
enum { REPORT_INTERVAL_MS = 50 };

bool vxsp_report(void *poll, double fraction)
{
    static _Thread_local double due_ms;
    if (clock_ms() < due_ms) {
        return true;
    }
    vxsp_poll *ask = NULL;
    memcpy((void *)&ask, (const void *)&poll, sizeof ask);
    bool goes_on = ask(fraction);
    due_ms = goes_on ? clock_ms() + REPORT_INTERVAL_MS : 0;
    return goes_on;
}
