/* Reading a listed grid. */
#include "io/nvdb/nvdb.h"

vxs_status vxsi_nvdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                          const vxs_read_options *options, vxs_grid **grid)
{
    const vxsi_listed_grid *listed = &file->grids[position];
    const vxsi_nvdb_entry *entry = (const vxsi_nvdb_entry *)file->details + position;
    const vxsi_nvdb_contents *contents = &entry->contents;
    if (!listed->readable) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "Voxspan cannot read %s of type \"%s\"%s",
                         contents->value_type == contents->tree_type ? "grids" : "channels",
                         listed->type_name,
                         contents->tree_type->code == VXSI_NVDB_POINT_INDEX ? " (point data)" : "");
    }
    bool keeps_codes = options->compact && vxsi_nvdb_is_quantized(contents->tree_type->code);
    VXSI_REQUIRE(
        !keeps_codes || !vxsi_reads_part(options),
        "a box cannot be cut from quantised leaves; read it as floats, and quantise those");
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    vxsi_nvdb_request request = {.devices = device_mesh,
                                 .payload = &entry->payload,
                                 .contents = *contents,
                                 .desc = {sizeof request.desc, listed->name, listed->grid_class,
                                          .transform = &listed->transform},
                                 .progress = &options->progress,
                                 .ignore_checksum = options->ignore_checksum,
                                 .keeps_codes = keeps_codes,
                                 .part = vxsi_reads_part(options) ? options : NULL};
    VXSI_TRY(vxsi_nvdb_import_grid(&request, grid));
    if (entry->unread_blinds) {
        vxsi_warn(device_mesh, "%s%sthe blind data of grid %s is not read",
                  file->path ? file->path : "", file->path ? ": " : "",
                  vxsi_quote(listed->name).text);
    }
    return VXS_OK;
}
