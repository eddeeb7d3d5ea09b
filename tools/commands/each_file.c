#include "each_file.h"

#include "../common/console.h"
#include "../common/devices.h"
#include "../common/interrupt.h"

static double estimate_all(const void *work)
{
    const invocation *call = work;
    double seconds = 0;
    for (size_t i = 0; i < call->count; i++) {
        seconds += estimate_scan_seconds(call->operands[i]);
    }
    return seconds;
}

int visit_each_file(const command *self, const invocation *call, file_visitor *visit)
{
    vxs_device_mesh *device_mesh = NULL;
    bool started = start_devices(&call->globals, estimate_all, call, &device_mesh);
    bool ok = started;
    for (size_t i = 0; started && i < call->count && !is_interrupted(); i++) {
        input_file input;
        console_set_subject(self->name);
        ok = input_open(call->operands[i], &input) && visit(call, &input, device_mesh) && ok;
        input_close(&input);
    }
    vxs_device_mesh_release(device_mesh);
    return exit_status(ok && not_interrupted());
}
