/* Builds a topology on the devices, from the root down, without sorting any voxel or leaf.
 *
 * At each level, every device runs the operation's marking kernel over its items, and sets bits
 * in its own memory by atomic OR. An all-reduce ORs the devices' bits, and each device numbers the
 * children by a prefix sum. The next level is marked against the finished one. The host waits once
 * a level for a count, so that each level is allocated at its true size. If the root can be
 * guessed, it shares its wait with the upper level.
 *
 * The leaves are then partitioned evenly among the devices. That is done afresh for every
 * topology, since its values are about to be copied anyway. A leaf's ordinal follows from its
 * coordinates alone, never from the partition or the order of marking. */
#include "grid/builder.h"

#include "device/collective.h"
#include "grid/builder_kernels.h"
#include "grid/root.h"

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

static vxs_status inherit_root(const vxsi_stage *stage, const vxsi_topology *source, bool keep)
{
    vxsi_inherit_root_args args = {.keep_children = keep};
    vxsi_launch launch =
        VXSI_LAUNCH(inherit_root, &args, source->devices, vxsi_shares_leader(source->key_count));
    vxsi_writes_marks(&launch, &args.marks, stage);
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
        VXSI_TRY(stage->level == VXSI_LEVEL_ROOT ? inherit_root(stage, source, spec->keep_leaves)
                                                 : VXS_OK);
        for (int level = stage->level + 1; level < VXSI_LEVELS && !spec->keep_leaves; level++) {
            VXSI_TRY(inherit_upward(stage, source, level));
        }
    }
    return VXS_OK;
}

static vxs_status count_slots(const vxsi_stage *stage, const vxsi_topology_spec *spec,
                              vxs_array *counts, vxs_array *sums)
{
    vxs_device_mesh *devices = counts->devices;
    vxsi_count_slots_args args = {.keep_children = spec->keep_leaves,
                                  .group_count = vxsi_share(&counts->shares, VXSI_LEADER) / 2};
    vxsi_launch launch =
        VXSI_LAUNCH(count_slots, &args, devices, vxsi_shares_each(devices, args.group_count));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.nodes, stage->topology->nodes[stage->level]);
    for (size_t i = 0; i < VXSI_COUNT_OF(spec->sources) && spec->sources[i]; i++) {
        vxsi_reads_index(&launch, &args.sources[args.source_count++], spec->sources[i]);
    }
    vxsi_writes(&launch, &args.counts, counts);
    vxsi_writes(&launch, &args.totals, sums);
    return vxsi_run(&launch);
}

/* Turns the merged marks into words on every device, and makes a replica of the totals. */
static vxs_status rank_slots(const vxsi_stage *stage, const vxsi_topology_spec *spec,
                             vxs_array **sums)
{
    vxs_device_mesh *devices = stage->marks->devices;
    uint64_t groups = vxsi_word_count(stage->topology, stage->level) / VXSI_GROUP_WORDS;
    VXSI_OWNED(vxs_array) counts = NULL;
    VXSI_TRY(vxsi_replica_create(devices, 2 * groups, sizeof(uint64_t), &counts));
    VXSI_TRY(vxsi_replica_create(devices, VXSI_LEVEL_TOTALS, sizeof(uint64_t), sums));
    VXSI_TRY(count_slots(stage, spec, counts, *sums));
    VXSI_TRY(groups > VXSI_FEW_GROUPS ? vxsi_prefix_sum(counts, NULL) : VXS_OK);

    vxsi_rank_slots_args args = {.group_count = groups};
    vxsi_launch launch = VXSI_LAUNCH(rank_slots, &args, devices, vxsi_shares_each(devices, groups));
    vxsi_reads(&launch, &args.counts, counts);
    vxsi_writes(&launch, &args.words, stage->marks);
    vxsi_writes(&launch, &args.totals, *sums);
    return vxsi_run(&launch);
}

/* Lists the origins of a level's children: each device's run of the leaves, or else all of them on
 * each device, whose marks it clears. */
static vxs_status list_children(const vxsi_topology *topology, int level, vxs_array *origins,
                                vxs_array *marks)
{
    vxs_device_mesh *devices = topology->devices;
    vxsi_child_origins_args args = {.level = level,
                                    .word_count = vxsi_word_count(topology, level),
                                    .mark_count = marks ? vxsi_word_count(topology, level + 1) : 0};
    VXSI_FREED vxsi_share_table *words = NULL;
    VXSI_TRY(vxsi_shares_for_holders(devices, &origins->shares,
                                     VXSI_MAX(args.word_count, args.mark_count), &words));
    vxsi_launch launch = VXSI_LAUNCH(child_origins, &args, devices, vxsi_shares_of(words));
    vxsi_reads_index(&launch, &args.index, topology);
    vxsi_reads(&launch, &args.nodes, topology->nodes[level]);
    if (!marks) {
        vxsi_binds_first(&launch, &args.first, &origins->shares);
    }
    vxsi_binds_count(&launch, &args.count, &origins->shares);
    vxsi_writes(&launch, &args.origins, origins);
    vxsi_writes(&launch, &args.marks, marks);
    return vxsi_run(&launch);
}

