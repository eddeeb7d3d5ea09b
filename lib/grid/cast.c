/* Casting a grid to another value type. The result shares its topology. */
#include "base/options.h"
#include "grid/grid.h"
#include "grid/leaves_kernels.h"
#include "grid/quantize.h"

/* Casts an array of tiles or of whole leaves. */
static vxs_status cast_array(const vxs_array *from, vxs_type from_type, vxs_array *to,
                             vxs_type to_type)
{
    vxsi_cast_args args = {.from_type = from_type,
                           .to_type = to_type,
                           .from_size = vxs_type_info_of(from_type)->size,
                           .to_size = vxs_type_info_of(to_type)->size};
    vxsi_launch launch =
        VXSI_LAUNCH(cast, &args, from->devices,
                    vxsi_shares_times(&from->shares, from->element_size / args.from_size));
    vxsi_reads(&launch, &args.from, from);
    vxsi_writes(&launch, &args.to, to);
    return vxsi_run(&launch);
}

static vxs_status mask_of(const vxs_grid *grid, vxs_grid **result)
{
    vxs_grid_desc to = *grid->desc;
    to.type = VXS_TYPE_MASK;
    to.grid_class = VXS_CLASS_UNKNOWN;
    to.channels = to.element_size = 1;
    VXSI_OWNED(vxs_grid) mask = NULL;
    VXSI_TRY(vxsi_grid_create_changed(grid->topology, &to, &mask));
    VXSI_TRY(vxsi_grid_create_leaves(mask));
    VXSI_TRY(vxsi_grid_paint_mask(mask));
    VXSI_MOVE(*result, mask);
    return VXS_OK;
}

/* A scan that is cast is written with the new type. The entry stays, since it also shows that the
 * values are those that the file's header tells of. */
static vxs_status replace_file_type(const vxs_grid_desc *from, vxs_type type,
                                    vxs_metadata *metadata)
{
    const char *name = vxs_type_info_of(type)->name;
    return vxs_metadata_find(from->metadata, VXS_DENSE_TYPE)
               ? vxs_metadata_set(
                     metadata, &(vxs_metadata_entry){VXS_DENSE_TYPE, "string", name, strlen(name)})
               : VXS_OK;
}

static vxs_status keep_type(const vxs_grid *grid, vxs_grid **result)
{
    if (!vxs_metadata_find(grid->desc->metadata, VXS_DENSE_TYPE)) {
        return vxsi_grid_unchanged(grid, result);
    }
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(vxs_metadata_create(grid->desc->metadata, &metadata));
    VXSI_TRY(replace_file_type(grid->desc, grid->desc->type, metadata));
    vxs_grid_desc desc = *grid->desc;
    desc.metadata = metadata;
    return vxs_grid_relabel(grid, &desc, result);
}

vxs_status vxs_grid_cast(const vxs_grid *grid, vxs_type type, const vxs_cast_options *options,
                         vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_ANY_GRID(grid);
    VXSI_START(vxs_cast_options, ours, options);
    const vxs_grid_desc *from = grid->desc;
    VXSI_REQUIRE(vxs_type_info_of(type) && type != VXS_TYPE_BYTES && from->type != VXS_TYPE_BYTES,
                 "only numeric types can be cast");
    VXSI_OWNED(vxs_grid) decoded = NULL;
    if (grid->codes.width && type != VXS_TYPE_MASK) {
        VXSI_TRY(vxsi_dequantize(grid, &decoded));
        grid = decoded;
    }
    if (type == from->type) {
        return vxsi_grid_deliver(keep_type(grid, result), &ours.progress, result);
    }
    if (type == VXS_TYPE_MASK) {
        return vxsi_grid_deliver(mask_of(grid, result), &ours.progress, result);
    }
    VXSI_FREED char *background = NULL;
    vxs_grid_desc to = *from;
    to.type = type;
    to.element_size = vxs_type_info_of(type)->size;
    if (vxs_type_info_of(type)->kind != VXS_KIND_REAL && to.grid_class == VXS_CLASS_LEVEL_SET) {
        to.grid_class = VXS_CLASS_UNKNOWN;
    }
    VXSI_TRY(VXSI_NEW(background, vxsi_value_size(&to)));
    for (size_t c = 0; c < from->channels; c++) {
        vxsi_element_cast(background + c * to.element_size, type,
                          (const char *)from->background + c * from->element_size, from->type);
    }
    to.background = background;

    VXSI_OWNED(vxs_grid) cast = NULL;
    VXSI_TRY(vxsi_grid_create_changed(grid->topology, &to, &cast));
    VXSI_TRY(replace_file_type(from, type, cast->described->metadata));
    VXSI_TRY(vxsi_grid_create_leaves(cast));
    for (uint32_t c = 0; c < from->channels; c++) {
        vxsi_channel *channel = &cast->channels[c];
        VXSI_TRY(vxsi_tiles_create(grid->topology, to.element_size, &channel->tiles));
        VXSI_TRY(cast_array(grid->channels[c].tiles, from->type, channel->tiles, type));
        VXSI_TRY(cast_array(grid->channels[c].leaves, from->type, channel->leaves, type));
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, cast);
    return VXS_OK;
}
