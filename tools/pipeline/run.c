#include "run.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "kinds.h"

bool check_kinds_and_keys(const step_list *list)
{
    uint32_t *stack = allocate(list->count, sizeof *stack);
    size_t depth = 0;
    bool ok = true;
    for (const step *next = list->steps; ok && next < list->steps + list->count; next++) {
        console_set_subject(next->type->name);
        depth -= step_inputs(next->type);
        ok = (!next->type->check || next->type->check(next)) && follow_kinds(next, &stack[depth++]);
    }
    free(stack);
    return ok;
}

bool check_depths(const step_list *list)
{
    size_t depth = 0;
    for (size_t i = 0; i < list->count; i++) {
        size_t inputs = step_inputs(list->steps[i].type);
        console_set_subject(list->steps[i].type->name);
        if (depth < inputs) {
            return BAD_USAGE("it needs %s on the stack, which holds %s; add -i FILE or a shape",
                             inputs == 1 ? "an item" : "two items", depth ? "one" : "none");
        }
        depth = depth - inputs + 1;
    }
    return true;
}

bool run_steps(vxs_device_mesh *device_mesh, const step_list *list)
{
    item *stack = allocate(list->count, sizeof *stack);
    size_t depth = 0;
    bool ok = true;
    for (step *next = list->steps; ok && next < list->steps + list->count; next++) {
        stage running = stage_begin(device_mesh, next->type->name);
        next->device_mesh = device_mesh;
        depth -= step_inputs(next->type);
        ok = stage_end(&running, step_run(next, &stack[depth++]));
    }
    ok = ok && succeeded(vxs_device_mesh_synchronize(device_mesh));
    while (depth) {
        item_clear(&stack[--depth]);
    }
    free(stack);
    return ok;
}
