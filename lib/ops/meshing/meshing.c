/* Extracts an iso-surface by marching cubes: a vertex on each cut edge, and triangles in each cut
 * cube. A cube belongs to the leaf of its lowest corner.
 *
 * One pass turns the values into masks of inside voxels. The others work on a slab, the 64 voxels
 * of a leaf that share an x, whose cut edges and cubes are a few shifts of those masks. The cut
 * cubes are bounded first, which fixes the mesh's origin (world_map.c). If a tile owns one, the
 * topology is rebuilt with leaves there; a level set whose band reaches sqrt(3) voxels past the
 * iso-value never needs that.
 *
 * Each slab's vertices and triangles are then counted, and a prefix sum places them. A vertex's
 * number is its slab's first plus a popcount, so the order follows the tree, on any number of
 * devices. */
#include "ops/meshing/meshing.h"
#include "base/options.h"
#include "base/transform.h"
#include "device/collective.h"
#include "device/ghosts.h"
#include "field/iso_band.h"
#include "field/sides.h"
#include "grid/remap.h"
#include "grid/scan.h"
#include "grid/scan_values.h"
#include "ops/decimate/decimate.h"
#include "ops/meshing/meshing_kernels.h"
#include "ops/space/sample_trimesh.h"

#include <voxspan/surface.h>

static void contouring_release(vxsi_contouring *work)
{
    if (work) {
        vxs_array *arrays[] = {work->sides.leaves,   work->sides.tiles,      work->cases,
                               work->vertex_offsets, work->triangle_offsets, work->numbers,
                               work->planes,         work->sources,          work->slab_pieces,
                               work->pieces,         work->apexes,           work->fans};
        for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
            vxs_array_release(arrays[i]);
        }
        vxsi_ghost_plan_release(work->piece_ghosts);
        vxs_trimesh_release(work->trimesh);
        vxs_grid_release(work->grid);
        free(work);
    }
}

VXSI_DEFINE_OWNED(vxsi_contouring, contouring_release)

vxs_status vxsi_slabs_create(const vxsi_contouring *work, size_t size, vxs_array **array)
{
    const vxsi_topology *topology = work->grid->topology;
    return vxsi_array_create(topology->devices, topology->leaves, 8 * size, array);
}

void vxsi_reads_contour(vxsi_launch *launch, vxsi_contour *member, const vxsi_contouring *work,
                        unsigned with)
{
    vxsi_reach reach = vxsi_reads_sides(launch, &member->cubes, work->grid->topology, work->sides);
    member->threshold = work->threshold;
    member->map = work->map;
    member->swell = work->swell;
    vxsi_reads(launch, &member->cases, work->cases);
    if (with & VXSI_WITH_VALUES) {
        vxsi_reads_channel(launch, &member->values, work->grid->channels[0], reach);
    }
    if (with & VXSI_WITH_NUMBERS) {
        vxsi_reads_span(launch, &member->numbers, work->numbers, reach.plan);
    }
    if (with & VXSI_WITH_PLANES) {
        vxsi_reads_span(launch, &member->planes, work->planes, reach.plan);
        vxsi_reads_span(launch, &member->sources, work->sources, reach.plan);
    }
    if (with & VXSI_WITH_PIECES) {
        vxsi_reads_span(launch, &member->pieces, work->slab_pieces, reach.plan);
    }
}

void vxsi_writes_vertices(vxsi_launch *launch, vxsi_vertex_run *member, vxs_trimesh *trimesh)
{
    vxs_array *positions = trimesh->buffers[VXS_TRIMESH_POSITIONS];
    vxsi_writes(launch, &member->positions, positions);
    vxsi_writes(launch, &member->normals, trimesh->buffers[VXS_TRIMESH_NORMALS]);
    vxsi_binds_first(launch, &member->first, &positions->shares);
}

static vxs_status mark_cut_tiles(const vxsi_stage *stage, const void *context)
{
    const vxsi_contouring *work = context;
    return vxsi_find_cut_tiles(work->grid->topology, work->sides, stage, NULL);
}

