#include "command.h"
#include "machine_check.h"

#include "../common/console.h"
#include "../common/devices.h"
#include "../common/json.h"
#include "../common/ranks.h"

#include <limits.h>
#include <stdlib.h>

typedef struct device_list {
    vxs_device_mesh_info whole;
    vxs_device_info devices[VXS_MAX_DEVICES];
    const char *backend, *memory, *reductions;
} device_list;

static bool list_devices(vxs_device_mesh *device_mesh, device_list *list)
{
    *list = (device_list){.whole.struct_size = sizeof list->whole};
    bool ok = succeeded(vxs_device_mesh_describe(device_mesh, &list->whole));
    for (uint32_t i = 0; ok && i < list->whole.device_count; i++) {
        list->devices[i].struct_size = sizeof *list->devices;
        ok = succeeded(vxs_device_mesh_describe_device(device_mesh, i, &list->devices[i]));
    }
    list->backend = choice_word(backend_choices, (int)list->whole.backend);
    list->memory = choice_word(placement_choices, (int)list->whole.placement);
    list->reductions = list->whole.reductions == VXS_REDUCTIONS_NCCL ? "nccl" : "copies";
    return ok;
}

static void json_device(json_writer *json, uint32_t id, const vxs_device_info *device)
{
    json_open_object(json, NULL);
    json_count(json, "id", id);
    json_string(json, "name", device->name);
    if (device->gpu < 0) {
        json_null(json, "gpu");
    } else {
        json_integer(json, "gpu", device->gpu);
    }
    json_count(json, "free_bytes", device->free_bytes);
    json_open_array(json, "peers");
    for (uint32_t peer = 0; peer < CHAR_BIT * sizeof device->peers; peer++) {
        if (device->peers >> peer & 1) {
            json_count(json, NULL, device->first_peer + peer);
        }
    }
    json_close_array(json);
    json_close_object(json);
}

static bool print_json(const device_list *list, const machine_check *check)
{
    json_writer json;
    json_start(&json);
    json_open_object(&json, NULL);
    json_string(&json, "backend", list->backend);
    json_count(&json, "page_bytes", list->whole.page_bytes);
    json_string(&json, "memory", list->memory);
    json_string(&json, "reductions", list->reductions);
    json_count(&json, "threads", list->whole.threads);
    json_open_array(&json, "devices");
    for (uint32_t i = 0; i < list->whole.device_count; i++) {
        json_device(&json, i, &list->devices[i]);
    }
    json_close_array(&json);
    if (check) {
        json_machine_check(&json, check);
    }
    json_close_object(&json);
    return json_print(&json, true);
}

static bool print_text(const device_list *list, const machine_check *check)
{
    print_line("backend %s, pages of %s, memory %s, reductions by %s, CPU threads %u",
               list->backend, bytes_text(list->whole.page_bytes).text, list->memory,
               list->reductions, list->whole.threads);
    for (uint32_t i = 0; i < list->whole.device_count; i++) {
        const vxs_device_info *device = &list->devices[i];
        short_text peers = {""};
        for (uint32_t peer = 0; peer < CHAR_BIT * sizeof device->peers; peer++) {
            if (device->peers >> peer & 1) {
                short_append(&peers, " %u", device->first_peer + peer);
            }
        }
        print_line("device %u: %s%s, %s free, peers:%s", i, device->name,
                   device->gpu < 0 ? "" : short_format(" (cuda:%d)", device->gpu).text,
                   bytes_text(device->free_bytes).text, device->peers ? peers.text : " none");
    }
#ifndef HAVE_CUDA
    print_line("no GPU can be used: Voxspan was built without CUDA, which needs nvcc");
#endif
    if (check) {
        print_machine_check(check);
    }
    return true;
}

/* The list comes after the check, which may find that NCCL does not work. */
static int devices(const invocation *call)
{
    const arguments *options = &call->options;
    machine_check found = {0}, *check = argument(options, "--check")->given ? &found : NULL;
    const key_value *radius = argument(options, "--radius");
    if (radius->given && !check) {
        return exit_status(BAD_USAGE("--radius goes with --check"));
    }
    if (check && is_mpi_rank()) {
        return exit_status(BAD_USAGE("--check is for one machine; run it without --mpi"));
    }
    vxs_device_mesh *device_mesh = NULL;
    device_choice choice;
    device_list list;
    bool ok = choose_devices(&call->globals, NULL, NULL, &choice) &&
              start_chosen_devices(&choice, &device_mesh) &&
              (!check || check_machine(device_mesh, &choice, (int32_t)radius->integer, check)) &&
              list_devices(device_mesh, &list) &&
              (argument(options, "--json")->given ? print_json : print_text)(&list, check) &&
              (!check || judge_machine(check));
    free(found.links);
    vxs_device_mesh_release(device_mesh);
    return exit_status(ok);
}

static const key_spec devices_options[] = {
    {"--check", "try each link, and compare a job on one device with the same on all",
     .type = KEY_FLAG},
    {"--radius", "of that job's sphere, in voxels", .type = KEY_INTEGER, .range = BETWEEN(8, 8192),
     .shown_as = "R"},
    {"--json", "print one line of JSON", .type = KEY_FLAG},
    {0},
};

const command devices_command = {
    .name = "devices",
    .synopsis = "[--check [--radius R]] [--json]",
    .summary = "list the GPUs, or the CPU, that work would run on",
    .run = devices,
    .options = devices_options,
};
