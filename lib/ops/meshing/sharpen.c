/* Keeping edges and corners. */
#include "ops/meshing/contouring.h"
#include "ops/meshing/sharpen_kernels.h"

/* In voxels. A peak moves by up to eight times the pitch. */
static const double FINEST_PITCH = 0x1p-16;
static const double COARSEST_PITCH = 0x1p-6;

static vxs_status choose_planes(vxsi_contouring *work)
{
    VXSI_TRY(vxsi_slabs_create(work, sizeof(vxsi_slab_sources), &work->sources));
    vxsi_choose_planes_args args = {.band = 0.999 * work->band};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(choose_planes, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_VALUES);
    vxsi_writes(&launch, &args.sources, work->sources);
    return vxsi_run(&launch);
}

vxs_status vxsi_contour_find_peaks(vxsi_contouring *work)
{
    work->pitch = ldexp(2, ilogb(VXSI_MAX(work->map.grain, FINEST_PITCH)));
    if (work->pitch > COARSEST_PITCH) {
        vxsi_warn(work->grid->topology->devices,
                  "the surface is too large for its voxels for sharp edges to be kept");
        return VXS_OK;
    }
    VXSI_TRY(choose_planes(work));
    VXSI_TRY(vxsi_slabs_create(work, sizeof(vxsi_slab_peaks), &work->peaks));
    vxsi_find_peaks_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(find_peaks, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_VALUES | VXSI_WITH_SOURCES);
    vxsi_writes(&launch, &args.peaks, work->peaks);
    vxsi_writes(&launch, &args.vertex_counts, work->vertex_ranks);
    vxsi_writes(&launch, &args.triangle_counts, work->triangle_ranks);
    return vxsi_run(&launch);
}

vxs_status vxsi_contour_sharpen(vxsi_contouring *work)
{
    unsigned with = VXSI_WITH_VALUES | VXSI_WITH_NUMBERS | VXSI_WITH_SOURCES;
    vxsi_move_crossings_args move = {0};
    vxsi_launch moving = VXSI_SLAB_LAUNCH(move_crossings, &move, work);
    vxsi_reads_contour(&moving, &move.contour, work, with);
    vxsi_writes_vertices(&moving, &move.vertices, work->trimesh);
    VXSI_TRY(vxsi_run(&moving));

    vxsi_raise_fans_args fans = {0};
    vxsi_launch raising = VXSI_SLAB_LAUNCH(raise_fans, &fans, work);
    vxsi_reads_contour(&raising, &fans.contour, work, with | VXSI_WITH_PEAKS);
    vxsi_reads(&raising, &fans.ranks, work->triangle_ranks);
    vxsi_writes(&raising, &fans.triangles, work->trimesh->buffers[VXS_TRIMESH_TRIANGLES]);
    vxsi_writes_vertices(&raising, &fans.vertices, work->trimesh);
    return vxsi_run(&raising);
}
