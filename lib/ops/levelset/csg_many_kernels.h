/* Kernels that unite any number of level sets; see csg_many.c. */
#ifndef VXSI_OPS_LEVELSET_CSG_MANY_KERNELS_H
#define VXSI_OPS_LEVELSET_CSG_MANY_KERNELS_H

#include "grid/ghost_requests.h"
#include "ops/levelset/csg_leaf.h"

/* Launches number the items of all parts in a row. At the root an item is a slot, and below it a
 * group of 64 words. The last kind is a leaf on this device. */
enum { VXSI_PART_LEAVES = VXSI_LEVELS, VXSI_PART_ITEM_KINDS, VXSI_PART_GROUP_WORDS = 64 };

/* One part, as one device has it. */
typedef struct vxsi_part {
    uint64_t firsts[VXSI_PART_ITEM_KINDS];
    vxsi_index index;
    const vxs_coord *nodes[VXSI_LEVELS];
    const vxs_coord *origins;
    const float *leaves;
    float background;
} vxsi_part;

typedef struct vxsi_parts {
    const vxsi_part *list;
    uint64_t count;
} vxsi_parts;

VXSI_FN const vxsi_part *vxsi_part_with(const vxsi_parts *parts, int kind, uint64_t item)
{
    const vxsi_part *part = parts->list;
    for (uint64_t count = parts->count; count > 1; count -= count / 2) {
        part += part[count / 2].firsts[kind] <= item ? count / 2 : 0;
    }
    return part;
}

typedef struct vxsi_mark_parts_args {
    vxsi_marks marks;
    vxsi_parts parts;
} vxsi_mark_parts_args;

VXSI_ITEM_KERNEL(mark_part_roots, const vxsi_mark_parts_args *args, uint64_t item)
{
    const vxsi_part *part = vxsi_part_with(&args->parts, VXSI_LEVEL_ROOT, item);
    uint64_t slot = item - part->firsts[VXSI_LEVEL_ROOT];
    vxsi_ref ref = vxsi_index_slot(&part->index, VXSI_LEVEL_ROOT, slot);
    if (ref != VXSI_REF_BACKGROUND) {
        vxsi_mark_root(&args->marks, vxsi_key_origin(part->index.keys[slot]), vxsi_mark_of(ref));
    }
}

VXSI_TEAM_KERNEL(mark_part_words, const vxsi_mark_parts_args *args, uint64_t item)
{
    int level = args->marks.level;
    const vxsi_part *part = vxsi_part_with(&args->parts, level, item);
    VXSI_TEAM_FOR (i, VXSI_PART_GROUP_WORDS) {
        uint64_t position = (item - part->firsts[level]) * VXSI_PART_GROUP_WORDS + i;
        const vxsi_index_word *word = &part->index.words[level][position];
        if (word->child | word->flag) {
            vxsi_mark_word(&args->marks,
                           vxsi_slot_origin(&part->index, part->nodes[level], level, position * 64),
                           word->child, word->flag);
        }
    }
}

typedef struct vxsi_hide_children_args {
    vxsi_marks marks;
} vxsi_hide_children_args;

/* One part's inside tile hides the children of all others. An item is a word or, at the root, an
 * entry of the hash table. */
VXSI_ITEM_KERNEL(hide_children, const vxsi_hide_children_args *args, uint64_t item)
{
    if (args->marks.level == VXSI_LEVEL_ROOT) {
        uint64_t *entry = args->marks.words + 1 + item;
        *entry &= *entry & VXSI_MARK_INSIDE ? ~(uint64_t)VXSI_MARK_CHILD : UINT64_MAX;
    } else {
        uint64_t *kinds = args->marks.words + item * VXSI_MARK_KINDS;
        kinds[vxsi_lowest_bit(VXSI_MARK_CHILD)] &= ~kinds[vxsi_lowest_bit(VXSI_MARK_INSIDE)];
    }
}

/* A leaf of a part. Values of this size or more lie beyond its band. */
typedef struct vxsi_source {
    const float *values;
    float limit;
} vxsi_source;

typedef struct vxsi_collect_parts_args {
    vxsi_parts parts;
    vxs_coord *origins;
    vxsi_source *sources;
    double background;
} vxsi_collect_parts_args;

VXSI_ITEM_KERNEL(collect_parts, const vxsi_collect_parts_args *args, uint64_t item)
{
    const vxsi_part *part = vxsi_part_with(&args->parts, VXSI_PART_LEAVES, item);
    uint64_t leaf = item - part->firsts[VXSI_PART_LEAVES];
    args->origins[item] = part->origins[leaf];
    args->sources[item].values = part->leaves + leaf * VXS_LEAF_VOXELS;
    args->sources[item].limit = vxsi_min(part->background, (float)args->background);
}

