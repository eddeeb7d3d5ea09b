/* Grouping a grid's leaves and tiles into the upper and lower nodes of a .vdb tree, and summing
 * them up for its file_* metadata. */
#include "base/boxes.h"
#include "grid/grid.h"
#include "io/tiles.h"
#include "io/vdb/writer.h"

/* What no branch holds yet. Each range is in tree order. */
typedef struct unplaced_items {
    vxsi_vdb_range leaves;
    vxsi_vdb_range tiles[VXSI_LEVELS];
} unplaced_items;

void vxsi_vdb_plan_free(vxsi_vdb_plan *plan)
{
    free(plan->origins);
    free(plan->masks);
    free(plan->tiles);
    free(plan->tile_values);
    free(plan->branches);
    vxsi_claim_release(&plan->claim);
}

static vxs_status plan_coding(vxsi_vdb_plan *plan, const vxsi_vdb_tree *tree)
{
    const void *background = plan->grid->desc->background;
    uint8_t wide[VXSI_VDB_LARGEST_VALUE];
    plan->widens = plan->grid->desc->type != tree->type->element;
    if (plan->widens) {
        vxsi_vdb_widen(tree->type, background, 1, wide);
        background = wide;
    }
    plan->coding = plan->exact = vxsi_vdb_coding_of(tree, background);
    if (plan->coding.narrow) {
        uint8_t halves[VXSI_VDB_LARGEST_VALUE];
        uint8_t rounded[VXSI_VDB_LARGEST_VALUE];
        VXSI_TRY(vxsi_vdb_narrow(tree->type, background, 1, halves));
        vxsi_vdb_widen(tree->type, halves, 1, rounded);
        plan->coding = vxsi_vdb_coding_of(tree, rounded);
    }
    return VXS_OK;
}

/* Drops the tiles of inactive background, so that listing them or not gives the same file. */
VXSI_INLINE void drop_background_tiles(vxsi_vdb_plan *plan, size_t count, vxsi_vdb_range *levels,
                                       size_t size)
{
    size_t kept = 0;
    size_t i = 0;
    for (int level = 0; level < VXSI_LEVELS; level++) {
        levels[level].first = kept;
        for (; i < count && plan->tiles[i].side == 1U << vxsi_slot_shift(level); i++) {
            const uint8_t *value = plan->tile_values + i * size;
            if (plan->tiles[i].active || memcmp(value, plan->exact.background, size) != 0) {
                if (kept != i) {
                    memcpy(plan->tile_values + kept * size, value, size);
                    plan->tiles[kept] = plan->tiles[i];
                }
                kept++;
            }
        }
        levels[level].end = kept;
    }
}

static vxs_status claim_more(vxsi_vdb_plan *plan, uint64_t bytes)
{
    return vxsi_claim_resize(&plan->claim, plan->claim.bytes + bytes);
}

static vxs_status widen_tiles(vxsi_vdb_plan *plan, uint64_t count)
{
    VXSI_FREED uint8_t *halves = NULL;
    VXSI_MOVE(halves, plan->tile_values);
    VXSI_TRY(claim_more(plan, count * plan->coding.value_size));
    VXSI_TRY(VXSI_NEW(plan->tile_values, count * plan->coding.value_size));
    vxsi_vdb_widen(plan->coding.type, halves, count, plan->tile_values);
    return VXS_OK;
}

static vxs_status allocate_leaves(vxsi_vdb_plan *plan)
{
    VXSI_TRY(claim_more(plan, plan->leaf_count * (sizeof(vxs_coord) + sizeof(vxs_mask))));
    VXSI_TRY(VXSI_NEW(plan->origins, plan->leaf_count));
    return VXSI_NEW(plan->masks, plan->leaf_count);
}

