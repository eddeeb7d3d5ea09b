/* Laying out and filling in the root and the branches. */
#include "io/nvdb/writer.h"

#include <math.h>
#include <voxspan/read.h>

typedef struct tile_list {
    uint64_t count;
    vxs_tile *tiles;
    uint8_t *values; /* as they are stored */
} tile_list;

static void free_tiles(tile_list *list)
{
    free(list->tiles);
    free(list->values);
}

static int level_of(vxs_tile tile)
{
    return tile.side == 8 ? VXS_LEVEL_LOWER : tile.side == 128 ? VXS_LEVEL_UPPER : VXS_LEVEL_ROOT;
}

/* The origin of the root entry, upper node or lower node around a coordinate. */
static vxs_coord cube_around(int level, vxs_coord at)
{
    int32_t keep = level == VXS_LEVEL_LOWER ? -128 : -4096;
    return vxs_coord_of(at.x & keep, at.y & keep, at.z & keep);
}

static int compare_cubes(const void *first, const void *second)
{
    const vxs_coord *pair[2] = {first, second};
    uint64_t a = vxs_root_key(*pair[0]);
    uint64_t b = vxs_root_key(*pair[1]);
    if (a == b) {
        a = vxs_node_slot(VXS_LEVEL_UPPER, 0, *pair[0]);
        b = vxs_node_slot(VXS_LEVEL_UPPER, 0, *pair[1]);
    }
    return a < b ? -1 : a > b;
}

static vxs_status note_cube(vxsi_nvdb_cubes *cubes, vxs_coord origin)
{
    if (!cubes->count || compare_cubes(&cubes->origins[cubes->count - 1], &origin) != 0) {
        VXSI_TRY(vxsi_reserve(&cubes->origins, &cubes->capacity, cubes->count + 1, sizeof origin));
        cubes->origins[cubes->count++] = origin;
    }
    return VXS_OK;
}

static vxs_status list_cubes(vxsi_nvdb_writer *writer, int level, const tile_list *list)
{
    vxsi_nvdb_cubes *cubes = &writer->cubes[level];
    bool of_leaves = level == VXS_LEVEL_LOWER;
    const vxs_coord *children = of_leaves ? writer->origins : cubes[1].origins;
    for (size_t i = 0; i < (of_leaves ? writer->leaf_count : cubes[1].count); i++) {
        VXSI_TRY(note_cube(cubes, cube_around(level, children[i])));
    }
    for (size_t i = 0; i < list->count; i++) {
        if (level_of(list->tiles[i]) == level) {
            VXSI_TRY(note_cube(cubes, cube_around(level, list->tiles[i].origin)));
        }
    }
    size_t noted = cubes->count;
    if (noted) {
        qsort(cubes->origins, noted, sizeof *cubes->origins, compare_cubes);
    }
    cubes->count = 0;
    for (size_t i = 0; i < noted; i++) {
        VXSI_TRY(note_cube(cubes, cubes->origins[i]));
    }
    return VXS_OK;
}

static size_t find_cube(vxsi_nvdb_writer *writer, int level, vxs_coord at)
{
    vxsi_nvdb_cubes *cubes = &writer->cubes[level];
    vxs_coord origin = cube_around(level, at);
    if (memcmp(&cubes->origins[cubes->latest], &origin, sizeof origin) != 0) {
        const vxs_coord *found =
            bsearch(&origin, cubes->origins, cubes->count, sizeof origin, compare_cubes);
        cubes->latest = (size_t)(found - cubes->origins);
    }
    return cubes->latest;
}

static uint64_t node_offset(const vxsi_nvdb_writer *writer, int level, size_t number)
{
    return writer->offsets[level] + number * writer->shape.nodes[level].size;
}

static size_t node_count(const vxsi_nvdb_writer *writer, int level)
{
    return level == VXS_LEVEL_ROOT ? 1 : writer->cubes[level].count;
}

