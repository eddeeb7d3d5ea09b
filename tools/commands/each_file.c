#include "each_file.h"

#include "../common/console.h"
#include "../common/devices.h"
#include "../common/interrupt.h"
#include "../pipeline/gpu_rule.h"

int visit_each_file(const command *self, const invocation *call, file_visitor *visit)
{
    vxs_device_mesh *device_mesh = NULL;
    bool started = start_devices(&call->globals, files_need_gpu, call->operands, &device_mesh);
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
