/* NanoVDB: the .nvdb format, and the public calls on buffers, which share its options and
 * messages.
 *
 * The folder has two levels. export*.c turn a grid into a buffer and import*.c turn a buffer
 * into a grid, both in kernels, so a buffer in GPU memory stays there. write.c, list.c and
 * payload.c put buffers into files and find them again. layout.h has the bytes of both. */
#include "io/nvdb/nvdb.h"

#include "base/options.h"
#include "device/user_memory.h"

#include <voxspan/nanovdb.h>

const vxsi_format vxsi_nvdb_format = {.extension = ".nvdb",
                                      .magic = "NanoVDB",
                                      .magic_size = sizeof "NanoVDB" - 1,
                                      .holds = VXS_HOLDS_GRIDS,
                                      .encodings = {[VXS_ENCODING_BINARY] = true},
                                      .codecs = {[VXS_CODEC_ZIP] = true, [VXS_CODEC_BLOSC] = true},
                                      /* NanoVDB is built without codecs unless asked. */
                                      .default_codec = VXS_CODEC_NONE,
                                      .quantizes = true,
                                      .has_checksum = true,

                                      .list = vxsi_nvdb_list,
                                      .read = vxsi_nvdb_read,
                                      .write = vxsi_nvdb_write};

static vxs_status resolve(const vxs_to_nanovdb_options *theirs, vxs_to_nanovdb_options *ours,
                          vxs_write_options *options)
{
    VXSI_TRY(VXSI_STRUCT_IN(*ours, theirs));
    VXSI_TRY(vxsi_check_memory(ours->memory));
    vxs_write_options as_for_file = {.struct_size = sizeof as_for_file,
                                     .codec = VXS_CODEC_NONE,
                                     .progress = ours->progress,
                                     .quantize = ours->quantize,
                                     .max_error = ours->max_error,
                                     .errors = ours->error};
    return vxsi_resolve_write_options(&vxsi_nvdb_format, &as_for_file, options);
}

vxs_status vxs_grid_nanovdb_size(const vxs_grid *grid, const vxs_to_nanovdb_options *options,
                                 size_t *size)
{
    VXSI_REQUIRE_POINTER(size);
    *size = 0;
    VXSI_ENTER_GRID(grid);
    vxs_to_nanovdb_options given;
    vxs_write_options ours;
    VXSI_TRY(resolve(options, &given, &ours));
    VXSI_WATCH(ours.progress);
    VXSI_OWNED(vxs_grid) wide = NULL;
    VXSI_TRY(vxsi_widen_for_tree(grid, &wide));
    VXSI_NVDB_EXPORT job = {.grid = wide, .options = &ours};
    VXSI_TRY(vxsi_nvdb_export_plan(&job));
    *size = job.size;
    return VXS_OK;
}

vxs_status vxs_grid_to_nanovdb(const vxs_grid *grid, const vxs_to_nanovdb_options *options,
                               size_t capacity, void *buffer)
{
    VXSI_REQUIRE_POINTER(buffer);
    VXSI_ENTER_GRID(grid);
    vxs_to_nanovdb_options given;
    vxs_write_options ours;
    VXSI_TRY(resolve(options, &given, &ours));
    VXSI_WATCH(ours.progress);
    VXSI_OWNED(vxs_grid) wide = NULL;
    VXSI_TRY(vxsi_widen_for_tree(grid, &wide));
    VXSI_NVDB_EXPORT job = {.grid = wide, .options = &ours, .progress_share = 1};
    VXSI_TRY(vxsi_nvdb_export_plan(&job));
    VXSI_REQUIRE(job.size <= capacity, "the buffer needs %" PRIu64 " bytes, but has room for %zu",
                 job.size, capacity);
    VXSI_TRY(vxsi_nvdb_export_write(&job, buffer, given.memory, given.stream));
    vxsi_nvdb_warn_of_changes(&job);
    if (ours.errors) {
        *ours.errors = job.error;
    }
    return vxsi_progress_report(&ours.progress, 1);
}

vxs_status vxs_grid_from_nanovdb(vxs_device_mesh *device_mesh, size_t size, const void *buffer,
                                 const vxs_from_nanovdb_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_REQUIRE_POINTER(buffer);
    VXSI_ENTER(device_mesh);
    VXSI_OPTIONS(vxs_from_nanovdb_options, ours, options);
    VXSI_TRY(vxsi_check_memory(ours.memory));
    vxsi_nvdb_memory bytes = vxsi_nvdb_memory_at(device_mesh, buffer, ours.memory);
    VXSI_OWNED(vxs_file) listing = NULL;
    VXSI_TRY(VXSI_NEW(listing, 1));
    listing->source = (vxsi_source){.descriptor = -1, .size = size};
    listing->format = &vxsi_nvdb_format;
    VXSI_TRY(vxsi_nvdb_wait_for_stream(&bytes, ours.stream));
    VXSI_TRY(vxsi_nvdb_list_memory(listing, &bytes, ours.position));
    VXSI_REQUIRE(ours.position < listing->grid_count, "there is no grid %zu; the buffer holds %zu",
                 ours.position, listing->grid_count);
    vxs_read_options reading = {.progress = ours.progress,
                                .ignore_checksum = ours.ignore_checksum,
                                .compact = ours.compact};
    return vxsi_with_grid(vxsi_nvdb_read(listing, ours.position, device_mesh, &reading, grid),
                          ours.position, listing->grids[ours.position].name);
}