/* The new grid's masks are undefined, since only values count here. */
static vxs_status split_cut_tiles(vxsi_contouring *work)
{
    vxsi_topology_spec spec = {.mark = mark_cut_tiles,
                               .context = work,
                               .sources = {work->grid->topology},
                               .keep_leaves = true,
                               .value_bytes = sizeof(float)};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) split = NULL;
    VXSI_TRY(vxsi_topology_build(work->grid->topology->devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_remap(work->grid, topology, &split));
    vxsi_grid_replace(&work->grid, &split);
    return VXS_OK;
}

static vxs_status bound_surface(vxsi_contouring *work, bool tiles_too,
                                uint64_t found[VXSI_SURVEY_WORDS])
{
    const vxsi_topology *topology = work->grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_threshold_sides(work->grid, work->threshold, &work->sides));
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 0, VXSI_SURVEY_WORDS, &reduction));
    VXSI_TRY(tiles_too ? vxsi_find_cut_tiles(work->grid->topology, work->sides, NULL, reduction)
                       : VXS_OK);
    vxsi_bound_cut_cubes_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(bound_cut_cubes, &args, topology);
    vxsi_reads_sides(&launch, &args.view, work->grid->topology, work->sides);
    vxsi_reduces(&launch, &args.totals, reduction);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, found);
}

/* Finds the sides, first giving the grid a leaf wherever a tile owns a cut cube, and the bounds of
 * those cubes in index space. They are all 0 if there is none. */
static vxs_status find_surface(vxsi_contouring *work, vxsi_bounds *voxels)
{
    uint64_t found[VXSI_SURVEY_WORDS];
    VXSI_TRY(bound_surface(work, true, found));
    if (found[VXSI_SURVEY_TILE_CUT]) {
        VXSI_TRY(split_cut_tiles(work));
        VXSI_TRY(bound_surface(work, false, found));
    }
    *voxels = (vxsi_bounds){0};
    for (int axis = 0; axis < 3 && found[VXSI_SURVEY_GREATEST]; axis++) {
        voxels->min[axis] = (double)((int64_t)~found[VXSI_SURVEY_LEAST + axis] - VXSI_SURVEY_BIAS);
        voxels->max[axis] =
            (double)((int64_t)found[VXSI_SURVEY_GREATEST + axis] - VXSI_SURVEY_BIAS);
    }
    return VXS_OK;
}

/* In voxels: the most that vertices may be moved apart without a warning. */
static const double QUIET_PRECISION = 0.05;

/* Of the time, if the mesh is then decimated. */
static const double CONTOUR_SHARE = 0.04;

static bool decimates(const vxs_meshing_options *options)
{
    return options->tolerance.value > 0 || options->triangles;
}

static vxs_status report(const vxs_meshing_options *options, double fraction)
{
    return vxsi_progress_report(&options->progress,
                                decimates(options) ? CONTOUR_SHARE * fraction : fraction);
}

static vxs_status set_threshold(vxsi_contouring *work, const vxs_meshing_options *options)
{
    const vxs_grid *grid = work->grid;
    VXSI_REQUIRE(grid->desc->channels == 1, "meshing needs a grid with one channel, not %u",
                 grid->desc->channels);
    bool below = false;
    VXSI_TRY(vxsi_resolve_inside(grid, options->iso, options->inside, &below));
    double level = options->iso;
    /* A crossing reads the two ends of its edge, and a gradient their neighbours too. */
    VXSI_TRY(vxsi_band_follow_iso(&work->grid, options->normals || options->sharp ? 2 : 1, &level));
    float iso = (float)level;
    VXSI_TRY(vxsi_scan_enclose(&work->grid, options->edge, iso, below));
    float background = fabsf(vxsi_background_of(work->grid));
    bool level_set = work->grid->desc->grid_class == VXS_CLASS_LEVEL_SET;
    work->band = level_set && background > 0 ? (double)background : HUGE_VAL;
    work->threshold = below ? (vxsi_threshold){1, iso} : (vxsi_threshold){-1, -iso};
    return VXS_OK;
}

static vxs_status count(vxsi_contouring *work)
{
    vxsi_count_contour_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(count_contour, &args, work);
    VXSI_TRY(vxsi_replica_upload(launch.devices, vxsi_cube_cases(), VXSI_CUBE_CASES,
                                 sizeof(vxsi_cube_case), &work->cases));
    VXSI_TRY(
        vxsi_array_create(launch.devices, launch.items, sizeof(uint64_t), &work->vertex_offsets));
    VXSI_TRY(
        vxsi_array_create(launch.devices, launch.items, sizeof(uint64_t), &work->triangle_offsets));
    vxsi_reads_contour(&launch, &args.contour, work, 0);
    vxsi_writes(&launch, &args.vertex_counts, work->vertex_offsets);
    vxsi_writes(&launch, &args.triangle_counts, work->triangle_offsets);
    return vxsi_run(&launch);
}

