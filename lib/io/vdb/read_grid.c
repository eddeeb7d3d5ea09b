/* Reading one grid: its topology, then its leaves. */
#include "grid/draft.h"
#include "grid/grid.h"
#include "grid/weak_ref.h"
#include "io/message.h"
#include "io/vdb/reader.h"

/* A draft marks each tile and notes where its value goes, in a copy of the index. */
static uint64_t drafting_bytes(const vxsi_vdb_topology *topology)
{
    enum { TILE_BYTES = 24 };
    uint64_t bytes = topology->all_tiles.count * (TILE_BYTES + topology->coding.value_size);
    for (size_t i = 0; topology->all_tiles.count && i < topology->branch_count; i++) {
        bytes += vxsi_vdb_slots(topology->branches[i].level) / 64 * sizeof(vxsi_index_word);
    }
    return bytes;
}

/* Half storage may leave the background and the tiles unrounded. False if halves cannot hold those
 * exactly. */
static bool narrow_exactly(const vxsi_vdb_coding *coding, const uint8_t *values, size_t count,
                           uint8_t *halves)
{
    for (size_t i = 0; i < count;
         i++, values += coding->value_size, halves += coding->stored_size) {
        uint8_t wide[VXSI_VDB_LARGEST_VALUE];
        if (vxsi_vdb_narrow(coding->type, values, 1, halves) != VXS_OK) {
            return false;
        }
        vxsi_vdb_widen(coding->type, halves, 1, wide);
        if (memcmp(wide, values, coding->value_size) != 0) {
            return false;
        }
    }
    return true;
}

/* The background and then the tiles, as halves; or NULL if the grid must stay wide. */
static vxs_status narrow_tiles(const vxsi_vdb_topology *topology, uint8_t **halves)
{
    const vxsi_vdb_coding *coding = &topology->coding;
    const vxsi_vdb_tile_list *tiles = &topology->all_tiles;
    VXSI_FREED uint8_t *narrow = NULL;
    VXSI_TRY(VXSI_NEW(narrow, (1 + tiles->count) * coding->stored_size));
    if (narrow_exactly(coding, coding->background, 1, narrow) &&
        narrow_exactly(coding, tiles->values, tiles->count, narrow + coding->stored_size)) {
        VXSI_MOVE(*halves, narrow);
    }
    return VXS_OK;
}

static vxs_status make_draft(vxs_device_mesh *device_mesh, vxs_grid_desc desc,
                             const vxsi_vdb_topology *topology, const uint8_t *halves,
                             vxs_draft **draft)
{
    VXSI_CLAIM claim = {device_mesh, 0};
    VXSI_TRY(vxsi_claim_scratch(&claim, drafting_bytes(topology)));
    desc.background = topology->coding.background;
    vxs_layout layout = {.struct_size = sizeof layout,
                         .leaf_count = topology->leaf_count,
                         .origins = topology->origins,
                         .masks = topology->masks,
                         .tile_count = topology->all_tiles.count,
                         .tiles = topology->all_tiles.tiles,
                         .tile_values = topology->all_tiles.values};
    if (halves) {
        desc.type = VXS_TYPE_HALF;
        desc.half_storage = false; /* which would now mean .vdb's native type */
        desc.background = halves;
        layout.tile_values = halves + topology->coding.stored_size;
    }
    return vxs_draft_from_layout(device_mesh, &desc, &layout, draft);
}

static vxs_status decode_branches(vxsi_cursor *cursor, vxsi_vdb_topology *topology,
                                  vxs_grid_desc desc, const vxs_read_options *options)
{
    if (!vxsi_reads_part(options)) {
        return vxsi_vdb_decode_branches(topology);
    }
    vxsi_clip_box box;
    desc.background = topology->coding.background;
    VXSI_TRY(vxsi_part_reach(options, desc, NULL, &box));
    return vxsi_vdb_decode_part(cursor, topology, &box);
}

