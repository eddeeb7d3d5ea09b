/* A dense array is read twice, slab by slab: once to find its leaves, and once to fill them. */
#include "base/boxes.h"
#include "base/options.h"
#include "device/user_memory.h"
#include "grid/from_dense_kernels.h"
#include "grid/voxels.h"

typedef struct dense_source {
    vxs_device_mesh *devices;
    const vxs_grid_desc *desc;
    vxs_dense dense;
    const void *values;
    vxsi_lattice cells;
    int64_t slab_planes; /* a multiple of 8 */
    vxs_array *background;
    vxs_array *occupied; /* a byte for each cell, on the leader */
    vxs_grid *grid;
} dense_source;

typedef vxs_status slab_visitor(dense_source *source, vxs_box box);

vxs_status vxsi_dense_in(const vxs_dense *theirs, size_t value_size, vxs_dense *dense,
                         uint64_t *count)
{
    VXSI_REQUIRE(theirs, "the description of the dense array is NULL");
    VXSI_TRY(VXSI_STRUCT_IN(*dense, theirs));
    vxs_box box = dense->box;
    VXSI_REQUIRE(!vxsi_box_is_empty(box), "the dense array's box is empty: min is above max");
    VXSI_REQUIRE(dense->tolerance >= 0, "the tolerance must be a number, and not negative");
    vxsi_lattice voxels = vxsi_lattice_over(box, 0, false);
    *count = vxsi_size_product(vxsi_size_product(voxels.size[0], voxels.size[1]), voxels.size[2]);
    VXSI_REQUIRE(vxsi_size_product(*count, value_size) <= PTRDIFF_MAX,
                 "the box has more voxels than any array can hold");
    return vxsi_check_memory(dense->memory);
}

static int32_t *slow_axis(const dense_source *source, vxs_coord *at)
{
    return source->dense.x_fastest ? &at->z : &at->x;
}

static vxs_status visit_slabs(dense_source *source, slab_visitor *visit, double progress_so_far)
{
    vxs_box slab = source->dense.box;
    int64_t first = *slow_axis(source, &slab.min);
    int64_t last = *slow_axis(source, &slab.max);
    for (int64_t plane = first; plane <= last; plane = (plane & -8) + source->slab_planes) {
        *slow_axis(source, &slab.min) = (int32_t)plane;
        *slow_axis(source, &slab.max) =
            (int32_t)VXSI_MIN((plane & -8) + source->slab_planes - 1, last);
        VXSI_TRY(vxsi_progress_report(&source->dense.progress,
                                      progress_so_far + 0.5 * (double)(plane - first) /
                                                            (double)(last - first + 1)));
        VXSI_TRY(visit(source, slab));
    }
    return VXS_OK;
}

/* Brings a slab to the devices that have items in the launch, and declares it. */
static vxs_status reads_slab(vxsi_launch *launch, vxsi_slab *member, const dense_source *source,
                             vxs_box box, vxs_array **values)
{
    const vxs_dense *dense = &source->dense;
    size_t value_size = vxsi_value_size(source->desc);
    *member = (vxsi_slab){.box = box,
                          .voxels = vxsi_lattice_over(box, 0, dense->x_fastest),
                          .type = source->desc->type,
                          .channel_count = source->desc->channels,
                          .element_size = source->desc->element_size,
                          .tolerance = dense->tolerance};
    vxsi_lattice whole = vxsi_lattice_over(dense->box, 0, dense->x_fastest);
    VXSI_FREED vxsi_share_table *shares = NULL;
    VXSI_TRY(vxsi_shares_for_holders(source->devices, &launch->items,
                                     vxsi_lattice_count(&member->voxels), &shares));
    uint64_t offset = vxsi_lattice_number(&whole, box.min) * value_size;
    VXSI_TRY(vxsi_import(source->devices, vxsi_place_at(source->values, offset, dense->memory),
                         vxsi_shares_of(shares), true, value_size, values));
    vxsi_reads(launch, &member->values, *values);
    vxsi_reads(launch, &member->background, source->background);
    return VXS_OK;
}

