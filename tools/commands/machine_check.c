#include "machine_check.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"

#include <math.h>
#include <voxspan/level_set.h>
#include <voxspan/shapes.h>
#include <voxspan/statistics.h>

enum { CPU_RADIUS = 128, GPU_RADIUS = 1024, ITERATIONS = 20, RUNS = 3 };

/* What the job needs at its peak, over the radius squared, with room to spare. */
static const double bytes_per_area = 8000;

static bool check_links(vxs_device_mesh *all, machine_check *check)
{
    uint32_t count = describe_devices(all).device_count;
    check->links = allocate((size_t)count * count, sizeof *check->links);
    bool ok = true;
    for (uint32_t pair = 0; ok && pair < count * count; pair++) {
        checked_link link = {pair % count, pair / count, {.struct_size = sizeof link.info}};
        if (link.from != link.to) {
            ok = not_interrupted() &&
                 succeeded(vxs_device_mesh_check_link(all, link.to, link.from, &link.info));
            check->links[check->link_count++] = link;
        }
    }
    return ok;
}

/* The sphere is off centre, so that the cuts between segments do not fall on the faces of nodes. */
static bool run_job(vxs_device_mesh *device_mesh, int32_t radius, double *ms, vxs_grid **result)
{
    const vxs_shape_options shape = {
        .struct_size = sizeof shape, .voxel_size = 1, .center = {2000, 2000, 2000}};
    const vxs_smooth_options smoothing = {.struct_size = sizeof smoothing,
                                          .progress = cancellable_progress(),
                                          .iterations = ITERATIONS};
    vxs_grid *sphere = NULL;
    bool ok = succeeded(vxs_shape_sphere(device_mesh, radius, &shape, &sphere));
    *ms = HUGE_VAL;
    for (int run = 0; ok && run < RUNS; run++) {
        vxs_grid_release(*result);
        double start_ms = clock_ms();
        ok = succeeded(vxs_level_set_smooth(sphere, &smoothing, result)) &&
             succeeded(vxs_device_mesh_synchronize(device_mesh));
        *ms = fmin(*ms, clock_ms() - start_ms);
    }
    vxs_grid_release(sphere);
    return ok;
}

/* Statistics go through a reduction, and so through NCCL. The values are compared on one device. */
static bool compare(const vxs_grid *of_one, const vxs_grid *of_all, bool *same)
{
    vxs_statistics one = {.struct_size = sizeof one}, all = one;
    vxs_difference difference = {.struct_size = sizeof difference};
    vxs_grid *moved = NULL;
    bool ok = succeeded(vxs_grid_statistics(of_one, &one)) &&
              succeeded(vxs_grid_statistics(of_all, &all)) &&
              succeeded(vxs_grid_copy(of_all, vxs_grid_device_mesh(of_one),
                                      CANCELLABLE(vxs_copy_options), &moved)) &&
              succeeded(vxs_grid_compare(of_one, moved, &difference));
    vxs_grid_release(moved);
    *same = difference.same_bits && !difference.states && one.active_voxels == all.active_voxels &&
            one.mean[0] == all.mean[0] && one.min[0] == all.min[0] && one.max[0] == all.max[0];
    return ok;
}

bool check_machine(vxs_device_mesh *all, const device_choice *choice, int32_t radius,
                   machine_check *check)
{
    vxs_device_info first = {.struct_size = sizeof first};
    if (!succeeded(vxs_device_mesh_describe_device(all, 0, &first)) || !check_links(all, check)) {
        return false;
    }
    vxs_device_mesh_options options = choice->options;
    options.backend = describe_devices(all).backend;
    options.split = 0;
    options.gpu_count = first.gpu >= 0;
    options.gpus = &first.gpu;
    double fitting = sqrt((double)first.free_bytes / bytes_per_area);
    check->radius =
        radius ? radius : (int32_t)fmin(fitting, first.gpu < 0 ? CPU_RADIUS : GPU_RADIUS);

    vxs_device_mesh *one = NULL;
    vxs_grid *of_one = NULL, *of_all = NULL;
    bool ok = run_job(all, check->radius, &check->all_ms, &of_all) &&
              succeeded(vxs_device_mesh_trim(all)) &&
              succeeded(vxs_device_mesh_create(&options, &one)) &&
              run_job(one, check->radius, &check->one_ms, &of_one) &&
              compare(of_one, of_all, &check->same_bytes);
    vxs_grid_release(of_one);
    vxs_grid_release(of_all);
    vxs_device_mesh_release(one);
    return ok;
}

void print_machine_check(const machine_check *check)
{
    for (const checked_link *link = check->links; link < check->links + check->link_count; link++) {
        print_line("link %u to %u: %s, %s, %.1f GB/s", link->from, link->to,
                   link->info.is_direct ? "P2P" : "no P2P", link->info.is_right ? "right" : "WRONG",
                   link->info.bytes_per_second / 1e9);
    }
    print_line("smoothing a sphere of radius %d: %.1f ms on one device, %.1f ms on all, a speed-up "
               "of %.2f, with %s",
               check->radius, check->one_ms, check->all_ms, check->one_ms / check->all_ms,
               check->same_bytes ? "the same bytes" : "DIFFERENT bytes");
}

void json_machine_check(json_writer *json, const machine_check *check)
{
    json_open_object(json, "check");
    json_open_array(json, "links");
    for (const checked_link *link = check->links; link < check->links + check->link_count; link++) {
        json_open_object(json, NULL);
        json_count(json, "from", link->from);
        json_count(json, "to", link->to);
        json_bool(json, "direct", link->info.is_direct);
        json_bool(json, "right", link->info.is_right);
        json_number(json, "bytes_per_second", round(link->info.bytes_per_second));
        json_close_object(json);
    }
    json_close_array(json);
    json_integer(json, "radius", check->radius);
    json_float(json, "one_ms", (float)check->one_ms);
    json_float(json, "all_ms", (float)check->all_ms);
    json_float(json, "speed_up", (float)(check->one_ms / check->all_ms));
    json_bool(json, "same_bytes", check->same_bytes);
    json_close_object(json);
}

bool judge_machine(const machine_check *check)
{
    size_t wrong = 0;
    for (size_t i = 0; i < check->link_count; i++) {
        wrong += !check->links[i].info.is_right;
    }
    if (wrong) {
        return FAIL("%zu %s wrong data; check again with --no-p2p", wrong,
                    wrong == 1 ? "link delivers" : "links deliver");
    }
    return check->same_bytes ||
           FAIL("the devices together give other bytes than one; check again with --no-p2p");
}
