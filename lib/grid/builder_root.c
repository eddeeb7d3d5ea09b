/* The root level. Its keys are few, so the devices hash them and the host sorts them. */
#include "grid/builder.h"

enum { FIRST_TABLE_BITS = 7, TABLE_GROWTH_BITS = 4 };

typedef struct root_entries {
    uint64_t *entries; /* a key above its marks */
    size_t count, capacity;
    uint64_t faults;
} root_entries;

static vxs_status collect(vxsi_topology *topology, const vxsi_topology_spec *spec,
                          uint32_t table_bits, root_entries *found)
{
    vxs_device_mesh *devices = topology->devices;
    uint64_t words = 1 + ((uint64_t)1 << table_bits);
    VXSI_OWNED(vxs_array) table = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, words), sizeof(uint64_t),
                                      &table));
    VXSI_TRY(vxsi_stage_mark(&(vxsi_stage){topology, VXSI_LEVEL_ROOT, table_bits, table}, spec));
    found->count = 0;
    found->faults = 0;
    for (uint32_t d = 0; d < devices->count; d++) {
        VXSI_TRY(vxsi_reserve(&found->entries, &found->capacity, found->count + words,
                              sizeof(uint64_t)));
        uint64_t *copy = found->entries + found->count;
        VXSI_TRY(vxsi_array_download(table, d, copy));
        found->faults |= copy[0];
        for (uint64_t i = 1; i < words; i++) {
            if (copy[i]) {
                found->entries[found->count++] = copy[i];
            }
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
static void resolve(root_entries *found, vxsi_topology *topology, vxsi_index_word *words)
{
    if (found->count) {
        qsort(found->entries, found->count, sizeof(uint64_t), compare_entries);
    }
    uint32_t children = 0;
    uint32_t stored = 0;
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
        found->entries[topology->key_count++] = key;
    }
    topology->child_counts[VXSI_LEVEL_ROOT] = children;
    topology->first_tile[VXSI_LEVEL_UPPER] = VXSI_FIRST_STORED_TILE + stored;
}

static vxs_status build(vxsi_topology *topology, const vxsi_topology_spec *spec,
                        root_entries *found)
{
    uint32_t table_bits = FIRST_TABLE_BITS;
    while (spec->sources[0] && spec->sources[0]->key_count >> (table_bits - 2)) {
        table_bits++;
    }
    VXSI_TRY(collect(topology, spec, table_bits, found));
    while (found->faults == VXSI_FAULT_TABLE_FULL) {
        table_bits += TABLE_GROWTH_BITS;
        VXSI_TRY(collect(topology, spec, table_bits, found));
    }
    if (found->faults) {
        return vxsi_fail_beyond_range();
    }
    if (found->count >= VXSI_REF_ACTIVE / 2) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory: the grid has too many root nodes");
    }
    VXSI_FREED vxsi_index_word *words = NULL;
    VXSI_TRY(VXSI_NEW(words, found->count / 64 + 1));
    resolve(found, topology, words);
    VXSI_TRY(vxsi_replica_upload(topology->devices, found->entries, topology->key_count,
                                 sizeof(uint64_t), &topology->keys));
    return vxsi_replica_upload(topology->devices, words, vxsi_word_count(topology, VXSI_LEVEL_ROOT),
                               sizeof *words, &topology->words[VXSI_LEVEL_ROOT]);
}

vxs_status vxsi_build_root(vxsi_topology *topology, const vxsi_topology_spec *spec)
{
    root_entries found = {0};
    vxs_status status = build(topology, spec, &found);
    free(found.entries);
    return status;
}
