/* Finds which voxels and tiles are inside, by the generalised winding number. That is the signed
 * count of faces on a ray up the z axis (crossings.h), plus a solid angle for each boundary edge
 * (boundary_winding.h), so it is exact and cheap for a closed mesh. A leaf follows its rays only as
 * far as the next leaf, and the counts are summed down each stack of leaves. They are whole
 * numbers, so it does not matter where a stack is split between devices.
 *
 * The two parts jump by whole numbers where the ray passes a boundary edge. Both must decide that
 * by the same exact predicate, so that the jumps cancel. */
#include "ops/trimesh/solid.h"

static void reads_winding(vxsi_launch *launch, vxsi_winding_view *member,
                          const vxsi_solid_mesh *solid)
{
    member->rule = solid->rule;
    vxsi_reads_boundary(launch, &member->boundary, solid->boundary);
}

/* Cubes, and an array with the outsideness of their samples. */
typedef struct sampling {
    vxsi_cubes cubes;
    vxsi_shares shares;
    const vxs_array *parents;
    const vxsi_topology *leaves; /* NULL unless the cubes are its leaves */
    vxs_array *sides;
} sampling;

static void reads_cubes(vxsi_launch *launch, vxsi_cubes *member, const sampling *of)
{
    *member = of->cubes;
    vxsi_reads(launch, &member->parents, of->parents);
    if (!of->leaves) {
        vxsi_binds_first(launch, &member->first, &of->shares);
    }
}

static void reads_own_leaves(vxsi_launch *launch, vxsi_own_leaves *member, const sampling *of)
{
    if (of->leaves) {
        vxsi_reads_index(launch, &member->index, of->leaves);
        vxsi_binds_first(launch, &member->first, &of->shares);
        vxsi_binds_count(launch, &member->count, &of->shares);
    }
}

static vxs_status find_crossings(const vxsi_solid_mesh *solid, const sampling *of,
                                 vxs_array *stacks)
{
    vxsi_find_crossings_args args = {.top = solid->box.max.z};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(find_crossings, &args, stacks);
    vxsi_reads_bvh(&launch, &args.bvh, solid->bvh);
    reads_cubes(&launch, &args.cubes, of);
    reads_own_leaves(&launch, &args.leaves, of);
    vxsi_writes(&launch, &args.stacks, stacks);
    vxsi_writes(&launch, &args.steps, of->sides);
    return vxsi_run(&launch);
}

static vxs_status count_crossings(const vxsi_solid_mesh *solid, const sampling *of)
{
    VXSI_OWNED(vxs_array) stacks = NULL;
    VXSI_TRY(
        vxsi_array_create_zeroed(of->sides->devices, of->shares, sizeof(vxsi_stacking), &stacks));
    VXSI_TRY(find_crossings(solid, of, stacks));
    vxsi_sum_crossings_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(sum_crossings, &args, stacks);
    reads_winding(&launch, &args.mesh, solid);
    vxsi_reads(&launch, &args.stacks, stacks);
    vxsi_writes(&launch, &args.values, of->sides);
    return vxsi_run(&launch);
}

static vxs_status add_boundary(const vxsi_solid_mesh *solid, const sampling *of,
                               VXSI_VARIANT(vxsi_add_boundary_args) kernel)
{
    vxsi_add_boundary_args args = {0};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(kernel, &args, of->sides->devices, of->shares);
    reads_winding(&launch, &args.mesh, solid);
    reads_cubes(&launch, &args.cubes, of);
    reads_own_leaves(&launch, &args.leaves, of);
    vxsi_writes(&launch, &args.values, of->sides);
    return vxsi_run(&launch);
}

static vxs_status sample_sides(const vxsi_solid_mesh *solid, const sampling *of)
{
    VXSI_TRY(count_crossings(solid, of));
    if (!solid->boundary) {
        return VXS_OK;
    }
    VXSI_TRY(of->leaves ? add_boundary(solid, of, VXSI_KERNEL(add_far_boundary)) : VXS_OK);
    return add_boundary(solid, of, VXSI_KERNEL(add_boundary));
}

static sampling slots_of(const vxsi_stage *stage, const vxsi_solid_mesh *solid)
{
    sampling slots = {.cubes.shift = vxsi_slot_shift(stage->level),
                      .parents = stage->topology->nodes[stage->level]};
    uint64_t count = vxsi_slot_count(stage->topology, stage->level) / VXS_LEAF_VOXELS;
    if (stage->level == VXSI_LEVEL_ROOT) {
        /* Less area than one of its faces cannot enclose a root slot, however wide the box. */
        slots.cubes.lattice = vxsi_lattice_over(solid->box, slots.cubes.shift + 3, false);
        count = solid->area < 0x1p24 ? 0 : vxsi_lattice_count(&slots.cubes.lattice);
    } else {
        slots.cubes.bits = vxsi_node_bits(stage->level) - 3;
    }
    slots.shares = vxsi_shares_even(stage->topology->devices, count);
    return slots;
}

static vxs_status mark_slots(const vxsi_stage *stage, const vxsi_solid_mesh *solid)
{
    vxs_device_mesh *devices = stage->topology->devices;
    sampling slots = slots_of(stage, solid);
    VXSI_OWNED(vxs_array) sides = NULL;
    VXSI_TRY(vxsi_array_create(devices, slots.shares, VXS_LEAF_VOXELS * sizeof(float), &sides));
    slots.sides = sides;
    VXSI_TRY(sample_sides(solid, &slots));

    vxsi_mark_sides_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(mark_sides, &args, devices, vxsi_shares_times(&slots.shares, VXS_LEAF_VOXELS));
    vxsi_writes_marks(&launch, &args.marks, stage);
    reads_cubes(&launch, &args.cubes, &slots);
    vxsi_reads(&launch, &args.sides, sides);
    return vxsi_run(&launch);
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
    sampling voxels = {.shares = topology->leaves,
                       .parents = topology->origins,
                       .leaves = topology,
                       .sides = (*sides)->channels[0].leaves};
    return sample_sides(solid, &voxels);
}
