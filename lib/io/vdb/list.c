/* Listing a file's grids: the header, then for each grid all that precedes its tree. */
#include "grid/weak_ref.h"
#include "io/message.h"
#include "io/vdb/point_reader.h"

enum { HEADER_READ_AHEAD = 16 << 10, SMALLEST_GRID_BYTES = 48 };

typedef struct descriptor {
    char *unique_name;
    char *parent_name; /* empty unless the grid is an instance */
    size_t position;
} descriptor;

typedef struct listing {
    vxs_file *file;
    vxsi_vdb_entry *entries;
    descriptor *descriptors;
    uint32_t version;
    bool has_offsets;
    bool is_zipped; /* if the file is old, and so has one setting for all grids */
} listing;

static void free_descriptors(listing *list)
{
    for (size_t i = 0; list->descriptors && i < list->file->grid_count; i++) {
        free(list->descriptors[i].unique_name);
        free(list->descriptors[i].parent_name);
    }
    free(list->descriptors);
}

static vxs_status read_header(vxsi_cursor *cursor, listing *list)
{
    uint32_t version = 0;
    char magic[VXSI_VDB_MAGIC_BYTES];
    size_t size = VXSI_MIN(sizeof magic, cursor->end);
    VXSI_TRY(vxsi_cursor_read(cursor, magic, size));
    if (memcmp(magic, VXSI_VDB_MAGIC, size) != 0) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not a .vdb file");
    }
    VXSI_TRY(VXSI_READ(cursor, version));
    bool old = version < VXSI_VDB_OLDEST_VERSION;
    if (old || version > VXSI_VDB_NATIVE_HALF_VERSION) {
        return VXSI_FAIL(
            VXS_ERROR_UNSUPPORTED, ".vdb version %u is too %s; Voxspan reads versions %d to %d",
            version, old ? "old" : "new", VXSI_VDB_OLDEST_VERSION, VXSI_VDB_NATIVE_HALF_VERSION);
    }
    uint32_t library_version[2];
    uint8_t offsets_flag = 0;
    uint8_t zip_flag = 0;
    VXSI_TRY(VXSI_READ(cursor, library_version));
    VXSI_TRY(VXSI_READ(cursor, offsets_flag));
    VXSI_TRY(version < VXSI_VDB_MODES_VERSION ? VXSI_READ(cursor, zip_flag) : VXS_OK);
    list->version = version;
    list->has_offsets = offsets_flag;
    list->is_zipped = zip_flag;
    return vxsi_cursor_skip(cursor, VXSI_VDB_UUID_BYTES);
}

static bool remove_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t tail = strlen(suffix);
    bool found = length >= tail && strcmp(text + length - tail, suffix) == 0;
    if (found) {
        text[length - tail] = 0;
    }
    return found;
}

/* Shortens "Tree_float_5_4_3" to "float". A tree of another shape keeps its whole name. */
static void parse_type(char *name, uint32_t version, vxsi_vdb_tree *tree)
{
    size_t prefix = strlen("Tree_");
    tree->half_suffix = remove_suffix(name, VXSI_VDB_HALF_SUFFIX);
    if (strncmp(name, "Tree_", prefix) == 0 && remove_suffix(name + prefix, "_5_4_3")) {
        memmove(name, name + prefix, strlen(name + prefix) + 1);
        bool is_points =
            version >= VXSI_VDB_POINTS_VERSION && strcmp(name, vxsi_vdb_points_type.name) == 0;
        tree->type = is_points ? &vxsi_vdb_points_type : vxsi_vdb_type_named(name);
    }
}

static vxs_status set_name(vxsi_listed_grid *grid, const char *name, size_t length)
{
    char *copy = vxsi_duplicate(name, length);
    if (!copy) {
        return VXS_ERROR_MEMORY;
    }
    free(grid->name);
    grid->name = copy;
    return VXS_OK;
}

/* Confines the cursor to the grid. */
static vxs_status read_offsets(vxsi_cursor *cursor, bool has_offsets)
{
    vxsi_vdb_offsets offsets;
    VXSI_TRY(VXSI_READ(cursor, offsets));
    if (!has_offsets) {
        return VXS_OK;
    }
    if (offsets.grid < cursor->offset || offsets.end <= offsets.grid) {
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof offsets,
                                 "its offsets are impossible, as when writing was cut short");
    }
    VXSI_TRY(vxsi_cursor_expect(cursor, offsets.end - cursor->offset));
    cursor->offset = offsets.grid;
    cursor->end = offsets.end;
    return VXS_OK;
}

