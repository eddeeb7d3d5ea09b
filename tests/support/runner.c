/* Runs each case on each machine, compares their records, and prints TAP. */
#include "listeners.h"
#include "machines.h"
#include "test.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { TEXT_BYTES = 2048, MOST_SKIP_REASONS = 16 };

typedef enum outcome { PASSED, FAILED, SKIPPED } outcome;

/* The fingerprints that a case recorded on the first machine that passed it. */
typedef struct history {
    const char *machine;
    uint64_t *fingerprints;
    size_t count;
} history;

typedef struct deferred {
    struct deferred *earlier;
    void (*release)(void *thing);
    void *thing;
} deferred;

static struct {
    const test_machine *machine;
    vxs_device_mesh *device_mesh;
    const test_case *test;
    history *history;
    size_t records;
    deferred *deferred;
    jmp_buf escape;
    outcome outcome;
    char message[2 * TEXT_BYTES];
    char context[TEXT_BYTES];
    char warnings[TEXT_BYTES];
    size_t reported;
    char *skip_reasons[MOST_SKIP_REASONS];
} current;

static void *must_have(void *memory)
{
    if (!memory) {
        puts("Bail out! The harness is out of memory");
        abort();
    }
    return memory;
}

void test_fail_at(const char *file, int line, const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(current.message, sizeof current.message, "%s:%d: %s", file, line, text);
    current.outcome = FAILED;
    longjmp(current.escape, 1);
}

void test_skip(const char *reason)
{
    snprintf(current.message, sizeof current.message, "%s", reason);
    current.outcome = SKIPPED;
    longjmp(current.escape, 1);
}

void test_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current.context, sizeof current.context, format, arguments);
    va_end(arguments);
}

void test_defer(void (*release)(void *thing), void *thing)
{
    deferred *entry = must_have(malloc(sizeof *entry));
    *entry = (deferred){current.deferred, release, thing};
    current.deferred = entry;
}

void *test_alloc(size_t count, size_t size)
{
    void *memory = must_have(calloc(count ? count : 1, size ? size : 1));
    test_defer(free, memory);
    return memory;
}

bool test_release_latest(void)
{
    if (!current.deferred) {
        return false;
    }
    deferred entry = *current.deferred;
    free(current.deferred);
    current.deferred = entry.earlier;
    entry.release(entry.thing);
    return true;
}

static void release_deferred(void)
{
    while (test_release_latest()) {
    }
}

bool test_is_first_machine(void)
{
    return !current.history->machine;
}

vxs_device_mesh_options test_machine_options(void)
{
    vxs_device_mesh_options options = current.machine->options;
    options.struct_size = sizeof options;
    return options;
}

static void keep_warning(void *user, const char *message)
{
    (void)user;
    if (strstr(message, "memory budget")) {
        return; /* this is about the machine, which is short of memory on purpose */
    }
    size_t length = strlen(current.warnings);
    snprintf(current.warnings + length, sizeof current.warnings - length, "%s\n", message);
}

const char *test_take_warnings(void)
{
    char *copy = memcpy(test_alloc(1, TEXT_BYTES), current.warnings, TEXT_BYTES);
    current.warnings[0] = 0;
    return copy;
}

static uint64_t fingerprint(const unsigned char *bytes, size_t size)
{
    uint64_t hash = test_mix(size);
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = test_mix(hash ^ word);
    }
    for (size_t i = 0; i < size; i++) {
        hash = test_mix(hash ^ bytes[i]);
    }
    return hash;
}

void test_record_bytes_at(const char *file, int line, const char *what, const void *bytes,
                          size_t size)
{
    history *past = current.history;
    size_t position = current.records++;
    uint64_t hash = fingerprint(bytes, size);
    if (test_is_first_machine()) {
        past->count = position + 1;
        past->fingerprints = must_have(reallocarray(past->fingerprints, past->count, sizeof hash));
        past->fingerprints[position] = hash;
    } else if (position >= past->count || past->fingerprints[position] != hash) {
        test_fail_at(file, line, "not the same bits as on %s: %s", past->machine, what);
    }
}

static void attempt(void (*step)(void))
{
    current.outcome = PASSED;
    current.context[0] = 0;
    current.warnings[0] = 0;
    if (!setjmp(current.escape)) {
        step();
    }
    release_deferred();
}

/* Remembers the reason, and says whether an earlier skip had it too. */
static bool repeats_skip(const char *reason)
{
    for (size_t i = 0; i < MOST_SKIP_REASONS; i++) {
        if (!current.skip_reasons[i]) {
            current.skip_reasons[i] = must_have(strdup(reason));
            return false;
        }
        if (strcmp(current.skip_reasons[i], reason) == 0) {
            return true;
        }
    }
    return false;
}

