#include "grid/remap.h"

#include "grid/leaves_kernels.h"

static const vxs_coord IN_PLACE = {0, 0, 0};

vxs_status vxsi_remap_masks(const vxsi_topology *source, vxsi_topology *topology, vxs_array *masks)
{
    vxsi_remap_masks_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(remap_masks, &args, topology);
    vxsi_reads_index(&launch, &args.index, source);
    vxsi_reads_masks(&launch, &args.source, vxsi_reach_around(&launch, topology, source, IN_PLACE));
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.masks, masks);
    return vxsi_run(&launch);
}

vxs_status vxsi_remap_tiles(const vxs_grid *source, uint32_t channel, const vxsi_topology *topology,
                            vxs_array **tiles)
{
    if (!vxsi_stored_tile_count(source->topology) && !vxsi_stored_tile_count(topology)) {
        *tiles = vxsi_array_retain(source->channels[channel].tiles);
        return VXS_OK;
    }
    vxsi_remap_tiles_args args = {.element_size = source->desc->element_size};
    VXSI_TRY(vxsi_tiles_create(topology, args.element_size, tiles));
    vxsi_launch launch = VXSI_LAUNCH(remap_tiles, &args, topology->devices, (*tiles)->shares);
    vxsi_reads_index(&launch, &args.index, source->topology);
    vxsi_reads(&launch, &args.source, source->channels[channel].tiles);
    vxsi_reads(&launch, &args.stored, topology->tiles);
    vxsi_writes(&launch, &args.tiles, *tiles);
    return vxsi_run(&launch);
}

vxs_status vxsi_grid_remap(const vxs_grid *source, vxsi_topology *topology, vxs_grid **grid)
{
    VXSI_OWNED(vxs_grid) remapped = NULL;
    VXSI_TRY(vxsi_grid_derive(source, topology, &remapped));
    VXSI_TRY(vxsi_grid_create_leaves(remapped));
    for (uint32_t c = 0; c < source->desc->channels; c++) {
        VXSI_TRY(vxsi_remap_tiles(source, c, topology, &remapped->channels[c].tiles));
        vxsi_remap_leaves_args args = {.element_size = source->desc->element_size};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(remap_leaves, &args, topology);
        vxsi_reads_index(&launch, &args.index, source->topology);
        vxsi_reads_channel(&launch, &args.source, source->channels[c],
                           vxsi_reach_around(&launch, topology, source->topology, IN_PLACE));
        vxsi_reads(&launch, &args.origins, topology->origins);
        vxsi_writes(&launch, &args.leaves, remapped->channels[c].leaves);
        VXSI_TRY(vxsi_run(&launch));
    }
    VXSI_TRY(vxsi_grid_paint_mask(remapped));
    VXSI_MOVE(*grid, remapped);
    return VXS_OK;
}

vxs_status vxsi_grid_rebuild(const vxs_grid *source, vxsi_topology_spec spec, vxs_grid **grid)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    spec.value_bytes = vxsi_value_size(source->desc);
    VXSI_TRY(vxsi_topology_build(source->topology->devices, &spec, &topology));
    VXSI_TRY(vxsi_remap_masks(source->topology, topology, topology->masks));
    return vxsi_grid_remap(source, topology, grid);
}