/* Queues all the work on a level. If it has no slots, there are no sums. */
static vxs_status queue_level(vxsi_topology *topology, const vxsi_topology_spec *spec, int level,
                              vxs_array **sums)
{
    vxs_device_mesh *devices = topology->devices;
    uint64_t word_count = vxsi_word_count(topology, level);
    if (!word_count) {
        return VXS_OK;
    }
    /* Words outweigh the leaves of scattered voxels. One device makes them in place. */
    uint64_t copies = devices->count == 1 ? 1 : 2 * devices->count;
    VXSI_TRY(vxsi_pool_require(devices, word_count * copies * sizeof(vxsi_index_word)));
    VXSI_TRY(vxsi_replica_create(devices, topology->child_counts[level - 1], sizeof(vxs_coord),
                                 &topology->nodes[level]));
    VXSI_OWNED(vxs_array) marks = NULL;
    VXSI_TRY(vxsi_replica_create(devices, word_count, sizeof(vxsi_index_word), &marks));
    VXSI_TRY(list_children(topology, level - 1, topology->nodes[level], marks));
    VXSI_TRY(mark_stage(&(vxsi_stage){topology, level, 0, marks}, spec));
    VXSI_TRY(vxsi_all_reduce_or(&marks));
    VXSI_TRY(rank_slots(&(vxsi_stage){topology, level, 0, marks}, spec, sums));
    VXSI_MOVE(topology->words[level], marks);
    return VXS_OK;
}

static vxs_status count_level(vxsi_topology *topology, int level,
                              const uint64_t totals[VXSI_LEVEL_TOTALS])
{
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

static vxs_status build_level(vxsi_topology *topology, const vxsi_topology_spec *spec, int level)
{
    VXSI_OWNED(vxs_array) sums = NULL;
    uint64_t totals[VXSI_LEVEL_TOTALS] = {0};
    VXSI_TRY(queue_level(topology, spec, level, &sums));
    VXSI_TRY(sums ? vxsi_replica_read(sums, totals) : VXS_OK);
    return count_level(topology, level, totals);
}

enum { FIRST_TABLE_BITS = 7, TABLE_GROWTH_BITS = 4 };

static vxs_status mark_root(const vxsi_topology *topology, const vxsi_topology_spec *spec,
                            uint32_t table_bits, vxs_array **tables)
{
    vxs_device_mesh *devices = topology->devices;
    vxsi_array_replace(tables, &(vxs_array *){NULL});
    VXSI_TRY(vxsi_array_create_zeroed(devices,
                                      vxsi_shares_each(devices, 1 + ((uint64_t)1 << table_bits)),
                                      sizeof(uint64_t), tables));
    return mark_stage(&(vxsi_stage){topology, VXSI_LEVEL_ROOT, table_bits, *tables}, spec);
}

/* One CPU has no wait to save. */
static bool guesses_root(const vxsi_topology *similar)
{
    return similar && similar->key_count && similar->key_count <= VXSI_FEW_KEYS &&
           (!vxsi_on_cpu(similar->devices) || similar->devices->cluster);
}

static vxs_status build_root_and_upper(vxsi_topology *topology, const vxsi_topology_spec *spec)
{
    uint32_t table_bits = FIRST_TABLE_BITS;
    uint64_t keys = VXSI_MAX(spec->sources[0] ? spec->sources[0]->key_count : 0, spec->likely_keys);
    while (keys >> (table_bits - 2)) {
        table_bits++;
    }
    VXSI_OWNED(vxs_array) tables = NULL;
    VXSI_OWNED(vxs_array) sums = NULL;
    VXSI_TRY(mark_root(topology, spec, table_bits, &tables));
    if (guesses_root(spec->similar)) {
        vxsi_root_share(topology, spec->similar);
        VXSI_TRY(queue_level(topology, spec, VXSI_LEVEL_UPPER, &sums));
    }
    VXSI_ROOT_ENTRIES found = {0};
    uint64_t totals[VXSI_LEVEL_TOTALS] = {0};
    VXSI_TRY(vxsi_root_read(tables, &found, sums, totals));
    while (found.faults == VXSI_FAULT_TABLE_FULL) {
        table_bits += TABLE_GROWTH_BITS;
        VXSI_TRY(mark_root(topology, spec, table_bits, &tables));
        VXSI_TRY(vxsi_root_read(tables, &found, NULL, NULL));
    }
    vxsi_array_replace(&tables, &(vxs_array *){NULL});
    bool guessed_right = false;
    VXSI_TRY(found.faults ? vxsi_fail_beyond_range()
                          : vxsi_root_set(topology, &found, &guessed_right));
    if (guessed_right) {
        return count_level(topology, VXSI_LEVEL_UPPER, totals);
    }
    vxsi_array_replace(&topology->nodes[VXSI_LEVEL_UPPER], &(vxs_array *){NULL});
    vxsi_array_replace(&topology->words[VXSI_LEVEL_UPPER], &(vxs_array *){NULL});
    return build_level(topology, spec, VXSI_LEVEL_UPPER);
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
    VXSI_TRY(
        vxsi_shares_of_leaves(devices, vxsi_leaf_count(topology), leaf_bytes, spec->ends, &leaves));
    VXSI_TRY(
        vxsi_array_create(devices, vxsi_shares_of(leaves), sizeof(vxs_coord), &topology->origins));
    topology->leaves = topology->origins->shares;
    VXSI_TRY(list_children(topology, VXSI_LEVEL_LOWER, topology->origins, NULL));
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
    VXSI_TRY(build_root_and_upper(built, spec));
    VXSI_TRY(build_level(built, spec, VXSI_LEVEL_LOWER));
    VXSI_TRY(place_leaves(built, spec)); /* first, since it is the likelier not to fit */
    VXSI_TRY(list_tiles(built));
    VXSI_MOVE(*topology, built);
    return VXS_OK;
}
