/* Checking a list of steps, and running it once or once a frame. */
#include "pipeline.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "../common/interrupt.h"
#include "../common/ranks.h"
#include "early_read.h"
#include "frames.h"
#include "gpu_rule.h"
#include "kinds.h"
#include "sequence.h"

#include <string.h>
#include <voxspan/io.h>

static bool check_mpi_file(const step *self, const key_spec *key)
{
    const char *given = step_value(self, key->name)->text;
    return !given || !(key->file == FILE_READ ? is_input_stream : is_output_stream)(given) ||
           BAD_USAGE("%s: with --mpi, standard input and output and pipes are not files", given);
}

static bool check_mpi_steps(const step_list *list)
{
    for (const step *next = list->steps; next < list->steps + list->count; next++) {
        const step_type *type = next->type;
        console_set_subject(type->name);
        for (const key_spec *key = type->keys; key && key->name; key++) {
            if (key->file != NOT_A_FILE && !check_mpi_file(next, key)) {
                return false;
            }
        }
    }
    return true;
}

/* Makes each step's own checks, and follows the stack with the kinds that each item may have. The
 * depths must have been checked. */
static bool check_kinds_and_keys(const step_list *list)
{
    uint32_t *stack = allocate(list->count, sizeof *stack);
    size_t depth = 0;
    bool ok = true, has_written = false;
    for (const step *next = list->steps; ok && next < list->steps + list->count; next++) {
        console_set_subject(next->type->name);
        size_t inputs = step_inputs(next, depth);
        ok = (!next->type->check || next->type->check(next)) &&
             propagate_kinds(next, &stack[depth - inputs], inputs);
        /* What is in a file now says nothing of it once a step has written. */
        if (has_written && next->type->load && file_kinds(INPUT_NAME(next)) == VDB_KINDS) {
            stack[depth] |= MAY_HOLD_CLOUDS;
        }
        has_written = has_written || next->type == find_step_type("-o");
        depth = depth - inputs + step_outputs(next);
    }
    free(stack);
    return ok;
}

static bool check_depths(const step_list *list)
{
    size_t depth = 0;
    for (size_t i = 0; i < list->count; i++) {
        const step *next = &list->steps[i];
        size_t inputs = step_inputs(next, depth);
        console_set_subject(next->type->name);
        if (depth < inputs && inherits_voxel(next)) {
            return BAD_USAGE("voxel= is required, since there is no item below to take it from");
        }
        if (depth < inputs) {
            return BAD_USAGE("it needs %s on the stack, which holds %s; add -i FILE or a shape",
                             inputs == 1 ? "an item" : "two items", depth ? "one" : "none");
        }
        depth = depth - inputs + step_outputs(next);
    }
    return true;
}

static bool reserve_standard_output(const step_list *list)
{
    bool is_taken = false;
    for (file_walk walk = {.list = list}; next_file(&walk);) {
        if (walk.role == FILE_WRITTEN && is_standard_output(walk.name)) {
            console_set_subject(list->steps[walk.step].type->name);
            if (is_taken) {
                return BAD_USAGE("only one file can go to standard output");
            }
            is_taken = true;
            console_divert_results();
        }
    }
    return true;
}

static bool run_steps(vxs_device_mesh *device_mesh, const step_list *list)
{
    item *stack = allocate(list->count, sizeof *stack);
    size_t depth = 0;
    bool ok = true;
    for (step *next = list->steps; ok && next < list->steps + list->count; next++) {
        if (!next->type->load && !await_devices(next->run)) {
            ok = false;
            break;
        }
        stage running = stage_begin(device_mesh, next->type->name);
        next->device_mesh = device_mesh;
        size_t inputs = step_inputs(next, depth);
        ok = stage_end(&running, step_run(next, &stack[depth - inputs], inputs));
        depth = depth - inputs + step_outputs(next);
    }
    ok = ok && succeeded(vxs_device_mesh_synchronize(device_mesh));
    while (depth) {
        item_clear(&stack[--depth]);
    }
    free(stack);
    return ok;
}

