/* An operator's result apart from its leaves: its topology, description and tiles. */
#include "ops/operators/result.h"

#include "field/grow.h"
#include "grid/remap.h"
#include "ops/operators/operators_kernels.h"

static const char VECTOR_TYPE[] = "vector_type";

static uint32_t result_channels(const vxs_grid *grid, vxsi_operator kind)
{
    if (kind == VXSI_LAPLACIAN) {
        return grid->desc->channels;
    }
    return kind == VXSI_GRADIENT || kind == VXSI_CURL ? 3 : 1;
}

vxs_status vxsi_operator_source(const vxs_grid *grid, vxsi_operator kind, vxs_grid **source)
{
    if (!vxsi_stored_tile_count(grid->topology)) {
        return vxsi_grid_unchanged(grid, source);
    }
    VXSI_OWNED(vxsi_topology) topology = NULL;
    const vxsi_grow_job split = {.growth = {.axes = 3, .split_tiles = true}, .only_values = true};
    VXSI_TRY(vxsi_grow(grid, &split, &topology));
    if (vxsi_leaf_count(topology) == vxsi_leaf_count(grid->topology)) {
        return vxsi_grid_unchanged(grid, source);
    }
    uint64_t channels = grid->desc->channels + result_channels(grid, kind);
    VXSI_TRY(vxsi_pool_require(topology->devices, channels * vxsi_leaf_count(topology) *
                                                      VXS_LEAF_VOXELS * sizeof(float)));
    return vxsi_grid_remap(grid, topology, source);
}

static vxs_status set_vector_type(vxs_metadata *metadata, const char *type)
{
    return vxs_metadata_set(metadata,
                            &(vxs_metadata_entry){VECTOR_TYPE, "string", type, strlen(type)});
}

/* These entries tell a reader of .vdb files how the vectors turn with the grid. */
static vxs_status label_vectors(vxs_metadata *metadata, vxsi_operator kind)
{
    if (kind != VXSI_LAPLACIAN) {
        vxs_metadata_remove(metadata, VECTOR_TYPE);
        vxs_metadata_remove(metadata, "is_local_space");
        return kind == VXSI_GRADIENT || kind == VXSI_CURL ? set_vector_type(metadata, "covariant")
                                                          : VXS_OK;
    }
    /* Differences of unit normals are not of unit length, and those of positions no positions. */
    const vxs_metadata_entry *type = vxs_metadata_find(metadata, VECTOR_TYPE);
    if (type && strcmp(type->value, "covariant normalize") == 0) {
        return set_vector_type(metadata, "covariant");
    }
    if (type && strcmp(type->value, "contravariant absolute") == 0) {
        return set_vector_type(metadata, "contravariant relative");
    }
    return VXS_OK;
}

static bool depends_on(vxsi_operator kind, uint32_t output, uint32_t input)
{
    return kind == VXSI_LAPLACIAN ? input == output : kind != VXSI_CURL || input != output;
}

static vxs_status compute_tiles(const vxs_grid *source, vxsi_operator kind, vxs_grid *result,
                                uint32_t channel)
{
    const vxsi_topology *topology = source->topology;
    vxs_array **tiles = &result->channels[channel].tiles;
    VXSI_TRY(vxsi_tiles_create(topology, sizeof(float), tiles));
    vxsi_operate_on_tiles_args args = {.is_magnitude = kind == VXSI_MAGNITUDE,
                                       .background = vxsi_background_of(result)};
    vxsi_launch launch = VXSI_LAUNCH(operate_on_tiles, &args, topology->devices, (*tiles)->shares);
    for (uint32_t input = 0, count = 0; input < source->desc->channels; input++) {
        if (depends_on(kind, channel, input)) {
            vxsi_reads(&launch, &args.sources[count++], source->channels[input].tiles);
        }
    }
    vxsi_reads(&launch, &args.stored, topology->tiles);
    vxsi_writes(&launch, &args.result, *tiles);
    return vxsi_run(&launch);
}

vxs_status vxsi_operator_result(const vxs_grid *source, vxsi_operator kind, bool staggered,
                                vxs_grid **result)
{
    const float *old = source->desc->background;
    float length = kind == VXSI_MAGNITUDE ? vxsi_magnitude_of(old[0], old[1], old[2]) : 0;
    vxs_grid_desc desc = *source->desc;
    desc.channels = result_channels(source, kind);
    desc.background = kind == VXSI_MAGNITUDE ? &length : NULL;
    desc.grid_class = staggered ? VXS_CLASS_STAGGERED : VXS_CLASS_UNKNOWN;
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_TRY(vxsi_desc_create_changed(&desc, &described));
    vxs_metadata_remove(described->metadata, VXS_DENSE_LABELS);
    VXSI_TRY(label_vectors(described->metadata, kind));
    VXSI_TRY(vxsi_grid_create(source->topology, described, result));
    for (uint32_t c = 0; c < desc.channels; c++) {
        if (c > 0 && !vxsi_stored_tile_count(source->topology)) {
            (*result)->channels[c].tiles = vxsi_array_retain((*result)->channels[0].tiles);
        } else {
            VXSI_TRY(compute_tiles(source, kind, *result, c));
        }
    }
    return VXS_OK;
}
