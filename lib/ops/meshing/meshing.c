/* Any iso-surface as triangles. */
#include "base/options.h"
#include "device/collective.h"
#include "field/sides.h"
#include "ops/meshing/cases.h"
#include "ops/meshing/contouring.h"
#include "ops/meshing/meshing_kernels.h"
#include "ops/meshing/world_map.h"

#include <voxspan/surface.h>

/* In voxels: the most that vertices may be moved apart without a warning. */
static const double QUIET_GRAIN = 0.05;

static vxs_status set_threshold(vxsi_contouring *work, const vxs_meshing_options *options)
{
    const vxs_grid *grid = work->grid;
    VXSI_TRY(vxsi_require_float(grid, "meshing"));
    VXSI_REQUIRE(grid->desc->channels == 1, "meshing needs a grid with one channel, not %u",
                 grid->desc->channels);
    bool below = false;
    VXSI_TRY(vxsi_resolve_inside(grid, options->iso, options->inside, &below));
    float iso = (float)options->iso;
    float background = fabsf(vxsi_background_of(grid));
    bool level_set = grid->desc->grid_class == VXS_CLASS_LEVEL_SET;
    work->band = level_set && background > 0 ? (double)background : HUGE_VAL;
    VXSI_REQUIRE(fabs((double)iso) < work->band,
                 "the iso-value %g is outside the level set's band, which reaches %g each way; "
                 "offset it, or redistance it to a wider band, first",
                 options->iso, work->band);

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
        vxsi_array_create(launch.devices, launch.items, sizeof(uint64_t), &work->vertex_ranks));
    VXSI_TRY(
        vxsi_array_create(launch.devices, launch.items, sizeof(uint64_t), &work->triangle_ranks));
    vxsi_reads_contour(&launch, &args.contour, work, 0);
    vxsi_writes(&launch, &args.vertex_counts, work->vertex_ranks);
    vxsi_writes(&launch, &args.triangle_counts, work->triangle_ranks);
    return vxsi_run(&launch);
}

static vxs_status place_crossings(vxsi_contouring *work)
{
    VXSI_TRY(vxsi_slabs_create(work, sizeof(vxsi_slab_numbers), &work->numbers));
    vxsi_place_crossings_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(place_crossings, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_VALUES);
    vxsi_reads(&launch, &args.ranks, work->vertex_ranks);
    vxsi_writes(&launch, &args.numbers, work->numbers);
    vxsi_writes_vertices(&launch, &args.vertices, work->trimesh);
    return vxsi_run(&launch);
}

static vxs_status join_crossings(vxsi_contouring *work)
{
    vxsi_join_crossings_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(join_crossings, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_NUMBERS);
    vxsi_reads(&launch, &args.ranks, work->triangle_ranks);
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
    if (work->map.grain > QUIET_GRAIN) {
        vxsi_warn(work->grid->topology->devices,
                  "the surface is so large for its voxels that 32-bit floats place its vertices "
                  "only to %.2g of a voxel",
                  work->map.grain);
    }
    VXSI_TRY(count(work));
    VXSI_TRY(options->sharp ? vxsi_contour_find_peaks(work) : VXS_OK);
    vxsi_shares vertices;
    vxsi_shares triangles;
    VXSI_TRY(vxsi_prefix_sum(work->vertex_ranks, &vertices));
    VXSI_TRY(vxsi_prefix_sum(work->triangle_ranks, &triangles));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.5));
    VXSI_TRY(create_trimesh(work, vertices, triangles, options->normals));
    memcpy(work->trimesh->origin, origin, sizeof origin);
    VXSI_TRY(place_crossings(work));
    VXSI_TRY(join_crossings(work));
    return work->peaks ? vxsi_contour_sharpen(work) : VXS_OK;
}

vxs_status vxs_grid_to_trimesh(const vxs_grid *grid, const vxs_meshing_options *options,
                               vxs_trimesh **trimesh)
{
    VXSI_CLEAR_OUTPUT(trimesh);
    VXSI_ENTER_GRID(grid);
    vxs_meshing_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_OWNED(vxsi_contouring) work = NULL;
    VXSI_TRY(VXSI_NEW(work, 1));
    VXSI_TRY(vxsi_grid_unchanged(grid, &work->grid));
    VXSI_TRY(set_threshold(work, &ours));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    vxsi_bounds voxels;
    VXSI_TRY(vxsi_contour_survey(work, &voxels));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0.25));
    if (voxels.max[0] > voxels.min[0]) {
        VXSI_TRY(triangulate(work, &voxels, &ours));
    } else {
        vxsi_warn(grid->topology->devices,
                  "the grid's values never cross the iso-value %g, so its mesh is empty", ours.iso);
        VXSI_TRY(create_trimesh(work, (vxsi_shares){{0}}, (vxsi_shares){{0}}, ours.normals));
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*trimesh, work->trimesh);
    return VXS_OK;
}
