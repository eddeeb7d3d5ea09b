/* Running a step for Python. What it would print is held, and handed back with its result. */
#include "native.h"

#include "../../tools/common/allocate.h"
#include "../../tools/common/console.h"
#include "../../tools/common/devices.h"
#include "../../tools/common/interrupt.h"
#include "../../tools/common/json.h"
#include "../../tools/pipeline/step.h"

#include <locale.h>
#include <string.h>

/* Each poll must wait for the interpreter's lock. */
enum { POLL_INTERVAL_MS = 50 };

typedef struct call {
    transcript said;
    locale_t callers_locale;
    vxsp_poll *poll;
    bool is_eager, is_cancelled;
    double due_ms, reported;
} call;

static bool must_stop(void *context);

/* Names are UTF-8 and numbers have decimal points, whatever locale the program has set. */
static locale_t own_locale;

__attribute__((constructor)) static void make_locale(void)
{
    own_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static void enter(call *self)
{
    self->callers_locale = uselocale(own_locale);
    console_hold(&self->said);
    cancel_thread_if(self->poll ? must_stop : NULL, self);
}

static void leave(const call *self)
{
    cancel_thread_if(NULL, NULL);
    console_hold(NULL);
    uselocale(self->callers_locale);
}

/* The poll runs the user's code, which may itself run steps. A step may make several calls of the
 * library, each from 0 to 1, but its fraction never falls. */
static bool must_stop(void *context)
{
    call *self = context;
    double fraction = fmax(thread_progress(), self->reported);
    if (!self->is_cancelled &&
        ((self->is_eager && fraction > self->reported) || clock_ms() > self->due_ms)) {
        leave(self);
        self->is_cancelled = !self->poll(fraction);
        enter(self);
        self->reported = fraction;
        self->due_ms = clock_ms() + POLL_INTERVAL_MS;
    }
    return self->is_cancelled;
}

static void begin(call *self)
{
    self->due_ms = clock_ms() + POLL_INTERVAL_MS;
    enter(self);
}

static vxsp_result *end(call *self, bool ok, vxsp_result *result)
{
    leave(self);
    vxs_status cause = self->is_cancelled ? VXS_ERROR_CANCELLED : self->said.status;
    result->status = ok ? VXS_OK : cause != VXS_OK ? cause : VXS_ERROR_ARGUMENT;
    if (self->said.first) {
        result->lines = transcript_take(&self->said, &result->lines_size);
    }
    return result;
}

static vxsp_result *classify(vxsp_result *result)
{
    const item *held = &result->held;
    result->count = held->count + held->cloud_count;
    result->kind = VXSP_COLLECTION;
    if (held->trimesh || (result->count == 1 && !held->count)) {
        result->kind = VXSP_TRIMESH;
        result->handle = held->trimesh ? held->trimesh : held->clouds[0].points;
    } else if (result->count == 1) {
        result->kind = VXSP_GRID;
        result->handle = held->grids[0];
    }
    return result;
}

static const char *next_word(const char *word)
{
    return word + strlen(word) + 1;
}

static bool parse_step(const char *word, const char *limit, step *self)
{
    if (!find_step_type(word) || !step_begin(self, word, NULL)) {
        return BAD_USAGE("unknown step '%s'", word);
    }
    const key_spec *keys = self->type->keys;
    self->arguments.may_vary = false;
    bool ok = true;
    for (bool is_first = true; ok && (word = next_word(word)) < limit; is_first = false) {
        ok = is_first && keys && keys->positional ? arguments_set(&self->arguments, keys, word)
                                                  : arguments_take_pair(&self->arguments, word);
    }
    return ok && arguments_complete(&self->arguments);
}

static bool run_step(const step *self, const vxsp_result *const *inputs, size_t count,
                     vxsp_result *result)
{
    if (step_inputs(self, count) != count) {
        return inherits_voxel(self)
                   ? BAD_USAGE("voxel= is required")
                   : BAD_USAGE("it takes %zu items, not %zu", step_inputs(self, count), count);
    }
    item *stack = allocate(count + 1, sizeof *stack);
    bool ok = !self->type->check || self->type->check(self);
    for (size_t i = 0; ok && i < count; i++) {
        ok = item_copy(&stack[i], &inputs[i]->held);
    }
    ok = ok && step_run(self, stack, count);
    if (ok && !self->type->report) {
        result->held = stack[0];
        stack[0] = (item){0};
        classify(result);
    }
    for (size_t i = 0; i <= count; i++) {
        item_clear(&stack[i]);
    }
    free(stack);
    return ok;
}

vxsp_result *vxsp_run(vxs_device_mesh *device_mesh, const char *words, size_t size,
                      const vxsp_result *const *inputs, size_t count, const vxs_grid *field,
                      vxsp_poll *poll, bool is_eager)
{
    vxsp_result *result = allocate(1, sizeof *result);
    call self = {.poll = poll, .is_eager = is_eager};
    step parsed;
    begin(&self);
    bool ok = parse_step(words, words + size, &parsed);
    parsed.device_mesh = device_mesh;
    parsed.given_field = field;
    ok = ok && run_step(&parsed, inputs, count, result);
    /* Other ranks must learn of a failure, or they would wait for this one. */
    vxs_status agreed = vxs_device_mesh_agree(device_mesh, ok ? VXS_OK : VXS_ERROR_CANCELLED);
    return end(&self, ok && succeeded(agreed), result);
}

static bool report_devices(const vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = describe_devices(device_mesh);
    vxs_device_info first = {.struct_size = sizeof first, .name = ""};
    bool ok = succeeded(vxs_device_mesh_describe_device(device_mesh, 0, &first));
    json_writer json;
    json_start(&json);
    json_open_object(&json, NULL);
    json_string(&json, "backend", choice_word(backend_choices, (int)info.backend));
    json_string(&json, "name", first.name);
    json_count(&json, "count", info.device_count);
    json_count(&json, "threads", info.threads);
    json_close_object(&json);
    return json_print(&json, ok);
}

vxsp_result *vxsp_start(const char *words, size_t size, const vxs_transport *transport)
{
    vxsp_result *result = allocate(1, sizeof *result);
    call self = {0};
    arguments globals = {.keys = global_keys};
    device_choice choice;
    vxs_device_mesh *started = NULL;
    bool ok = true;
    begin(&self);
    for (const char *word = words; ok && word < words + size; word = next_word(word)) {
        const key_spec *key = find_key(global_keys, word);
        ok = key && key->type == KEY_FLAG ? arguments_set(&globals, key, "")
                                          : arguments_take_pair(&globals, word);
    }
    ok = ok && arguments_complete(&globals) && choose_devices(&globals, NULL, NULL, &choice) &&
         succeeded(transport ? vxs_device_mesh_create_across(transport, &choice.options, &started)
                             : vxs_device_mesh_create(&choice.options, &started));
    result->kind = ok ? VXSP_DEVICES : VXSP_NOTHING;
    result->handle = started;
    return end(&self, ok && report_devices(started), result);
}

vxsp_result *vxsp_copy(const vxsp_result *source, vxs_device_mesh *device_mesh)
{
    vxsp_result *result = allocate(1, sizeof *result);
    call self = {0};
    begin(&self);
    bool ok = item_copy_onto(&result->held, &source->held, device_mesh);
    return end(&self, ok, classify(result));
}

vxsp_result *vxsp_hold(vxs_grid *grid, vxs_trimesh *trimesh)
{
    vxsp_result *result = allocate(1, sizeof *result);
    result->held.trimesh = trimesh;
    if (grid) {
        item_append(&result->held, grid);
    }
    return classify(result);
}

vxsp_result *vxsp_part(const vxsp_result *whole, size_t position)
{
    const item *held = &whole->held;
    return position < held->count
               ? vxsp_hold(vxs_grid_retain(held->grids[position]), NULL)
               : vxsp_hold(NULL, vxs_trimesh_retain(held->clouds[position - held->count].points));
}

void vxsp_release(vxsp_result *result)
{
    vxs_device_mesh_release(result->kind == VXSP_DEVICES ? result->handle : NULL);
    item_clear(&result->held);
    free(result->lines);
    free(result);
}
