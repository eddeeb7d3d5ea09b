/* Reading the root, the upper and lower nodes, and the leaves' masks. */
#include "io/message.h"
#include "io/tasks.h"
#include "io/vdb/reader.h"

enum { ROOT_SIDE = 4096, BRANCHES_PER_REPORT = 4096, WALK_READ_AHEAD = 8 << 10 };

typedef struct branch_masks {
    uint64_t children[VXSI_VDB_MOST_WORDS];
    uint64_t active[VXSI_VDB_MOST_WORDS];
} branch_masks;

static void free_tiles(vxsi_vdb_tile_list *list)
{
    free(list->tiles);
    free(list->values);
    *list = (vxsi_vdb_tile_list){0};
}

void vxsi_vdb_topology_free(vxsi_vdb_topology *topology)
{
    for (size_t i = 0; i < topology->branch_count; i++) {
        free_tiles(&topology->branches[i].found);
    }
    free_tiles(&topology->all_tiles);
    free(topology->branches);
    free(topology->origins);
    free(topology->masks);
    free(topology->starts);
    vxsi_claim_release(&topology->claim);
}

static vxs_status claim_more(vxsi_vdb_topology *topology, uint64_t bytes)
{
    return vxsi_claim_resize(&topology->claim, topology->claim.bytes + bytes);
}

/* Makes room for that many more in the list of all. */
static vxs_status reserve_tiles(vxsi_vdb_topology *topology, uint64_t count)
{
    vxsi_vdb_tile_list *all = &topology->all_tiles;
    size_t size = topology->coding.value_size;
    VXSI_TRY(claim_more(topology, count * (sizeof(vxs_tile) + size)));
    VXSI_TRY(
        vxsi_reserve(&all->tiles, &topology->tile_capacity, all->count + count, sizeof(vxs_tile)));
    return vxsi_reserve(&all->values, &topology->value_capacity, all->count + count, size);
}

static vxs_status allocate_tiles(vxsi_vdb_tile_list *list, size_t count, size_t value_size)
{
    VXSI_TRY(VXSI_NEW(list->tiles, count));
    return VXSI_NEW(list->values, vxsi_size_product(count, value_size));
}

static vxs_coord slot_origin(const vxsi_vdb_branch *branch, size_t slot)
{
    return vxsi_cube_origin(branch->origin, (uint32_t)slot, vxsi_slot_shift(branch->level),
                            vxsi_node_bits(branch->level));
}

static vxs_status read_branch(vxsi_cursor *cursor, const vxsi_vdb_coding *coding,
                              branch_masks *masks, vxsi_vdb_node node)
{
    VXSI_TRY(vxsi_cursor_read(cursor, masks->children, node.slots / 8));
    VXSI_TRY(vxsi_cursor_read(cursor, masks->active, node.slots / 8));
    node.active = masks->active;
    node.children = masks->children;
    return vxsi_vdb_decode_values(cursor, coding, &node);
}

/* Notes where a branch lies, and reads its masks. */
static vxs_status walk_branch(vxsi_cursor *cursor, vxsi_vdb_topology *topology,
                              vxsi_vdb_branch *branch, branch_masks *masks)
{
    branch->offset = cursor->offset;
    VXSI_TRY(read_branch(cursor, &topology->coding, masks,
                         (vxsi_vdb_node){.slots = vxsi_vdb_slots(branch->level)}));
    if (branch->level == VXSI_LEVEL_LOWER) {
        branch->first_leaf = topology->leaf_count;
        branch->leaf_count = vxsi_vdb_count_bits(masks->children, VXSI_VDB_LOWER_SLOTS);
        topology->leaf_count += branch->leaf_count;
        VXSI_TRY(vxsi_cursor_skip(cursor, branch->leaf_count * sizeof(vxs_mask)));
    }
    branch->end = cursor->offset;
    if (!topology->claim.devices) {
        return VXS_OK;
    }
    if (topology->branch_count % BRANCHES_PER_REPORT == BRANCHES_PER_REPORT - 1) {
        VXSI_TRY(vxsi_progress_report(topology->progress, 0));
        VXSI_TRY(claim_more(topology, BRANCHES_PER_REPORT * sizeof *branch));
    }
    VXSI_TRY(vxsi_reserve(&topology->branches, &topology->branch_capacity,
                          topology->branch_count + 1, sizeof *branch));
    topology->branches[topology->branch_count++] = *branch;
    return VXS_OK;
}

