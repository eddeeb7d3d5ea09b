/* A grid from a list of coordinates and values, in any order. Where a coordinate repeats, its
 * last value wins, whatever the order of threads. */
#include "base/options.h"
#include "device/collective.h"
#include "device/user_memory.h"
#include "grid/voxels.h"
#include "grid/voxels_kernels.h"

vxs_status vxsi_mark_coords(const vxsi_stage *stage, const void *context)
{
    const vxs_array *coords = context;
    vxsi_mark_coords_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(mark_coords, &args, coords->devices, coords->shares);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.coords, coords);
    return vxsi_run(&launch);
}

/* Each device sets its coordinates' bits in its own copy of all the masks, which owners merge. */
static vxs_status activate(vxsi_topology *topology, const vxs_array *coords)
{
    vxs_device_mesh *devices = topology->devices;
    VXSI_OWNED(vxs_array) masks = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, vxsi_leaf_count(topology)),
                                      sizeof(vxs_mask), &masks));
    vxsi_activate_coords_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(activate_coords, &args, devices, coords->shares);
    vxsi_reads_index(&launch, &args.index, topology);
    vxsi_reads(&launch, &args.coords, coords);
    vxsi_writes(&launch, &args.masks, masks);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduce_scatter_or(masks, topology->leaves));
    for (uint32_t d = 0; d < devices->count; d++) {
        VXSI_TRY(vxsi_copy_bytes(devices, vxsi_place_in(topology->masks, d, 0),
                                 vxsi_place_in(masks, d, vxsi_shares_first(&topology->leaves, d)),
                                 vxsi_array_bytes(topology->masks, d)));
    }
    return VXS_OK;
}

static vxs_status build_topology(vxs_device_mesh *devices, const vxs_voxels *voxels,
                                 size_t value_size, vxsi_topology **topology)
{
    VXSI_OWNED(vxs_array) coords = NULL;
    VXSI_TRY(vxsi_import(devices, vxsi_place_at(voxels->coords, 0, voxels->memory),
                         vxsi_shares_even(devices, voxels->count), false, sizeof(vxs_coord),
                         &coords));
    vxsi_topology_spec spec = {
        .mark = vxsi_mark_coords, .context = coords, .value_bytes = value_size};
    VXSI_TRY(vxsi_topology_build(devices, &spec, topology));
    VXSI_TRY(vxsi_progress_report(&voxels->progress, 0.25));
    return activate(*topology, coords);
}

/* Every owner of leaves sees the whole run of voxels, and keeps its own. */
static vxs_status scatter_run(vxs_grid *grid, const vxs_voxels *voxels, uint64_t first,
                              uint64_t count, vxs_array *winners)
{
    const vxsi_topology *topology = grid->topology;
    vxs_device_mesh *devices = topology->devices;
    size_t value_size = vxsi_value_size(grid->desc);
    VXSI_FREED vxsi_share_table *table = NULL;
    VXSI_TRY(vxsi_shares_for_holders(devices, &topology->leaves, count, &table));
    vxsi_shares items = vxsi_shares_of(table);
    VXSI_OWNED(vxs_array) coords = NULL;
    VXSI_OWNED(vxs_array) values = NULL;
    VXSI_TRY(vxsi_import(devices, vxsi_place_at(voxels->coords + first, 0, voxels->memory), items,
                         true, sizeof(vxs_coord), &coords));
    VXSI_TRY(vxsi_import(devices, vxsi_place_at(voxels->values, first * value_size, voxels->memory),
                         items, true, value_size, &values));
    vxsi_scatter_values_args args = {.channel_count = grid->desc->channels,
                                     .element_size = grid->desc->element_size};
    vxsi_launch launch = VXSI_LAUNCH(scatter_values, &args, devices, items);
    vxsi_reads_index(&launch, &args.index, topology);
    vxsi_reads(&launch, &args.coords, coords);
    vxsi_reads(&launch, &args.values, values);
    vxsi_binds_first(&launch, &args.first, &topology->leaves);
    vxsi_binds_count(&launch, &args.count, &topology->leaves);
    vxsi_writes(&launch, &args.winners, winners);
    for (uint32_t c = 0; c < args.channel_count; c++) {
        vxsi_writes(&launch, &args.channels[c], grid->channels[c].leaves);
    }
    for (args.pass = winners ? VXSI_CLEAR_WINNERS : VXSI_WRITE; args.pass <= VXSI_WRITE;
         args.pass++) {
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status scatter(vxs_grid *grid, const vxs_voxels *voxels)
{
    uint64_t distinct = 0;
    VXSI_OWNED(vxs_array) winners = NULL;
    VXSI_TRY(vxsi_count_active(grid->topology, &distinct, NULL));
    if (distinct < voxels->count) {
        VXSI_TRY(vxsi_leaves_create(grid->topology, sizeof(uint32_t), &winners));
    }
    uint64_t run = vxsi_usable_in_place(grid->topology->devices, voxels->memory)
                       ? UINT32_MAX
                       : VXSI_STAGING_BYTES / (sizeof(vxs_coord) + vxsi_value_size(grid->desc));
    for (uint64_t first = 0; first < voxels->count; first += run) {
        VXSI_TRY(vxsi_progress_report(&voxels->progress,
                                      0.5 + 0.5 * (double)first / (double)voxels->count));
        VXSI_TRY(scatter_run(grid, voxels, first, VXSI_MIN(run, voxels->count - first), winners));
    }
    return VXS_OK;
}

static vxs_status build(vxs_device_mesh *devices, vxsi_desc *desc, const vxs_voxels *voxels,
                        vxs_grid **grid)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_progress_report(&voxels->progress, 0));
    VXSI_TRY(build_topology(devices, voxels, vxsi_value_size(&desc->desc), &topology));
    VXSI_TRY(vxsi_grid_create(topology, desc, grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    VXSI_TRY(vxsi_grid_create_tiles(*grid, NULL));
    VXSI_TRY(vxsi_grid_paint(*grid, voxels->fill));
    VXSI_TRY(voxels->values ? scatter(*grid, voxels) : VXS_OK);
    VXSI_TRY(vxsi_grid_paint_mask(*grid));
    return vxsi_progress_report(&voxels->progress, 1);
}

vxs_status vxs_grid_from_voxels(vxs_device_mesh *device_mesh, const vxs_grid_desc *desc,
                                const vxs_voxels *voxels, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER(device_mesh);
    VXSI_REQUIRE_POINTER(voxels);
    VXSI_OPTIONS(vxs_voxels, ours, voxels);
    VXSI_REQUIRE(ours.coords || !ours.count, "the voxels' coordinates are NULL");
    VXSI_TRY(vxsi_check_memory(ours.memory));
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_OWNED(vxs_grid) built = NULL;
    VXSI_TRY(vxsi_desc_create(desc, &described));
    VXSI_TRY(vxsi_finish(device_mesh, build(device_mesh, described, &ours, &built)));
    VXSI_MOVE(*grid, built);
    return VXS_OK;
}