static void print_result(const char *name)
{
    printf("%s %zu - %s [%s]", current.outcome == FAILED ? "not ok" : "ok", ++current.reported,
           name, current.machine->name);
    if (current.outcome == SKIPPED) {
        printf(" # SKIP %s", current.message);
    } else if (current.outcome == FAILED) {
        printf("\n# %s\n# last error: %s", current.message, vxs_last_error());
        if (current.context[0]) {
            printf("\n# context: %s", current.context);
        }
    }
    if (current.outcome == PASSED && current.records && getenv("VOXSPAN_TEST_FINGERPRINTS")) {
        printf("\n# %s:", name);
        for (size_t i = 0; i < current.records; i++) {
            printf(" %016" PRIx64, current.history->fingerprints[i]);
        }
    }
}

/* Each reason to skip counts once in a program, so that a missing GPU does not bury other skips. */
static void report(const char *name)
{
    if (current.outcome == SKIPPED && repeats_skip(current.message)) {
        printf("# also skipped: %s [%s], since %s", name, current.machine->name, current.message);
    } else {
        print_result(name);
    }
    current.records = 0;
    putchar('\n');
    fflush(stdout);
}

static uint64_t used_bytes(void)
{
    return current.device_mesh ? test_describe(current.device_mesh).used_bytes : 0;
}

static void run_case(void)
{
    const char *skip_heavy = getenv("VOXSPAN_TEST_SKIP_HEAVY");
    if (current.test->scope == TEST_HEAVY_MACHINES && skip_heavy && *skip_heavy) {
        test_skip("VOXSPAN_TEST_SKIP_HEAVY is set");
    }
    /* Zero, unless an earlier case has already failed by leaking. */
    uint64_t used_before = used_bytes();
    history *past = current.history;
    current.records = 0;
    test_set_clock_tick(0);
    if (test_is_first_machine()) {
        past->count = 0;
    }
    if (current.device_mesh) {
        current.test->run(current.device_mesh);
        CHECK_OK(vxs_device_mesh_synchronize(current.device_mesh));
    } else {
        current.test->run_plain();
    }
    release_deferred();
    test_context("after the case");
    if (current.machine->after_case) {
        current.machine->after_case(current.machine);
    }
    CHECK_EQUAL(used_bytes(), used_before);
    CHECK_EQUAL(current.records, past->count);
    if (test_is_first_machine()) {
        past->machine = current.machine->name;
    }
}

static void start_machine(void)
{
    vxs_device_mesh_options options = test_machine_options();
    options.warn = keep_warning;
    if (current.machine->set_up) {
        current.machine->set_up(current.machine);
    }
    vxs_status status = vxs_device_mesh_create(&options, &current.device_mesh);
    if (status == VXS_ERROR_UNSUPPORTED && options.backend == VXS_BACKEND_CUDA &&
        !current.machine->simulated) {
        test_skip(vxs_last_error());
    }
    CHECK_OK(status);
    CHECK_EQUAL(used_bytes(), 0);
}

static void check_machine(void)
{
    current.machine->final_check(current.machine);
}

/* The variable, if set, lists shell patterns with commas between them. */
static bool passes_filter(const char *variable, const char *name)
{
    const char *patterns = getenv(variable);
    if (!patterns || !*patterns) {
        return true;
    }
    char *list = must_have(strdup(patterns));
    bool found = false;
    for (char *rest = list; rest && !found;) {
        found = fnmatch(strsep(&rest, ","), name, 0) == 0;
    }
    free(list);
    return found;
}

static const test_machine no_machine = {.name = "plain"};

static bool runs_on(const test_case *test, const test_machine *machine)
{
    bool is_large = test->scope == TEST_LARGE_MACHINES || test->scope == TEST_HEAVY_MACHINES;
    return (test->scope == TEST_NO_MACHINE) == (machine == &no_machine) &&
           (!is_large || machine->runs_large_cases) &&
           passes_filter("VOXSPAN_TEST_MACHINES", machine->name) &&
           passes_filter("VOXSPAN_TEST_CASES", test->name);
}

static void run_machine(const test_machine *machine, const test_case *cases, history *histories,
                        size_t count)
{
    bool needs_start = machine != &no_machine;
    bool is_running = !needs_start;
    current.machine = machine;
    for (size_t i = 0; i < count; i++) {
        if (!runs_on(&cases[i], machine)) {
            continue;
        }
        if (needs_start) {
            attempt(start_machine);
            needs_start = false;
            is_running = current.outcome == PASSED;
        }
        if (!is_running) {
            report("every_case");
            break;
        }
        current.test = &cases[i];
        current.history = &histories[i];
        attempt(run_case);
        report(cases[i].name);
    }
    vxs_device_mesh_release(current.device_mesh);
    current.device_mesh = NULL;
    if (is_running && machine->final_check) {
        attempt(check_machine);
        report("final_check");
    }
}

/* Failures are in the TAP; the exit status is left to tell of crashes and sanitizer reports. */
int test_main(const test_case *cases, size_t count)
{
    history *histories = must_have(calloc(count, sizeof *histories));
    run_machine(&no_machine, cases, histories, count);
    for (size_t i = 0; i < test_machine_count; i++) {
        run_machine(&test_machines[i], cases, histories, count);
    }
    printf("1..%zu%s\n", current.reported, current.reported ? "" : " # SKIP nothing is selected");
    for (size_t i = 0; i < count; i++) {
        free(histories[i].fingerprints);
    }
    free(histories);
    return 0;
}