static vxs_status walk_upper(vxsi_cursor *cursor, vxsi_vdb_topology *topology, vxs_coord origin)
{
    vxsi_vdb_branch upper = {.origin = origin, .level = VXSI_LEVEL_UPPER};
    branch_masks masks;
    VXSI_TRY(walk_branch(cursor, topology, &upper, &masks));
    for (size_t word = 0; word < VXSI_VDB_UPPER_SLOTS / 64; word++) {
        for (uint64_t bits = masks.children[word]; bits; bits &= bits - 1) {
            vxsi_vdb_branch lower = {.origin =
                                         slot_origin(&upper, vxsi_vdb_lowest_slot(word, bits)),
                                     .level = VXSI_LEVEL_LOWER};
            branch_masks lower_masks;
            VXSI_TRY(walk_branch(cursor, topology, &lower, &lower_masks));
        }
    }
    return VXS_OK;
}

static vxs_status read_root_origin(vxsi_cursor *cursor, vxs_coord *origin)
{
    VXSI_TRY(VXSI_READ(cursor, *origin));
    if (origin->x % ROOT_SIDE || origin->y % ROOT_SIDE || origin->z % ROOT_SIDE) {
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof *origin,
                                 "the root has an entry at (%d, %d, %d), not a multiple of %d",
                                 origin->x, origin->y, origin->z, ROOT_SIDE);
    }
    return VXS_OK;
}

static bool is_tile(const vxsi_vdb_coding *coding, bool active, const uint8_t *value)
{
    return active || (coding->type->element != VXS_TYPE_MASK &&
                      memcmp(value, coding->background, coding->value_size) != 0);
}

/* Any byte but zero is true, and a grid holds only 0 and 1. */
static void normalize_bools(const vxsi_vdb_type *type, uint8_t *values, size_t count)
{
    for (size_t i = 0; vxsi_vdb_is_bits(type) && i < count; i++) {
        values[i] = values[i] != 0;
    }
}

static vxs_status read_root_tiles(vxsi_cursor *cursor, vxsi_vdb_topology *topology, uint32_t count)
{
    const vxsi_vdb_coding *coding = &topology->coding;
    vxsi_vdb_tile_list *list = &topology->all_tiles;
    uint64_t bytes = count * (sizeof(vxs_coord) + coding->value_size + 1);
    VXSI_TRY(vxsi_cursor_expect(cursor, bytes));
    if (!topology->claim.devices) {
        return vxsi_cursor_skip(cursor, bytes);
    }
    VXSI_TRY(reserve_tiles(topology, count));
    for (uint32_t i = 0; i < count; i++) {
        vxs_coord origin;
        uint8_t *value = list->values + list->count * coding->value_size;
        uint8_t active = 0;
        VXSI_TRY(read_root_origin(cursor, &origin));
        VXSI_TRY(vxsi_cursor_read(cursor, value, coding->value_size));
        VXSI_TRY(VXSI_READ(cursor, active));
        normalize_bools(coding->type, value, 1);
        if (is_tile(coding, active, value)) {
            list->tiles[list->count++] = (vxs_tile){origin, ROOT_SIDE, active != 0};
        }
    }
    return VXS_OK;
}

static vxs_status read_background(vxsi_cursor *cursor, const vxsi_vdb_tree *tree,
                                  vxsi_vdb_coding *coding)
{
    int32_t buffer_count = 0;
    VXSI_TRY(VXSI_READ(cursor, buffer_count));
    if (buffer_count != 1) {
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof buffer_count,
                                 "the tree has %d buffers a leaf, not 1", buffer_count);
    }
    uint8_t background[VXSI_VDB_LARGEST_VALUE] = {0};
    VXSI_TRY(vxsi_cursor_read(cursor, background,
                              (size_t)tree->type->element_size * tree->type->channels));
    normalize_bools(tree->type, background, 1);
    *coding = vxsi_vdb_coding_of(tree, background);
    return VXS_OK;
}

