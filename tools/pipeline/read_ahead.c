#include "read_ahead.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "frames.h"

#include <pthread.h>

struct prefetched_input {
    const step *reading;
    struct stat file; /* as it was beforehand */
    bool is_whole;
    item held;
    held_warnings warnings;
};

struct read_ahead {
    pthread_t thread;
    bool is_running;
    atomic_bool abandoned;
    size_t count;
    prefetched_input *inputs;
};

static const char *path_of(const step *reading)
{
    return reading->arguments.values[0].text;
}

static void *read_inputs(void *context)
{
    read_ahead *reader = context;
    cancel_thread_on(&reader->abandoned);
    for (prefetched_input *next = reader->inputs; next < reader->inputs + reader->count; next++) {
        console_hold(&next->warnings);
        next->is_whole = not_interrupted() && next->reading->type->load(next->reading, &next->held);
        if (!next->is_whole) {
            item_clear(&next->held);
        }
    }
    return NULL;
}

read_ahead *read_ahead_start(step_list *later, const step_list *present, vxs_device_mesh *staging,
                             vxs_device_mesh *device_mesh)
{
    read_ahead *reader = allocate(1, sizeof *reader);
    reader->inputs = allocate(later->count, sizeof *reader->inputs);
    for (step *next = later->steps; next < later->steps + later->count; next++) {
        prefetched_input *input = &reader->inputs[reader->count];
        const step_list earlier = {later->steps, (size_t)(next - later->steps)};
        if (next->type->load && stat(path_of(next), &input->file) == 0 &&
            !frame_writes(present, &input->file) && !frame_writes(&earlier, &input->file)) {
            next->device_mesh = file_kinds(path_of(next)) & VXS_HOLDS_GRIDS ? staging : device_mesh;
            next->prefetched = input;
            input->reading = next;
            reader->count++;
        }
    }
    /* Without the thread, each step reads for itself. */
    reader->is_running =
        reader->count && pthread_create(&reader->thread, NULL, read_inputs, reader) == 0;
    return reader;
}

void read_ahead_wait(read_ahead *reader)
{
    if (reader && reader->is_running) {
        pthread_join(reader->thread, NULL);
        reader->is_running = false;
    }
}

void read_ahead_release(read_ahead *reader)
{
    if (!reader) {
        return;
    }
    reader->abandoned = true;
    read_ahead_wait(reader);
    for (size_t i = 0; i < reader->count; i++) {
        item_clear(&reader->inputs[i].held);
        free(reader->inputs[i].warnings.texts);
    }
    free(reader->inputs);
    free(reader);
}

static bool is_unchanged(const char *path, const struct stat *before)
{
    struct stat now;
    return stat(path, &now) == 0 && now.st_dev == before->st_dev && now.st_ino == before->st_ino &&
           now.st_size == before->st_size && now.st_ctim.tv_sec == before->st_ctim.tv_sec &&
           now.st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

bool load_item(const step *self, item *result)
{
    prefetched_input *prefetched = self->prefetched;
    if (!prefetched || !prefetched->is_whole || !is_unchanged(path_of(self), &prefetched->file)) {
        if (prefetched) {
            item_clear(&prefetched->held);
        }
        return self->type->load(self, result);
    }
    print_message(MESSAGE_DETAIL, "%s was read ahead", path_of(self));
    print_held_warnings(&prefetched->warnings);
    *result = prefetched->held;
    prefetched->held = (item){0};
    bool ok = true;
    for (size_t i = 0; ok && i < result->count; i++) {
        vxs_grid *staged = result->grids[i];
        ok = succeeded(vxs_grid_copy(staged, self->device_mesh, NULL, &result->grids[i]));
        vxs_grid_release(staged);
    }
    return ok;
}