static vxs_status fetch_items(vxsi_vdb_plan *plan, unplaced_items *items)
{
    plan->leaf_count = items->leaves.end = vxs_grid_leaf_count(plan->grid);
    VXSI_TRY(allocate_leaves(plan));
    VXSI_TRY(vxs_grid_read_leaves(plan->grid, 0, plan->leaf_count, plan->origins, plan->masks));
    uint64_t count = 0;
    VXSI_TRY(vxsi_list_tiles(plan->grid, &plan->claim, &plan->tiles, &plan->tile_values, &count));
    VXSI_TRY(plan->widens ? widen_tiles(plan, count) : VXS_OK);
    VXSI_VDB_WITH_SIZE(plan->coding.value_size, drop_background_tiles, plan, count, items->tiles);
    plan->tile_count = items->tiles[VXSI_LEVEL_LOWER].end;
    plan->root_tile_count = items->tiles[VXSI_LEVEL_ROOT].end;
    return VXS_OK;
}

static vxs_coord branch_origin(int level, vxs_coord at)
{
    uint32_t mask = ~0U << vxsi_slot_shift(level - 1);
    return vxs_coord_of((int32_t)((uint32_t)at.x & mask), (int32_t)((uint32_t)at.y & mask),
                        (int32_t)((uint32_t)at.z & mask));
}

static bool holds(const vxsi_vdb_planned_branch *branch, vxs_coord at)
{
    vxs_coord origin = branch_origin(branch->level, at);
    return origin.x == branch->origin.x && origin.y == branch->origin.y &&
           origin.z == branch->origin.z;
}

/* The one that is first in the tree. Either may be NULL. */
static const vxs_coord *earlier(const vxs_coord *a, const vxs_coord *b)
{
    if (!a || !b) {
        return a ? a : b;
    }
    return vxsi_compare_in_tree_order(*a, *b) < 0 ? a : b;
}

/* The first unplaced leaf or tile that lies in a node of this level, or below one. */
static const vxs_coord *next_item(const vxsi_vdb_plan *plan, const unplaced_items *items, int level)
{
    const vxsi_vdb_range *leaves = &items->leaves;
    const vxs_coord *next = leaves->first < leaves->end ? &plan->origins[leaves->first] : NULL;
    for (; level < VXSI_LEVELS; level++) {
        const vxsi_vdb_range *tiles = &items->tiles[level];
        next = earlier(next, tiles->first < tiles->end ? &plan->tiles[tiles->first].origin : NULL);
    }
    return next;
}

/* Adds the branch around a coordinate, with its tiles and, for a lower node, its leaves. */
static vxs_status add_branch(vxsi_vdb_plan *plan, unplaced_items *items, int level, vxs_coord at)
{
    vxsi_vdb_planned_branch branch = {.origin = branch_origin(level, at), .level = level};
    vxsi_vdb_range *tiles = &items->tiles[level];
    branch.tiles.first = tiles->first;
    for (size_t step = vxsi_vdb_slots(level); step; step /= 2) {
        size_t last = tiles->first + step - 1;
        tiles->first += last < tiles->end && holds(&branch, plan->tiles[last].origin) ? step : 0;
    }
    branch.tiles.end = tiles->first;
    if (level == VXSI_LEVEL_LOWER) {
        vxsi_vdb_range *leaves = &items->leaves;
        branch.children.first = leaves->first;
        while (leaves->first < leaves->end && holds(&branch, plan->origins[leaves->first])) {
            leaves->first++;
        }
        branch.children.end = leaves->first;
    }
    VXSI_TRY(vxsi_reserve(&plan->branches, &plan->branch_capacity, plan->branch_count + 1,
                          sizeof branch));
    plan->branches[plan->branch_count++] = branch;
    return VXS_OK;
}

static vxs_status add_branches(vxsi_vdb_plan *plan, unplaced_items items)
{
    const vxs_coord *next = NULL;
    while ((next = next_item(plan, &items, VXSI_LEVEL_UPPER))) {
        size_t upper = plan->branch_count;
        VXSI_TRY(add_branch(plan, &items, VXSI_LEVEL_UPPER, *next));
        while ((next = next_item(plan, &items, VXSI_LEVEL_LOWER)) &&
               holds(&plan->branches[upper], *next)) {
            VXSI_TRY(add_branch(plan, &items, VXSI_LEVEL_LOWER, *next));
        }
        plan->branches[upper].children = (vxsi_vdb_range){upper + 1, plan->branch_count};
        plan->upper_count++;
    }
    return VXS_OK;
}

