#include "faults.h"

#include <stdlib.h>

enum { UNSET = 0xA5, MOST_STRUCTS = 4 };

static struct {
    const char *call, *fault;
    /* Trial 0 is sound and counts the chances of a fault. Trial n takes the nth. */
    unsigned number, chances, passed;
    vxs_status expected;
    const char *words;

    void *structs[MOST_STRUCTS];
    size_t struct_count;

    void **handle;
    void (*release)(void *handle);

    bool listens;
    double fraction, cancel_at;
    bool has_cancelled;
} trial;

static bool takes_chance(const char *fault, vxs_status expected, const char *words)
{
    if (++trial.passed != trial.number) {
        return false;
    }
    trial.fault = fault;
    trial.expected = expected;
    trial.words = words;
    return true;
}

bool is_wrong(const char *how)
{
    return takes_chance(how, VXS_ERROR_ARGUMENT, "");
}

bool is_left_out(const char *what)
{
    return takes_chance(what, VXS_OK, "");
}

static bool report(void *user, double fraction)
{
    /* A check may not jump out of the library, so a fault is kept as NaN. */
    bool is_sound = user == &trial && fraction >= fmax(trial.fraction, 0) && fraction <= 1 &&
                    !trial.has_cancelled;
    trial.fraction = is_sound && !isnan(trial.fraction) ? fraction : (double)NAN;
    trial.has_cancelled = fraction >= trial.cancel_at;
    return !trial.has_cancelled;
}

static void listen_to(vxs_progress *progress)
{
    *progress = (vxs_progress){report, &trial};
    trial.listens = true;
    if (takes_chance("it is cancelled at once", VXS_ERROR_CANCELLED, "cancelled")) {
        trial.cancel_at = 0;
    }
    if (takes_chance("it is cancelled at the end", VXS_ERROR_CANCELLED, "cancelled")) {
        trial.cancel_at = 1;
    }
}

void *sized_struct(const void *members, size_t size, unsigned uses)
{
    bool is_null =
        !(uses & IS_KEPT) &&
        takes_chance("a struct is NULL", uses & HAS_DEFAULTS ? VXS_OK : VXS_ERROR_ARGUMENT, "");
    bool is_unset = takes_chance("struct_size is 0", VXS_ERROR_ARGUMENT, "struct_size");
    bool is_shorter = takes_chance("a struct is shorter", VXS_ERROR_ARGUMENT, "recompile");
    bool is_longer = takes_chance("a struct is longer", VXS_ERROR_ARGUMENT, "recompile");
    if (is_null) {
        return NULL;
    }
    size_t room = is_shorter ? sizeof size : is_longer ? size + sizeof size : size;
    size_t stated = is_unset ? 0 : room;
    CHECK(trial.struct_count < MOST_STRUCTS);
    unsigned char *bytes = trial.structs[trial.struct_count++] = calloc(1, room);
    CHECK(bytes);
    memcpy(bytes, members, is_shorter ? sizeof size : size);
    memcpy(bytes, &stated, sizeof stated);
    if (uses & HAS_PROGRESS && !is_shorter) {
        listen_to((vxs_progress *)(bytes + offsetof(vxs_cast_options, progress)));
    }
    return bytes;
}

void *handle_place(void (*release)(void *handle))
{
    if (is_wrong("the place for the handle is NULL")) {
        return NULL;
    }
    trial.handle = test_alloc(1, sizeof(void *));
    trial.release = release;
    return memset(trial.handle, UNSET, sizeof(void *));
}

bool next_trial(const char *call)
{
    bool goes_on = call == trial.call;
    unsigned number = goes_on ? trial.number + 1 : 0;
    unsigned chances = number == 1 ? trial.passed : trial.chances;
    memset(&trial, 0, sizeof trial);
    if (goes_on && number > chances) {
        return false;
    }
    trial.call = call;
    trial.number = number;
    trial.chances = chances;
    trial.fault = "nothing is wrong";
    trial.words = "";
    trial.fraction = -1;
    trial.cancel_at = 2;
    /* So that a failure with no message of its own shows. */
    uint32_t holds = 0;
    (void)vxs_file_format_holds("an.earlier_fault", &holds);
    return true;
}

void judge_trial(vxs_status status)
{
    test_context("trial %u, where %s, of %s", trial.number, trial.fault, trial.call);
    CHECK_ERROR(status, trial.expected, trial.words);
    CHECK(status == VXS_OK || !strstr(vxs_last_error(), "earlier_fault"));
    if (trial.handle) {
        void *handle = NULL;
        memcpy(&handle, trial.handle, sizeof handle);
        CHECK((handle != NULL) == (status == VXS_OK));
        trial.release(handle);
    }
    CHECK(!isnan(trial.fraction));
    if (trial.listens && status == VXS_OK) {
        CHECK_EXACT(trial.fraction, 1);
    }
    for (size_t i = 0; i < trial.struct_count; i++) {
        free(trial.structs[i]);
    }
}
