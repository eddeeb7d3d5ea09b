#include "frames.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "frame_numbers.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FRAMES = 1000000 };

static const key_choice missing_choices[] = {{.word = "skip"}, {0}};

const key_spec frames_keys[] = {
    {"A-B[xSTEP]", "the frames, whose numbers replace each run of # in file names and numbers",
     .positional = true},
    {"missing", "skip a frame that lacks an input", .type = KEY_CHOICE, .choices = missing_choices},
    {0},
};

/* Moves the cursor past a 32-bit number. */
static bool read_number(const char **cursor, int64_t *number)
{
    const char *start = *cursor;
    char *end = NULL;
    *number = strtoll(start, &end, 10);
    *cursor = end;
    return isdigit((unsigned char)start[*start == '-']) && *number >= INT32_MIN &&
           *number <= INT32_MAX;
}

static bool read_optional_number(const char **cursor, char lead, int64_t *number)
{
    if (**cursor != lead) {
        return true;
    }
    ++*cursor;
    return read_number(cursor, number);
}

bool parse_frame_range(const step *frames, frame_range *range)
{
    const char *text = frames->arguments.values[0].text;
    const char *rest = text;
    *range = (frame_range){.stride = 1, .skips_missing = step_value(frames, "missing")->given};
    bool ok = read_number(&rest, &range->first);
    range->last = range->first;
    if (!(ok && read_optional_number(&rest, '-', &range->last) &&
          read_optional_number(&rest, 'x', &range->stride) && !*rest &&
          range->first <= range->last && range->stride > 0)) {
        return BAD_USAGE("'%s': expected rising frames, as in 7, 1-240 or 1-240x2", text);
    }
    range->count = (range->last - range->first) / range->stride + 1;
    return range->count <= MOST_FRAMES || BAD_USAGE("'%s' is %" PRId64 " frames; the limit is %d",
                                                    text, range->count, MOST_FRAMES);
}

bool next_file(file_walk *walk)
{
    while (walk->next < walk->list->count * MAX_KEYS) {
        walk->step = walk->next / MAX_KEYS;
        walk->key = walk->next++ % MAX_KEYS;
        const arguments *given = &walk->list->steps[walk->step].arguments;
        if (given->values[walk->key].given && given->keys[walk->key].file) {
            walk->role = given->keys[walk->key].file;
            walk->name = given->values[walk->key].text;
            return true;
        }
    }
    return false;
}

/* How much of the name in hand may hold the frame's number. */
static size_t frame_part(const file_walk *walk)
{
    const char *end = strrchr(walk->name, '#');
    if (!end || !walk->list->steps[walk->step].arguments.keys[walk->key].is_numbered) {
        return strlen(walk->name);
    }
    while (end > walk->name && end[-1] == '#') {
        end--;
    }
    return (size_t)(end - walk->name);
}

bool check_outputs_are_numbered(const step_list *pattern)
{
    for (file_walk walk = {.list = pattern}; next_file(&walk);) {
        if (walk.role == FILE_WRITTEN && !memchr(walk.name, '#', frame_part(&walk))) {
            return BAD_USAGE("%s has no # for the frame's number%s, so each frame would replace it",
                             walk.name, strchr(walk.name, '#') ? " before the layer's" : "");
        }
    }
    return true;
}

static char *fill_name(const char *pattern, size_t length, int64_t number)
{
    const size_t longest_number = sizeof "-2147483648";
    size_t room = (strlen(pattern) + 1) * longest_number;
    char *name = allocate(room, 1);
    const char *end = pattern + length;
    for (size_t used = 0; *pattern;) {
        int width = pattern < end ? (int)strspn(pattern, "#") : 0;
        if (width) {
            used += (size_t)snprintf(name + used, room - used, "%0*" PRId64, width, number);
            pattern += width;
        } else {
            name[used++] = *pattern++;
        }
    }
    return name;
}

static bool reads_another_frame(const step *self)
{
    return self->type->load && is_given(self, "frame");
}

