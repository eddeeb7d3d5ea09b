/* Closes cracks narrower than a voxel. Each open side looks in a BVH of the others for one whose
 * ends are near its own, and those ends are welded. A weld moves to the point nearest the planes of
 * its faces, by least squares in fixed point, so the order of threads never matters.
 *
 * Sides that run along each other but do not match only join one shell, and the winding number
 * closes their crack as it does a hole. */
#include "device/collective.h"
#include "ops/trimesh/cracks_kernels.h"
#include "ops/trimesh/repair.h"

void vxsi_rim_release(vxsi_rim *rim)
{
    if (rim) {
        vxs_array_release(rim->sides);
        vxsi_bvh_release(rim->bvh);
        free(rim);
    }
}

vxs_status vxsi_rim_create(vxsi_repair *work, bool takes_unbalanced, vxsi_rim **rim)
{
    VXSI_TRY(VXSI_NEW(*rim, 1));
    vxsi_list_rim_args list = {.takes_unbalanced = takes_unbalanced};
    vxsi_launch listing = VXSI_ARRAY_LAUNCH(list_rim, &list, work->connected->corners);
    vxsi_reads_edges(&listing, &list.edges, work->connected);
    VXSI_TRY(vxsi_run_expanding(&listing, &list.sides, sizeof(uint32_t), &(*rim)->sides));

    const vxs_array *sides = (*rim)->sides;
    VXSI_OWNED(vxs_array) needles = NULL;
    VXSI_TRY(vxsi_array_create(sides->devices, sides->shares, sizeof(vxsi_face), &needles));
    VXSI_TRY(work->on_cracks
                 ? VXS_OK
                 : vxsi_array_create_zeroed(sides->devices, work->connected->points->shares,
                                            sizeof(uint32_t), &work->on_cracks));
    vxsi_outline_rim_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(outline_rim, &args, needles);
    vxsi_reads_welded(&launch, &args.welded, work->connected);
    vxsi_reads(&launch, &args.rim, sides);
    vxsi_writes(&launch, &args.faces, needles);
    vxsi_writes(&launch, &args.on_cracks, work->on_cracks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_bvh_create(needles, work->morton, &(*rim)->bvh);
}

static vxs_status match(const vxsi_rim *rim, double drift, vxs_array *shell_links,
                        vxs_array **matches)
{
    VXSI_TRY(
        vxsi_array_create(rim->sides->devices, rim->sides->shares, sizeof(vxsi_matches), matches));
    vxsi_match_sides_args args = {.drift = drift};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(match_sides, &args, *matches);
    vxsi_reads_bvh(&launch, &args.bvh, rim->bvh);
    vxsi_reads(&launch, &args.rim, rim->sides);
    vxsi_writes(&launch, &args.matches, *matches);
    vxsi_writes(&launch, &args.shell_links, shell_links);
    return vxsi_run(&launch);
}

vxs_status vxsi_join_across_cracks(const vxsi_rim *rim, vxs_array *shell_links)
{
    VXSI_OWNED(vxs_array) matches = NULL;
    return match(rim, VXSI_WIDEST_CRACK, shell_links, &matches);
}

typedef struct welding {
    vxsi_connected *connected;
    const vxs_array *rim;
    vxs_array *matches, *point_links, *elected, *planes, *welded;
} welding;

static vxs_status run(vxsi_launch *launch, const welding *job)
{
    vxsi_weld_rim_args *args = launch->args;
    vxsi_writes(launch, &args->points, job->connected->points);
    vxsi_reads(launch, &args->corners, job->connected->corners);
    vxsi_reads(launch, &args->rim, job->rim);
    vxsi_reads(launch, &args->matches, job->matches);
    vxsi_writes(launch, &args->point_links, job->point_links);
    vxsi_writes(launch, &args->elected, job->elected);
    vxsi_writes(launch, &args->planes, job->planes);
    vxsi_writes(launch, &args->welded, job->welded);
    return vxsi_run(launch);
}

#define RUN(name, array) run(&(vxsi_launch)VXSI_ARRAY_LAUNCH(name, &args, array), job)

static vxs_status measure_cracks(welding *job, uint64_t totals[2])
{
    vxs_device_mesh *devices = job->connected->devices;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(devices, 1, 1, &reduction));
    vxsi_weld_rim_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(measure_cracks, &args, job->rim);
    vxsi_reduces(&launch, &args.totals, reduction);
    VXSI_TRY(run(&launch, job));
    return vxsi_reduction_end(reduction, totals);
}

static vxs_status weld(welding *job, double drift)
{
    vxs_device_mesh *devices = job->connected->devices;
    vxsi_weld_rim_args args = {.drift = (float)drift};
    vxsi_shares points = job->connected->points->shares;
    VXSI_TRY(vxsi_array_create_zeroed(devices, points, sizeof(uint32_t), &job->point_links));
    VXSI_TRY(vxsi_array_create_zeroed(devices, points, sizeof(uint32_t), &job->elected));
    VXSI_TRY(vxsi_array_create(devices, points, sizeof(uint32_t), &job->welded));
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_times(&job->rim->shares, 2),
                                      VXSI_PLANE_SUMS * sizeof(uint64_t), &job->planes));
    VXSI_TRY(RUN(join_matches, job->rim));
    VXSI_TRY(RUN(elect_ends, job->planes));
    VXSI_TRY(RUN(choose_welds, job->welded));
    VXSI_TRY(RUN(sum_planes, job->planes));
    VXSI_TRY(RUN(place_welds, job->planes));
    return vxsi_rename_corners(job->connected, job->connected->corners, job->welded);
}

vxs_status vxsi_weld_cracks(vxsi_repair *work, bool *changed)
{
    VXSI_OWNED(vxsi_rim) rim = NULL;
    VXSI_TRY(vxsi_rim_create(work, false, &rim));
    welding job = {.connected = work->connected, .rim = rim->sides};
    uint64_t totals[2] = {0, 0};
    vxs_status status = match(rim, vxsi_drift(work), NULL, &job.matches);
    status = status ? status : measure_cracks(&job, totals);
    work->widest_crack = fmax(work->widest_crack, (double)vxsi_bits_float((uint32_t)totals[1]));
    status = status || !totals[0] ? status : weld(&job, vxsi_drift(work));
    vxs_array *arrays[] = {job.matches, job.point_links, job.elected, job.planes, job.welded};
    for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
        vxs_array_release(arrays[i]);
    }
    *changed = totals[0] > 0;
    return status;
}