vxs_status vxsi_vdb_walk_topology(vxsi_cursor *cursor, const vxsi_vdb_tree *tree,
                                  vxsi_vdb_topology *topology)
{
    VXSI_TRY(vxsi_progress_report(topology->progress, 0));
    topology->source = cursor->source;
    uint32_t tile_count = 0;
    uint32_t child_count = 0;
    VXSI_TRY(read_background(cursor, tree, &topology->coding));
    VXSI_TRY(VXSI_READ(cursor, tile_count));
    VXSI_TRY(VXSI_READ(cursor, child_count));
    VXSI_TRY(read_root_tiles(cursor, topology, tile_count));
    /* Most of the bytes are the leaves' masks, which the walk passes over. */
    cursor->read_ahead = WALK_READ_AHEAD;
    uint64_t least_key = 0;
    for (uint32_t i = 0; i < child_count; i++) {
        vxs_coord origin;
        VXSI_TRY(read_root_origin(cursor, &origin));
        /* The leaves' values could then follow either this order or the sorted one. */
        if (vxsi_root_key(origin) < least_key) {
            return VXSI_FAIL_DAMAGED(cursor->offset - sizeof origin,
                                     "the root's children are repeated or out of order");
        }
        least_key = vxsi_root_key(origin) + 1;
        VXSI_TRY(walk_upper(cursor, topology, origin));
    }
    cursor->read_ahead = VXSI_VDB_READ_AHEAD;
    return VXS_OK;
}

/* Reads a branch, with its values and its leaves' masks. */
static vxs_status load_branch(const vxsi_vdb_topology *topology, const vxsi_vdb_branch *branch,
                              branch_masks *masks, vxsi_vdb_node node)
{
    VXSI_CURSOR cursor =
        vxsi_cursor_at(topology->source, branch->offset, branch->end, branch->end - branch->offset);
    VXSI_TRY(read_branch(&cursor, &topology->coding, masks, node));
    if (branch->leaf_count == 0) {
        return VXS_OK;
    }
    if (vxsi_vdb_count_bits(masks->children, node.slots) != branch->leaf_count) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the file changed while it was open");
    }
    vxs_coord *origin = topology->origins + branch->first_leaf;
    for (size_t word = 0; word < node.slots / 64; word++) {
        for (uint64_t bits = masks->children[word]; bits; bits &= bits - 1) {
            *origin++ = slot_origin(branch, vxsi_vdb_lowest_slot(word, bits));
        }
    }
    return vxsi_cursor_read(&cursor, topology->masks + branch->first_leaf,
                            branch->leaf_count * sizeof(vxs_mask));
}

VXSI_INLINE size_t mark_tiles(uint64_t *tiles, const branch_masks *masks, const vxsi_vdb_node *node,
                              const uint8_t *background, size_t size)
{
    for (size_t word = 0; word < node->slots / 64; word++) {
        uint64_t differs = ~vxsi_vdb_matches(node->values + 64 * word * size, background, size);
        tiles[word] = (differs | masks->active[word]) & ~masks->children[word];
    }
    return vxsi_vdb_count_bits(tiles, node->slots);
}

typedef struct branch_batch {
    vxsi_vdb_topology *topology;
    size_t first;
} branch_batch;

