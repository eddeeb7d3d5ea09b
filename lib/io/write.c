/* Writing files. */
#include "base/float_mode.h"
#include "base/watch.h"
#include "device/cluster.h"
#include "grid/grid.h"
#include "io/dense/facts.h"
#include "io/format.h"
#include "io/message.h"
#include "io/pair.h"
#include "io/trimesh/writer.h"

/* The trimesh if there is one, or else the grids. Where a grid is NULL, the entry has a cloud. */
typedef struct content {
    vxs_grid *const *grids;
    size_t grid_count;
    const vxs_trimesh *trimesh;
    const vxs_file_entry *entries; /* may be NULL */
} content;

static const vxs_trimesh *cloud_at(const content *what, size_t position)
{
    return what->entries ? what->entries[position].points : what->trimesh;
}

/* Whether a reader assumes the same when the entry is missing. */
static bool is_default(const vxs_metadata_entry *entry)
{
    const char *value = entry->value;
    return (strcmp(entry->name, "is_local_space") == 0 && entry->size == 1 && !value[0]) ||
           (strcmp(entry->name, "vector_type") == 0 && strcmp(value, "invariant") == 0);
}

/* Whether the entry only repeats what the grid itself, or the format, says. */
static bool is_redundant(const vxsi_format *format, const vxs_metadata_entry *entry)
{
    const char *name = entry->name;
    bool is_box = strcmp(name, VXS_DENSE_MIN) == 0 || strcmp(name, VXS_DENSE_MAX) == 0;
    /* Dense formats name the facts that they lose themselves. */
    return (format->is_dense && (is_box || vxsi_is_fact(name))) || strcmp(name, "name") == 0 ||
           strcmp(name, "class") == 0 || strcmp(name, "value_type") == 0 ||
           strcmp(name, VXSI_NARROW_TYPE) == 0 || strcmp(name, "is_saved_as_half_float") == 0 ||
           is_default(entry);
}

void vxsi_warn_of_metadata(const vxsi_format *format, const vxs_grid *grid,
                           const vxs_metadata *metadata, const char *owner)
{
    size_t count = 0;
    const char *first = NULL;
    for (size_t i = vxs_metadata_count(metadata); i-- > 0;) {
        if (!is_redundant(format, vxs_metadata_at(metadata, i))) {
            first = vxs_metadata_at(metadata, i)->name;
            count++;
        }
    }
    if (count) {
        vxsi_warn(vxs_grid_device_mesh(grid), "%s holds no metadata, so %s loses %s%s",
                  format->extension, owner, vxsi_quote(first).text,
                  count > 1 ? " and other entries" : "");
    }
}

static uint32_t kinds_of(const content *what)
{
    if (!what->trimesh) {
        return VXS_HOLDS_GRIDS;
    }
    if (vxsi_triangle_count(what->trimesh)) {
        return VXS_HOLDS_TRIANGLES;
    }
    return vxsi_vertex_count(what->trimesh) ? VXS_HOLDS_POINTS : VXSI_ANY_TRIMESH;
}

static vxs_status check_kinds(const vxsi_format *format, const content *what)
{
    uint32_t kinds = kinds_of(what);
    VXSI_REQUIRE(
        kinds != VXS_HOLDS_POINTS || format->holds & kinds || !vxsi_line_count(what->trimesh),
        "lines cannot be written as %s; make a level set and a mesh of that, or write .ply",
        format->extension);
    return vxsi_check_holds(format, kinds);
}

static vxs_status barrier(vxs_device_mesh *devices, vxs_status status)
{
    if (!devices || !devices->cluster) {
        return status;
    }
    VXSI_ENTER(devices);
    return vxsi_cluster_barrier(devices->cluster, VXSI_BARRIER_COMMIT, status);
}

/* No file appears if any rank has failed, and no rank goes on before it is in place. */
static vxs_status commit(vxs_device_mesh *devices, vxsi_sink *sink)
{
    VXSI_TRY(barrier(devices, VXS_OK));
    vxs_status (*store)(vxsi_sink *) = sink->companion ? vxsi_pair_commit : vxsi_sink_commit;
    return barrier(devices, sink->discards ? VXS_OK : store(sink));
}

