#include "pipeline.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "kinds.h"

typedef struct step_list {
    const step *steps;
    size_t count;
} step_list;

/* Follows the stack with the kinds that each item may have. */
static bool check_kinds_and_keys(const step *steps, size_t count)
{
    uint32_t *stack = allocate(count, sizeof *stack);
    size_t depth = 0;
    bool ok = true;
    for (const step *next = steps; ok && next < steps + count; next++) {
        console_set_subject(next->type->name);
        depth -= step_inputs(next->type);
        ok = (!next->type->check || next->type->check(next)) && follow_kinds(next, &stack[depth++]);
    }
    free(stack);
    return ok;
}

static bool check_steps(step *steps, size_t count)
{
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        size_t inputs = step_inputs(steps[i].type);
        console_set_subject(steps[i].type->name);
        if (!arguments_complete(&steps[i].arguments)) {
            return false;
        }
        if (depth < inputs) {
            return BAD_USAGE("it needs %s on the stack, which holds %s; add -i FILE or a shape",
                             inputs == 1 ? "an item" : "two items", depth ? "one" : "none");
        }
        depth = depth - inputs + 1;
    }
    return check_kinds_and_keys(steps, count);
}

static item_estimate both(const item_estimate *a, const item_estimate *b)
{
    return (item_estimate){.leaves = a->leaves + b->leaves,
                           .voxel_size = b->voxel_size,
                           .has_level_set = a->has_level_set || b->has_level_set,
                           .elements = a->elements + b->elements,
                           .area = a->area + b->area,
                           .extent = fmax(a->extent, b->extent),
                           .path = a->elements > b->elements ? a->path : b->path};
}

/* Follows the stack with an estimate in place of each item. */
static double estimate_core_seconds(const void *work)
{
    const step_list *list = work;
    item_estimate *stack = allocate(list->count, sizeof *stack);
    size_t depth = 0;
    double microseconds = 0;
    for (const step *next = list->steps; next < list->steps + list->count; next++) {
        const step_type *type = next->type;
        item_estimate input = {0};
        for (size_t i = 0; i < step_inputs(type); i++) {
            input = both(&input, &stack[--depth]);
        }
        item_estimate result = input;
        if (type->predict) {
            type->predict(next, &result);
        }
        stack[depth++] = result;
        microseconds += fmax(input.leaves, result.leaves) * type->leaf_microseconds *
                        (type->passes ? type->passes(next, &input) : 1);
        microseconds += input.elements * type->element_microseconds;
    }
    free(stack);
    return microseconds / 1e6;
}

static bool run_steps(vxs_device_mesh *device_mesh, step *steps, size_t count)
{
    item *stack = allocate(count, sizeof *stack);
    size_t depth = 0;
    bool ok = true;
    for (step *next = steps; ok && next < steps + count; next++) {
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

bool pipeline_run(const arguments *globals, step *steps, size_t count)
{
    vxs_device_mesh *device_mesh = NULL;
    bool ok = check_steps(steps, count) && start_devices(globals, estimate_core_seconds,
                                                         &(step_list){steps, count}, &device_mesh);
    if (ok && !steps[count - 1].type->report) {
        print_message(MESSAGE_WARNING, "no -o or report follows %s, so its result is not kept",
                      steps[count - 1].type->name);
    }
    ok = ok && run_steps(device_mesh, steps, count);
    vxs_device_mesh_release(device_mesh);
    return ok;
}