static vxs_status place_crossings(vxsi_contouring *work)
{
    VXSI_TRY(vxsi_slabs_create(work, sizeof(vxsi_slab_numbers), &work->numbers));
    vxsi_place_crossings_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(place_crossings, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_VALUES);
    vxsi_reads(&launch, &args.offsets, work->vertex_offsets);
    vxsi_writes(&launch, &args.numbers, work->numbers);
    vxsi_writes_vertices(&launch, &args.vertices, work->trimesh);
    return vxsi_run(&launch);
}

static vxs_status join_crossings(vxsi_contouring *work)
{
    vxsi_join_crossings_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(join_crossings, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_NUMBERS);
    vxsi_reads(&launch, &args.offsets, work->triangle_offsets);
    vxsi_writes(&launch, &args.triangles, work->trimesh->buffers[VXS_TRIMESH_TRIANGLES]);
    return vxsi_run(&launch);
}

static vxs_status create_trimesh(vxsi_contouring *work, vxsi_shares vertices, vxsi_shares triangles,
                                 bool normals)
{
    VXSI_TRY(
        vxsi_trimesh_create(work->grid->topology->devices, vertices, triangles, &work->trimesh));
    return normals ? vxsi_trimesh_add_buffer(work->trimesh, VXS_TRIMESH_NORMALS) : VXS_OK;
}

static vxs_status triangulate(vxsi_contouring *work, const vxsi_bounds *voxels,
                              const vxs_meshing_options *options)
{
    double origin[3];
    VXSI_TRY(vxsi_world_map_fit(work->grid->desc->transform, voxels, &work->map, origin));
    if (work->map.margin > QUIET_PRECISION) {
        vxsi_warn(work->grid->topology->devices,
                  "the surface is so large for its voxels that 32-bit floats place its vertices "
                  "only to %.2g of a voxel",
                  work->map.margin);
    }
    VXSI_TRY(options->sharp ? vxsi_contour_choose_planes(work) : VXS_OK);
    VXSI_TRY(count(work));
    VXSI_TRY(work->planes ? vxsi_contour_find_features(work) : VXS_OK);
    VXSI_FREED vxsi_share_table *vertices = NULL;
    VXSI_FREED vxsi_share_table *triangles = NULL;
    VXSI_TRY(
        vxsi_prefix_sum_pair(work->vertex_offsets, &vertices, work->triangle_offsets, &triangles));
    VXSI_TRY(report(options, 0.5));
    VXSI_TRY(create_trimesh(work, vxsi_shares_of(vertices), vxsi_shares_of(triangles),
                            options->normals));
    memcpy(work->trimesh->origin, origin, sizeof origin);
    VXSI_TRY(place_crossings(work));
    VXSI_TRY(join_crossings(work));
    return work->pieces ? vxsi_contour_sharpen(work) : VXS_OK;
}

static vxs_status decimate(vxsi_contouring *work, const vxsi_bounds *voxels,
                           const vxs_meshing_options *options)
{
    const vxs_transform *transform = work->grid->desc->transform;
    double voxel = vxsi_transform_shortest_side(transform), extent = 0, error = 0;
    for (int axis = 0; axis < 3; axis++) {
        extent += (voxels->max[axis] - voxels->min[axis]) * vxsi_length(work->map.axes[axis]);
    }
    /* Formats such as STL add the origin and round again, with a warning if they lose more. */
    const double *origin = work->trimesh->origin;
    double farthest = fmax(fmax(fabs(origin[0]), fabs(origin[1])), fabs(origin[2]));
    double rounding = fmax(work->map.ulp, fmin(0x1p-23 * farthest, 0x1p-18 * extent));
    vxsi_decimation_job job = {.tolerance = 16 * extent,
                               .triangles = options->triangles,
                               .gap = 3 * rounding,
                               .voxel = voxel,
                               .reach = 16 * extent,
                               .progress = &options->progress,
                               .progress_before = CONTOUR_SHARE};
    if (options->tolerance.value > 0) {
        /* A little less, since the errors are kept as floats. */
        double tolerance =
            (1 - 0x1p-20) * options->tolerance.value * (options->tolerance.in_voxels ? voxel : 1);
        job.tolerance = fmin(fmax(tolerance, 0x1p-20 * work->map.ulp), job.reach);
    }
    VXSI_TRY(decimates(options) ? vxsi_decimate(&work->trimesh, &job, &error) : VXS_OK);
    if (options->error) {
        *options->error = error;
    }
    return VXS_OK;
}