/* Fills a slot or a root entry with a tile's value or, if that is NULL, with a child. */
static void place(vxsi_nvdb_writer *writer, int level, vxs_coord origin, const void *value,
                  uint64_t child, const vxsi_nvdb_summary *summary)
{
    const vxsi_nvdb_shape *shape = &writer->shape;
    size_t cube = find_cube(writer, level, origin);
    size_t number = level == VXS_LEVEL_ROOT ? 0 : cube;
    uint64_t offset = node_offset(writer, level, number);
    uint8_t *node = writer->buffer + offset;
    uint8_t *body = node + shape->nodes[level].body;
    uint64_t link = value ? 0 : child - offset;
    bool active = value && summary->count;
    vxsi_nvdb_summary_add(writer->type, &writer->summaries[level][number], summary);
    writer->tree.active_tiles[VXS_LEVEL_LOWER - level] += active;
    if (level == VXS_LEVEL_ROOT) {
        uint8_t *entry = body + cube * shape->entry_size;
        memcpy(entry + VXSI_NVDB_ENTRY_KEY, &(uint64_t){vxsi_nvdb_root_key(origin)}, sizeof link);
        memcpy(entry + VXSI_NVDB_ENTRY_CHILD, &link, sizeof link);
        entry[VXSI_NVDB_ENTRY_STATE] = active;
        if (value) {
            memcpy(entry + shape->entry_value, value, shape->value_size);
        }
        return;
    }
    size_t slot = vxs_node_slot(level, 0, origin);
    node[sizeof(vxsi_nvdb_branch) + slot / 8] |= (uint8_t)(active << slot % 8);
    node[vxsi_nvdb_child_mask(level) + slot / 8] |= (uint8_t)(!value << slot % 8);
    memset(body + slot * shape->slot_size, 0, shape->slot_size);
    memcpy(body + slot * shape->slot_size, value ? value : &link,
           value ? shape->value_size : sizeof link);
}

void vxsi_nvdb_link(vxsi_nvdb_writer *writer, int level, vxs_coord origin, uint64_t offset,
                    const vxsi_nvdb_summary *summary)
{
    place(writer, level, origin, NULL, offset, summary);
}

static vxs_status store_value(const vxsi_nvdb_writer *writer, const uint8_t *value, uint8_t *stored)
{
    vxsi_nvdb_widen(writer, value, writer->type->channels, stored, writer->type->stored_size);
    if (vxsi_nvdb_is_quantized(writer->type->code)) {
        float number = 0;
        memcpy(&number, stored, sizeof number);
        if (!isfinite(number)) {
            return VXSI_FAIL(VXS_ERROR_RANGE, "NaN and infinities cannot be quantised, and a tile "
                                              "or the background is one");
        }
    }
    return VXS_OK;
}

/* Tiles of inactive background are left out, so that listing them or not gives the same file. */
static vxs_status fetch_tiles(const vxsi_nvdb_writer *writer, tile_list *list)
{
    size_t size = (size_t)writer->desc.element_size * writer->desc.channels;
    uint64_t count = 0;
    VXSI_FREED uint8_t *values = NULL;
    VXSI_TRY(vxs_grid_read_tiles(writer->grid, 0, NULL, NULL, &count));
    VXSI_TRY(VXSI_NEW(list->tiles, count));
    VXSI_TRY(VXSI_NEW(list->values, count * writer->shape.value_size));
    VXSI_TRY(VXSI_NEW(values, count * size));
    VXSI_TRY(vxs_grid_read_tiles(writer->grid, count, list->tiles, values, &count));
    for (size_t i = 0; i < count; i++) {
        const uint8_t *value = values + i * size;
        if (list->tiles[i].active || memcmp(value, writer->desc.background, size) != 0) {
            VXSI_TRY(
                store_value(writer, value, list->values + list->count * writer->shape.value_size));
            list->tiles[list->count++] = list->tiles[i];
        }
    }
    return VXS_OK;
}

/* Offsets are set for absent levels too: newer libraries end the checksum at the upper nodes'. */
static vxs_status lay_out(vxsi_nvdb_writer *writer, uint64_t spare)
{
    uint64_t tree = offsetof(vxsi_nvdb_header, tree);
    writer->size = sizeof(vxsi_nvdb_header);
    for (int level = 0; level < VXS_LEVELS; level++) {
        size_t count = node_count(writer, level);
        VXSI_TRY(VXSI_NEW(writer->summaries[level], count));
        writer->offsets[level] = writer->size;
        writer->tree.offsets[VXSI_NVDB_ROOT - level] = writer->size - tree;
        writer->size = node_offset(writer, level, count);
        if (level == VXS_LEVEL_ROOT) {
            writer->size += writer->cubes[level].count * writer->shape.entry_size;
        } else {
            writer->tree.node_counts[VXSI_NVDB_ROOT - level] = (uint32_t)count;
        }
    }
    writer->tree.offsets[VXSI_NVDB_LEAVES] = writer->size - tree;
    writer->tree.node_counts[VXSI_NVDB_LEAVES] = (uint32_t)writer->leaf_count;
    /* What FpN leaves do not need is never touched. */
    uint64_t largest_leaf = writer->type->code == VXSI_NVDB_FPN
                                ? vxsi_nvdb_quantized_size(VXSI_NVDB_MOST_WIDTH)
                                : writer->shape.leaf.size;
    return VXSI_NEW(writer->buffer, writer->size + writer->leaf_count * largest_leaf + spare);
}

