/* Reading back voxels: at given coordinates, over a box, or all the active ones. */
#include "base/watch.h"
#include "device/collective.h"
#include "device/user_memory.h"
#include "grid/voxels.h"
#include "grid/voxels_kernels.h"

#include <voxspan/read.h>
#include <voxspan/topology.h>

#include <inttypes.h>

/* A run of points is kept short where its leaves might all have to be copied to the leader. */
enum { GHOSTED_RUN_BYTES = 256 << 20 };

typedef struct gathering {
    const vxs_grid *grid;
    uint64_t count;
    const vxs_coord *coords; /* NULL for the points of the lattice */
    vxsi_lattice lattice;
    void *values;
    uint8_t *states;
    vxs_memory memory;
    const vxs_progress *progress;
} gathering;

/* One run of the points, which the leader looks up. */
typedef struct point_run {
    const vxs_grid *grid;
    vxsi_points points;
    uint64_t count;
    const vxs_array *coords;
    vxsi_reach reach;
} point_run;

static vxsi_interleaving interleaving_of(const vxs_grid *grid, uint32_t channel)
{
    return (vxsi_interleaving){channel, grid->desc->channels, grid->desc->element_size};
}

static vxs_status gather_states(const point_run *run, vxsi_place to)
{
    vxs_device_mesh *devices = run->grid->topology->devices;
    VXSI_OWNED(vxs_array) states = NULL;
    VXSI_TRY(vxsi_export_begin(devices, to, run->count, 1, &states));
    vxsi_gather_states_args args = {.points = run->points};
    vxsi_launch launch = VXSI_LAUNCH(gather_states, &args, devices, states->shares);
    vxsi_reads(&launch, &args.points.coords, run->coords);
    vxsi_reads_index(&launch, &args.index, run->grid->topology);
    vxsi_reads_masks(&launch, &args.masks, run->reach);
    vxsi_writes(&launch, &args.states, states);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_export_end(states, to);
}

static vxs_status gather_values(const point_run *run, vxsi_place to)
{
    const vxs_grid *grid = run->grid;
    vxs_device_mesh *devices = grid->topology->devices;
    VXSI_OWNED(vxs_array) values = NULL;
    VXSI_TRY(vxsi_export_begin(devices, to, run->count, vxsi_value_size(grid->desc), &values));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_gather_values_args args = {.points = run->points, .layout = interleaving_of(grid, c)};
        vxsi_launch launch = VXSI_LAUNCH(gather_values, &args, devices, values->shares);
        vxsi_reads(&launch, &args.points.coords, run->coords);
        vxsi_reads_index(&launch, &args.index, grid->topology);
        vxsi_reads_channel(&launch, &args.source, grid->channels[c], run->reach);
        vxsi_writes(&launch, &args.values, values);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_export_end(values, to);
}

static vxs_status gather_run(const gathering *job, uint64_t first, uint64_t count)
{
    const vxsi_topology *topology = job->grid->topology;
    VXSI_OWNED(vxs_array) coords = NULL;
    if (job->coords) {
        VXSI_TRY(vxsi_import(topology->devices, vxsi_place_at(job->coords + first, 0, job->memory),
                             vxsi_shares_leader(count), true, sizeof(vxs_coord), &coords));
    }
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    vxsi_request_points_args args = {.points = {NULL, job->lattice, first}};
    vxsi_launch launch =
        VXSI_LAUNCH(request_points, &args, topology->devices, vxsi_shares_leader(count));
    vxsi_reads(&launch, &args.points.coords, coords);
    VXSI_TRY(vxsi_plan_ghosts(&launch, &args.requests, topology, &plan));

    point_run run = {job->grid, args.points, count, coords, {topology, plan}};
    uint64_t value_offset = first * vxsi_value_size(job->grid->desc);
    VXSI_TRY(job->states ? gather_states(&run, vxsi_place_at(job->states, first, job->memory))
                         : VXS_OK);
    return job->values ? gather_values(&run, vxsi_place_at(job->values, value_offset, job->memory))
                       : VXS_OK;
}

static vxs_status gather(const gathering *job)
{
    const vxs_grid *grid = job->grid;
    uint64_t run = VXSI_STAGING_BYTES / (sizeof(vxs_coord) + vxsi_value_size(grid->desc));
    if (!grid->topology->devices->all_peers) {
        uint64_t leaves = GHOSTED_RUN_BYTES / (VXS_LEAF_VOXELS * grid->desc->element_size);
        run = VXSI_MIN(run, job->coords ? leaves : leaves * 8);
    }
    for (uint64_t first = 0; first < job->count; first += run) {
        VXSI_TRY(vxsi_progress_report(job->progress, (double)first / (double)job->count));
        VXSI_TRY(gather_run(job, first, VXSI_MIN(run, job->count - first)));
    }
    return vxsi_progress_report(job->progress, 1);
}

vxs_status vxs_grid_get_voxels(const vxs_grid *grid, uint64_t count, const vxs_coord *coords,
                               void *values, uint8_t *active, vxs_memory memory)
{
    VXSI_ENTER_GRID(grid);
    VXSI_REQUIRE(coords || !count, "the coordinates are NULL");
    VXSI_TRY(vxsi_check_memory(memory));
    gathering job = {
        .grid = grid, .count = count, .coords = coords, .values = values, .memory = memory};
    job.states = active;
    return vxsi_finish(grid->topology->devices, gather(&job));
}

