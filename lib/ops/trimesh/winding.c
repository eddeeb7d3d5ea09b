/* Finds which voxels and tiles are inside, by the generalised winding number. That is the signed
 * count of faces on a ray up the z axis, plus a solid angle for each boundary edge
 * (boundary_winding.h), so it is exact and cheap for a closed mesh. Leaves far from the boundary
 * interpolate the second part from 27 probes.
 *
 * The two parts jump by whole numbers where the ray passes a boundary edge. Both must decide that
 * by the same exact predicate, so that the jumps cancel. */
#include "ops/trimesh/solid.h"

void vxsi_reads_winding(vxsi_launch *launch, vxsi_winding_view *member,
                        const vxsi_solid_mesh *solid)
{
    member->even_odd = solid->even_odd;
    vxsi_reads_bvh(launch, &member->bvh, solid->bvh);
    vxsi_reads_boundary(launch, &member->boundary, solid->boundary);
}

static vxs_status mark_slots(const vxsi_stage *stage, const vxsi_solid_mesh *solid)
{
    vxs_device_mesh *devices = stage->topology->devices;
    const vxs_array *nodes = stage->topology->nodes[stage->level];
    vxsi_sample_winding_args args = {.cubes.shift = vxsi_slot_shift(stage->level)};
    uint64_t count = vxsi_slot_count(stage->topology, stage->level) / VXS_LEAF_VOXELS;
    if (stage->level == VXSI_LEVEL_ROOT) {
        /* Less area than one of its faces cannot enclose a root slot, however wide the box. */
        args.cubes.lattice = vxsi_lattice_over(solid->box, args.cubes.shift + 3, false);
        count = solid->area < 0x1p24 ? 0 : vxsi_lattice_count(&args.cubes.lattice);
    } else {
        args.cubes.bits = vxsi_node_bits(stage->level) - 3;
    }
    vxsi_shares cubes = vxsi_shares_even(devices, count);
    VXSI_OWNED(vxs_array) sides = NULL;
    VXSI_TRY(vxsi_array_create(devices, cubes, VXS_LEAF_VOXELS * sizeof(float), &sides));
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(sample_winding, &args, sides);
    vxsi_reads_winding(&launch, &args.mesh, solid);
    vxsi_reads(&launch, &args.cubes.parents, nodes);
    vxsi_binds_first(&launch, &args.cubes.first, &cubes);
    vxsi_writes(&launch, &args.sides, sides);
    VXSI_TRY(vxsi_run(&launch));

    vxsi_mark_sides_args mark = {.cubes = args.cubes};
    vxsi_launch marking =
        VXSI_LAUNCH(mark_sides, &mark, devices, vxsi_shares_times(&cubes, VXS_LEAF_VOXELS));
    vxsi_writes_marks(&marking, &mark.marks, stage);
    vxsi_reads(&marking, &mark.cubes.parents, nodes);
    vxsi_binds_first(&marking, &mark.cubes.first, &cubes);
    vxsi_reads(&marking, &mark.sides, sides);
    return vxsi_run(&marking);
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const vxsi_solid_mesh *solid = context;
    VXSI_TRY(vxsi_mark_faces(stage, solid, solid->bvh));
    return mark_slots(stage, solid);
}

vxs_status vxsi_find_sides(const vxsi_solid_mesh *solid, vxs_grid **sides)
{
    /* The distances will need as much room again. */
    vxsi_topology_spec spec = {.mark = mark, .context = solid, .value_bytes = 2 * sizeof(float)};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_topology_build(solid->bvh->nodes->devices, &spec, &topology));
    VXSI_TRY(
        vxsi_placed_grid(&(vxsi_placing){.voxel_size = 1, .band = 0.5}, NULL, topology, sides));
    vxsi_sample_winding_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(sample_winding, &args, topology);
    vxsi_reads_winding(&launch, &args.mesh, solid);
    vxsi_reads(&launch, &args.cubes.parents, topology->origins);
    vxsi_writes(&launch, &args.sides, (*sides)->channels[0].leaves);
    return vxsi_run(&launch);
}