/* Gives every rank the first one's bytes. */
static vxs_status share_memory(vxs_device_mesh *devices, vxsi_sink *sink)
{
    VXSI_TRY(vxsi_cluster_broadcast(devices, 0, &sink->size, sizeof sink->size));
    VXSI_TRY(sink->discards ? VXSI_NEW(sink->memory, sink->size + 1) : VXS_OK);
    return vxsi_cluster_broadcast(devices, 0, sink->memory, sink->size);
}

typedef struct grid_list {
    vxs_grid **grids;
    size_t count;
} grid_list;

static void release_grids(grid_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        vxs_grid_release(list->grids[i]);
    }
    free(list->grids);
}

static vxs_status write_entries(vxsi_sink *sink, const char *path, const vxsi_format *format,
                                content what, const vxs_write_options *options)
{
    size_t count = what.trimesh ? 1 : what.grid_count;
    VXSI_FREED vxs_file_entry *entries = NULL;
    VXSI_TRY(VXSI_NEW(entries, count));
    for (size_t i = 0; i < count; i++) {
        entries[i] = (vxs_file_entry){what.trimesh ? NULL : what.grids[i], cloud_at(&what, i)};
    }
    return format->write_entries(sink, path, entries, count, options);
}

static vxs_status write_grids(vxsi_sink *sink, const char *path, const vxsi_format *format,
                              content what, const vxs_write_options *options)
{
    if (format->is_dense) {
        return format->write(format, sink, what.grids, what.grid_count, options);
    }
    __attribute__((cleanup(release_grids)))
    grid_list wide = {vxsi_allocate(what.grid_count, sizeof(vxs_grid *)), 0};
    VXSI_TRY(wide.grids ? VXS_OK : VXS_ERROR_MEMORY);
    for (; wide.count < what.grid_count; wide.count++) {
        const vxs_grid *grid = what.grids[wide.count];
        VXSI_TRY(grid ? vxsi_widen_for_tree(grid, &wide.grids[wide.count]) : VXS_OK);
    }
    what.grids = wide.grids;
    return format->write_entries ? write_entries(sink, path, format, what, options)
                                 : format->write(format, sink, wide.grids, wide.count, options);
}

static vxs_status check_entry(const vxsi_format *format, const content *what, size_t position)
{
    const vxs_trimesh *cloud = cloud_at(what, position);
    bool has_grid = what->grids && what->grids[position];
    VXSI_REQUIRE(has_grid || cloud, "grid %zu is NULL", position);
    VXSI_REQUIRE(!has_grid || !cloud, "entry %zu has both a grid and points", position);
    VXSI_REQUIRE(!cloud || format->write_entries, "%s holds no point grids; .vdb does",
                 format->extension);
    VXSI_REQUIRE(!cloud || !vxsi_triangle_count(cloud),
                 "entry %zu has triangles, which a point grid cannot hold", position);
    return has_grid ? vxsi_require_unquantized(what->grids[position]) : VXS_OK;
}

/* NULL if there is nothing to write. */
static vxs_device_mesh *devices_of(const content *what)
{
    if (!what->grid_count) {
        return vxs_trimesh_device_mesh(what->trimesh);
    }
    return what->grids[0] ? vxs_grid_device_mesh(what->grids[0])
                          : vxs_trimesh_device_mesh(cloud_at(what, 0));
}

