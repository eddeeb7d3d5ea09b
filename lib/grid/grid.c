#include "grid/grid.h"

#include "base/options.h"
#include "grid/leaves_kernels.h"
#include "grid/weak_ref.h"

vxs_status vxsi_grid_create(vxsi_topology *topology, vxsi_desc *desc, vxs_grid **grid)
{
    VXSI_TRY(VXSI_NEW(*grid, 1));
    (*grid)->references = 1;
    (*grid)->topology = vxsi_topology_retain(topology);
    (*grid)->described = vxsi_desc_retain(desc);
    (*grid)->desc = &desc->desc;
    return VXS_OK;
}

vxs_status vxsi_grid_create_changed(vxsi_topology *topology, const vxs_grid_desc *desc,
                                    vxs_grid **grid)
{
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_TRY(vxsi_desc_create_changed(desc, &described));
    return vxsi_grid_create(topology, described, grid);
}

vxs_status vxsi_grid_derive(const vxs_grid *source, vxsi_topology *topology, vxs_grid **grid)
{
    if (source->described->describes_changed_grid) {
        return vxsi_grid_create(topology, source->described, grid);
    }
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_TRY(vxsi_desc_create_changed(source->desc, &described));
    VXSI_TRY(vxsi_keep_file_type(source->desc, described->metadata));
    return vxsi_grid_create(topology, described, grid);
}

void vxsi_grid_share_channels(vxs_grid *grid, const vxs_grid *source)
{
    for (uint32_t c = 0; c < source->desc->channels; c++) {
        grid->channels[c].leaves = vxsi_array_retain(source->channels[c].leaves);
        grid->channels[c].tiles = vxsi_array_retain(source->channels[c].tiles);
    }
    grid->codes = source->codes;
    for (uint32_t c = 0; source->codes.width && c < source->desc->channels; c++) {
        vxsi_array_retain(source->codes.leaves[c]);
        vxsi_array_retain(source->codes.scales[c]);
    }
}

int vxsi_grid_compare_storage(const vxs_grid *a, const vxs_grid *b)
{
    if (a->topology != b->topology) {
        return (uintptr_t)a->topology < (uintptr_t)b->topology ? -1 : 1;
    }
    return memcmp(a->channels, b->channels, sizeof a->channels);
}

vxs_status vxsi_grid_unchanged(const vxs_grid *source, vxs_grid **grid)
{
    VXSI_TRY(vxsi_grid_create(source->topology, source->described, grid));
    vxsi_grid_share_channels(*grid, source);
    return VXS_OK;
}

vxs_status vxsi_grid_deliver(vxs_status status, const vxs_progress *progress, vxs_grid **grid)
{
    status = status == VXS_OK ? vxsi_progress_report(progress, 1) : status;
    if (status != VXS_OK) {
        vxs_grid_release(*grid);
        *grid = NULL;
    }
    return status;
}

vxs_grid *vxs_grid_retain(const vxs_grid *grid)
{
    vxs_grid *shared = (vxs_grid *)grid;
    if (shared) {
        vxsi_retain(&shared->references);
    }
    return shared;
}

void vxs_grid_release(vxs_grid *grid)
{
    if (grid && vxsi_drop(&grid->references)) {
        if (grid->original == grid) {
            vxsi_weak_ref_expire(grid);
        } else {
            vxs_grid_release(grid->original);
        }
        for (uint32_t c = 0; c < grid->desc->channels; c++) {
            vxs_array_release(grid->channels[c].leaves);
            vxs_array_release(grid->channels[c].tiles);
        }
        for (uint32_t c = 0; c < VXS_VIEW_CHANNELS; c++) {
            vxs_array_release(grid->codes.leaves[c]);
            vxs_array_release(grid->codes.scales[c]);
        }
        if (grid->cache) {
            grid->release_cache(grid->cache);
        }
        vxsi_topology_release(grid->topology);
        vxsi_desc_release(grid->described);
        free(grid);
    }
}

void vxsi_grid_replace(vxs_grid **grid, vxs_grid **replacement)
{
    vxs_grid_release(*grid);
    VXSI_MOVE(*grid, *replacement);
}

vxs_status vxsi_leaves_create(const vxsi_topology *topology, size_t element_size,
                              vxs_array **leaves)
{
    return vxsi_array_create(topology->devices, topology->leaves, VXS_LEAF_VOXELS * element_size,
                             leaves);
}

vxs_status vxsi_tiles_create(const vxsi_topology *topology, size_t element_size, vxs_array **tiles)
{
    return vxsi_replica_create(topology->devices, vxsi_tile_count(topology), element_size, tiles);
}

vxs_status vxsi_grid_create_leaves(vxs_grid *grid)
{
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(vxsi_leaves_create(grid->topology, grid->desc->element_size,
                                    &grid->channels[c].leaves));
    }
    return VXS_OK;
}

