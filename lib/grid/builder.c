/* Builds a topology on the devices, from the root down, without sorting any voxel or leaf.
 *
 * At each level, every device runs the operation's marking kernel over its items, and sets bits
 * in its own memory by atomic OR. The leader ORs the devices' bits, numbers the children by a
 * prefix sum, and broadcasts the finished level, against which the next is marked. The host
 * waits once a level for a count, so that each level is allocated at its true size.
 *
 * The leaves are then partitioned evenly among the devices. That is done afresh for every
 * topology, since its values are about to be copied anyway. A leaf's ordinal follows from its
 * coordinates alone, never from the partition or the order of marking. */
#include "grid/builder.h"

#include "device/collective.h"
#include "grid/builder_kernels.h"

#include <inttypes.h>

_Static_assert(sizeof(vxsi_index_word) == VXSI_MARK_KINDS * sizeof(uint64_t),
               "a word can take the place of its marks");

void vxsi_writes_marks(vxsi_launch *launch, vxsi_marks *member, const vxsi_stage *stage)
{
    member->level = stage->level;
    member->table_bits = stage->table_bits;
    vxsi_reads_index(launch, &member->index, stage->topology);
    vxsi_writes(launch, &member->words, stage->marks);
}

static vxs_status inherit_level(const vxsi_stage *stage, const vxsi_topology *source, bool keep)
{
    vxs_device_mesh *devices = source->devices;
    if (stage->level == VXSI_LEVEL_ROOT) {
        vxsi_inherit_root_args args = {.keep_children = keep};
        vxsi_launch launch =
            VXSI_LAUNCH(inherit_root, &args, devices, vxsi_shares_leader(source->key_count));
        vxsi_writes_marks(&launch, &args.marks, stage);
        vxsi_reads_index(&launch, &args.source, source);
        return vxsi_run(&launch);
    }
    vxsi_inherit_words_args args = {.keep_children = keep};
    vxsi_launch launch =
        VXSI_LAUNCH(inherit_words, &args, devices,
                    vxsi_shares_leader(vxsi_word_count(stage->topology, stage->level)));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.nodes, stage->topology->nodes[stage->level]);
    vxsi_reads_index(&launch, &args.source, source);
    return vxsi_run(&launch);
}

static vxs_status inherit_upward(const vxsi_stage *stage, const vxsi_topology *source, int level)
{
    vxsi_inherit_upward_args args = {.level = level};
    vxsi_launch launch =
        VXSI_LAUNCH(inherit_upward, &args, source->devices,
                    vxsi_shares_leader(vxsi_word_count(source, level) / VXSI_GROUP_WORDS));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_index(&launch, &args.source, source);
    vxsi_reads(&launch, &args.nodes, source->nodes[level]);
    return vxsi_run(&launch);
}

static vxs_status mark_stage(const vxsi_stage *stage, const vxsi_topology_spec *spec)
{
    VXSI_TRY(spec->mark ? spec->mark(stage, spec->context) : VXS_OK);
    for (size_t i = 0; i < VXSI_COUNT_OF(spec->sources) && spec->sources[i]; i++) {
        const vxsi_topology *source = spec->sources[i];
        VXSI_TRY(inherit_level(stage, source, spec->keep_leaves));
        for (int level = stage->level + 1; level < VXSI_LEVELS && !spec->keep_leaves; level++) {
            VXSI_TRY(inherit_upward(stage, source, level));
        }
    }
    return VXS_OK;
}

/* Root keys are few, so the devices hash them and the host sorts them. */
enum { FIRST_TABLE_BITS = 7, TABLE_GROWTH_BITS = 4, MOST_FETCHED_WORDS = 1 << 18 };

typedef struct root_entries {
    uint64_t *entries; /* a key above its marks */
    size_t count, capacity;
    uint64_t faults;
} root_entries;

static void free_root_entries(const root_entries *found)
{
    free(found->entries);
}

/* One device's table lies after the entries so far. */
static void keep_root_entries(root_entries *found, const uint64_t *table, uint64_t words)
{
    found->faults |= table[0];
    for (uint64_t i = 1; i < words; i++) {
        if (table[i]) {
            found->entries[found->count++] = table[i];
        }
    }
}

