/* Unites any number of level sets in one pass. Its launches and host waits do not grow with them.
 *
 * Each device gets a table of the parts' arrays. From that, one launch for each level ORs all the
 * indices into the result's. Another lists all the parts' leaves, called sources. Each leaf of the
 * result is the minimum of the sources at its place. Their order is left to chance, so nothing may
 * depend on it.
 *
 * A lone device reads the sources where they are. Several first pack theirs into one array, which
 * the others then read as they would a grid's. */
#include "grid/builder.h"
#include "ops/levelset/csg.h"
#include "ops/levelset/csg_many_kernels.h"

#include <inttypes.h>

enum { ARRAYS_PER_PART = 2 * VXSI_LEVELS + 3 };

typedef struct assembly {
    vxs_device_mesh *devices;
    vxs_grid *const *parts;
    size_t count;
    vxs_array *table;      /* on each device, a vxsi_part for each */
    vxsi_array_list reads; /* the arrays that it points to */
    uint64_t level_items[VXSI_LEVELS];
    vxsi_share_table *leaves; /* of all parts */
    vxs_array *origins, *sources, *packed, *heads, *links;
    vxsi_ghost_plan *plan;
} assembly;

static void release_assembly(assembly *work)
{
    vxs_array *arrays[] = {work->table,  work->origins, work->sources,
                           work->packed, work->heads,   work->links};
    for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
        vxs_array_release(arrays[i]);
    }
    vxsi_ghost_plan_release(work->plan);
    free(work->reads.arrays);
    free(work->leaves);
}

/* Of a device's share. It also lists the array, for launches to declare. */
static const void *address_of(vxsi_array_list *reads, const vxs_array *array, uint32_t device)
{
    if (!array) {
        return NULL;
    }
    reads->arrays[reads->count++] = array;
    return vxsi_array_data(array, device);
}

/* Moves the firsts on to the next part's. */
static vxsi_part describe_part(const vxs_grid *grid, uint32_t device, uint64_t *firsts,
                               vxsi_array_list *reads)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_part part = {.index = {.keys = address_of(reads, topology->keys, device),
                                .key_count = topology->key_count},
                      .origins = address_of(reads, topology->origins, device),
                      .leaves = address_of(reads, grid->channels[0].leaves, device),
                      .background = vxsi_background_of(grid)};
    memcpy(part.firsts, firsts, sizeof part.firsts);
    for (int level = 0; level < VXSI_LEVELS; level++) {
        part.index.words[level] = address_of(reads, topology->words[level], device);
        part.nodes[level] = address_of(reads, topology->nodes[level], device);
        firsts[level] += level == VXSI_LEVEL_ROOT
                             ? topology->key_count
                             : vxsi_word_count(topology, level) / VXSI_PART_GROUP_WORDS;
    }
    firsts[VXSI_PART_LEAVES] += vxsi_share(&topology->leaves, device);
    return part;
}

static vxs_status upload_table(assembly *work, uint32_t device, vxsi_part *list)
{
    uint64_t firsts[VXSI_PART_ITEM_KINDS] = {0};
    work->reads.count = 0; /* every device names the same arrays */
    for (size_t i = 0; i < work->count; i++) {
        list[i] = describe_part(work->parts[i], device, firsts, &work->reads);
    }
    memcpy(work->level_items, firsts, sizeof work->level_items);
    vxsi_share_table_add(work->leaves, firsts[VXSI_PART_LEAVES]);
    return vxsi_copy_bytes(work->devices, vxsi_place_in(work->table, device, 0),
                           vxsi_place_at(list, 0, VXS_MEMORY_HOST), work->count * sizeof *list);
}

static vxs_status tabulate(assembly *work)
{
    VXSI_FREED vxsi_part *list = NULL;
    VXSI_TRY(VXSI_NEW(list, work->count));
    work->reads.arrays = vxsi_allocate(work->count, ARRAYS_PER_PART * sizeof(vxs_array *));
    VXSI_TRY(work->reads.arrays ? VXS_OK : VXS_ERROR_MEMORY);
    VXSI_TRY(vxsi_share_table_create(work->devices, &work->leaves));
    VXSI_TRY(vxsi_replica_create(work->devices, work->count, sizeof *list, &work->table));
    for (uint32_t d = 0; d < work->devices->count; d++) {
        VXSI_TRY(upload_table(work, d, list));
    }
    uint64_t leaves = work->leaves->firsts[work->devices->count];
    return leaves < VXSI_REF_TILE ? VXS_OK
                                  : VXSI_FAIL(VXS_ERROR_RANGE,
                                              "the parts have %" PRIu64
                                              " leaves, which is too many; unite them in groups",
                                              leaves);
}

static vxs_status run_on_parts(vxsi_launch *launch, vxsi_parts *member, const assembly *work)
{
    member->count = work->count;
    vxsi_reads(launch, &member->list, work->table);
    vxsi_reads_listed(launch, work->reads);
    return vxsi_run(launch);
}

