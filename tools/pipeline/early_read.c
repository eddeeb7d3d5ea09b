#include "early_read.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../common/ranks.h"
#include "frames.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

/* With larger files, the pass through host memory costs more than the GPU's start. */
static const double most_bytes = 1 << 30;

struct early_input {
    early_read *reader;
    step reading; /* on the CPU */
    bool is_whole;
    item staged;
    transcript held;
    pthread_t releaser;
    bool has_releaser;
};

struct early_read {
    pthread_t thread;
    bool is_running;
    atomic_bool devices_are_up, is_abandoned;
    uint32_t threads;
    size_t count;
    early_input inputs[];
};

static bool is_abandoned(void *reader)
{
    return ((early_read *)reader)->is_abandoned;
}

/* Each input has a device mesh of its own, which goes with it. */
static void read_input(early_input *input, uint32_t threads)
{
    const vxs_device_mesh_options options = {.struct_size = sizeof options,
                                             .backend = VXS_BACKEND_CPU,
                                             .threads = threads,
                                             .warn = print_library_warning};
    step *reading = &input->reading;
    console_hold(&input->held);
    console_set_subject(reading->type->name);
    input->is_whole = succeeded(vxs_device_mesh_create(&options, &reading->device_mesh)) &&
                      reading->type->load(reading, &input->staged);
    if (!input->is_whole) {
        item_clear(&input->staged);
    }
    vxs_device_mesh_release(reading->device_mesh);
}

static void *read_inputs(void *context)
{
    early_read *reader = context;
    cancel_thread_if(is_abandoned, reader);
    for (size_t i = 0; i < reader->count && (i == 0 || !reader->devices_are_up); i++) {
        read_input(&reader->inputs[i], reader->threads);
    }
    return NULL;
}

/* Those before the first file that is written, which might be one of them. */
static void choose_inputs(step_list *list, early_read *reader)
{
    double bytes = 0;
    for (file_walk walk = {.list = list}; next_file(&walk) && walk.role != FILE_WRITTEN;) {
        step *next = &list->steps[walk.step];
        struct stat file;
        if (next->type->load && !is_input_stream(walk.name) && stat(walk.name, &file) == 0 &&
            bytes + (double)file.st_size <= most_bytes) {
            bytes += (double)file.st_size;
            next->early = &reader->inputs[reader->count++];
            *next->early = (early_input){.reader = reader, .reading = *next};
        }
    }
}

static early_read *start_reading(step_list *list, uint32_t threads)
{
    size_t loads = 0;
    for (size_t i = 0; i < list->count; i++) {
        loads += list->steps[i].type->load != NULL;
    }
    early_read *reader = allocate(1, sizeof *reader + loads * sizeof *reader->inputs);
    /* The start needs a core, and a thread that shares one with it holds up all the others. */
    reader->threads = (uint32_t)fmax(1, (threads ? (int)threads : omp_get_max_threads()) - 1);
    choose_inputs(list, reader);
    reader->is_running =
        reader->count && pthread_create(&reader->thread, NULL, read_inputs, reader) == 0;
    return reader;
}

static void wait_for(early_read *reader)
{
    if (reader->is_running) {
        pthread_join(reader->thread, NULL);
        reader->is_running = false;
    }
}

static void abandon(early_read *reader)
{
    reader->is_abandoned = true;
    wait_for(reader);
    for (early_input *input = reader->inputs; input < reader->inputs + reader->count; input++) {
        if (input->has_releaser) {
            pthread_join(input->releaser, NULL);
        }
        input->is_whole = input->has_releaser = false;
        item_clear(&input->staged);
        transcript_discard(&input->held);
    }
}

bool start_devices_and_read(const device_choice *choice, step_list *list,
                            vxs_device_mesh **device_mesh, early_read **reader)
{
    const vxs_device_mesh_options *options = &choice->options;
    if (options->backend == VXS_BACKEND_CPU || options->max_memory || is_mpi_rank()) {
        return start_chosen_devices(choice, device_mesh);
    }
    *reader = start_reading(list, options->threads);
    bool ok = start_chosen_devices(choice, device_mesh);
    (*reader)->devices_are_up = true;
    if (!ok || describe_devices(*device_mesh).backend == VXS_BACKEND_CPU) {
        abandon(*reader);
    }
    return ok;
}

void early_read_release(early_read *reader)
{
    if (reader) {
        abandon(reader);
        free(reader);
    }
}

static void *release_staged(void *staged)
{
    item_clear(staged);
    return NULL;
}

bool load_item(const step *self, item *result)
{
    early_input *input = self->early;
    if (!input || input->reading.frame != self->frame) {
        return self->type->load(self, result);
    }
    wait_for(input->reader);
    if (!input->is_whole) {
        return self->type->load(self, result);
    }
    input->is_whole = false;
    print_message(MESSAGE_DETAIL, "%s was read while the devices started", step_path(self));
    bool ok =
        transcript_print(&input->held) && item_copy_onto(result, &input->staged, self->device_mesh);
    /* Giving the pages back takes a while. */
    input->has_releaser =
        pthread_create(&input->releaser, NULL, release_staged, &input->staged) == 0;
    return ok;
}