static bool check_and_run_steps(vxs_device_mesh *device_mesh, const step_list *list)
{
    return ranks_agree(device_mesh, check_kinds_and_keys(list)) && run_steps(device_mesh, list);
}

typedef struct pipeline {
    const arguments *globals;
    step_list steps;
    vxs_device_mesh *device_mesh;
    early_read *reader;
} pipeline;

static bool check_and_start(pipeline *job, step_list *list, int64_t times)
{
    const step_type *last = list->steps[list->count - 1].type;
    device_choice choice;
    bool ok =
        check_kinds_and_keys(list) && reserve_standard_output(list) &&
        choose_devices(job->globals, steps_need_gpu, &(repeated_steps){list, times}, &choice) &&
        start_devices_and_read(&choice, list, &job->device_mesh, &job->reader);
    if (ok && !last->report && !last->reorders) {
        print_message(MESSAGE_WARNING, "no -o or report follows %s, so its result is not kept",
                      last->name);
    }
    return ok;
}

static bool run_once(pipeline *job)
{
    bool ok = check_numbers(&job->steps, NULL) && check_and_start(job, &job->steps, 1) &&
              run_steps(job->device_mesh, &job->steps);
    early_read_release(job->reader);
    return ok;
}

/* The first frame that would run as things stand, or else the first of all. */
static step_list find_first_frame(const step_list *pattern, const frame_range *range)
{
    for (int64_t number = range->first;
         range->skips_missing && number <= range->last && !is_interrupted();
         number += range->stride) {
        step_list frame = fill_frame(pattern, number);
        if (!missing_input(pattern, &frame)) {
            return frame;
        }
        release_frame(&frame);
    }
    return fill_frame(pattern, range->first);
}

/* The first frame that will run stands for them all in the checks and the choice of devices. */
static bool run_sequence(pipeline *job, const step *frames)
{
    sequence_plan plan = {.pattern = &job->steps,
                          .is_serial = is_mpi_rank() ||
                                       argument(job->globals, "--max-memory")->given ||
                                       argument(job->globals, "--device-memory")->given,
                          .run_steps = check_and_run_steps};
    console_set_subject(frames->type->name);
    if (!parse_frame_range(frames, &plan.range) || !check_outputs_are_numbered(&job->steps) ||
        !check_numbers(&job->steps, &plan.range)) {
        return false;
    }
    step_list first = find_first_frame(&job->steps, &plan.range);
    int64_t times = (plan.range.last - first.steps->frame) / plan.range.stride + 1;
    bool ok = check_and_start(job, &first, times);
    for (size_t i = 0; i < first.count; i++) {
        job->steps.steps[i].early = first.steps[i].early;
    }
    plan.device_mesh = job->device_mesh;
    ok = ok && run_frames(&plan);
    early_read_release(job->reader);
    release_frame(&first);
    return ok;
}

/* --frames may stand anywhere, and has no part in the stack. */
static bool take_out_frames(step_list *list, step *frames)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        step *next = &list->steps[i];
        console_set_subject(next->type->name);
        if (!arguments_complete(&next->arguments)) {
            return false;
        }
        if (next->type->keys != frames_keys) {
            list->steps[kept++] = *next;
        } else if (frames->type) {
            return BAD_USAGE("it is given twice");
        } else {
            *frames = *next;
        }
    }
    list->count = kept;
    return kept || BAD_USAGE("there are no steps to run");
}

bool pipeline_run(const arguments *globals, step *steps, size_t count)
{
    pipeline job = {.globals = globals, .steps = {steps, count}};
    step frames = {0};
    bool ok = (!is_mpi_rank() || check_mpi_steps(&job.steps)) &&
              take_out_frames(&job.steps, &frames) && check_depths(&job.steps) &&
              (frames.type ? run_sequence(&job, &frames) : run_once(&job));
    stop_devices(job.device_mesh);
    return ok;
}