static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const assembly *work = context;
    bool at_root = stage->level == VXSI_LEVEL_ROOT;
    vxsi_mark_parts_args all = {0};
    vxsi_launch marking = VXSI_VARIANT_LAUNCH(
        at_root ? VXSI_KERNEL(mark_part_roots) : VXSI_KERNEL(mark_part_words), &all, work->devices,
        vxsi_shares_leader(work->level_items[stage->level]));
    vxsi_writes_marks(&marking, &all.marks, stage);
    VXSI_TRY(run_on_parts(&marking, &all.parts, work));

    vxsi_hide_children_args hide = {0};
    vxsi_launch hiding =
        VXSI_LAUNCH(hide_children, &hide, work->devices,
                    vxsi_shares_leader(at_root ? (uint64_t)1 << stage->table_bits
                                               : vxsi_word_count(stage->topology, stage->level)));
    vxsi_writes_marks(&hiding, &hide.marks, stage);
    return vxsi_run(&hiding);
}

static vxs_status collect(assembly *work, float background)
{
    vxsi_shares leaves = vxsi_shares_of(work->leaves);
    VXSI_TRY(vxsi_array_create(work->devices, leaves, sizeof(vxs_coord), &work->origins));
    VXSI_TRY(vxsi_array_create(work->devices, leaves, sizeof(vxsi_source), &work->sources));
    vxsi_collect_parts_args args = {.background = background};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(collect_parts, &args, work->sources);
    vxsi_writes(&launch, &args.origins, work->origins);
    vxsi_writes(&launch, &args.sources, work->sources);
    return run_on_parts(&launch, &args.parts, work);
}

static vxs_status pack(assembly *work, float background)
{
    VXSI_TRY(vxsi_array_create(work->devices, work->sources->shares,
                               VXS_LEAF_VOXELS * sizeof(float), &work->packed));
    vxsi_pack_sources_args args = {.background = background};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(pack_sources, &args, work->packed);
    vxsi_reads(&launch, &args.sources, work->sources);
    vxsi_writes(&launch, &args.leaves, work->packed);
    vxsi_reads_listed(&launch, work->reads);
    return vxsi_run(&launch);
}

/* Every device looks at all the origins, and keeps those of its own leaves. */
static vxs_status list_sources(assembly *work, const vxsi_topology *topology)
{
    vxs_device_mesh *devices = work->devices;
    const vxsi_shares *leaves = &work->sources->shares;
    VXSI_TRY(vxsi_array_create_zeroed(devices, topology->leaves, sizeof(uint32_t), &work->heads));
    VXSI_TRY(
        vxsi_replica_create(devices, vxsi_shares_total(leaves), sizeof(uint32_t), &work->links));
    VXSI_TRY(devices->all_peers ? VXS_OK : vxsi_ghost_plan_begin(devices, leaves, &work->plan));
    vxsi_list_sources_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(list_sources, &args, work->links);
    vxsi_reads_index(&launch, &args.requests.index, topology);
    vxsi_reads_span(&launch, &args.requests.leaves, work->origins, NULL);
    vxsi_writes(&launch, &args.requests.map, work->plan ? work->plan->map : NULL);
    vxsi_reads_all(&launch, &args.origins, work->origins);
    vxsi_binds_first(&launch, &args.first, &topology->leaves);
    vxsi_binds_count(&launch, &args.count, &topology->leaves);
    vxsi_writes(&launch, &args.heads, work->heads);
    vxsi_writes(&launch, &args.links, work->links);
    VXSI_TRY(vxsi_run(&launch));
    return work->plan ? vxsi_ghost_plan_finish(work->plan, leaves) : VXS_OK;
}

vxs_status vxsi_unite_many(const vxs_grid *model, vxs_grid *const *parts, size_t count,
                           vxs_grid **result)
{
    __attribute__((cleanup(release_assembly)))
    assembly work = {.devices = model->topology->devices, .parts = parts, .count = count};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(tabulate(&work));
    vxsi_topology_spec spec = {.mark = mark, .context = &work, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(work.devices, &spec, &topology));
    VXSI_TRY(collect(&work, vxsi_background_of(model)));
    VXSI_TRY(work.devices->count > 1 ? pack(&work, vxsi_background_of(model)) : VXS_OK);
    VXSI_TRY(list_sources(&work, topology));
    vxsi_unite_leaves_args args = {.background = vxsi_background_of(model)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(unite_leaves, &args, topology);
    if (work.packed) {
        vxsi_reads_span(&launch, &args.packed, work.packed, work.plan);
    } else {
        vxsi_reads(&launch, &args.sources, work.sources);
        vxsi_reads_listed(&launch, work.reads);
    }
    vxsi_reads(&launch, &args.heads, work.heads);
    vxsi_reads(&launch, &args.links, work.links);
    return vxsi_run_csg(&launch, &args.out, model, topology, VXS_CSG_UNION, result);
}
