/* Keeps sharp edges and corners, by rewriting the plain mesh in the manner of extended marching
 * cubes.
 *
 * Within a voxel of a crease, differences and linear crossings mix two faces. So a crossing there
 * borrows the tangent plane of a donor: a voxel up to 3.5 away whose second differences are small.
 * A loop that runs over two or three faces becomes a fan around a feature vertex, where their
 * planes intersect, unless the values there rule that point out. Where a crease passes between two
 * fans, their common edge is flipped to join the feature vertices.
 *
 * The mesh must stay free of degenerate triangles. Each loop's feature vertex lies on a fine
 * lattice of its own, so those that find the same corner stay distinct. A fan or a flip that would
 * make a triangle thinner than the gap between floats is not made. */
#include "ops/meshing/meshing.h"
#include "ops/meshing/sharpen_kernels.h"

/* In voxels. A feature vertex moves by up to eight times the pitch. */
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

vxs_status vxsi_contour_find_features(vxsi_contouring *work)
{
    work->pitch = ldexp(2, ilogb(VXSI_MAX(work->map.precision, FINEST_PITCH)));
    if (work->pitch > COARSEST_PITCH) {
        vxsi_warn(work->grid->topology->devices,
                  "the surface is too large for its voxels for sharp edges to be kept");
        return VXS_OK;
    }
    VXSI_TRY(choose_planes(work));
    VXSI_TRY(vxsi_slabs_create(work, sizeof(vxsi_slab_features), &work->features));
    vxsi_find_features_args args = {0};
    vxsi_launch launch = VXSI_SLAB_LAUNCH(find_features, &args, work);
    vxsi_reads_contour(&launch, &args.contour, work, VXSI_WITH_VALUES | VXSI_WITH_SOURCES);
    vxsi_writes(&launch, &args.features, work->features);
    vxsi_writes(&launch, &args.vertex_counts, work->vertex_offsets);
    vxsi_writes(&launch, &args.triangle_counts, work->triangle_offsets);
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

    vxsi_write_fans_args fans = {0};
    vxsi_launch writing = VXSI_SLAB_LAUNCH(write_fans, &fans, work);
    vxsi_reads_contour(&writing, &fans.contour, work, with | VXSI_WITH_FEATURES);
    vxsi_reads(&writing, &fans.offsets, work->triangle_offsets);
    vxsi_writes(&writing, &fans.triangles, work->trimesh->buffers[VXS_TRIMESH_TRIANGLES]);
    vxsi_writes_vertices(&writing, &fans.vertices, work->trimesh);
    return vxsi_run(&writing);
}