static vxs_status read_labels(vxsi_cursor *cursor, const listing *list, vxsi_listed_grid *grid,
                              vxsi_vdb_tree *tree)
{
    tree->is_old = list->version < VXSI_VDB_MODES_VERSION;
    tree->flags = list->is_zipped ? VXSI_VDB_FLAG_ZIP : 0;
    VXSI_TRY(tree->is_old ? VXS_OK : VXSI_READ(cursor, tree->flags));
    if (tree->flags > (VXSI_VDB_FLAG_ZIP | VXSI_VDB_FLAG_ACTIVE_ONLY | VXSI_VDB_FLAG_BLOSC)) {
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof tree->flags,
                                 "unknown compression flags 0x%x", tree->flags);
    }
    VXSI_TRY(vxsi_vdb_read_metadata(cursor, grid->metadata));
    vxsi_vdb_remove_storage_entries(grid->metadata);
    grid->grid_class = vxsi_vdb_class_of(grid->metadata);
    const char *name = vxsi_vdb_text_entry(grid->metadata, "name");
    if (name) {
        VXSI_TRY(set_name(grid, name, strlen(name)));
    }
    vxs_transform transform;
    VXSI_TRY(vxsi_vdb_read_transform(cursor, list->version, &transform));
    grid->transform = transform;
    return VXS_OK;
}

/* Reports a grid's damage only when it is read, so that the others stay readable. */
static vxs_status defer_fault(vxs_status status, vxsi_vdb_entry *entry)
{
    if (status != VXS_ERROR_FORMAT) {
        return status;
    }
    entry->fault = vxsi_duplicate(vxs_last_error(), strlen(vxs_last_error()));
    return entry->fault ? VXS_OK : VXS_ERROR_MEMORY;
}

/* Without offsets, only walking a tree finds its end. */
static vxs_status find_end(const vxsi_source *source, vxsi_vdb_tree *tree)
{
    VXSI_CURSOR cursor = vxsi_cursor_at(source, tree->offset, tree->end, VXSI_VDB_READ_AHEAD);
    VXSI_VDB_TOPOLOGY topology = {0};
    VXSI_TRY(vxsi_vdb_walk_topology(&cursor, tree, &topology));
    VXSI_POINT_LAYOUT layout = {.leaf_count = topology.leaf_count};
    VXSI_TRY(tree->type == &vxsi_vdb_points_type
                 ? vxsi_point_read_layout(&cursor, &layout)
                 : vxsi_vdb_skip_leaves(&cursor, &topology.coding, topology.leaf_count, NULL));
    tree->end = cursor.offset;
    return VXS_OK;
}

/* Reads on from the grid's unique name, and leaves the cursor at the next grid's. */
static vxs_status list_grid(vxsi_cursor *cursor, const listing *list, size_t position)
{
    vxsi_listed_grid *grid = &list->file->grids[position];
    vxsi_vdb_entry *entry = &list->entries[position];
    vxsi_vdb_tree *tree = &entry->tree;
    entry->owner = list->descriptors[position].position = position;
    VXSI_TRY(vxsi_vdb_read_name(cursor, &grid->type_name));
    parse_type(grid->type_name, list->version, tree);
    grid->is_points = tree->type == &vxsi_vdb_points_type;
    grid->readable = tree->type && !grid->is_points;
    VXSI_TRY(vxsi_vdb_read_name(cursor, &list->descriptors[position].parent_name));
    VXSI_TRY(read_offsets(cursor, list->has_offsets));
    VXSI_TRY(vxs_metadata_create(NULL, &grid->metadata));
    grid->transform = vxs_transform_uniform(1);
    vxs_status status = read_labels(cursor, list, grid, tree);
    VXSI_TRY(list->has_offsets ? defer_fault(status, entry) : status);
    tree->offset = cursor->offset;
    tree->end = cursor->end;
    if (!list->has_offsets) {
        if (list->descriptors[position].parent_name[0]) {
            tree->end = tree->offset;
        } else if (tree->type) {
            VXSI_TRY(find_end(cursor->source, tree));
        } else if (position + 1 < list->file->grid_count) {
            return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                             "Voxspan cannot read its type %s, and in a file without grid offsets "
                             "that hides the grids after it",
                             vxsi_quote(grid->type_name).text);
        }
    }
    cursor->offset = tree->end;
    cursor->end = cursor->source->size;
    return VXS_OK;
}

