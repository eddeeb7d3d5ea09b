#include "device/launch.h"

#include "base/watch.h"
#include "device/ghosts.h"

#include <string.h>

/* A span touches its runs, its ghosts and their map. Arguments hold at most 4 KiB of spans. */
enum { MAX_USES = VXSI_MAX_BINDINGS + 4096 / sizeof(vxsi_span) * (VXSI_SPAN_RUNS + 2) };

/* The pieces that a launch touches on one device. */
typedef struct uses {
    size_t count;
    vxsi_piece *pieces[MAX_USES];
    vxsi_access accesses[MAX_USES];
} uses;

static void check_usable(vxsi_launch *launch, const vxs_array *array)
{
    if (array && array->refusal) {
        launch->status = VXSI_FAIL(VXS_ERROR_ARGUMENT, "%s", array->refusal);
    }
}

static void declare(vxsi_launch *launch, vxsi_binding binding)
{
    check_usable(launch, binding.array);
    if (launch->binding_count < VXSI_MAX_BINDINGS) {
        launch->bindings[launch->binding_count++] = binding;
    } else {
        launch->status = VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "a launch declares too many arrays");
    }
}

void vxsi_reads(vxsi_launch *launch, void *member, const vxs_array *array)
{
    declare(launch, (vxsi_binding){.kind = VXSI_BIND_READ, .member = member, .array = array});
}

void vxsi_writes(vxsi_launch *launch, void *member, vxs_array *array)
{
    declare(launch, (vxsi_binding){.kind = VXSI_BIND_WRITE, .member = member, .array = array});
}

void vxsi_reads_span(vxsi_launch *launch, vxsi_span *member, const vxs_array *array,
                     const vxsi_ghost_plan *ghost_plan)
{
    declare(launch, (vxsi_binding){.kind = VXSI_BIND_SPAN,
                                   .member = member,
                                   .array = array,
                                   .ghost_plan = ghost_plan});
}

void vxsi_reads_all(vxsi_launch *launch, vxsi_span *member, const vxs_array *array)
{
    vxsi_binding_kind kind = launch->devices->all_peers ? VXSI_BIND_SPAN : VXSI_BIND_ALL;
    declare(launch, (vxsi_binding){.kind = kind, .member = member, .array = array});
}

void vxsi_binds_first(vxsi_launch *launch, uint64_t *member, const vxsi_shares *shares)
{
    declare(launch, (vxsi_binding){.kind = VXSI_BIND_FIRST, .member = member, .shares = shares});
}

void vxsi_binds_count(vxsi_launch *launch, uint64_t *member, const vxsi_shares *shares)
{
    declare(launch, (vxsi_binding){.kind = VXSI_BIND_COUNT, .member = member, .shares = shares});
}

static void *use(uses *used, const vxs_array *array, uint32_t device, bool writes)
{
    vxsi_piece *piece = array ? array->pieces[device] : NULL;
    if (!piece) {
        return NULL;
    }
    used->pieces[used->count] = piece;
    used->accesses[used->count++] =
        (vxsi_access){piece->data, vxsi_array_bytes(array, device), writes};
    return piece->data;
}

static void bind_span(const vxsi_binding *binding, const vxs_array *ghosts, uint32_t device,
                      uses *used)
{
    const vxs_array *array = binding->array;
    vxsi_span *span = binding->member;
    vxsi_peer_group group = vxsi_peer_group_of(array->devices, device);
    uint32_t run = 0;
    if (group.first) {
        span->ends[run] = (uint32_t)vxsi_shares_first(&array->shares, group.first);
        span->bases[run++] = NULL;
    }
    for (uint32_t d = group.first; d < group.end; d++) {
        span->ends[run] = (uint32_t)vxsi_shares_first(&array->shares, d + 1);
        span->bases[run++] =
            vxsi_can_read(array->devices, device, d) ? use(used, array, d, false) : NULL;
    }
    for (uint32_t total = (uint32_t)vxsi_array_count(array); run < VXSI_SPAN_RUNS; run++) {
        span->ends[run] = total;
        span->bases[run] = NULL;
    }
    span->own = vxsi_array_data(array, device);
    span->own_count = (uint32_t)vxsi_share(&array->shares, device);
    span->own_first = (uint32_t)vxsi_shares_first(&array->shares, device);
    span->ghosts = use(used, ghosts, device, false);
    span->ghost_map = span->ghosts ? use(used, binding->ghost_plan->map, device, false) : NULL;
}