static vxs_status find_cells(dense_source *source, vxs_box box)
{
    vxsi_find_dense_cells_args args = {.cells = source->cells,
                                       .first_cell = vxsi_lattice_number(&source->cells, box.min)};
    vxsi_lattice in_slab = vxsi_lattice_over(box, 3, false);
    vxsi_shares cells = vxsi_shares_leader(vxsi_lattice_count(&in_slab));
    vxsi_launch launch = VXSI_LAUNCH(find_dense_cells, &args, source->devices, cells);
    VXSI_OWNED(vxs_array) values = NULL;
    VXSI_TRY(reads_slab(&launch, &args.slab, source, box, &values));
    vxsi_writes(&launch, &args.occupied, source->occupied);
    return vxsi_run(&launch);
}

static vxs_status mark_cells(const vxsi_stage *stage, const void *context)
{
    const dense_source *source = context;
    vxsi_mark_dense_cells_args args = {.cells = source->cells};
    vxsi_launch launch =
        VXSI_LAUNCH(mark_dense_cells, &args, source->devices, source->occupied->shares);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.occupied, source->occupied);
    return vxsi_run(&launch);
}

static vxs_status fill_leaves(dense_source *source, vxs_box box)
{
    vxsi_topology *topology = source->grid->topology;
    vxsi_fill_dense_leaves_args args = {
        .cell_box = {vxsi_lattice_over(box, 3, false).origin, box.max}};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(fill_dense_leaves, &args, topology);
    VXSI_OWNED(vxs_array) values = NULL;
    VXSI_TRY(reads_slab(&launch, &args.slab, source, box, &values));
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.masks, topology->masks);
    for (uint32_t c = 0; c < source->desc->channels; c++) {
        vxsi_writes(&launch, &args.channels[c], source->grid->channels[c].leaves);
    }
    return vxsi_run(&launch);
}

static vxs_status build(dense_source *source, vxsi_desc *desc, uint64_t voxel_count,
                        vxs_grid **grid)
{
    vxs_device_mesh *devices = source->devices;
    size_t value_size = vxsi_value_size(source->desc);
    vxsi_lattice voxels = vxsi_lattice_over(source->dense.box, 0, false);
    uint64_t plane_bytes = voxel_count / voxels.size[source->dense.x_fastest ? 2 : 0] * value_size;
    source->cells = vxsi_lattice_over(source->dense.box, 3, source->dense.x_fastest);
    source->slab_planes = vxsi_usable_in_place(devices, source->dense.memory)
                              ? (int64_t)1 << 33
                              : (int64_t)VXSI_MAX(VXSI_STAGING_BYTES / plane_bytes / 8, 1) * 8;

    VXSI_OWNED(vxs_array) background = NULL;
    VXSI_OWNED(vxs_array) occupied = NULL;
    VXSI_TRY(vxsi_replica_upload(devices, source->desc->background, 1, value_size, &background));
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(vxsi_lattice_count(&source->cells)), 1,
                               &occupied));
    source->background = background;
    source->occupied = occupied;
    VXSI_TRY(visit_slabs(source, find_cells, 0));

    VXSI_OWNED(vxsi_topology) topology = NULL;
    vxsi_topology_spec spec = {.mark = mark_cells, .context = source, .value_bytes = value_size};
    VXSI_TRY(vxsi_topology_build(devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_create(topology, desc, grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    VXSI_TRY(vxsi_grid_create_tiles(*grid, NULL));
    source->grid = *grid;
    VXSI_TRY(visit_slabs(source, fill_leaves, 0.5));
    VXSI_TRY(vxsi_grid_paint_mask(*grid));
    return vxsi_progress_report(&source->dense.progress, 1);
}

vxs_status vxs_grid_from_dense(vxs_device_mesh *device_mesh, const vxs_grid_desc *desc,
                               const vxs_dense *dense, const void *values, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER(device_mesh);
    VXSI_REQUIRE_POINTER(values);
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_OWNED(vxs_grid) built = NULL;
    VXSI_TRY(vxsi_desc_create(desc, &described));
    dense_source source = {.devices = device_mesh, .desc = &described->desc, .values = values};
    uint64_t voxel_count = 0;
    VXSI_TRY(vxsi_dense_in(dense, vxsi_value_size(source.desc), &source.dense, &voxel_count));
    VXSI_WATCH(source.dense.progress);
    VXSI_TRY(vxsi_finish(device_mesh, build(&source, described, voxel_count, &built)));
    VXSI_MOVE(*grid, built);
    return VXS_OK;
}