static vxs_status collect_root_entries(vxsi_topology *topology, const vxsi_topology_spec *spec,
                                       uint32_t table_bits, root_entries *found)
{
    vxs_device_mesh *devices = topology->devices;
    uint64_t words = 1 + ((uint64_t)1 << table_bits);
    VXSI_OWNED(vxs_array) table = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, words), sizeof(uint64_t),
                                      &table));
    VXSI_TRY(mark_stage(&(vxsi_stage){topology, VXSI_LEVEL_ROOT, table_bits, table}, spec));
    found->count = 0;
    found->faults = 0;
    uint64_t batch = words * VXSI_MAX(MOST_FETCHED_WORDS / words, 1);
    for (uint64_t first = 0; first < vxsi_array_count(table); first += batch) {
        uint64_t count = VXSI_MIN(batch, vxsi_array_count(table) - first);
        VXSI_TRY(vxsi_reserve(&found->entries, &found->capacity, found->count + count,
                              sizeof(uint64_t)));
        uint64_t *copy = found->entries + found->count;
        VXSI_TRY(vxsi_array_get(table, first, count, vxsi_place_at(copy, 0, VXS_MEMORY_HOST)));
        for (uint64_t start = 0; start < count; start += words) {
            keep_root_entries(found, copy + start, words);
        }
    }
    return VXS_OK;
}

static int compare_entries(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Turns the entries into sorted keys, in place, and fills in their words. */
static void resolve_root_entries(root_entries *found, vxsi_topology *topology,
                                 vxsi_index_word *words)
{
    if (found->count) {
        qsort(found->entries, found->count, sizeof(uint64_t), compare_entries);
    }
    uint32_t children = 0;
    uint32_t stored = 0;
    topology->is_blank[VXSI_LEVEL_ROOT] = true;
    for (size_t i = 0; i < found->count;) {
        uint64_t key = found->entries[i] >> VXSI_MARK_KINDS;
        uint64_t mark = 0;
        for (; i < found->count && found->entries[i] >> VXSI_MARK_KINDS == key; i++) {
            mark |= found->entries[i];
        }
        const uint64_t kinds[] = {mark & 1, mark >> 1 & 1, mark >> 2 & 1, mark >> 3 & 1};
        vxsi_index_word slot = vxsi_resolve_marks(kinds);
        if (!(slot.child | slot.stored | slot.flag)) {
            continue;
        }
        uint32_t bit = topology->key_count % 64;
        vxsi_index_word *word = &words[topology->key_count / 64];
        if (bit == 0) {
            *word = (vxsi_index_word){.child_rank = children, .stored_rank = stored};
        }
        word->child |= slot.child << bit;
        word->stored |= slot.stored << bit;
        word->flag |= slot.flag << bit;
        children += (uint32_t)slot.child;
        stored += (uint32_t)slot.stored;
        topology->is_blank[VXSI_LEVEL_ROOT] &= !(slot.stored | slot.flag);
        found->entries[topology->key_count++] = key;
    }
    topology->child_counts[VXSI_LEVEL_ROOT] = children;
    topology->first_tile[VXSI_LEVEL_UPPER] = VXSI_FIRST_STORED_TILE + stored;
}

static vxs_status build_root(vxsi_topology *topology, const vxsi_topology_spec *spec)
{
    __attribute__((cleanup(free_root_entries))) root_entries found = {0};
    uint32_t table_bits = FIRST_TABLE_BITS;
    uint64_t keys = VXSI_MAX(spec->sources[0] ? spec->sources[0]->key_count : 0, spec->likely_keys);
    while (keys >> (table_bits - 2)) {
        table_bits++;
    }
    VXSI_TRY(collect_root_entries(topology, spec, table_bits, &found));
    while (found.faults == VXSI_FAULT_TABLE_FULL) {
        table_bits += TABLE_GROWTH_BITS;
        VXSI_TRY(collect_root_entries(topology, spec, table_bits, &found));
    }
    if (found.faults) {
        return vxsi_fail_beyond_range();
    }
    if (found.count >= VXSI_REF_ACTIVE / 2) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory: the grid has too many root nodes");
    }
    VXSI_FREED vxsi_index_word *words = NULL;
    VXSI_TRY(VXSI_NEW(words, found.count / 64 + 1));
    resolve_root_entries(&found, topology, words);
    VXSI_TRY(vxsi_replica_upload(topology->devices, found.entries, topology->key_count,
                                 sizeof(uint64_t), &topology->keys));
    return vxsi_replica_upload(topology->devices, words, vxsi_word_count(topology, VXSI_LEVEL_ROOT),
                               sizeof *words, &topology->words[VXSI_LEVEL_ROOT]);
}