/* Fills in the arguments for one device. ghosts has an array, or NULL, for each binding. */
static void bind(const vxsi_launch *launch, vxs_array *const *ghosts, uint32_t device, uses *used)
{
    used->count = 0;
    for (uint32_t i = 0; i < launch->binding_count; i++) {
        const vxsi_binding *binding = &launch->bindings[i];
        if (binding->kind == VXSI_BIND_SPAN) {
            bind_span(binding, ghosts ? ghosts[i] : NULL, device, used);
        } else if (binding->kind == VXSI_BIND_ALL) {
            *(vxsi_span *)binding->member =
                (vxsi_span){.own = use(used, ghosts ? ghosts[i] : NULL, device, false),
                            .own_count = (uint32_t)vxsi_array_count(binding->array)};
        } else if (binding->kind == VXSI_BIND_FIRST) {
            *(uint64_t *)binding->member = vxsi_shares_first(binding->shares, device);
        } else if (binding->kind == VXSI_BIND_COUNT) {
            *(uint64_t *)binding->member = vxsi_share(binding->shares, device);
        } else {
            void *data = use(used, binding->array, device, binding->kind == VXSI_BIND_WRITE);
            memcpy(binding->member, &data, sizeof data);
        }
    }
}

static vxs_status order_before(vxs_device_mesh *devices, uint32_t device, const uses *used)
{
    for (size_t i = 0; i < used->count; i++) {
        VXSI_TRY(vxsi_order_before(devices, device, used->pieces[i], used->accesses[i].writes));
    }
    return VXS_OK;
}

static void order_after(vxs_device_mesh *devices, uint32_t device, const uses *used)
{
    vxsi_order_tick(devices, device);
    for (size_t i = 0; i < used->count; i++) {
        vxsi_order_after(devices, device, used->pieces[i], used->accesses[i].writes);
    }
}

/* Adds the listed arrays to what the task declares. */
static vxs_status submit(const vxsi_launch *launch, uint32_t device, vxsi_task task)
{
    VXSI_FREED vxsi_access *accesses = NULL;
    if (launch->listed.count) {
        VXSI_TRY(VXSI_NEW(accesses, task.access_count + launch->listed.count));
        task.accesses = memcpy(accesses, task.accesses, task.access_count * sizeof *accesses);
        for (size_t i = 0; i < launch->listed.count; i++) {
            const vxs_array *array = launch->listed.arrays[i];
            accesses[task.access_count] = (vxsi_access){vxsi_array_data(array, device),
                                                        vxsi_array_bytes(array, device), false};
            task.access_count += array->pieces[device] != NULL;
        }
    }
    return launch->devices->backend->ops->launch(launch->devices->backend, device, &task);
}

static vxs_status queue(vxsi_launch *launch, vxs_array **ghosts)
{
    vxs_device_mesh *devices = launch->devices;
    uses used;
    for (uint32_t i = 0; i < launch->binding_count; i++) {
        const vxsi_binding *binding = &launch->bindings[i];
        if (binding->ghost_plan) {
            VXSI_TRY(vxsi_ghosts_fetch(binding->ghost_plan, binding->array, &ghosts[i]));
        } else if (binding->kind == VXSI_BIND_ALL) {
            VXSI_TRY(vxsi_array_replicate((vxs_array *)binding->array, &ghosts[i]));
        }
    }
    /* All the waits come first: an event recorded after one device's kernel would hold back the
     * next device until that kernel had finished. */
    for (uint32_t d = devices->first_local; d < vxsi_local_end(devices) && devices->local_count > 1;
         d++) {
        if (vxsi_share(&launch->items, d)) {
            bind(launch, ghosts, d, &used);
            VXSI_TRY(order_before(devices, d, &used));
        }
    }
    for (uint32_t d = devices->first_local; d < vxsi_local_end(devices); d++) {
        if (vxsi_share(&launch->items, d)) {
            bind(launch, ghosts, d, &used);
            order_after(devices, d, &used);
            vxsi_task task = {launch->kernel,    launch->args,
                              launch->args_size, vxsi_share(&launch->items, d),
                              used.accesses,     used.count};
            VXSI_TRY(submit(launch, d, task));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_run(vxsi_launch *launch)
{
    for (size_t i = 0; i < launch->listed.count; i++) {
        check_usable(launch, launch->listed.arrays[i]);
    }
    VXSI_TRY(launch->status);
    VXSI_TRY(vxsi_poll());
    vxs_array *ghosts[VXSI_MAX_BINDINGS] = {NULL};
    vxs_status status = queue(launch, ghosts);
    for (uint32_t i = 0; i < launch->binding_count; i++) {
        vxs_array_release(ghosts[i]);
    }
    return status;
}

vxs_status vxsi_launch_prepare_foreign(vxsi_launch *launch, uint32_t device)
{
    VXSI_TRY(launch->status);
    uses used;
    bind(launch, NULL, device, &used);
    return order_before(launch->devices, device, &used);
}

void vxsi_launch_note(const vxsi_launch *launch, uint32_t device)
{
    uses used;
    bind(launch, NULL, device, &used);
    order_after(launch->devices, device, &used);
}