static vxs_status check_attributes(const vxs_grid *grid, const vxs_meshing_options *options)
{
    VXSI_REQUIRE(options->attributes || !options->attribute_count, "the attributes are NULL");
    for (size_t i = 0; i < options->attribute_count; i++) {
        vxs_attribute desc;
        VXSI_TRY(
            vxsi_describe_samples(options->attributes[i], grid->topology->devices, NULL, &desc));
        for (size_t k = 0; k < i; k++) {
            VXSI_REQUIRE(strcmp(options->attributes[k]->desc->name, desc.name) != 0,
                         "two grids to sample are named '%s'; rename one", desc.name);
        }
    }
    return VXS_OK;
}

/* The full mesh needs only colours, to guide its decimation. */
static vxs_status add_attributes(vxs_trimesh *trimesh, const vxs_meshing_options *options,
                                 bool is_guide)
{
    for (size_t i = 0; i < options->attribute_count; i++) {
        const vxs_grid *grid = options->attributes[i];
        vxs_attribute desc;
        VXSI_TRY(vxsi_describe_samples(grid, grid->topology->devices, NULL, &desc));
        VXSI_TRY(!is_guide || desc.role == VXS_ROLE_COLOR
                     ? vxsi_add_samples(trimesh, grid, NULL, !is_guide)
                     : VXS_OK);
    }
    return VXS_OK;
}

static vxs_status mesh(const vxs_grid *grid, const vxs_meshing_options *options, double swell,
                       vxs_trimesh **trimesh)
{
    VXSI_OPTIONS(vxs_meshing_options, ours, options);
    VXSI_REQUIRE(ours.tolerance.value >= 0 && isfinite(ours.tolerance.value),
                 "the tolerance must be finite and not negative, not %g", ours.tolerance.value);
    VXSI_TRY(check_attributes(grid, &ours));
    VXSI_OWNED(vxsi_contouring) work = NULL;
    VXSI_TRY(VXSI_NEW(work, 1));
    work->swell = swell;
    VXSI_TRY(vxsi_as_floats(grid, "meshing", &work->grid));
    VXSI_TRY(set_threshold(work, &ours));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    vxsi_bounds voxels;
    VXSI_TRY(find_surface(work, &voxels));
    VXSI_TRY(report(&ours, 0.25));
    if (voxels.max[0] > voxels.min[0]) {
        VXSI_TRY(triangulate(work, &voxels, &ours));
    } else {
        vxsi_warn(grid->topology->devices,
                  "the grid's values never cross the iso-value %g, so its mesh is empty", ours.iso);
        VXSI_TRY(create_trimesh(work, (vxsi_shares){0}, (vxsi_shares){0}, ours.normals));
    }
    VXSI_TRY(decimates(&ours) ? add_attributes(work->trimesh, &ours, true) : VXS_OK);
    VXSI_TRY(decimate(work, &voxels, &ours));
    VXSI_TRY(add_attributes(work->trimesh, &ours, false));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*trimesh, work->trimesh);
    return VXS_OK;
}

vxs_status vxs_grid_to_trimesh(const vxs_grid *grid, const vxs_meshing_options *options,
                               vxs_trimesh **trimesh)
{
    VXSI_CLEAR_OUTPUT(trimesh);
    VXSI_ENTER_GRID(grid);
    return mesh(grid, options, 0, trimesh);
}

vxs_status vxsi_mesh_keeping_volume(const vxs_grid *grid, const vxs_meshing_options *options,
                                    vxs_trimesh **trimesh)
{
    /* Interpolating linearly along all three axes would need 1/12. Flat triangles need this, which
     * was measured on balls, and on rods in many directions. */
    const double swell = 0.105;
    return mesh(grid, options, swell, trimesh);
}