/* Makes the leader's words from its marks, which they may replace, and waits for the totals. */
static vxs_status rank_slots(const vxs_array *marks, vxs_array *words,
                             uint64_t totals[VXSI_LEVEL_TOTALS])
{
    vxs_device_mesh *devices = marks->devices;
    uint64_t groups = vxsi_share(&marks->shares, VXSI_LEADER) / VXSI_GROUP_WORDS;
    VXSI_OWNED(vxs_array) counts = NULL;
    VXSI_OWNED(vxs_array) sums = NULL;
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(2 * groups), sizeof(uint64_t), &counts));
    VXSI_TRY(
        vxsi_array_create(devices, vxsi_shares_leader(VXSI_LEVEL_TOTALS), sizeof(uint64_t), &sums));

    vxsi_count_slots_args count = {.group_count = groups};
    vxsi_launch counting = VXSI_LAUNCH(count_slots, &count, devices, vxsi_shares_leader(groups));
    vxsi_reads(&counting, &count.marks, marks);
    vxsi_writes(&counting, &count.counts, counts);
    vxsi_writes(&counting, &count.totals, sums);
    VXSI_TRY(vxsi_run(&counting));
    VXSI_TRY(vxsi_prefix_sum(counts, NULL));

    vxsi_rank_slots_args rank = {.group_count = groups};
    vxsi_launch ranking = VXSI_LAUNCH(rank_slots, &rank, devices, vxsi_shares_leader(groups));
    vxsi_reads(&ranking, &rank.marks, marks == words ? NULL : marks);
    vxsi_reads(&ranking, &rank.ranks, counts);
    vxsi_writes(&ranking, &rank.words, words);
    vxsi_writes(&ranking, &rank.totals, sums);
    VXSI_TRY(vxsi_run(&ranking));
    VXSI_TRY(vxsi_array_broadcast(words));
    return vxsi_array_download(sums, VXSI_LEADER, totals);
}

/* Lists the origins of a level's children: all of them on each device, or each device's run. */
static vxs_status list_children(const vxsi_topology *topology, int level, vxs_array *origins)
{
    vxs_device_mesh *devices = topology->devices;
    VXSI_FREED vxsi_share_table *words = NULL;
    VXSI_TRY(vxsi_shares_for_holders(devices, &origins->shares, vxsi_word_count(topology, level),
                                     &words));
    vxsi_child_origins_args args = {.level = level};
    vxsi_launch launch = VXSI_LAUNCH(child_origins, &args, devices, vxsi_shares_of(words));
    vxsi_reads_index(&launch, &args.index, topology);
    vxsi_reads(&launch, &args.nodes, topology->nodes[level]);
    if (level == VXSI_LEVEL_LOWER) {
        vxsi_binds_first(&launch, &args.first, &origins->shares);
    }
    vxsi_binds_count(&launch, &args.count, &origins->shares);
    vxsi_writes(&launch, &args.origins, origins);
    return vxsi_run(&launch);
}