static uint8_t *background_of(const vxsi_nvdb_writer *writer)
{
    return writer->buffer + writer->offsets[VXS_LEVEL_ROOT] + writer->shape.background;
}

/* The upper nodes are numbered first, and then the lower ones. */
static void fill_with_background(void *context, uint64_t begin, uint64_t end)
{
    const vxsi_nvdb_writer *writer = context;
    size_t uppers = node_count(writer, VXS_LEVEL_UPPER);
    for (uint64_t i = begin; i < end; i++) {
        int level = i < uppers ? VXS_LEVEL_UPPER : VXS_LEVEL_LOWER;
        const vxsi_nvdb_places *places = &writer->shape.nodes[level];
        uint8_t *slots =
            writer->buffer + node_offset(writer, level, i < uppers ? i : i - uppers) + places->body;
        memcpy(slots, background_of(writer), writer->shape.value_size);
        for (size_t done = writer->shape.slot_size; done < places->size - places->body; done *= 2) {
            memcpy(slots + done, slots, done);
        }
    }
}

vxs_status vxsi_nvdb_begin_tree(vxsi_nvdb_writer *writer, uint64_t spare)
{
    __attribute__((cleanup(free_tiles))) tile_list list = {0};
    VXSI_TRY(fetch_tiles(writer, &list));
    writer->leaf_count = vxs_grid_leaf_count(writer->grid);
    VXSI_TRY(VXSI_NEW(writer->origins, writer->leaf_count));
    VXSI_TRY(vxs_grid_read_leaves(writer->grid, 0, writer->leaf_count, writer->origins, NULL));
    for (int level = VXS_LEVEL_LOWER; level >= VXS_LEVEL_ROOT; level--) {
        VXSI_TRY(list_cubes(writer, level, &list));
    }
    VXSI_TRY(lay_out(writer, spare));
    VXSI_TRY(store_value(writer, writer->desc.background, background_of(writer)));
    vxsi_parallel_for(writer->threads,
                      node_count(writer, VXS_LEVEL_UPPER) + node_count(writer, VXS_LEVEL_LOWER), 8,
                      fill_with_background, writer);
    for (size_t i = 0; i < list.count; i++) {
        const uint8_t *value = list.values + i * writer->shape.value_size;
        vxsi_nvdb_summary summary = vxsi_nvdb_summarize_tile(writer->type, list.tiles[i], value);
        place(writer, level_of(list.tiles[i]), list.tiles[i].origin, value, 0, &summary);
    }
    return VXS_OK;
}

static void finish_branch(vxsi_nvdb_writer *writer, int level, size_t number)
{
    const vxsi_nvdb_summary *summary = &writer->summaries[level][number];
    vxs_coord origin = writer->cubes[level].origins[number];
    uint64_t offset = node_offset(writer, level, number);
    vxsi_nvdb_branch branch = {summary->box, VXSI_NVDB_NODE_HAS_BOX};
    if (!summary->count) {
        /* An empty box that still tells where the node is. */
        branch = (vxsi_nvdb_branch){{{origin.x + 1, origin.y + 1, origin.z + 1}, origin},
                                    VXSI_NVDB_NODE_SKIP};
    }
    memcpy(writer->buffer + offset, &branch, sizeof branch);
    vxsi_nvdb_summary_store(summary, &writer->shape, &writer->shape.nodes[level],
                            writer->buffer + offset);
    vxsi_nvdb_link(writer, level - 1, origin, offset, summary);
}

void vxsi_nvdb_finish_tree(vxsi_nvdb_writer *writer)
{
    for (int level = VXS_LEVEL_LOWER; level > VXS_LEVEL_ROOT; level--) {
        for (size_t i = 0; i < node_count(writer, level); i++) {
            finish_branch(writer, level, i);
        }
    }
    vxsi_nvdb_summary *all = writer->summaries[VXS_LEVEL_ROOT];
    if (!all->count) {
        all->box = (vxs_box){{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}};
        memcpy(all->least, background_of(writer), writer->shape.value_size);
        memcpy(all->most, all->least, sizeof all->most);
    }
    uint8_t *root = writer->buffer + writer->offsets[VXS_LEVEL_ROOT];
    memcpy(root, &(vxsi_nvdb_root){all->box, (uint32_t)writer->cubes[VXS_LEVEL_ROOT].count},
           sizeof(vxsi_nvdb_root));
    vxsi_nvdb_summary_store(all, &writer->shape, &writer->shape.nodes[VXS_LEVEL_ROOT], root);
    writer->tree.active_voxels = all->count;
}