/* Writes to the path unless there are bytes to fill in. */
static vxs_status write_content(const char *path, content what, const vxs_write_options *options,
                                vxs_bytes *bytes)
{
    VXSI_STANDARD_FLOAT_MODE;
    vxs_write_options ours;
    const vxsi_format *format = NULL;
    VXSI_TRY(vxsi_find_output_format(path, options, &format));
    VXSI_TRY(vxsi_resolve_write_options(format, options, &ours));
    VXSI_WATCH(ours.progress);
    VXSI_TRY(check_kinds(format, &what));
    for (size_t i = 0; i < what.grid_count; i++) {
        VXSI_TRY(check_entry(format, &what, i));
        if (ours.errors) {
            ours.errors[i] = 0;
        }
    }
    __attribute__((cleanup(vxsi_sink_close))) vxsi_sink sink = vxsi_sink_in_memory();
    vxs_device_mesh *devices = devices_of(&what);
    if (!bytes && !ours.descriptor && !ours.format && vxsi_is_numbered(path)) {
        VXSI_TRY(format->write_numbered(format, path, what.grids, what.grid_count, &ours));
        return barrier(devices, VXS_OK);
    }
    sink.discards = devices && !vxsi_is_first_rank(devices);
    VXSI_TRY(bytes || sink.discards ? VXS_OK : vxsi_sink_open_either(&sink, path, ours.descriptor));
    VXSI_TRY(what.trimesh && format->write_trimesh
                 ? vxsi_write_trimesh(&sink, path, format, what.trimesh, &ours)
                 : write_grids(&sink, path, format, what, &ours));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    if (!bytes) {
        return commit(devices, &sink);
    }
    VXSI_TRY(devices && devices->cluster ? share_memory(devices, &sink) : VXS_OK);
    bytes->size = sink.size;
    VXSI_MOVE(bytes->data, sink.memory);
    return VXS_OK;
}

vxs_status vxs_file_write_grids(const char *path, size_t grid_count, vxs_grid *const *grids,
                                const vxs_write_options *options)
{
    VXSI_REQUIRE_POINTER(path);
    return vxsi_with_path(
        write_content(path, (content){grids, grid_count, NULL, NULL}, options, NULL), path);
}

vxs_status vxs_file_write_trimesh(const char *path, const vxs_trimesh *trimesh,
                                  const vxs_write_options *options)
{
    VXSI_REQUIRE_POINTER(path);
    VXSI_REQUIRE_POINTER(trimesh);
    return vxsi_with_path(write_content(path, (content){.trimesh = trimesh}, options, NULL), path);
}

vxs_status vxs_file_write_grids_memory(const char *name, size_t grid_count, vxs_grid *const *grids,
                                       const vxs_write_options *options, vxs_bytes *bytes)
{
    VXSI_REQUIRE_POINTER(bytes);
    *bytes = (vxs_bytes){0};
    VXSI_REQUIRE_POINTER(name);
    return vxsi_with_path(
        write_content(name, (content){grids, grid_count, NULL, NULL}, options, bytes), name);
}

vxs_status vxs_file_write_trimesh_memory(const char *name, const vxs_trimesh *trimesh,
                                         const vxs_write_options *options, vxs_bytes *bytes)
{
    VXSI_REQUIRE_POINTER(bytes);
    *bytes = (vxs_bytes){0};
    VXSI_REQUIRE_POINTER(name);
    VXSI_REQUIRE_POINTER(trimesh);
    return vxsi_with_path(write_content(name, (content){.trimesh = trimesh}, options, bytes), name);
}

static vxs_status write_mixed(const char *path, size_t count, const vxs_file_entry *entries,
                              const vxs_write_options *options, vxs_bytes *bytes)
{
    VXSI_REQUIRE(entries || !count, "the entries are NULL");
    VXSI_FREED vxs_grid **grids = vxsi_allocate(count, sizeof(vxs_grid *));
    VXSI_TRY(grids ? VXS_OK : VXS_ERROR_MEMORY);
    for (size_t i = 0; i < count; i++) {
        grids[i] = (vxs_grid *)entries[i].grid;
    }
    return write_content(path, (content){grids, count, NULL, entries}, options, bytes);
}

vxs_status vxs_file_write_entries(const char *path, size_t count, const vxs_file_entry *entries,
                                  const vxs_write_options *options)
{
    VXSI_REQUIRE_POINTER(path);
    return vxsi_with_path(write_mixed(path, count, entries, options, NULL), path);
}

vxs_status vxs_file_write_entries_memory(const char *name, size_t count,
                                         const vxs_file_entry *entries,
                                         const vxs_write_options *options, vxs_bytes *bytes)
{
    VXSI_REQUIRE_POINTER(bytes);
    *bytes = (vxs_bytes){0};
    VXSI_REQUIRE_POINTER(name);
    return vxsi_with_path(write_mixed(name, count, entries, options, bytes), name);
}

void vxs_bytes_release(vxs_bytes *bytes)
{
    if (bytes) {
        free(bytes->data);
        *bytes = (vxs_bytes){0};
    }
}
