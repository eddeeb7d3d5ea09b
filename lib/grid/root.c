#include "grid/root.h"

#include "grid/marks.h"

enum { MOST_FETCHED_WORDS = 1 << 18 };

void vxsi_root_entries_free(const vxsi_root_entries *found)
{
    free(found->entries);
}

/* One device's table lies after the entries so far. */
static void keep_root_entries(vxsi_root_entries *found, const uint64_t *table, uint64_t words)
{
    found->faults |= table[0];
    for (uint64_t i = 1; i < words; i++) {
        if (table[i]) {
            found->entries[found->count++] = table[i];
        }
    }
}

vxs_status vxsi_root_read(const vxs_array *tables, vxsi_root_entries *found,
                          const vxs_array *replica, void *host)
{
    uint64_t words = vxsi_share(&tables->shares, VXSI_LEADER);
    uint64_t batch = words * VXSI_MAX(MOST_FETCHED_WORDS / words, 1);
    found->count = 0;
    found->faults = 0;
    for (uint64_t first = 0; first < vxsi_array_count(tables); first += batch) {
        uint64_t count = VXSI_MIN(batch, vxsi_array_count(tables) - first);
        VXSI_TRY(vxsi_reserve(&found->entries, &found->capacity, found->count + count,
                              sizeof(uint64_t)));
        uint64_t *copy = found->entries + found->count;
        VXSI_TRY(vxsi_array_get_with(tables, first, count, copy, first ? NULL : replica, host));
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
static void resolve_root_entries(vxsi_root_entries *found, vxsi_topology *topology,
                                 vxsi_index_word *words)
{
    if (found->count) {
        qsort(found->entries, found->count, sizeof(uint64_t), compare_entries);
    }
    uint32_t children = 0;
    uint32_t stored = 0;
    topology->key_count = 0;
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

void vxsi_root_share(vxsi_topology *topology, const vxsi_topology *other)
{
    topology->keys = vxsi_array_retain(other->keys);
    topology->words[VXSI_LEVEL_ROOT] = vxsi_array_retain(other->words[VXSI_LEVEL_ROOT]);
    topology->key_count = other->key_count;
    topology->child_counts[VXSI_LEVEL_ROOT] = other->child_counts[VXSI_LEVEL_ROOT];
    topology->first_tile[VXSI_LEVEL_UPPER] = other->first_tile[VXSI_LEVEL_UPPER];
    topology->host_root_word = other->host_root_word;
    memcpy(topology->host_keys, other->host_keys, sizeof topology->host_keys);
}

vxs_status vxsi_root_set(vxsi_topology *topology, vxsi_root_entries *found, bool *had_it)
{
    if (found->count >= VXSI_REF_ACTIVE / 2) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "out of memory: the grid has too many root nodes");
    }
    VXSI_FREED vxsi_index_word *words = NULL;
    VXSI_TRY(VXSI_NEW(words, found->count / 64 + 1));
    uint32_t keys_before = topology->key_count;
    resolve_root_entries(found, topology, words);
    size_t host_bytes = VXSI_MIN(topology->key_count, VXSI_FEW_KEYS) * sizeof(uint64_t);
    *had_it = topology->keys && topology->key_count == keys_before &&
              memcmp(topology->host_keys, found->entries, host_bytes) == 0 &&
              memcmp(&topology->host_root_word, words, sizeof *words) == 0;
    if (*had_it) {
        return VXS_OK;
    }
    memcpy(topology->host_keys, found->entries, host_bytes);
    topology->host_root_word = *words;
    VXSI_OWNED(vxs_array) keys = NULL;
    VXSI_OWNED(vxs_array) root_words = NULL;
    VXSI_TRY(vxsi_replica_upload(topology->devices, found->entries, topology->key_count,
                                 sizeof(uint64_t), &keys));
    VXSI_TRY(vxsi_replica_upload(topology->devices, words,
                                 vxsi_word_count(topology, VXSI_LEVEL_ROOT), sizeof *words,
                                 &root_words));
    vxsi_array_replace(&topology->keys, &keys);
    vxsi_array_replace(&topology->words[VXSI_LEVEL_ROOT], &root_words);
    return VXS_OK;
}
