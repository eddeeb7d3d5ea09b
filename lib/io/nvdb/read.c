/* Reading one listed grid from its buffer. */
#include "io/nvdb/reader.h"

vxs_status vxsi_nvdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                          const vxs_read_options *options, vxs_grid **grid)
{
    const vxsi_listed_grid *listed = &file->grids[position];
    const vxsi_nvdb_entry *entry = (const vxsi_nvdb_entry *)file->details + position;
    const vxsi_nvdb_contents *contents = &entry->contents;
    const vxsi_nvdb_payload *payload = &entry->payload;
    if (!listed->readable) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "Voxspan cannot read %s of type \"%s\"%s",
                         contents->value_type == contents->tree_type ? "grids" : "channels",
                         listed->type_name,
                         contents->tree_type->code == VXSI_NVDB_POINT_INDEX ? " (point data)" : "");
    }
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    vxsi_nvdb_request request = {.size = payload->size,
                                 .contents = *contents,
                                 .desc = {sizeof request.desc, listed->name, listed->grid_class,
                                          .transform = &listed->transform},
                                 .progress = &options->progress,
                                 .ignore_checksum = options->ignore_checksum};
    VXSI_CURSOR cursor =
        vxsi_cursor_at(payload->source, payload->offset + payload->start, payload->end, 0);
    VXSI_FREED uint8_t *unpacked = NULL;
    if (payload->memory) {
        request.memory =
            (vxsi_nvdb_memory){device_mesh, vxsi_nvdb_place(payload->memory, payload->start)};
    } else if (payload->codec == VXSI_NVDB_CODEC_NONE) {
        const uint8_t *buffer = NULL;
        VXSI_TRY(vxsi_cursor_take(&cursor, payload->size, &buffer));
        request.memory = vxsi_nvdb_memory_at(device_mesh, buffer, VXS_MEMORY_HOST);
    } else {
        VXSI_TRY(VXSI_NEW(unpacked, payload->size));
        VXSI_TRY(vxsi_nvdb_unpack(payload, &device_mesh->threads, 0, payload->size, unpacked));
        request.memory = vxsi_nvdb_memory_at(device_mesh, unpacked, VXS_MEMORY_HOST);
    }
    uint64_t damage = 0;
    vxs_status status = vxsi_nvdb_import_grid(&request, &damage, grid);
    if (status == VXS_ERROR_FORMAT) {
        vxsi_nvdb_locate_fault(payload, damage);
    } else if (status == VXS_OK && entry->unread_blinds) {
        vxsi_warn(device_mesh, "%s%sthe blind data of grid %s is not read",
                  file->path ? file->path : "", file->path ? ": " : "",
                  vxsi_quote(listed->name).text);
    }
    return status;
}