vxs_status vxsi_vdb_plan_tree(vxsi_vdb_plan *plan, const vxs_grid *grid, const vxsi_vdb_tree *tree)
{
    plan->grid = grid;
    plan->claim.devices = vxs_grid_device_mesh(grid);
    plan->threads = &plan->claim.devices->threads;
    unplaced_items items = {0};
    VXSI_TRY(plan_coding(plan, tree));
    VXSI_TRY(fetch_items(plan, &items));
    return add_branches(plan, items);
}

vxs_status vxsi_vdb_plan_leaves(vxsi_vdb_plan *plan, vxs_device_mesh *devices,
                                const vxsi_vdb_tree *tree)
{
    static const uint8_t zero[VXSI_VDB_LARGEST_VALUE];
    plan->claim.devices = devices;
    plan->threads = &devices->threads;
    plan->coding = plan->exact = vxsi_vdb_coding_of(tree, zero);
    return allocate_leaves(plan);
}

vxs_status vxsi_vdb_plan_branches(vxsi_vdb_plan *plan)
{
    return add_branches(plan, (unplaced_items){.leaves = {0, plan->leaf_count}});
}

static uint64_t memory_bytes(const vxsi_vdb_plan *plan)
{
    enum { LEAF_OVERHEAD = 96, POINTER_BYTES = 8, MASK_BITS_PER_SLOT = 2 };
    uint64_t value_size = plan->coding.value_size;
    uint64_t leaf_values =
        vxsi_vdb_is_bits(plan->coding.type) ? sizeof(vxs_mask) : VXS_LEAF_VOXELS * value_size;
    uint64_t slots = plan->upper_count * VXSI_VDB_UPPER_SLOTS +
                     (plan->branch_count - plan->upper_count) * VXSI_VDB_LOWER_SLOTS;
    return plan->leaf_count * (LEAF_OVERHEAD + leaf_values) +
           slots * vxsi_round_up(value_size, POINTER_BYTES) + slots * MASK_BITS_PER_SLOT / 8;
}

static void include_leaf(vxs_box *box, vxs_coord origin, const vxs_mask *mask)
{
    if (vxsi_box_contains(*box, vxsi_box_of_cube(origin, 3))) {
        return;
    }
    uint64_t plane = 0;
    uint32_t xs = 0;
    uint32_t zs = 0;
    for (int x = 0; x < 8; x++) {
        plane |= mask->words[x];
        xs |= (uint32_t)(mask->words[x] != 0) << x;
    }
    for (int y = 0; y < 8; y++) {
        zs |= (uint8_t)(plane >> 8 * y);
    }
    if (plane) {
        vxs_coord low = {__builtin_ctz(xs), __builtin_ctzll(plane) / 8, __builtin_ctz(zs)};
        vxs_coord high = {31 - __builtin_clz(xs), (63 - __builtin_clzll(plane)) / 8,
                          31 - __builtin_clz(zs)};
        *box = vxsi_box_union(*box,
                              (vxs_box){vxsi_coord_sum(origin, low), vxsi_coord_sum(origin, high)});
    }
}

/* From the plan, since vxs_grid_statistics would read every value and might start NCCL. */
vxsi_vdb_summary vxsi_vdb_summarize(const vxsi_vdb_plan *plan)
{
    vxsi_vdb_summary summary = {.active_box = VXSI_EMPTY_BOX, .memory_bytes = memory_bytes(plan)};
    for (size_t i = 0; i < plan->leaf_count; i++) {
        summary.active_voxels += vxsi_vdb_count_bits(plan->masks[i].words, VXS_LEAF_VOXELS);
        include_leaf(&summary.active_box, plan->origins[i], &plan->masks[i]);
    }
    for (size_t i = 0; i < plan->tile_count; i++) {
        const vxs_tile *tile = &plan->tiles[i];
        if (tile->active) {
            summary.active_voxels += (uint64_t)tile->side * tile->side * tile->side;
            summary.active_box = vxsi_box_union(
                summary.active_box, vxsi_box_of_cube(tile->origin, vxsi_lowest_bit(tile->side)));
        }
    }
    return summary;
}