/* A tree comes before the instances of the same name, and before later trees. */
static int compare_descriptors(const void *left, const void *right)
{
    const descriptor *a = left;
    const descriptor *b = right;
    int order = strcmp(a->parent_name[0] ? a->parent_name : a->unique_name,
                       b->parent_name[0] ? b->parent_name : b->unique_name);
    order = order ? order : (a->parent_name[0] != 0) - (b->parent_name[0] != 0);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

/* An instance reads its parent's tree under its own name, metadata and transform. */
static vxs_status share_tree(const listing *list, const descriptor *instance,
                             const descriptor *parent)
{
    vxsi_vdb_entry *entry = &list->entries[instance->position];
    vxsi_vdb_entry *owner = parent ? &list->entries[parent->position] : NULL;
    if (!owner || strcmp(parent->unique_name, instance->parent_name) != 0 ||
        owner->tree.type != entry->tree.type) {
        return VXSI_FAIL_DAMAGED(entry->tree.offset,
                                 "it is an instance of %s, but no tree of its type has that name",
                                 vxsi_quote(instance->parent_name).text);
    }
    if (owner->fault) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "it is an instance of %s: %s",
                         vxsi_quote(instance->parent_name).text, owner->fault);
    }
    entry->tree = owner->tree;
    entry->owner = parent->position;
    owner->has_instances = true;
    return VXS_OK;
}

static vxs_status link_instances(const listing *list)
{
    qsort(list->descriptors, list->file->grid_count, sizeof(descriptor), compare_descriptors);
    const descriptor *parent = NULL;
    for (size_t i = 0; i < list->file->grid_count; i++) {
        const descriptor *next = &list->descriptors[i];
        vxsi_vdb_entry *entry = &list->entries[next->position];
        if (!next->parent_name[0]) {
            parent = parent && strcmp(parent->unique_name, next->unique_name) == 0 ? parent : next;
        } else if (!entry->fault) {
            VXSI_TRY(defer_fault(share_tree(list, next, parent), entry));
        }
    }
    return VXS_OK;
}

static vxs_status allocate_grids(vxsi_cursor *cursor, listing *list)
{
    uint32_t count = 0;
    VXSI_TRY(VXSI_READ(cursor, count));
    if (count > VXSI_VDB_MOST_ITEMS) {
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof count, "%u grids; the limit is %d", count,
                                 VXSI_VDB_MOST_ITEMS);
    }
    VXSI_TRY(vxsi_cursor_expect(cursor, (uint64_t)count * SMALLEST_GRID_BYTES));
    vxsi_vdb_contents *contents =
        vxsi_allocate(1, sizeof *contents + count * sizeof(vxsi_vdb_entry));
    if (!contents) {
        return VXS_ERROR_MEMORY;
    }
    contents->count = count;
    list->entries = contents->entries;
    list->file->details = contents;
    VXSI_TRY(VXSI_NEW(list->descriptors, count));
    VXSI_TRY(VXSI_NEW(list->file->grids, count));
    list->file->grid_count = count;
    return VXS_OK;
}

vxs_status vxsi_vdb_list(vxs_file *file)
{
    __attribute__((cleanup(free_descriptors))) listing list = {.file = file};
    VXSI_CURSOR cursor = vxsi_cursor_at(&file->source, 0, file->source.size, HEADER_READ_AHEAD);
    VXSI_TRY(read_header(&cursor, &list));
    VXSI_TRY(vxsi_vdb_read_metadata(&cursor, file->metadata));
    VXSI_TRY(allocate_grids(&cursor, &list));
    for (size_t i = 0; i < file->grid_count; i++) {
        VXSI_TRY(vxsi_vdb_read_name(&cursor, &list.descriptors[i].unique_name));
        const char *name = list.descriptors[i].unique_name;
        size_t length = (size_t)(strchrnul(name, VXSI_VDB_NAME_SEPARATOR) - name);
        VXSI_TRY(set_name(&file->grids[i], name, length));
        vxs_status status = list_grid(&cursor, &list, i);
        VXSI_TRY(vxsi_with_grid(status, i, file->grids[i].name));
    }
    if (file->grid_count && cursor.offset < file->source.size) {
        ((vxsi_vdb_contents *)file->details)->spare_bytes = file->source.size - cursor.offset;
    }
    return link_instances(&list);
}

void vxsi_vdb_close(void *details)
{
    vxsi_vdb_contents *contents = details;
    for (size_t i = 0; i < contents->count; i++) {
        vxsi_weak_ref_clear(&contents->entries[i].decoded);
        free(contents->entries[i].fault);
    }
}
