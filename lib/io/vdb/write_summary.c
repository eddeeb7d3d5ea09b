/* The numbers for a grid's file_* entries. They come from the plan, because vxs_grid_statistics
 * would read every value and, on several GPUs, start NCCL. */
#include "base/boxes.h"
#include "io/vdb/writer.h"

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