/* For values that need neither staging nor ghosts. */
static vxs_status gather_cells(const gathering *job, vxs_box box)
{
    const vxs_grid *grid = job->grid;
    vxs_device_mesh *devices = grid->topology->devices;
    VXSI_OWNED(vxs_array) values = NULL;
    VXSI_TRY(vxsi_export_begin(devices, vxsi_place_at(job->values, 0, job->memory), job->count,
                               vxsi_value_size(grid->desc), &values));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(vxsi_progress_report(job->progress, (double)c / grid->desc->channels));
        vxsi_gather_cells_args args = {.box = box,
                                       .voxels = job->lattice,
                                       .cells = vxsi_lattice_over(box, 3, job->lattice.x_fastest),
                                       .layout = interleaving_of(grid, c)};
        vxsi_launch launch = VXSI_LAUNCH(gather_cells, &args, devices,
                                         vxsi_shares_leader(vxsi_lattice_count(&args.cells)));
        vxsi_reads_index(&launch, &args.index, grid->topology);
        vxsi_reads_channel(&launch, &args.source, grid->channels[c],
                           (vxsi_reach){grid->topology, NULL});
        vxsi_writes(&launch, &args.values, values);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_progress_report(job->progress, 1);
}

vxs_status vxs_grid_to_dense(const vxs_grid *grid, const vxs_dense *dense, void *values,
                             uint8_t *active)
{
    VXSI_ENTER_GRID(grid);
    vxs_dense ours;
    gathering job = {.grid = grid, .values = values, .progress = &ours.progress};
    VXSI_TRY(vxsi_dense_in(dense, vxsi_value_size(grid->desc), &ours, &job.count));
    VXSI_WATCH(ours.progress);
    job.states = active;
    job.lattice = vxsi_lattice_over(ours.box, 0, ours.x_fastest);
    job.memory = ours.memory;
    vxs_device_mesh *devices = grid->topology->devices;
    bool by_cells =
        values && !active && devices->all_peers && vxsi_usable_in_place(devices, ours.memory);
    return vxsi_finish(devices, by_cells ? gather_cells(&job, ours.box) : gather(&job));
}

/* For a grid with no active tile. Each device lists its own leaves' voxels. */
static vxs_status list_active(const vxs_grid *grid, vxsi_place to_coords, vxsi_place to_values)
{
    const vxsi_topology *topology = grid->topology;
    vxs_device_mesh *devices = topology->devices;
    VXSI_FREED vxsi_share_table *totals = NULL;
    VXSI_OWNED(vxs_array) ranks = NULL;
    VXSI_TRY(vxsi_array_create(devices, topology->leaves, sizeof(uint64_t), &ranks));
    vxsi_count_active_args count = {0};
    vxsi_launch counting = VXSI_LEAF_LAUNCH(count_active, &count, topology);
    vxsi_reads(&counting, &count.masks, topology->masks);
    vxsi_writes(&counting, &count.counts, ranks);
    VXSI_TRY(vxsi_run(&counting));
    VXSI_TRY(vxsi_prefix_sum(ranks, &totals));
    vxsi_shares voxels = vxsi_shares_of(totals);

    VXSI_OWNED(vxs_array) coords = NULL;
    VXSI_OWNED(vxs_array) values = NULL;
    VXSI_TRY(to_coords.data ? vxsi_array_create(devices, voxels, sizeof(vxs_coord), &coords)
                            : VXS_OK);
    VXSI_TRY(to_values.data
                 ? vxsi_array_create(devices, voxels, vxsi_value_size(grid->desc), &values)
                 : VXS_OK);
    for (uint32_t c = 0; c < (values ? grid->desc->channels : 1); c++) {
        vxsi_list_active_args args = {.layout = interleaving_of(grid, c)};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(list_active, &args, topology);
        vxsi_reads(&launch, &args.origins, topology->origins);
        vxsi_reads(&launch, &args.masks, topology->masks);
        vxsi_reads(&launch, &args.ranks, ranks);
        vxsi_reads(&launch, &args.leaves, grid->channels[c].leaves);
        vxsi_writes(&launch, &args.coords, c == 0 ? coords : NULL);
        vxsi_writes(&launch, &args.values, values);
        VXSI_TRY(vxsi_run(&launch));
    }
    VXSI_TRY(coords ? vxsi_array_get(coords, 0, vxsi_array_count(coords), to_coords) : VXS_OK);
    return values ? vxsi_array_get(values, 0, vxsi_array_count(values), to_values) : VXS_OK;
}

vxs_status vxs_grid_to_voxels(const vxs_grid *grid, uint64_t capacity, vxs_coord *coords,
                              void *values, vxs_memory memory, uint64_t *count)
{
    VXSI_REQUIRE_POINTER(count);
    VXSI_ENTER_GRID(grid);
    VXSI_TRY(vxsi_check_memory(memory));
    VXSI_TRY(vxsi_count_active(grid->topology, count, NULL));
    if (!coords && !values) {
        return VXS_OK;
    }
    VXSI_REQUIRE(*count <= capacity,
                 "the grid has %" PRIu64 " active voxels, but there is room for %" PRIu64, *count,
                 capacity);
    VXSI_OWNED(vxs_grid) voxelized = NULL;
    VXSI_TRY(vxs_grid_voxelize(grid, NULL, &voxelized));
    return vxsi_finish(
        grid->topology->devices,
        list_active(voxelized, vxsi_place_at(coords, 0, memory), vxsi_place_at(values, 0, memory)));
}
