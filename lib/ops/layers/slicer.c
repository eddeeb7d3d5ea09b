/* Meshes a solid, and hands out its triangles for one batch of layers after another.
 *
 * A batch is as many layers as keep its arrays within fixed sizes. Their sizes are known only once
 * they are counted, so a batch that proves too large is shortened and begun again. The limits are
 * constants, since all ranks must choose alike. */
#include "ops/layers/slicer.h"

#include "base/transform.h"
#include "grid/grid.h"
#include "ops/layers/facets_kernels.h"
#include "ops/meshing/meshing.h"

enum { MOST_BATCH_BYTES = 24 << 20 };
static const double USUAL_LOAD = 0.75;

void vxsi_slicer_release(vxsi_slicer *slicer)
{
    if (slicer) {
        vxs_array_release(slicer->layers);
        vxsi_ghost_plan_release(slicer->ghosts);
        vxs_trimesh_release(slicer->surface);
        free(slicer);
    }
}

static vxs_status plan_ghosts(vxsi_slicer *slicer)
{
    const vxs_array *positions = slicer->surface->buffers[VXS_TRIMESH_POSITIONS];
    const vxs_array *triangles = slicer->surface->buffers[VXS_TRIMESH_TRIANGLES];
    VXSI_TRY(vxsi_ghost_plan_begin(slicer->devices, &positions->shares, &slicer->ghosts));
    vxsi_request_corners_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(request_corners, &args, slicer->devices,
                                     vxsi_shares_times(&triangles->shares, 3));
    vxsi_reads(&launch, &args.corners, triangles);
    vxsi_reads_span(&launch, &args.requests.leaves, positions, NULL);
    vxsi_writes(&launch, &args.requests.map, slicer->ghosts->map);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_ghost_plan_finish(slicer->ghosts, &positions->shares);
}

static void reads_surface(vxsi_launch *launch, vxsi_facet_source *member, const vxsi_slicer *slicer)
{
    vxsi_reads(launch, &member->corners, slicer->surface->buffers[VXS_TRIMESH_TRIANGLES]);
    vxsi_reads_span(launch, &member->positions, slicer->surface->buffers[VXS_TRIMESH_POSITIONS],
                    slicer->ghosts);
}

static vxs_status place_triangles(vxsi_slicer *slicer, bool for_contours)
{
    const vxs_layers_info *stack = &slicer->stack;
    double room = stack->cell[0] * stack->width * stack->cell[1] * stack->height * stack->cell[2] *
                  stack->count;
    vxsi_place_triangles_args args = {.raster = slicer->raster, .volume_scale = 0x1p60 / room};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(
        for_contours ? VXSI_KERNEL(place_for_contours) : VXSI_KERNEL(place_for_masks), &args,
        slicer->devices, slicer->surface->buffers[VXS_TRIMESH_TRIANGLES]->shares);
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(slicer->devices, 1, 0, &reduction));
    VXSI_TRY(
        vxsi_array_create(slicer->devices, launch.items, sizeof(vxsi_cell_run), &slicer->layers));
    reads_surface(&launch, &args.source, slicer);
    vxsi_writes(&launch, &args.layers, slicer->layers);
    vxsi_reduces(&launch, &args.totals, reduction);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t volume = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &volume));
    slicer->volume = (double)(int64_t)volume / args.volume_scale;
    return VXS_OK;
}

static vxs_status mesh_solid(vxsi_slicer *slicer, const vxs_grid *level_set, bool sharp)
{
    VXSI_REQUIRE(vxsi_is_surface(level_set->desc), "layers need a level set, with one channel");
    VXSI_TRY(vxsi_require_float(level_set, "making layers"));
    VXSI_REQUIRE(vxsi_background_of(level_set) > 0,
                 "layers need a level set with a positive background, not %g; make one from the "
                 "iso-surface at 0 first",
                 (double)vxsi_background_of(level_set));
    const vxs_meshing_options meshing = {.struct_size = sizeof meshing, .sharp = sharp};
    VXSI_TRY(vxsi_mesh_keeping_volume(level_set, &meshing, &slicer->surface));
    VXSI_REQUIRE(vxsi_triangle_count(slicer->surface), "the solid is empty, so it has no layers");
    if (vxsi_vertex_count(slicer->surface) > INT32_MAX) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "the surface has too many vertices; use larger voxels");
    }
    slicer->voxel = vxsi_transform_shortest_side(level_set->desc->transform);
    return VXS_OK;
}

