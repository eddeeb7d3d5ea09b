/* The numbers for a grid's file_* entries. They come from the plan, because vxs_grid_statistics
 * would read every value and, on several GPUs, start NCCL. */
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

/* Widens the box to hold a cube, given as its corner and the offset of its far corner. */
static void include_cube(vxs_box *box, vxs_coord low, int32_t reach)
{
    box->min = vxs_coord_of(VXSI_MIN(box->min.x, low.x), VXSI_MIN(box->min.y, low.y),
                            VXSI_MIN(box->min.z, low.z));
    box->max =
        vxs_coord_of(VXSI_MAX(box->max.x, low.x + reach), VXSI_MAX(box->max.y, low.y + reach),
                     VXSI_MAX(box->max.z, low.z + reach));
}

static void include_leaf(vxs_box *box, vxs_coord origin, const vxs_mask *mask)
{
    if (box->min.x <= origin.x && box->min.y <= origin.y && box->min.z <= origin.z &&
        box->max.x >= origin.x + 7 && box->max.y >= origin.y + 7 && box->max.z >= origin.z + 7) {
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
        include_cube(box,
                     vxs_coord_of(origin.x + __builtin_ctz(xs),
                                  origin.y + __builtin_ctzll(plane) / 8,
                                  origin.z + __builtin_ctz(zs)),
                     0);
        include_cube(box,
                     vxs_coord_of(origin.x + (31 - __builtin_clz(xs)),
                                  origin.y + (63 - __builtin_clzll(plane)) / 8,
                                  origin.z + (31 - __builtin_clz(zs))),
                     0);
    }
}

vxsi_vdb_summary vxsi_vdb_summarize(const vxsi_vdb_plan *plan)
{
    /* With nothing active the box stays like this, as OpenVDB's does. */
    vxsi_vdb_summary summary = {
        .active_box = {{INT32_MAX, INT32_MAX, INT32_MAX}, {INT32_MIN, INT32_MIN, INT32_MIN}},
        .memory_bytes = memory_bytes(plan)};
    for (size_t i = 0; i < plan->leaf_count; i++) {
        summary.active_voxels += vxsi_vdb_count_bits(plan->masks[i].words, VXS_LEAF_VOXELS);
        include_leaf(&summary.active_box, plan->origins[i], &plan->masks[i]);
    }
    for (size_t i = 0; i < plan->tile_count; i++) {
        const vxs_tile *tile = &plan->tiles[i];
        if (tile->active) {
            summary.active_voxels += (uint64_t)tile->side * tile->side * tile->side;
            include_cube(&summary.active_box, tile->origin, (int32_t)tile->side - 1);
        }
    }
    return summary;
}