static vxs_status upload_tiles(vxs_grid *grid, const char *values, size_t stride)
{
    size_t count = vxsi_tile_count(grid->topology);
    size_t size = grid->desc->element_size;
    VXSI_FREED char *elements = NULL;
    VXSI_TRY(VXSI_NEW(elements, count * size));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        for (size_t tile = 0; tile < count; tile++) {
            memcpy(elements + tile * size, values + tile * stride + c * size, size);
        }
        vxs_array *tiles = NULL;
        VXSI_TRY(vxsi_replica_upload(grid->topology->devices, elements, count, size, &tiles));
        vxsi_array_replace(&grid->channels[c].tiles, &tiles);
    }
    return VXS_OK;
}

vxs_status vxsi_grid_create_tiles(vxs_grid *grid, const void *values)
{
    VXSI_FREED char *plain = NULL;
    VXSI_TRY(values ? VXS_OK : vxsi_desc_plain_tiles(grid->desc, &plain));
    return upload_tiles(grid, values ? values : plain, vxsi_value_size(grid->desc));
}

vxs_status vxsi_grid_create_blank_tiles(vxs_grid *grid)
{
    return upload_tiles(grid, grid->desc->background, 0);
}

vxs_status vxsi_grid_paint(vxs_grid *grid, const void *value)
{
    uint32_t size = grid->desc->element_size;
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_paint_args args = {.element_size = size};
        const char *active = value ? value : grid->desc->background;
        memcpy(args.active, active + (size_t)c * size, size);
        vxsi_launch launch = VXSI_LEAF_LAUNCH(paint, &args, grid->topology);
        vxsi_reads(&launch, &args.masks, grid->topology->masks);
        vxsi_reads(&launch, &args.background, grid->channels[c].tiles);
        vxsi_writes(&launch, &args.leaves, grid->channels[c].leaves);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

vxs_status vxsi_grid_paint_mask(vxs_grid *grid)
{
    if (grid->desc->type != VXS_TYPE_MASK) {
        return VXS_OK;
    }
    size_t count = vxsi_stored_tile_count(grid->topology);
    VXSI_FREED vxs_tile *stored = NULL;
    VXSI_FREED uint8_t *states = NULL;
    VXSI_TRY(VXSI_NEW(stored, count));
    VXSI_TRY(VXSI_NEW(states, VXSI_FIRST_STORED_TILE + count));
    VXSI_TRY(count ? vxsi_array_download(grid->topology->tiles, VXSI_LEADER, stored) : VXS_OK);
    for (size_t i = 0; i < count; i++) {
        states[VXSI_FIRST_STORED_TILE + i] = stored[i].active != 0;
    }
    VXSI_TRY(vxsi_grid_create_tiles(grid, states));
    return vxsi_grid_paint(grid, &(uint8_t){1});
}

vxs_status vxsi_check_channel(const vxs_grid *grid, uint32_t channel)
{
    VXSI_REQUIRE(channel < grid->desc->channels, "there is no channel %u: the grid has %u", channel,
                 grid->desc->channels);
    return VXS_OK;
}

vxs_status vxsi_require_float(const vxs_grid *grid, const char *operation)
{
    VXSI_REQUIRE(grid->desc->type == VXS_TYPE_FLOAT,
                 "%s needs a grid of floats; cast this one first", operation);
    return vxsi_require_unquantized(grid);
}

vxs_device_mesh *vxs_grid_device_mesh(const vxs_grid *grid)
{
    return grid ? grid->topology->devices : NULL;
}

vxs_status vxs_grid_describe(const vxs_grid *grid, vxs_grid_desc *desc)
{
    VXSI_REQUIRE_POINTER(grid);
    return vxsi_struct_out(desc, grid->desc, sizeof *desc);
}

uint64_t vxs_grid_leaf_count(const vxs_grid *grid)
{
    return grid ? vxsi_leaf_count(grid->topology) : 0;
}

vxs_status vxs_grid_relabel(const vxs_grid *grid, const vxs_grid_desc *desc, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(grid);
    vxs_grid_desc labels;
    VXSI_TRY(VXSI_STRUCT_IN(labels, desc));
    labels.type = grid->desc->type;
    labels.channels = grid->desc->channels;
    labels.element_size = grid->desc->element_size;
    labels.background = grid->desc->background;
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_TRY(vxsi_desc_create(&labels, &described));
    VXSI_TRY(vxsi_grid_create(grid->topology, described, result));
    vxsi_grid_share_channels(*result, grid);
    (*result)->original = vxs_grid_retain(grid->original);
    return VXS_OK;
}

vxs_status vxsi_require_field(const vxs_grid *grid, const vxs_grid *other, uint32_t channels,
                              const char *role)
{
    VXSI_REQUIRE(other, "%s is NULL", role);
    VXSI_REQUIRE(other->topology->devices == grid->topology->devices,
                 "%s is on another device mesh; move it first", role);
    VXSI_REQUIRE(other->desc->type == VXS_TYPE_FLOAT && other->desc->channels == channels,
                 "%s must be a grid of floats with %s", role,
                 channels == 1 ? "one channel" : "three channels");
    VXSI_REQUIRE(other->desc->transform->kind == VXS_TRANSFORM_AFFINE,
                 "%s is a frustum; resample it first", role);
    return vxsi_require_unquantized(other);
}
