/* The narrow band of distances around faces. A team searches the BVH for the closest points of 32
 * voxels at once. Each piece of a face is measured from a voxel near it, so floats suffice for a
 * face of any size. The search may skip only faces that cannot be the closest or touch it.
 *
 * It also notes the leaves in which a face may be buried: those with a winding number that is not 0
 * or 1, or with a voxel on the wrong side of its closest face. */
#include "field/band.h"
#include "grid/remap.h"
#include "ops/trimesh/distance_kernels.h"
#include "ops/trimesh/solid.h"

static float reach_of(const vxsi_solid_mesh *solid)
{
    return (float)(solid->placing.band + solid->shift);
}

vxs_status vxsi_mark_faces(const vxsi_stage *stage, const vxsi_solid_mesh *solid,
                           const vxsi_bvh *bvh)
{
    vxsi_mark_pieces_args args = {.reach = reach_of(solid)};
    VXSI_EVEN_LAUNCH(launch, mark_pieces, &args, stage->topology->devices, bvh->piece_count);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_bvh(&launch, &args.bvh, bvh);
    return vxsi_run(&launch);
}

static vxs_status measure(const vxsi_solid_mesh *solid, const vxsi_bvh *bvh, vxsi_measuring how,
                          bool lowering, vxs_grid *grid)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_measure_blocks_args args = {.reach = reach_of(solid),
                                     .shift = (float)solid->shift,
                                     .voxel = (float)solid->placing.voxel_size,
                                     .background = vxsi_background_of(grid),
                                     .lowering = lowering,
                                     .contact = (float)solid->contact,
                                     .is_union = solid->is_union,
                                     .most_hops = how.most_hops};
    vxsi_launch launch = VXSI_LAUNCH(measure_blocks, &args, topology->devices,
                                     vxsi_shares_times(&topology->leaves, VXSI_LEAF_BLOCKS));
    vxsi_reads_bvh(&launch, &args.bvh, bvh);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.sides, how.sides ? how.sides->channels[0].leaves : NULL);
    vxsi_reads(&launch, &args.hops, how.hops);
    vxsi_writes(&launch, &args.doubts, how.doubts);
    vxsi_writes(&launch, &args.values, grid->channels[0].leaves);
    return vxsi_run(&launch);
}

vxs_status vxsi_measure_distances(const vxsi_solid_mesh *solid, const vxsi_bvh *bvh,
                                  vxsi_measuring how, vxs_grid *grid)
{
    return measure(solid, bvh, how, false, grid);
}

typedef struct faces_of_solid {
    const vxsi_solid_mesh *solid;
    const vxsi_bvh *bvh;
} faces_of_solid;

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const faces_of_solid *faces = context;
    return vxsi_mark_faces(stage, faces->solid, faces->bvh);
}

static vxs_status build_around(faces_of_solid faces, const vxsi_topology *source,
                               vxsi_topology **topology)
{
    vxsi_topology_spec spec = {.mark = mark,
                               .context = &faces,
                               .sources = {source},
                               .keep_leaves = true,
                               .value_bytes = sizeof(float)};
    return vxsi_topology_build(faces.bvh->nodes->devices, &spec, topology);
}

vxs_status vxsi_lower_distances(const vxsi_solid_mesh *solid, const vxsi_bvh *bvh, vxs_grid **grid)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) grown = NULL;
    VXSI_TRY(build_around((faces_of_solid){solid, bvh}, (*grid)->topology, &topology));
    VXSI_TRY(vxsi_grid_remap(*grid, topology, &grown));
    vxsi_grid_replace(grid, &grown);
    return measure(solid, bvh, (vxsi_measuring){0}, true, *grid);
}

vxs_status vxsi_measure_sheet(const vxsi_solid_mesh *solid, vxs_grid **grid)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(build_around((faces_of_solid){solid, solid->bvh}, NULL, &topology));
    VXSI_TRY(vxsi_placed_grid(&solid->placing, solid->name, topology, grid));
    return measure(solid, solid->bvh, (vxsi_measuring){0}, false, *grid);
}