static vxs_status decode_branch(void *context, uint64_t number)
{
    const branch_batch *batch = context;
    const vxsi_vdb_topology *topology = batch->topology;
    const vxsi_vdb_coding *coding = &topology->coding;
    vxsi_vdb_branch *branch = &topology->branches[batch->first + number];
    vxsi_vdb_node node = {.slots = vxsi_vdb_slots(branch->level)};
    VXSI_FREED uint8_t *block = NULL;
    branch_masks masks;
    VXSI_TRY(vxsi_vdb_node_allocate(&node, coding, &block));
    VXSI_TRY(load_branch(topology, branch, &masks, node));
    normalize_bools(coding->type, node.values, node.slots);
    if (coding->type->element == VXS_TYPE_MASK) {
        /* Only the states count, so an inactive slot is no tile. */
        memset(node.values, coding->background[0], node.slots);
    }

    uint64_t tiles[VXSI_VDB_MOST_WORDS];
    size_t size = coding->value_size;
    size_t count = VXSI_VDB_WITH_SIZE(size, mark_tiles, tiles, &masks, &node, coding->background);
    vxsi_vdb_tile_list *list = &branch->found;
    VXSI_TRY(allocate_tiles(list, count, size));
    for (size_t word = 0; word < node.slots / 64; word++) {
        for (uint64_t bits = tiles[word]; bits; bits &= bits - 1, list->count++) {
            size_t slot = vxsi_vdb_lowest_slot(word, bits);
            list->tiles[list->count] =
                (vxs_tile){slot_origin(branch, slot), 1U << vxsi_slot_shift(branch->level),
                           vxsi_vdb_bit(masks.active, slot)};
            memcpy(list->values + list->count * size, node.values + slot * size, size);
        }
    }
    return VXS_OK;
}

static void move_tiles(void *context, uint64_t begin, uint64_t end)
{
    const branch_batch *batch = context;
    const vxsi_vdb_tile_list *all = &batch->topology->all_tiles;
    size_t size = batch->topology->coding.value_size;
    for (uint64_t i = begin; i < end; i++) {
        vxsi_vdb_branch *branch = &batch->topology->branches[batch->first + i];
        vxsi_vdb_tile_list *list = &branch->found;
        if (list->count) {
            memcpy(all->tiles + branch->first_tile, list->tiles, list->count * sizeof *list->tiles);
            memcpy(all->values + branch->first_tile * size, list->values, list->count * size);
        }
        free_tiles(list);
    }
}

static vxs_status decode_batch(branch_batch *batch, size_t count)
{
    vxsi_vdb_topology *topology = batch->topology;
    const vxsi_threads *threads = &topology->claim.devices->threads;
    VXSI_TRY(vxsi_run_tasks(threads, count, decode_branch, batch));
    size_t found = 0;
    for (size_t i = batch->first; i < batch->first + count; i++) {
        topology->branches[i].first_tile = topology->all_tiles.count + found;
        found += topology->branches[i].found.count;
    }
    VXSI_TRY(reserve_tiles(topology, found));
    topology->all_tiles.count += found;
    vxsi_parallel_for(threads, count, found ? 1 : count, move_tiles, batch);
    return VXS_OK;
}

/* A few bytes can stand for a branch full of tiles, so a batch has room for only a few MiB of them
 * before they are claimed. */
static size_t end_of_batch(const vxsi_vdb_topology *topology, size_t first)
{
    size_t room = VXSI_BATCH_BYTES / (sizeof(vxs_tile) + topology->coding.value_size);
    for (size_t slots = 0; first < topology->branch_count && slots < room; first++) {
        slots += vxsi_vdb_slots(topology->branches[first].level);
    }
    return first;
}

vxs_status vxsi_vdb_decode_branches(vxsi_vdb_topology *topology)
{
    VXSI_TRY(claim_more(topology, topology->leaf_count * (sizeof(vxs_coord) + sizeof(vxs_mask))));
    VXSI_TRY(VXSI_NEW(topology->origins, topology->leaf_count));
    VXSI_TRY(VXSI_NEW(topology->masks, topology->leaf_count));
    for (branch_batch batch = {topology, 0}; batch.first < topology->branch_count;) {
        size_t end = end_of_batch(topology, batch.first);
        VXSI_TRY(vxsi_progress_report(topology->progress, 0));
        VXSI_TRY(decode_batch(&batch, end - batch.first));
        batch.first = end;
    }
    return VXS_OK;
}