static vxs_status build_level(vxsi_topology *topology, const vxsi_topology_spec *spec, int level)
{
    vxs_device_mesh *devices = topology->devices;
    uint64_t word_count = vxsi_word_count(topology, level);
    uint64_t totals[VXSI_LEVEL_TOTALS] = {0};
    if (word_count) {
        /* Words outweigh the leaves of scattered voxels. One device makes them in place. */
        uint64_t copies = devices->count == 1 ? 1 : 2 * devices->count;
        VXSI_TRY(vxsi_pool_require(devices, word_count * copies * sizeof(vxsi_index_word)));
        VXSI_TRY(vxsi_replica_create(devices, topology->child_counts[level - 1], sizeof(vxs_coord),
                                     &topology->nodes[level]));
        VXSI_TRY(list_children(topology, level - 1, topology->nodes[level]));
        VXSI_OWNED(vxs_array) marks = NULL;
        VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, word_count),
                                          VXSI_MARK_KINDS * sizeof(uint64_t), &marks));
        VXSI_TRY(mark_stage(&(vxsi_stage){topology, level, 0, marks}, spec));
        VXSI_TRY(vxsi_reduce_scatter_or(marks, vxsi_shares_leader(word_count)));
        if (copies == 1) {
            topology->words[level] = vxsi_array_retain(marks);
        } else {
            VXSI_TRY(vxsi_replica_create(devices, word_count, sizeof(vxsi_index_word),
                                         &topology->words[level]));
        }
        VXSI_TRY(rank_slots(marks, topology->words[level], totals));
    }
    uint64_t tiles = topology->first_tile[level] + totals[1];
    if (totals[0] >= VXSI_REF_TILE || tiles >= VXSI_REF_ACTIVE) {
        return VXSI_FAIL(VXS_ERROR_MEMORY,
                         "out of memory: %" PRIu64 " nodes and %" PRIu64
                         " tiles are more than a grid can hold",
                         totals[0], tiles);
    }
    topology->child_counts[level] = (uint32_t)totals[0];
    topology->first_tile[level + 1] = (uint32_t)tiles;
    topology->is_blank[level] = !totals[1] && !totals[2];
    return VXS_OK;
}

static vxs_status list_tiles(vxsi_topology *topology)
{
    vxs_device_mesh *devices = topology->devices;
    VXSI_TRY(vxsi_replica_create(devices, vxsi_stored_tile_count(topology), sizeof(vxs_tile),
                                 &topology->tiles));
    for (int level = 0; level < VXSI_LEVELS; level++) {
        if (topology->first_tile[level] == topology->first_tile[level + 1]) {
            continue;
        }
        vxsi_list_tiles_args args = {.level = level};
        vxsi_launch launch =
            VXSI_LAUNCH(list_tiles, &args, devices,
                        vxsi_shares_each(devices, vxsi_word_count(topology, level)));
        vxsi_reads_index(&launch, &args.index, topology);
        vxsi_reads(&launch, &args.nodes, topology->nodes[level]);
        vxsi_writes(&launch, &args.tiles, topology->tiles);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status place_leaves(vxsi_topology *topology, const vxsi_topology_spec *spec)
{
    vxs_device_mesh *devices = topology->devices;
    size_t neighbour_bytes = VXSI_NEIGHBOURS * sizeof(vxsi_ref);
    uint64_t leaf_bytes = VXS_LEAF_VOXELS * spec->value_bytes + sizeof(vxs_coord) +
                          (spec->index_only ? 0 : sizeof(vxs_mask) + neighbour_bytes);
    VXSI_TRY(vxsi_pool_require(devices, vxsi_leaf_count(topology) * leaf_bytes));
    VXSI_FREED vxsi_share_table *leaves = NULL;
    VXSI_TRY(vxsi_shares_of_leaves(devices, vxsi_leaf_count(topology), leaf_bytes, &leaves));
    VXSI_TRY(
        vxsi_array_create(devices, vxsi_shares_of(leaves), sizeof(vxs_coord), &topology->origins));
    topology->leaves = topology->origins->shares;
    VXSI_TRY(list_children(topology, VXSI_LEVEL_LOWER, topology->origins));
    if (spec->index_only) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_array_create(devices, topology->leaves, sizeof(vxs_mask), &topology->masks));
    VXSI_TRY(vxsi_array_create(devices, topology->leaves, neighbour_bytes, &topology->neighbours));
    vxsi_link_leaves_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(link_leaves, &args, topology);
    vxsi_reads_index(&launch, &args.index, topology);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_writes(&launch, &args.neighbours, topology->neighbours);
    return vxsi_run(&launch);
}

vxs_status vxsi_topology_build(vxs_device_mesh *devices, const vxsi_topology_spec *spec,
                               vxsi_topology **topology)
{
    VXSI_OWNED(vxsi_topology) built = NULL;
    VXSI_TRY(vxsi_topology_create(devices, &built));
    VXSI_TRY(build_root(built, spec));
    VXSI_TRY(build_level(built, spec, VXSI_LEVEL_UPPER));
    VXSI_TRY(build_level(built, spec, VXSI_LEVEL_LOWER));
    VXSI_TRY(place_leaves(built, spec)); /* first, since it is the likelier not to fit */
    VXSI_TRY(list_tiles(built));
    VXSI_MOVE(*topology, built);
    return VXS_OK;
}
