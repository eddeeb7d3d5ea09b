#include "grid/topology.h"

#include "kernel/cells.h"

vxs_status vxsi_topology_create(vxs_device_mesh *devices, vxsi_topology **topology)
{
    VXSI_TRY(VXSI_NEW(*topology, 1));
    (*topology)->devices = devices;
    (*topology)->references = 1;
    (*topology)->serial = ++devices->topologies_made;
    (*topology)->first_tile[VXSI_LEVEL_ROOT] = VXSI_FIRST_STORED_TILE;
    return VXS_OK;
}

vxsi_topology *vxsi_topology_retain(vxsi_topology *topology)
{
    vxsi_retain(&topology->references);
    return topology;
}

/* Visits every array but the masks. */
static void visit_structure(vxsi_topology *topology, void (*visit)(vxs_array *array))
{
    vxs_array *arrays[] = {topology->keys,     topology->words[0], topology->words[1],
                           topology->words[2], topology->nodes[1], topology->nodes[2],
                           topology->tiles,    topology->origins,  topology->neighbours};
    for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
        if (arrays[i]) {
            visit(arrays[i]);
        }
    }
}

void vxsi_topology_release(vxsi_topology *topology)
{
    if (topology && vxsi_drop(&topology->references)) {
        for (size_t i = 0; i < VXSI_CACHED_PLANS; i++) {
            vxsi_ghost_plan_release(topology->plans[i].plan);
        }
        vxs_array_release(topology->masks);
        visit_structure(topology, vxs_array_release);
        free(topology);
    }
}

static void retain_array(vxs_array *array)
{
    vxsi_array_retain(array);
}

vxs_status vxsi_topology_with_new_masks(const vxsi_topology *source, vxsi_topology **topology)
{
    VXSI_OWNED(vxsi_topology) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    /* Another thread may be changing the source's reference count, which comes before these. */
    size_t shared = offsetof(vxsi_topology, serial);
    memcpy((char *)created + shared, (const char *)source + shared,
           offsetof(vxsi_topology, plans) - shared);
    created->devices = source->devices;
    created->references = 1;
    created->masks = NULL;
    visit_structure(created, retain_array);
    VXSI_TRY(vxsi_array_create(source->devices, source->leaves, sizeof(vxs_mask), &created->masks));
    VXSI_MOVE(*topology, created);
    return VXS_OK;
}

uint64_t vxsi_slot_count(const vxsi_topology *topology, int level)
{
    return level == VXSI_LEVEL_ROOT
               ? topology->key_count
               : (uint64_t)topology->child_counts[level - 1] << 3 * vxsi_node_bits(level);
}

void vxsi_reads_index(vxsi_launch *launch, vxsi_index *member, const vxsi_topology *topology)
{
    member->key_count = topology->key_count;
    vxsi_reads(launch, &member->keys, topology->keys);
    for (int level = 0; level < VXSI_LEVELS; level++) {
        member->first_tile[level] = topology->first_tile[level];
        vxsi_reads(launch, &member->words[level], topology->words[level]);
    }
}

static vxs_status download_replica(const vxs_array *array, void *address_of_pointer)
{
    if (!array) {
        return VXS_OK;
    }
    void *host = vxsi_allocate(1, vxsi_array_bytes(array, VXSI_LEADER));
    memcpy(address_of_pointer, &host, sizeof host);
    return host ? vxsi_array_download(array, VXSI_LEADER, host) : VXS_ERROR_MEMORY;
}

vxs_status vxsi_host_index_create(const vxsi_topology *topology, vxsi_host_index **copy)
{
    VXSI_OWNED(vxsi_host_index) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    uint64_t words =
        vxsi_word_count(topology, VXSI_LEVEL_UPPER) + vxsi_word_count(topology, VXSI_LEVEL_LOWER);
    created->claim.devices = topology->devices;
    VXSI_TRY(vxsi_claim_scratch(&created->claim, words * sizeof(vxsi_index_word)));
    VXSI_TRY(download_replica(topology->keys, &created->keys));
    created->index.keys = created->keys;
    created->index.key_count = topology->key_count;
    for (int level = 0; level < VXSI_LEVELS; level++) {
        VXSI_TRY(download_replica(topology->words[level], &created->words[level]));
        VXSI_TRY(download_replica(topology->nodes[level], &created->nodes[level]));
        created->index.words[level] = created->words[level];
        created->index.first_tile[level] = topology->first_tile[level];
    }
    VXSI_MOVE(*copy, created);
    return VXS_OK;
}

void vxsi_host_index_release(vxsi_host_index *copy)
{
    if (copy) {
        free(copy->keys);
        for (int level = 0; level < VXSI_LEVELS; level++) {
            free(copy->words[level]);
            free(copy->nodes[level]);
        }
        vxsi_claim_release(&copy->claim);
        free(copy);
    }
}