static int64_t number_in_name(const step *self)
{
    return reads_another_frame(self) ? (int64_t)floor(step_number(self, "frame")) : self->frame;
}

static bool check_in_frame(step filled, int64_t number)
{
    filled.frame = number;
    console_begin_frame(number);
    bool ok = fill_numbers(&filled) &&
              (filled.type->load || !filled.type->check || filled.type->check(&filled));
    console_end_frame(!ok);
    return ok;
}

bool check_numbers(const step_list *pattern, const frame_range *range)
{
    bool ok = true;
    for (const step *next = pattern->steps; ok && next < pattern->steps + pattern->count; next++) {
        const key_spec *key = varying_key(next);
        console_set_subject(next->type->name);
        if (!range && key) {
            return BAD_USAGE("%s: # stands for a frame's number only with --frames", key->name);
        }
        if (reads_another_frame(next) && !(range && strchr(step_path(next), '#'))) {
            return BAD_USAGE("frame= needs --frames, and a # in the file's name");
        }
        for (int64_t i = 0; ok && key && i < range->count; i++) {
            ok = check_in_frame(*next, range->first + i * range->stride);
        }
    }
    return ok;
}

step_list fill_frame(const step_list *pattern, int64_t number)
{
    step_list frame = {allocate(pattern->count, sizeof *frame.steps), pattern->count};
    for (size_t i = 0; i < frame.count; i++) {
        frame.steps[i] = pattern->steps[i];
        frame.steps[i].frame = number;
        (void)fill_numbers(&frame.steps[i]);
    }
    for (file_walk walk = {.list = pattern}; next_file(&walk);) {
        frame.steps[walk.step].arguments.values[walk.key].text =
            fill_name(walk.name, frame_part(&walk), number_in_name(&frame.steps[walk.step]));
    }
    return frame;
}

void release_frame(step_list *frame)
{
    for (file_walk walk = {.list = frame}; next_file(&walk);) {
        free((char *)walk.name);
    }
    free(frame->steps);
    *frame = (step_list){0};
}

static bool is_written_before(const file_walk *input)
{
    for (file_walk walk = {.list = input->list}; next_file(&walk) && walk.step < input->step;) {
        if (walk.role == FILE_WRITTEN && strcmp(walk.name, input->name) == 0) {
            return true;
        }
    }
    return false;
}

const char *missing_input(const step_list *pattern, const step_list *frame)
{
    for (file_walk walk = {.list = frame}; next_file(&walk);) {
        if (walk.role == FILE_READ &&
            strchr(pattern->steps[walk.step].arguments.values[walk.key].text, '#') &&
            access(walk.name, F_OK) != 0 && errno == ENOENT && !is_written_before(&walk)) {
            return walk.name;
        }
    }
    return NULL;
}

static struct stat state_of(const char *path)
{
    struct stat state;
    return stat(path, &state) == 0 ? state : (struct stat){0};
}

input_states look_at_inputs(const step_list *frame)
{
    size_t count = 0;
    for (file_walk walk = {.list = frame}; next_file(&walk);) {
        count++;
    }
    input_states inputs = {.states = allocate(count, sizeof *inputs.states)};
    struct stat *state = inputs.states;
    for (file_walk walk = {.list = frame}; next_file(&walk);) {
        if (walk.role == FILE_READ) {
            *state++ = state_of(walk.name);
            inputs.has_stream |= is_input_stream(walk.name);
        }
    }
    return inputs;
}

static bool is_unchanged(struct stat now, const struct stat *before)
{
    return now.st_dev == before->st_dev && now.st_ino == before->st_ino &&
           now.st_size == before->st_size && now.st_ctim.tv_sec == before->st_ctim.tv_sec &&
           now.st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

bool inputs_are_unchanged(const step_list *frame, const input_states *before)
{
    const struct stat *state = before->states;
    for (file_walk walk = {.list = frame}; next_file(&walk);) {
        if (walk.role == FILE_READ && !is_unchanged(state_of(walk.name), state++)) {
            return false;
        }
    }
    return true;
}