vxs_status vxsi_slicer_create(const vxs_grid *level_set, const vxs_layers_options *options,
                              bool for_contours, vxsi_slicer **slicer)
{
    VXSI_OWNED(vxsi_slicer) made = NULL;
    VXSI_TRY(VXSI_NEW(made, 1));
    made->devices = level_set->topology->devices;
    made->stack.struct_size = sizeof made->stack;
    VXSI_TRY(mesh_solid(made, level_set, !options->plain));
    VXSI_TRY(vxsi_lay_out_stack(made, options));
    VXSI_TRY(made->devices->all_peers ? VXS_OK : plan_ghosts(made));
    VXSI_TRY(place_triangles(made, for_contours));
    VXSI_MOVE(*slicer, made);
    return VXS_OK;
}

void vxsi_layer_batch_free(vxsi_layer_batch *batch)
{
    free(batch->elements);
    free(batch->marks);
    vxsi_claim_release(&batch->claim);
}

bool vxsi_batch_holds(vxsi_layer_batch *batch, uint64_t count, uint64_t most)
{
    double load = fmax(batch->load, (double)count / (double)most);
    batch->load = batch->layers.end - batch->layers.first > 1 ? load : fmin(load, 1);
    return batch->load <= 1;
}

vxs_status vxsi_expand_in_batch(vxsi_launch *launch, vxsi_expansion *member, size_t element_size,
                                vxsi_layer_batch *batch, vxs_array **elements)
{
    VXSI_FREED vxsi_share_table *totals = NULL;
    VXSI_OWNED(vxs_array) offsets = NULL;
    VXSI_TRY(vxsi_array_create(launch->devices, launch->items, sizeof(uint64_t), &offsets));
    member->counting = true;
    vxsi_writes(launch, &member->offsets, offsets);
    VXSI_TRY(vxsi_run(launch));
    VXSI_TRY(vxsi_prefix_sum(offsets, &totals));
    vxsi_shares shares = vxsi_shares_of(totals);
    if (!vxsi_batch_holds(batch, vxsi_shares_total(&shares), MOST_BATCH_BYTES / element_size)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_array_create(launch->devices, shares, element_size, elements));
    member->counting = false;
    vxsi_writes(launch, &member->elements, *elements);
    return vxsi_array_count(*elements) ? vxsi_run(launch) : VXS_OK;
}

static vxs_status try_batch(const vxsi_slicer *slicer, vxsi_batch_maker *make,
                            vxsi_layer_batch *batch)
{
    const vxsi_shares *triangles = &slicer->layers->shares;
    VXSI_FREED vxsi_share_table *groups = NULL;
    VXSI_OWNED(vxs_array) facets = NULL;
    VXSI_TRY(vxsi_shares_in_groups(slicer->devices, triangles, VXSI_PICKED_TOGETHER, &groups));
    vxsi_pick_facets_args args = {.batch = batch->layers};
    vxsi_launch launch = VXSI_LAUNCH(pick_facets, &args, slicer->devices, vxsi_shares_of(groups));
    reads_surface(&launch, &args.source, slicer);
    vxsi_reads(&launch, &args.layers, slicer->layers);
    vxsi_binds_count(&launch, &args.triangle_count, triangles);
    VXSI_TRY(vxsi_expand_in_batch(&launch, &args.facets, sizeof(vxsi_layer_facet), batch, &facets));
    return facets ? make(slicer, facets, batch) : VXS_OK;
}

/* As many layers as would fill most of a batch, if they were like this one's. */
static uint32_t fitting_layers(const vxsi_layer_batch *batch)
{
    double count = batch->layers.end - batch->layers.first;
    return batch->load > 0
               ? (uint32_t)fmax(fmin(USUAL_LOAD * count / batch->load, VXSI_BATCH_LAYERS), 1)
               : VXSI_BATCH_LAYERS;
}

vxs_status vxsi_next_batch(const vxsi_slicer *slicer, vxsi_batch_maker *make,
                           vxsi_layer_batch *batch)
{
    uint32_t first = batch->layers.end;
    do {
        uint32_t end = VXSI_MIN(first + fitting_layers(batch), slicer->stack.count);
        vxsi_layer_batch_free(batch);
        *batch = (vxsi_layer_batch){.layers = {first, end}, .claim = {slicer->devices, 0}};
        vxs_status status = try_batch(slicer, make, batch);
        /* One rank cannot begin again alone. */
        bool can_halve = status == VXS_ERROR_MEMORY && end - first > 1 && !slicer->devices->cluster;
        VXSI_TRY(can_halve ? VXS_OK : status);
        batch->load = can_halve ? 2 * USUAL_LOAD : batch->load;
    } while (batch->load > 1);
    return VXS_OK;
}