/* It is never -0, whose minimum with 0 would depend on their order. */
VXSI_FN float vxsi_source_value(vxsi_source source, size_t voxel, float background)
{
    return vxsi_cut_to_band(source.values[voxel], source.limit, background) + 0;
}

typedef struct vxsi_pack_sources_args {
    const vxsi_source *sources;
    float *leaves;
    double background;
} vxsi_pack_sources_args;

VXSI_TEAM_KERNEL(pack_sources, const vxsi_pack_sources_args *args, uint64_t item)
{
    vxsi_source source = args->sources[item];
    float background = (float)args->background;
    float *to = args->leaves + item * VXS_LEAF_VOXELS;
    vxsi_held_leaf held;
    VXSI_FOR_HELD (row, own) {
        held.rows[row][own] = vxsi_source_value(source, vxsi_held_voxel(row, own), background);
    }
    VXSI_FOR_HELD (row, own) {
        to[vxsi_held_voxel(row, own)] = held.rows[row][own];
    }
}

/* For each of a device's leaves of the result, a linked list of the sources at its place. A
 * link is a source's number plus 1, or 0 at the end. Their order varies from run to run. */
typedef struct vxsi_list_sources_args {
    vxsi_ghost_requests requests; /* with the result's index, and no map if no ghost is needed */
    vxsi_span origins;
    uint64_t first, count; /* this device's leaves of the result */
    uint32_t *heads, *links;
} vxsi_list_sources_args;

VXSI_ITEM_KERNEL(list_sources, const vxsi_list_sources_args *args, uint64_t item)
{
    uint32_t source = (uint32_t)item;
    const vxs_coord *origin =
        (const vxs_coord *)vxsi_span_at(&args->origins, source, sizeof(vxs_coord));
    vxsi_ref leaf = vxsi_index_find(&args->requests.index, *origin);
    if (vxsi_is_leaf(leaf) && leaf - args->first < args->count) {
        args->links[item] = vxsi_atomic_exchange32(args->heads + (leaf - args->first), source + 1);
        if (args->requests.map) {
            vxsi_request_ghost(&args->requests, source);
        }
    }
}

typedef struct vxsi_unite_leaves_args {
    const vxsi_source *sources; /* NULL if they are packed */
    vxsi_span packed;
    const uint32_t *heads, *links;
    vxsi_csg_output out;
    double background;
} vxsi_unite_leaves_args;

VXSI_FN vxsi_source vxsi_linked_source(const vxsi_unite_leaves_args *args, uint32_t link)
{
    if (args->sources) {
        return args->sources[link - 1];
    }
    vxsi_source source = {
        (const float *)vxsi_span_at(&args->packed, link - 1, VXS_LEAF_VOXELS * sizeof(float)),
        (float)args->background};
    return source;
}

/* A voxel has the greatest weight that its least value has with any other. Which of several equal
 * values counts as the least makes no difference. */
VXSI_FN void vxsi_weigh_films(const vxsi_unite_leaves_args *args, uint32_t head,
                              const vxsi_held_leaf *least, float weights[VXSI_SHARE])
{
    float background = (float)args->background;
    vxsi_held_leaf most = {{{0}}};
    vxsi_held_leaf has_met_least = {{{0}}};
    for (uint32_t link = head; link; link = args->links[link - 1]) {
        vxsi_source source = vxsi_linked_source(args, link);
        VXSI_FOR_HELD (row, own) {
            float a = least->rows[row][own],
                  b = vxsi_source_value(source, vxsi_held_voxel(row, own), background);
            float weight = vxsi_film_weight(a, b, fabsf(a + b), args->out.film, background);
            float *has_met = &has_met_least.rows[row][own];
            most.rows[row][own] = vxsi_max(most.rows[row][own], weight * (b > a ? 1.0F : *has_met));
            *has_met = b > a ? *has_met : 1.0F;
        }
    }
    VXSI_FOR_HELD (row, own) {
        weights[own] += most.rows[row][own];
    }
}

VXSI_TEAM_KERNEL(unite_leaves, const vxsi_unite_leaves_args *args, uint64_t leaf)
{
    float background = (float)args->background;
    uint32_t head = args->heads[leaf];
    vxsi_held_leaf least;
    VXSI_FOR_HELD (row, own) {
        least.rows[row][own] = background;
    }
    for (uint32_t link = head; link; link = args->links[link - 1]) {
        vxsi_source source = vxsi_linked_source(args, link);
        VXSI_FOR_HELD (row, own) {
            least.rows[row][own] =
                vxsi_min(least.rows[row][own],
                         vxsi_source_value(source, vxsi_held_voxel(row, own), background));
        }
    }
    if (args->links[head - 1]) {
        float weights[VXSI_SHARE] = {0};
        vxsi_weigh_films(args, head, &least, weights);
        vxsi_store_csg_leaf(&args->out, leaf, &least, weights, background);
    } else {
        vxsi_store_csg_leaf(&args->out, leaf, &least, NULL, background);
    }
}

#endif
