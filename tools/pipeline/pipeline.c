/* Checking a list of steps, and running it once or once a frame. */
#include "pipeline.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "../common/interrupt.h"
#include "../common/ranks.h"
#include "frames.h"
#include "gpu_rule.h"
#include "kinds.h"
#include "read_ahead.h"

#include <string.h>
#include <strings.h>
#include <voxspan/io.h>

static bool check_mpi_file(const char *path)
{
    uint32_t holds = 0;
    const char *extension = path ? strrchr(path, '.') : NULL;
    return !extension || strcasecmp(extension, ".vdb") == 0 ||
           vxs_file_format_holds(path, &holds) != VXS_OK || !(holds & VXS_HOLDS_GRIDS) ||
           BAD_USAGE("%s: with --mpi, grids are read and written only as .vdb", path);
}

static bool check_mpi_steps(const step_list *list)
{
    for (const step *next = list->steps; next < list->steps + list->count; next++) {
        const step_type *type = next->type;
        console_set_subject(type->name);
        if (type->no_mpi) {
            return BAD_USAGE("this step does not run with --mpi");
        }
        for (const key_spec *key = type->keys; key && key->name; key++) {
            if (key->file != NOT_A_FILE && !check_mpi_file(step_value(next, key->name)->text)) {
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
    bool ok = true;
    for (const step *next = list->steps; ok && next < list->steps + list->count; next++) {
        console_set_subject(next->type->name);
        depth -= step_inputs(next->type);
        ok = (!next->type->check || next->type->check(next)) &&
             propagate_kinds(next, &stack[depth++]);
    }
    free(stack);
    return ok;
}

static bool check_depths(const step_list *list)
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

static bool run_steps(vxs_device_mesh *device_mesh, const step_list *list)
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

typedef struct sequence {
    step_list pattern;
    frame_range range;
    vxs_device_mesh *device_mesh;
    vxs_device_mesh *staging; /* for grids that are read ahead; NULL: none are */
} sequence;

typedef struct frame {
    int64_t number;
    step_list list; /* empty: there is no such frame */
    read_ahead *reader;
} frame;

static frame make_frame(const sequence *job, int64_t number)
{
    return (frame){.number = number, .list = fill_frame(&job->pattern, number)};
}

static void frame_clear(frame *done)
{
    read_ahead_release(done->reader);
    release_frame(&done->list);
    done->reader = NULL;
}

static const char *reason_to_skip(const sequence *job, const frame *filled)
{
    return job->range.skips_missing ? missing_input(&job->pattern, &filled->list) : NULL;
}

/* The first frame from that number on which would run as things stand. */
static frame find_frame(const sequence *job, int64_t number)
{
    for (; number <= job->range.last && !is_interrupted(); number += job->range.stride) {
        frame filled = make_frame(job, number);
        if (!reason_to_skip(job, &filled)) {
            return filled;
        }
        frame_clear(&filled);
    }
    return (frame){0};
}

/* Starts on the next frame's inputs, unless those of some later frame are in hand already. */
static bool run_frame(const sequence *job, const frame *present, frame *later)
{
    read_ahead_wait(present->reader);
    if (!check_kinds_and_keys(&present->list)) {
        return false;
    }
    if (job->staging && !later->list.count) {
        *later = find_frame(job, present->number + job->range.stride);
        if (later->list.count) {
            later->reader =
                read_ahead_start(&later->list, &present->list, job->staging, job->device_mesh);
        }
    }
    return run_steps(job->device_mesh, &present->list);
}

static frame take_frame(const sequence *job, int64_t number, frame *later)
{
    if (!later->list.count || later->number != number) {
        return make_frame(job, number);
    }
    frame taken = *later;
    *later = (frame){0};
    return taken;
}

static bool run_frames(const sequence *job)
{
    frame later = {0};
    bool ran_any = false;
    bool ok = true;
    for (int64_t number = job->range.first; ok && number <= job->range.last;
         number += job->range.stride) {
        frame present = take_frame(job, number, &later);
        console_begin_frame(number);
        const char *missing = reason_to_skip(job, &present);
        if (missing) {
            print_message(MESSAGE_WARNING, "skipped: there is no %s", missing);
        }
        ok = not_interrupted() && (missing || run_frame(job, &present, &later));
        ran_any = ran_any || !missing;
        console_end_frame(!ok || number + job->range.stride > job->range.last);
        frame_clear(&present);
    }
    frame_clear(&later);
    return ok && (ran_any || FAIL("every frame was skipped"));
}

static bool check_and_start(const arguments *globals, const step_list *list, int64_t times,
                            vxs_device_mesh **device_mesh)
{
    const step_type *last = list->steps[list->count - 1].type;
    bool ok = check_kinds_and_keys(list) &&
              start_devices(globals, steps_need_gpu, &(repeated_steps){list, times}, device_mesh);
    if (ok && !last->report) {
        print_message(MESSAGE_WARNING, "no -o or report follows %s, so its result is not kept",
                      last->name);
    }
    return ok;
}

/* A second frame in memory would be beyond the reach of --max-memory. */
static bool start_staging(const arguments *globals, vxs_device_mesh **staging)
{
    const vxs_device_mesh_options options = {.struct_size = sizeof options,
                                             .backend = VXS_BACKEND_CPU,
                                             .threads =
                                                 (uint32_t)argument(globals, "--threads")->integer,
                                             .warn = print_library_warning};
    return argument(globals, "--max-memory")->given ||
           succeeded(vxs_device_mesh_create(&options, staging));
}

/* The first frame that will run stands for them all in the checks and the choice of devices. */
static bool run_sequence(const arguments *globals, const step *frames, sequence *job)
{
    console_set_subject(frames->type->name);
    if (!parse_frame_range(frames, &job->range) || !check_outputs_are_numbered(&job->pattern)) {
        return false;
    }
    frame first = find_frame(job, job->range.first);
    if (!first.list.count) {
        first = make_frame(job, job->range.first);
    }
    int64_t times = (job->range.last - first.number) / job->range.stride + 1;
    bool ok = check_and_start(globals, &first.list, times, &job->device_mesh);
    frame_clear(&first);
    return ok && start_staging(globals, &job->staging) && run_frames(job);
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
    sequence job = {.pattern = {steps, count}};
    step frames = {0};
    bool ok = (!is_mpi_rank() || check_mpi_steps(&job.pattern)) &&
              take_out_frames(&job.pattern, &frames) && check_depths(&job.pattern) &&
              (frames.type ? run_sequence(globals, &frames, &job)
                           : check_and_start(globals, &job.pattern, 1, &job.device_mesh) &&
                                 run_steps(job.device_mesh, &job.pattern));
    vxs_device_mesh_release(job.staging);
    vxs_device_mesh_release(job.device_mesh);
    return ok;
}