static vxs_status decode_tree(const vxsi_source *source, const vxsi_vdb_tree *tree,
                              const vxs_grid_desc *desc, vxs_device_mesh *device_mesh,
                              const vxs_read_options *options, vxs_grid **grid)
{
    VXSI_CURSOR cursor = vxsi_cursor_at(source, tree->offset, tree->end, VXSI_VDB_READ_AHEAD);
    VXSI_VDB_TOPOLOGY topology = {.claim = {device_mesh, 0}, .progress = &options->progress};
    VXSI_TRY(vxsi_vdb_walk_topology(&cursor, tree, &topology));
    /* Each leaf's buffer repeats its mask: a file too short for that gets no memory for values. */
    VXSI_TRY(vxsi_cursor_expect(&cursor, topology.leaf_count * (sizeof(vxs_mask) + 1)));
    VXSI_TRY(decode_branches(&cursor, &topology, *desc, options));
    VXSI_FREED uint8_t *halves = NULL;
    VXSI_TRY(options->compact && topology.coding.narrow ? narrow_tiles(&topology, &halves)
                                                        : VXS_OK);
    topology.keeps_halves = halves != NULL;
    VXSI_OWNED(vxs_draft) draft = NULL;
    VXSI_TRY(vxsi_vdb_as_damage_at(make_draft(device_mesh, *desc, &topology, halves, &draft),
                                   tree->offset));
    VXSI_TRY(vxsi_vdb_read_leaves(&cursor, &topology, draft));
    return vxsi_draft_finish(&draft, grid);
}

vxs_status vxsi_vdb_check_entry(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh)
{
    const vxsi_vdb_contents *contents = file->details;
    if (contents->entries[position].fault) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s", contents->entries[position].fault);
    }
    if (contents->spare_bytes && position + 1 == file->grid_count &&
        contents->entries[position].tree.type) {
        vxsi_warn(device_mesh, "%s: the %" PRIu64 " bytes after the last grid are ignored",
                  file->path, contents->spare_bytes);
    }
    return VXS_OK;
}

vxs_status vxsi_vdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                         const vxs_read_options *options, vxs_grid **grid)
{
    const vxsi_listed_grid *listed = &file->grids[position];
    vxsi_vdb_entry *entries = ((vxsi_vdb_contents *)file->details)->entries;
    const vxsi_vdb_tree *tree = &entries[position].tree;
    VXSI_TRY(vxsi_vdb_check_entry(file, position, device_mesh));
    if (listed->is_points) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "it is point data, not a volume; vxs_file_read_points reads that");
    }
    if (!listed->readable) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "Voxspan cannot read grids of type %s",
                         vxsi_quote(listed->type_name).text);
    }
    vxs_grid_desc desc = {.struct_size = sizeof desc,
                          .name = listed->name,
                          .grid_class = listed->grid_class,
                          .type = tree->type->element,
                          .channels = tree->type->channels,
                          .transform = &listed->transform,
                          .metadata = listed->metadata,
                          .half_storage =
                              tree->half_suffix || tree->type->element == VXS_TYPE_HALF};
    vxsi_vdb_entry *owner = &entries[entries[position].owner];
    VXSI_OWNED(vxs_grid) decoded = vxsi_weak_ref_retain(&owner->decoded);
    bool may_narrow = options->compact && tree->half_suffix;
    if (vxs_grid_device_mesh(decoded) == device_mesh && !may_narrow) {
        VXSI_TRY(vxsi_progress_report(&options->progress, 1));
        return vxs_grid_relabel(decoded, &desc, grid);
    }
    VXSI_TRY(decode_tree(&file->source, tree, &desc, device_mesh, options, grid));
    if (owner->has_instances && !vxsi_reads_part(options) && !may_narrow) {
        vxsi_weak_ref_set(&owner->decoded, *grid);
    }
    return VXS_OK;
}
