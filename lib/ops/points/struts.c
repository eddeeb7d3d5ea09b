/* Converts lines to the level set of a union of struts, by the method of cloud.c. A strut goes to
 * its slots a row at a time, and a large one shares its rows among several items. As after any
 * union, a value inside a joint is the depth in one strut. Only flat ends that meet would then
 * describe a crack, so with those the true depths are measured. */
#include "base/options.h"
#include "device/collective.h"
#include "field/distance/raise.h"
#include "field/distance/surface.h"
#include "geometry/bvh.h"
#include "ops/points/cloud.h"
#include "ops/points/struts_kernels.h"

#include <inttypes.h>

typedef struct strut_set {
    vxsi_cloud *cloud;
    vxs_array *struts; /* whole on every device */
    uint64_t totals[VXSI_STRUT_TOTALS];
} strut_set;

static void release_set(strut_set *set)
{
    vxsi_cloud_release(set->cloud);
    vxs_array_release(set->struts);
}

static vxs_status note_ends(const vxs_array *lines, uint64_t vertex_count, vxs_array **ends)
{
    VXSI_TRY(vxsi_array_create_zeroed(lines->devices,
                                      vxsi_shares_leader(vxsi_divide_up(vertex_count, 64)),
                                      sizeof(uint64_t), ends));
    vxsi_note_ends_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(note_ends, &args, lines->devices,
                    vxsi_shares_leader(2 * vxsi_share(&lines->shares, VXSI_LEADER)));
    vxsi_reads(&launch, &args.lines, lines);
    vxsi_writes(&launch, &args.ends, *ends);
    return vxsi_run(&launch);
}

/* The leader makes a strut of each line and, without triangles, of each vertex that no line has. */
static vxs_status set_up(const vxs_trimesh *trimesh, strut_set *set)
{
    vxsi_cloud *cloud = set->cloud;
    vxs_device_mesh *devices = cloud->devices;
    vxsi_set_up_struts_args args = {.line_count = vxsi_line_count(trimesh)};
    uint64_t points = vxsi_triangle_count(trimesh) ? 0 : vxsi_vertex_count(trimesh);
    cloud->solid_count = args.line_count + points;
    VXSI_REQUIRE(cloud->solid_count <= UINT32_MAX, "there are too many lines and vertices");
    vxsi_shares shares = vxsi_shares_leader(cloud->solid_count);
    VXSI_OWNED(vxs_array) lines = NULL;
    VXSI_OWNED(vxs_array) ends = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_array_gather(trimesh->buffers[VXS_TRIMESH_LINES], &lines));
    VXSI_TRY(points ? note_ends(lines, points, &ends) : VXS_OK);
    VXSI_TRY(vxsi_array_create(devices, shares, sizeof(vxsi_strut), &set->struts));
    VXSI_TRY(vxsi_array_create(devices, shares, sizeof(uint64_t), &cloud->first_extras));
    VXSI_TRY(vxsi_reduction_begin(devices, VXSI_STRUT_SUMS, VXSI_STRUT_TOTALS - VXSI_STRUT_SUMS,
                                  &reduction));
    vxsi_launch launch = VXSI_LAUNCH(set_up_struts, &args, devices, shares);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads_balls(&launch, &args.balls, cloud);
    vxsi_reads(&launch, &args.lines, lines);
    vxsi_reads(&launch, &args.ends, ends);
    vxsi_writes(&launch, &args.struts, set->struts);
    vxsi_writes(&launch, &args.extra_counts, cloud->first_extras);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, set->totals));
    cloud->extra_jobs = set->totals[VXSI_STRUT_EXTRAS];
    VXSI_TRY(vxsi_prefix_sum(cloud->first_extras, NULL));
    VXSI_TRY(vxsi_make_replica(&cloud->first_extras));
    return vxsi_make_replica(&set->struts);
}

static void reads_struts(vxsi_launch *launch, vxsi_visit_struts_args *args, const strut_set *set)
{
    args->band = set->cloud->placing.band;
    vxsi_reads(launch, &args->struts, set->struts);
    vxsi_reads_jobs(launch, &args->jobs, set->cloud);
}

/* The union needs no less than its largest strut, and no more than all of them apart. */
static vxs_status require_room(const strut_set *set)
{
    const vxsi_cloud *cloud = set->cloud;
    if (vxsi_require_leaves(cloud, (double)set->totals[VXSI_STRUT_LEAVES]) == VXS_OK) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_require_leaves(cloud, (double)set->totals[VXSI_MOST_STRUT_LEAVES]));
    vxsi_visit_struts_args args = {0};
    while (set->totals[VXSI_STRUT_CELLS] >> 3 * args.spacing_bits > VXSI_SAMPLED_CELLS) {
        args.spacing_bits++;
    }
    vxsi_launch launch =
        VXSI_LAUNCH(sample_struts, &args, cloud->devices, vxsi_shares_leader(cloud->solid_count));
    reads_struts(&launch, &args, set);
    uint64_t found = 0;
    VXSI_TRY(vxsi_count_sampled_leaves(&launch, &args.marks, &found));
    return vxsi_require_leaves(cloud, ldexp((double)found, 3 * (int)args.spacing_bits));
}

