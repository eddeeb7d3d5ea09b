/* Which voxels and tiles are inside. */
#include "ops/trimesh/solid.h"

void vxsi_reads_winder(vxsi_launch *launch, vxsi_winder *member, const vxsi_solid_mesh *solid)
{
    member->even_odd = solid->even_odd;
    vxsi_reads_bvh(launch, &member->tree, solid->tree);
    vxsi_reads_rim(launch, &member->rim, solid->rim);
}

static vxs_status mark_slots(const vxsi_stage *stage, const vxsi_solid_mesh *solid)
{
    vxs_device_mesh *devices = stage->topology->devices;
    const vxs_array *nodes = stage->topology->nodes[stage->level];
    vxsi_wind_cubes_args wind = {.cubes.shift = vxsi_slot_shift(stage->level)};
    uint64_t count = vxsi_slot_count(stage->topology, stage->level) / VXS_LEAF_VOXELS;
    if (stage->level == VXSI_LEVEL_ROOT) {
        /* Less area than one of its faces cannot enclose a root slot, however wide the box. */
        wind.cubes.lattice = vxsi_lattice_over(solid->box, wind.cubes.shift + 3, false);
        count = solid->area < 0x1p24 ? 0 : vxsi_lattice_count(&wind.cubes.lattice);
    } else {
        wind.cubes.bits = vxsi_node_bits(stage->level) - 3;
    }
    vxsi_shares cubes = vxsi_shares_even(devices, count);
    VXSI_OWNED(vxs_array) sides = NULL;
    VXSI_TRY(vxsi_array_create(devices, cubes, VXS_LEAF_VOXELS * sizeof(float), &sides));
    vxsi_launch winding = VXSI_ARRAY_LAUNCH(wind_cubes, &wind, sides);
    vxsi_reads_winder(&winding, &wind.winder, solid);
    vxsi_reads(&winding, &wind.cubes.parents, nodes);
    vxsi_binds_first(&winding, &wind.cubes.first, &cubes);
    vxsi_writes(&winding, &wind.sides, sides);
    VXSI_TRY(vxsi_run(&winding));

    vxsi_mark_sides_args mark = {.cubes = wind.cubes};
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
    VXSI_TRY(vxsi_mark_faces(stage, solid, solid->tree));
    return mark_slots(stage, solid);
}

vxs_status vxsi_find_sides(const vxsi_solid_mesh *solid, vxs_grid **sides)
{
    /* The distances will need as much room again. */
    vxsi_topology_spec spec = {.mark = mark, .context = solid, .value_bytes = 2 * sizeof(float)};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_topology_build(solid->tree->nodes->devices, &spec, &topology));
    VXSI_TRY(
        vxsi_placed_grid(&(vxsi_placing){.voxel_size = 1, .band = 0.5}, NULL, topology, sides));
    vxsi_wind_cubes_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(wind_cubes, &args, topology);
    vxsi_reads_winder(&launch, &args.winder, solid);
    vxsi_reads(&launch, &args.cubes.parents, topology->origins);
    vxsi_writes(&launch, &args.sides, (*sides)->channels[0].leaves);
    return vxsi_run(&launch);
}