static vxs_status check_thickness(const strut_set *set)
{
    uint64_t thin = set->totals[VXSI_THIN_STRUTS], count = set->totals[VXSI_STRUT_COUNT];
    double voxel = set->cloud->placing.voxel_size;
    double radius = voxel * (double)vxsi_bits_float((uint32_t)set->totals[VXSI_THICKEST_STRUT]);
    VXSI_REQUIRE(radius > 0, "every strut has a radius of 0, so give a radius");
    VXSI_REQUIRE(thin < count,
                 "struts with a radius of %.3g pass between voxels of %g; use a voxel size of %.3g "
                 "or less, or a greater radius",
                 radius, voxel, radius);
    if (thin) {
        vxsi_warn(set->cloud->devices,
                  "%" PRIu64 " of %" PRIu64
                  " struts have a radius below 0.87 voxels, and may break; use smaller voxels",
                  thin, count);
    }
    return VXS_OK;
}

static vxs_status mark_struts(const vxsi_stage *stage, const void *context)
{
    const strut_set *set = context;
    vxsi_visit_struts_args args = {0};
    VXSI_EVEN_LAUNCH(launch, mark_struts, &args, set->cloud->devices, vxsi_job_count(set->cloud));
    reads_struts(&launch, &args, set);
    return vxsi_mark_union(&launch, &args.marks, stage);
}

static vxs_status list_struts(const strut_set *set, const vxsi_topology *topology, vxs_array **ends,
                              vxs_array **lists)
{
    vxsi_visit_struts_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(list_struts, &args, topology->devices, (vxsi_shares){0});
    reads_struts(&launch, &args, set);
    return vxsi_list_by_leaf(&launch, &args.listing, set->cloud, topology, ends, lists);
}

/* Exact outside. Inside, each voxel has its depth in the strut in which it is deepest. */
static vxs_status unite(const strut_set *set, const vxs_sdf_options *options, vxs_grid **grid)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_array) ends = NULL;
    VXSI_OWNED(vxs_array) lists = NULL;
    vxsi_topology_spec spec = {.mark = mark_struts, .context = set, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(set->cloud->devices, &spec, &topology));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.1));
    VXSI_TRY(list_struts(set, topology, &ends, &lists));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.3));
    VXSI_TRY(vxsi_placed_grid(&set->cloud->placing, options->name, topology, grid));
    vxsi_unite_struts_args args = {.units = vxsi_band_units_of(*grid),
                                   .band = (float)set->cloud->placing.band};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(unite_struts, &args, topology);
    vxsi_reads(&launch, &args.struts, set->struts);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.ends, ends);
    vxsi_reads(&launch, &args.lists, lists);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    return vxsi_run(&launch);
}

static vxs_status erase_cracks(vxs_grid **grid)
{
    VXSI_OWNED(vxs_array) flags = NULL;
    VXSI_TRY(vxsi_find_shallow_leaves(*grid, VXSI_INSIDE, &flags));
    return vxsi_band_erase_films(grid, VXSI_INSIDE, flags);
}

vxs_status vxs_level_set_from_lines(const vxs_trimesh *lines, const vxs_sdf_options *options,
                                    vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER_TRIMESH(lines);
    VXSI_OPTIONS(vxs_sdf_options, ours, options);
    VXSI_REQUIRE(vxsi_line_count(lines), "there are no lines");
    VXSI_REQUIRE(ours.method == VXS_POINTS_BALLS,
                 "a liquid is made of points, and these are lines");
    __attribute__((cleanup(release_set))) strut_set set = {0};
    VXSI_OWNED(vxs_grid) solid = NULL;
    VXSI_TRY(vxsi_cloud_create(lines, &ours, "lines", &set.cloud));
    VXSI_TRY(set_up(lines, &set));
    VXSI_TRY(check_thickness(&set));
    VXSI_TRY(require_room(&set));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(unite(&set, &ours, &solid));
    VXSI_TRY(vxsi_band_prune(&solid, true));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0.5));

    VXSI_TRY(set.totals[VXSI_FLAT_STRUTS] ? erase_cracks(&solid) : VXS_OK);
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*grid, solid);
    return VXS_OK;
}
